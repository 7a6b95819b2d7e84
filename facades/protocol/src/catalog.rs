//! The tools on offer, and how their answers look in MCP.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::message::quoted;
use crate::{Answer, Outcome, Policy};

/// The core's tool definitions, with what a server says of itself.
#[derive(Clone)]
pub struct Catalog {
    pub(crate) tools: Vec<Definition>,
    instructions: String,
    structured_content: bool,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Definition {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

/// The parts of an MCP `tools/call` result.
pub struct ToolResult {
    /// The one text block.
    pub text: String,
    /// The request was refused, or nothing in it could be served.
    pub is_error: bool,
    /// Present only if the operator asked for it.
    pub structured_content: Option<Value>,
}

impl Catalog {
    /// `definitions` is the core's `describe("full")`, and `projects` a sentence on what can be read.
    pub fn new(definitions: &str, projects: &str, policy: &Policy) -> Result<Self, String> {
        let tools = serde_json::from_str(definitions)
            .map_err(|error| format!("The tool definitions are not those of describe(\"full\"): {error}."))?;
        let instructions = format!("Read-only access to repository files, a window at a time. {projects}");
        Ok(Self {
            tools,
            instructions: instructions.trim_end().to_owned(),
            structured_content: policy.structured_content,
        })
    }

    /// The server's MCP `instructions`.
    pub fn instructions(&self) -> &str {
        &self.instructions
    }

    /// The server's MCP `serverInfo`.
    pub fn server_info(&self) -> Value {
        json!({ "name": "repo-reader", "version": env!("CARGO_PKG_VERSION") })
    }

    /// The `tools` array of MCP's `tools/list`.
    pub fn mcp_tools(&self) -> Value {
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
    pub fn check_tool(&self, name: &str) -> Result<(), String> {
        if self.tools.iter().any(|tool| tool.name == name) {
            return Ok(());
        }
        let names: Vec<_> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        Err(format!("There is no tool {}. The tools are: {}.", quoted(name), names.join(", ")))
    }

    /// Shapes an answer for MCP. The text is sent once, since a client shows the model every copy.
    pub fn tool_result(&self, answer: Answer) -> ToolResult {
        let is_error = matches!(answer.outcome, Outcome::Failed | Outcome::Refused);
        let structured_content = (self.structured_content && !is_error).then(|| {
            let parsed = (answer.media_type == "application/json").then(|| serde_json::from_str(&answer.text).ok());
            parsed.flatten().unwrap_or_else(|| json!({ "text": answer.text }))
        });
        ToolResult { text: answer.text, is_error, structured_content }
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
