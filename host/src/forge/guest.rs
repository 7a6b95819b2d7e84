//! One instance of the forge component. Each call gets its own, so no token outlives its call.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use repo_reader_source::{Cache, Clock, Credentials, Fault, FaultKind};
use tokio::runtime::{Builder, Runtime};
use wasmtime::component::{Linker, ResourceTable};
use wasmtime::{Result, Store, Trap, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::network::{Hooks, Network};
use crate::deadline::Deadline;
use crate::sandbox::{MemoryLimit, engine, include_machine_code, link_cache};
pub(super) use bindings::SourceProvider;
use bindings::SourceProviderPre;
pub(super) use bindings::exports::repo_reader::reader as wit;

use wit::setup;

mod bindings {
    wasmtime::component::bindgen!({ path: "../wit", world: "source-provider" });
}

repo_reader_source::convert!(credentials in setup);

/// What an instance needs to know.
pub(super) struct Call {
    pub variables: Vec<(String, String)>,
    pub credentials: Credentials,
    pub deadline: Deadline,
    pub memory_limit: usize,
    pub network: Arc<Network>,
    pub objects: Cache,
}

/// What all instances share.
struct Shared {
    component: SourceProviderPre<State>,
    /// Connections belong to a runtime, so this one outlives any that the embedder has.
    runtime: Runtime,
}

static SHARED: LazyLock<Result<Shared>> = LazyLock::new(|| {
    let component = include_machine_code!("forge.cwasm").load()?;
    let mut linker = Linker::new(engine());
    wasmtime_wasi_http::p2::add_to_linker_sync(&mut linker)?;
    link_cache(&mut linker, |state: &State| &state.objects)?;
    let runtime = Builder::new_multi_thread().worker_threads(2).thread_name("forge").enable_all().build()?;
    Ok(Shared { component: SourceProviderPre::new(linker.instantiate_pre(&component)?)?, runtime })
});

pub(super) struct State {
    table: ResourceTable,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    hooks: Hooks,
    objects: Cache,
    memory: MemoryLimit,
    deadline: Deadline,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.hooks }
    }
}

pub(super) struct Guest {
    store: Mutex<Store<State>>,
    exports: SourceProvider,
    runtime: &'static Runtime,
}

impl Guest {
    pub fn start(call: &Call) -> Result<Self, Fault> {
        call.deadline.set_cpu_bound(false);
        let shared = SHARED.as_ref().map_err(|error| failed(error.root_cause()))?;
        let state = State {
            table: ResourceTable::new(),
            wasi: WasiCtx::builder().build(),
            http: WasiHttpCtx::new(),
            hooks: Hooks(call.network.clone()),
            objects: call.objects.clone(),
            memory: MemoryLimit::new(call.memory_limit),
            deadline: call.deadline.clone(),
        };
        let mut store = Store::new(engine(), state);
        store.limiter(|state| &mut state.memory);
        // The guest never waits for more than a moment at a time, so this also ends a stalled request.
        let deadline = call.deadline.clone();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            if deadline.remaining().is_zero() { Err(Trap::Interrupt.into()) } else { Ok(UpdateDeadline::Continue(1)) }
        });
        let exports = shared.component.instantiate(&mut store).map_err(|trap| explain(&trap, store.data()))?;
        let guest = Self { store: Mutex::new(store), exports, runtime: &shared.runtime };

        let mut variables = call.variables.clone();
        let seconds = call.deadline.remaining().as_secs_f64().max(0.001);
        variables.push((repo_reader_settings::LIMIT_SECONDS.variable(), seconds.to_string()));
        let credentials = call.credentials.clone().into();
        guest
            .call(|exports, store| {
                exports.repo_reader_reader_setup().call_begin_call(store, &variables, &credentials, &[])
            })?
            .map_err(failed)?;
        Ok(guest)
    }

    /// Calls into the guest. A trap is a fault, of this and of every later call.
    pub fn call<T>(&self, work: impl FnOnce(&SourceProvider, &mut Store<State>) -> Result<T>) -> Result<T, Fault> {
        let _context = self.runtime.enter();
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        work(&self.exports, &mut store).map_err(|trap| explain(&trap, store.data()))
    }
}

fn explain(trap: &wasmtime::Error, state: &State) -> Fault {
    if let Err(out_of_time) = state.deadline.check() {
        return out_of_time;
    }
    if state.memory.exceeded {
        let message = format!(
            "Reading the forge needed more than the memory limit of {} bytes. Ask for less, or have the operator raise it.",
            state.memory.limit
        );
        return Fault::new(FaultKind::TooLarge, message);
    }
    failed(trap.root_cause())
}

fn failed(cause: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::Unavailable, format!("The forge source failed: {cause}. Try again."))
}
