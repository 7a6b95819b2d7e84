//! The answer to a `pattern`.

use super::searcher::{ELLIPSIS, Excerpt, Match};
use crate::render::{Format, Items, Node, Object, Place, Value, answer};
use crate::tools::paging::Head;

answer! {
    pub struct Matches<'a>("repository_matches", "==> @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
        did_you_mean: Option<DidYouMean<'a>> = Element,
    }
}

answer! {
    /// Another reading of a pattern that has no match, and its first matches.
    pub struct DidYouMean<'a>("did_you_mean", "did you mean:{request}{*}\n{files}") {
        request: Changes = Element,
        files: Items<FileResult<'a>> = Element,
        truncated: bool = Attribute,
    }
}

answer! {
    /// The fields of the request to change.
    pub struct Changes("request", "{*}") {
        pattern: Option<String> = Attribute,
        regex: Option<bool> = Attribute,
        ignore_case: Option<bool> = Attribute,
    }
}

impl<'a> Head for Matches<'a> {
    type Item = FileResult<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Search not finished";
    const SKIPS: bool = true;
    const AFTER_LIST: &'static [&'static str] = &["did_you_mean"];
}

/// The request's `output` chooses between these.
pub enum FileResult<'a> {
    Matches(FileMatches<'a>),
    Count(FileCount<'a>),
}

impl Node for FileResult<'_> {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Matches(file) => file.value(),
            Self::Count(file) => file.value(),
        }
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({ "anyOf": [FileMatches::schema(), FileCount::schema()] })
    }
}

answer! {
    pub struct FileMatches<'a>("file", "==> {path}\n{*}") {
        path: &'a str = Attribute,
        matches: Items<MatchNode<'a>> = Element,
    }
}

answer! {
    pub struct FileCount<'a>("file", "==> {path}{*}\n") {
        path: &'a str = Attribute,
        match_count: u64 = Attribute,
    }
}

answer! {
    pub struct MatchNode<'a>("match", "{line}{..line_end}{:column}{ symbol}|{text}\n") {
        line: u64 = Attribute,
        line_end: Option<u64> = Attribute,
        text: Vec<u8> = Body,
        column: Option<u64> = Attribute,
        symbol: Option<&'a str> = Attribute,
        before: Option<Vec<Vec<u8>>> = Element,
        after: Option<Vec<Vec<u8>>> = Element,
    }
}

impl<'m> MatchNode<'m> {
    /// JSON holds the context inside its match.
    pub fn new(found: &'m Match, format: Format) -> Self {
        let marked = |line: &Excerpt| [&line.text, line.column.map_or("", |_| ELLIPSIS).as_bytes()].concat();
        let context = |lines: &[Excerpt]| {
            (format == Format::Json && !lines.is_empty()).then(|| lines.iter().map(marked).collect())
        };
        let Excerpt { mut text, column, .. } = found.excerpt.clone();
        if format == Format::Text {
            text.truncate(memchr::memchr(b'\n', &text).unwrap_or(text.len()));
        }
        Self {
            line: found.line,
            line_end: found.line_end,
            text,
            column,
            symbol: found.symbol.as_deref(),
            before: context(&found.before),
            after: context(&found.after),
        }
    }

    pub fn in_context<'a>(&'a self, found: &'a Match, format: Format) -> Value<'a> {
        with_context(self.value(), found, format)
    }
}

/// XML and text give each line of context a place of its own, beside the match. In text so has each further
/// line of a match, since no text of a file may start a line there.
pub fn with_context<'a>(node: Value<'a>, found: &'a Match, format: Format) -> Value<'a> {
    if format == Format::Json {
        return node;
    }
    let context = |(line, excerpt): (u64, &'a Excerpt)| {
        let object = Object::new("context", "{line}{:column}-{text}\n")
            .with("line", Place::Attribute, Value::Number(line))
            .with("column", Place::Attribute, excerpt.column.value());
        Value::Object(object.with("text", Place::Body, excerpt.text.value()))
    };
    let before = (found.line - found.before.len() as u64..).zip(&found.before).map(context);
    let further_line = |(line, text)| {
        let object = Object::new("", "{line}|{text}\n").with("line", Place::Attribute, Value::Number(line));
        Value::Object(object.with("text", Place::Body, Value::Marked(text)))
    };
    let lines = (found.line..).zip(found.excerpt.text.split(|&byte| byte == b'\n'));
    let further = lines.skip(1).filter(|_| format == Format::Text).map(further_line);
    let after = (found.last_line() + 1..).zip(&found.after).map(context);
    Value::List(before.chain([node]).chain(further).chain(after).collect())
}
