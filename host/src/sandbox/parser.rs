//! Serves the core's `syntax` import from the parser component.
//!
//! The parser is 25 MB of tables, so it is loaded when a call first asks about a language. It runs
//! in instances of its own, one file at a time, so a trap there fails that file and nothing else.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once, PoisonError};
use std::thread;

use repo_reader_source::Clock;
use wasmtime::component::{Component, Linker};
use wasmtime::{Result, Store, StoreContextMut, Trap, UpdateDeadline};

use super::engine::engine;
use super::imports::CoreState;
use super::limits::MemoryLimit;
use super::machine_code::include_machine_code;
use crate::admission::cores;
use bindings::exports::repo_reader::reader::syntax::{self, Document, Failure, FailureKind, Language};
use bindings::{SyntaxProvider, SyntaxProviderPre};

mod bindings {
    wasmtime::component::bindgen!({ path: "../wit", world: "syntax-provider" });
}

/// The most instances that one call uses at once, and that are kept between calls.
const MAX_INSTANCES: usize = 8;
/// An instance whose heap has grown past this is let go, since guest memory never shrinks.
const MAX_IDLE_HEAP: usize = 24 << 20;
/// Less text is parsed sooner than another thread and instance are ready.
const BYTES_PER_THREAD: usize = 16 << 10;

static PARSER: LazyLock<Result<SyntaxProviderPre<State>>> = LazyLock::new(|| {
    let parser = load()?;
    parser.initialize_copy_on_write_image()?;
    SyntaxProviderPre::new(Linker::new(engine()).instantiate_pre(&parser)?)
});

static IDLE: Mutex<Vec<Instance>> = Mutex::new(Vec::new());

/// Calls one of the parser's functions on some documents.
type Job<'a, T> =
    &'a (dyn Fn(&syntax::Guest, &mut Store<State>, &[Document]) -> Result<Vec<Result<T, Failure>>> + Sync);

/// From bytes, wasmtime copies the tables to a file that instances map, and first to memory of its own
/// unless the code runs in place. From a file it copies nothing, so writing that file is the only copy.
fn load() -> Result<Component> {
    let code = include_machine_code!("parser.cwasm");
    #[cfg(target_os = "linux")]
    {
        use std::io::Write;
        use std::os::fd::AsRawFd;

        let from_file = || -> Result<Component> {
            let mut file = memfd::MemfdOptions::new().create("parser")?.into_file();
            file.write_all(&code.0)?;
            // SAFETY: the build script made it with this same version of wasmtime, and nothing writes to the file again.
            unsafe { Component::deserialize_file(engine(), format!("/proc/self/fd/{}", file.as_raw_fd())) }
        };
        // A container may have no `/proc`.
        if let Ok(parser) = from_file() {
            return Ok(parser);
        }
    }
    code.load()
}

/// Provides the `syntax` import.
pub fn link_syntax(linker: &mut Linker<CoreState>) -> Result<()> {
    let mut syntax = linker.instance("repo-reader:reader/syntax@0.1.0")?;
    syntax
        .func_wrap("language-of", |_, (path, first_line): (String, String)| Ok((language_of(&path, &first_line),)))?;
    syntax.func_wrap("parse", |core: StoreContextMut<CoreState>, (documents,): (Vec<Document>,)| {
        let job: Job<_> = &|parser, store, documents| parser.call_parse(store, documents);
        Ok((parse(&documents, job, core.data().clock()?, core.data().memory.limit)?,))
    })?;
    syntax.func_wrap("usages", |core: StoreContextMut<CoreState>, (documents, names): (Vec<Document>, Vec<String>)| {
        let job: Job<_> = &|parser, store, documents| parser.call_usages(store, documents, &names);
        Ok((parse(&documents, job, core.data().clock()?, core.data().memory.limit)?,))
    })
}

