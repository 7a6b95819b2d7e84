//! A source that looks for needles by itself gives every page exactly as one that leaves it to the core.

use std::sync::Arc;
use std::time::Duration;

use repo_reader_fixtures::repository::Repository;
use repo_reader_source::{
    Child, Clock, Fault, Matching, Needles, Opened, Project, Revision, Snapshot, Source, Verdict, Walk,
};
use serde_json::{Value, json};

use crate::call;

const SEARCH: &str = "search_repository";
const FILES: usize = 1500;

/// Several batches of a walk, with each kind of entry that needs care among the later ones.
fn repository() -> Repository {
    let repository = Repository::init(&[]);
    for file in 0..FILES {
        let extra = if file % 97 == 0 { "def rare_thing():\n    return 'needle'\n" } else { "" };
        repository.write(&format!("d{:02}/f{file}.py", file / 50), format!("def thing_{file}():\n    pass\n{extra}"));
    }
    for file in 0..600 {
        repository.write(&format!("d12/hidden/{file}.py"), "needle\n");
    }
    let utf16: Vec<u8> = "\u{FEFF}a needle\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    let across_blocks = "-\n".repeat(5 * 32 * 1024 - 1) + "needle\n";
    repository
        .write(".aiignore", "hidden/\nlink/*.py\n")
        .write("d15/.aiignore", "f77*\n")
        .write("d15/key.pem", "needle\n")
        .write("d16/binary", b"\0\0\x01needle\n")
        .write("d17/utf16.txt", utf16)
        .write("d18/latin1.txt", b"caf\xE9 needle\n")
        .write("d19/pointer", pointer)
        .write("d20/long.txt", "x".repeat(9 << 20))
        .write("d21/large.txt", across_blocks)
        .write("d22/closed/.aiignore", b"\0\0\x01")
        .write("d22/closed/!first.txt", "needle\n")
        .write("d23/only.md", "# Nothing\n");
    #[cfg(unix)]
    repository.write("d24/*", "a real star\n").symlink("link", "d25");
    let commit = repository.commit();
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},d26/module")]);
    repository.git(&["commit", "--quiet", "--message=Module"]);
    std::fs::create_dir(repository.path.join("d26/module")).unwrap();
    repository
}

/// A source, its project or its snapshot, with no counter.
struct Uncounted<T>(T);

impl Source for Uncounted<Arc<dyn Source>> {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(Uncounted(self.0.open_project(name)?)))
    }
}

impl Project for Uncounted<Box<dyn Project>> {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        Ok(Box::new(Uncounted(self.0.resolve(revision)?)))
    }
}

impl Snapshot for Uncounted<Box<dyn Snapshot>> {
    fn name(&self) -> String {
        self.0.name()
    }

    fn commit(&self) -> Option<String> {
        self.0.commit()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        self.0.open(paths)
    }

    fn children(&self, directory: &str) -> Result<Vec<Child>, Fault> {
        self.0.children(directory)
    }

    fn walk(&self, directory: &str, depth: Option<u32>, first_key: &str) -> Result<Box<dyn Walk>, Fault> {
        self.0.walk(directory, depth, first_key)
    }
}

/// Compares every page of a request, and gives them all.
fn compare(repository: &Repository, tool: &str, mut request: Value) -> String {
    let (source, mut pages): (Arc<dyn Source>, _) = (repository.source(), String::new());
    loop {
        let page = call(&*source, tool, &request);
        assert_eq!(page, call(&Uncounted(source.clone()), tool, &request), "{request}");
        pages += &page.to_string();
        let Some(cursor) = page.get("next_cursor") else { return pages };
        request["cursor"] = cursor.clone();
    }
}

