//! A page of results that grows item by item, and can always be closed within the budget.
//!
//! Invariant: the page as it stands, with a cursor just past its last item, fits the budget.

use serde::Serialize;

use super::cursor::{Codec, Cursor};
use crate::error::{Code, Error, Result, shorten};
use crate::render::{self, ErrorNode, Format, Instruction, Items, Node, Place, Value, answer, object_schema};
use crate::request::Fields;
use crate::tools::tool::Outcome;

/// The fields that a tool's answer starts with. Its text template ends in `{*}`, for those that follow.
pub trait Head: Node {
    type Item: Node;
    /// The name of the list.
    const LIST: &str;
    /// How the hint starts.
    const UNFINISHED: &str;
    /// Whether the answer may have `skipped`.
    const SKIPS: bool = false;
    /// Whether some texts are cut to a share of the budget, and so grow with it. Together they take under 3/4.
    const HAS_SHARES: bool = false;
    /// Its fields that are written after the list.
    const AFTER_LIST: &[&str] = &[];
}

answer! {
    struct Skipped<'a>("skipped", "==> {path} skipped\n{error}") {
        path: &'a str = Attribute,
        error: ErrorNode<'a> = Body,
    }
}

/// What JSON adds for the first item in `skipped`, and for the first note.
const SKIPPED_LIST_BYTES: usize = r#","skipped":[]"#.len();
const NOTES_LIST_BYTES: usize = r#","notes":[]"#.len();

/// An item did not fit. It would in this budget.
pub struct Full(usize);

/// How a page ends. `P` is the tool's position.
pub enum End<P = Cursor> {
    /// Nothing follows.
    Last,
    /// The next page starts here.
    At(P),
    /// The next page starts with the item that did not fit, which is at this position if one is given.
    Before(Full, Option<P>),
    /// The next page starts just past the last item of this one, which has some.
    PastLastItem,
}

pub struct Results<H: Head, P = Cursor> {
    head: H,
    codec: Codec,
    pub items: Items<H::Item>,
    skipped: Items<Skipped<'static>>,
    /// Each with its topic.
    notes: Vec<(&'static str, String)>,
    notes_bytes: usize,
    budget: usize,
    /// The size of the page with no items, and with an empty cursor.
    frame_bytes: usize,
    /// Just past the last item.
    reached: Option<P>,
}

impl<H: Head, P: Serialize + Clone> Results<H, P> {
    pub fn new(head: H, fields: &Fields<'_>, format: Format, budget: usize) -> Self {
        let (codec, items, skipped) = (Codec::of(fields), Items::new(format, 1), Items::new(format, 1));
        let (notes, reached) = Default::default();
        let mut results = Self { head, codec, items, skipped, notes, notes_bytes: 0, budget, frame_bytes: 0, reached };
        let next = Some(Next::new(H::UNFINISHED, String::new()));
        results.frame_bytes = render::measure(format, &results.tree(&next), 0) + SKIPPED_LIST_BYTES;
        results
    }

    /// Changes the head, unless the page has no room for the new one.
    pub fn replace_head(&mut self, head: H) -> bool {
        let size = |head: &H| render::measure(self.items.format, &head.value(), 0);
        let (old, new) = (size(&self.head), size(&head));
        let needed = self.reached.as_ref().map_or_else(|| self.needed(new, &()), |past| self.needed(new, past));
        let fits = needed - old <= self.budget;
        if fits {
            (self.head, self.frame_bytes) = (head, self.frame_bytes + new - old);
        }
        fits
    }

    pub fn is_empty(&self) -> bool {
        self.reached.is_none()
    }

    /// Just past the last item.
    pub fn reached(&self) -> Option<&P> {
        self.reached.as_ref()
    }

    /// The budget that would hold `more` bytes, and then a cursor for `position`.
    fn needed(&self, more: usize, position: &impl Serialize) -> usize {
        // The cursor stands in the hint, and but for text also in `next_cursor`.
        let cursor_bytes = Codec::length(position) * if self.items.format == Format::Text { 1 } else { 2 };
        self.frame_bytes + self.items.bytes() + self.skipped.bytes() + self.notes_bytes + more + cursor_bytes
    }

    /// The bytes that are left for an item that ends at `past`.
    pub fn room(&self, past: &P) -> usize {
        self.budget.saturating_sub(self.needed(0, past))
    }

    /// Drops the notes of an empty page, if with them its first item would not get `bytes`.
    pub fn make_room(&mut self, bytes: usize, past: &P) {
        if self.is_empty() && self.room(past) < bytes {
            (self.notes, self.notes_bytes) = (Vec::new(), 0);
        }
    }

    /// Sets aside `bytes` for an item that ends at `past`. The caller then pushes it to `items`.
    pub fn reserve(&mut self, bytes: usize, past: P) -> Result<(), Full> {
        let needed = self.needed(bytes, &past);
        if needed > self.budget {
            // A page must advance, so the notes give way to its first item.
            if !self.is_empty() || needed - self.notes_bytes > self.budget {
                return Err(Full(needed - self.notes_bytes));
            }
            (self.notes, self.notes_bytes) = (Vec::new(), 0);
        }
        self.reached = Some(past);
        Ok(())
    }

