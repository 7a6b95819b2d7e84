//! Refs in reftable, as git writes them.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use repo_reader_fixtures::repository::git_command;

use super::watched::Watched;
use super::*;

fn with_reftable(flags: &[&str]) -> Repository {
    let repository = Repository::init(&[&["--ref-format=reftable"], flags].concat());
    (0..3).for_each(|version| _ = repository.write("a", version.to_string()).commit());
    repository
}

/// Adds one table, which git is kept from merging with the others.
fn update(repository: &Repository, commands: impl Iterator<Item = String>) {
    let mut command = git_command(&repository.path);
    command.env("GIT_TEST_REFTABLE_AUTOCOMPACTION", "0").args(["update-ref", "--stdin"]).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(commands.collect::<String>().as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
}

fn tables(repository: &Repository) -> Vec<std::path::PathBuf> {
    let directory = repository.path.join(".git/reftable");
    fs::read_to_string(directory.join("tables.list")).unwrap().lines().map(|name| directory.join(name)).collect()
}

#[test]
fn newer_tables_override_and_delete_the_refs_of_older_ones() {
    for (hash, block_size) in [("sha1", "4096"), ("sha256", "256")] {
        let repository = with_reftable(&[&format!("--object-format={hash}")]);
        let top = &repository.path;
        // Small blocks give the index several levels.
        repository.git(&["config", "reftable.blockSize", block_size]);
        repository.git(&["config", "core.logAllRefUpdates", "false"]);
        repository.git(&["reflog", "expire", "--expire=all", "--all"]);
        repository.git(&["tag", "--message=Release", "annotated", "HEAD~"]);
        repository.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/main"]);
        update(&repository, (0..1500).map(|number| format!("create refs/tags/é{number} HEAD\n")));
        update(&repository, (0..1500).step_by(3).map(|number| format!("update refs/tags/é{number} HEAD~\n")));
        update(&repository, (0..1500).step_by(5).map(|number| format!("delete refs/tags/é{number}\n")));
        update(&repository, ["create refs/tags/é5 HEAD~2\n".to_owned()].into_iter());
        assert!(tables(&repository).len() > 4);

        let files = Watched::new(|_| Ok(()));
        let store = open_with(files.clone(), top, Unlimited).unwrap();
        assert_eq!(store.find_ref("refs/tags/é999"), Ok(Some(rev_parse(top, "HEAD~"))));
        assert!(block_size == "4096" || files.counts.bytes.load(Relaxed) < 60_000);
        for _ in ["as a stack", "compacted"] {
            assert_refs_equal_git(&store, top);
            for name in ["refs/tags/é10", "refs/tags/é", "refs/a", "refs/z", "MERGE_HEAD"] {
                assert_eq!(store.find_ref(name), Ok(None), "{name}");
            }
            assert_eq!(store.head_branch(), Ok(Some("refs/heads/main".into())));
            repository.git(&["pack-refs"]);
        }
        repository.git(&["fetch", "--quiet", "--no-tags", ".", "main"]);
        assert_eq!(store.find_ref("FETCH_HEAD"), Ok(Some(rev_parse(top, "HEAD"))));
    }
}

#[test]
fn a_compaction_may_run_before_any_file_is_opened() {
    let repository = with_reftable(&[]);
    for moment in 0.. {
        update(&repository, [format!("create refs/tags/v{moment} HEAD\n")].into_iter());
        let (top, opened) = (repository.path.clone(), Arc::new(AtomicUsize::new(0)));
        let files = Watched::new({
            let opened = opened.clone();
            move |_| {
                if opened.fetch_add(1, Relaxed) == moment {
                    git(&top, &["pack-refs"]);
                }
                Ok(())
            }
        });
        let store = open_with(files, &repository.path, Unlimited).unwrap();
        assert_eq!(all_refs(&store).len(), moment + 2);
        if opened.load(Relaxed) <= moment {
            return assert!(moment > 4, "only {moment} files were opened");
        }
    }
}

#[test]
fn a_damaged_table_gives_a_fault_and_never_a_panic() {
    let repository = with_reftable(&[]);
    repository.git(&["pack-refs"]);
    let (table, store) = (tables(&repository).remove(0), open(&repository.path));
    let sound = fs::read(&table).unwrap();
    for (at, byte) in (0..sound.len()).flat_map(|at| [(at, 0), (at, 0xFF)]) {
        fs::write(&table, [&sound[..at], &[byte], &sound[at + 1..]].concat()).unwrap();
        assert!(store.find_ref("HEAD").err().is_none_or(|fault| fault.kind == FaultKind::Unreadable));
        fs::write(&table, &sound[..at]).unwrap();
        assert_fault(store.find_ref("HEAD"), FaultKind::Unreadable, "reftable is damaged");
    }
    for list in ["gone.ref\n", "../config\n"] {
        repository.write(".git/reftable/tables.list", list);
        assert_fault(store.find_ref("HEAD"), FaultKind::Unreadable, "reftable is damaged");
    }
}
