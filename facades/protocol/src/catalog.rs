//! The tools on offer, and how their answers look in MCP.

use repo_reader_source::is_miss;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::instructions::{Projects, instructions};
use crate::message::quoted;
use crate::{Answer, Outcome, Policy};

/// The core's tool definitions, with what a server says of itself.
pub struct Catalog {
    pub(crate) tools: Vec<Definition>,
    pub(crate) instructions: String,
    structured_content: bool,
}

#[derive(Deserialize)]
pub(crate) struct Definition {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

impl Catalog {
    /// `definitions` is the core's `describe("full")`.
    pub fn new(definitions: &str, projects: &Projects, policy: &Policy) -> Result<Self, String> {
        let mut tools: Vec<Definition> = serde_json::from_str(definitions)
            .map_err(|error| format!("The tool definitions are not those of describe(\"full\"): {error}."))?;
        for annotations in tools.iter_mut().filter_map(|tool| tool.rest.get_mut("annotations")) {
            annotations["openWorldHint"] = projects.are_remote.into();
        }
        let instructions = instructions(&Vec::from_iter(tools.iter().map(|tool| tool.name.as_str())), projects);
        Ok(Self { tools, instructions, structured_content: policy.structured_content })
    }

    /// The `tools` array of MCP's `tools/list`.
    pub(crate) fn mcp_tools(&self) -> Value {
        let listed = |tool: &Definition| {
            let mut listed = Map::from_iter([("name".to_owned(), json!(tool.name))]);
            listed.extend(tool.rest.clone());
            if let Some(Value::Object(schema)) = listed.shift_remove("outputSchema")
                && self.structured_content
            {
                listed.insert("outputSchema".to_owned(), admitting_text(schema));
            }
            listed
        };
        self.tools.iter().map(listed).collect()
    }

    /// Fails with a message that names the tools, unless this is one.
    pub(crate) fn check_tool(&self, name: &str) -> Result<(), String> {
        if self.tools.iter().any(|tool| tool.name == name) {
            return Ok(());
        }
        let names: Vec<_> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        Err(format!("There is no tool {}. The tools are: {}.", quoted(name), names.join(", ")))
    }

    /// The result of MCP's `tools/call`. By default the text is sent once, since a client shows the model every copy.
    pub(crate) fn tool_result(&self, answer: Answer) -> Value {
        // Agents give up on a server whose answers are errors, and a miss with its suggestions is of use to them.
        let is_error = matches!(answer.outcome, Outcome::Failed | Outcome::Refused)
            && !answer.code.as_deref().is_some_and(is_miss);
        let mut result = json!({ "content": [{ "type": "text", "text": answer.text }], "isError": is_error });
        if self.structured_content && !is_error {
            let parsed = (answer.media_type == "application/json").then(|| serde_json::from_str(&answer.text).ok());
            result["structuredContent"] = parsed.flatten().unwrap_or_else(|| json!({ "text": answer.text }));
        }
        result
    }
}

/// Clients demand content that fits the schema from every success, also one in XML or text.
fn admitting_text(mut schema: Map<String, Value>) -> Value {
    schema.shift_remove("required");
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let text = json!({ "type": "string", "description": "The whole answer, when its format is not JSON." });
        properties.insert("text".to_owned(), text);
    }
    Value::Object(schema)
}