/// Answered here, so that the core can go on looking for files while the parser loads.
fn language_of(path: &str, first_line: &str) -> Option<Language> {
    static LOADING: Once = Once::new();
    let repo_reader_syntax::Language { name, family, is_data, missing } =
        repo_reader_syntax::language_of(path, first_line)?;
    if !is_data {
        LOADING.call_once(|| drop(thread::Builder::new().spawn(|| PARSER.is_ok())));
    }
    // The native copy of that crate has no grammars. The component has them all, or else none.
    Some(Language { name, family, is_data, missing: missing.filter(|_| !cfg!(has_grammars)) })
}

/// Each thread takes the longest document that no other has taken, so that all end at about the same time.
fn parse<T: Send>(
    documents: &[Document],
    job: Job<T>,
    clock: &Arc<dyn Clock>,
    heap_limit: usize,
) -> Result<Vec<Result<T, Failure>>> {
    let mut queue = Vec::from_iter(documents.iter().enumerate());
    queue.sort_by_key(|(_, document)| Reverse(document.text.len()));
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<(usize, Result<T, Failure>)>> {
        let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)).copied());
        taken.map(|(index, document)| Ok((index, parse_one(document, job, clock, heap_limit)?))).collect()
    };
    let bytes: usize = documents.iter().map(|document| document.text.len()).sum();
    let threads = (bytes / BYTES_PER_THREAD).min(documents.len()).min(MAX_INSTANCES).min(cores());
    let mut outlines = thread::scope(|scope| -> Result<_> {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut outlines = work()?;
        for helper in helpers {
            outlines.extend(helper.join().map_err(|_| wasmtime::Error::msg("the parser's thread panicked"))??);
        }
        Ok(outlines)
    })?;
    outlines.sort_by_key(|&(index, _)| index);
    Ok(outlines.into_iter().map(|(_, outline)| outline).collect())
}

/// The outer error ends the whole call: its time is up, or the parser does not load.
fn parse_one<T>(
    document: &Document,
    job: Job<T>,
    clock: &Arc<dyn Clock>,
    heap_limit: usize,
) -> Result<Result<T, Failure>> {
    let idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let mut instance = idle.map_or_else(Instance::new, Ok)?;
    let state = instance.store.data_mut();
    state.clock = Some(clock.clone());
    (state.memory.limit, state.memory.exceeded) = (instance.table_bytes.saturating_add(heap_limit), false);

    let parsed = job(instance.parser.repo_reader_reader_syntax(), &mut instance.store, std::slice::from_ref(document));
    let memory = &instance.store.data().memory;
    let failure = |kind, message: &str| Ok(Err(Failure { kind, message: message.to_owned() }));
    match parsed.map(|mut outlines| outlines.pop()) {
        Ok(Some(outline)) => {
            let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MAX_INSTANCES && memory.used - instance.table_bytes <= MAX_IDLE_HEAP {
                idle.push(instance);
            }
            Ok(outline)
        }
        Err(trap) if clock.remaining().is_zero() => Err(trap),
        _ if memory.exceeded => failure(FailureKind::TooLarge, "Parsing this file takes more than the memory limit."),
        _ => failure(FailureKind::Other, "The parser broke down on this file."),
    }
}

struct Instance {
    store: Store<State>,
    parser: SyntaxProvider,
    /// The memory that it starts with. All instances share those pages, so no limit counts them.
    table_bytes: usize,
}

struct State {
    memory: MemoryLimit,
    clock: Option<Arc<dyn Clock>>,
}

impl Instance {
    fn new() -> Result<Self> {
        let parser =
            PARSER.as_ref().map_err(|error| wasmtime::Error::msg(format!("the parser does not load: {error:#}")))?;
        let mut store = Store::new(engine(), State { memory: MemoryLimit::new(usize::MAX), clock: None });
        store.limiter(|state| &mut state.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| match &store.data().clock {
            Some(clock) if clock.remaining().is_zero() => Err(Trap::Interrupt.into()),
            _ => Ok(UpdateDeadline::Continue(1)),
        });
        let parser = parser.instantiate(&mut store)?;
        Ok(Self { table_bytes: store.data().memory.used, store, parser })
    }
}
