//! Any bytes as a request: a well-formed answer, and never a secret.

#![no_main]

use libfuzzer_sys::fuzz_target;
use repo_reader_fuzz::{LIST, READ, SEARCH, call};
use repo_reader_source::MemorySource;

const SECRET: &str = "\u{10FFF1}\u{F0A17}\u{10FAB3}";

fuzz_target!(|arguments: &[u8]| {
    let source = MemorySource::default()
        .with_file("a", "one\r\ntwo é\n".repeat(80))
        .with_file("d/b", b"caf\xE9\r")
        .with_file(".env", SECRET)
        .with_symlink("l", "d/../.env")
        .with_symlink("m", "d");
    for tool in [READ, LIST, SEARCH] {
        let answer = call(&source, tool, arguments);
        assert!(!answer.contains(SECRET) || String::from_utf8_lossy(arguments).contains(SECRET));
    }
});
