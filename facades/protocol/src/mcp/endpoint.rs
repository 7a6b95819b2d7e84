//! The methods of a tools-only server.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::frame::{Frame, RpcError};
use super::version;
use crate::message::quoted;
use crate::{Answer, Catalog, Head, Response};

/// The key in a result's `_meta` under which a server names itself, from 2026-07-28 on.
pub const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// How long a client may keep the tool list, which changes only when the server is restarted.
pub const TOOL_LIST_TTL_MS: u64 = 300_000;

/// What it takes to answer an MCP request later.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The request's id, as JSON.
    pub id: String,
    /// The request is of 2026-07-28 or later.
    pub handshake_free: bool,
}

/// What to do about one message.
pub enum Handling {
    /// Send this. On standard streams send only its body, if it has one.
    Respond(Response),
    /// Run the tool, then send the [`call_result`].
    #[allow(missing_docs)]
    Call { tool: String, arguments: Vec<u8>, reply: Reply },
}

/// Decides a message. On standard streams it has no `head`.
pub fn handle(catalog: &Catalog, head: Option<&Head>, message: &[u8]) -> Handling {
    let frame = match Frame::parse(message) {
        Ok(frame) => frame,
        Err(message) => return Handling::Respond(Response::json(400, message)),
    };
    let Some(id) = frame.id else { return Handling::Respond(Response::empty(202)) };
    dispatch(catalog, head, &frame, id.get())
        .unwrap_or_else(|(status, error)| Handling::Respond(Response::json(status, error.to_json(Some(id)))))
}

/// Checks a request's protocol version, and the headers that go with it. True in the era
/// without `initialize`.
pub fn check_version(head: &Head, frame: &Frame) -> Result<bool, RpcError> {
    version::is_handshake_free(Some(head), &frame.method, &frame.params()?)
}

/// The whole JSON-RPC message that answers a `tools/call`.
pub fn call_result(catalog: &Catalog, reply: &Reply, answer: Answer) -> String {
    let shaped = catalog.tool_result(answer);
    let mut result = json!({ "content": [{ "type": "text", "text": shaped.text }], "isError": shaped.is_error });
    if let Some(structured) = shaped.structured_content {
        result["structuredContent"] = structured;
    }
    success(catalog, reply, result)
}

fn dispatch(catalog: &Catalog, head: Option<&Head>, frame: &Frame, id: &str) -> Result<Handling, (u16, RpcError)> {
    let params = frame.params().map_err(|error| (400, error))?;
    let handshake_free = version::is_handshake_free(head, &frame.method, &params).map_err(|error| (400, error))?;
    let reply = Reply { id: id.to_owned(), handshake_free };
    let capabilities = json!({ "tools": {} });
    let result = match (frame.method.as_str(), handshake_free) {
        ("tools/call", _) => {
            let arguments = params.arguments.map(RawValue::get).filter(|text| *text != "null").unwrap_or("{}").into();
            let tool = params.name.ok_or_else(|| (400, RpcError::no_tool_name()))?;
            catalog.check_tool(&tool).map_err(|message| (200, RpcError::invalid_params(&message)))?;
            return Ok(Handling::Call { tool, arguments, reply });
        }
        ("tools/list", false) => json!({ "tools": catalog.mcp_tools() }),
        ("tools/list", true) => cacheable(json!({ "tools": catalog.mcp_tools() })),
        ("server/discover", true) => cacheable(json!({
            "supportedVersions": version::SUPPORTED,
            "capabilities": capabilities,
            "instructions": catalog.instructions(),
        })),
        ("initialize", false) => json!({
            "protocolVersion": version::negotiate(params.protocol_version.as_deref().unwrap_or_default()),
            "capabilities": capabilities,
            "serverInfo": catalog.server_info(),
            "instructions": catalog.instructions(),
        }),
        ("ping", false) => json!({}),
        (method, _) => {
            let error =
                RpcError::new(-32601, format!("There is no method {}. This server has only tools.", quoted(method)));
            // To a client of the older era, a 404 says that its session has ended.
            return Err((if handshake_free { 404 } else { 200 }, error));
        }
    };
    Ok(Handling::Respond(Response::json(200, success(catalog, &reply, result))))
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = json!(TOOL_LIST_TTL_MS);
    result["cacheScope"] = json!("private");
    result
}

/// The message that carries a result. Without a handshake, each one names the server.
fn success(catalog: &Catalog, reply: &Reply, mut result: Value) -> String {
    if reply.handshake_free {
        result["resultType"] = json!("complete");
        result["_meta"] = json!({ SERVER_INFO_KEY: catalog.server_info() });
    }
    format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, reply.id)
}
