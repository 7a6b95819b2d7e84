//! MCP without sessions, for hosts that cannot run an SDK, and the framing that all servers share.

mod endpoint;
mod frame;
mod version;

pub use endpoint::{Handling, Reply, SERVER_INFO_KEY, TOOL_LIST_TTL_MS, call_result, check_version, handle};
pub use frame::{Frame, RpcError};
