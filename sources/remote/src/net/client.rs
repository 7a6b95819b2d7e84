//! Requests to one forge: the token, redirects, retries, and the words for what went wrong.
//!
//! No message quotes a response, which could echo a token or hold anything at all.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use repo_reader_source::{Fault, FaultKind};
use serde::de::DeserializeOwned;
use wasip2::http::types::ErrorCode;

use super::exchange::{self, Break, Patience};
use super::throttle::Throttle;
use super::{Keep, Purpose, Request, Response, tasks};
use crate::{Address, Forge, Kind};

const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(150);
const MAX_REDIRECTS: usize = 5;
const MAX_SILENCE: Duration = Duration::from_secs(10);
const SUGGESTION_TIME: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 8 << 20;

/// Requests kept back for what a call must still do after its last optional one.
const RESERVED_REQUESTS: u32 = 10;

/// The time and the requests that one call has.
pub struct Allowance {
    started: Duration,
    time: Duration,
    request_limit: u32,
    requests: AtomicU32,
}

impl Allowance {
    pub fn starting_now(time: Duration, request_limit: u32) -> Self {
        Self { started: tasks::now(), time, request_limit, requests: AtomicU32::new(0) }
    }

    /// When this many tenths of the time have passed.
    pub fn after_tenths(&self, tenths: u32) -> Duration {
        self.started.saturating_add(self.time / 10 * tenths)
    }

    /// The last tenth is for answering with what there is.
    fn deadline(&self) -> Duration {
        self.after_tenths(9)
    }

    fn has_time_for(&self, wait: Duration) -> bool {
        tasks::now() + wait + self.time / 30 < self.deadline()
    }

    pub fn has_spare_requests(&self) -> bool {
        self.requests.load(Relaxed) + RESERVED_REQUESTS < self.request_limit
    }
}

/// How one attempt failed.
pub enum Failure {
    /// Another may do better.
    Passing(Fault),
    Lasting(Fault),
    Throttled(Throttle),
}

pub struct Client {
    pub forge: Forge,
    pub allowance: Arc<Allowance>,
    pub token: Option<String>,
    /// What to tell a caller whom the forge turns away.
    token_advice: String,
    /// When a spent quota returns.
    blocked_until: OnceLock<Duration>,
}

impl Client {
    pub fn new(forge: Forge, token: Option<String>, token_advice: String, allowance: Arc<Allowance>) -> Self {
        Self { forge, allowance, token, token_advice, blocked_until: OnceLock::new() }
    }

    pub fn token_advice(&self) -> &str {
        &self.token_advice
    }

    /// Sends `request` until `read` is content with a response, or it is no use. `read` gets a 200,
    /// or a 4xx that says that there is no such thing.
    pub async fn fetch<T>(
        &self,
        request: &Request,
        mut read: impl AsyncFnMut(Response) -> Result<T, Failure>,
    ) -> Result<T, Fault> {
        let attempts = if request.purpose == Purpose::Suggestion { 1 } else { ATTEMPTS };
        let mut attempt = 0;
        loop {
            if let Some(until) = self.blocked_until.get() {
                return Err(self.rate_limited(until.saturating_sub(tasks::now())));
            }
            // What failed may have come from a cache.
            let keep = if attempt == 0 { request.keep } else { Keep::Fresh };
            let outcome = match self.follow(request, keep).await {
                Ok(response) => read(response).await,
                Err(failure) => Err(failure),
            };
            attempt += 1;
            let can_wait = |wait| attempt < attempts && self.allowance.has_time_for(wait);
            match outcome {
                Ok(value) => return Ok(value),
                Err(Failure::Passing(_)) if can_wait(backoff(attempt)) => tasks::sleep(backoff(attempt)).await,
                Err(Failure::Passing(fault) | Failure::Lasting(fault)) => return Err(fault),
                Err(Failure::Throttled(Throttle { wait, .. })) if can_wait(wait) => tasks::sleep(wait).await,
                Err(Failure::Throttled(Throttle { wait, quota_spent })) => {
                    if quota_spent && request.purpose == Purpose::Api {
                        self.blocked_until.get_or_init(|| tasks::now() + wait);
                    }
                    return Err(self.rate_limited(wait));
                }
            }
        }
    }

