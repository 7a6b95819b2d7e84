//! One request and its response, over wasi:http.

use std::io::{self, Write};
use std::time::Duration;

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingBody, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use wasip2::io::streams::{InputStream, StreamError};

use super::executor::{self, Permit, block_on};
use crate::Address;

const CHUNK_BYTES: usize = 64 << 10;

/// Why no response came, or why its body stopped.
pub enum TransportError {
    TimedOut,
    CutShort,
    /// The request could not be put in HTTP's terms.
    Unsendable,
    Host(ErrorCode),
}

/// How long to wait for the other end.
#[derive(Clone, Copy)]
pub struct Timeouts {
    /// The longest wait for the headers, and then for each piece of the body.
    pub silence: Duration,
    /// On the clock of [`executor::now`].
    pub deadline: Duration,
}

impl Timeouts {
    fn limit(self) -> Duration {
        self.deadline.min(executor::now().saturating_add(self.silence))
    }
}

pub struct Response {
    pub status: u16,
    /// Where it came from, after any redirects.
    pub address: Address,
    headers: Vec<(String, Vec<u8>)>,
    timeouts: Timeouts,
    received: u64,
    /// Bytes that were read ahead, and how many of them have been handed out since.
    buffer: (Vec<u8>, usize),
    // Fields drop in order, and a child must go before its parent.
    stream: InputStream,
    _body: IncomingBody,
    _response: IncomingResponse,
    permit: Permit,
}

pub async fn send(
    address: &Address,
    headers: &[(String, Vec<u8>)],
    body: Option<&str>,
    timeouts: Timeouts,
) -> Result<Response, TransportError> {
    let permit = Permit::take().await;
    if executor::now() >= timeouts.deadline {
        return Err(TransportError::TimedOut);
    }
    let request = OutgoingRequest::new(Fields::from_list(headers).map_err(|_| TransportError::Unsendable)?);
    request
        .set_method(if body.is_some() { &Method::Post } else { &Method::Get })
        .and(request.set_scheme(Some(if address.origin.secure { &Scheme::Https } else { &Scheme::Http })))
        .and(request.set_authority(Some(&address.origin.authority)))
        .and(request.set_path_with_query(Some(&address.target)))
        .map_err(|()| TransportError::Unsendable)?;
    let outgoing = body.map(|_| request.body()).transpose().map_err(|()| TransportError::Unsendable)?;
    let future = outgoing_handler::handle(request, None).map_err(TransportError::Host)?;
    if let Some((outgoing, text)) = outgoing.zip(body) {
        // If this fails, so does the response, which says more about why.
        let _ = write_body(outgoing, text.as_bytes());
    }

    let limit = timeouts.limit();
    loop {
        let pollable = future.subscribe();
        if pollable.ready() {
            break;
        }
        if executor::now() >= limit {
            return Err(TransportError::TimedOut);
        }
        executor::pause(Some(pollable)).await;
    }
    let response = future.get().and_then(Result::ok).ok_or(TransportError::CutShort)?.map_err(TransportError::Host)?;
    let headers = response.headers().entries();
    let body = response.consume().map_err(|()| TransportError::CutShort)?;
    let stream = body.stream().map_err(|()| TransportError::CutShort)?;
    let status = response.status();
    Ok(Response {
        status,
        address: address.clone(),
        headers,
        timeouts,
        received: 0,
        buffer: (Vec::new(), 0),
        stream,
        _body: body,
        _response: response,
        permit,
    })
}

/// No other request makes progress meanwhile. Only git's bodies are long, and those go one at a time.
fn write_body(body: OutgoingBody, bytes: &[u8]) -> Option<()> {
    body.write().ok()?.write_all(bytes).ok()?;
    OutgoingBody::finish(body, None).ok()
}

impl Response {
    pub fn header(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        str::from_utf8(value).ok().map(str::trim)
    }

    pub fn number(&self, header: &str) -> Option<u64> {
        self.header(header)?.parse().ok()
    }

