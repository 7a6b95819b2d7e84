//! Any bytes as a request to any tool: a well-formed answer, and never a secret.

#![no_main]

use std::sync::{Arc, LazyLock};

use libfuzzer_sys::fuzz_target;
use repo_reader_fixtures::history::{BLAME, DIFF, LOG, REFS};
use repo_reader_fuzz::{LIST, READ, SEARCH, SECRET, call, repository};
use repo_reader_local::LocalRoots;

static SOURCE: LazyLock<Arc<LocalRoots>> = LazyLock::new(|| repository().source());

fuzz_target!(|arguments: &[u8]| {
    for tool in [READ, LIST, SEARCH, "outline_repository", DIFF, LOG, BLAME, REFS] {
        let answer = call(&**SOURCE, tool, arguments);
        assert!(!answer.contains(SECRET) || String::from_utf8_lossy(arguments).contains(SECRET));
    }
});
