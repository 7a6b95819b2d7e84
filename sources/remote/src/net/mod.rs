//! HTTP for one call: a few requests at once, within the call's time, retried where that may help.

mod client;
mod exchange;
mod request;
pub mod tasks;
mod throttle;

pub use client::{Allowance, Client, Failure};
pub use exchange::Response;
pub use request::{Keep, Purpose, Request, encode};
