//! A cache of forges' responses, by request and token.
//!
//! The cache knows no forge. The guest says how old an answer may be in `Cache-Control: max-age`,
//! and `Cache-Status` tells it whether it got a cached one.

use std::ops::{AddAssign, SubAssign};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderValue, Request, Response};
use lru::LruCache;
use sha2::{Digest, Sha256};
use wasmtime_wasi_http::WasiBody;

use super::spool::Spool;

const CACHE_STATUS: &str = "cache-status";
const MAX_MEMORY: u64 = 32 << 20;
/// Each large body holds a file descriptor.
const MAX_FILES: u64 = 100;
/// About what an entry's headers and bookkeeping take.
const ENTRY_OVERHEAD: u64 = 2048;

/// A hash of all of a request. The token is part of it, so no caller gets another's answers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 32]);

impl Key {
    pub fn of(request: &Request<Bytes>) -> Self {
        let uri = request.uri().to_string();
        let headers = request.headers().iter().flat_map(|(name, value)| [name.as_str().as_bytes(), value.as_bytes()]);
        let mut hasher = Sha256::new();
        for part in [request.method().as_str().as_bytes(), uri.as_bytes(), request.body()].into_iter().chain(headers) {
            hasher.update(part.len().to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }
}

/// What a request's `Cache-Control` asks for.
#[derive(Clone, Copy)]
pub(super) struct CacheControl {
    max_age: Duration,
    /// Finish the download even if its reader leaves, because a later call will want the rest.
    read_ahead: bool,
    no_store: bool,
}

impl CacheControl {
    pub fn parse(header: Option<HeaderValue>) -> Self {
        let text = header.as_ref().and_then(|value| value.to_str().ok()).unwrap_or_default();
        let directives = || text.split(',').map(str::trim);
        let seconds = directives().find_map(|directive| directive.strip_prefix("max-age=")?.parse().ok());
        Self {
            max_age: Duration::from_secs(seconds.unwrap_or(0)),
            read_ahead: directives().any(|it| it == "read-ahead"),
            no_store: directives().any(|it| it == "no-store"),
        }
    }
}

pub(super) struct Cache {
    capacity: u64,
    state: Mutex<State>,
}

struct State {
    entries: LruCache<Key, Entry>,
    used: Usage,
}

struct Entry {
    head: Parts,
    body: Arc<Spool>,
    stored: Instant,
    usage: Usage,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    bytes: u64,
    memory: u64,
    files: u64,
}

impl Usage {
    fn of(body: &Spool) -> Self {
        let (length, is_on_disk) = body.extent();
        let bytes = ENTRY_OVERHEAD + length;
        Self { bytes, memory: if is_on_disk { ENTRY_OVERHEAD } else { bytes }, files: is_on_disk.into() }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self =
            Self { bytes: self.bytes + more.bytes, memory: self.memory + more.memory, files: self.files + more.files };
    }
}

impl SubAssign for Usage {
    fn sub_assign(&mut self, less: Self) {
        *self =
            Self { bytes: self.bytes - less.bytes, memory: self.memory - less.memory, files: self.files - less.files };
    }
}

impl State {
    fn remove(&mut self, key: &Key) {
        if let Some(entry) = self.entries.pop(key) {
            self.used -= entry.usage;
        }
    }
}

impl Cache {
    pub fn new(capacity: u64) -> Self {
        Self { capacity, state: Mutex::new(State { entries: LruCache::unbounded(), used: Usage::default() }) }
    }

    /// A kept answer, whose body may still be coming in. One that is too old is dropped.
    pub fn get(&self, key: &Key, control: CacheControl) -> Option<Response<WasiBody>> {
        let mut state = self.lock();
        let entry = state.entries.get(key)?;
        if entry.stored.elapsed() >= control.max_age {
            state.remove(key);
            return None;
        }
        Some(with_cache_status(entry.head.clone(), entry.body.reader(), "repo-reader; hit"))
    }

    /// Passes a response on, and keeps it if it is worth keeping.
    pub fn store(
        self: &Arc<Self>,
        key: Key,
        control: CacheControl,
        response: Response<WasiBody>,
    ) -> Response<WasiBody> {
        let (head, upstream) = response.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let length = header(CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0_u64);
        let is_web_page = header(CONTENT_TYPE).is_some_and(|media_type| media_type.starts_with("text/html"));
        let is_answer = (head.status == 200 && !is_web_page) || head.status.is_redirection();
        if control.no_store || !is_answer || length.saturating_add(ENTRY_OVERHEAD) > self.capacity {
            return with_cache_status(head, upstream, "repo-reader; fwd=bypass");
        }

        let body = Arc::new(Spool::default());
        let response = with_cache_status(head.clone(), body.reader(), "repo-reader; stored");
        let mut state = self.lock();
        state.remove(&key);
        state.entries.put(key, Entry { head, body: body.clone(), stored: Instant::now(), usage: Usage::default() });
        drop(state);

        let cache = self.clone();
        tokio::spawn(async move {
            let is_wanted = || cache.account_for(&key, &body);
            let give_up = || cache.forget(&key, &body);
            body.fill(upstream, control.read_ahead, is_wanted, give_up).await;
        });
        response
    }

    /// Counts a growing body at its present size, then evicts the least recently used entries until
    /// all three limits hold. False if this body is no longer in the cache.
    fn account_for(&self, key: &Key, body: &Arc<Spool>) -> bool {
        let usage = Usage::of(body);
        let mut state = self.lock();
        let Some(entry) = state.entries.get_mut(key).filter(|entry| Arc::ptr_eq(&entry.body, body)) else {
            return false;
        };
        let before = std::mem::replace(&mut entry.usage, usage);
        state.used -= before;
        state.used += usage;
        loop {
            let Usage { bytes, memory, files } = state.used;
            // Evict only what eases the limit that is passed, so that many small answers do not push out an archive.
            let helps = |usage: Usage| {
                bytes > self.capacity || if usage.files > 0 { files > MAX_FILES } else { memory > MAX_MEMORY }
            };
            let is_over = bytes > self.capacity || memory > MAX_MEMORY || files > MAX_FILES;
            let oldest = is_over.then(|| state.entries.iter().rev().find(|(_, entry)| helps(entry.usage))).flatten();
            let Some((&oldest, _)) = oldest else { return state.entries.contains(key) };
            state.remove(&oldest);
        }
    }

    fn forget(&self, key: &Key, body: &Arc<Spool>) {
        let mut state = self.lock();
        if state.entries.peek(key).is_some_and(|entry| Arc::ptr_eq(&entry.body, body)) {
            state.remove(key);
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn with_cache_status(mut head: Parts, body: WasiBody, status: &'static str) -> Response<WasiBody> {
    head.headers.insert(CACHE_STATUS, HeaderValue::from_static(status));
    Response::from_parts(head, body)
}
