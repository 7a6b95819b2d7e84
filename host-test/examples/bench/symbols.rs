//! Reading a function by its name, and outlining a tree. ast-grep is the peer, and also the oracle
//! that says which functions there are.

use std::cell::RefCell;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use repo_reader::{Credentials, LocalRoots, Options, Reader, Service};
use repo_reader_host_test::program;
use serde_json::{Value, json};

use crate::mcp::Server;
use crate::speed::row;
use crate::timing::{medians, pipeline, time};
use crate::trees;

const SAMPLE: usize = 200;

pub fn run() {
    // Real repositories, parted as in PATH. By default, each of some crates stands for one.
    let tree = trees::real_of_50_megabytes();
    let repositories: Vec<PathBuf> = match env::var_os("BENCH_REPOSITORIES") {
        Some(paths) => env::split_paths(&paths).collect(),
        None => {
            let mut crates: Vec<_> = fs::read_dir(&tree).unwrap().map(|entry| entry.unwrap().path()).collect();
            crates.sort();
            crates.into_iter().filter(|path| !path.ends_with(".git")).take(10).collect()
        }
    };
    by_name(&repositories);
    println!("\n| work | repo-reader | peer | its time | ratio | target |\n|---|---|---|---|---|---|");
    repositories.iter().max_by_key(|path| trees::size(path)).into_iter().for_each(|largest| outline(largest));
    beside_search(&tree);
}

fn ast_grep(directory: &Path, flags: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("BENCH_AST_GREP").expect("run this as cargo xtask bench"));
    command.current_dir(directory).args(["outline", "--items=structure"]).args(flags);
    command
}

/// A function with a body, and the name by which a programmer would ask for it.
struct Function {
    symbol: String,
    name: String,
    text: String,
}

fn functions(repository: &Path) -> Vec<Function> {
    let mut functions = Vec::new();
    for line in pipeline(vec![ast_grep(repository, &["--json=stream", "--view=expanded", "--threads=1"])]).lines() {
        let file: Value = serde_json::from_str(line).unwrap();
        let Ok(source) = fs::read_to_string(repository.join(file["path"].as_str().unwrap())) else { continue };
        let mut add = |item: &Value, container: Option<&str>| {
            let [start, end] = ["start", "end"].map(|key| item["range"]["byteOffset"][key].as_u64().unwrap() as usize);
            let (name, text) = (item["name"].as_str().unwrap(), source[start..end].trim_end());
            if (item["symbolType"] == "function" || item["symbolType"] == "method") && !text.ends_with(';') {
                let symbol = container.map_or(name.to_owned(), |container| format!("{container}.{name}"));
                functions.push(Function { symbol, name: name.to_owned(), text: text.to_owned() });
            }
        };
        for item in file["items"].as_array().unwrap() {
            add(item, None);
            let container = item["name"].as_str().and_then(|name| name.split('<').next());
            item["members"].as_array().into_iter().flatten().for_each(|member| add(member, container));
        }
    }
    functions.sort_by(|first, second| (&first.symbol, &first.text).cmp(&(&second.symbol, &second.text)));
    functions
}

#[derive(Default)]
struct Tally {
    whole: usize,
    calls: usize,
    bytes: usize,
}

