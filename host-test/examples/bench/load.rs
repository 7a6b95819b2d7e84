//! The server's memory and time under load.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use repo_reader_host_test::program;
use repo_reader_host_test::repository::git_command;
use serde_json::json;

use crate::mcp::Server;
use crate::timing::{show, time};
use crate::trees;

const READ: &str = "read_repository_files";
const LIST: &str = "list_repository_files";

/// Long enough for an idle server to let go of its caches.
const REST: Duration = Duration::from_secs(15);

pub fn run() {
    println!("| work | time | peak | after a rest |\n|---|---|---|---|");
    let listing = json!({ "depth": -1 });
    row("64 listings at once, over 300,000 index entries", &large_index(), |server| {
        server.call_at_once(64, LIST, &listing, "entries", Duration::ZERO);
    });
    let wide = json!({ "files": [{ "path": "large.rs", "line_end": -1 }], "max_bytes": 1_000_000 });
    row("800 answers of 1 MB, for a client that waits 5 s to read", &trees::generated(), |server| {
        server.call_at_once(800, READ, &wide, "#1000#", Duration::from_secs(5));
    });

    let mut command = Command::new(program());
    let mut server = Server::start(command.args(["mcp", "--limit-seconds=3", "--root"]).arg(many_rules()));
    let mistyped = server.call(READ, &json!({ "files": ["d7/f7.txt", "d7/f7x.tx"] }), "tracked");
    let fruitless = server.call(LIST, &json!({ "glob": "*.absent" }), "truncated");
    println!("\nAmong 30,000 files and 5,000 ignore rules, a good path beside a mistyped one took {},", show(mistyped));
    println!("and a page for a glob that selects nothing {}.", show(fruitless));
}

/// Light calls, one after another for as long as the heavy ones last, beside the same on an idle server.
pub fn run_light_calls() {
    println!("| light call | behind | alone | median | slowest | target |\n|---|---|---|---|---|---|");
    let root = trees::imported("long-blame", |commit| {
        let source =
            |file| (0..400).map(|line| format!("fn f{line}() -> u32 {{ shared({file}) }}\n")).collect::<String>();
        let mut files =
            Vec::from_iter((0..200).map(|file| (format!("src/{file}.rs"), source(file) + "fn shared() {}\n")));
        files.push(("small.txt".to_owned(), "five\n".to_owned()));
        commit(&files);
        let mut lines = Vec::from_iter((0..6000).map(|line| format!("line {line}\n")));
        for change in 0..2000 {
            lines[change * 3] = format!("change {change}\n");
            commit(&[("long.txt".to_owned(), lines.concat())]);
        }
    });
    let read = ("a read of five bytes", READ, json!({ "files": ["small.txt"] }), "five");
    let list = ("the top directory's listing", LIST, json!({}), "small.txt");
    let by_symbol = ("reads by symbol", READ, json!({ "files": [{ "symbol": "shared" }] }), "fn shared");
    let blame = ("blames", "blame_repository_file", json!({ "path": "long.txt", "max_bytes": 1 << 20 }), "Commit 2000");
    for ((light, tool, request, expected), count, heavy) in
        [(&read, 2, &by_symbol), (&list, 2, &blame), (&list, 8, &blame)]
    {
        let mut server = Server::ours(&root);
        let alone = [(); 2].map(|()| server.call(tool, request, expected))[1];
        (0..count).for_each(|_| server.begin_call(heavy.1, &heavy.2));
        let (mut unanswered, mut waits) = (count, Vec::new());
        while unanswered > 0 {
            std::thread::sleep(Duration::from_millis(30));
            waits.push(time(|| {
                server.begin_call(tool, request);
                while !server.receive() {
                    assert!(server.reply.contains(heavy.3), "{:.500}", server.reply);
                    unanswered -= 1;
                }
            }));
            assert!(server.reply.contains(expected), "{:.500}", server.reply);
        }
        waits.sort_unstable();
        let [alone, median, slowest] = [alone, waits[waits.len() / 2], waits[waits.len() - 1]].map(show);
        println!("| {light} | {count} {} | {alone} | {median} | {slowest} | 200 ms |", heavy.0);
    }
}

fn row(work: &str, root: &Path, job: impl FnOnce(&mut Server)) {
    let mut server = Server::ours(root);
    let took = time(|| job(&mut server));
    std::thread::sleep(REST);
    println!(
        "| {work} | {} | {:.0} MiB | {:.0} MiB |",
        show(took),
        server.peak_mebibytes(),
        server.resident_mebibytes()
    );
}

/// An ignored file makes a listing consult the index. Its entries need no files on disk.
fn large_index() -> std::path::PathBuf {
    let root = trees::repository("large-index", |path| {
        fs::write(path.join(".gitignore"), "*.log\n").unwrap();
        (0..2000).for_each(|index| fs::write(path.join(format!("{index}.txt")), "").unwrap());
    });
    fs::write(root.join("0.log"), "").unwrap();
    let mut git = git_command(&root).args(["update-index", "--index-info"]).stdin(Stdio::piped()).spawn().unwrap();
    let empty_blob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
    let entry = |index| {
        format!("100644 {empty_blob}\tpackages/package-{:03}/src/components/file-{index:06}.tsx\n", index / 1000)
    };
    git.stdin.take().unwrap().write_all((0..300_000).map(entry).collect::<String>().as_bytes()).unwrap();
    assert!(git.wait().unwrap().success());
    // An index that has just changed is not shared, since it could change again unseen.
    std::thread::sleep(Duration::from_millis(2100));
    root
}

fn many_rules() -> std::path::PathBuf {
    trees::repository("many-rules", |path| {
        let rule = |index: usize| match index % 3 {
            0 => format!("**/cache{index}/*.tmp\n"),
            1 => format!("*.x{index}\n"),
            _ => format!("build{index}*/\n"),
        };
        fs::write(path.join(".gitignore"), (0..5000).map(rule).collect::<String>()).unwrap();
        for directory in (0..300).map(|index| path.join(format!("d{index}"))) {
            fs::create_dir(&directory).unwrap();
            (0..100).for_each(|index| fs::write(directory.join(format!("f{index}.txt")), "tracked\n").unwrap());
        }
    })
}
