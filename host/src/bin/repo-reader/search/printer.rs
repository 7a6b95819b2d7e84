//! Matches and their context, as `git grep -n` prints them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use regex_automata::meta::Regex;
use serde_json::Value;

use crate::place::items;
use crate::terminal::{self, on_stdout};

pub struct Printer<W> {
    pub out: W,
    /// Lines to show before and after each match.
    context: (u64, u64),
    /// Finds what to colour. None if there is no colour.
    highlight: Option<Regex>,
    /// The file and line printed last. Context can repeat across pages, and is printed once.
    latest: Option<(String, u64)>,
    /// The tool gives the same amount of context on both sides, and each line once. So a line that
    /// came after one match may be wanted only before the next.
    unprinted: BTreeMap<u64, String>,
}

impl<W: Write> Printer<W> {
    pub fn new(out: W, context: (u64, u64), highlight: Option<Regex>) -> Self {
        Self { out, context, highlight, latest: None, unprinted: BTreeMap::new() }
    }

    pub fn print(&mut self, label: &str, found: &Value) -> io::Result<()> {
        let mut printed = self.latest.as_ref().filter(|(latest, _)| latest == label).map(|(_, line)| *line);
        if printed.is_none() {
            self.unprinted.clear();
        }
        let (matched, before) = (found["line"].as_u64().unwrap_or(1), items(&found["before"]));
        // A match may span several lines, and its text may be cut before the last of them.
        let last = found["line_end"].as_u64().unwrap_or(matched);
        let text_of = |line: &Value| line.as_str().unwrap_or_default().to_owned();
        self.unprinted.extend((matched - before.len() as u64..).zip(before.iter().map(text_of)));
        self.unprinted.extend((matched..).zip(text_of(&found["text"]).split('\n').map(str::to_owned)));
        self.unprinted.extend((last + 1..).zip(items(&found["after"]).iter().map(text_of)));

        let later = self.unprinted.split_off(&(last + self.context.1 + 1));
        let first = matched.saturating_sub(self.context.0).max(printed.unwrap_or(0) + 1).min(matched);
        for (line, text) in std::mem::replace(&mut self.unprinted, later).split_off(&first) {
            if self.context != (0, 0) && self.latest.is_some() && printed.is_none_or(|printed| printed + 1 < line) {
                writeln!(self.out, "--")?;
            }
            let (mark, text) = if (matched..=last).contains(&line) {
                (':', self.match_text(&text, found))
            } else {
                ('-', terminal::for_stdout(&text).into())
            };
            let (path, number) = (on_stdout(terminal::PATH), on_stdout(terminal::LINE_NUMBER));
            writeln!(self.out, "{path}{label}{path:#}{mark}{number}{line}{number:#}{mark}{text}")?;
            printed = Some(line);
            self.latest = Some((label.to_owned(), line));
        }
        Ok(())
    }

    /// A matching line, with its matches in colour, an ellipsis where it was cut, and a mark on a use in doubt.
    fn match_text(&self, text: &str, found: &Value) -> String {
        let cut = found.get("column").map_or("", |_| "…");
        let (mut shown, mut end) = (if found["column"] == 1 { "" } else { cut }.to_owned(), 0);
        for part in self.highlight.iter().flat_map(|regex| regex.find_iter(text)).filter(|part| !part.is_empty()) {
            let (plain, hit) =
                (terminal::for_stdout(&text[end..part.start()]), terminal::for_stdout(&text[part.range()]));
            shown += &format!("{plain}{style}{hit}{style:#}", style = terminal::MATCH);
            end = part.end();
        }
        shown + &terminal::for_stdout(&text[end..]) + cut + if found["certain"] == false { "  (?)" } else { "" }
    }
}
