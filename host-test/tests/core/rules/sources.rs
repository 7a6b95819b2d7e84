//! Sources that are slow, broken or remote, and what the core makes of them.

use std::sync::{Arc, Mutex};

use repo_reader_source::{
    Allowance, Child, Fault, FaultKind, File, Layout, Location, MemorySource, Opened, Project, Revision, Snapshot,
    Source,
};
use serde_json::json;

use super::{ask, assert_error, files, numbered, read};

/// Files in memory at any ref, with quirks, and a log of what was asked.
#[derive(Clone, Default)]
pub struct Wrapped {
    pub inner: MemorySource,
    pub most_per_read: Option<u32>,
    pub fails_at: Option<u64>,
    pub size_error: i64,
    pub hides_size: bool,
    pub gives_too_much: bool,
    pub content_id: Option<String>,
    pub file_limit: Option<u32>,
    pub rules: Option<Result<Vec<String>, Fault>>,
    pub layout: Layout,
    /// Opens the lower-case name, whatever the case asked for.
    pub folds_case: bool,
    pub log: Arc<Mutex<Vec<String>>>,
}

impl Wrapped {
    pub fn new(inner: MemorySource) -> Self {
        Self { inner, ..Self::default() }
    }

    fn note(&self, event: String) {
        self.log.lock().unwrap().push(event);
    }

    pub fn count(&self, event: &str) -> usize {
        self.log.lock().unwrap().iter().filter(|logged| logged.starts_with(event)).count()
    }
}

impl Source for Wrapped {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        match name {
            Some("missing") => Err(Fault::new(FaultKind::ProjectNotFound, "")),
            Some("private") => Err(Fault::new(FaultKind::Unauthorized, "Set a token.")),
            _ => Ok(Box::new(self.clone())),
        }
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        Ok(vec!["/srv/app".into()])
    }

    fn time_left(&self) -> Allowance {
        if self.count(r#"resolve Named("slow")"#) > 0 { Allowance::Spent } else { Allowance::Plenty }
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        let path = url.split_once("/blob/v1/").map(|(_, path)| path.to_owned());
        Ok(Location { project: "group/project".into(), git_ref: path.as_ref().map(|_| "v1".into()), path })
    }
}

impl Project for Wrapped {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        self.note(format!("resolve {revision:?}"));
        match revision {
            Revision::Named("mian" | "master" | "1.0") => Err(Fault::new(FaultKind::RefNotFound, "")),
            Revision::Named("busy") => Err(Fault::new(FaultKind::RateLimited, "Retry in 5 s.")),
            Revision::Named("slow") => Err(Fault::out_of_time(std::time::Duration::from_secs(3))),
            Revision::Named("down") => Err(Fault::new(FaultKind::Other, "No answer.")),
            _ => Ok(Box::new(self.clone())),
        }
    }

    fn layout(&self) -> Result<Layout, Fault> {
        Ok(self.layout.clone())
    }

    fn directories(&self) -> Vec<String> {
        vec!["/srv/app".into(), "~/app".into()]
    }

    fn file_limit(&self) -> Option<u32> {
        self.file_limit
    }

    fn ref_names(&self) -> Result<Vec<String>, Fault> {
        Ok(vec!["main".into(), "v1.0".into(), "topic".into()])
    }

    fn exclusion_rules(&self) -> Result<Vec<String>, Fault> {
        self.rules.clone().unwrap_or(Err(Fault::unsupported("")))
    }
}

impl Snapshot for Wrapped {
    fn name(&self) -> String {
        self.inner.name()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths.iter().for_each(|path| self.note(format!("open {path}")));
        let paths: Vec<_> =
            paths.iter().map(|path| if self.folds_case { path.to_lowercase() } else { path.clone() }).collect();
        let wrap = |opened| match opened {
            Opened::File(file) => Opened::File(Box::new(Quirky(self.clone(), file))),
            other => other,
        };
        self.inner.open(&paths).into_iter().map(wrap).collect()
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.note(format!("children {directory}"));
        self.inner.children(directory)
    }
}

struct Quirky(Wrapped, Box<dyn File>);

impl File for Quirky {
    fn size(&self) -> Option<u64> {
        self.1.size()?.checked_add_signed(self.0.size_error).filter(|_| !self.0.hides_size)
    }

    fn content_id(&self) -> Option<String> {
        self.0.content_id.clone()
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        if self.0.most_per_read.is_none() {
            self.0.note("read".into());
        }
        if self.0.fails_at.is_some_and(|end| offset >= end) {
            return Err(Fault::new(FaultKind::Unavailable, "The connection broke."));
        }
        self.1.read(offset, max_bytes.min(self.0.most_per_read.unwrap_or(u32::MAX)) + u32::from(self.0.gives_too_much))
    }
}

fn large_and_small() -> Wrapped {
    Wrapped::new(files(&[("large", numbered(100_000).as_bytes()), ("small", "é\r\n€\n".as_bytes())]))
}

#[test]
fn one_byte_at_a_time_gives_the_same_answer() {
    let source = Wrapped::new(files(&[("a", "é\r\n€ 😀\n".repeat(6000).as_bytes()), ("b", b"\xFF\xFEa\0\r\0b\0")]));
    let request = json!({ "files": [{ "path": "a", "line_start": -2 }, "a", "b"] });
    let whole = ask(&source, request.clone());
    assert_eq!(whole["repository_files"][0]["content"], "é\r\n€ 😀\n");
    assert_eq!(ask(&Wrapped { most_per_read: Some(1), ..source.clone() }, request.clone()), whole);
    assert_eq!(ask(&Wrapped { hides_size: true, ..source }, request), whole);
}

