//! A page of results that grows item by item, and can always be closed within the budget.

use super::cursor::Cursor;
use crate::error::{Code, Error};
use crate::render::{Format, Out, buffer_for, measure};

/// What differs between a listing's frame and a search's.
pub struct Frame {
    pub xml_root: &'static str,
    pub json_list: &'static str,
    pub truncated: &'static str,
}

pub struct Results<'a> {
    pub format: Format,
    frame: &'static Frame,
    git_ref: &'a str,
    budget: usize,
    pub items: Vec<u8>,
    /// The files that a search could not read, as they will be written.
    pub skipped: Vec<u8>,
    /// The size of the page with no items, and with a hint whose cursor is empty.
    frame_bytes: usize,
}

const JSON_SKIPPED: &str = "],\"skipped\":[";

impl<'a> Results<'a> {
    pub fn new(format: Format, frame: &'static Frame, git_ref: &'a str, budget: usize) -> Self {
        let mut results =
            Self { format, frame, git_ref, budget, items: Vec::new(), skipped: Vec::new(), frame_bytes: 0 };
        let longest = Cursor { key: String::new(), line: u32::MAX.into() };
        results.frame_bytes = measure(|out| results.write(out, Some(&longest))) + JSON_SKIPPED.len();
        results
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.skipped.is_empty()
    }

    /// The budget needed for `more` bytes of items, and a cursor at or just past `key`.
    pub fn needed(&self, more: usize, key: &str) -> usize {
        self.frame_bytes + self.items.len() + self.skipped.len() + more + (key.len() + 1).div_ceil(3) * 4
    }

    pub fn has_room(&self, more: usize, key: &str) -> bool {
        self.needed(more, key) <= self.budget
    }

    pub fn too_small(&self, needed: usize) -> Error {
        let budget = self.budget;
        Code::LimitExceeded
            .error(format!("max_bytes is {budget}, too small for the next result. Raise it to {needed} or more."))
    }

    pub fn finish(self, next: Option<&Cursor>) -> Result<Vec<u8>, Error> {
        let mut rendered = buffer_for(self.needed(0, next.map_or("", |cursor| &cursor.key)));
        self.write(&mut Out::to(&mut rendered), next);
        if rendered.len() > self.budget { Err(self.too_small(rendered.len())) } else { Ok(rendered) }
    }

    fn write(&self, out: &mut Out<'_>, next: Option<&Cursor>) {
        let hint = next.map(|cursor| cursor.hint(self.frame.truncated));
        match self.format {
            Format::Json => {
                out.raw("{\"ref\":")
                    .json(self.git_ref)
                    .raw(",\"")
                    .raw(self.frame.json_list)
                    .raw("\":[")
                    .rendered(&self.items);
                out.raw(if self.skipped.is_empty() { "" } else { JSON_SKIPPED }).rendered(&self.skipped);
                out.raw("],\"truncated\":").flag(hint.is_some());
                if let Some(hint) = &hint {
                    out.raw(",\"system_instruction\":").json(hint);
                }
                out.raw("}");
            }
            Format::Xml => {
                out.raw("<")
                    .raw(self.frame.xml_root)
                    .attribute("ref", self.git_ref)
                    .raw(" truncated=\"")
                    .flag(hint.is_some());
                out.raw("\">\n").rendered(&self.items).rendered(&self.skipped);
                if let Some(hint) = &hint {
                    out.raw("  <system_instruction>").xml(hint).raw("</system_instruction>\n");
                }
                out.raw("</").raw(self.frame.xml_root).raw(">");
            }
            Format::Text => {
                out.raw("==> @ ").word(self.git_ref).raw("\n").rendered(&self.items).rendered(&self.skipped);
                match &hint {
                    Some(hint) => out.raw(hint).raw("\n"),
                    None => out.raw(if self.is_empty() { "No results.\n" } else { "" }),
                };
            }
        }
    }
}
