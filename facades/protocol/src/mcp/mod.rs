//! MCP for a server that has only tools. Nothing is kept between messages: what a server must
//! remember reaches it as a [`Notice`](crate::Notice).

mod endpoint;
mod frame;
mod version;

pub use endpoint::Endpoint;
pub use frame::RpcError;