    /// A short answer, as `parse` reads it, and whether it came from a cache. None if there is no
    /// such thing.
    pub async fn document<T>(
        &self,
        request: &Request,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<(T, bool)>, Fault> {
        self.fetch(request, async |mut response: Response| {
            if response.status != 200 {
                response.discard().await;
                return Ok(None);
            }
            let body = response.whole(MAX_DOCUMENT_BYTES).await.map_err(|cause| self.broken(cause))?;
            let parsed = body.and_then(|body| parse(&body)).ok_or_else(|| self.not_as_asked(&response))?;
            Ok(Some((parsed, response.was_cached())))
        })
        .await
    }

    pub async fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<Option<T>, Fault> {
        Ok(self.document(request, |body| serde_json::from_slice(body).ok()).await?.map(|(value, _)| value))
    }

    /// Makes the host drop what it has cached for `request`.
    pub async fn forget(&self, request: &Request) {
        let _ = self.follow(request, Keep::Fresh).await;
    }

    async fn follow(&self, request: &Request, keep: Keep) -> Result<Response, Failure> {
        let mut address = request.address.clone();
        let mut by_old_redirect = false;
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.send(request, &address, keep).await?;
            if response.status == 200 {
                return Ok(response);
            }
            if !matches!(response.status, 301 | 302 | 303 | 307 | 308) {
                if by_old_redirect {
                    return Err(Failure::Passing(self.unavailable("sent a link that has expired. Try again.")));
                }
                return self.refusal(&mut response).await.map_or(Ok(response), Err);
            }
            by_old_redirect |= response.was_cached();
            let failure = if by_old_redirect { Failure::Passing } else { Failure::Lasting };
            address = self.redirect(request, &address, &response).map_err(failure)?;
            response.discard().await;
        }
        Err(Failure::Lasting(self.unavailable("redirects without end. Have the operator check its URL.")))
    }

    async fn send(&self, request: &Request, address: &Address, keep: Keep) -> Result<Response, Failure> {
        let read_ahead = if request.purpose == Purpose::Archive { ", read-ahead" } else { "" };
        let mut headers = vec![
            ("accept", request.accept.to_owned()),
            ("user-agent", concat!("repo-reader/", env!("CARGO_PKG_VERSION")).to_owned()),
            ("cache-control", format!("max-age={}{read_ahead}", keep.seconds())),
        ];
        if let Some((media_type, body)) = &request.body {
            headers.extend([("content-type", (*media_type).to_owned()), ("content-length", body.len().to_string())]);
        }
        if address.origin == request.address.origin {
            match &request.credentials {
                Some(given) => headers.extend(given.iter().map(|(name, value)| (name.as_str(), value.clone()))),
                None => headers.extend(self.token.iter().map(|token| ("authorization", format!("Bearer {token}")))),
            }
        }
        let headers: Vec<_> = headers.into_iter().map(|(name, value)| (name.to_owned(), value.into_bytes())).collect();

        let mut patience =
            Patience { silence: MAX_SILENCE.min(self.allowance.time / 3), deadline: self.allowance.deadline() };
        match request.purpose {
            Purpose::Suggestion => patience.deadline = patience.deadline.min(tasks::now() + SUGGESTION_TIME),
            Purpose::Archive => patience.silence = self.allowance.time,
            Purpose::Api | Purpose::Download => {}
        }
        self.allowance.requests.fetch_add(1, Relaxed);
        let body = request.body.as_ref().map(|(_, body)| body.as_str());
        let response = exchange::send(address, &headers, body, patience).await.map_err(|cause| self.broken(cause))?;
        self.allowance.requests.fetch_sub(response.was_cached().into(), Relaxed);
        Ok(response)
    }

    fn redirect(&self, request: &Request, from: &Address, response: &Response) -> Result<Address, Fault> {
        let target = response.header("location").and_then(|location| match location.strip_prefix('/') {
            Some(rest) if !rest.starts_with('/') => Address::parse(&format!("{}{location}", from.origin)),
            _ => Address::parse(location),
        });
        let target = target.ok_or_else(|| self.unavailable("sent a redirect that cannot be followed."))?;
        if request.is_download() {
            self.check_download(&target, request.purpose)?;
        } else if target.below(&self.forge.api).is_none() {
            return Err(self.unavailable(&format!(
                "redirected out of its API, to a page on {}: a sign-in page, perhaps. Have the operator check the \
                 forge's URL, the token and any proxy.",
                target.origin
            )));
        }
        Ok(target)
    }