    /// The body's length. A host that undoes a content encoding leaves the encoded length in place.
    pub fn length(&self) -> Option<u64> {
        self.number("content-length").filter(|_| self.header("content-encoding").is_none())
    }

    pub fn is_web_page(&self) -> bool {
        self.header("content-type").is_some_and(|media_type| media_type.to_ascii_lowercase().starts_with("text/html"))
    }

    /// Whether the host answered from its cache.
    pub fn was_cached(&self) -> bool {
        self.header("cache-status") == Some("repo-reader; hit")
    }

    /// Whether the host keeps this answer for later calls.
    pub fn is_kept(&self) -> bool {
        self.was_cached() || self.header("cache-status") == Some("repo-reader; stored")
    }

    pub fn park(&mut self) {
        self.permit.park();
    }

    /// Stops waiting for the body at this time, if that is sooner.
    pub fn give_up_at(&mut self, deadline: Duration) {
        self.timeouts.deadline = self.timeouts.deadline.min(deadline);
    }

    /// The next bytes, at most `max_bytes`. None are left only at the true end of the body.
    pub async fn chunk(&mut self, max_bytes: usize) -> Result<Vec<u8>, TransportError> {
        let (buffer, start) = &mut self.buffer;
        if *start < buffer.len() {
            let bytes = buffer[*start..][..max_bytes.min(buffer.len() - *start)].to_vec();
            *start += bytes.len();
            return Ok(bytes);
        }
        // A body that the host has cached never makes its reader wait, so the deadline is checked first.
        if executor::now() >= self.timeouts.deadline {
            return Err(TransportError::TimedOut);
        }
        let limit = self.timeouts.limit();
        loop {
            match self.stream.read(max_bytes as u64) {
                Ok(bytes) if bytes.is_empty() => {}
                Ok(bytes) => {
                    self.received += bytes.len() as u64;
                    return Ok(bytes);
                }
                Err(StreamError::Closed) if self.length().is_none_or(|length| length == self.received) => {
                    return Ok(Vec::new());
                }
                Err(_) => return Err(TransportError::CutShort),
            }
            if executor::now() >= limit {
                return Err(TransportError::TimedOut);
            }
            executor::pause(Some(self.stream.subscribe())).await;
        }
    }

    /// The body's start, which stays unread: more than `length` bytes, or else all of it.
    pub async fn peek(&mut self, length: usize) -> Result<&[u8], TransportError> {
        let (mut bytes, _) = std::mem::take(&mut self.buffer);
        bytes.reserve(self.length().map_or(0, |whole| whole.min(length as u64) as usize));
        while bytes.len() <= length {
            let chunk = self.chunk(CHUNK_BYTES).await?;
            if chunk.is_empty() {
                break;
            }
            bytes.extend_from_slice(&chunk);
        }
        self.buffer = (bytes, 0);
        Ok(&self.buffer.0)
    }

    /// The whole body, unless it is longer than `limit`. Then it stays unread.
    pub async fn whole(&mut self, limit: usize) -> Result<Option<Vec<u8>>, TransportError> {
        let fits = self.length().is_none_or(|length| length <= limit as u64) && self.peek(limit).await?.len() <= limit;
        Ok(fits.then(|| std::mem::take(&mut self.buffer).0))
    }

    /// Reads and drops a body that is of no use, so that its connection can be used again.
    pub async fn discard(mut self) {
        let _ = self.whole(CHUNK_BYTES).await;
    }
}

/// For parsers that want a blocking reader. No other future makes progress while one reads.
impl io::Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let bytes = block_on(self.chunk(buffer.len())).map_err(|cause| match cause {
            TransportError::TimedOut => io::ErrorKind::TimedOut,
            _ => io::ErrorKind::UnexpectedEof,
        })?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl From<io::ErrorKind> for TransportError {
    fn from(kind: io::ErrorKind) -> Self {
        if kind == io::ErrorKind::TimedOut { Self::TimedOut } else { Self::CutShort }
    }
}
