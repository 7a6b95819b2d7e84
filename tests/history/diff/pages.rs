//! A later page does only its own work, whether or not the host has kept anything.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use repo_reader_core::Host;
use repo_reader_fixtures::history::{self as oracle, DIFF, text};
use repo_reader_local::LocalRoots;
use repo_reader_source::{Clock, Fault, Project as OpenProject, Source};
use serde_json::{Value, json};

use crate::{Project, assert_note, numbered};

/// A source whose clock counts how often it is looked at, which is for every object and file that is read.
struct Watched(LocalRoots, Arc<Looks>);

/// The looks so far, and the seconds that are left of 100.
struct Looks(AtomicU64, u64);

impl Clock for Looks {
    fn limit(&self) -> Duration {
        Duration::from_secs(100)
    }

    fn remaining(&self) -> Duration {
        self.0.fetch_add(1, Relaxed);
        Duration::from_secs(self.1)
    }
}

impl Source for Watched {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn OpenProject>, Fault> {
        self.0.open_project(name).inspect(|project| project.set_clock(&(self.1.clone() as _)))
    }

    fn has_history(&self) -> bool {
        true
    }
}

impl Watched {
    fn new(project: &Project, seconds_left: u64) -> Self {
        Self(LocalRoots::open(&[&project.path]).unwrap(), Arc::new(Looks(0.into(), seconds_left)))
    }

    fn call(&self, tool: &str, request: &Value) -> String {
        let host = Host { source: self, running_short: &|| false };
        repo_reader_core::call(host, tool, request.to_string().as_bytes(), &[]).text
    }

    /// Natively each thread has a cache of its own.
    fn call_with_nothing_kept(&self, tool: &str, request: &Value) -> String {
        std::thread::scope(|scope| scope.spawn(|| self.call(tool, request)).join().unwrap())
    }
}

/// Not yet committed: a change to each of so many files, and two renames.
fn changed(files: usize) -> Project {
    let project = Project::new();
    let write_all =
        |version| (0..files).for_each(|n| _ = project.write(&format!("{}/{n}", n / 5), format!("{n}.{version}\n")));
    write_all(1);
    project.write("0.old", numbered("a", 9)).write("z.old", numbered("z", 9)).commit();
    write_all(2);
    project.git(&["rm", "--quiet", "0.old", "z.old"]);
    project.write("z.new", numbered("a", 10)).write("0.new", numbered("z", 9));
    project
}

#[test]
fn all_pages_together_read_little_more_than_one_large_page() {
    let project = changed(1500);
    for mut request in [json!({}), json!({ "base": "HEAD~", "ref": "HEAD" })] {
        let source = Watched::new(&project, 100);
        let mut with_budget = |budget: usize| {
            request["max_bytes"] = budget.into();
            let files = oracle::changed_files(&|tool, request| source.call(tool, request), &request).unwrap();
            (files, source.1.0.swap(0, Relaxed))
        };
        let ((whole, least), (paged, looks)) = (with_budget(1 << 20), with_budget(15_000));
        assert!(whole.len() == 1502 && paged == whole && looks < 4 * least, "{looks} looks for {least}");
        let forgetful = |tool: &str, request: &Value| source.call_with_nothing_kept(tool, request);
        assert!(oracle::changed_files(&forgetful, &request).unwrap() == whole);
        project.commit();
    }
}

#[test]
fn a_rule_that_comes_between_pages_applies_to_the_kept_files() {
    let project = changed(100);
    project.commit();
    let mut request = json!({ "base": "HEAD~", "ref": "HEAD", "max_bytes": 1000 });
    request["cursor"] = project.tools().call(DIFF, request.clone())["next_cursor"].take();
    request["max_bytes"] = 50_000.into();
    let before = project.tools().text(DIFF, &request);
    project.write(".aiignore", "0.old\n9/\n");
    let after = project.tools().text(DIFF, &request);
    for part in ["0.old", "z.new", "\"9/"] {
        assert!(before.contains(part) && !after.contains(part), "{part}");
    }
}

#[test]
fn a_working_tree_that_takes_too_long_to_read_is_read_page_by_page() {
    let project = changed(300);
    project.write("3/15", "15.1\n").write("secret", numbered("s", 9)).write(".aiignore", "secret\n");
    project.git(&["add", "secret", ".aiignore"]);
    project.git(&["commit", "--quiet", "--message=Rules", "secret", ".aiignore"]);
    std::fs::rename(project.path.join("secret"), project.path.join("zz")).unwrap();

    let (late, request) = (Watched::new(&project, 50), json!({ "max_bytes": 9000 }));
    assert_note(&serde_json::from_str(&late.call(DIFF, &request)).unwrap(), "may prove unchanged");
    type Call<'a> = &'a dyn Fn(&str, &Value) -> String;
    let calls: [Call<'_>; 2] =
        [&|tool, request| late.call(tool, request), &|tool, request| late.call_with_nothing_kept(tool, request)];
    let results = calls.map(|call| oracle::items(call, DIFF, &request, "files").unwrap());
    project.git(&["add", "--all"]);
    let expected = project.git(&["diff", "--cached", "--name-only", "--no-renames", "--", ":!secret", ":!zz"]);
    for files in results {
        assert_eq!(Vec::from_iter(files.iter().map(|file| text(&file["path"]))), Vec::from_iter(expected.lines()));
        assert_eq!(files[1]["patch"], oracle::text(&json!(format!("@@ -1,9 +0,0 @@\n{}", numbered("-a", 9)))));
    }
}

#[test]
fn the_search_for_a_merge_base_goes_on_from_page_to_page() {
    let project = Project::new();
    project.write("a", "1\n").commit();
    project.git(&["branch", "side"]);
    (0..250).for_each(|_| assert!(project.later(&["commit", "--allow-empty", "--message=On main"])));
    project.git(&["checkout", "--quiet", "side"]);
    project.write("a", "2\n").commit();
    let (tools, request) = (project.tools().short_of_time(), json!({ "ref": "main...side" }));
    let first = tools.call(DIFF, request.clone());
    assert_note(&first, "still being looked for");
    assert_eq!(first["truncated"], true);
    let expected = project.tools().files(request.clone());
    assert_eq!((expected.len(), &tools.items(DIFF, request.clone(), "files")), (1, &expected));
    let forgetful = |tool: &str, request: &Value| {
        std::thread::scope(|scope| scope.spawn(|| tools.text(tool, request)).join().unwrap())
    };
    assert_eq!(oracle::items(&forgetful, DIFF, &request, "files").unwrap(), expected);
}
