//! Requests to one forge: the token, redirects, retries, and error messages.
//!
//! No message quotes a response, which could echo a token or hold anything at all.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use repo_reader_source::{Fault, FaultKind};
use serde::de::DeserializeOwned;
use wasip2::http::types::ErrorCode;

use super::exchange::{self, Response, Timeouts, TransportError};
use super::executor;
use super::limits::CallLimits;
use super::rate_limit::RateLimit;
use super::request::{MaxAge, Purpose, Request};
use crate::settings::is_project_path;
use crate::{Address, Forge, Kind};

const USER_AGENT: &str = concat!("repo-reader/", env!("CARGO_PKG_VERSION"));
const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(150);
const MAX_REDIRECTS: usize = 5;
const MAX_SILENCE: Duration = Duration::from_secs(10);
const OPTIONAL_TIME: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 8 << 20;

/// How one attempt failed.
pub enum Failure {
    /// Another attempt may succeed.
    Transient(Fault),
    /// A 5xx. It is transient too, and if it lasts, another route may still work.
    ServerError(Fault),
    Permanent(Fault),
    RateLimited(RateLimit),
}

pub struct Client {
    pub forge: Forge,
    pub limits: Arc<CallLimits>,
    pub token: Option<String>,
    /// What to tell a caller whom the forge refuses.
    pub token_advice: String,
    /// When the quota resets, once the forge has said that it is spent. No request is sent after that.
    blocked_until: OnceLock<Duration>,
}

impl Client {
    pub fn new(forge: Forge, token: Option<String>, token_advice: String, limits: Arc<CallLimits>) -> Self {
        Self { forge, limits, token, token_advice, blocked_until: OnceLock::new() }
    }

    /// Sends `request`, follows its redirects and hands the response to `read`, which gets a 200 or a
    /// 4xx that means "no such thing". A transient failure, `read`'s own included, is retried with
    /// backoff, and a rate limit is waited out, as long as the call has attempts and time left.
    pub async fn fetch<T>(
        &self,
        request: &Request,
        read: impl AsyncFnMut(Response) -> Result<T, Failure>,
    ) -> Result<T, Fault> {
        self.try_fetch(request, read).await.map_err(|failure| failure.into_fault(self))
    }

