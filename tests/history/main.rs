//! The history tools over the local source, both compiled natively, with git as the oracle.

mod blame;
mod definitions;
mod diff;
mod exclusions;
mod formats;
mod generated;
mod graph;
mod law;
mod log;
mod paging;
mod questions;
mod reference;
mod refs;
mod symbols;
mod worktree;

use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use repo_reader_core::Host;
use repo_reader_fixtures::history::{self as oracle, Status};
use repo_reader_fixtures::repository::{Repository, git_command};
use repo_reader_local::LocalRoots;
use serde_json::Value;

/// The tools on one directory.
struct Tools {
    source: LocalRoots,
    settings: Vec<(String, String)>,
    /// How often a call may look at the time before that is short.
    looks_in_time: u64,
    /// How often all calls so far have looked.
    looks_at_time: AtomicU64,
    /// Whether the host keeps nothing from call to call.
    is_forgetful: bool,
}

impl Tools {
    fn at(root: &Path) -> Self {
        let (source, settings) = (LocalRoots::open(&[root]).unwrap(), Vec::new());
        Self { source, settings, looks_in_time: u64::MAX, looks_at_time: 0.into(), is_forgetful: false }
    }

    fn short_of_time(self) -> Self {
        self.short_after(0)
    }

    fn short_after(self, looks_in_time: u64) -> Self {
        Self { looks_in_time, ..self }
    }

    fn forgetful(self) -> Self {
        Self { is_forgetful: true, ..self }
    }

    fn text(&self, tool: &str, request: &Value) -> String {
        let (source, settings, looks_in_time) = (&self.source, &self.settings, self.looks_in_time);
        let call = || {
            let looks = Cell::new(0);
            let host = Host { source, running_short: &|| looks.replace(looks.get() + 1) >= looks_in_time };
            (repo_reader_core::call(host, tool, request.to_string().as_bytes(), settings).text, looks.get())
        };
        // Compiled natively, the core has a cache for each thread.
        let (text, looks) =
            if self.is_forgetful { thread::scope(|scope| scope.spawn(call).join().unwrap()) } else { call() };
        self.looks_at_time.fetch_add(looks, Ordering::Relaxed);
        text
    }

    fn call(&self, tool: &str, request: Value) -> Value {
        serde_json::from_str(&self.text(tool, &request)).unwrap()
    }

    #[track_caller]
    fn items(&self, tool: &str, request: Value, name: &str) -> Vec<Value> {
        oracle::items(&|tool, request| self.text(tool, request), tool, &request, name).unwrap()
    }

    #[track_caller]
    fn files(&self, request: Value) -> Vec<Value> {
        oracle::changed_files(&|tool, request| self.text(tool, request), &request).unwrap()
    }

    #[track_caller]
    fn statuses(&self, request: Value) -> Vec<Status> {
        oracle::statuses(&self.files(request))
    }

    /// Each change as `M path` or `R old new`.
    #[track_caller]
    fn summary(&self, request: Value) -> Vec<String> {
        let line = |(letter, old, new): Status| format!("{letter} {}{new}", old.map_or(String::new(), |old| old + " "));
        self.statuses(request).into_iter().map(line).collect()
    }
}

/// A repository in which each commit is a minute later than the one before.
struct Project {
    repository: Repository,
    minutes: Cell<u64>,
}

impl std::ops::Deref for Project {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.repository
    }
}

impl Project {
    fn new() -> Self {
        Self { repository: Repository::init(&[]), minutes: Cell::new(0) }
    }

    fn tools(&self) -> Tools {
        Tools::at(&self.path)
    }

    /// Runs git at the next minute, and says whether it succeeded.
    fn later(&self, arguments: &[&str]) -> bool {
        self.minutes.update(|minutes| minutes + 1);
        let date = format!("{} +0530", 1_700_000_000 + 60 * self.minutes.get());
        let mut command = git_command(&self.path);
        command.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
        command.args(arguments).output().unwrap().status.success()
    }

    fn save(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        assert!(self.later(&["commit", "--allow-empty", "--message", message]));
        self.id("HEAD")
    }

    fn id(&self, name: &str) -> String {
        self.git(&["rev-parse", name]).trim().to_owned()
    }

    /// A clone beside it, with these flags.
    fn clone_with(&self, name: &str, flags: &[&str]) -> std::path::PathBuf {
        self.git(&["config", "uploadpack.allowFilter", "true"]);
        let (url, clone) = (format!("file://{}", self.path.display()), self.beside(name));
        self.git(&[&["clone", "--quiet"], flags, &[&url, clone.to_str().unwrap()]].concat());
        clone
    }
}

/// Lines that no other `name` has.
fn numbered(name: &str, lines: usize) -> String {
    (1..=lines).map(|line| format!("{name} line {line}\n")).collect()
}

#[track_caller]
fn assert_error(holder: &Value, code: &str, part: &str) {
    assert_eq!(holder["error"]["code"], code, "{holder}");
    assert!(oracle::text(&holder["error"]["message"]).contains(part), "no {part:?} in {holder}");
}

#[track_caller]
fn assert_note(answer: &Value, part: &str) {
    assert!(answer["notes"].to_string().contains(part), "no note with {part:?} in {answer}");
}
