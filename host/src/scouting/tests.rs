//! With any number of scouts, at any pace, every page is what one thread gives.

use repo_reader_fixtures::repository::Repository;
use serde_json::{Value, json};

use super::*;
use crate::Options;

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

struct Caller {
    reader: Arc<Reader>,
    source: Arc<dyn Source>,
}

impl Caller {
    fn new(repository: &Repository) -> Self {
        Self { reader: Arc::new(Reader::new(Options::default()).unwrap()), source: repository.source() }
    }

    fn scouting(&self, tool: &str, request: &Value, scouts: usize, pace: Pace) -> Scouting {
        Scouting::new(Mission {
            reader: self.reader.clone(),
            source: self.source.clone(),
            tool: tool.to_owned(),
            arguments: request.to_string().into_bytes(),
            deadline: self.reader.deadline(),
            permits: Permits::new(scouts - 1),
            most_scouts: scouts,
            pace,
        })
    }

    fn call(&self, tool: &str, request: &Value, walks: Option<Arc<dyn Walks>>) -> String {
        let (arguments, deadline) = (request.to_string(), self.reader.deadline());
        self.reader.call_with(self.source.clone(), tool, arguments.as_bytes(), &deadline, walks).text
    }

    /// Compares every page of a request, and gives them all.
    fn compare(&self, tool: &str, mut request: Value) -> String {
        let eager = |piece, longest_round| Pace { unscouted: 0, piece, longest_round, least_time: Duration::ZERO };
        let mut pages = String::new();
        loop {
            let alone = self.call(tool, &request, None);
            for (scouts, pace) in [(2, Pace::default()), (3, eager(1, 1)), (MAX_SCOUTS, eager(7, usize::MAX))] {
                let walks = Arc::new(self.scouting(tool, &request, scouts, pace));
                assert_eq!(self.call(tool, &request, Some(walks)), alone, "{scouts} scouts for {request}");
            }
            pages += &alone;
            let page: Value = serde_json::from_str(&alone).unwrap();
            let Some(hint) = page["system_instruction"].as_str() else { return pages };
            request["cursor"] = json!(hint.rsplit('"').nth(1));
        }
    }
}

#[test]
fn searches_are_the_same() {
    let repository = repository();
    let caller = Caller::new(&repository);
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
            let pages = caller.compare(SEARCH, request);
            expected.iter().for_each(|expected| assert!(pages.contains(expected), "no {expected} in {pages}"));
            assert!(!pages.contains("hidden/") && !pages.contains("key.pem") && !pages.contains("f776.py"));
        }
    }
}

#[test]
#[cfg(has_grammars)]
fn outlines_and_symbols_are_the_same() {
    let repository = repository();
    let caller = Caller::new(&repository);
    assert!(caller.compare("outline_repository", json!({ "name": "rare", "max_bytes": 1500 })).contains("f1455.py"));
    assert!(caller.compare("outline_repository", json!({ "glob": "f1??0.py" })).contains("thing_1490"));
    for (files, expected) in [
        (json!([{ "symbol": "thing_1400" }, { "symbol": "rare_thing" }]), "f1400.py"),
        (json!([{ "symbol": "thing_900" }, { "symbol": "thing_1400", "encoding": "utf-8" }]), "f1400.py"),
        (json!([{ "symbol": "thing_900" }, { "symbol": "thing_1400", "ref": "main" }]), "f1400.py"),
        (json!([{ "symbol": "thing_5", "path": "d00" }, { "symbol": "thing_1400" }]), "f1400.py"),
        // The near name takes a second walk, which needs files that the first did not.
        (json!([{ "symbol": "rare_thong", "path": "." }]), "error"),
    ] {
        let answer = caller.compare("read_repository_files", json!({ "files": files }));
        assert!(answer.contains(expected), "no {expected} in {answer}");
    }
}

#[test]
fn what_no_scout_needs_is_withheld() {
    let repository = repository();
    let caller = Caller::new(&repository);
    let project = caller.source.open_project(None).unwrap();
    let snapshot = project.resolve(repo_reader_source::Revision::Worktree).unwrap();
    let given = |request: Value, scouts| {
        let pace = Pace { unscouted: 0, piece: 1, least_time: Duration::MAX, ..Pace::default() };
        let mut walk = caller.scouting(SEARCH, &request, scouts, pace).start(&*snapshot, "", None, "").unwrap();
        let batches = std::iter::repeat_with(|| walk.next_entries().unwrap()).take_while(|batch| !batch.is_empty());
        batches.flatten().map(|entry| entry.path).collect::<Vec<_>>()
    };
    let all = given(json!({ "pattern": "needle" }), 1);
    let scouted = given(json!({ "pattern": "needle" }), 2);
    // Past the directory whose rules cannot be read, what is left depends on when each scout met it.
    let is_early_file = |path: &&String| path.ends_with(".py") && path.as_str() < "d22";
    let [before, after] = [&all, &scouted].map(|paths| paths.iter().filter(is_early_file).count());
    assert!(before > 1000 && after < 50, "{after} of {before} are left");
    assert!(scouted.contains(&"d19/f970.py".to_owned()));
    // A scout that is refused withholds nothing.
    assert_eq!(given(json!({}), 2), all);
}

#[test]
#[cfg(unix)]
fn a_directory_that_is_also_named_by_an_excluded_alias_loses_no_match() {
    let repository = repository();
    (0..900).for_each(|file| _ = repository.write(&format!("d25/{file}.py"), "needle\n"));
    let request =
        json!({ "pattern": "needle", "path": ["d12", "d13", "d25", "link"], "output": "files", "max_results": 999 });
    assert!(Caller::new(&repository).compare(SEARCH, request).contains("d25/899.py"));
}

#[test]
fn a_round_that_is_out_of_time_leaves_the_rest_to_the_instance_that_answers() {
    let repository = repository();
    let caller = Caller::new(&repository);
    let mut mission = caller.scouting(SEARCH, &json!({ "pattern": "absent" }), 2, Pace::default()).0.mission.clone();
    mission.deadline = mission.deadline.hurried_after(Duration::ZERO);
    let snapshot = caller.source.open_project(None).unwrap().resolve(repo_reader_source::Revision::Worktree).unwrap();
    let place = Place { commit: None, directory: String::new() };
    let round = round::run(&mission, 2, &place, &mut *snapshot.walk("", None, "").unwrap(), usize::MAX);
    assert!(round.ending.is_none() && round.needed.len() > round.walked * 9 / 10, "{}", round.walked);
}
