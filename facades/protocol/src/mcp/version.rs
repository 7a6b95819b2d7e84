//! Which era of the protocol a request speaks, and whether it keeps that era's rules.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::frame::{Params, RpcError};
use crate::Head;
use crate::message::quoted;

const HANDSHAKE_FREE: &str = "2026-07-28";
const NEWEST_WITH_HANDSHAKE: &str = "2025-11-25";
pub(super) const SUPPORTED: &[&str] =
    &["2024-11-05", "2025-03-26", "2025-06-18", NEWEST_WITH_HANDSHAKE, HANDSHAKE_FREE];

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// The version to answer `initialize` with.
pub(super) fn negotiate(requested: &str) -> &str {
    if has_handshake(requested) { requested } else { NEWEST_WITH_HANDSHAKE }
}

/// Batches went out with 2025-06-18, which is also when clients began to name their version in a header.
pub(super) fn takes_batches(head: Option<&Head>) -> bool {
    head.and_then(|head| head.header("mcp-protocol-version")).is_none_or(|version| version < "2025-06-18")
}

/// True for a request of the era without `initialize`. Standard streams have no `head`.
/// Over HTTP, every error here is a 400.
pub(super) fn is_handshake_free(head: Option<&Head>, method: &str, params: &Params) -> Result<bool, RpcError> {
    let in_header = head.and_then(|head| head.header("mcp-protocol-version"));
    let in_body = params.meta[VERSION_KEY].as_str();
    if in_body.is_none() && method != "server/discover" {
        match in_header {
            _ if method == "initialize" => return Ok(false),
            None => return Ok(false),
            Some(version) if has_handshake(version) => return Ok(false),
            Some(HANDSHAKE_FREE) => {}
            Some(version) => return Err(unsupported(version)),
        }
    }
    let Some(version) = in_body.filter(|_| params.meta[CAPABILITIES_KEY].is_object()) else {
        return Err(RpcError::invalid_params(&format!("params._meta needs {VERSION_KEY} and {CAPABILITIES_KEY}.")));
    };
    if head.is_some() {
        expect_header("MCP-Protocol-Version", in_header, version)?;
    }
    if has_handshake(version) {
        return Ok(method == "server/discover");
    }
    if version != HANDSHAKE_FREE {
        return Err(unsupported(version));
    }
    let Some(head) = head else { return Ok(true) };
    expect_header("Mcp-Method", head.header("mcp-method"), method)?;
    if let ("tools/call", Some(name)) = (method, &params.name) {
        expect_header("Mcp-Name", head.header("mcp-name").and_then(decode).as_deref(), name)?;
    }
    Ok(true)
}

fn has_handshake(version: &str) -> bool {
    version != HANDSHAKE_FREE && SUPPORTED.contains(&version)
}

fn unsupported(version: &str) -> RpcError {
    RpcError::new(-32022, "Unsupported protocol version.")
        .with_data(json!({ "supported": SUPPORTED, "requested": version }))
}

fn expect_header(name: &str, found: Option<&str>, expected: &str) -> Result<(), RpcError> {
    if found == Some(expected) {
        return Ok(());
    }
    Err(RpcError::new(-32020, format!("The {name} header must be {}, as in the body.", quoted(expected))))
}

fn decode(value: &str) -> Option<String> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
