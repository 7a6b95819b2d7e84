//! What every repo-reader server says, over HTTP and on standard streams. Nothing here does I/O, so the
//! native program, the edge component and the npm package all run it.
//!
//! A server takes each request through three steps of a [`Router`]:
//!
//! 1. [`admit`](Router::admit) looks at an HTTP request's head, before any of the body is read.
//! 2. [`plan`](Router::plan) takes the body, and says which tools to run.
//! 3. [`respond`](Router::respond) turns their answers into the response.

#![deny(missing_docs)]

mod catalog;
mod guard;
mod instructions;
mod mcp;
mod message;
mod openapi;
mod plan;
mod policy;
mod router;

pub use catalog::Catalog;
pub use instructions::Projects;
pub use message::{Head, Refusal, Response};
pub use plan::{Call, Notice, Plan};
pub use policy::{Deployment, Policy};
pub use repo_reader_source::{Answer, Credentials, Outcome};
pub use router::{Router, misconfigured};
