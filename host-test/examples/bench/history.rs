//! Diff, log and blame beside git, as whole processes and in a running server, on the clone that `BENCH_HISTORY` names.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use repo_reader_fixtures::history::{BLAME, LOG, REFS, items, text};
use repo_reader_host_test::program;
use repo_reader_host_test::repository::{Repository, git, git_command};
use serde_json::{Value, json};

use crate::mcp::Server;
use crate::speed::row;
use crate::timing::{medians, pipeline, time};
use crate::trees;

/// Each row is given about this long.
const ROW_TIME: Duration = Duration::from_millis(1500);

const HEADER: &str = "| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|";

/// Also starts the table, or says why there is none.
fn clone_of_git() -> Option<PathBuf> {
    let given = std::env::var("BENCH_HISTORY").ok();
    println!("{}", if given.is_some() { HEADER } else { "Set BENCH_HISTORY to a clone of git/git, for these rows." });
    given.map(|given| given.split_once('@').map_or(&*given, |(path, _)| path).into())
}

pub fn run() {
    let Some(root) = clone_of_git() else { return };
    let lines =
        |arguments: &[&str]| Vec::from_iter(String::from_utf8_lossy(&git(&root, arguments)).lines().map(String::from));
    let tags = lines(&["tag", "--merged", "HEAD", "--sort=-creatordate"]);
    let (new, old) = (&tags[0], &tags[tags.len().min(6) - 1]);
    // The file that the latest commits changed most often, and a commit that changed it.
    let changed = lines(&["log", "-200", "--format=", "--name-only", "--diff-filter=M"]);
    let present = lines(&["ls-tree", "-r", "--name-only", "HEAD"]);
    let source_files = changed.iter().filter(|path| present.contains(path) && path.contains('/'));
    let file = source_files.max_by_key(|path| changed.iter().filter(|other| other == path).count()).unwrap();
    let commit = &lines(&["log", "-1", "--no-merges", "--format=%H", "--", file])[0];

    let compare = |work: &str, ours: &[&str], gits: &[&str], target: f64, expected: &str| {
        let peer = format!(
            "`git {}`",
            gits.iter()
                .take_while(|word| **word == gits[0] || word.starts_with('-'))
                .copied()
                .collect::<Vec<_>>()
                .join(" ")
        );
        row(work, &peer, target, side_by_side(&root, ours, gits, expected));
    };
    compare("show one commit", &["diff", "--ref", commit], &["show", commit], 1.5, "\n@@ ");
    compare(&format!("diff from {old} to {new}"), &["diff", old, new], &["diff", old, new], 1.5, "\n@@ ");
    // No file is then small enough to parse.
    let unparsed = ["diff", "--limit-parse-bytes=1", old, new];
    compare("the same, with no symbols in the hunks' headers", &unparsed, &["diff", old, new], 1.5, "\n@@ ");
    compare("the same, counts only", &["diff", "--stat", old, new], &["diff", "--stat", old, new], 1.5, "changed");
    compare("log of 20 commits", &["log", "-n20"], &["log", "-n20"], 1.5, "Author:");
    let of_file = ["log", "--oneline", "HEAD", "--", file];
    compare(
        &format!("the whole log of {file}"),
        &of_file,
        &["log", "--oneline", "--follow", "HEAD", "--", file],
        1.5,
        &commit[..7],
    );
    compare("blame of that file", &["blame", "HEAD", file], &["blame", "HEAD", "--", file], 2.0, " 1) ");

    // An agent keeps its server, but would start git each time. Each round takes another commit, since
    // the server keeps the outlines of the files that it has parsed.
    let (mut server, commits) = (Server::ours(&root), lines(&["rev-list", "-60", "--no-merges", "HEAD"]));
    for (work, tool, gits) in
        [("show a commit", "diff_repository", &["show"][..]), ("log of 20 commits", "log_repository", &["log", "-n20"])]
    {
        let [mut for_us, mut for_git] = [(); 2].map(|()| commits.iter().cycle());
        let ours = || for_us.next().map(|id| server.call(tool, &json!({ "ref": id }), "subject")).unwrap();
        let theirs = || {
            for_git.next().map(|id| checked(&root, git_command(&root), &[gits, &[id.as_str()]].concat(), id)).unwrap()
        };
        row(
            &format!("{work}, in a running server"),
            &format!("`git {}`", gits.join(" ")),
            1.5,
            medians(51, ours, theirs),
        );
    }
}

/// Pages through each answer at the default size, in a running server, for two sizes of history.
pub fn ten_times_the_job() {
    println!("{HEADER}");
    let repositories = [5000, 50_000].map(branching);
    for (work, tool, request) in [
        ("a log of 50,000 commits", LOG, json!({})),
        ("the same as a range", LOG, json!({ "ref": "t1..main" })),
        ("the same with three dots", LOG, json!({ "ref": "t1...main" })),
        ("50,000 tags", REFS, json!({})),
        ("the blame of 500 lines, each from another commit", BLAME, json!({ "path": "f", "max_bytes": 2000 })),
    ] {
        let list = if tool == REFS { "refs" } else { "commits" };
        compare_paging(work, repositories.each_ref().map(|repository| &*repository.path), tool, request, list);
    }
    let trees = [2000, 20_000].map(|count| {
        trees::imported(&format!("functions-{count}"), |commit| {
            let file =
                |number| (format!("{}/{number}.py", number / 100), format!("def function_{number}():\n  pass\n"));
            commit(&Vec::from_iter((0..count).map(file)));
        })
    });
    for (work, tool, request, list) in [
        ("a listing of 20,000 files", "list_repository_files", json!({ "glob": "*.py" }), "entries"),
        ("a search that they all match", "search_repository", json!({ "pattern": "def " }), "files"),
        ("their outline", "outline_repository", json!({}), "files"),
    ] {
        compare_paging(work, trees.each_ref().map(|path| &**path), tool, request, list);
    }
}

