//! Seeded histories with many merges, made by `git fast-import`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};

use fastrand::Rng;
use repo_reader_fixtures::repository::{Repository, git_command};

pub const PATHS: [&str; 4] = ["a.txt", "dir/b.txt", "dir/c.txt", "dir/deep/d.txt"];

/// How the commits' times run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    Steady,
    Stopped,
    /// Some commits are older than their parents.
    Wrong,
}

/// `commits` commits on the branches `c0`, `c1` and so on, of which the last is `main`. No two lines are
/// equal, so that there is only one right diff between two versions.
pub fn history(seed: u64, commits: usize, clock: Clock) -> Repository {
    let (mut random, mut script) = (Rng::with_seed(seed), String::new());
    let mut trees: Vec<BTreeMap<&str, BTreeMap<u32, String>>> = Vec::new();
    for index in 0..commits {
        // A new root can cut off all that came before, so a long history has them only near its start.
        let count =
            if index == 0 || (random.u8(..25) == 0 && index < 100) { 0 } else { [1, 1, 1, 2, 2, 3][random.usize(..6)] };
        let mut parents: Vec<_> = (0..count).map(|_| random.usize(index.saturating_sub(5)..index)).collect();
        parents.sort_unstable();
        parents.dedup();
        random.shuffle(&mut parents);
        let mut tree = parents.first().map_or_else(BTreeMap::new, |&first| trees[first].clone());
        for (path, lines) in parents.iter().skip(1).flat_map(|&other| trees[other].clone()) {
            match random.u8(..3) {
                0 => _ = tree.insert(path, lines),
                1 => tree.entry(path).or_default().extend(lines),
                _ => {}
            }
        }
        for edit in 0..random.usize(..5) {
            let lines = tree.entry(PATHS[random.usize(..PATHS.len())]).or_default();
            let place = random.u32(..30);
            if random.u8(..4) > 0 || lines.remove(&place).is_none() {
                lines.insert(place, format!("line {place} of edit {edit} in commit {index}\n"));
            }
        }
        let minutes = match clock {
            Clock::Steady => index,
            Clock::Stopped => 0,
            Clock::Wrong => index + random.usize(..8),
        };
        let time = 1_700_000_000 + 60 * minutes;
        _ = write!(
            script,
            "commit refs/heads/c{index}\nmark :{}\ncommitter A B <a@b.invalid> {time} -0700\n",
            index + 1
        );
        _ = write!(script, "data <<END\nCommit {index}\nEND\n");
        for (place, parent) in parents.iter().enumerate() {
            _ = writeln!(script, "{} :{}", if place == 0 { "from" } else { "merge" }, parent + 1);
        }
        script += "deleteall\n";
        for (path, lines) in &tree {
            _ = write!(
                script,
                "M 100644 inline {path}\ndata <<END\n{}END\n",
                String::from_iter(lines.values().cloned())
            );
        }
        trees.push(tree);
    }
    _ = write!(script, "reset refs/heads/main\nfrom :{commits}\n");
    let repository = Repository::init(&["--bare"]);
    fs::write(repository.beside("script"), script).unwrap();
    let mut import = git_command(&repository.path);
    import.args(["fast-import", "--quiet"]).stdin(File::open(repository.beside("script")).unwrap());
    assert!(import.status().unwrap().success());
    repository
}
