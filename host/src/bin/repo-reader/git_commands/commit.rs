//! A commit as `git log` shows it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::Value;

use crate::place::Place;
use crate::terminal::{self, on_stdout};

pub const COMMIT: Style = AnsiColor::Yellow.on_default();
/// Longer than git's least, since nothing here checks that a short id is unique.
const SHORT_ID_DIGITS: usize = 10;
const SHA_1_DIGITS: usize = 40;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Zeros for lines that are not committed.
pub fn short_id(id: &Value, place: &Place) -> String {
    let digits = if place.prints_whole_ids { text(id).len().max(SHA_1_DIGITS) } else { SHORT_ID_DIGITS };
    format!("{:0<digits$.digits$}", text(id))
}

/// An ISO 8601 date in a `strftime` layout, and then its offset as git writes it.
pub fn date(iso: &Value, layout: &str) -> String {
    let (local, offset) = text(iso).split_at_checked("1970-01-01T00:00:00".len()).unwrap_or_default();
    let offset = offset.replace('Z', "+0000").replace(':', "");
    local.parse::<jiff::civil::DateTime>().map_or(String::new(), |local| format!("{} {offset}", local.strftime(layout)))
}

pub fn write(out: &mut impl Write, commit: &Value) -> io::Result<()> {
    let style = on_stdout(COMMIT);
    writeln!(out, "{style}commit {}{style:#}", text(&commit["commit"]))?;
    writeln!(out, "Author: {}", terminal::name(text(&commit["author"])))?;
    writeln!(out, "Date:   {}\n", date(&commit["date"], "%a %b %-d %H:%M:%S %Y"))?;
    text(&commit["message"]).lines().try_for_each(|line| writeln!(out, "    {}", terminal::for_stdout(line)))
}
