//! How to read on. A hint holds numbers and the caller's own words, never a repository's.

use std::fmt::Write;

use super::window::Span;
use crate::settings::HintStyle;
use crate::text::{Encoding, Facts};

/// Lines either side of the middle of what remains.
const AREA_RADIUS: u64 = 25;

/// What a hint needs to know of the request.
pub struct HintContext {
    pub style: HintStyle,
    pub default_lines: u64,
    pub path: String,
    pub git_ref: Option<String>,
    /// With it, `path` may be a directory, so a whole entry must repeat it.
    pub symbol: Option<String>,
    /// Repeated, since a fresh entry would lose it.
    pub encoding: Option<Encoding>,
    /// These would skip text if they lingered in an entry that the hint is merged into.
    pub had_column: bool,
    pub had_find: bool,
}

pub struct Continuation {
    pub first: u64,
    pub last: u64,
    pub column: u64,
    /// A stretch further on, unless this window reaches the end.
    area: Option<(u64, u64)>,
    remaining_lines: u64,
    /// Spell out the column everywhere, to be as long as a hint can be.
    longest: bool,
}

impl Continuation {
    /// After a page of `span` that stopped before `column` of `line`.
    pub fn new(span: &Span, line: u64, column: u64, total_lines: u64, context: &HintContext) -> Self {
        let by_size = || line.saturating_add(span.allowed_lines().max(context.default_lines) - 1);
        let last = span.range_end.filter(|&end| end >= line).unwrap_or_else(by_size).min(total_lines);
        let last_returned = if column > 1 { line } else { line - 1 };
        let middle = (last_returned + total_lines) / 2;
        let area = (middle.saturating_sub(AREA_RADIUS).max(line), (middle + AREA_RADIUS).min(total_lines));
        let area = (last < total_lines).then_some(area);
        Self { first: line, last, column, area, remaining_lines: total_lines + 1 - line, longest: false }
    }

    pub fn longest(facts: &Facts) -> Self {
        let lines = facts.total_lines;
        let area = (lines > 1).then_some((lines, lines));
        // No encoding has more than one character for each byte, but the column may be one past them.
        Self { first: lines, last: lines, column: facts.size_bytes + 1, area, remaining_lines: lines, longest: true }
    }

    pub fn hint(&self, context: &HintContext) -> String {
        let Self { first, last, remaining_lines, .. } = *self;
        let mut hint = String::with_capacity(256);
        _ = write!(hint, "File truncated. To view more content, use:\n- Lines {first}-{last}: ");
        self.write_fields(&mut hint, (first, last), self.column, context);
        if let Some(area) = self.area {
            hint += "\n- Lines around specific area: ";
            self.write_fields(&mut hint, area, 1, context);
        }
        _ = write!(hint, "\n- Remaining lines: {remaining_lines} lines available");
        hint
    }

    fn write_fields(&self, hint: &mut String, (first, last): (u64, u64), column: u64, context: &HintContext) {
        if context.style == HintStyle::Entry {
            let (path, git_ref) = (serde_json::json!(context.path), serde_json::json!(context.git_ref));
            _ = write!(hint, r#"{{"path": {path}, "ref": {git_ref}, "line-start": {first}, "line-end": {last}"#);
            _ = write!(hint, r#", "column-start": {column}, "find": null"#);
            if let Some(symbol) = &context.symbol {
                _ = write!(hint, r#", "symbol": {}"#, serde_json::json!(symbol));
            }
        } else {
            _ = write!(hint, r#"{{"line_start": {first}, "line_end": {last}"#);
            if column > 1 || context.had_column || self.longest {
                _ = write!(hint, r#", "column_start": {column}"#);
            }
            if context.had_find {
                *hint += r#", "find": """#;
            }
        }
        if let Some(encoding) = context.encoding {
            _ = write!(hint, r#", "encoding": "{}""#, encoding.name());
        }
        hint.push('}');
    }
}
