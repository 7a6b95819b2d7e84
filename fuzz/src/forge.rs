//! A forge with one file, whose replies a fuzz target then damages.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use repo_reader_remote::{Forges, Settings};
use repo_reader_source::Credentials;
use serde_json::json;
use wasip2::Reply;

pub const KINDS: [&str; 3] = ["GITLAB", "GITHUB", "GITEA"];
pub const HOST: &str = "forge.test";
pub const TOKEN: &str = "TOKEN-THAT-NO-REPLY-HOLDS";
pub const PATHS: [&str; 3] = ["a.txt", "d/b.txt", "d/c.txt"];
pub const CONTENT: &str = "hello\n";

const BLOB: &str = "ce013625030ba8dba906f756967f9e9ca394464a";
const COMMIT: &str = "1111111111111111111111111111111111111111";
const SUBTREE: &str = "2222222222222222222222222222222222222222";

pub fn source(kind: &str) -> Forges {
    let variables =
        [(format!("REPO_READER_{kind}_URL"), format!("https://{HOST}")), (format!("{kind}_TOKEN"), TOKEN.into())];
    let settings = Settings::from_variables(&variables).expect("valid settings");
    Forges::for_call(Arc::new(settings), Credentials::Operator, Duration::from_secs(30))
}

pub fn tar() -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for path in PATHS {
        let mut header = tar::Header::new_ustar();
        header.set_size(CONTENT.len() as u64);
        builder.append_data(&mut header, format!("top/{path}"), CONTENT.as_bytes()).expect("writes to memory");
    }
    builder.into_inner().expect("writes to memory")
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writes to memory")
}

pub fn is_archive(target: &str) -> bool {
    target.contains("/archive") || target.contains("/tarball/")
}

/// What a healthy forge of this kind says.
pub fn reply(kind: &str, target: &str) -> Reply {
    let has = |part| target.contains(part);
    let body = if has("/info/refs") {
        // The `git` target has that protocol.
        return Reply { status: 403, ..Reply::default() };
    } else if is_archive(target) {
        return Reply { status: 200, headers: Vec::new(), body: gzip(&tar()) };
    } else if has("/graphql") {
        // One reply serves both queries.
        let project = json!({
            "duoContextExclusionSettings": { "exclusionRules": ["*.log"] },
            "repository": { "blobs": { "nodes": [] } },
        });
        json!({ "data": { "project": project } }).to_string()
    } else if has("/tree") {
        tree(kind, target)
    } else if has("/blobs/") || (has("/raw") && PATHS.iter().any(|path| target.replace("%2F", "/").contains(path))) {
        CONTENT.into()
    } else if has("/raw") {
        return Reply { status: 404, headers: Vec::new(), body: br#"{"message":"404 File Not Found"}"#.into() };
    } else if has("/commits/") {
        if kind == "GITHUB" { COMMIT.into() } else { json!({ "sha": COMMIT, "parents": [] }).to_string() }
    } else if has("/commits?") {
        json!([{ "sha": COMMIT, "parents": [{ "sha": SUBTREE }] }]).to_string()
    } else if has("/branches") || has("/tags") {
        json!([{ "name": "main" }]).to_string()
    } else {
        json!({ "full_name": "o/r", "default_branch": "main" }).to_string()
    };
    Reply { status: 200, headers: Vec::new(), body: body.into() }
}

fn tree(kind: &str, target: &str) -> String {
    let deep = target.contains("recursive=true") || target.contains("recursive=1");
    let paths: &[&str] = match (target.contains(SUBTREE), target.contains("path=d")) {
        (true, _) => &["b.txt", "c.txt"],
        (_, true) => &PATHS[1..],
        _ if deep => &["a.txt", "d", "d/b.txt", "d/c.txt"],
        _ => &["a.txt", "d"],
    };
    let entry = |path: &&str| match *path {
        "d" => json!({ "path": path, "mode": "040000", "sha": SUBTREE }),
        _ => json!({ "path": path, "mode": "100644", "sha": BLOB, "size": CONTENT.len() }),
    };
    let entries: Vec<_> = paths.iter().map(entry).collect();
    if kind == "GITLAB" { json!(entries) } else { json!({ "tree": entries, "truncated": false }) }.to_string()
}

/// Overwrites `bytes` with each patch, at its position taken modulo the length.
pub fn damage(bytes: &mut Vec<u8>, patches: &[(u16, u8, Vec<u8>)]) {
    for (position, removed, inserted) in patches {
        let start = usize::from(*position) % (bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + usize::from(*removed)), inserted.iter().copied());
    }
}
