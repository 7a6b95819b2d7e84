//! Long loops heed the clock. Time here passes only when it is looked at, so nothing is timed.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use repo_reader_fixtures::repository::Repository;
use repo_reader_source::{Clock, Project, Revision, Source};

const LIMIT: u64 = 3000;

/// Each look costs a second.
struct Ticking(AtomicU64);

impl Clock for Ticking {
    fn limit(&self) -> Duration {
        Duration::from_secs(LIMIT)
    }

    fn remaining(&self) -> Duration {
        Duration::from_secs(self.0.update(Relaxed, Relaxed, |left| left.saturating_sub(1)))
    }
}

fn open(source: &dyn Source) -> (Box<dyn Project>, Arc<Ticking>) {
    let clock = Arc::new(Ticking(LIMIT.into()));
    let project = source.open_project(None).unwrap();
    project.set_clock(&(clock.clone() as _));
    (project, clock)
}

fn many_directories() -> Repository {
    let repository = Repository::init(&[]);
    for number in 0..400 {
        repository.write(&format!("{}/{number:03}/f", number / 20), "");
    }
    repository.write(".gitignore", "*.log").commit();
    repository
}

#[test]
fn a_walk_gives_what_it_has_when_short_of_time_and_fails_when_out_of_it() {
    let repository = many_directories();
    for revision in [Revision::Worktree, Revision::Named("HEAD")] {
        let (project, clock) = open(&*repository.source());
        let mut walk = project.resolve(revision).unwrap().walk("", None, "").unwrap();
        assert!(walk.next_entries().unwrap().len() >= 256);
        clock.0.store(LIMIT / 4, Relaxed);
        assert!((1..5).contains(&walk.next_entries().unwrap().len()));
        clock.0.store(0, Relaxed);
        assert!(walk.next_entries().unwrap_err().is_out_of_time());
    }
}

#[test]
fn suggestions_leave_most_of_the_time_to_the_rest_of_the_call() {
    let repository = many_directories();
    let head = repository.git(&["rev-parse", "HEAD"]);
    let tags: String = (0..1000).map(|number| format!("{} refs/tags/v{number:04}\n", head.trim())).collect();
    repository.write(".git/packed-refs", tags);
    for revision in [Revision::Worktree, Revision::Named("HEAD")] {
        let (project, clock) = open(&*repository.source());
        let snapshot = project.resolve(revision).unwrap();
        assert!((1..100).contains(&snapshot.paths_named("f").unwrap().len()));
        assert!((1..1000).contains(&project.ref_names().unwrap().len()));
        assert!(clock.remaining().as_secs() > LIMIT * 8 / 10);
        assert!(snapshot.open(&["19/399/f".to_owned()]).remove(0).into_file().is_ok());
    }
}

#[test]
fn history_the_index_and_a_large_blob_stop_when_the_time_is_up() {
    let repository = Repository::init(&[]);
    repository.write(".gitignore", "*.log").write("large", crate::numbered(400_000));
    (0..6).for_each(|_| drop(repository.commit()));
    let source = repository.source();

    let (project, clock) = open(&*source);
    let (head, worktree) =
        (project.resolve(Revision::Named("HEAD")).unwrap(), project.resolve(Revision::Worktree).unwrap());
    let mut large = head.open(&["large".to_owned()]).remove(0).into_file().unwrap();
    let last_line = large.size().unwrap() - 12;
    clock.0.store(4, Relaxed);
    assert!(project.resolve(Revision::Named("HEAD~5")).is_err_and(|fault| fault.is_out_of_time()));
    clock.0.store(4, Relaxed);
    assert!(large.read(last_line, 100).unwrap_err().is_out_of_time());
    assert!(worktree.walk("", None, "").is_err_and(|fault| fault.is_out_of_time()));

    // Neither the spool nor the index is the worse for it.
    clock.0.store(LIMIT, Relaxed);
    assert_eq!(large.read(last_line, 100).unwrap(), b"line 400000\n");
    assert_eq!(worktree.walk("", None, "").unwrap().next_entries().unwrap().len(), 2);
}
