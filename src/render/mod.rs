//! The three formats. An answer is measured by the code that writes it, through [`Out`].

mod escape;
mod file;
#[cfg(feature = "browse")]
pub mod matches;
mod stride;

pub use escape::{Escaping, Out, buffer_for, measure};
pub use file::{FileEntry, FileFrame, Metadata, Shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Xml,
    Text,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Json, Self::Xml, Self::Text].into_iter().find(|format| format.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Xml => "xml",
            Self::Text => "text",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Xml => "application/xml",
            Self::Text => "text/plain",
        }
    }

    /// How a file's own text is written.
    pub fn content_escaping(self) -> Escaping {
        match self {
            Self::Json => Escaping::Json,
            Self::Xml => Escaping::XmlText,
            Self::Text => Escaping::TextLines,
        }
    }
}

/// `{"code", "message"}`, `<error code>`, or a line that starts with `error`.
pub fn error(out: &mut Out<'_>, format: Format, code: &str, message: &str) {
    match format {
        Format::Json => out.raw("{\"code\":").json(code).raw(",\"message\":").json(message).raw("}"),
        Format::Xml => out.raw("<error").attribute("code", code).raw(">").xml(message).raw("</error>"),
        Format::Text => out.raw("error ").one_line(code).raw(": ").one_line(message).raw("\n"),
    };
}

pub fn refusal(format: Format, code: &str, message: &str) -> String {
    let mut rendered = Vec::new();
    let out = &mut Out::to(&mut rendered);
    let (before, after) = if format == Format::Json { ("{\"error\":", "}") } else { ("", "") };
    error(out.raw(before), format, code, message);
    out.raw(after);
    into_string(rendered)
}

pub fn into_string(rendered: Vec<u8>) -> String {
    if simdutf8::basic::from_utf8(&rendered).is_ok() {
        // SAFETY: checked on the line above, several times faster than `String::from_utf8` would.
        return unsafe { String::from_utf8_unchecked(rendered) };
    }
    String::from_utf8_lossy(&rendered).into_owned()
}
