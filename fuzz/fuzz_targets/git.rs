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

static FIRST_COMMIT: LazyLock<String> = LazyLock::new(|| repository().git(&["rev-parse", "HEAD~"]));

// Each damage is to the request of that number, or past 7, to every one from that number less 8 on.
fuzz_target!(|input: (u8, u8, Vec<(u8, Patches)>)| {
    let (kind, scene, mut damages) = input;
    let (has_filters, version, refuses_blobs) = (kind & 1 != 0, kind & 2, kind & 4 != 0);
    // Most patches keep the length, or nothing after them in a reply would be reached.
    for (_, removed, inserted) in damages.iter_mut().flat_map(|(_, patches)| patches).filter(|patch| patch.1 < 200) {
        *removed = inserted.len() as u8;
    }
    let (is_sound, mut count) = (damages.is_empty(), 0);
    wasip2::serve(move |sent| {
        assert!(count < 200, "the requests do not end");
        let asked = String::from_utf8_lossy(&sent.body);
        let is_refused = refuses_blobs && asked.contains("want") && !asked.contains("deepen");
        let mut body = if is_refused { b"0013ERR not our ref".into() } else { upload_pack(sent, has_filters, version) };
        let hits = |request: u8| (request % 16).checked_sub(8).map_or(request % 16 == count, |first| count >= first);
        damages.iter().filter(|(request, _)| hits(*request)).for_each(|(_, patches)| damage(&mut body, patches));
        count += 1;
        Reply { status: 200, headers: vec![("content-type".into(), b"application/x-git-upload-pack".into())], body }
    });
    let (tool, mut request, expected) = match scene % 7 {
        0 => (READ, json!({ "files": [{ "path": "a", "ref": "v1" }, "a"] }), "one"),
        1 => (SEARCH, json!({ "pattern": "three" }), "three"),
        2 => (DIFF, json!({}), "+three"),
        3 => (LOG, json!({ "path": "a" }), "Change"),
        4 => (BLAME, json!({ "path": "a" }), "Change"),
        5 => (READ, json!({ "files": [{ "path": "a", "ref": FIRST_COMMIT[..8] }] }), "one"),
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
    assert!(!answer.to_string().contains(TOKEN));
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
