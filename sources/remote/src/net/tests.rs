//! What is read from a response's headers, and the scripted responses that other tests use too.

use std::sync::Arc;
use std::time::Duration;

use super::exchange::{Timeouts, send};
use super::rate_limit::RateLimit;
use super::{CallLimits, Client, Response, block_on};
use crate::{Address, Settings};

pub fn response(status: u16, headers: &[(&str, &str)], body: &[u8]) -> Response {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let reply = wasip2::Reply { status, headers, body: body.to_vec() };
    wasip2::serve(move |_| reply.clone());
    let (address, time) = (Address::parse("https://forge.test/").unwrap(), Duration::from_secs(30));
    block_on(send(&address, &[], None, Timeouts { silence: time, deadline: time })).ok().unwrap()
}

/// For a forge of this kind, such as `GITHUB`.
pub fn settings(kind: &str) -> Settings {
    Settings::from_variables(&[(format!("REPO_READER_{kind}_URL"), "https://forge.test".into())]).unwrap()
}

pub fn client() -> Client {
    let limits = Arc::new(CallLimits::starting_now(Duration::from_secs(30), 50));
    Client::new(settings("GITEA").forges()[0].clone(), None, String::new(), limits)
}

#[test]
fn a_rate_limit_is_told_from_other_refusals_and_gives_its_wait() {
    let read = |status, headers: &[(&str, &str)], body: &str| {
        let limit = block_on(RateLimit::read(&mut response(status, headers, body.as_bytes())));
        limit.map(|limit| (limit.wait.as_secs(), limit.quota_spent))
    };
    let date = ("Date", "Thu, 01 Jan 1970 00:16:40 GMT");
    assert_eq!(read(429, &[], ""), Some((60, false)));
    assert_eq!(read(503, &[("Retry-After", " 7 ")], ""), Some((7, false)));
    assert_eq!(read(429, &[date, ("retry-after", "Thu, 01 Jan 1970 00:17:00 GMT")], ""), Some((20, false)));
    assert_eq!(read(403, &[date, ("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1090")], ""), Some((90, true)));
    assert_eq!(read(429, &[date, ("ratelimit-remaining", "0"), ("ratelimit-reset", "5")], ""), Some((1, true)));
    assert_eq!(read(429, &[("retry-after", "99999999999")], ""), Some((86_400, false)));
    assert_eq!(read(403, &[], "You have exceeded a secondary Rate Limit"), Some((60, false)));
    assert_eq!([read(403, &[("x-ratelimit-remaining", "9")], "Forbidden"), read(503, &[], "rate limit")], [None, None]);
}

#[test]
fn a_body_shorter_than_its_stated_length_is_an_error_unless_it_was_compressed() {
    let whole = |headers: &[(&str, &str)], limit| block_on(response(200, headers, b"four").whole(limit)).ok();
    assert_eq!(whole(&[("content-length", "4")], 4), Some(Some(b"four".to_vec())));
    assert_eq!(whole(&[], 3), Some(None));
    assert_eq!(whole(&[("content-length", "5")], 9), None);
    assert_eq!(whole(&[("content-length", "5"), ("content-encoding", "gzip")], 9), Some(Some(b"four".to_vec())));
}