#[test]
fn a_failure_midway_fails_that_file_alone() {
    let answer = ask(&Wrapped { fails_at: Some(200_000), ..large_and_small() }, json!({ "files": ["large", "small"] }));
    assert_error(&answer["repository_files"][0], "unavailable", "The connection broke.");
    assert_eq!(answer["repository_files"][1]["content"], "é\r\n€\n");
}

#[test]
fn a_wrong_size_is_never_a_shorter_or_longer_file() {
    for (size_error, path) in [(1, "small"), (-1, "small"), (1, "large"), (-70_000, "large"), (1 << 30, "large")] {
        assert_error(
            &read(&Wrapped { size_error, ..large_and_small() }, json!(path)),
            "unreadable",
            "do not match its size",
        );
    }
    assert_error(&read(&Wrapped { gives_too_much: true, ..large_and_small() }, json!("large")), "unreadable", "");
}

#[test]
fn a_ref_is_resolved_once_and_a_file_opened_once() {
    let source = large_and_small();
    let window = |line: u64| json!({ "path": "large", "ref": "main", "line_start": line, "max_lines": 1 });
    let answer =
        ask(&source, json!({ "files": [window(90_000), "small", window(7), { "path": "small", "ref": ":worktree" }] }));
    assert_eq!(answer["repository_files"][0]["content"], "line 90000\n");
    assert_eq!(answer["repository_files"][2]["content"], "line 7\n");
    // The working tree, main, and HEAD for its exclusion files.
    assert_eq!([source.count("resolve"), source.count("open large"), source.count("open small")], [3, 1, 1]);
    let blocks = numbered(100_000).len().div_ceil(65_536);
    assert_eq!(source.count("read"), blocks + 1 + 2, "one pass over each file, and a read that finds its end");
}

#[test]
fn a_later_page_of_a_known_file_reads_only_its_own_block() {
    let source = Wrapped { content_id: Some("one".into()), ..large_and_small() };
    let mut call = crate::connect(Arc::new(source.clone()), &[]);
    call(br#"{"files": "large"}"#);
    for line in [1, 6664, 6665, 6666, 50_000, 99_999] {
        let before = source.count("read");
        let answer =
            call(json!({ "files": { "path": "large", "line_start": line, "max_lines": 2 } }).to_string().as_bytes());
        assert!(answer.contains(&format!(r#""content":"line {line}\nline {}\n""#, line + 1)), "{answer}");
        assert!(answer.contains(r#""total_lines":100000"#));
        assert!(source.count("read") - before <= 2);
    }
}

#[test]
fn files_past_the_sources_limit_are_deferred() {
    let source = Wrapped { file_limit: Some(1), ..large_and_small() };
    let answer = ask(&source, json!({ "files": ["small", "large", { "path": "small", "line_start": 2 }] }));
    assert_error(&answer["repository_files"][1], "deferred", "1 files");
    assert_eq!(answer["repository_files"][2]["content"], "€\n");
    assert_eq!(source.count("open large"), 0);
}

#[test]
fn a_pasted_url_gives_project_ref_path_and_lines() {
    let source = large_and_small();
    for anchor in ["L5-6", "L5-L6", "L6C2-L5C9"] {
        let url = format!("https://forge.test/group/project/blob/v1/large#{anchor}");
        for request in [json!({ "files": [url] }), json!({ "project_path": url })] {
            let entry = &ask(&source, request)["repository_files"][0];
            assert_eq!((&entry["ref"], &entry["content"]), (&json!("v1"), &json!("line 5\nline 6\n")));
        }
        assert_eq!(read(&source, json!({ "path": url, "line_start": 7, "line_end": 7 }))["content"], "line 7\n");
    }
}

#[test]
fn a_source_hears_of_head_and_never_of_its_short_name() {
    for (given, heard) in
        [("@", "HEAD"), ("@~1", "HEAD~1"), ("@^{}", "HEAD"), ("@a", "@a"), ("v1^{commit}^2^{}~", "v1^2~")]
    {
        let source = Wrapped::new(files(&[("f", b"")]));
        assert_eq!(read(&source, json!({ "path": "f", "ref": given }))["ref"], given);
        assert_eq!(source.count(&format!("resolve Named({heard:?})")), 1, "{given}");
    }
}

#[test]
fn a_source_that_is_out_of_time_gives_limit_exceeded() {
    let answer = crate::call(Arc::new(large_and_small()), "list_repository_files", br#"{"ref": "slow"}"#);
    assert_error(&serde_json::from_str(&answer).unwrap(), "limit_exceeded", "of 3 s");
}

#[test]
fn a_path_may_start_at_the_home_directory_or_end_in_lines_unless_a_file_has_that_name() {
    let source = Wrapped::new(files(&[("f", b"1\n2\n3\n"), ("f:3", b"own")]).with_symlink("link", "~/app/f"));
    for (path, content) in [("~/app/f", "1\n2\n3\n"), ("~/app/f:2-2", "2\n"), ("f:2:1:", "2\n3\n"), ("f:3", "own")] {
        assert_eq!(read(&source, json!(path))["content"], content, "{path}");
    }
    assert_error(&read(&source, json!("link")), "not_found", "");
}
