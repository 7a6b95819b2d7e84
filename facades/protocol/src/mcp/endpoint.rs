//! The methods of a tools-only server.

use serde_json::{Value, json};

use super::frame::{Frame, Params, RpcError};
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

/// Checks a request's protocol version, and the headers that go with it. True in the era
/// without `initialize`.
pub fn check_version(head: &Head, frame: &Frame) -> Result<bool, RpcError> {
    version::is_handshake_free(Some(head), &frame.method, &frame.params()?)
}

/// What a `tools/call` on standard streams asks for. Any other message gives none.
pub fn call_on_streams(catalog: &Catalog, frame: &Frame) -> Result<Option<(String, Vec<u8>, Reply)>, RpcError> {
    let Some(id) = frame.id.filter(|_| frame.method == "tools/call") else { return Ok(None) };
    let params = frame.params()?;
    let handshake_free = version::is_handshake_free(None, &frame.method, &params)?;
    let (tool, arguments) = tool_call(catalog, params).map_err(|(_, error)| error)?;
    Ok(Some((tool, arguments, Reply { id: id.get().to_owned(), handshake_free })))
}

fn tool_call(catalog: &Catalog, params: Params) -> Result<(String, Vec<u8>), (u16, RpcError)> {
    let arguments = params.arguments();
    let tool = params.name.ok_or_else(|| (400, RpcError::no_tool_name()))?;
    catalog.check_tool(&tool).map_err(|message| (200, RpcError::invalid_params(&message)))?;
    Ok((tool, arguments))
}

/// The whole JSON-RPC message that answers a `tools/call`.
pub fn call_result(catalog: &Catalog, reply: &Reply, answer: Answer) -> String {
    let shaped = catalog.tool_result(answer);
    let mut others = json!({ "isError": shaped.is_error });
    if let Some(structured) = shaped.structured_content {
        others["structuredContent"] = structured;
    }
    let others = stamped(catalog, reply, others).to_string();
    let mut message = String::with_capacity(shaped.text.len() + shaped.text.len() / 4 + others.len() + 128);
    message.extend([r#"{"jsonrpc":"2.0","id":"#, &reply.id, r#","result":{"content":[{"type":"text","text":"#]);
    push_quoted(&mut message, &shaped.text);
    message.extend(["}],", &others[1..], "}"]);
    message
}

/// A JSON answer is most of its message and holds no control character, which allows a faster way.
fn push_quoted(message: &mut String, text: &str) {
    if text.bytes().fold(u8::MAX, u8::min) < b' ' {
        return message.push_str(&Value::from(text).to_string());
    }
    message.push('"');
    let mut start = 0;
    for special in memchr::memchr2_iter(b'"', b'\\', text.as_bytes()) {
        message.push_str(&text[start..special]);
        message.push('\\');
        start = special;
    }
    message.extend([&text[start..], "\""]);
}

fn dispatch(
    catalog: &Catalog,
    head: &Head,
    frame: &Frame,
    id: &str,
    credentials: Credentials,
) -> Result<Step, (u16, RpcError)> {
    let params = frame.params().map_err(|error| (400, error))?;
    let handshake_free =
        version::is_handshake_free(Some(head), &frame.method, &params).map_err(|error| (400, error))?;
    let reply = Reply { id: id.to_owned(), handshake_free };
    let capabilities = json!({ "tools": {} });
    let result = match (frame.method.as_str(), handshake_free) {
        ("tools/call", _) => {
            let (tool, arguments) = tool_call(catalog, params)?;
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
    let result = stamped(catalog, &reply, result);
    Ok(Step::Respond(Response::json(200, format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#))))
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = json!(TOOL_LIST_TTL_MS);
    result["cacheScope"] = json!("private");
    result
}

/// Without a handshake, each result names the server.
fn stamped(catalog: &Catalog, reply: &Reply, mut result: Value) -> Value {
    if reply.handshake_free {
        result["resultType"] = json!("complete");
        result["_meta"] = json!({ SERVER_INFO_KEY: catalog.server_info() });
    }
    result
}
