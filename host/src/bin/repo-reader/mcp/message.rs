//! Checks a client's message before rmcp gets it. rmcp takes a request with wrong params for one of
//! some other method, and would answer that there is no such method.

use repo_reader_protocol::mcp::{Frame, RpcError};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonObject};
use serde_json::{Value, json};

/// rmcp holds a tool's arguments as a JSON object. The core also takes a string that holds one, and
/// numbers such as 1e400, and words its own refusals. So what rmcp cannot hold is quoted, as the
/// only field of an object, under this name.
const QUOTED: &str = "$arguments";

/// The message, as rmcp's own type.
pub fn parse(frame: &Frame) -> Result<ClientJsonRpcMessage, RpcError> {
    let (request, id) = match (frame.method.as_str(), frame.id) {
        ("initialize", Some(id)) => (ClientRequest::InitializeRequest(from_json(frame.text())?), id),
        ("tools/call", Some(id)) => {
            let call = from_json(frame.text()).or_else(|_| from_json(&with_quoted_arguments(frame)?))?;
            (ClientRequest::CallToolRequest(call), id)
        }
        _ => return from_json(frame.text()),
    };
    Ok(ClientJsonRpcMessage::request(request, from_json(id.get())?))
}

/// The text of the message, for rmcp's HTTP service, which parses it itself.
pub fn checked(frame: &Frame) -> Result<String, RpcError> {
    let is_checked = frame.id.is_some() && matches!(frame.method.as_str(), "initialize" | "tools/call");
    Ok(if is_checked { json!(parse(frame)?).to_string() } else { frame.text().to_owned() })
}

fn with_quoted_arguments(frame: &Frame) -> Result<String, RpcError> {
    let mut text = frame.text().to_owned();
    if let Some(range) = frame.arguments()? {
        let arguments = &text[range.clone()];
        let object = if arguments == "null" { json!({}) } else { json!({ QUOTED: arguments }) };
        text.replace_range(range, &object.to_string());
    }
    Ok(text)
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, RpcError> {
    serde_json::from_str(text).map_err(|error| RpcError::invalid_params(&format!("The params are wrong: {error}.")))
}

/// The JSON text of the arguments in a parsed call.
pub fn arguments(parsed: JsonObject) -> Vec<u8> {
    match parsed.get(QUOTED) {
        Some(Value::String(text)) if parsed.len() == 1 => text.clone(),
        _ => Value::Object(parsed).to_string(),
    }
    .into_bytes()
}
