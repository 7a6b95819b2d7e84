//! From the bytes of a call's arguments to a tool's own fields.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::field::{Declared, FORMAT, text};
use super::fields::Fields;
use super::names::same_name;
use crate::error::{Code, Result, echo};
use crate::render::Format;
use crate::settings::{Limits, Settings};
use crate::text::decode_whole;

const ENVELOPE: &[Declared] = &[text("").named("tool"), text("").named("description"), text("").named("parameters")];

/// The request's text, however it was saved.
pub fn decode<'a>(arguments: &'a [u8], limits: &Limits) -> Result<Cow<'a, str>> {
    if arguments.len() > limits.request_bytes {
        let limit = limits.request_bytes;
        return Code::LimitExceeded
            .fail(format!("The request is over the limit of {limit} bytes. Ask for less at once."));
    }
    let text = decode_whole(arguments)
        .map_err(|_| Code::InvalidRequest.error("The request is not text. Send a JSON object in UTF-8."))?;
    // Some clients encode the arguments twice.
    Ok(serde_json::from_str::<String>(&text).map_or(text, Cow::Owned))
}

/// The `known` fields of the tool `name`.
pub fn top_level<'a>(
    text: &'a str,
    name: &str,
    known: &'static [Declared],
    settings: &'a Settings,
) -> Result<Fields<'a>> {
    let (named_tool, fields) = unwrap_envelope(text, known, settings)?;
    if let Some(other) = named_tool.filter(|other| !same_name(name, other)).as_deref().map(echo) {
        return Code::InvalidRequest.fail(format!("The request is for the tool '{other}', but {name} was called."));
    }
    fields.check().map(|()| fields)
}

/// The format that a request asks for, however wrong the rest of it is.
pub fn wanted_format(arguments: &[u8], settings: &Settings) -> Result<Format> {
    let text = decode(arguments, &settings.limits)?;
    (FORMAT.read)(unwrap_envelope(&text, const { &[FORMAT.named("format")] }, settings)?.1.get("format"))
}

/// The fields, and the tool that an envelope around them names.
fn unwrap_envelope<'a>(
    text: &'a str,
    known: &'static [Declared],
    settings: &'a Settings,
) -> Result<(Option<String>, Fields<'a>)> {
    let object = parse_json(if text.trim().is_empty() { "{}" } else { text }, &settings.limits)?;
    let (fields, envelope) = (Fields::parse(object, known, settings)?, Fields::parse(object, ENVELOPE, settings)?);
    match envelope.get("parameters").value.filter(|_| envelope.check().is_ok()) {
        Some(parameters) => Ok((envelope.get("tool").text()?, Fields::parse(parameters, known, settings)?)),
        None => Ok((None, fields)),
    }
}

/// Checks JSON text without building a tree, which could take many times its size.
pub fn parse_json<'a>(text: &'a str, limits: &Limits) -> Result<&'a RawValue> {
    if nests_deeper(text, limits.request_depth) {
        let limit = limits.request_depth;
        return Code::LimitExceeded
            .fail(format!("The request is nested deeper than the limit of {limit}. Flatten it."));
    }
    serde_json::from_str(text).map_err(|error| {
        Code::InvalidRequest.error(format!("The request is not valid JSON: {error}. Send one JSON object."))
    })
}

fn nests_deeper(text: &str, limit: usize) -> bool {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limit {
            return true;
        }
    }
    false
}
