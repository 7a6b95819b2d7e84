//! Clients and checks for any product that is a server.

mod http;
pub mod official;
mod process;
pub mod routes;
mod stdio;

pub use http::{HttpClient, Reply};
pub use process::{Server, Usage, mcp_command, node};
pub use stdio::StdioClient;

/// The name of the tool that reads.
pub const READ: &str = "read_repository_files";
