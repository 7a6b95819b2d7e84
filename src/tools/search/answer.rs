//! The results of `search_repository`, in each format.

use super::{Escaping, Format, Out};
use crate::error::Error;
use crate::tools::browse::{Excerpt, Match};

pub fn file_start(out: &mut Out<'_>, format: Format, path: &str, first: bool) {
    match format {
        Format::Json => out.raw(if first { "{\"path\":" } else { ",{\"path\":" }).json(path).raw(",\"matches\":["),
        Format::Xml => out.raw("  <file").attribute("path", path).raw(">\n"),
        Format::Text => out.raw("==> ").word(path).raw("\n"),
    };
}

pub fn file_end(format: Format) -> &'static str {
    match format {
        Format::Json => "]}",
        Format::Xml => "  </file>\n",
        Format::Text => "",
    }
}

pub fn write(out: &mut Out<'_>, format: Format, found: &Match, first: bool) {
    if format == Format::Json {
        return json(out.raw(if first { "" } else { "," }), found);
    }
    let excerpts = found.before.iter().chain([&found.excerpt]).chain(&found.after);
    for (line, Excerpt { text, column }) in (found.line - found.before.len() as u64..).zip(excerpts) {
        let (element, mark) = if line == found.line { ("match", "|") } else { ("context", "-") };
        if format == Format::Xml {
            out.raw("    <").raw(element).raw(" line=\"").number(line);
            if let Some(column) = column {
                out.raw("\" column=\"").number(*column);
            }
            out.raw("\">").escaped(Escaping::XmlText, text).raw("</").raw(element).raw(">\n");
        } else {
            out.number(line);
            if let Some(column) = column {
                out.raw(":").number(*column);
            }
            out.raw(mark).escaped(Escaping::TextLines, text).raw("\n");
        }
    }
}

fn json(out: &mut Out<'_>, found: &Match) {
    out.raw("{\"line\":").number(found.line).raw(",\"text\":\"").escaped(Escaping::Json, &found.excerpt.text).raw("\"");
    if let Some(column) = found.excerpt.column {
        out.raw(",\"column\":").number(column);
    }
    for (name, lines) in
        [("before", &found.before), ("after", &found.after)].into_iter().filter(|(_, lines)| !lines.is_empty())
    {
        out.raw(",\"").raw(name).raw("\":[");
        for (index, Excerpt { text, column }) in lines.iter().enumerate() {
            out.raw(if index == 0 { "\"" } else { ",\"" }).escaped(Escaping::Json, text).raw(if column.is_some() {
                "…\""
            } else {
                "\""
            });
        }
        out.raw("]");
    }
    out.raw("}");
}

pub fn skipped(out: &mut Out<'_>, format: Format, path: &str, error: &Error, first: bool) {
    let (out, end) = match format {
        Format::Json => (out.raw(if first { "{\"path\":" } else { ",{\"path\":" }).json(path).raw(",\"error\":"), "}"),
        Format::Xml => (out.raw("  <skipped").attribute("path", path).raw(">"), "</skipped>\n"),
        Format::Text => (out.raw("==> ").word(path).raw(" skipped\n"), ""),
    };
    super::error(out, format, error.code.name(), &error.message);
    out.raw(end);
}