/// `roots` hold a job, and ten times it. `list` is the field of an answer that has its items.
fn compare_paging(work: &str, roots: [&Path; 2], tool: &str, mut request: Value, list: &str) {
    request["format"] = json!("json");
    let [small, large] = roots.map(|root| {
        let (server, took) = (RefCell::new(Server::ours(root)), Cell::new(Duration::ZERO));
        let call = |tool: &str, request: &Value| {
            let mut server = server.borrow_mut();
            took.set(took.get() + server.call(tool, request, "truncated"));
            let reply: Value = serde_json::from_str(&server.reply).unwrap();
            text(&reply["result"]["content"][0]["text"]).to_owned()
        };
        (items(&call, tool, &request, list).unwrap().len(), took.get())
    });
    assert!(large.0 >= small.0 * 9 && small.0 >= 50, "{work}: {} and {} items", small.0, large.0);
    row(&format!("all pages of {work}"), "a tenth of it", 15.0, (large.1, small.1));
}

/// A history that never narrows to one line, with a tag on each commit. Every hundredth adds a line to `f`.
fn branching(commits: usize) -> Repository {
    let (repository, mut script) = (Repository::init(&["--bare"]), String::new());
    for number in 1..=commits {
        script += &format!(
            "commit refs/heads/main\nmark :{number}\ncommitter A <a@b.invalid> {} +0000\ndata 0\n",
            1_700_000_000 + number
        );
        for (word, back) in [("from", 1), ("merge", 3)].into_iter().filter(|(_, back)| number > *back) {
            script += &format!("{word} :{}\n", number - back);
        }
        if number.is_multiple_of(100) {
            script += &format!(
                "M 100644 inline f\ndata <<END\n{}END\n",
                String::from_iter((0..number / 100).map(|line| format!("{line}\n")))
            );
        }
        script += &format!("reset refs/tags/t{number}\nfrom :{number}\n");
    }
    std::fs::write(repository.beside("script"), script).unwrap();
    let script = std::fs::File::open(repository.beside("script")).unwrap();
    assert!(git_command(&repository.path).args(["fast-import", "--quiet"]).stdin(script).status().unwrap().success());
    repository.git(&["pack-refs", "--all"]);
    repository
}

/// The questions are about git's own source. Both sides must give the same commits, or the same tags.
pub fn questions() {
    let Some(root) = &clone_of_git() else { return };
    // Git takes minutes to look for a text in all of its history.
    let pickaxe = ["-Sprio_queue_peek", "v2.45.0..v2.55.0"];
    let log = |flags: &[&'static str]| [&["log", "--oneline"], flags].concat();
    for (work, ours, gits, target) in [
        ("the whole log", log(&[]), log(&[]), 1.3),
        ("`message`", log(&["--grep=segfault"]), log(&["-i", "--grep=segfault"]), 1.3),
        ("`pattern`", log(&pickaxe), log(&pickaxe), 0.7),
        ("`symbol`", log(&["-L:limit_list:revision.c"]), log(&["-L/^static int limit_list/,/^}/:revision.c"]), 1.5),
        ("`contains`", vec!["refs", "--tags", "--contains=v2.30.0~100"], vec!["tag", "--contains=v2.30.0~100"], 1.5),
    ] {
        let found = [(); 2].map(|()| RefCell::new(BTreeSet::new()));
        // A line of a log starts with an id, and one of refs ends in a name.
        let key = |line: &str| match gits[0] {
            "tag" => line.rsplit(' ').next().map(str::to_owned),
            _ => line.get(..10).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())).map(str::to_owned),
        };
        let run = |side: usize, mut command: Command, arguments: &[&str]| {
            command.current_dir(root).args(arguments);
            let mut output = String::new();
            let took = time(|| output = pipeline(vec![command]));
            found[side].replace(output.lines().filter_map(key).collect());
            took
        };
        let ours = || run(0, Command::new(program()), &ours);
        let theirs = || run(1, git_command(root), &[&["-c", "core.abbrev=10"], &gits[..]].concat());
        let first = (ours(), theirs());
        assert!(found[0] == found[1] && !found[0].borrow().is_empty(), "{work} differs from git's");
        let times = if first.1 > 10 * ROW_TIME { first } else { medians(3, ours, theirs) };
        row(work, &format!("`git {}`", gits.join(" ")), target, times);
    }
}

/// Every output is checked, so that a quick error cannot pass for speed.
fn checked(root: &Path, mut command: Command, arguments: &[&str], expected: &str) -> Duration {
    command.current_dir(root).args(arguments);
    let mut output = String::new();
    let took = time(|| output = pipeline(vec![command]));
    assert!(output.contains(expected), "no {expected:?} from {arguments:?} in {output:.500}");
    took
}

fn side_by_side(root: &Path, ours: &[&str], gits: &[&str], expected: &str) -> (Duration, Duration) {
    let ours = || checked(root, Command::new(program()), ours, expected);
    let gits = || checked(root, git_command(root), gits, expected);
    medians(ROW_TIME.div_duration_f64(ours() + gits()).clamp(3.0, 101.0) as usize, ours, gits)
}
