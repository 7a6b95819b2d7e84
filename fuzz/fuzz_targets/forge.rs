//! A forge that says anything: no panic, no endless talk, and the token stays with its origin.

#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use repo_reader_fuzz::forge::{CONTENT, HOST, KINDS, TOKEN, damage, reply, source};
use repo_reader_fuzz::{LIST, READ, SEARCH, ask};
use serde_json::json;

const STATUSES: [u16; 12] = [200, 0, 206, 301, 302, 401, 403, 404, 409, 422, 429, 503];
const HEADERS: [&str; 13] = [
    "content-length",
    "content-type",
    "content-encoding",
    "location",
    "link",
    "etag",
    "date",
    "retry-after",
    "x-ratelimit-remaining",
    "x-ratelimit-reset",
    "x-gitea-object-type",
    "x-gitlab-blob-id",
    "cache-status",
];

#[derive(Arbitrary, Debug)]
struct Fault {
    /// Which request it hits; past 15, every one from that number less 16 on.
    request: u8,
    status: u8,
    headers: Vec<(u8, Vec<u8>)>,
    patches: Vec<(u16, u8, Vec<u8>)>,
}

fuzz_target!(|input: (u8, u8, Vec<Fault>)| {
    let (kind, scene, faults) = input;
    let (kind, healthy) = (KINDS[usize::from(kind) % 3], faults.is_empty());
    let mut count = 0;
    wasip2::serve(move |sent| {
        let has_token = sent.headers.iter().any(|(_, value)| String::from_utf8_lossy(value).contains(TOKEN));
        assert!(!has_token || sent.authority == HOST, "the token went to {}", sent.authority);
        assert!(count < 2000, "the requests do not end");
        let mut reply = reply(kind, &sent.target);
        let hits = |fault: &&Fault| {
            usize::from(fault.request % 32)
                .checked_sub(16)
                .map_or(usize::from(fault.request % 32) == count, |first| count >= first)
        };
        for fault in faults.iter().filter(hits) {
            reply.status = STATUSES[usize::from(fault.status) % STATUSES.len()];
            reply.headers.extend(
                fault
                    .headers
                    .iter()
                    .map(|(name, value)| (HEADERS[usize::from(*name) % HEADERS.len()].into(), value.clone())),
            );
            damage(&mut reply.body, &fault.patches);
        }
        count += 1;
        reply
    });
    let (tool, mut request, expected) = match scene % 4 {
        0 => (READ, json!({ "files": ["a.txt", "d/b.txt", "d", "d/x"] }), CONTENT.trim()),
        1 => (
            READ,
            json!({ "files": [{ "path": "a.txt", "ref": "main~1" }, { "path": "d/c.txt", "ref": "v1" }] }),
            CONTENT.trim(),
        ),
        2 => (LIST, json!({ "depth": -1 }), "d/c.txt"),
        _ => (SEARCH, json!({ "pattern": "hello" }), "d/c.txt"),
    };
    request["project_path"] = json!("o/r");
    let answer = ask(&source(kind), tool, &request).to_string();
    assert!(!answer.contains(TOKEN));
    assert!(!healthy || answer.contains(expected), "{answer}");
});
