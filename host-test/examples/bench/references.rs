//! A search by symbol in a running server, beside ripgrep's search for the word.

use std::time::Duration;

use serde_json::json;

use crate::mcp::Server;
use crate::search::ripgrep;
use crate::timing::{pipeline, show, time};
use crate::trees;

const FILES: usize = 200;
/// How much longer than ripgrep a first call may take.
const ALLOWANCE: Duration = Duration::from_secs(1);

/// Functions that many crates define. The tree differs between machines, so the five nearest to `FILES` are taken.
const NAMES: &str = "as_mut_slice as_str checked_add checked_sub decode deref deserialize encode flush from_bytes \
    from_iter from_str get_mut into_inner iter_mut lookup reset serialize size_hint write_all";

pub fn run() {
    let root = &trees::real();
    let files = |name| pipeline(vec![ripgrep(root, &["-lw", "--type=rust", name])]).lines().count();
    let mut names = Vec::from_iter(NAMES.split_whitespace().map(|name| (files(name), name)));
    names.sort_by_key(|(files, _)| files.abs_diff(FILES));

    let mut server = Server::ours(root);
    let mut search = |name| server.call("search_repository", &json!({ "symbol": name }), "certain");
    // The parser loads once. What is cached for one name is of no use for another.
    search(names[5].1);
    println!("| references of | files | first call | again | `rg -w` | target |\n|---|---|---|---|---|---|");
    for &(files, name) in &names[..5] {
        let (first, again) = (search(name), search(name));
        let theirs = time(|| assert!(pipeline(vec![ripgrep(root, &["-w", name])]).contains(name)));
        let verdict = if first <= theirs + ALLOWANCE { "" } else { " (missed)" };
        let [first, again, theirs, allowance] = [first, again, theirs, ALLOWANCE].map(show);
        println!("| `{name}` | {files} | {first} | {again} | {theirs} | {allowance} more{verdict} |");
    }
    println!("\nThe server peaked at {:.0} MiB.", server.peak_mebibytes());
}
