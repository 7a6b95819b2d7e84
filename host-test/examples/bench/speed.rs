//! Each job beside its peer. Every answer is checked, so that a quick error cannot pass for speed.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use repo_reader_host_test::program;
use serde_json::json;

use crate::mcp::Server;
use crate::timing::{medians, pipeline, show, time};
use crate::trees::{self, LARGE_LINES};

const READ: &str = "read_repository_files";

pub fn row(work: &str, peer: &str, target: impl Into<Option<f64>>, (ours, theirs): (Duration, Duration)) {
    let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
    let verdict = |target| if ratio <= target { format!("{target}") } else { format!("{target} (missed)") };
    let target = target.into().map(verdict).unwrap_or_default();
    println!("| {work} | {} | {peer} | {} | {ratio:.2} | {target} |", show(ours), show(theirs));
}

pub fn from_xtask(variable: &str) -> std::ffi::OsString {
    env::var_os(variable).expect("run this as cargo xtask bench")
}

pub fn run() {
    let generated = trees::generated();
    println!("| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|");
    servers(&generated);
    match env::var_os("BENCH_RUST_SERVER") {
        Some(peer) => beside_rust_server(&generated, &peer),
        None => eprintln!("rust-mcp-filesystem is not on PATH, so its rows are left out."),
    }
    processes(&generated);
    let resident = paging(&generated);
    println!("\nPaging through the 100 MB working-tree file, the server peaked at {resident:.0} MiB.");
}

fn servers(root: &Path) {
    let start_peer =
        || Server::start(Command::new(from_xtask("BENCH_NODE")).arg(from_xtask("BENCH_FILESYSTEM_SERVER")).arg(root));
    let (mut ours, mut peer) = (Server::ours(root), start_peer());
    let (window, head) = (json!({ "files": ["0.rs"] }), json!({ "path": root.join("0.rs"), "head": 100 }));
    let times = medians(2000, || ours.call(READ, &window, "#100#"), || peer.call("read_text_file", &head, "#100#"));
    row("MCP call, 100 of 450 lines", "server-filesystem, `head`", None, times);

    let names: Vec<_> = (0..20).map(|index| format!("{index}.rs")).collect();
    let all = json!({ "paths": names.iter().map(|name| root.join(name)).collect::<Vec<_>>() });
    let whole: Vec<_> = names.iter().map(|name| json!({ "path": name, "line_end": -1 })).collect();
    for (work, batch, last) in [
        ("MCP call, 100 lines of each of 20 files", json!({ "files": names, "max_bytes": 200_000 }), "#100#"),
        ("the same, all 450 lines", json!({ "files": whole, "max_bytes": 500_000 }), "#450#"),
    ] {
        let theirs = || peer.call("read_multiple_files", &all, "#450#");
        row(work, "its `read_multiple_files`", None, medians(500, || ours.call(READ, &batch, last), theirs));
    }

    let first_answer = |start: &dyn Fn() -> Server, tool, arguments| {
        let mut server = None;
        time(|| _ = server.insert(start()).call(tool, arguments, "#100#"))
    };
    let times = medians(
        10,
        || first_answer(&|| Server::ours(root), READ, &window),
        || first_answer(&start_peer, "read_text_file", &head),
    );
    row("MCP start to first answer", "the same server", None, times);
}

fn beside_rust_server(root: &Path, peer: &OsStr) {
    let (mut ours, mut peer) = (Server::ours(root), Server::start(Command::new(peer).arg(root)));
    for (work, path, line, rounds, target) in [
        ("MCP call, 100 of 450 lines", "0.rs", 101, 2000, None),
        ("a later page of a 100 MB file", "large.rs", LARGE_LINES / 2, 30, Some(0.05)),
    ] {
        let window = json!({ "files": [{ "path": path, "line_start": line }] });
        let lines = json!({ "path": root.join(path), "offset": line - 1, "limit": 100 });
        let last = format!("#{}#", line + 99);
        let times = medians(rounds, || ours.call(READ, &window, &last), || peer.call("read_file_lines", &lines, &last));
        row(work, "rust-mcp-filesystem, `read_file_lines`", target, times);
    }
}

pub fn command(root: &Path, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root).args(arguments);
    command
}

fn checked(commands: Vec<Command>, expected: &str) -> Duration {
    let mut output = String::new();
    let took = time(|| output = pipeline(commands));
    assert!(output.contains(expected), "no {expected:?} in {output:.500}");
    took
}

fn processes(root: &Path) {
    let show_and_cut = |path: &str, first: usize| {
        let (object, lines) = (format!("main:{path}"), format!("{first},{}p", first + 99));
        checked(
            vec![command(root, "git", &["show", &object]), command(root, "sed", &["-n", &lines])],
            &format!("#{first}#"),
        )
    };
    let at_ref = |rounds, path: &str, first: usize| {
        let (window, expected) = (format!("{path}:{first}-{}", first + 99), format!("#{first}#"));
        let ours = || checked(vec![command(root, program(), &["read", "--ref", "main", &window])], &expected);
        medians(rounds, ours, || show_and_cut(path, first))
    };
    row("`read --ref`, whole process", "`git show \\| sed -n`", None, at_ref(300, "0.rs", 101));

    let (middle, total) = (format!("large.rs:{}", LARGE_LINES / 2), LARGE_LINES.to_string());
    let ours = || checked(vec![command(root, program(), &["read", "--format", "json", &middle])], &total);
    let times = medians(30, ours, || checked(vec![command(root, "wc", &["-l", "large.rs"])], &total));
    row("middle of a 100 MB working-tree file", "`wc -l`", None, times);
    row("the same from a pack", "`git show \\| sed -n`", None, at_ref(5, "large.rs", LARGE_LINES / 2));
}

/// Gives the server's peak memory after the working tree's pages.
fn paging(root: &Path) -> f64 {
    let server = std::cell::RefCell::new(Server::ours(root));
    let page = |path: &str, git_ref: &str, line: usize| {
        let request = json!({ "files": [{ "path": path, "ref": git_ref, "line_start": line }] });
        server.borrow_mut().call(READ, &request, &format!("#{line}#"))
    };
    (1..LARGE_LINES).step_by(100).for_each(|line| _ = page("large.rs", "", line));
    let resident = server.borrow().peak_mebibytes();
    let mut rng = fastrand::Rng::with_seed(1);
    for (work, git_ref) in [("another page of it, in a running server", ""), ("the same from a pack", "main")] {
        let times = medians(1000, || page("large.rs", git_ref, rng.usize(1..LARGE_LINES)), || page("0.rs", git_ref, 1));
        row(work, "our own small read", None, times);
    }
    resident
}
