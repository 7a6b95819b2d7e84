//! The JSON interface: a tool's name and arguments in, rendered text out.

#[cfg(feature = "browse")]
pub mod browse;
pub mod definitions;
pub mod read;

use repo_reader_source::Source;
pub use repo_reader_source::{Answer, Outcome};

use crate::error::{Code, Error, Result, echo};
use crate::render::{self, Format};
use crate::request::{self, Fields};
use crate::settings::Settings;

/// What the core is given to work with.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    /// Where the bytes come from.
    pub source: &'a dyn Source,
    /// Whether a listing or search should answer now with what it has.
    pub running_short: &'a dyn Fn() -> bool,
}

/// One tool: its definition for a model, and its code.
pub(crate) struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub fields: &'static [request::Field],
    pub output_schema: fn() -> serde_json::Value,
    pub run: Run,
}

type Run = fn(Host<'_>, &Fields<'_>, Format, &Settings) -> Result<(Vec<u8>, Outcome)>;

pub(crate) const TOOLS: &[Tool] = &[
    read::TOOL,
    #[cfg(feature = "browse")]
    crate::tools::browse::LIST_TOOL,
    #[cfg(feature = "browse")]
    crate::tools::browse::SEARCH_TOOL,
];

/// Runs a tool on JSON `arguments`, under the operator's `settings`.
pub fn call(host: Host<'_>, name: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let run = || {
        let settings = Settings::parse(settings)?;
        let tool = find_tool(name)?;
        let text = request::decode(arguments, &settings.limits)?;
        let fields = request::top_level(&text, tool, &settings.limits)?;
        let format = fields.format()?.unwrap_or(settings.format);
        let (rendered, outcome) = (tool.run)(host, &fields, format, &settings)?;
        Ok(Answer::new(render::into_string(rendered), format.media_type(), outcome, None))
    };
    run().unwrap_or_else(|error: Error| refuse(error.code.name(), &error.message, arguments, settings))
}

/// Renders a refusal in the format that `arguments` ask for, as far as they can be read.
pub fn refuse(code: &str, message: &str, arguments: &[u8], settings: &[(String, String)]) -> Answer {
    let settings = Settings::parse(settings).unwrap_or_default();
    let format = request::wanted_format(arguments, &settings.limits).unwrap_or(settings.format);
    Answer::new(render::refusal(format, code, message), format.media_type(), Outcome::Refused, Some(code.to_owned()))
}

fn find_tool(name: &str) -> Result<&'static Tool> {
    TOOLS.iter().find(|tool| request::same_name(tool.name, name)).ok_or_else(|| {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        Code::InvalidRequest.error(format!("There is no tool '{}'. Use {}.", echo(name), names.join(", ")))
    })
}
