//! Tool definitions in each vendor's dialect. Input schemas use only the keywords that all accept:
//! `type`, `description`, `properties`, `required`, `items` and `enum`.

use serde_json::{Map, Value, json};

use super::tool::Tool;
use crate::request::{Declared, Kind};
use crate::settings::Settings;

/// None if there is no such dialect.
pub fn define(tool: &Tool, dialect: &str, settings: &Settings) -> Option<Value> {
    let (name, description) = (tool.name, with_defaults(tool.description, settings));
    let schema = object_schema(tool.fields, dialect == "openai", settings);
    Some(match dialect {
        "mcp" | "full" => {
            let mut definition = json!({
                "name": name, "title": tool.title, "description": description, "inputSchema": schema,
                "annotations": { "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true },
            });
            // Claude Code hides a server's other tools until the model searches for them.
            if matches!(tool.short_name(), "read" | "search") {
                definition["_meta"] = json!({ "anthropic/alwaysLoad": true });
            }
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
fn object_schema(fields: &[Declared], strict: bool, settings: &Settings) -> Value {
    let fields: Vec<_> = fields.iter().copied().filter(|field| field.is_offered).collect();
    let property = |field: &Declared| (field.name.to_owned(), field_schema(field, strict, settings));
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

fn field_schema(field: &Declared, strict: bool, settings: &Settings) -> Value {
    let mut schema = match field.kind {
        Kind::Plain(name) => json!({ "type": name }),
        Kind::Choice(choices) => json!({ "type": "string", "enum": choices }),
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
