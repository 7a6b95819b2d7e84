//! The operator's settings. They never come from a model.

use repo_reader_settings::{self as table, CORE, Values};

use crate::error::{Code, Result, echo};
use crate::render::Format;

/// The name of every setting that the core takes.
pub fn setting_names() -> Vec<String> {
    CORE.iter().map(|setting| setting.name.to_owned()).collect()
}

/// How a hint spells the next request.
#[derive(Clone, Copy, PartialEq)]
pub enum HintStyle {
    /// Only the fields that change, in snake_case.
    Fields,
    /// A whole file entry in kebab-case, for runtimes that make a tool of a WIT function.
    Entry,
}

pub struct Settings {
    pub builtin_exclusions: bool,
    /// Gitignore patterns, as the operator typed them.
    pub exclude: String,
    /// Names of exclusion files besides the three that always count.
    pub exclusion_files: Vec<String>,
    pub default_lines: u64,
    pub format: Format,
    pub hint_style: HintStyle,
    pub max_bytes: usize,
    /// The tools to offer, as the operator named them. Empty means all.
    pub tools: Vec<String>,
    pub limits: Limits,
}

pub struct Limits {
    pub answer_bytes: usize,
    pub file_bytes: u64,
    pub files: usize,
    pub parse_bytes: u64,
    pub path_bytes: usize,
    pub request_bytes: usize,
    pub request_depth: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse(&[]).expect("the defaults are valid")
    }
}

impl Settings {
    pub fn parse(pairs: &[(String, String)]) -> Result<Self> {
        let mut values = Values::default();
        for (name, value) in pairs {
            let wrong = |advice: String| {
                let (name, value) = (echo(name), echo(value));
                Code::InvalidRequest.error(format!("The operator's setting {name} is '{value}': {advice}."))
            };
            let setting = CORE.iter().find(|setting| setting.name == name);
            let setting =
                setting.ok_or_else(|| wrong(format!("no such setting; there are {}", setting_names().join(", "))))?;
            setting.check(value).map_err(|expected| wrong(format!("use {expected}")))?;
            if !value.trim().is_empty() {
                values.set(setting, value);
            }
        }
        Self::from_values(&values).map_err(|message| Code::InvalidRequest.error(message))
    }

    fn from_values(values: &Values) -> Result<Self, String> {
        let limits = Limits {
            answer_bytes: values.size(&table::LIMIT_ANSWER_BYTES)?,
            file_bytes: values.number(&table::LIMIT_FILE_BYTES)?,
            files: values.size(&table::LIMIT_FILES)?,
            parse_bytes: values.number(&table::LIMIT_PARSE_BYTES)?.min(repo_reader_syntax::MAX_TEXT_BYTES as u64),
            path_bytes: values.size(&table::LIMIT_PATH_BYTES)?,
            request_bytes: values.size(&table::LIMIT_REQUEST_BYTES)?,
            request_depth: values.size(&table::LIMIT_REQUEST_DEPTH)?,
        };
        Ok(Self {
            builtin_exclusions: values.switch(&table::BUILTIN_EXCLUSIONS)?,
            exclude: values.each(&table::EXCLUDE).flat_map(|patterns| [patterns, "\n"]).collect(),
            exclusion_files: values.list(&table::EXCLUSION_FILES).map(file_name).collect::<Result<_, _>>()?,
            default_lines: values.number(&table::DEFAULT_LINES)?,
            format: Format::named(values.choice(&table::FORMAT)?).unwrap_or(Format::Json),
            hint_style: if values.choice(&table::HINT_STYLE)? == "entry" {
                HintStyle::Entry
            } else {
                HintStyle::Fields
            },
            max_bytes: values.size(&table::MAX_BYTES)?.min(limits.answer_bytes),
            tools: values.list(&table::TOOLS).map(str::to_owned).collect(),
            limits,
        })
    }
}

/// A path would never match a file's name, and its rules would silently not apply.
fn file_name(name: &str) -> Result<String, String> {
    if name.contains(['/', '\\', '\0']) || matches!(name, "." | "..") {
        let name = echo(name);
        return Err(format!(
            "The operator's setting exclusion-files holds '{name}': use names such as .geminiignore, not paths."
        ));
    }
    Ok(name.to_owned())
}
