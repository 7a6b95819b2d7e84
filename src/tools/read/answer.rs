//! The answer of `read_repository_files`, in each format.

use std::ops::Range;

use super::{Escaping, Format, Out};
use crate::error::Error;
use crate::text::{self, LONE_CR};

/// The text format's mark for a line break that is the format's own and not the file's.
const NO_NEWLINE: &str = "\n\\ No newline here\n";

/// What the request chose about the answer's looks.
#[derive(Clone, Copy)]
pub struct FileFrame {
    pub format: Format,
    pub include_metadata: bool,
    pub line_numbers: bool,
}

pub struct FileEntry<'a> {
    pub path: &'a str,
    pub git_ref: &'a str,
    pub body: Result<Shown<'a>, &'a Error>,
}

/// A page as it will be shown.
pub struct Shown<'a> {
    /// Marked text, of which the first `length` bytes are shown.
    pub text: &'a [u8],
    pub length: usize,
    pub metadata: Metadata<'a>,
    pub hint: Option<String>,
}

pub struct Metadata<'a> {
    pub total_lines: u64,
    pub start: u64,
    pub end: u64,
    pub truncated: bool,
    /// Only when the content is not the whole file.
    pub size_bytes: Option<u64>,
    /// Only when it is not UTF-8.
    pub encoding: Option<&'static str>,
    pub bom: bool,
    pub lossy: bool,
    pub symlink_target: Option<&'a str>,
    pub commit: Option<&'a str>,
    pub found_line: Option<u64>,
}

enum Value<'a> {
    Number(u64),
    True,
    Text(&'a str),
}

