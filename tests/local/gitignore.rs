//! Gitignore rules, against `git check-ignore`.

use std::collections::BTreeSet;

use fastrand::Rng;
use repo_reader_fixtures::repository::{Repository, git_command};
use repo_reader_source::gitignore::{Case, Rules};

const NAMES: [&str; 12] = ["a", "A", "b", "ab", "a.b", "x.log", "Build", "é", "[a]", "a*", "!b", "a b"];
const PIECES: [&str; 26] = [
    "a",
    "A",
    "b",
    "ab",
    ".",
    ".log",
    "build",
    "Build",
    "é",
    "/",
    "/",
    "/",
    "*",
    "*",
    "**",
    "**/",
    "?",
    "[a-b]",
    "[!a]",
    "[]a]",
    "[[:lower:]]",
    "\\[a]",
    "\\*",
    "\\!",
    "[",
    " ",
];

/// The line that git says decides about each path, or one of the directories above it.
fn deciding_lines(repository: &Repository, paths: &BTreeSet<String>, case: Case) -> Vec<Option<usize>> {
    let mut command = git_command(&repository.path);
    command.args(["-c", &format!("core.ignoreCase={}", case == Case::Fold)]);
    let output = command.args(["check-ignore", "--verbose", "--non-matching", "--"]).args(paths).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.split(':').nth(1)?.parse().ok()).collect()
}

#[test]
fn the_rule_that_decides_is_the_one_that_git_names() {
    let (repository, random) = (Repository::init(&[]), &mut Rng::with_seed(1));
    let mut paths = BTreeSet::from(["A/x/b".to_owned()]);
    paths
        .extend((0..150).map(|_| Vec::from_iter((0..random.usize(1..5)).map(|_| NAMES[random.usize(..12)])).join("/")));
    for directory in paths.iter().filter_map(|path| path.rsplit_once('/')) {
        std::fs::create_dir_all(repository.path.join(directory.0)).unwrap();
    }
    // Later versions of git no longer let a `**` after plain text cross directories.
    repository.write(".gitignore", "A**/b");
    let crosses = deciding_lines(&repository, &["A/x/b".to_owned()].into(), Case::Sensitive) == [Some(1)];
    assert!(Rules::parse(b"A**/b").last_match("A/x/b", false, Case::Sensitive).is_some());

    let mut decided = 0;
    for round in 0..300 {
        let line = |_| {
            let pattern: String = (0..random.usize(1..6)).map(|_| random.choice(PIECES).unwrap()).collect();
            format!("{}{pattern}", if random.u8(..4) == 0 { "!" } else { "" })
        };
        let mut lines: Vec<_> = (0..1 + round % 40).map(line).collect();
        let has_stars_after_text = |line: &str| line.split("**").next().is_some_and(|start| !start.ends_with('/'));
        lines.retain(|line| crosses || !line.contains("**") || !has_stars_after_text(line));
        // With one rule to a line, positions are line numbers.
        lines.retain(|line| Rules::parse(line.as_bytes()).all().len() == 1);
        let (text, case) = (lines.join("\n"), if round % 3 == 0 { Case::Fold } else { Case::Sensitive });
        let rules = Rules::parse(text.as_bytes());
        let expected = deciding_lines(repository.write(".gitignore", &text), &paths, case);
        assert_eq!(expected.len(), paths.len());
        for (path, expected) in paths.iter().zip(expected) {
            let mut above = path.match_indices('/').filter_map(|(end, _)| rules.last_match(&path[..end], true, case));
            let own = || rules.last_match(path, repository.path.join(path).is_dir(), case);
            let found = above.find(|rule| !rule.is_negative()).or_else(own).map(|rule| rule.position() + 1);
            assert_eq!(found, expected, "{path:?} {case:?} {lines:?}");
            decided += usize::from(found.is_some());
        }
    }
    assert!(decided > 10_000, "{decided}");
}
