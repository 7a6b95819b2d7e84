//! The JSON interface: a tool's name and arguments in, rendered text out.

mod definitions;
mod list;
mod outline;
mod paging;
pub mod read;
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
    #[cfg(feature = "browse")]
    list::TOOL,
    #[cfg(feature = "browse")]
    search::TOOL,
    #[cfg(feature = "symbols")]
    outline::TOOL,
];

/// The tools' definitions as a JSON array, or what is wrong with `dialect` or `settings`.
pub fn describe(dialect: &str, settings: &[(String, String)]) -> Result<String, String> {
    let settings = Settings::parse(settings).map_err(|error| error.message)?;
    let definitions: Option<Vec<_>> = TOOLS.iter().map(|tool| definitions::define(tool, dialect, &settings)).collect();
    let unknown = || format!("There is no dialect '{}'. Use mcp, openai, anthropic, gemini or full.", echo(dialect));
    Ok(serde_json::Value::from(definitions.ok_or_else(unknown)?).to_string())
}

/// Runs a tool on JSON `arguments`, under the operator's `settings`.
pub fn call(host: Host<'_>, name: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let run = || {
        let settings = Settings::parse(settings)?;
        let tool = find_tool(name)?;
        let text = request::decode(arguments, &settings.limits)?;
        let fields = request::top_level(&text, tool.name, tool.fields, &settings)?;
        let format = (request::FORMAT.read)(fields.get("format"))?;
        let (text, outcome) = (tool.run)(host, &fields)?;
        Ok(Answer::new(text, format.media_type(), outcome, None))
    };
    run().unwrap_or_else(|error: Error| refuse(error.code.name(), &error.message, arguments, settings))
}

/// Renders a refusal in the format that `arguments` ask for, as far as they can be read.
pub fn refuse(code: &str, message: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let settings = Settings::parse(settings).unwrap_or_default();
    let format = request::wanted_format(arguments, &settings).unwrap_or(settings.format);
    Answer::new(render::refusal(format, code, message), format.media_type(), Outcome::Refused, Some(code.to_owned()))
}

fn find_tool(name: &str) -> Result<&'static Tool> {
    TOOLS.iter().find(|tool| request::same_name(tool.name, name)).ok_or_else(|| {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        Code::InvalidRequest.error(format!("There is no tool '{}'. Use {}.", echo(name), names.join(", ")))
    })
}
