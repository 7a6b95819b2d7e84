//! One HTTP request: through the shared routes, and on to rmcp or straight to a tool.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, HOST};
use http::request::Parts;
use http::{HeaderValue, Request, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use repo_reader::Credentials;
use repo_reader_protocol::mcp::{Frame, RpcError, check_version};
use repo_reader_protocol::{self as protocol, Admission, Endpoint, Head, Refusal, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Semaphore;

use super::calls::Calls;
use super::cancel::{Cancellations, SESSION_HEADER};
use super::handler::Handler;
use super::message;

const BODY_TIME: Duration = Duration::from_secs(30);
const DISCARD_TIME: Duration = Duration::from_secs(2);

type Response = http::Response<BoxBody<Bytes, Infallible>>;

pub struct Exchanges {
    router: Router,
    calls: Arc<Calls>,
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
    cancellations: Cancellations,
    /// Taken before a body is read, so it bounds the memory of bodies too.
    in_flight: Semaphore,
}

impl Exchanges {
    pub fn new(handler: Handler, calls: Arc<Calls>, router: Router, call_limit: usize) -> Self {
        // The router has checked Host and Origin by the time that rmcp sees a request.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(router.policy().body_limit())
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let mcp = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Self { router, calls, mcp, cancellations: Cancellations::default(), in_flight: Semaphore::new(call_limit) }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let (parts, mut body) = request.into_parts();
        let head = head_of(&parts);
        let response = self
            .decide(&head, parts, &mut body)
            .await
            .unwrap_or_else(|refusal| to_http(self.router.refuse(&head, &refusal)));
        if !response.status().is_success() {
            tracing::warn!(status = response.status().as_u16(), "refused an HTTP request");
            tokio::spawn(discard(body));
        }
        response
    }

    async fn decide(&self, head: &Head, parts: Parts, body: &mut Incoming) -> Result<Response, Refusal> {
        let (endpoint, credentials) = match self.router.admit(head) {
            Admission::Respond(response) => return Ok(to_http(response)),
            Admission::ReadBody(endpoint, credentials) => (endpoint, credentials),
        };
        let busy = "Too many calls are in flight. Retry in a second, or have the operator raise --limit-calls.";
        let _permit = self.in_flight.try_acquire().map_err(|_| Refusal::new(429, "rate_limited", busy))?;
        let late = |_| Refusal::new(408, "invalid_request", "The body did not arrive in time. Send it again.");
        let body = tokio::time::timeout(BODY_TIME, self.read(body)).await.map_err(late)??;
        Ok(match endpoint {
            Endpoint::Tool(tool) => to_http(self.router.finish(
                head,
                None,
                self.calls.run(self.calls.service.clone(), tool, body, credentials).await,
            )),
            Endpoint::Mcp => {
                let mut response = self
                    .through_rmcp(head, parts, body, credentials)
                    .await
                    .unwrap_or_else(|message| to_http(protocol::Response::json(400, message)));
                add_headers(&mut response, self.router.policy().response_headers(head));
                response
            }
        })
    }

    async fn read(&self, body: &mut Incoming) -> Result<Vec<u8>, Refusal> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Refusal::broken_body())?;
            bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            self.router.check_length(bytes.len() as u64)?;
        }
        Ok(bytes)
    }

    /// The error is a JSON-RPC message about a malformed frame.
    async fn through_rmcp(
        &self,
        head: &Head,
        mut parts: Parts,
        body: Vec<u8>,
        credentials: Credentials,
    ) -> Result<Response, String> {
        let frame = Frame::parse(&body)?;
        let session = parts.headers.get(SESSION_HEADER).and_then(|value| value.to_str().ok()).map(str::to_owned);
        if let Some(session) = &session {
            self.cancellations.notice(session, &frame);
        }
        let refusal = |error: RpcError| error.to_json(frame.id);
        // rmcp would refuse an unknown version in plain text, and not as JSON-RPC.
        let is_handshake_free = frame.id.is_some() && check_version(head, &frame).map_err(refusal)?;
        let message = match frame.method.as_str() {
            // That era has no such method, whatever the params.
            "initialize" if is_handshake_free => frame.text().to_owned(),
            _ => message::checked(&frame).map_err(refusal)?,
        };
        parts.extensions.insert(credentials);
        // Only JSON goes either way, so a plain `curl` need not say so.
        parts.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        parts.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let handling = self.mcp.handle(Request::from_parts(parts, Full::new(Bytes::from(message))));
        let handled = self.cancellations.run(session.as_deref(), &frame, handling).await;
        let mut response = handled.unwrap_or_else(|| to_http(protocol::Response::empty(202)));
        if frame.method == "initialize" && response.status().is_success() {
            add_headers(&mut response, vec![(SESSION_HEADER, self.cancellations.open_session())]);
        }
        Ok(response)
    }
}

/// Closing a socket with input unread resets it, and the client would never see its refusal.
async fn discard(mut body: Incoming) {
    let reading = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = tokio::time::timeout(DISCARD_TIME, reading).await;
}

fn head_of(parts: &Parts) -> Head {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let authority = parts.uri.authority().map(ToString::to_string).or_else(|| parts.headers.get(HOST).map(text));
    Head {
        method: parts.method.to_string(),
        path: parts.uri.path().to_owned(),
        authority: authority.unwrap_or_default(),
        headers: parts.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
    }
}

fn to_http(given: protocol::Response) -> Response {
    let mut response = Response::new(Full::new(Bytes::from(given.body)).boxed());
    *response.status_mut() = StatusCode::from_u16(given.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    add_headers(&mut response, given.headers);
    response
}

fn add_headers(response: &mut Response, headers: Vec<(&'static str, String)>) {
    for (name, value) in headers {
        if let Ok(value) = HeaderValue::try_from(value) {
            response.headers_mut().insert(name, value);
        }
    }
}
