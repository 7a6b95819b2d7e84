//! MCP without sessions, for hosts that cannot run an SDK, and the framing that all servers share.

mod endpoint;
mod frame;
mod version;

pub(crate) use endpoint::route;
pub use endpoint::{Reply, call_on_streams, call_result, check_version};
pub use frame::{Frame, RpcError};

/// The key in a result's `_meta` under which a server names itself, from 2026-07-28 on.
pub const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// How long a client may keep the tool list, which changes only when the server is restarted.
pub const TOOL_LIST_TTL_MS: u64 = 300_000;
