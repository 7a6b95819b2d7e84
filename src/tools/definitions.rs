//! Tool definitions in each vendor's dialect. Input schemas use only the keywords that all accept:
//! `type`, `description`, `properties`, `required`, `items` and `enum`.

use serde_json::{Map, Value, json};

use crate::error::echo;
use crate::request::{Field, Kind};
use crate::settings::Settings;
use crate::tools::{TOOLS, Tool};

/// The tools' definitions as a JSON array, or what is wrong with `dialect` or `settings`.
pub fn describe(dialect: &str, settings: &[(String, String)]) -> Result<String, String> {
    let settings = Settings::parse(settings).map_err(|error| error.message)?;
    let definitions = TOOLS.iter().map(|tool| define(tool, dialect, &settings)).collect::<Option<Vec<_>>>();
    let unknown = || format!("There is no dialect '{}'. Use mcp, openai, anthropic, gemini or full.", echo(dialect));
    Ok(Value::from(definitions.ok_or_else(unknown)?).to_string())
}

fn define(tool: &Tool, dialect: &str, settings: &Settings) -> Option<Value> {
    let (name, description) = (tool.name, with_defaults(tool.description, settings));
    let schema = object_schema(tool.fields, dialect == "openai", settings);
    Some(match dialect {
        "mcp" | "full" => {
            let mut definition = json!({
                "name": name, "title": tool.title, "description": description, "inputSchema": schema,
                "annotations": { "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true },
            });
            if dialect == "full" {
                definition["outputSchema"] = (tool.output_schema)();
            }
            definition
        }
        "openai" => {
            json!({ "type": "function", "name": name, "description": description, "parameters": schema, "strict": true })
        }
        "anthropic" => json!({ "name": name, "description": description, "input_schema": schema }),
        "gemini" => json!({ "name": name, "description": description, "parameters": schema }),
        _ => return None,
    })
}

/// OpenAI's strict mode wants every property required, with null standing for absent.
fn object_schema(fields: &[Field], strict: bool, settings: &Settings) -> Value {
    let property = |field: &Field| (field.name.to_owned(), field_schema(field, strict, settings));
    let required: Vec<_> = fields.iter().filter(|field| field.required || strict).map(|field| field.name).collect();
    let mut schema = json!({ "type": "object", "properties": fields.iter().map(property).collect::<Map<_, _>>() });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    if strict {
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn field_schema(field: &Field, strict: bool, settings: &Settings) -> Value {
    let mut schema = match field.kind {
        Kind::Text => json!({ "type": "string" }),
        Kind::Integer => json!({ "type": "integer" }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Format => json!({ "type": "string", "enum": ["json", "xml", "text"] }),
        Kind::List(fields) => json!({ "type": "array", "items": object_schema(fields, strict, settings) }),
    };
    if strict && !field.required {
        schema["type"] = json!([schema["type"], "null"]);
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.push(Value::Null);
        }
    }
    schema["description"] = with_defaults(field.description, settings).into();
    schema
}

fn with_defaults(description: &str, settings: &Settings) -> String {
    description
        .replace("{lines}", &settings.default_lines.to_string())
        .replace("{bytes}", &settings.max_bytes.to_string())
        .replace("{format}", settings.format.name())
        .replace("{files}", &settings.limits.files.to_string())
}

/// The schema of an object in an answer. Later releases may add properties.
pub fn answer_object(required: &[(&str, Value)], optional: &[(&str, Value)]) -> Value {
    let properties: Map<_, _> =
        required.iter().chain(optional).map(|(name, schema)| ((*name).into(), schema.clone())).collect();
    json!({ "type": "object", "properties": properties, "required": required.iter().map(|(name, _)| *name).collect::<Vec<_>>() })
}

pub fn of_type(name: &str) -> Value {
    json!({ "type": name })
}

pub fn list_of(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

pub fn error_schema() -> Value {
    answer_object(&[("code", of_type("string")), ("message", of_type("string"))], &[])
}
