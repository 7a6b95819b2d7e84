//! How well a `query` ranks, on a file of queries whose right answers are known.
//!
//! `BENCH_QUERIES` names the file. Each line has a `repository`, a `commit`, a `path` to search in, a `query`, and
//! the `files` that answer it. The clone of `owner/name` is `BENCH_CLONES/owner/name`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use repo_reader::{LocalRoots, Options, Reader};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Query {
    repository: String,
    commit: String,
    path: String,
    query: String,
    files: Vec<String>,
}

/// NDCG@10, and whether a right file came first and among the first five files.
fn scores(results: &[&str], right: &[String]) -> [f64; 3] {
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let is_new = |rank: &usize| !results[..*rank].contains(&results[*rank]);
    let is_right = |rank: &usize| right.iter().any(|file| file == results[*rank]);
    let ranks = || (0..results.len()).filter(is_new);
    let ideal: f64 = (0..right.len().min(10)).map(gain).sum();
    let among = |count| f64::from(u8::from(ranks().take(count).any(|rank| is_right(&rank))));
    [ranks().filter(is_right).map(gain).sum::<f64>() / ideal, among(1), among(5)]
}

fn mean(rows: &[[f64; 3]]) -> [f64; 3] {
    [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64)
}

pub fn run() {
    let (Some(queries), Some(clones)) = (env::var_os("BENCH_QUERIES"), env::var_os("BENCH_CLONES")) else {
        return eprintln!("BENCH_QUERIES or BENCH_CLONES is not set, so ranking is not measured.");
    };
    let (reader, mut by_repository) = (Reader::new(Options::default()).unwrap(), BTreeMap::new());
    for line in fs::read_to_string(queries).unwrap().lines() {
        let Query { repository, commit, path, query, files } = serde_json::from_str(line).unwrap();
        let open = || (Arc::new(LocalRoots::open(&[Path::new(&clones).join(&repository)]).unwrap()), Vec::new());
        let (source, rows) = by_repository.entry(repository.clone()).or_insert_with(open);
        let request = json!({ "query": query, "ref": commit, "path": path }).to_string();
        let answer = reader.call(source.clone(), "search_repository", request.as_bytes(), &reader.deadline());
        let answer: Value = serde_json::from_str(&answer.text).unwrap();
        let results = answer["results"].as_array().unwrap_or_else(|| panic!("{request} gave {answer}"));
        rows.push(scores(&Vec::from_iter(results.iter().map(|result| result["path"].as_str().unwrap())), &files));
    }
    println!("| repository | queries | NDCG@10 | first | among five |\n|---|---|---|---|---|");
    let print = |name: &str, count: usize, [ndcg, first, five]: [f64; 3]| {
        println!("| {name} | {count} | {ndcg:.3} | {:.0}% | {:.0}% |", first * 100.0, five * 100.0);
    };
    by_repository.iter().for_each(|(name, (_, rows))| print(name, rows.len(), mean(rows)));
    let means = Vec::from_iter(by_repository.values().map(|(_, rows)| mean(rows)));
    print("mean by repository", by_repository.values().map(|(_, rows)| rows.len()).sum(), mean(&means));
}
