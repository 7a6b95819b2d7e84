//! The answer to a `symbol`.

use super::super::answer::{FileCount, MatchNode};
use super::super::searcher::Match;
use crate::render::{Format, Items, Node, Place, Value, answer};
use crate::tools::paging::Head;

answer! {
    pub struct References<'a>("repository_references", "==> @ {ref}\n{definitions}{left_out}{*}") {
        r#ref: &'a str = Attribute,
        definitions: Vec<Target<'a>> = Element,
        left_out: LeftOut = Element,
    }
}

answer! {
    pub struct Target<'a>("definition", "definition {symbol} in {path} lines {line_start}-{line_end}\n") {
        path: &'a str = Attribute,
        symbol: &'a str = Attribute,
        line_start: u64 = Attribute,
        line_end: u64 = Attribute,
    }
}

answer! {
    pub struct LeftOut("left_out", "left out:{*}\n") {
        comments_and_strings: u64 = Attribute,
        other_definitions: u64 = Attribute,
    }
}

impl<'a> Head for References<'a> {
    type Item = FileResult<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Search not finished";
}

/// The request's `output` chooses between these.
pub enum FileResult<'a> {
    Uses(FileUses<'a>),
    Count(FileCount<'a>),
}

impl Node for FileResult<'_> {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Uses(file) => file.value(),
            Self::Count(file) => file.value(),
        }
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({ "anyOf": [FileUses::schema(), FileCount::schema()] })
    }
}

answer! {
    pub struct FileUses<'a>("file", "==> {path}\n{*}") {
        path: &'a str = Attribute,
        matches: Items<UseNode<'a>> = Element,
    }
}

answer! {
    pub struct UseNode<'a>("match", "{line}{:column} {use}{doubt}{ symbol}|{text}\n") {
        line: u64 = Attribute,
        text: Vec<u8> = Body,
        column: Option<u64> = Attribute,
        symbol: Option<&'a str> = Attribute,
        r#use: &'static str = Attribute,
        certain: bool = Attribute,
        before: Option<Vec<Vec<u8>>> = Element,
        after: Option<Vec<Vec<u8>>> = Element,
    }
}

impl<'m> UseNode<'m> {
    pub fn new(found: &'m Match, r#use: &'static str, certain: bool, format: Format) -> Self {
        let MatchNode { line, text, column, symbol, before, after, .. } = MatchNode::new(found, format);
        Self { line, text, column, symbol, r#use, certain, before, after }
    }

    /// In text, a question mark follows the kind of a use that is not certain.
    pub fn marked(&self, format: Format) -> Value<'_> {
        match self.value() {
            Value::Object(node) if format == Format::Text && !self.certain => {
                Value::Object(node.with("doubt", Place::Element, Value::Marked(b"?")))
            }
            node => node,
        }
    }
}
