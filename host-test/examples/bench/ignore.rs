//! Listing a working tree under many ignore or exclusion rules, beside git.

use std::fs;
use std::path::Path;
use std::process::Command;

use repo_reader_host_test::program;
use repo_reader_host_test::repository::git_command;

use crate::timing::{medians, pipeline, show, time};
use crate::trees;

const TRACKED: usize = 30_000;
const UNTRACKED: usize = 3000;

pub fn run() {
    let root = trees::repository("ignore", |root| (0..TRACKED).for_each(|number| write(root, number, "rs")));
    // One in ten of these is covered by the first rule.
    (0..UNTRACKED).for_each(|number| write(&root, number * 10, if number % 10 == 0 { "ext0" } else { "txt" }));
    println!("| list {TRACKED} tracked and {UNTRACKED} untracked files | repo-reader | `git ls-files -co` | ratio |");
    println!("|---|---|---|---|");
    for file in [".gitignore", ".aiignore"] {
        for count in [300, 5000] {
            fs::write(root.join(file), (0..count).map(rule).collect::<String>()).unwrap();
            let ours = || {
                let mut command = Command::new(program());
                command.current_dir(&root).args(["list", "--depth", "-1"]);
                pipeline(vec![command])
            };
            let theirs = || {
                let mut command = git_command(&root);
                command.args(["ls-files", "-co", "--exclude-standard", &format!("--exclude-per-directory={file}")]);
                pipeline(vec![command])
            };
            assert_eq!(files_in(&ours()), files_in(&theirs()));
            let (ours, theirs) = medians(5, || time(|| drop(ours())), || time(|| drop(theirs())));
            let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
            println!("| {count} rules in `{file}` | {} | {} | {ratio:.2} |", show(ours), show(theirs));
        }
        fs::remove_file(root.join(file)).unwrap();
    }
}

fn write(root: &Path, number: usize, extension: &str) {
    let directory = root.join(format!("packages/module{}/src/part{}", number / 300, number / 30 % 10));
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join(format!("file_{number}.{extension}")), "").unwrap();
}

/// The shapes that real ignore files have.
fn rule(number: usize) -> String {
    match number % 6 {
        0 => format!("*.ext{number}\n"),
        1 => format!("build{number}/\n"),
        2 => format!("/packages/module{number}/generated/*.js\n"),
        3 => format!("**/cache{number}/**\n"),
        4 => format!("temp_{number}_*.[oa]\n"),
        _ => format!("!keep{number}.txt\n"),
    }
}

fn files_in(listing: &str) -> Vec<&str> {
    let mut files: Vec<_> = listing.lines().filter(|line| !line.ends_with('/')).collect();
    files.sort_unstable();
    files
}
