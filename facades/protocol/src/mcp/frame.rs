//! One JSON-RPC message. A tool's arguments stay unparsed, so that the core alone judges them.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// A message from a client.
pub struct Frame<'a> {
    text: &'a str,
    /// A request's id, as JSON. Notifications and responses, which get no reply, have none.
    pub id: Option<&'a RawValue>,
    /// Empty in a response.
    pub method: String,
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<String>,
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// The parameters that a tools-only server looks at.
#[derive(Default, Deserialize)]
pub(super) struct Params<'a> {
    pub(super) name: Option<String>,
    #[serde(borrow, default, deserialize_with = "present")]
    pub(super) arguments: Option<&'a RawValue>,
    #[serde(rename = "protocolVersion")]
    pub(super) protocol_version: Option<String>,
    #[serde(rename = "_meta", default)]
    pub(super) meta: Value,
}

/// Tells a null from a field that is absent.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl<'a> Frame<'a> {
    /// Checks the envelope. The error is the whole JSON-RPC message to send back.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let not_json = |cause: &dyn std::fmt::Display| RpcError::new(-32700, format!("This is not JSON: {cause}."));
        let text = str::from_utf8(bytes).map_err(|error| not_json(&error).to_json(None))?;
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        let invalid = |message: &str, id| RpcError::invalid_request(message).to_json(id);
        if text.starts_with('[') {
            return Err(invalid("Batches are not supported. Send one JSON-RPC message at a time.", None));
        }
        let envelope: Envelope = serde_json::from_str(text).map_err(|error| match error.is_data() {
            true => invalid("This is not a JSON-RPC message: an object with jsonrpc, id, method and params.", None),
            false => not_json(&error).to_json(None),
        })?;
        if envelope.method.is_none() && (envelope.result.is_some() || envelope.error.is_some()) {
            return Ok(Self { text, id: None, method: String::new(), params: None });
        }
        let id = envelope.id;
        if id.is_some_and(|id| !id.get().starts_with('"') && id.get().parse::<i64>().is_err()) {
            return Err(invalid("A request's id must be a string or an integer.", None));
        }
        match (envelope.jsonrpc.as_deref(), envelope.method) {
            (Some("2.0"), Some(method)) => Ok(Self { text, id, method, params: envelope.params }),
            _ => Err(invalid("A request needs a method, and \"jsonrpc\": \"2.0\".", id)),
        }
    }

    /// The message, without the space around it.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Where in [`text`](Self::text) the arguments of a `tools/call` are.
    pub fn arguments(&self) -> Result<Option<Range<usize>>, RpcError> {
        let params = self.params()?;
        params.name.ok_or_else(RpcError::no_tool_name)?;
        Ok(params.arguments.map(RawValue::get).map(|arguments| {
            // A borrowed raw value is a slice of the text that it was parsed from.
            let start = arguments.as_ptr().addr() - self.text.as_ptr().addr();
            start..start + arguments.len()
        }))
    }

    pub(super) fn params(&self) -> Result<Params<'a>, RpcError> {
        let Some(params) = self.params.map(RawValue::get) else { return Ok(Params::default()) };
        let parsed = params.starts_with('{').then(|| serde_json::from_str(params).ok());
        parsed.flatten().ok_or_else(|| RpcError::invalid_params("params must be an object, and a name in it a string."))
    }
}

/// A JSON-RPC error.
#[derive(Debug, Serialize)]
pub struct RpcError {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<Value>>,
}

impl RpcError {
    pub(super) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub(super) fn with_data(self, data: Value) -> Self {
        Self { data: Some(Box::new(data)), ..self }
    }

    pub(super) fn no_tool_name() -> Self {
        Self::invalid_params("tools/call needs params.name. tools/list gives the names.")
    }

    /// Error -32600.
    pub fn invalid_request(message: &str) -> Self {
        Self::new(-32600, message)
    }

    /// Error -32602.
    pub fn invalid_params(message: &str) -> Self {
        Self::new(-32602, message)
    }

    /// The whole message. MCP leaves out an id that is unknown.
    pub fn to_json(&self, id: Option<&RawValue>) -> String {
        let id = id.map(|id| format!("\"id\":{id},")).unwrap_or_default();
        format!(r#"{{"jsonrpc":"2.0",{id}"error":{}}}"#, serde_json::json!(self))
    }
}
