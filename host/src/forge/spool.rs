//! A response body that several readers can read while it is still being downloaded.
//!
//! One task appends to it and each reader keeps its own position. If the cache stops wanting the
//! body, the rest of the download goes to one reader, and any other gets an error at that point.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tokio::sync::watch;
use wasmtime_wasi_http::{Error, WasiBody};

/// A longer body moves to a temporary file that has no name, and so goes when the process does.
const MAX_MEMORY_BYTES: usize = 1 << 20;
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct Spool {
    state: Mutex<State>,
    /// Each reader holds a receiver.
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    memory: Vec<u8>,
    file: Option<File>,
    length: u64,
    end: Option<End>,
}

enum End {
    Complete,
    Broken,
    /// It is kept no further. The first reader to get here takes over the download.
    Rest(Bytes, WasiBody),
}

impl Spool {
    /// The length so far, and whether it is on disk.
    pub fn extent(&self) -> (u64, bool) {
        let state = self.lock();
        (state.length, state.file.is_some())
    }

    /// Stores `upstream` for as long as `is_wanted`. Without `read_ahead` it also stops when the last
    /// reader leaves. If it stops early it calls `give_up` first, so a reader's retry misses the cache.
    pub async fn fill(
        &self,
        mut upstream: WasiBody,
        read_ahead: bool,
        is_wanted: impl Fn() -> bool,
        give_up: impl Fn(),
    ) {
        let end = loop {
            let frame = tokio::select! {
                biased;
                frame = upstream.frame() => frame,
                () = self.changed.closed(), if !read_ahead => break End::Broken,
            };
            let bytes = match frame {
                None => break End::Complete,
                Some(Err(_)) => break End::Broken,
                Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
            };
            if self.lock().append(&bytes).is_err() {
                break End::Rest(bytes, upstream);
            }
            if !is_wanted() {
                break End::Rest(Bytes::new(), upstream);
            }
            self.changed.send_replace(());
        };
        if matches!(end, End::Complete) {
            self.lock().memory.shrink_to_fit();
            is_wanted();
        } else {
            give_up();
        }
        self.lock().end = Some(end);
        self.changed.send_replace(());
    }

    /// The body from its start.
    pub fn reader(self: &Arc<Self>) -> WasiBody {
        let reader = Reader { spool: self.clone(), changes: self.changed.subscribe(), position: 0, rest: None };
        let frames = stream::try_unfold(reader, |mut reader| async move {
            Ok::<_, Error>(reader.next().await?.map(|bytes| (Frame::data(bytes), reader)))
        });
        StreamBody::new(frames).boxed_unsync()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file.is_none() && self.memory.len() + bytes.len() > MAX_MEMORY_BYTES {
            let mut file = tempfile::tempfile()?;
            file.write_all(&self.memory)?;
            (self.file, self.memory) = (Some(file), Vec::new());
        }
        match &mut self.file {
            Some(file) => file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(bytes))?,
            None => self.memory.extend_from_slice(bytes),
        }
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn read(&mut self, position: u64) -> io::Result<Bytes> {
        let length = (self.length - position).min(CHUNK_BYTES) as usize;
        let Some(file) = &mut self.file else {
            return Ok(Bytes::copy_from_slice(&self.memory[position as usize..][..length]));
        };
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

struct Reader {
    spool: Arc<Spool>,
    changes: watch::Receiver<()>,
    position: u64,
    rest: Option<WasiBody>,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            if let Some(rest) = &mut self.rest {
                return Ok(rest.frame().await.transpose()?.map(|frame| frame.into_data().unwrap_or_default()));
            }
            {
                let mut state = self.spool.lock();
                if self.position < state.length {
                    let bytes = state.read(self.position).map_err(|_| Error::HttpResponseIncomplete)?;
                    self.position += bytes.len() as u64;
                    return Ok(Some(bytes));
                }
                match &state.end {
                    None => {}
                    Some(End::Complete) => return Ok(None),
                    Some(_) => {
                        let Some(End::Rest(bytes, rest)) = state.end.replace(End::Broken) else {
                            return Err(Error::HttpResponseIncomplete);
                        };
                        self.rest = Some(rest);
                        return Ok(Some(bytes));
                    }
                }
            }
            self.changes.changed().await.map_err(|_| Error::HttpResponseIncomplete)?;
        }
    }
}
