//! The index and the configuration file, against git's own reading of them.

use std::sync::Arc;

use repo_reader_fixtures::repository::Repository;
use repo_reader_local::fs::Disk;
use repo_reader_local::git::{Config, GitDirectory, index_file};
use repo_reader_source::Unlimited;
use serde_json::json;

use crate::{listed, shown_by_git};

#[test]
fn every_form_of_the_index_reads_as_git_reads_it() {
    for (format, version, split) in
        [("sha1", "2", true), ("sha1", "3", false), ("sha1", "4", true), ("sha256", "4", false), ("sha256", "2", true)]
    {
        let repository = Repository::init(&[&format!("--object-format={format}")]);
        for (key, value) in [("index.version", version), ("index.threads", "4"), ("splitIndex.maxPercentChange", "100")]
        {
            repository.git(&["config", key, value]);
        }
        for number in 0..200 {
            repository.write(&format!("d{}/{}é{number}.log", number % 7, "x".repeat(number)), "");
        }
        repository.commit();
        if split {
            repository.git(&["update-index", "--split-index"]);
        }
        repository.write("d1/xé1.log", "changed").write("d3/new.log", "").git(&["add", "--all"]);
        repository.git(&["rm", "--quiet", "-r", "--cached", "d2"]);
        repository.git(&["update-index", "--skip-worktree", "d4/xxxxé4.log"]);

        let (git, mut entries) = (GitDirectory::at(Arc::new(Disk), repository.path.join(".git")), Vec::new());
        let mut visit = |path: &str, entry: index_file::Entry| {
            let tag = if entry.is_left_out { 'S' } else { 'H' };
            entries.push((path.to_owned(), format!("{tag} {:o} {} 0\t{path}\n", entry.mode, entry.id)));
            Ok(())
        };
        index_file::for_each_entry(&git, &Unlimited, &mut visit).unwrap();
        entries.sort();
        let lines: String = entries.into_iter().map(|(_, line)| line).collect();
        assert_eq!(lines, repository.git(&["ls-files", "--stage", "-t"]), "{format} {version}");

        repository.write(".gitignore", "*.log\n");
        assert_eq!(listed(&repository.path, json!({})), shown_by_git(&repository.path));
    }
}

#[test]
fn configuration_reads_as_git_reads_it() {
    let text = "\u{FEFF}# comment\r\n[Core]\r\n\tIgnoreCase\r\n; other = 1\n  spaced   =  a  b  # comment\n\
        [remote \"Or]i.gin\"] url = \"x # y \" ; comment\n\tpush = a\\\n  b\\t\\\"c\\\\\n[a.B]\nkey=1\nkey=\n";
    let repository = Repository::plain();
    let expected = repository.write("config", text).git(&["config", "--file=config", "--list", "-z"]);
    let expected: std::collections::HashMap<_, _> =
        expected.split_terminator('\0').map(|pair| pair.split_once('\n').unwrap_or((pair, "true"))).collect();
    let config = Config::parse(text);
    assert_eq!(expected.len(), 5);
    for (key, value) in expected {
        assert_eq!(config.get(key), Some(value), "{key}");
    }
    assert_eq!((config.get("core.other"), Vec::from_iter(config.remotes())), (None, vec!["Or]i.gin"]));
}
