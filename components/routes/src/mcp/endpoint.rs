//! The methods of a tools-only server.

use serde_json::{Value, json};

use super::frame::{Frame, RpcError};
use super::{SERVER_INFO_KEY, TOOL_LIST_TTL_MS, version};
use crate::message::quoted;
use crate::{Answer, Call, Catalog, Credentials, Head, Response, Step};

/// What it takes to answer an MCP request later.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The request's id, as JSON.
    pub id: String,
    /// The request is of 2026-07-28 or later.
    pub handshake_free: bool,
}

pub(crate) fn route(catalog: &Catalog, head: &Head, body: &[u8], credentials: Credentials) -> Step {
    let frame = match Frame::parse(body) {
        Ok(frame) => frame,
        Err(message) => return Step::Respond(Response::json(400, message)),
    };
    let Some(id) = frame.id else { return Step::Respond(Response::empty(202)) };
    dispatch(catalog, head, &frame, id.get(), credentials)
        .unwrap_or_else(|(status, error)| Step::Respond(Response::json(status, error.to_json(Some(id)))))
}

pub(crate) fn finish(catalog: &Catalog, reply: &Reply, answer: Answer) -> Response {
    let shaped = catalog.tool_result(answer);
    let mut result = json!({ "content": [{ "type": "text" }], "isError": shaped.is_error });
    // Moved in, because `json!` would copy it.
    result["content"][0]["text"] = Value::String(shaped.text);
    if let Some(structured) = shaped.structured_content {
        result["structuredContent"] = structured;
    }
    respond(catalog, reply, result)
}

fn dispatch(
    catalog: &Catalog,
    head: &Head,
    frame: &Frame,
    id: &str,
    credentials: Credentials,
) -> Result<Step, (u16, RpcError)> {
    let params = frame.params().map_err(|error| (400, error))?;
    let handshake_free = version::is_handshake_free(head, &frame.method, &params).map_err(|error| (400, error))?;
    let reply = Reply { id: id.to_owned(), handshake_free };
    let capabilities = json!({ "tools": {} });
    let result = match (frame.method.as_str(), handshake_free) {
        ("tools/call", _) => {
            let arguments = params.arguments();
            let tool = params.name.ok_or_else(|| (400, RpcError::no_tool_name()))?;
            catalog.check_tool(&tool).map_err(|message| (200, RpcError::invalid_params(&message)))?;
            return Ok(Step::Call(Call { tool, arguments, credentials, reply: Some(reply) }));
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
    Ok(Step::Respond(respond(catalog, &reply, result)))
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = json!(TOOL_LIST_TTL_MS);
    result["cacheScope"] = json!("private");
    result
}

fn respond(catalog: &Catalog, reply: &Reply, mut result: Value) -> Response {
    if reply.handshake_free {
        result["resultType"] = json!("complete");
        result["_meta"] = json!({ SERVER_INFO_KEY: catalog.server_info() });
    }
    Response::json(200, format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, reply.id))
}