    /// Refuses a download from an origin that the operator has not allowed.
    pub fn check_download(&self, address: &Address, purpose: Purpose) -> Result<(), Fault> {
        if self.forge.reaches(&address.origin) {
            return Ok(());
        }
        let fault = self.unavailable(&format!(
            "keeps this download on {}. The operator can allow that origin in REPO_READER_DOWNLOAD_ORIGINS.",
            address.origin
        ));
        // One file out of reach must not stop a search, as a failing forge does.
        Err(if purpose == Purpose::Archive { fault } else { Fault::unreadable(fault.message) })
    }

    /// None if the status only says that there is no such thing.
    async fn refusal(&self, response: &mut Response) -> Option<Failure> {
        if let Some(throttle) = Throttle::read(response).await {
            return Some(Failure::Throttled(throttle));
        }
        let status = response.status;
        Some(match status {
            400 | 404 | 406 | 409 | 410 | 414 | 422 => return None,
            401 | 403 => {
                let message = format!("{} refused access (HTTP {status}). {}", self.forge.web, self.token_advice);
                Failure::Lasting(Fault::new(FaultKind::Unauthorized, message))
            }
            202 | 408 | 500.. => {
                Failure::Passing(self.unavailable(&format!("failed (HTTP {status}). Try again later.")))
            }
            _ => Failure::Lasting(self.unavailable(&format!("gave an unexpected answer (HTTP {status})."))),
        })
    }

    fn rate_limited(&self, wait: Duration) -> Fault {
        let seconds = wait.as_secs_f64().ceil() as u64;
        let advice = if self.token.is_none() { " A token would raise the limit." } else { "" };
        let message = format!("{} is limiting requests. Retry in {seconds} s.{advice}", self.forge.web);
        Fault::new(FaultKind::RateLimited, message)
    }

    /// `predicate` finishes a sentence about the forge.
    pub fn unavailable(&self, predicate: &str) -> Fault {
        Fault::new(FaultKind::Unavailable, format!("{} {predicate}", self.forge.web))
    }

    /// For a 200 whose body is not the thing asked for.
    pub fn not_as_asked(&self, response: &Response) -> Failure {
        if response.is_web_page() {
            let forge = match self.forge.kind {
                Kind::GitLab => "GitLab",
                Kind::GitHub => "GitHub",
                Kind::Gitea => "Gitea",
            };
            return Failure::Lasting(self.unavailable(&format!(
                "answered with a web page, such as a proxy's sign-in page, not as {forge}'s API. Have the operator \
                 check the forge's URL and any proxy."
            )));
        }
        Failure::Passing(self.unavailable("sent an answer that is wrong or cut short. Try again."))
    }

    pub fn broken(&self, cause: impl Into<Break>) -> Failure {
        let passing = |predicate| Failure::Passing(self.unavailable(predicate));
        let lasting = |predicate| Failure::Lasting(self.unavailable(predicate));
        match cause.into() {
            Break::TimedOut | Break::Host(ErrorCode::ConnectionTimeout | ErrorCode::ConnectionReadTimeout) => {
                passing("did not answer in time. Try again later, or ask for less at once.")
            }
            Break::CutShort => passing("broke off its answer. Try again."),
            Break::Unsendable => lasting("cannot be asked for that: it does not fit in an HTTP request."),
            Break::Host(ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited) => {
                lasting("is out of this runtime's bounds. Have the operator allow outgoing requests to it.")
            }
            Break::Host(
                ErrorCode::TlsCertificateError | ErrorCode::TlsProtocolError | ErrorCode::TlsAlertReceived(_),
            ) => {
                lasting("could not be reached securely. Have the operator check that its certificate is trusted here.")
            }
            Break::Host(_) => {
                passing("could not be reached. Try again later, or have the operator check its URL and any proxy.")
            }
        }
    }
}

impl Failure {
    /// For a failure that will not be tried again.
    pub fn into_fault(self, client: &Client) -> Fault {
        match self {
            Self::Passing(fault) | Self::Lasting(fault) => fault,
            Self::Throttled(throttle) => client.rate_limited(throttle.wait),
        }
    }
}

/// Doubles each time, give or take a half. The clock's low digits are random enough to keep
/// callers out of step.
fn backoff(attempt: u32) -> Duration {
    let jitter = (tasks::now().as_micros() as u32).wrapping_mul(2_654_435_761) >> 22;
    FIRST_BACKOFF * (1 << (attempt - 1)) * (512 + jitter) / 1024
}
