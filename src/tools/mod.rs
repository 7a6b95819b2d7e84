//! The JSON interface: a tool's name and arguments in, rendered text out.

mod blame;
mod definitions;
mod diff;
mod list;
mod log;
mod outline;
mod paging;
pub mod read;
mod refs;
mod revisions;
mod scope;
mod search;
mod tool;

pub use repo_reader_source::{Answer, Outcome};
pub use tool::Host;
use tool::Tool;

use crate::error::{Code, Error, Result, echo};
use crate::settings::Settings;
use crate::{render, request};

const TOOLS: &[Tool] = &[
    read::TOOL,
    #[cfg(feature = "full")]
    list::TOOL,
    #[cfg(feature = "full")]
    search::TOOL,
    #[cfg(feature = "full")]
    outline::TOOL,
];

/// Those that need a source with a history.
const HISTORY_TOOLS: &[Tool] = &[
    #[cfg(feature = "full")]
    diff::TOOL,
    #[cfg(feature = "full")]
    log::TOOL,
    #[cfg(feature = "full")]
    blame::TOOL,
    #[cfg(feature = "full")]
    refs::TOOL,
];

/// The tools' definitions as a JSON array, or what is wrong with `dialect` or `settings`. Those of history
/// are offered only for a source that `has_history`.
pub fn describe(dialect: &str, settings: &[(String, String)], has_history: bool) -> Result<String, String> {
    let settings = Settings::parse(settings).map_err(|error| error.message)?;
    let mut tools = offered(&settings).map_err(|error| error.message)?;
    tools.retain(|tool| has_history || HISTORY_TOOLS.iter().all(|other| other.name != tool.name));
    if tools.is_empty() {
        return Err("The operator's setting tools names only tools that need a local git repository.".to_owned());
    }
    let definitions: Option<Vec<_>> = tools.iter().map(|tool| definitions::define(tool, dialect, &settings)).collect();
    let unknown = || format!("There is no dialect '{}'. Use mcp, openai, anthropic, gemini or full.", echo(dialect));
    Ok(serde_json::Value::from(definitions.ok_or_else(unknown)?).to_string())
}

/// Runs a tool on JSON `arguments`, under the operator's `settings`.
pub fn call(host: Host<'_>, name: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let run = || {
        let settings = Settings::parse(settings)?;
        let tool = find_tool(name, &settings)?;
        let text = request::decode(arguments, &settings.limits)?;
        let fields = request::top_level(&text, tool.name, tool.fields, &settings)?;
        let format = (request::FORMAT.read)(fields.get("format"))?;
        paging::check_cursor(&fields)?;
        let (text, outcome) = (tool.run)(host, &fields)?;
        let (outcome, code) = match outcome {
            tool::Outcome::Served => (Outcome::Served, None),
            tool::Outcome::Partial => (Outcome::Partial, None),
            tool::Outcome::Failed(code) => (Outcome::Failed, Some(code)),
        };
        Ok(Answer::new(text, format.media_type(), outcome, code))
    };
    run().unwrap_or_else(|error: Error| refuse(error.code.name(), &error.message, arguments, settings))
}

/// Renders a refusal in the format that `arguments` ask for, as far as they can be read.
pub fn refuse(code: &str, message: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let settings = Settings::parse(settings).unwrap_or_default();
    let format = request::wanted_format(arguments, &settings).unwrap_or(settings.format);
    Answer::new(render::refusal(format, code, message), format.media_type(), Outcome::Refused, Some(code.to_owned()))
}

fn all_tools() -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().chain(HISTORY_TOOLS)
}

/// The tools that the operator wants. A name that means none is an error, or a typo would take a tool away.
fn offered(settings: &Settings) -> Result<Vec<&'static Tool>> {
    let means =
        |name: &str, tool: &Tool| request::same_name(tool.name, name) || request::same_name(tool.short_name(), name);
    if let Some(wrong) = settings.tools.iter().find(|name| !all_tools().any(|tool| means(name, tool))) {
        let names: Vec<_> = all_tools().map(Tool::short_name).collect();
        return Code::InvalidRequest.fail(format!(
            "The operator's setting tools holds '{}': use {}.",
            echo(wrong),
            names.join(", ")
        ));
    }
    Ok(all_tools()
        .filter(|tool| settings.tools.is_empty() || settings.tools.iter().any(|name| means(name, tool)))
        .collect())
}

fn find_tool(name: &str, settings: &Settings) -> Result<&'static Tool> {
    let (tools, is_meant) = (offered(settings)?, |tool: &&Tool| request::same_name(tool.name, name));
    tools.iter().copied().find(is_meant).ok_or_else(|| {
        let names = Vec::from_iter(tools.iter().map(|tool| tool.name)).join(", ");
        Code::InvalidRequest.error(match all_tools().find(is_meant) {
            Some(tool) => format!("The operator does not offer {}. Use {names}.", tool.name),
            None => format!("There is no tool '{}'. Use {names}.", echo(name)),
        })
    })
}