    pub fn add(&mut self, item: &Value<'_>, past: P) -> Result<(), Full> {
        self.reserve(self.items.cost(item), past).map(|()| self.items.push(item))
    }

    /// Reports a file that could not be read. On an empty page the message is cut short if it must be.
    pub fn skip(&mut self, path: &str, error: &Error, past: P) -> Result<(), Full> {
        let (may_shorten, mut add) = (self.is_empty(), |message: &str| {
            let skipped = Skipped { path, error: ErrorNode { code: error.code.name(), message } };
            self.reserve(self.skipped.cost(&skipped.value()), past.clone())
                .map(|()| self.skipped.push(&skipped.value()))
        });
        add(&error.message).or_else(|full| if may_shorten { add(&shorten(&error.message, 20)) } else { Err(full) })
    }

    /// Sets the note on a topic, and says whether there was room for it.
    pub fn note(&mut self, topic: &'static str, text: String) -> bool {
        let mut notes: Vec<_> = self.notes.iter().filter(|(other, _)| *other != topic).cloned().collect();
        notes.push((topic, text));
        let bytes = NOTES_LIST_BYTES + render::measure(self.items.format, &notes_value(&notes), 1);
        // A page with no items needs no room for a hint, if it is the last. `finish` sees to it otherwise.
        let fits = self.reached.as_ref().is_none_or(|past| self.needed(bytes, past) - self.notes_bytes <= self.budget);
        if fits {
            (self.notes, self.notes_bytes) = (notes, bytes);
        }
        fits
    }

    pub fn finish(mut self, end: End<P>) -> Result<(String, Outcome)> {
        let next = match (end, self.reached.take()) {
            (End::Last, _) => None,
            (End::Before(Full(needed), _), None) => return Err(self.too_small(needed)),
            (End::At(cursor), None) => Some(cursor),
            (End::At(cursor) | End::Before(_, Some(cursor)), _) if self.needed(0, &cursor) <= self.budget => {
                Some(cursor)
            }
            (_, reached) => reached,
        };
        let next = next.map(|position| Next::new(H::UNFINISHED, self.codec.encode(&position)));
        loop {
            let length = render::measure(self.items.format, &self.tree(&next), 0);
            if length <= self.budget {
                let outcome = if self.skipped.bytes() == 0 { Outcome::Served } else { Outcome::Partial };
                return Ok((render::render(self.items.format, &self.tree(&next), length), outcome));
            }
            self.notes.pop().ok_or_else(|| self.too_small(length))?;
        }
    }

    fn too_small(&self, needed: usize) -> Error {
        let budget = self.budget;
        let needed = if H::HAS_SHARES { budget + 4 * needed.saturating_sub(budget) } else { needed };
        Code::LimitExceeded
            .error(format!("max_bytes is {budget}, too small for the next result. Raise it to {needed} or more."))
    }

    fn tree<'a>(&'a self, next: &'a Option<Next>) -> Value<'a> {
        let Value::Object(mut head) = self.head.value() else { unreachable!("a head is declared with answer!") };
        let after_list = Vec::from_iter(head.members.extract_if(.., |member| H::AFTER_LIST.contains(&member.0)));
        let skipped = if self.skipped.bytes() == 0 { Value::Absent } else { self.skipped.value() };
        let page = head.with(H::LIST, Place::Element, self.items.value()).with("skipped", Place::Element, skipped);
        let page = match (self.items.format, next, self.items.bytes() + self.skipped.bytes()) {
            (Format::Text, None, 0) => page.with("empty", Place::Element, Value::Instruction("No results.")),
            _ => page,
        };
        let mut page = page.with("notes", Place::Element, notes_value(&self.notes));
        page.members.extend(after_list);
        // In text the hint says both.
        if self.items.format != Format::Text {
            let cursor = next.as_ref().map_or(Value::Absent, |next| Value::Text(&next.cursor));
            page = page.with("truncated", Place::Attribute, Value::Flag(next.is_some()));
            page = page.with("next_cursor", Place::Attribute, cursor);
        }
        let hint = next.as_ref().map_or(Value::Absent, |next| next.hint.value());
        Value::Object(page.with("system_instruction", Place::Element, hint))
    }
}

impl<H: Head> Results<H> {
    pub fn schema() -> serde_json::Value {
        let mut own = object_schema(&[
            (H::LIST, true, Vec::<H::Item>::schema),
            ("truncated", true, bool::schema),
            ("skipped", false, Vec::<Skipped<'_>>::schema),
            ("notes", false, Vec::<&str>::schema),
            ("next_cursor", false, <&str>::schema),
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

/// How to ask for the next page.
struct Next {
    cursor: String,
    hint: Instruction,
}

impl Next {
    fn new(unfinished: &str, cursor: String) -> Self {
        let hint = format!("{unfinished}. For the next page, add to the same request: {{\"cursor\": \"{cursor}\"}}");
        Self { cursor, hint: Instruction(hint) }
    }
}

fn notes_value<'a>(notes: &'a [(&str, String)]) -> Value<'a> {
    if notes.is_empty() {
        Value::Absent
    } else {
        Value::List(notes.iter().map(|(_, text)| Value::Note(text)).collect())
    }
}