    /// As [`fetch`](Self::fetch), for a caller that needs to know how the last attempt failed.
    pub async fn try_fetch<T>(
        &self,
        request: &Request,
        mut read: impl AsyncFnMut(Response) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let attempts = if request.purpose == Purpose::Optional { 1 } else { ATTEMPTS };
        let (mut attempt, mut earlier) = (0, None);
        loop {
            if let Some(until) = self.blocked_until.get() {
                return Err(Failure::Permanent(self.rate_limited(until.saturating_sub(executor::now()))));
            }
            // What failed may have come from a cache.
            let max_age = if attempt == 0 { request.max_age } else { MaxAge::Fresh };
            let outcome = match self.follow(request, max_age).await {
                Ok(response) => read(response).await,
                Err(failure) => Err(failure),
            };
            attempt += 1;
            let (wait, failure) = match outcome {
                Ok(value) => return Ok(value),
                // When retries use up the time, the forge's failure is the cause to report.
                Err(Failure::Permanent(fault)) if fault.is_out_of_time() => {
                    if earlier.is_some() {
                        self.limits.forget_timeout();
                    }
                    return Err(earlier.unwrap_or(Failure::Permanent(fault)));
                }
                Err(failure @ Failure::Permanent(_)) => return Err(failure),
                Err(failure @ Failure::RateLimited(RateLimit { wait, .. })) => (wait, failure),
                Err(failure) => (backoff(attempt), failure),
            };
            if attempt == attempts || !self.limits.has_time_for(wait) {
                let is_spent = matches!(failure, Failure::RateLimited(RateLimit { quota_spent: true, .. }));
                if is_spent && request.purpose == Purpose::Api {
                    self.blocked_until.get_or_init(|| executor::now() + wait);
                }
                return Err(failure);
            }
            earlier = Some(failure);
            executor::sleep(wait).await;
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
            let parsed = body.and_then(|body| parse(&body)).ok_or_else(|| self.unexpected_body(&response))?;
            Ok(Some((parsed, response.was_cached())))
        })
        .await
    }

    pub async fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<Option<T>, Fault> {
        Ok(self.document(request, |body| serde_json::from_slice(body).ok()).await?.map(|(value, _)| value))
    }

    /// The token as git and Git LFS send it.
    pub fn git_credentials(&self) -> Vec<(String, String)> {
        let basic = |token| format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{token}", self.forge.username)));
        self.token.iter().map(|token| ("authorization".to_owned(), basic(token))).collect()
    }

    /// Makes the host drop what it has cached for `request`. Nobody checks the new reply, so it must not be kept.
    pub async fn forget(&self, request: &Request) {
        let _ = self.follow(request, MaxAge::Never).await;
    }

    async fn follow(&self, request: &Request, max_age: MaxAge) -> Result<Response, Failure> {
        let mut address = request.address.clone();
        let mut by_cached_redirect = false;
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self.send(request, &address, max_age).await?;
            if response.status == 200 {
                return Ok(response);
            }
            if !matches!(response.status, 301 | 302 | 303 | 307 | 308) {
                if by_cached_redirect {
                    return Err(Failure::Transient(self.unavailable("sent a link that has expired. Try again.")));
                }
                return self.refusal(request, &mut response).await.map_or(Ok(response), Err);
            }
            by_cached_redirect |= response.was_cached();
            let failure = if by_cached_redirect { Failure::Transient } else { Failure::Permanent };
            address = self.redirect(request, &address, &response).map_err(failure)?;
            response.discard().await;
        }
        Err(Failure::Permanent(self.unavailable("redirects without end. Have the operator check its URL.")))
    }

    async fn send(&self, request: &Request, address: &Address, max_age: MaxAge) -> Result<Response, Failure> {
        let read_ahead = if request.purpose == Purpose::Archive { ", read-ahead" } else { "" };
        let mut headers = vec![
            ("accept", request.accept.to_owned()),
            ("cache-control", format!("{}{read_ahead}", max_age.directive())),
        ];
        if request.purpose == Purpose::Git {
            // Some servers speak git's protocol only to a client whose name starts so.
            headers
                .extend([("user-agent", format!("git/2.0 ({USER_AGENT})")), ("git-protocol", "version=2".to_owned())]);
        } else {
            headers.push(("user-agent", USER_AGENT.to_owned()));
        }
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

        let mut timeouts =
            Timeouts { silence: MAX_SILENCE.min(self.limits.time / 3), deadline: self.limits.deadline() };
        match request.purpose {
            Purpose::Optional => timeouts.deadline = timeouts.deadline.min(executor::now() + OPTIONAL_TIME),
            Purpose::Archive => timeouts.silence = self.limits.time,
            Purpose::Api | Purpose::Download | Purpose::Git => {}
        }
        self.limits.requests.fetch_add(1, Relaxed);
        let body = request.body.as_ref().map(|(_, body)| body.as_str());
        let response = exchange::send(address, &headers, body, timeouts).await.map_err(|cause| self.broken(cause))?;
        self.limits.requests.fetch_sub(response.was_cached().into(), Relaxed);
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
        } else if request.purpose == Purpose::Git {
            // As for git itself, only the first request may find that a repository has moved.
            if request.body.is_some() || self.project_advertised_at(&target).is_none() {
                return Err(self.unavailable(&format!(
                    "redirected out of its repositories, to a page on {}: a sign-in page, perhaps. Have the operator \
                     check its URL, the token and any proxy.",
                    target.origin
                )));
            }
        } else if target.below(&self.forge.api).is_none() {
            return Err(self.unavailable(&format!(
                "redirected out of its API, to a page on {}: a sign-in page, perhaps. Have the operator check the \
                 forge's URL, the token and any proxy.",
                target.origin
            )));
        }
        Ok(target)
    }

    /// The project of this forge that tells what it offers to git at this address.
    pub fn project_advertised_at<'a>(&self, address: &'a Address) -> Option<&'a str> {
        let path = self.forge.project_at(address.path().strip_suffix("/info/refs")?)?;
        (address.origin == self.forge.web.origin && is_project_path(self.forge.kind, path)).then_some(path)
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
    async fn refusal(&self, request: &Request, response: &mut Response) -> Option<Failure> {
        if let Some(rate_limit) = RateLimit::read(response).await {
            return Some(Failure::RateLimited(rate_limit));
        }
        let status = response.status;
        let failed = || self.unavailable(&format!("failed (HTTP {status}). Try again later."));
        Some(match status {
            400 | 404 | 406 | 409 | 410 | 414 | 422 => return None,
            // Whether git is refused, and how, decides whether the API is worth asking.
            401 | 403 | 405 if request.purpose == Purpose::Git => return None,
            401 | 403 => Failure::Permanent(self.unauthorized(status)),
            202 | 408 => Failure::Transient(failed()),
            500.. => Failure::ServerError(failed()),
            _ => Failure::Permanent(self.unavailable(&format!("gave an unexpected answer (HTTP {status})."))),
        })
    }

    pub fn unauthorized(&self, status: u16) -> Fault {
        let message = format!("{} refused access (HTTP {status}). {}", self.forge.web, self.token_advice);
        Fault::new(FaultKind::Unauthorized, message)
    }

    pub fn no_project(&self, path: &str) -> Fault {
        let (forge, advice) = (&self.forge.web, &self.token_advice);
        let path = if path.is_empty() { "at that address" } else { path };
        Fault::new(
            FaultKind::ProjectNotFound,
            format!("{forge} has no project {path}, or hides it. Check the name. {advice}"),
        )
    }

    pub fn rate_limited(&self, wait: Duration) -> Fault {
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
    pub fn unexpected_body(&self, response: &Response) -> Failure {
        if response.is_web_page() {
            let expected = match self.forge.kind {
                Some(Kind::GitLab) => "GitLab's API",
                Some(Kind::GitHub) => "GitHub's API",
                Some(Kind::Gitea) => "Gitea's API",
                None => "a git server",
            };
            return Failure::Permanent(self.unavailable(&format!(
                "answered with a web page, such as a proxy's sign-in page, not as {expected}. Have the operator \
                 check the forge's URL and any proxy."
            )));
        }
        self.garbled()
    }

    pub fn garbled(&self) -> Failure {
        Failure::Transient(self.unavailable("sent an answer that is wrong or cut short. Try again."))
    }

    pub fn broken(&self, cause: impl Into<TransportError>) -> Failure {
        let transient = |predicate| Failure::Transient(self.unavailable(predicate));
        let permanent = |predicate| Failure::Permanent(self.unavailable(predicate));
        match cause.into() {
            TransportError::TimedOut if executor::now() >= self.limits.deadline() => {
                Failure::Permanent(self.limits.out_of_time())
            }
            TransportError::TimedOut
            | TransportError::Host(ErrorCode::ConnectionTimeout | ErrorCode::ConnectionReadTimeout) => {
                transient("did not answer in time. Try again later, or ask for less at once.")
            }
            TransportError::CutShort => transient("broke off its answer. Try again."),
            TransportError::Unsendable => permanent("cannot be asked for that: it does not fit in an HTTP request."),
            TransportError::Host(ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited) => {
                permanent("is out of this runtime's bounds. Have the operator allow outgoing requests to it.")
            }
            TransportError::Host(
                ErrorCode::TlsCertificateError | ErrorCode::TlsProtocolError | ErrorCode::TlsAlertReceived(_),
            ) => permanent(
                "could not be reached securely. Have the operator check that its certificate is trusted here, or name \
                 it in GIT_SSL_CAINFO, which must be a readable PEM file.",
            ),
            TransportError::Host(_) => {
                transient("could not be reached. Try again later, or have the operator check its URL and any proxy.")
            }
        }
    }
}

impl Failure {
    /// For a failure that will not be tried again.
    pub fn into_fault(self, client: &Client) -> Fault {
        match self {
            Self::Transient(fault) | Self::ServerError(fault) | Self::Permanent(fault) => fault,
            Self::RateLimited(rate_limit) => client.rate_limited(rate_limit.wait),
        }
    }
}

/// Doubles each time, give or take a half. The clock's low digits are random enough to keep
/// callers out of step.
fn backoff(attempt: u32) -> Duration {
    let jitter = (executor::now().as_micros() as u32).wrapping_mul(2_654_435_761) >> 22;
    FIRST_BACKOFF * (1 << (attempt - 1)) * (512 + jitter) / 1024
}
