//! Checks a client's message before rmcp gets it. rmcp takes a request with wrong params for one of
//! some other method, and would answer that there is no such method.

use std::borrow::Cow;

use repo_reader_protocol::mcp::{Frame, RpcError};
use rmcp::model::{CallToolRequest, InitializeRequest, JsonObject};
use serde_json::{Value, json};

/// rmcp holds a tool's arguments as a JSON object. The core also takes a string that holds one, and
/// numbers such as 1e400, and words its own refusals. So what rmcp cannot hold is quoted, as the
/// only field of an object, under this name.
const QUOTED: &str = "$arguments";

/// The text of the message, as rmcp can parse it.
pub fn checked<'a>(frame: &Frame<'a>) -> Result<Cow<'a, str>, RpcError> {
    let mut text = Cow::Borrowed(frame.text());
    match frame.method.as_str() {
        _ if frame.id.is_none() => {}
        "initialize" => _ = parse::<InitializeRequest>(&text)?,
        "tools/call" if parse::<CallToolRequest>(&text).is_err() => {
            if let Some(arguments) = frame.arguments()? {
                let value = match &frame.text()[arguments.clone()] {
                    "null" => json!({}),
                    other => json!({ QUOTED: other }),
                };
                let mut quoted = frame.text().to_owned();
                quoted.replace_range(arguments, &value.to_string());
                text = quoted.into();
            }
            parse::<CallToolRequest>(&text)?;
        }
        _ => {}
    }
    Ok(text)
}

pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, RpcError> {
    serde_json::from_str(text).map_err(|error| RpcError::invalid_params(&format!("The params are wrong: {error}.")))
}

/// The JSON text of the arguments that rmcp parsed from a [`checked`] message.
pub fn arguments(parsed: JsonObject) -> Vec<u8> {
    match parsed.get(QUOTED) {
        Some(Value::String(text)) if parsed.len() == 1 => text.clone(),
        _ => Value::Object(parsed).to_string(),
    }
    .into_bytes()
}
