//! Reads a model's JSON forgivingly: whatever has one meaning is accepted.

mod field;
mod fields;
mod unknown;

use std::borrow::Cow;

use serde_json::value::RawValue;

pub use field::*;
pub use fields::{Fields, same_name};

use crate::error::{Code, Result, echo};
use crate::render::Format;
use crate::settings::Limits;
use crate::text;
use crate::tools::Tool;

const ENVELOPE: &[Field] = &[Field::text("tool", ""), Field::text("parameters", "")];

/// The request's text, out of any envelope, however it was saved.
pub fn decode<'a>(arguments: &'a [u8], limits: &Limits) -> Result<Cow<'a, str>> {
    if arguments.len() > limits.request_bytes {
        let limit = limits.request_bytes;
        return Code::LimitExceeded
            .fail(format!("The request is over the limit of {limit} bytes. Ask for less at once."));
    }
    let text = text::decode_whole(arguments)
        .map_err(|_| Code::InvalidRequest.error("The request is not text. Send a JSON object in UTF-8."))?;
    // Some clients encode the arguments twice.
    Ok(serde_json::from_str::<String>(&text).map_or(text, Cow::Owned))
}

/// A tool's own fields.
pub fn top_level<'a>(text: &'a str, tool: &Tool, limits: &Limits) -> Result<Fields<'a>> {
    let (addressee, fields) = unwrap_envelope(text, tool.fields, limits)?;
    if let Some(other) = addressee.filter(|name| !same_name(tool.name, name)) {
        let (other, name) = (echo(&other), tool.name);
        return Code::InvalidRequest.fail(format!("The request is for the tool '{other}', but {name} was called."));
    }
    fields.check()?;
    Ok(fields)
}

/// The format that a request asks for, however wrong the rest of it is.
pub fn wanted_format(arguments: &[u8], limits: &Limits) -> Option<Format> {
    let text = decode(arguments, limits).ok()?;
    unwrap_envelope(&text, &[FORMAT], limits).ok()?.1.format().ok()?
}

fn unwrap_envelope<'a>(
    text: &'a str,
    known: &'static [Field],
    limits: &Limits,
) -> Result<(Option<String>, Fields<'a>)> {
    let parse_object = |text, known| Fields::parse(parse(text, limits)?, known);
    let fields = parse_object(if text.trim().is_empty() { "{}" } else { text }, known)?;
    if fields.check().is_ok() {
        return Ok((None, fields));
    }
    let envelope = parse_object(text, ENVELOPE)?;
    match envelope.raw("parameters") {
        Some(parameters) if envelope.check().is_ok() => Ok((envelope.text("tool")?, Fields::parse(parameters, known)?)),
        _ => Ok((None, fields)),
    }
}

/// Checks JSON text without building a tree, which could take many times its size.
pub fn parse<'a>(text: &'a str, limits: &Limits) -> Result<&'a RawValue> {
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
