//! The operator's settings. They never come from a model.

use crate::error::{Code, Result, echo};
use crate::render::Format;

/// The name of every setting.
pub const SETTING_NAMES: &[&str] = &[
    "builtin-exclusions",
    "default-lines",
    "exclude",
    "format",
    "hint-style",
    "limit-answer-bytes",
    "limit-file-bytes",
    "limit-files",
    "limit-path-bytes",
    "limit-request-bytes",
    "limit-request-depth",
    "max-bytes",
];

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
    pub default_lines: u64,
    pub format: Format,
    pub hint_style: HintStyle,
    pub max_bytes: usize,
    pub limits: Limits,
}

pub struct Limits {
    pub answer_bytes: usize,
    pub file_bytes: u64,
    pub files: usize,
    pub path_bytes: usize,
    pub request_bytes: usize,
    pub request_depth: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            builtin_exclusions: true,
            exclude: String::new(),
            default_lines: 100,
            format: Format::Json,
            hint_style: HintStyle::Fields,
            max_bytes: 30_000,
            limits: Limits {
                answer_bytes: 8 << 20,
                file_bytes: 2 << 30,
                files: 100,
                path_bytes: 4096,
                request_bytes: 1 << 20,
                request_depth: 32,
            },
        }
    }
}

impl Settings {
    pub fn parse(pairs: &[(String, String)]) -> Result<Self> {
        let mut settings = Self::default();
        for (name, value) in pairs {
            if let Err(expected) = settings.set(name, value) {
                let (name, value) = (echo(name), echo(value));
                return Code::InvalidRequest.fail(format!("The operator's setting {name} is '{value}': {expected}."));
            }
        }
        settings.max_bytes = settings.max_bytes.min(settings.limits.answer_bytes);
        Ok(settings)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let word = value.trim().to_ascii_lowercase();
        let count = || word.parse::<u64>().ok().filter(|&count| count > 0).ok_or("use a whole number above 0");
        let size = || count().map(|count| usize::try_from(count).unwrap_or(usize::MAX));
        match (name, word.as_str()) {
            // An empty environment variable is as good as none.
            (_, "") if SETTING_NAMES.contains(&name) => {}
            ("exclude", _) => self.exclude.extend([value, "\n"]),
            ("builtin-exclusions", "true" | "1" | "yes" | "on") => self.builtin_exclusions = true,
            ("builtin-exclusions", "false" | "0" | "no" | "off") => self.builtin_exclusions = false,
            ("builtin-exclusions", _) => return Err("use true or false".into()),
            ("hint-style", "fields") => self.hint_style = HintStyle::Fields,
            ("hint-style", "entry") => self.hint_style = HintStyle::Entry,
            ("hint-style", _) => return Err("use fields or entry".into()),
            ("format", _) => self.format = Format::named(&word).ok_or("use json, xml or text")?,
            ("default-lines", _) => self.default_lines = count()?,
            ("max-bytes", _) => self.max_bytes = size()?,
            ("limit-answer-bytes", _) => self.limits.answer_bytes = size()?,
            ("limit-file-bytes", _) => self.limits.file_bytes = count()?,
            ("limit-files", _) => self.limits.files = size()?,
            ("limit-path-bytes", _) => self.limits.path_bytes = size()?,
            ("limit-request-bytes", _) => self.limits.request_bytes = size()?,
            ("limit-request-depth", _) => self.limits.request_depth = size()?,
            _ => return Err(format!("no such setting; there are {}", SETTING_NAMES.join(", "))),
        }
        Ok(())
    }
}
