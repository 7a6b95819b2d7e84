//! A damaged archive: each file is searched as git stores it, or is reported, or is left for later.

#![no_main]

use libfuzzer_sys::fuzz_target;
use repo_reader_fuzz::forge::{KINDS, PATHS, damage, gzip, is_archive, reply, source, tar};
use repo_reader_fuzz::{SEARCH, ask};
use serde_json::json;

type Patches = Vec<(u16, u8, Vec<u8>)>;

fuzz_target!(|input: (u8, Patches, Patches)| {
    let (kind, mut in_tar, in_gzip) = input;
    // Patches that keep the length leave the later headers where they were.
    in_tar
        .iter_mut()
        .filter(|(_, removed, _)| *removed < 200)
        .for_each(|(_, removed, inserted)| *removed = inserted.len() as u8);
    let mut archive = tar();
    damage(&mut archive, &in_tar);
    let mut archive = gzip(&archive);
    damage(&mut archive, &in_gzip);
    let kind = KINDS[usize::from(kind) % 3];
    wasip2::serve(move |sent| match reply(kind, &sent.target) {
        reply if is_archive(&sent.target) => wasip2::Reply { body: archive.clone(), ..reply },
        reply => reply,
    });

    let answer = ask(&source(kind), SEARCH, &json!({ "project_path": "o/r", "pattern": "^", "regex": true }));
    let listed = |list: &str| answer[list].as_array().cloned().unwrap_or_default();
    assert!(listed("files").iter().all(|file| file["matches"] == json!([{ "line": 1, "text": "hello" }])), "{answer}");
    assert!(answer["truncated"] != false || listed("files").len() + listed("skipped").len() == PATHS.len(), "{answer}");
});