impl Metadata<'_> {
    /// The fields after `truncated`, each there only when it has something to say.
    fn occasional(&self) -> impl Iterator<Item = (&'static str, Value<'_>)> {
        let fields = [
            ("size_bytes", self.size_bytes.map(Value::Number)),
            ("encoding", self.encoding.map(Value::Text)),
            ("bom", self.bom.then_some(Value::True)),
            ("lossy", self.lossy.then_some(Value::True)),
            ("symlink_target", self.symlink_target.map(Value::Text)),
            ("commit", self.commit.map(Value::Text)),
            ("found_line", self.found_line.map(Value::Number)),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

impl FileFrame {
    /// What stands before, between and after the entries.
    pub fn punctuation(self) -> [&'static str; 3] {
        match self.format {
            Format::Json => ["{\"repository_files\":[", ",", "]}"],
            Format::Xml => ["<repository_files>\n", "", "</repository_files>"],
            Format::Text => ["", "", ""],
        }
    }

    pub fn entry(self, out: &mut Out<'_>, entry: &FileEntry<'_>) {
        self.entry_around(out, entry, |out, shown| self.lines(out, shown.text, 0..shown.length, shown.metadata.start));
    }

    /// All of an entry but its lines.
    pub fn envelope(self, out: &mut Out<'_>, entry: &FileEntry<'_>) {
        self.entry_around(out, entry, |_, _| {});
    }

    /// `part` of marked text, which starts line `first_line` of the content.
    pub fn lines(self, out: &mut Out<'_>, text: &[u8], part: Range<usize>, first_line: u64) {
        let escaping = self.format.content_escaping();
        if !self.line_numbers && self.format != Format::Text {
            out.escaped_part(escaping, text, part);
            return;
        }
        let (mut start, mut line) = (part.start, first_line);
        while start < part.end {
            let end = text::line_end(&text[..part.end], start);
            out.number(line).raw("|").escaped_part(escaping, text, start..end);
            (start, line) = (end, line + 1);
        }
    }

    fn entry_around(self, out: &mut Out<'_>, entry: &FileEntry<'_>, lines: impl FnOnce(&mut Out<'_>, &Shown<'_>)) {
        let [before, after_error, end] = match self.format {
            Format::Json => {
                out.raw("{\"path\":").json(entry.path).raw(",\"ref\":").json(entry.git_ref);
                [",\"error\":", "", "}"]
            }
            Format::Xml => {
                out.raw("  <file").attribute("path", entry.path).attribute("ref", entry.git_ref).raw(">\n");
                ["    ", "\n", "  </file>\n"]
            }
            Format::Text => {
                out.raw("==> ").word(entry.path).raw(" @ ").word(entry.git_ref);
                ["\n", "", ""]
            }
        };
        match &entry.body {
            Err(error) => {
                super::error(out.raw(before), self.format, error.code.name(), &error.message);
                out.raw(after_error);
            }
            Ok(shown) => {
                let metadata = self.include_metadata.then_some(&shown.metadata);
                match self.format {
                    Format::Json => json(out, metadata, shown, lines),
                    Format::Xml => xml(out, metadata, shown, lines),
                    Format::Text => plain(out, metadata, shown, lines),
                }
            }
        }
        out.raw(end);
    }

    /// Whether an echoed name loses a character in this format.
    pub fn loses_from(self, name: &str) -> bool {
        self.format == Format::Xml
            && Out::counting().escaped(Escaping::XmlAttribute, name.as_bytes()).first_lossy.is_some()
    }
}

fn json(
    out: &mut Out<'_>,
    metadata: Option<&Metadata<'_>>,
    shown: &Shown<'_>,
    lines: impl FnOnce(&mut Out<'_>, &Shown<'_>),
) {
    if let Some(metadata) = metadata {
        out.raw(",\"metadata\":{\"total_lines\":").number(metadata.total_lines);
        out.raw(",\"returned_lines\":{\"start\":").number(metadata.start).raw(",\"end\":").number(metadata.end);
        out.raw("},\"truncated\":").flag(metadata.truncated);
        for (name, value) in metadata.occasional() {
            out.raw(",\"").raw(name).raw("\":");
            match value {
                Value::Number(number) => out.number(number),
                Value::True => out.flag(true),
                Value::Text(text) => out.json(text),
            };
        }
        out.raw("}");
    }
    lines(out.raw(",\"content\":\""), shown);
    out.raw("\"");
    if let Some(hint) = &shown.hint {
        out.raw(",\"system_instruction\":").json(hint);
    }
}

fn xml(
    out: &mut Out<'_>,
    metadata: Option<&Metadata<'_>>,
    shown: &Shown<'_>,
    lines: impl FnOnce(&mut Out<'_>, &Shown<'_>),
) {
    if let Some(metadata) = metadata {
        out.raw("    <metadata>\n      <total_lines>").number(metadata.total_lines).raw("</total_lines>\n");
        out.raw("      <returned_lines start=\"")
            .number(metadata.start)
            .raw("\" end=\"")
            .number(metadata.end)
            .raw("\"/>\n");
        out.raw("      <truncated>").flag(metadata.truncated).raw("</truncated>\n");
        for (name, value) in metadata.occasional() {
            out.raw("      <").raw(name).raw(">");
            match value {
                Value::Number(number) => out.number(number),
                Value::True => out.flag(true),
                Value::Text(text) => out.xml(text),
            };
            out.raw("</").raw(name).raw(">\n");
        }
        out.raw("    </metadata>\n");
    }
    lines(out.raw("    <content>"), shown);
    out.raw("</content>\n");
    if let Some(hint) = &shown.hint {
        out.raw("    <system_instruction>").xml(hint).raw("</system_instruction>\n");
    }
}

/// Only a line of the file starts with a digit, so none can pass for a header or a hint.
fn plain(
    out: &mut Out<'_>,
    metadata: Option<&Metadata<'_>>,
    shown: &Shown<'_>,
    lines: impl FnOnce(&mut Out<'_>, &Shown<'_>),
) {
    if let Some(metadata) = metadata {
        out.raw(" lines ")
            .number(metadata.start)
            .raw("-")
            .number(metadata.end)
            .raw(" of ")
            .number(metadata.total_lines);
        out.raw(if metadata.truncated { " truncated" } else { "" });
        for (name, value) in metadata.occasional() {
            out.raw(" ").raw(name);
            match value {
                Value::Number(number) => out.raw("=").number(number),
                Value::True => out,
                Value::Text(text) => out.raw("=").word(text),
            };
        }
    }
    lines(out.raw("\n"), shown);
    let content = &shown.text[..shown.length];
    if content.last().is_some_and(|&last| last != b'\n') || content.ends_with(&[LONE_CR, b'\n']) {
        out.raw(NO_NEWLINE);
    }
    for line in shown.hint.iter().flat_map(|hint| hint.lines()) {
        out.one_line(line).raw("\n");
    }
}
