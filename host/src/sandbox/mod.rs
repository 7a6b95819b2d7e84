//! The core component, its imports and its limits.

mod builtin;
mod engine;
mod history;
mod imports;
mod limits;
mod machine_code;
mod parser;
mod reader;

pub use builtin::preload;
pub use engine::engine;
pub(crate) use imports::Walks;
pub(crate) use limits::MemoryLimit;
pub(crate) use machine_code::{MachineCode, include_machine_code};
pub use reader::{Options, Reader};

/// The parts of [`Reader`], for a host that loads a core component by itself.
pub mod embedding {
    pub use super::history::link_history;
    pub use super::imports::{CoreState, link_browse, link_source};
    pub use super::parser::link_syntax;
}

mod bindings {
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "full-core",
        imports: { default: trappable },
        with: {
            "repo-reader:reader/source.project": super::imports::ProjectHandle,
            "repo-reader:reader/source.snapshot": super::imports::SnapshotHandle,
            "repo-reader:reader/source.file": super::imports::FileHandle,
            "repo-reader:reader/browse.walk": super::imports::WalkHandle,
            "repo-reader:reader/browse.sweep": super::imports::SweepHandle,
            "repo-reader:reader/history.history": super::history::HistoryHandle,
        },
    });
}
