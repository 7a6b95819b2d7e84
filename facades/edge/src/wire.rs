//! Requests and responses through wasi:http.

use repo_reader_protocol::{Head, Response};
use wasip2::http::types::{Fields, IncomingRequest, Method, OutgoingBody, OutgoingResponse, ResponseOutparam};
use wasip2::io::streams::{OutputStream, StreamError};

const CHUNK_BYTES: u64 = 64 << 10;

pub fn head(request: &IncomingRequest) -> Head {
    let method = match request.method() {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post => "POST",
        Method::Options => "OPTIONS",
        _ => "OTHER",
    };
    let text = |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into_owned());
    Head {
        method: method.to_owned(),
        path: request.path_with_query().unwrap_or_default(),
        authority: request.authority().unwrap_or_default(),
        headers: request.headers().entries().into_iter().map(text).collect(),
    }
}

/// Stops once the body is longer than `limit`. None means that it broke off.
pub fn body(request: &IncomingRequest, limit: usize) -> Option<Vec<u8>> {
    let body = request.consume().ok()?;
    let stream = body.stream().ok()?;
    let mut bytes = Vec::new();
    while bytes.len() <= limit {
        match stream.blocking_read(CHUNK_BYTES) {
            Ok(chunk) => bytes.extend(chunk),
            Err(StreamError::Closed) => break,
            Err(StreamError::LastOperationFailed(_)) => return None,
        }
    }
    Some(bytes)
}

/// A caller that has gone away is no error of ours.
pub fn send(response: &Response, out: ResponseOutparam) {
    let headers = Fields::new();
    let length = (!response.body.is_empty()).then(|| ("content-length", response.body.len().to_string()));
    for (name, value) in response.headers.iter().chain(&length) {
        headers.append(name, value.as_bytes()).expect("the routes set only ordinary headers");
    }
    let outgoing = OutgoingResponse::new(headers);
    outgoing.set_status_code(response.status).expect("the routes give only real statuses");
    let body = outgoing.body().expect("the body is taken once");
    ResponseOutparam::set(out, Ok(outgoing));
    if write_all(&body.write().expect("the stream is taken once"), response.body.as_bytes()).is_err() {
        return;
    }
    let _ = OutgoingBody::finish(body, None);
}

/// `blocking-write-and-flush` would take 4 KiB at a time.
fn write_all(stream: &OutputStream, mut bytes: &[u8]) -> Result<(), StreamError> {
    let writable = stream.subscribe();
    while !bytes.is_empty() {
        writable.block();
        let (now, later) = bytes.split_at(stream.check_write()?.min(bytes.len() as u64) as usize);
        stream.write(now)?;
        bytes = later;
    }
    stream.blocking_flush()
}
