//! `repo-reader.wasm` under wasmtime, with `source` linked and nothing else.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use repo_reader::embedding::{CoreState, link_source};
use repo_reader::source::Source;
use repo_reader::{Deadline, engine};
use wasmtime::Store;
use wasmtime::component::{Component, Linker};

pub use bindings::exports::repo_reader::reader::{reader, tools};

mod bindings {
    wasmtime::component::bindgen!({ path: "../wit", world: "core" });
}

pub const MEMORY_LIMIT: usize = 64 << 20;

pub fn component() -> &'static Component {
    static COMPONENT: LazyLock<Component> = LazyLock::new(|| crate::precompiled("core"));
    &COMPONENT
}

/// One instance, over one source. A trap is a panic.
pub struct BareCore {
    store: Store<CoreState>,
    core: bindings::Core,
    source: Arc<dyn Source>,
    settings: Vec<tools::Setting>,
}

impl BareCore {
    pub fn new(source: Arc<dyn Source>, settings: &[(&str, &str)]) -> Self {
        let mut linker = Linker::new(engine());
        link_source(&mut linker).unwrap();
        let mut store = CoreState::store(MEMORY_LIMIT);
        let core = bindings::Core::instantiate(&mut store, component(), &linker).unwrap();
        let settings = settings.iter().map(|&(name, value)| tools::Setting { name: name.into(), value: value.into() });
        Self { store, core, source, settings: settings.collect() }
    }

    pub fn call(&mut self, tool: &str, arguments: &[u8]) -> tools::Answer {
        self.begin();
        self.core.repo_reader_reader_tools().call_call(&mut self.store, tool, arguments, &self.settings).unwrap()
    }

    pub fn read_typed(&mut self, request: &reader::Request) -> Result<Vec<reader::FileResult>, reader::Error> {
        self.begin();
        self.core
            .repo_reader_reader_reader()
            .call_read_repository_files(&mut self.store, request, &self.settings)
            .unwrap()
    }

    pub fn describe(&mut self, dialect: &str) -> Result<String, String> {
        self.core.repo_reader_reader_tools().call_describe(&mut self.store, dialect, &self.settings).unwrap()
    }

    pub fn setting_names(&mut self) -> Vec<String> {
        self.core.repo_reader_reader_tools().call_setting_names(&mut self.store).unwrap()
    }

    /// The most bytes that the guest's memory has grown to.
    pub fn memory_used(&self) -> usize {
        self.store.data().memory_used()
    }

    fn begin(&mut self) {
        self.store.data_mut().begin_call(self.source.clone(), Deadline::after(Duration::from_secs(600)));
    }
}
