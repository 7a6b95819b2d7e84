//! HTTP for one call: a few requests at once, within the call's time, retried where that may help.

mod client;
mod exchange;
mod executor;
mod limits;
mod rate_limit;
mod request;
#[cfg(test)]
pub mod tests;

pub use client::{Client, Failure};
pub use exchange::Response;
pub use executor::{MAX_OPEN, Permit, block_on};
pub use limits::CallLimits;
pub use rate_limit::UNSTATED_WAIT;
pub use request::{MaxAge, Purpose, Request, encode};
