//! The repositories that are measured. They are kept in the target directory between runs.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use repo_reader_host_test::program;
use repo_reader_host_test::repository::{git, git_command};

const REAL_TREE_BYTES: u64 = 150_000_000;

/// A packed repository of what `fill` writes.
pub fn repository(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    kept(name, |path| {
        fill(path);
        git(path, &["add", "--all", "--force"]);
        git(path, &["commit", "--quiet", "--message=Files"]);
        git(path, &["gc", "--quiet"]);
    })
}

/// Makes a commit that writes these paths and texts.
pub type Commit<'a> = &'a mut dyn FnMut(&[(String, String)]);

/// A packed repository of the commits that `fill` makes, whose subjects are `Commit 0` and so on.
pub fn imported(name: &str, fill: impl FnOnce(Commit<'_>)) -> PathBuf {
    kept(name, |path| {
        let mut import = git_command(path).args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stream, mut number) = (BufWriter::new(import.stdin.take().unwrap()), 0);
        fill(&mut |files| {
            let committer = format!("Test <test@example.invalid> {} +0000", 1_700_000_000 + number);
            writeln!(stream, "commit refs/heads/main\ncommitter {committer}\ndata <<END\nCommit {number}\nEND")
                .unwrap();
            for (path, text) in files {
                writeln!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
            }
            number += 1;
        });
        drop(stream);
        assert!(import.wait().unwrap().success());
        git(path, &["repack", "-adfq"]);
        git(path, &["reset", "--quiet", "--hard"]);
    })
}

/// A new repository that `make` has filled, unless an earlier run left it.
fn kept(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let path = program().ancestors().nth(2).unwrap().join("bench").join(name);
    let finished = path.join(".git/finished");
    if !finished.exists() {
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        git(&path, &["init", "--quiet", "--initial-branch=main"]);
        make(&path);
        fs::write(finished, "").unwrap();
        // A file that has just changed gets no line index.
        std::thread::sleep(Duration::from_millis(2100));
    }
    path.canonicalize().unwrap()
}

/// Lines like code's, about 40 bytes each, and each with its own number.
pub fn write_lines(path: &Path, lines: usize) {
    let words = ["value", "index", "result", "buffer", "count", "self", "reader", "offset"];
    let (mut out, mut rng) = (BufWriter::new(fs::File::create(path).unwrap()), fastrand::Rng::with_seed(1));
    for line in 1..=lines {
        let [first, second] = [(); 2].map(|()| words[rng.usize(..words.len())]);
        writeln!(out, "    let {first} = {second}({}); // #{line}#", rng.u32(..9999)).unwrap();
    }
}

pub const LARGE_LINES: usize = 2_500_000;

/// Twenty files of 450 lines, and one of 100 MB.
pub fn generated() -> PathBuf {
    repository("generated", |path| {
        (0..20).for_each(|index| write_lines(&path.join(format!("{index}.rs")), 450));
        write_lines(&path.join("large.rs"), LARGE_LINES);
    })
}

/// The sources of the crates that cargo has downloaded, in order of name, up to 150 MB.
pub fn real() -> PathBuf {
    crates("real", REAL_TREE_BYTES)
}

pub fn real_of_50_megabytes() -> PathBuf {
    crates("real-50", 50_000_000)
}

fn crates(name: &str, least_bytes: u64) -> PathBuf {
    repository(name, |path| {
        let cargo_home =
            std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        let entries = |directory: PathBuf| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
        let mut crates: Vec<_> = entries(cargo_home.join("registry/src")).flat_map(entries).collect();
        crates.sort();
        let mut bytes = 0;
        for source in crates {
            bytes += size(&source);
            assert!(Command::new("cp").arg("-R").arg(&source).arg(path).status().unwrap().success());
            if bytes > least_bytes {
                break;
            }
        }
        // The crates' own attributes would have git rewrite line ends, or take text for binary.
        fs::write(path.join(".git/info/attributes"), "* -text !diff !filter !ident !working-tree-encoding\n").unwrap();
    })
}

/// The bytes below `path`, apart from git's own.
pub fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| !path.ends_with(".git"))
            .map(|path| size(&path))
            .sum(),
        Err(_) => path.symlink_metadata().unwrap().len(),
    }
}