#[test]
fn searches_are_the_same() {
    let repository = repository();
    for git_ref in [":worktree", "main"] {
        for (mut request, expected) in [
            (
                json!({ "pattern": "needle" }),
                &["utf16.txt", "latin1", "large.txt", "long.txt", "closed/*", "module"][..],
            ),
            (json!({ "pattern": "needle", "max_results": 7, "context_lines": 1 }), &["f1455.py", "lfs_pointer"]),
            (json!({ "pattern": r"é \w+le$", "regex": true, "glob": "!long.txt" }), &["latin1"]),
            (json!({ "pattern": "PASS", "ignore_case": true, "output": "files", "max_results": 700 }), &["f1499.py"]),
            (json!({ "pattern": "absent", "glob": "*.md" }), &["\"files\":[]"]),
            (json!({ "pattern": "absent", "glob": "*.absent" }), &["glob selected no file"]),
            (json!({ "pattern": "needle", "path": ["d13", ".", "d29/f1455.py"], "glob": "*.py" }), &["f679.py"]),
            (json!({ "pattern": "needle", "path": [".", "."], "glob": "*.py" }), &["f1455.py"]),
        ] {
            request["ref"] = json!(git_ref);
            let pages = compare(&repository, SEARCH, request);
            expected.iter().for_each(|expected| assert!(pages.contains(expected), "no {expected} in {pages}"));
            assert!(!pages.contains("hidden/") && !pages.contains("key.pem") && !pages.contains("f776.py"));
        }
    }
}

#[test]
#[cfg(feature = "native-parser")]
fn outlines_and_symbols_are_the_same() {
    let repository = repository();
    assert!(
        compare(&repository, "outline_repository", json!({ "name": "rare", "max_bytes": 1500 })).contains("f1455.py")
    );
    assert!(compare(&repository, "outline_repository", json!({ "glob": "f1??0.py" })).contains("thing_1490"));
    for (files, expected) in [
        (json!([{ "symbol": "thing_1400" }, { "symbol": "rare_thing" }]), "f1400.py"),
        (json!([{ "symbol": "thing_900" }, { "symbol": "thing_1400", "encoding": "utf-8" }]), "f1400.py"),
        (json!([{ "symbol": "thing_900" }, { "symbol": "thing_1400", "ref": "main" }]), "f1400.py"),
        (json!([{ "symbol": "thing_5", "path": "d00" }, { "symbol": "thing_1400" }]), "f1400.py"),
        // The near name takes a second walk, which needs files that the first did not.
        (json!([{ "symbol": "rare_thong", "path": "." }]), "error"),
    ] {
        let answer = compare(&repository, "read_repository_files", json!({ "files": files }));
        assert!(answer.contains(expected), "no {expected} in {answer}");
    }
}

#[test]
#[cfg(unix)]
fn a_directory_that_is_also_named_by_an_excluded_alias_loses_no_match() {
    let repository = repository();
    (0..900).for_each(|file| _ = repository.write(&format!("d25/{file}.py"), "needle\n"));
    let request =
        json!({ "pattern": "needle", "path": ["d12", "d13", "d25", "link"], "output": "files", "max_results": 999 });
    assert!(compare(&repository, SEARCH, request).contains("d25/899.py"));
}

/// A clock in the last third of its time.
struct Short;

impl Clock for Short {
    fn limit(&self) -> Duration {
        Duration::from_secs(30)
    }

    fn remaining(&self) -> Duration {
        Duration::from_secs(5)
    }
}

#[test]
fn a_counter_judges_every_plain_file_unless_it_is_short_of_time() {
    let repository = repository();
    let paths = Vec::from_iter((0..FILES).map(|file| format!("d{:02}/f{file}.py", file / 50)));
    let needles = Needles { texts: vec!["needle".into()], matching: Matching::Exact, max_file_bytes: 1 << 20 };
    for revision in [Revision::Worktree, Revision::Named("main")] {
        let project = repository.source().open_project(None).unwrap();
        let mut counter = project.resolve(revision).unwrap().counter(&needles).unwrap();
        counter.submit(paths.clone());
        counter.submit(
            ["d17/utf16.txt", "d18/latin1.txt", "d19/pointer", "d20/long.txt", "gone"].map(String::from).into(),
        );
        let lacks = Vec::from_iter(counter.collect().iter().map(|verdict| *verdict == Verdict::Lacks));
        assert_eq!(lacks, Vec::from_iter((0..FILES).map(|file| file % 97 != 0)));
        assert_eq!(counter.collect(), vec![Verdict::Unknown; 5]);

        project.set_clock(&(Arc::new(Short) as _));
        counter.submit(paths.clone());
        assert_eq!(counter.collect(), vec![Verdict::Unknown; FILES]);
    }
}
