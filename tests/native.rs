//! The rules that `host-test` checks on the component, checked on the core compiled natively.
//! This is quick to rebuild, so it is what a debugger or cargo-mutants runs.

#[path = "../host-test/tests/core/browse.rs"]
mod browse;
#[path = "../host-test/tests/core/checkouts.rs"]
mod checkouts;
#[path = "../host-test/tests/core/paging.rs"]
mod paging;
#[path = "../host-test/tests/core/rules/mod.rs"]
mod rules;
#[path = "../host-test/tests/core/worktrees.rs"]
mod worktrees;

use std::sync::Arc;

use repo_reader_core::Host;
use repo_reader_source::Source;

fn connect(source: Arc<dyn Source>, settings: &[(&str, &str)]) -> impl FnMut(&[u8]) -> String + use<> {
    let settings: Vec<_> = settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    move |arguments| {
        let host = Host { source: &*source, running_short: &|| false };
        repo_reader_core::call(host, "read_repository_files", arguments, &settings).text
    }
}

fn call(source: Arc<dyn Source>, tool: &str, arguments: &[u8]) -> String {
    repo_reader_core::call(Host { source: &*source, running_short: &|| false }, tool, arguments, &[]).text
}
