//! What every repo-reader server says over HTTP. Nothing here does I/O, so the native program, the
//! edge component and the npm package all run it.
//!
//! A server takes each request through up to three steps of a [`Router`]:
//!
//! 1. [`admit`](Router::admit) looks at the head, before any of the body is read.
//! 2. [`route`](Router::route) takes the body, and may ask for a tool to be run.
//! 3. [`finish`](Router::finish) turns the tool's answer into the response.

#![deny(missing_docs)]

mod catalog;
mod guard;
pub mod mcp;
mod message;
mod openapi;
mod policy;
mod router;

pub use catalog::{Catalog, ToolResult};
pub use message::{Head, Refusal, Response};
pub use policy::{Deployment, Policy};
pub use repo_reader_source::{Answer, Credentials, Outcome};
pub use router::{Admission, Call, Endpoint, Router, Step, misconfigured};
