//! A git server whose replies are damaged: no panic, no endless talk, and never another file's text.

#![no_main]

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::fuzz_target;
use repo_reader_fixtures::history::{BLAME, DIFF, LOG, REFS};
use repo_reader_fixtures::repository::git_command;
use repo_reader_fuzz::forge::{TOKEN, damage, source};
use repo_reader_fuzz::{READ, SEARCH, ask, repository};
use serde_json::json;
use wasip2::{Reply, Sent};

type Patches = Vec<(u16, u8, Vec<u8>)>;
type Damages = Vec<(u8, Patches)>;

/// How servers begin an `ERR` packet: to throttle, to decline an id or a filter, and to fail.
const ERRORS: [&str; 5] = ["rate limit", "not our ref", "not valid", "filter", "disk full"];
const SERVERS_WORDS: &str = "WORDS-THAT-NO-ANSWER-HOLDS";

static FIRST_COMMIT: LazyLock<String> = LazyLock::new(|| repository().git(&["rev-parse", "HEAD~"]));

// Each damage and each error is to the request of that number, or past 7, to every one from that number less 8 on.
fuzz_target!(|input: (u8, u8, Option<(u8, u8)>, Damages)| {
    let (kind, scene, error, mut damages) = input;
    let (has_filters, version, refuses_blobs) = (kind & 1 != 0, kind & 2, kind & 4 != 0);
    // Most patches keep the length, or nothing after them in a reply would be reached.
    for (_, removed, inserted) in damages.iter_mut().flat_map(|(_, patches)| patches).filter(|patch| patch.1 < 200) {
        *removed = inserted.len() as u8;
    }
    let (is_sound, mut count) = (damages.is_empty() && error.is_none(), 0);
    let is_throttled = damages.is_empty() && error.is_some_and(|(request, words)| request % 16 == 8 && words == 0);
    wasip2::serve(move |sent| {
        assert!(count < 200, "the requests do not end");
        let asked = String::from_utf8_lossy(&sent.body);
        let is_refused = refuses_blobs && asked.contains("want") && !asked.contains("deepen");
        let mut body = if is_refused { b"0013ERR not our ref".into() } else { upload_pack(sent, has_filters, version) };
        let hits = |request: u8| (request % 16).checked_sub(8).map_or(request % 16 == count, |first| count >= first);
        if let Some((_, words)) = error.filter(|(request, _)| hits(*request)) {
            let line = format!("ERR {} {SERVERS_WORDS}", ERRORS[usize::from(words) % ERRORS.len()]);
            body = format!("{:04x}{line}", line.len() + 4).into();
        }
        damages.iter().filter(|(request, _)| hits(*request)).for_each(|(_, patches)| damage(&mut body, patches));
        count += 1;
        Reply { status: 200, headers: vec![("content-type".into(), b"application/x-git-upload-pack".into())], body }
    });
    let (tool, mut request, expected) = match scene % 12 {
        0 => (READ, json!({ "files": [{ "path": "a", "ref": "v1" }, "a"] }), "one"),
        1 => (SEARCH, json!({ "pattern": "three" }), "three"),
        2 => (DIFF, json!({}), "+three"),
        3 => (LOG, json!({ "path": "a" }), "Change"),
        4 => (BLAME, json!({ "path": "a" }), "Change"),
        5 => (READ, json!({ "files": [{ "path": "a", "ref": FIRST_COMMIT[..8] }] }), "one"),
        6 => (SEARCH, json!({ "query": "three" }), "three"),
        7 => (SEARCH, json!({ "symbol": "A.f" }), "p.py"),
        8 => (LOG, json!({ "pattern": "three", "output": "patch" }), "+three"),
        9 => (LOG, json!({ "symbol": "A.f" }), "Change"),
        10 => (REFS, json!({ "contains": "v1" }), "main"),
        _ => (REFS, json!({}), "v1"),
    };
    request["project_path"] = json!("o/r.git");
    let answer = ask(&source("GIT"), tool, &request);
    let mut contents =
        answer["repository_files"].as_array().into_iter().flatten().filter_map(|it| it["content"].as_str());
    assert!(
        contents
            .all(|content| content.starts_with("one\r\ntwo é\n") && content.replace("one\r\ntwo é\n", "").is_empty())
    );
    assert!(!answer.to_string().contains(TOKEN) && !answer.to_string().contains(SERVERS_WORDS));
    assert!(!is_throttled || answer.to_string().contains("rate_limited"), "{answer}");
    assert!(!is_sound || answer.to_string().contains(expected), "{answer}");
});

/// What real git answers. It is asked each question once.
fn upload_pack(sent: &Sent, has_filters: bool, version: u8) -> Vec<u8> {
    type Replies = HashMap<(Vec<u8>, bool, u8), Vec<u8>>;
    static REPLIES: LazyLock<Mutex<Replies>> = LazyLock::new(Mutex::default);
    let run = || {
        let mut body = tempfile::tempfile().unwrap();
        body.write_all(&sent.body).and_then(|()| body.rewind()).unwrap();
        let mut git = git_command(&repository().path);
        git.args(["-c", &format!("uploadpack.allowFilter={has_filters}"), "upload-pack", "--stateless-rpc"]);
        git.args(sent.body.is_empty().then_some("--advertise-refs"))
            .arg(".")
            .env("GIT_PROTOCOL", format!("version={version}"));
        git.stdin(body).output().unwrap().stdout
    };
    REPLIES.lock().unwrap().entry((sent.body.clone(), has_filters, version)).or_insert_with(run).clone()
}
