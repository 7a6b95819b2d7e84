//! The OpenAPI description of the tool routes.

use serde_json::{Map, Value, json};

use crate::catalog::Definition;
use crate::{Catalog, Policy};

pub(crate) const TOOLS_PATH: &str = "/v1/tools/";

const REFUSALS: &[(&str, &str)] = &[
    ("400", "The request is invalid."),
    ("401", "A token is missing or wrong."),
    ("403", "The origin, the host or the path is not allowed."),
    ("404", "No such project, ref or path."),
    ("413", "The request passes a limit."),
    ("429", "This server or the forge is throttling calls."),
    ("503", "The source failed."),
];

pub(crate) fn document(catalog: &Catalog, policy: &Policy) -> Value {
    let tool_path = |tool: &Definition| (format!("{TOOLS_PATH}{}", tool.name), json!({ "post": operation(tool) }));
    let mut paths: Map<_, _> = catalog.tools.iter().map(tool_path).collect();
    let health = json!({ "operationId": "health", "security": [], "responses": { "200": { "description": "Up." } } });
    paths.insert("/healthz".to_owned(), json!({ "get": health }));

    let mut security = vec![json!({ "accessToken": [] }), json!({ "accessToken": [], "forgeToken": [] })];
    if !policy.requires_access_token {
        security.extend([json!({ "forgeToken": [] }), json!({})]);
    }
    let text = json!({ "type": "string" });
    let error = json!({
        "type": "object", "required": ["code", "message"], "properties": { "code": text, "message": text },
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "repo-reader", "version": env!("CARGO_PKG_VERSION"), "description": catalog.instructions },
        "paths": paths,
        "security": security,
        "components": {
            "schemas": { "Refusal": { "type": "object", "required": ["error"], "properties": { "error": error } } },
            "securitySchemes": {
                "accessToken": { "type": "http", "scheme": "bearer", "description": "The deployment's access token." },
                "forgeToken": {
                    "type": "apiKey", "in": "header", "name": "X-Forge-Token",
                    "description": "The caller's own token for the forge.",
                },
            },
        },
    })
}

fn operation(tool: &Definition) -> Value {
    let part = |name: &str| tool.rest.get(name).cloned();
    let answer = response("The answer. An entry that failed holds its own error.", part("outputSchema"));
    let mut responses = Map::from_iter([("200".to_owned(), answer)]);
    for (status, description) in REFUSALS {
        let schema = json!({ "$ref": "#/components/schemas/Refusal" });
        responses.insert((*status).to_owned(), response(description, Some(schema)));
    }
    json!({
        "operationId": tool.name,
        "description": part("description"),
        "requestBody": { "required": true, "content": { "application/json": { "schema": part("inputSchema") } } },
        "responses": responses,
    })
}

fn response(description: &str, schema: Option<Value>) -> Value {
    let text = json!({ "schema": { "type": "string" } });
    let json = json!({ "schema": schema.unwrap_or_else(|| json!({ "type": "object" })) });
    json!({
        "description": description,
        "content": { "application/json": json, "application/xml": text, "text/plain": text },
    })
}
