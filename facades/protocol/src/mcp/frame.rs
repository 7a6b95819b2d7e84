//! One JSON-RPC message. A tool's arguments stay unparsed, so that the core alone judges them.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// A batch's answers are all held until the last is ready, so there must be few.
const MAX_BATCH_MESSAGES: usize = 32;

/// A message from a client.
#[derive(Deserialize)]
pub struct Frame<'a> {
    jsonrpc: Option<String>,
    /// As JSON. A notification has none.
    #[serde(borrow, default, deserialize_with = "present")]
    pub id: Option<&'a RawValue>,
    /// A response has none.
    pub method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// The parameters that a tools-only server looks at.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Params<'a> {
    pub name: Option<String>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    pub protocol_version: Option<String>,
    pub capabilities: Value,
    #[serde(borrow)]
    pub request_id: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

/// Tells a null from a field that is absent.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// The messages in a body, and whether they came as a batch.
pub fn split_batch(body: &[u8], takes_batches: bool) -> Result<(Vec<&str>, bool), RpcError> {
    let text = str::from_utf8(body).map_err(not_json)?.trim_start_matches('\u{feff}').trim_ascii();
    if !text.starts_with('[') {
        return Ok((vec![text], false));
    }
    let messages: Vec<&RawValue> = serde_json::from_str(text).map_err(not_json)?;
    if !takes_batches {
        return Err(RpcError::invalid_request("This version of MCP has no batches. Send one message at a time."));
    }
    if !(1..=MAX_BATCH_MESSAGES).contains(&messages.len()) {
        return Err(RpcError::invalid_request(&format!("A batch must hold 1 to {MAX_BATCH_MESSAGES} messages.")));
    }
    Ok((messages.into_iter().map(RawValue::get).collect(), true))
}

fn not_json(cause: impl std::fmt::Display) -> RpcError {
    RpcError::new(-32700, format!("This is not JSON: {cause}."))
}

impl<'a> Frame<'a> {
    /// Checks the envelope. The error is the whole JSON-RPC message to send back.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let invalid = |message: &str, id| RpcError::invalid_request(message).to_json(id);
        let frame: Self = match serde_json::from_str(text) {
            // Serde would also take an array for the fields in their order.
            Ok(frame) if text.starts_with('{') => frame,
            Err(error) if !error.is_data() => return Err(not_json(error).to_json(None)),
            _ => return Err(invalid("This is not a JSON-RPC message: an object with jsonrpc, id and method.", None)),
        };
        if frame.method.is_none() && (frame.result.is_some() || frame.error.is_some()) {
            return Ok(frame);
        }
        if frame.id.is_some_and(|id| !id.get().starts_with('"') && id.get().parse::<i64>().is_err()) {
            return Err(invalid("A request's id must be a string or an integer.", None));
        }
        if frame.jsonrpc.as_deref() != Some("2.0") || frame.method.is_none() {
            return Err(invalid("A request needs a method, and \"jsonrpc\": \"2.0\".", frame.id));
        }
        Ok(frame)
    }

    pub fn params(&self) -> Result<Params<'a>, RpcError> {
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
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(Box::new(data)), ..self }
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
