//! The answer of `blame_repository_file`.

use repo_reader_source::history::ObjectId;

use super::progress::Progress;
use crate::error::Result;
use crate::git::{Context, Run};
use crate::render::{Format, Items, Node, Place, Value, answer};
use crate::tools::paging::{End, Head, Results};
use crate::tools::revisions::CommitText;

answer! {
    pub struct Blamed<'a>("repository_blame", "==> {path} @ {ref}\n{*}") {
        path: &'a str = Attribute,
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Blamed<'a> {
    type Item = OriginNode<'a>;
    const LIST: &'static str = "commits";
    const UNFINISHED: &'static str = "Blame not finished";
    const HAS_SHARES: bool = true;
}

answer! {
    pub struct OriginNode<'a>("commit", "{commit}{ date}{ author} {subject} lines{lines}{\nmessage}\n") {
        commit: CommitId<'a> = Attribute,
        author: Option<&'a str> = Attribute,
        date: Option<&'a str> = Attribute,
        subject: &'a str = Attribute,
        lines: Items<LineRange> = Element,
        message: Option<Vec<u8>> = Element,
    }
}

answer! {
    pub struct LineRange("lines", " {start}{-end}") {
        start: u64 = Attribute,
        end: u64 = Attribute,
    }
}

impl LineRange {
    /// In text a single line is one number.
    fn tree(&self, format: Format) -> Value<'_> {
        let mut tree = self.value();
        if let (Value::Object(object), Format::Text, true) = (&mut tree, format, self.start == self.end) {
            object.members.pop();
        }
        tree
    }
}

/// None for lines that are not committed.
pub struct CommitId<'a>(Option<&'a str>);

impl Node for CommitId<'_> {
    fn value(&self) -> Value<'_> {
        self.0.value()
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({ "type": ["string", "null"] })
    }
}

impl OriginNode<'_> {
    /// An absent member is left out, but the lack of a commit must show: as null in JSON, and as a word in text.
    fn tree(&self) -> Value<'_> {
        let mut tree = self.value();
        if let (Value::Object(object), None) = (&mut tree, self.commit.0) {
            match self.lines.format {
                Format::Json => object.members.insert(0, ("commit", Place::Attribute, Value::Absent)),
                Format::Text => object.members.push(("commit", Place::Attribute, Value::Text("uncommitted"))),
                Format::Xml => {}
            }
        }
        tree
    }
}

/// Adds a commit with these runs, which come next in `progress`, and says how the page ends if it is full.
/// Only a commit that fills a page by itself is parted.
pub fn add_origin(
    context: &Context<'_>,
    id: Option<ObjectId>,
    runs: &[Run],
    progress: &Progress,
    budget: usize,
    message_bytes: Option<usize>,
    results: &mut Results<Blamed<'_>, Progress>,
) -> Result<Option<End<Progress>>> {
    let past = |runs: usize| Progress { given: progress.given + runs as u64, ..progress.clone() };
    let format = results.items.format;
    let text = id.map(|id| CommitText::read(context, id, format, budget, message_bytes)).transpose()?;
    let field = |field: fn(&CommitText) -> &str| text.as_ref().map(field);
    let mut node = OriginNode {
        commit: CommitId(field(|text| &text.id)),
        author: field(|text| &text.author),
        date: field(|text| &text.date),
        subject: field(|text| &text.subject).unwrap_or("Not committed yet"),
        lines: Items::new(format, 2),
        message: text.as_ref().and_then(|text| text.message.clone()).map(String::into_bytes),
    };
    let room = results.room(&past(runs.len())).saturating_sub(results.items.cost(&node.tree()));
    let mut shown = 0;
    for run in runs {
        let range = LineRange { start: u64::from(run.start) + 1, end: u64::from(run.start + run.length) };
        if shown > 0 && results.is_empty() && node.lines.bytes() + node.lines.cost(&range.tree(format)) > room {
            break;
        }
        node.lines.push(&range.tree(format));
        shown += 1;
    }
    Ok(match results.add(&node.tree(), past(shown)) {
        Err(full) => Some(End::Before(full, None)),
        Ok(()) => (shown < runs.len()).then_some(End::PastLastItem),
    })
}
