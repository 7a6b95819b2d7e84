//! The files of a diff as `git diff` prints them.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};

use super::commit::text;
use crate::terminal::{self, on_stdout};

pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const HEADER: Style = Style::new().bold();
const HUNK: Style = AnsiColor::Cyan.on_default();

#[derive(Default)]
pub struct Printer {
    /// The start of a line that the next page finishes.
    unfinished: String,
}

impl Printer {
    pub fn print(&mut self, out: &mut impl Write, file: &Value) -> io::Result<()> {
        let sides = [("-", &file["old_commit"]), ("+", &file["new_commit"])];
        let patch = match text(&file["omitted"]) {
            "" | "binary" => text(&file["patch"]).to_owned(),
            "submodule" => {
                let [old, new] = sides.map(|(_, commit)| if commit.is_null() { "0,0" } else { "1" });
                let line =
                    |(sign, commit): &(_, &Value)| Some(format!("{sign}Subproject commit {}\n", commit.as_str()?));
                format!("@@ -{old} +{new} @@\n{}", String::from_iter(sides.iter().filter_map(line)))
            }
            reason => {
                let why = match reason {
                    "generated" => "generated. Name it to see its patch",
                    "filter" => "only a filter could tell how",
                    "encoding" => "only in its encoding",
                    _ => "too large to compare",
                };
                out.flush()?;
                terminal::remark(&format!(
                    "{}: {}, but {why}.",
                    terminal::name(text(&file["path"])),
                    text(&file["status"])
                ));
                return Ok(());
            }
        };
        if file["continued"] != true {
            write_header(out, file, !patch.is_empty())?;
        }
        self.unfinished += &patch;
        let whole_lines = self.unfinished.rfind('\n').map_or(0, |newline| newline + 1);
        self.unfinished.drain(..whole_lines).as_str().split_inclusive('\n').try_for_each(|line| write_line(out, line))
    }
}

fn write_header(out: &mut impl Write, file: &Value, has_hunks: bool) -> io::Result<()> {
    let (path, old_path) = (text(&file["path"]), text(file.get("old_path").unwrap_or(&file["path"])));
    let usual = if file["omitted"] == "submodule" { "160000" } else { "100644" };
    let [old_mode, new_mode] = ["old_mode", "new_mode"].map(|side| file[side].as_str().unwrap_or(usual));
    let (mut from, mut to) = (quoted(&format!("a/{old_path}")), quoted(&format!("b/{path}")));
    let mut lines = vec![format!("diff --git {from} {to}")];
    match text(&file["status"]) {
        "added" => {
            lines.push(format!("new file mode {new_mode}"));
            "/dev/null".clone_into(&mut from);
        }
        "deleted" => {
            lines.push(format!("deleted file mode {old_mode}"));
            "/dev/null".clone_into(&mut to);
        }
        _ if old_mode != new_mode => lines.extend([format!("old mode {old_mode}"), format!("new mode {new_mode}")]),
        _ => {}
    }
    if old_path != path {
        lines.extend([format!("rename from {}", quoted(old_path)), format!("rename to {}", quoted(path))]);
    }
    if file["omitted"] == "binary" {
        lines.push(format!("Binary files {from} and {to} differ"));
    } else if has_hunks {
        // The tab tells `patch` where a name with a space ends.
        let ended = |name: &str| format!("{name}{}", if name.contains(' ') { "\t" } else { "" });
        lines.extend([format!("--- {}", ended(&from)), format!("+++ {}", ended(&to))]);
    }
    let style = on_stdout(HEADER);
    lines.iter().try_for_each(|line| writeln!(out, "{style}{}{style:#}", terminal::for_stdout(line)))
}

/// As git quotes a name. JSON's escapes are C's, but for the rarer control characters.
pub fn quoted(path: &str) -> String {
    if !path.contains(|character: char| character.is_ascii_control() || matches!(character, '"' | '\\')) {
        return path.to_owned();
    }
    let escape = |character: char| match json!(character).to_string() {
        _ if character.is_ascii_control() && !matches!(character, '\t' | '\n' | '\r') => {
            format!("\\{:03o}", character as u8)
        }
        escaped => escaped[1..escaped.len() - 1].to_owned(),
    };
    format!("\"{}\"", String::from_iter(path.chars().map(escape)))
}

fn write_line(out: &mut impl Write, line: &str) -> io::Result<()> {
    let shown = terminal::for_stdout(line);
    let shown = shown.trim_end_matches('\n');
    let (style, length) = match shown.as_bytes().first() {
        Some(b'+') => (ADDED, shown.len()),
        Some(b'-') => (REMOVED, shown.len()),
        Some(b'@') => (HUNK, shown.find(" @@").map_or(0, |end| end + " @@".len())),
        _ => (Style::new(), 0),
    };
    let (style, (styled, rest)) = (on_stdout(style), shown.split_at(length));
    writeln!(out, "{style}{styled}{style:#}{rest}")
}
