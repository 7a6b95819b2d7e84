//! The built core and program, as a host and a person see them.

mod browse;
mod component;
mod large;
mod program;
mod rules;
mod surface;

use std::sync::Arc;

use repo_reader::source::Source;
use repo_reader_host_test::bare::BareCore;

/// How `rules` reaches the core: here, `repo-reader.wasm` under wasmtime.
fn connect(source: Arc<dyn Source>, settings: &[(&str, &str)]) -> impl FnMut(&[u8]) -> String + use<> {
    let mut core = BareCore::new(source, settings);
    move |arguments| core.call("read_repository_files", arguments).text
}
