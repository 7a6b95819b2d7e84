//! The built core and program, as a host and a person see them.

mod browse;
mod checkouts;
mod component;
mod history;
mod large;
mod paging;
mod parser;
mod program;
mod rules;
mod surface;
mod worktrees;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use repo_reader::source::Source;
use repo_reader::{Deadline, Options, Reader};
use repo_reader_host_test::bare::BareCore;

/// How `rules` reaches the core: here, `repo-reader.wasm` under wasmtime.
fn connect(source: Arc<dyn Source>, settings: &[(&str, &str)]) -> impl FnMut(&[u8]) -> String + use<> {
    let mut core = BareCore::new(source, settings);
    move |arguments| core.call("read_repository_files", arguments).text
}

/// How `browse` reaches the core: here, the component that the program holds.
fn call(source: Arc<dyn Source>, tool: &str, arguments: &[u8]) -> String {
    static READER: LazyLock<Reader> = LazyLock::new(|| Reader::new(Options::default()).unwrap());
    READER.call(source, tool, arguments, &Deadline::after(Duration::from_secs(600))).text
}
