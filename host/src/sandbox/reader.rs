//! Calls into the core.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use repo_reader_settings::{LIMIT_MEMORY_BYTES, LIMIT_SECONDS};
use repo_reader_source::{Answer, Cache, Fault, Outcome, Source};
use wasmtime::Store;

use super::bindings::exports::repo_reader::reader::tools;
use super::bindings::{FullCore, FullCorePre};
use super::builtin::linked_core;
use super::engine::Ticking;
use super::imports::{CACHE_BYTES, CoreState};
use crate::Deadline;

/// Instances are reused, since they hold line indexes and warm pages. Guest memory never shrinks,
/// so one that has grown large is let go.
const MAX_IDLE_INSTANCES: usize = 4;
const MAX_IDLE_MEMORY: usize = 10 << 20;

/// The operator's choices for a [`Reader`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The core's settings by name, such as `("exclude", "*.log")`.
    pub settings: Vec<(String, String)>,
    /// How long one call may take: 30 seconds by default.
    pub time_limit: Duration,
    /// How many bytes of memory a guest may have: 64 MiB by default.
    pub memory_limit: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            settings: Vec::new(),
            time_limit: Duration::from_secs(LIMIT_SECONDS.default_number()),
            memory_limit: LIMIT_MEMORY_BYTES.default_number() as usize,
        }
    }
}

/// The sandboxed core. Share one between threads: calls run side by side, each in its own instance.
pub struct Reader {
    core: &'static FullCorePre<CoreState>,
    settings: Vec<tools::Setting>,
    options: Options,
    idle: Mutex<Vec<Instance>>,
    cache: Cache,
}

struct Instance {
    store: Store<CoreState>,
    core: FullCore,
}

impl Reader {
    /// Loads the built-in component. A bad setting shows in [`describe`](Self::describe), and
    /// refuses every call.
    pub fn new(options: Options) -> Result<Self> {
        let core = linked_core()?;
        let setting = |(name, value): &(String, String)| tools::Setting { name: name.clone(), value: value.clone() };
        let settings = options.settings.iter().map(setting).collect();
        Ok(Self { core, settings, options, idle: Mutex::default(), cache: Cache::new(CACHE_BYTES) })
    }

    /// The operator's choices.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The deadline of a call that starts now.
    pub fn deadline(&self) -> Deadline {
        Deadline::after(self.options.time_limit)
    }

    /// The tool definitions as a JSON array, in the dialect `mcp`, `openai`, `anthropic`, `gemini`
    /// or `full`.
    pub fn describe(&self, dialect: &str) -> Result<String> {
        self.describe_for(None, dialect)
    }

    /// With a source at hand, the core leaves out the tools that it cannot serve.
    pub(crate) fn describe_for(&self, source: Option<(Arc<dyn Source>, Deadline)>, dialect: &str) -> Result<String> {
        let described = self.run(|tools, store| {
            if let Some((source, deadline)) = source {
                store.data_mut().begin_call(source, deadline);
            }
            tools.call_describe(store, dialect, &self.settings)
        });
        described.map_err(|failure| anyhow!(failure.message))?.map_err(|message| anyhow!(message))
    }

    /// Runs a tool on JSON `arguments`. A trap, a time-out or a panic in `source` refuses this
    /// call alone.
    pub fn call(&self, source: Arc<dyn Source>, tool: &str, arguments: &[u8], deadline: &Deadline) -> Answer {
        let _ticking = Ticking::start();
        let answer = self.run(|tools, store| {
            store.data_mut().begin_call(source, deadline.clone());
            tools.call_call(store, tool, arguments, &self.settings)
        });
        match answer {
            Ok(answer) => answer.into(),
            Err(_) if deadline.is_cancelled() => self.refuse("unavailable", "The call was cancelled.", arguments),
            Err(_) if deadline.remaining().is_zero() => {
                self.refuse("limit_exceeded", &Fault::out_of_time(deadline.limit()).message, arguments)
            }
            Err(failure) => self.refuse(failure.code, &failure.message, arguments),
        }
    }

    /// Renders a refusal of the host's own, in the format that `arguments` ask for.
    pub fn refuse(&self, code: &str, message: &str, arguments: &[u8]) -> Answer {
        let render =
            |arguments| self.run(|tools, store| tools.call_refuse(store, code, message, arguments, &self.settings));
        // The arguments may be what brought the guest down.
        render(arguments).or_else(|_| render(&[])).map(Answer::from).unwrap_or_else(|_| {
            let text = serde_json::json!({ "error": { "code": code, "message": message } }).to_string();
            Answer::new(text, "application/json", Outcome::Refused, Some(code.to_owned()))
        })
    }

    fn run<T>(
        &self,
        work: impl FnOnce(&tools::Guest, &mut Store<CoreState>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let Instance { mut store, core } = idle.map_or_else(|| self.instantiate(), Ok)?;
        let result = catch_unwind(AssertUnwindSafe(|| work(core.repo_reader_reader_tools(), &mut store)))
            .unwrap_or_else(|_| Err(wasmtime::Error::msg("the source panicked")))
            .map_err(|trap| Failure::new(&trap, store.data()))?;

        store.data_mut().end_call();
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.len() < MAX_IDLE_INSTANCES && store.data().memory_used() <= MAX_IDLE_MEMORY {
            idle.push(Instance { store, core });
        }
        Ok(result)
    }

    fn instantiate(&self) -> Result<Instance, Failure> {
        let mut store = CoreState::store(self.options.memory_limit);
        store.data_mut().cache = self.cache.clone();
        let core = self.core.instantiate(&mut store).map_err(|error| Failure::new(&error, store.data()))?;
        Ok(Instance { store, core })
    }
}

/// Why a guest did not return.
struct Failure {
    code: &'static str,
    message: String,
}

impl Failure {
    fn new(trap: &wasmtime::Error, state: &CoreState) -> Self {
        if state.memory.exceeded {
            let limit = state.memory.limit;
            let message = format!(
                "The call needed more than its memory limit of {limit} bytes. Lower max_bytes, or have the operator raise it."
            );
            return Self { code: "limit_exceeded", message };
        }
        Self { code: "unavailable", message: format!("The reader failed: {}. Try again.", trap.root_cause()) }
    }
}

repo_reader_source::convert!(answer in tools);