/// Where a repository defines one name several times, any of those definitions is a right answer.
fn by_name(repositories: &[PathBuf]) {
    let (mut symbol, mut search, mut own_bytes) = (Tally::default(), Tally::default(), 0);
    let (mut asked, mut random) = (0, fastrand::Rng::with_seed(1));
    for repository in repositories {
        let service = Service::new(Reader::new(Options::default()).unwrap(), LocalRoots::open(&[repository]).unwrap());
        let call = |tally: &mut Tally, tool, request: Value| {
            let deadline = service.reader().deadline();
            let text = service.call(tool, request.to_string().as_bytes(), &Credentials::Operator, &deadline).text;
            (tally.calls, tally.bytes) = (tally.calls + 1, tally.bytes + text.len());
            serde_json::from_str::<Value>(&text).unwrap()
        };
        let functions = functions(repository);
        for wanted in random.choose_multiple(&functions, SAMPLE.div_ceil(repositories.len())) {
            let is_whole = |file: &Value| {
                let content = file["content"].as_str().unwrap_or_default();
                functions.iter().any(|any| {
                    any.name == wanted.name && any.symbol.ends_with(&wanted.symbol) && content.contains(&any.text)
                })
            };
            let answer = call(&mut symbol, "read_repository_files", json!({ "files": [{ "symbol": wanted.symbol }] }));
            let file = &answer["repository_files"][0];
            // A function's own bytes are its lines, with the comment above it.
            own_bytes += file["content"].as_str().filter(|_| is_whole(file)).map_or(wanted.text.len(), str::len);
            (asked, symbol.whole) = (asked + 1, symbol.whole + usize::from(is_whole(file)));
            if !is_whole(file) {
                eprintln!("not whole: {} in {}: {:.300}", wanted.symbol, repository.display(), file.to_string());
            }

            // The best that an agent can do without symbols: it knows the words just before the name.
            let head = wanted.text.lines().find(|line| line.contains(&wanted.name)).unwrap_or(&wanted.name);
            let name_start = head.find(&wanted.name).unwrap();
            let keyword_start = head[..name_start].trim_end().rfind(' ').map_or(0, |space| space + 1);
            let pattern = &head[keyword_start..name_start + wanted.name.len()];
            let found = call(&mut search, "search_repository", json!({ "pattern": pattern }));
            let mut places = found["files"]
                .as_array()
                .into_iter()
                .flatten()
                .flat_map(|file| file["matches"].as_array().into_iter().flatten().map(move |line| (file, line)));
            if let Some((file, line)) =
                places.find(|(_, line)| line["text"].as_str().is_some_and(|text| text.contains(head.trim())))
            {
                let above = wanted.text.lines().position(|line| line == head).unwrap_or(0) as u64;
                let entry = json!({ "path": file["path"], "line_start": line["line"].as_u64().unwrap().saturating_sub(above).max(1) });
                let answer = call(&mut search, "read_repository_files", json!({ "files": [entry] }));
                search.whole += usize::from(is_whole(&answer["repository_files"][0]));
            }
        }
    }
    println!(
        "| {asked} functions, by name | whole | calls | answers' bytes over the functions' own |\n|---|---|---|---|"
    );
    for (way, tally) in [("`symbol` (targets: 99%, 1.5)", symbol), ("search, then read", search)] {
        let (whole, ratio) = (100.0 * tally.whole as f64 / asked as f64, tally.bytes as f64 / own_bytes as f64);
        println!("| {way} | {whole:.1}% | {} | {ratio:.2} |", tally.calls);
    }
}

fn timed(command: Command, expected: &str) -> Duration {
    let mut output = String::new();
    let took = time(|| output = pipeline(vec![command]));
    assert!(output.contains(expected), "no {expected:?} in {output:.500}");
    took
}

fn ours(directory: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(program());
    command.current_dir(directory).args(words).arg("--root").arg(directory);
    command
}

/// Both use every core, up to the eight that our parser takes, and print each definition and each member with its signature.
fn outline(repository: &Path) {
    let known = functions(repository).swap_remove(0).name;
    let threads = format!("--threads={}", std::thread::available_parallelism().unwrap().get().min(8));
    let times = medians(
        5,
        || timed(ours(repository, &["outline", "--depth=-1"]), &known),
        || timed(ast_grep(repository, &["--view=expanded", &threads]), &known),
    );
    let work = format!("outline a tree of {:.1} MB", trees::size(repository) as f64 / 1e6);
    row(&work, "`ast-grep outline`", 1.5, times);

    let request = json!({ "depth": -1, "max_bytes": 8 << 20 });
    let server = RefCell::new(Server::ours(repository));
    let call = || server.borrow_mut().call("outline_repository", &request, r#"\"truncated\":false"#);
    let result = || serde_json::from_str::<Value>(&server.borrow().reply).unwrap()["result"].take();
    let first = || {
        server.replace(Server::ours(repository));
        call()
    };
    let second = || {
        first();
        let (expected, took) = (result(), call());
        assert!(result() == expected, "the second outline differs from the first");
        took
    };
    row("a second outline of it, in a running server", "our first", 0.2, medians(5, second, first));
}

fn beside_search(tree: &Path) {
    // In `anstream`, which the program depends on and which sorts early.
    const NAME: &str = "is_utf8_continuation";
    let times = medians(
        11,
        || timed(ours(tree, &["read", "--symbol", NAME]), NAME),
        || timed(ours(tree, &["search", NAME]), NAME),
    );
    let work = format!("a symbol by name in {} MB, a new process", trees::size(tree) / 1_000_000);
    row(&work, "our search for the name", 1.5, times);

    let (mut first, mut second) = (Server::ours(tree), Server::ours(tree));
    let times = medians(
        11,
        || first.call("read_repository_files", &json!({ "files": [{ "symbol": NAME }] }), "\\\"content\\\""),
        || second.call("search_repository", &json!({ "pattern": NAME }), NAME),
    );
    row("the same in a running server", "our search for the name", 1.5, times);
    let [with, without] = [&first, &second].map(Server::resident_mebibytes);
    println!("\nThat server then had {with:.0} MiB resident, and the one that only searched {without:.0} MiB.");
}
