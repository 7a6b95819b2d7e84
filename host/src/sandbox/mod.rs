//! The core component, its imports and its limits.

mod browse;
mod builtin;
mod cache;
mod engine;
mod history;
mod imports;
mod limits;
mod machine_code;
mod parser;
mod reader;

pub use builtin::preload;
pub(crate) use cache::link_cache;
pub use engine::engine;
pub(crate) use limits::MemoryLimit;
pub(crate) use machine_code::{MachineCode, include_machine_code};
pub use reader::{Options, Reader};

/// The parts of [`Reader`], for a host that loads a core component by itself.
pub mod embedding {
    pub use super::builtin::link_full_core;
    pub use super::imports::{CoreState, link_source};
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
            "repo-reader:reader/browse.walk": super::browse::WalkHandle,
            "repo-reader:reader/browse.sweep": super::browse::SweepHandle,
            "repo-reader:reader/browse.counter": super::browse::CounterHandle,
            "repo-reader:reader/history.history": super::history::HistoryHandle,
        },
    });
}
