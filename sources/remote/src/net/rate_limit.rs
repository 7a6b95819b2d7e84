//! Reads a rate limit, and how long to wait, from a forge's response.

use std::time::{Duration, UNIX_EPOCH};

use wasip2::clocks::wall_clock;

use super::exchange::Response;

/// What GitHub asks for when it names no time.
pub const UNSTATED_WAIT: Duration = Duration::from_secs(60);
const MAX_WAIT: u64 = 24 * 60 * 60;

pub struct RateLimit {
    pub wait: Duration,
    /// The whole quota is spent, so no other request would fare better.
    pub quota_spent: bool,
}

impl RateLimit {
    /// None if the response is not about a rate limit.
    pub async fn read(response: &mut Response) -> Option<Self> {
        let header = |name: &str| response.number(&format!("x-{name}")).or_else(|| response.number(name));
        let quota_spent = header("ratelimit-remaining") == Some(0);
        let until_reset = header("ratelimit-reset").filter(|_| quota_spent).map(|reset| seconds_until(reset, response));
        let stated = retry_after(response);
        let limited = match response.status {
            429 => true,
            503 => stated.is_some(),
            403 => stated.is_some() || quota_spent || mentions_rate_limit(response).await,
            _ => false,
        };
        let seconds = stated.or(until_reset).unwrap_or(UNSTATED_WAIT.as_secs()).clamp(1, MAX_WAIT);
        limited.then_some(Self { wait: Duration::from_secs(seconds), quota_spent })
    }
}

fn retry_after(response: &Response) -> Option<u64> {
    response
        .number("retry-after")
        .or_else(|| Some(seconds_until(unix_time(response.header("retry-after")?)?, response)))
}

/// By the forge's own clock where it shows it, since ours may be off.
fn seconds_until(time: u64, response: &Response) -> u64 {
    time.saturating_sub(response.header("date").and_then(unix_time).unwrap_or_else(|| wall_clock::now().seconds))
}

fn unix_time(date: &str) -> Option<u64> {
    Some(httpdate::parse_http_date(date).ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

async fn mentions_rate_limit(response: &mut Response) -> bool {
    let body = response.whole(16 << 10).await.ok().flatten().unwrap_or_default();
    String::from_utf8_lossy(&body).to_ascii_lowercase().contains("rate limit")
}
