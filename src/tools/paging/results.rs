//! A page of results that grows item by item, and can always be closed within the budget.

use repo_reader_source::Outcome;

use super::cursor::Cursor;
use crate::error::{Code, Error, Result};
use crate::render::{self, ErrorNode, Format, Instruction, Items, Node, Place, Value, answer, object_schema};

/// The fields that a tool's answer starts with. Its text template ends in `{*}`, for those that follow.
pub trait Head: Node {
    type Item: Node;
    /// The name of the list.
    const LIST: &str;
    /// How the hint starts.
    const UNFINISHED: &str;
    /// Whether the answer may have `skipped`.
    const SKIPS: bool = false;
}

answer! {
    struct Skipped<'a>("skipped", "==> {path} skipped\n{error}") {
        path: &'a str = Attribute,
        error: ErrorNode<'a> = Body,
    }
}

/// What JSON adds for the first item in `skipped`.
const SKIPPED_LIST_BYTES: usize = r#","skipped":[]"#.len();

pub struct Results<H: Head> {
    head: H,
    pub items: Items<H::Item>,
    skipped: Items<Skipped<'static>>,
    budget: usize,
    /// The size of the page with no items, and with a hint whose cursor has an empty key.
    frame_bytes: usize,
}

impl<H: Head> Results<H> {
    pub fn new(head: H, format: Format, budget: usize) -> Self {
        let mut results =
            Self { head, items: Items::new(format, 1), skipped: Items::new(format, 1), budget, frame_bytes: 0 };
        let hint = Cursor { key: String::new(), line: u32::MAX.into() }.hint(H::UNFINISHED);
        results.frame_bytes = render::measure(format, &results.tree(&Some(hint)), 0) + SKIPPED_LIST_BYTES;
        results
    }

    /// Checks that there is room for `more` bytes, and then for a cursor at or just past `key`.
    /// The error is the budget that would have room.
    pub fn make_room(&self, more: usize, key: &str) -> Result<(), usize> {
        let cursor_bytes = (key.len() + 1).div_ceil(3) * 4;
        let needed = self.frame_bytes + self.items.bytes() + self.skipped.bytes() + more + cursor_bytes;
        if needed <= self.budget { Ok(()) } else { Err(needed) }
    }

    /// Adds an item if it fits. Fails as [`Self::make_room`] does.
    pub fn add(&mut self, item: &Value<'_>, key: &str) -> Result<(), usize> {
        self.make_room(self.items.cost(item), key).map(|()| self.items.push(item))
    }

    /// Reports a file that could not be read, if that fits. Fails as [`Self::make_room`] does.
    pub fn skip(&mut self, path: &str, error: &Error) -> Result<(), usize> {
        let skipped = Skipped { path, error: error.into() };
        self.make_room(self.skipped.cost(&skipped.value()), path).map(|()| self.skipped.push(&skipped.value()))
    }

    pub fn too_small(&self, needed: usize) -> Error {
        let budget = self.budget;
        Code::LimitExceeded
            .error(format!("max_bytes is {budget}, too small for the next result. Raise it to {needed} or more."))
    }

    /// The answer, with a hint if there is a `next` page.
    pub fn finish(self, next: Option<Cursor>) -> Result<(String, Outcome)> {
        let hint = next.map(|cursor| cursor.hint(H::UNFINISHED));
        let tree = self.tree(&hint);
        match render::measure(self.items.format, &tree, 0) {
            length if length > self.budget => Err(self.too_small(length)),
            length => {
                let outcome = if self.skipped.bytes() == 0 { Outcome::Served } else { Outcome::Partial };
                Ok((render::render(self.items.format, &tree, length), outcome))
            }
        }
    }

    fn tree<'a>(&'a self, hint: &'a Option<Instruction>) -> Value<'a> {
        let Value::Object(head) = self.head.value() else { unreachable!("a head is declared with answer!") };
        let skipped = if self.skipped.bytes() == 0 { Value::Absent } else { self.skipped.value() };
        let page = head.with(H::LIST, Place::Element, self.items.value()).with("skipped", Place::Element, skipped);
        let page = match (self.items.format, hint, self.items.bytes() + self.skipped.bytes()) {
            (Format::Text, None, 0) => page.with("empty", Place::Element, Value::Instruction("No results.")),
            (Format::Text, ..) => page,
            _ => page.with("truncated", Place::Attribute, Value::Flag(hint.is_some())),
        };
        Value::Object(page.with("system_instruction", Place::Element, hint.value()))
    }

    pub fn schema() -> serde_json::Value {
        let mut own = object_schema(&[
            (H::LIST, true, Vec::<H::Item>::schema),
            ("truncated", true, bool::schema),
            ("skipped", false, Vec::<Skipped<'_>>::schema),
            ("system_instruction", false, Instruction::schema),
        ]);
        let mut schema = H::schema();
        if let (Some(all), Some(own)) = (schema["properties"].as_object_mut(), own["properties"].as_object_mut()) {
            own.retain(|name, _| H::SKIPS || name != "skipped");
            all.append(own);
        }
        schema["required"].as_array_mut().into_iter().for_each(|all| all.extend([H::LIST.into(), "truncated".into()]));
        schema
    }
}
