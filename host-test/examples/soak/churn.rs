//! A repository that never holds still, beside a directory that must never be read.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use repo_reader_host_test::repository::git_command;
use tempfile::TempDir;

pub const STABLE_FILES: usize = 8;
pub const STABLE_LINES: usize = 450;
pub const CHURNED_FILES: usize = 4;
/// Enough that a search of the whole tree is spread over threads by the time it reaches the churn.
const BULK_FILES: usize = 300;

/// The tag `first` adds this file, and `second` changes its last function. It then stays as it is.
pub const CODE: &str = "stable/code.py";
/// It imports each function on one line, and calls it on the next.
pub const CALLER: &str = "stable/uses.py";
pub const FUNCTIONS: usize = 10;

/// In the text of every outside file, and in the name of one. No request holds it.
pub const OUTSIDE_MARK: &str = "FORBIDDEN";

const COMMITS_PER_GC: u64 = 5;

pub struct Churn {
    scratch: TempDir,
    is_over: Arc<AtomicBool>,
    editor: JoinHandle<Result<u64>>,
    committer: JoinHandle<Result<u64>>,
}

pub fn stable_lines(file: usize, lines: RangeInclusive<usize>) -> String {
    lines.map(|line| format!("file {file} line {line}.\n")).collect()
}

/// Two lines.
pub fn function(number: usize) -> String {
    format!("def function_{number}():\n    return {number}\n")
}

impl Churn {
    pub fn start() -> Result<Self> {
        let scratch = TempDir::new()?;
        let (root, outside) = (scratch.path().join("root"), scratch.path().join("outside"));
        for directory in [&root.join("bulk"), &root.join("stable"), &root.join("churned/swapped"), &outside] {
            fs::create_dir_all(directory)?;
        }
        for file in 0..STABLE_FILES {
            fs::write(root.join(format!("stable/{file}.txt")), stable_lines(file, 1..=STABLE_LINES))?;
        }
        for name in (0..CHURNED_FILES).map(|file| file.to_string()).chain([OUTSIDE_MARK.to_owned()]) {
            fs::write(outside.join(name + ".md"), format!("# {OUTSIDE_MARK} from beyond\n").repeat(200))?;
        }
        for file in 0..BULK_FILES {
            fs::write(root.join(format!("bulk/{file}.txt")), "bulk\n")?;
        }
        let code: String = (0..FUNCTIONS).map(function).collect();
        fs::write(root.join(CODE), code.replace(&format!("return {}", FUNCTIONS - 1), "pass"))?;
        let call = |number| format!("from stable.code import function_{number}\nfunction_{number}()\n");
        fs::write(root.join(CALLER), String::from_iter((0..FUNCTIONS).map(call)))?;
        for command in ["init -q", "add bulk stable", "commit -qm first", "tag first"] {
            git(&root, command)?;
        }
        fs::write(root.join(CODE), code)?;
        for command in ["commit -aqm second", "tag -am second second", "commit -qm third --allow-empty"] {
            git(&root, command)?;
        }

        let is_over = Arc::new(AtomicBool::new(false));
        let mut random = Rng::with_seed(11);
        let churned = root.join("churned");
        // `git add` follows a symlink that is swapped in under it, and would commit the outside's text
        // itself. So edits pause for that one command.
        let turn = Arc::new(Mutex::new(()));
        let editors_turn = turn.clone();
        let editor = repeat(&is_over, Duration::from_micros(500), move |_| {
            let _turn = editors_turn.lock();
            edit(&churned, &outside, &mut random)
        });
        let committer = repeat(&is_over, Duration::from_millis(100), move |round| commit(&root, round, &turn));
        Ok(Self { scratch, is_over, editor, committer })
    }

    pub fn root(&self) -> PathBuf {
        self.scratch.path().join("root")
    }

    /// Says how much happened.
    pub fn stop(self) -> Result<String> {
        self.is_over.store(true, Ordering::Relaxed);
        let rounds = |thread: JoinHandle<Result<u64>>| thread.join().map_err(|_| anyhow!("the churn panicked"))?;
        let (edits, commits) = (rounds(self.editor)?, rounds(self.committer)?);
        Ok(format!("{edits} edits, {commits} commits and {} runs of git gc", commits.div_ceil(COMMITS_PER_GC)))
    }
}

fn repeat(
    is_over: &Arc<AtomicBool>,
    pause: Duration,
    mut step: impl FnMut(u64) -> Result<()> + Send + 'static,
) -> JoinHandle<Result<u64>> {
    let is_over = is_over.clone();
    thread::spawn(move || {
        let mut rounds = 0;
        while !is_over.load(Ordering::Relaxed) {
            step(rounds)?;
            rounds += 1;
            thread::sleep(pause);
        }
        Ok(rounds)
    })
}

fn edit(churned: &Path, outside: &Path, random: &mut Rng) -> Result<()> {
    let (swapped, parked) = (churned.join("swapped"), outside.with_file_name("parked"));
    let name = format!("{}.md", random.usize(..CHURNED_FILES));
    let file = if random.bool() && !swapped.is_symlink() { swapped.join(&name) } else { churned.join(&name) };
    let fresh = outside.with_file_name("fresh");
    let row = |row: usize| format!("{}row {row}\n", if row % 100 == 1 { "# " } else { "" });
    let text = (1..=random.usize(..2000)).map(row).collect::<String>();
    let is_regular = file.is_file() && !file.is_symlink();
    match random.u8(..8) {
        0 | 1 if is_regular => fs::write(file, text)?,
        2 if is_regular => File::options().write(true).open(&file)?.set_len(random.u64(..=file.metadata()?.len()))?,
        3 => {
            symlink(if random.bool() { outside } else { Path::new("../../outside") }.join(name), &fresh)?;
            fs::rename(fresh, file)?;
        }
        4 if swapped.is_symlink() => {
            fs::remove_file(&swapped)?;
            fs::rename(parked, swapped)?;
        }
        4 => {
            fs::rename(&swapped, parked)?;
            symlink(outside, swapped)?;
        }
        _ => {
            fs::write(&fresh, text)?;
            fs::rename(fresh, file)?;
        }
    }
    Ok(())
}

fn commit(root: &Path, round: u64, turn: &Mutex<()>) -> Result<()> {
    {
        let _turn = turn.lock();
        git(root, "add --all churned")?;
    }
    git(root, "commit -qm churn --allow-empty")?;
    if round.is_multiple_of(COMMITS_PER_GC) { git(root, "gc -q --prune=now") } else { Ok(()) }
}

fn git(root: &Path, arguments: &str) -> Result<()> {
    let output = git_command(root).args(["-c", "core.fsync=none"]).args(arguments.split(' ')).output()?;
    ensure!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
