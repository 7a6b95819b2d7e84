//! The methods of a tools-only server.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::frame::{Frame, RpcError, split_batch};
use super::version;
use crate::message::quoted;
use crate::plan::Pass;
use crate::{Call, Catalog, Credentials, Head, Notice, Response};

/// How long a client may keep the tool list, which changes only when the server is restarted.
const TOOL_LIST_TTL_MS: u64 = 300_000;

/// The MCP endpoint, for one request.
pub struct Endpoint<'a> {
    pub catalog: &'a Catalog,
    /// Standard streams have none.
    pub head: Option<&'a Head>,
    pub credentials: Credentials,
    pub pass: &'a mut Pass,
}

impl Endpoint<'_> {
    /// Answers one message, or a batch of them. The body is empty if nothing in it gets a reply.
    pub fn respond(&mut self, body: &[u8]) -> Response {
        let reply = match split_batch(body, version::takes_batches(self.head)) {
            Err(error) => Some((400, error.to_json(None))),
            Ok((messages, false)) => self.reply(messages[0]),
            Ok((messages, true)) => {
                let replies: Vec<_> = messages.into_iter().filter_map(|text| Some(self.reply(text)?.1)).collect();
                (!replies.is_empty()).then(|| (200, format!("[{}]", replies.join(","))))
            }
        };
        reply.map_or(Response::empty(202), |(status, body)| Response::json(status, body))
    }

    /// The HTTP status and the JSON-RPC message. Notifications, responses and cancelled calls get none.
    fn reply(&mut self, text: &str) -> Option<(u16, String)> {
        let frame = match Frame::parse(text) {
            Ok(frame) => frame,
            Err(reply) => return Some((400, reply)),
        };
        let (Some(method), Some(id)) = (&frame.method, frame.id) else {
            self.pass.plan.notices.extend(notice(&frame));
            return None;
        };
        Some(match self.result(&frame, method, id.get()) {
            Ok(result) => (200, format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{}}}"#, result?)),
            Err((status, error)) => (status, error.to_json(Some(id))),
        })
    }

    /// None for a call that has no answer.
    fn result(&mut self, frame: &Frame, method: &str, id: &str) -> Result<Option<Value>, (u16, RpcError)> {
        let (catalog, params) = (self.catalog, frame.params().map_err(|error| (400, error))?);
        let handshake_free = version::is_handshake_free(self.head, method, &params).map_err(|error| (400, error))?;
        let missing = |what: &str| (400, RpcError::invalid_params(&format!("{method} needs params.{what}")));
        let capabilities = json!({ "tools": {} });
        let mut result = match (method, handshake_free) {
            ("tools/call", _) => {
                let arguments = params.arguments.map_or("{}", RawValue::get).into();
                let tool = params.name.ok_or_else(|| missing("name. tools/list gives the names."))?;
                catalog.check_tool(&tool).map_err(|message| (200, RpcError::invalid_params(&message)))?;
                let call = Call { tool, arguments, credentials: self.credentials.clone(), id: Some(id.to_owned()) };
                let Some(answer) = self.pass.call(call) else { return Ok(None) };
                catalog.tool_result(answer)
            }
            ("tools/list", false) => json!({ "tools": catalog.mcp_tools() }),
            ("tools/list", true) => cacheable(json!({ "tools": catalog.mcp_tools() })),
            ("server/discover", true) => cacheable(json!({
                "supportedVersions": version::SUPPORTED,
                "capabilities": capabilities,
                "instructions": catalog.instructions,
            })),
            ("initialize", false) => {
                let requested = params.protocol_version.ok_or_else(|| missing("protocolVersion."))?;
                self.pass.plan.notices.push(Notice::Initialized(params.capabilities["roots"].is_object()));
                json!({
                    "protocolVersion": version::negotiate(&requested),
                    "capabilities": capabilities,
                    "serverInfo": server_info(),
                    "instructions": catalog.instructions,
                })
            }
            ("ping", false) => json!({}),
            _ => {
                let message = format!("There is no method {}. This server has only tools.", quoted(method));
                // To a client of the older era, a 404 would say that its session has ended.
                return Err((if handshake_free { 404 } else { 200 }, RpcError::new(-32601, message)));
            }
        };
        // Without a handshake, each result names the server.
        if handshake_free {
            result["resultType"] = json!("complete");
            result["_meta"] = json!({ "io.modelcontextprotocol/serverInfo": server_info() });
        }
        Ok(Some(result))
    }
}

/// What a notification or a response tells the server. The only request that a server sends is `roots/list`.
fn notice(frame: &Frame) -> Option<Notice> {
    match frame.method.as_deref() {
        Some("notifications/cancelled") => Some(Notice::Cancelled(frame.params().ok()?.request_id?.to_string())),
        Some("notifications/roots/list_changed") => Some(Notice::RootsChanged),
        Some(_) => None,
        None => {
            let result: Value = serde_json::from_str(frame.result.map_or("", RawValue::get)).unwrap_or_default();
            let uris = result["roots"].as_array().into_iter().flatten().filter_map(|root| root["uri"].as_str());
            Some(Notice::Roots((frame.id?.to_string(), uris.map(str::to_owned).collect())))
        }
    }
}

fn server_info() -> Value {
    json!({ "name": "repo-reader", "version": env!("CARGO_PKG_VERSION") })
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = json!(TOOL_LIST_TTL_MS);
    result["cacheScope"] = json!("private");
    result
}
