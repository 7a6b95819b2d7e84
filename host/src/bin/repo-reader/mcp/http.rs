//! One HTTP request, from its head to its response.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use bytes::Bytes;
use http::header::HOST;
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use repo_reader_protocol::{Head, Notice, Refusal, Response};

use super::server::Server;

const BODY_TIME: Duration = Duration::from_secs(30);
const DISCARD_TIME: Duration = Duration::from_secs(2);

/// A session serves only to tell whose request a cancellation means. Nothing is kept for one.
const SESSION_HEADER: &str = "mcp-session-id";

pub async fn answer(server: &Server, request: http::Request<Incoming>) -> http::Response<Full<Bytes>> {
    let (head, mut body) = (head_of(&request), request.into_body());
    let response = match server.router().admit(&head) {
        Some(response) => response,
        None => serve(server, &head, &mut body).await.unwrap_or_else(|refusal| server.router().refuse(&head, &refusal)),
    };
    if response.status >= 400 {
        tracing::warn!(status = response.status, "refused an HTTP request");
        // Closing a socket with input unread resets it, and the client would never see its refusal.
        tokio::spawn(tokio::time::timeout(DISCARD_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
    let mut sent = http::Response::new(Full::new(Bytes::from(response.body)));
    *sent.status_mut() = StatusCode::from_u16(response.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    for (name, value) in response.headers {
        if let Ok(value) = HeaderValue::try_from(value) {
            sent.headers_mut().insert(name, value);
        }
    }
    sent
}

async fn serve(server: &Server, head: &Head, body: &mut Incoming) -> Result<Response, Refusal> {
    // The permit is taken before the body is read, so it bounds the memory of bodies too.
    let busy = "Too many calls are in flight. Retry in a second, or have the operator raise --limit-calls.";
    let _permit = server.permits.try_acquire().map_err(|_| Refusal::new(429, "rate_limited", busy))?;
    let late = |_| Refusal::new(408, "invalid_request", "The body did not arrive in time. Send it again.");
    let body =
        tokio::time::timeout(BODY_TIME, read(body, server.router().policy().body_limit())).await.map_err(late)??;

    let request = server.read(head.header(SESSION_HEADER).map(str::to_owned), Some(head.clone()), body);
    let opens_session = request.notices.iter().any(|notice| matches!(notice, Notice::Initialized(_)));
    let mut response = server.answer(request, Some(&server.service)).await;
    if opens_session {
        // Each `RandomState` has secret keys of its own, so another client cannot guess the id.
        let random = || RandomState::new().hash_one(());
        response.headers.push((SESSION_HEADER, format!("{:016x}{:016x}", random(), random())));
    }
    Ok(response)
}

/// Stops once the body is longer than `limit`.
async fn read(body: &mut Incoming, limit: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(frame) = body.frame().await
    {
        bytes.extend_from_slice(frame.map_err(|_| Refusal::broken_body())?.data_ref().map_or(&[], |data| data));
    }
    Ok(bytes)
}

fn head_of(request: &http::Request<Incoming>) -> Head {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let (uri, headers) = (request.uri(), request.headers());
    Head {
        method: request.method().to_string(),
        path: uri.path().to_owned(),
        authority: uri.authority().map(ToString::to_string).or_else(|| headers.get(HOST).map(text)).unwrap_or_default(),
        headers: headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
    }
}
