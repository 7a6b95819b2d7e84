//! Ten times the job: how time and the server's memory grow.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use repo_reader_host_test::repository::git;
use serde_json::{Value, json};

use crate::mcp::Server;
use crate::timing::{medians, show};
use crate::trees::{self, LARGE_LINES, write_lines};

/// Calls a new server each round, so that no line index helps.
fn row(work: &str, tool: &str, job: impl Fn(usize) -> (PathBuf, Value, String)) {
    let (mut peaks, jobs) = ([0.0_f64; 2], [job(1), job(10)]);
    let [small_peak, large_peak] = &mut peaks;
    let once = |(root, request, expected): &(PathBuf, Value, String), peak: &mut f64| -> Duration {
        let mut server = Server::ours(root);
        let took = server.call(tool, request, expected);
        *peak = peak.max(server.peak_mebibytes());
        took
    };
    let (small, large) = medians(5, || once(&jobs[0], small_peak), || once(&jobs[1], large_peak));
    let growth = large.as_secs_f64() / small.as_secs_f64();
    println!(
        "| {work} | {} | {} | {growth:.1} | {:.0} MiB | {:.0} MiB |",
        show(small),
        show(large),
        peaks[0],
        peaks[1]
    );
}

pub fn run() {
    println!(
        "| job, and ten times it | time | at ten times | growth | resident | at ten times |\n|---|---|---|---|---|---|"
    );
    // Plain directories, since packing a gigabyte would take longer than all the rest.
    let file = |times: usize| {
        let directory = trees::generated().with_file_name(format!("file-{times}"));
        if fs::create_dir(&directory).is_ok() {
            write_lines(&directory.join("f"), LARGE_LINES * times);
        }
        (directory, format!("#{}#", LARGE_LINES * times))
    };
    row("the last line of 100 MB", "read_repository_files", |times| {
        let (root, last) = file(times);
        (root, json!({ "files": [{ "path": "f", "line_start": -1 }] }), last)
    });
    row("search 100 MB", "search_repository", |times| {
        let (root, last) = file(times);
        (root, json!({ "pattern": last }), last)
    });
    row("a batch of 10 files", "read_repository_files", |times| {
        let paths: Vec<_> = (0..10 * times).map(path_of).collect();
        (many(10), json!({ "files": paths, "max_bytes": 1 << 20 }), format!("#{}#", 10 * times - 1))
    });
    for (place, git_ref) in [("at a ref", "main"), ("in the working tree", "")] {
        row(&format!("glob over 10,000 files {place}"), "list_repository_files", |times| {
            (many(times), json!({ "ref": git_ref, "glob": "*999.txt" }), path_of(10_000 * times - 1))
        });
    }
    for (work, request) in
        [("search", json!({ "pattern": "#99#", "output": "files" })), ("query", json!({ "query": "txt 999" }))]
    {
        row(&format!("{work} over 10,000 files"), "search_repository", |times| {
            let mut request = request.clone();
            (request["max_results"], request["max_bytes"]) = (json!(10_000), json!(1 << 20));
            (many(times), request, "999.txt".into())
        });
    }
    for (work, git_ref, expected) in
        [("read among 10,000 refs", "tag-77", "#0#"), ("suggest among 10,000 refs", "gat-77", "ref_not_found")]
    {
        row(work, "read_repository_files", |times| {
            (many(times), json!({ "files": [{ "path": path_of(0), "ref": git_ref }] }), expected.into())
        });
    }
    // Each expects something from the end of its job.
    let in_history = |work, tool, mut request: Value, expected: &dyn Fn(usize) -> String| {
        (request["format"], request["max_bytes"]) = (json!("text"), json!(1 << 20));
        row(work, tool, |times| (history(times), request.clone(), expected(times)));
    };
    let last_function = |times: usize| format!("function_{}_9", 100 * times - 1);
    in_history("outline 100 files", "outline_repository", json!({ "ref": "main" }), &last_function);
    in_history("diff of 100 files", "diff_repository", json!({ "ref": "main" }), &last_function);
    let first_commit = |_| "Commit 0".to_owned();
    in_history("log of a file, 1,000 commits back", "log_repository", json!({ "path": "still.txt" }), &first_commit);
    in_history(
        "blame of a file with 1,000 versions",
        "blame_repository_file",
        json!({ "path": "busy.txt" }),
        &first_commit,
    );
}

/// A thousand commits that each change a line of `busy.txt`, and then one that changes a hundred files
/// of code, `times` over.
fn history(times: usize) -> PathBuf {
    trees::imported(&format!("history-{times}"), |commit| {
        let code = |value: usize| {
            let function =
                move |file, index| format!("def function_{file}_{index}(a):\n    return a + {}\n\n", value * index);
            let file = move |file| (format!("code/{file:04}.py"), (0..10).map(|index| function(file, index)).collect());
            (0..100 * times).map(file)
        };
        let mut lines = vec!["from the start\n".to_owned(); 200];
        for number in 0..1000 * times {
            lines[1 + number % 199] = format!("from commit {number}\n");
            let mut files = vec![("busy.txt".to_owned(), lines.concat())];
            if number == 0 {
                files.extend(code(1).chain([("still.txt".to_owned(), "still\n".to_owned())]));
            }
            commit(&files);
        }
        commit(&Vec::from_iter(code(2)));
    })
}

fn path_of(index: usize) -> String {
    format!("{}/{index}.txt", index / 100)
}

/// Ten thousand files and as many tags, `times` over.
fn many(times: usize) -> PathBuf {
    let root = trees::repository(&format!("many-{times}"), |root| {
        for index in 0..10_000 * times {
            let path = root.join(path_of(index));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            // Few distinct blobs keep the set-up short.
            fs::write(path, format!("#{}#\n", index % 100)).unwrap();
        }
    });
    add_tags(&root, 10_000 * times);
    root
}

fn add_tags(root: &Path, count: usize) {
    let commit = String::from_utf8(git(root, &["rev-parse", "main"])).unwrap();
    let mut names: Vec<_> = (0..count).map(|index| format!("tags/tag-{index}")).chain(["heads/main".into()]).collect();
    names.sort();
    let lines: String = names.iter().map(|name| format!("{} refs/{name}\n", commit.trim())).collect();
    fs::write(root.join(".git/packed-refs"), format!("# pack-refs with: peeled fully-peeled sorted \n{lines}"))
        .unwrap();
}
