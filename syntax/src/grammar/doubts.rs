//! Judges what the errors in a tree may have cost.
//!
//! Most errors are a few tokens that the grammar does not know, in the middle of a statement, and cost nothing.
//! The others are reported. Indentation serves as a second opinion on where a definition ends, since people
//! indent by the structure that they mean, whatever the grammar makes of it.

use std::ops::RangeInclusive;

use crate::definition::{Cause, Definition, Doubt, Kind};
use crate::lines::Lines;

/// A line with one of these may define something.
const DEFINING_WORDS: &[&str] = &[
    "class",
    "def",
    "define",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "impl",
    "interface",
    "module",
    "namespace",
    "struct",
    "trait",
    "type",
    "typedef",
];

/// A place where the parser skipped tokens or made one up.
pub struct Fault {
    pub lines: RangeInclusive<u32>,
    /// Whether it lies where only a nested definition could stand, as in a function's body.
    pub is_in_code: bool,
    /// Whether it is on the first line of a definition that was found in spite of it.
    pub is_in_head: bool,
}

impl Fault {
    fn may_hide_a_definition(&self, lines: &Lines) -> bool {
        let is_one_line = self.lines.start() == self.lines.end();
        let defines = |line| may_define(lines.text(line));
        !(is_one_line && self.is_in_head) && (!self.is_in_code || self.lines.clone().any(defines))
    }
}

pub fn may_define(text: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .any(|word| DEFINING_WORDS.contains(&word))
}

/// Marks the definitions whose end is in doubt, and gives the lines where some may be missing.
/// `heads` has the line on which each definition's own text starts, below its comments.
pub fn judge(mut faults: Vec<Fault>, definitions: &mut [Definition], heads: &[u32], lines: &Lines) -> Vec<Doubt> {
    let doubt = |line_start, line_end| Doubt { line_start, line_end, cause: Cause::SyntaxError };
    faults.sort_by_key(|fault| *fault.lines.start());
    let harmful = faults.iter().filter(|fault| fault.may_hide_a_definition(lines));
    let mut doubts: Vec<_> = harmful.map(|fault| doubt(*fault.lines.start(), *fault.lines.end())).collect();

    // For each fault, the last line that it or an earlier one reaches.
    let mut reach = 0;
    let reaches = Vec::from_iter(faults.iter().map(|fault| {
        reach = reach.max(*fault.lines.end());
        reach
    }));
    // Many definitions can share a line, and then its layout tells nothing of the later ones.
    let mut judged_head = 0;
    for (definition, &head) in definitions.iter_mut().zip(heads) {
        let last = definition.line_end;
        let has_fault_up_to = |line| {
            let before = faults.partition_point(|fault| *fault.lines.start() <= line);
            before > 0 && reaches[before - 1] >= head
        };
        if std::mem::replace(&mut judged_head, head) == head || !has_fault_up_to(u32::MAX) {
            continue;
        }
        // A bracket that closed too much shows as an error only where the real end was.
        if let Some(end) = later_end(head, last, lines).filter(|&end| has_fault_up_to(end)) {
            (definition.line_end, definition.is_end_in_doubt) = (end, true);
            doubts.push(doubt(last, end));
        } else if let Some(end) = earlier_end(definition.kind, head, last, lines).filter(|_| has_fault_up_to(last)) {
            definition.is_end_in_doubt = true;
            doubts.push(doubt(end, last));
        }
    }
    if let Some(first) = doubts.iter().map(|doubt| doubt.line_start).min() {
        doubts.extend(unclaimed_heads(first, definitions, lines).map(|line| doubt(line, line)));
    }
    doubts
}

/// The lines from `first` on that start as a definition does, and lie in none. After an error the parser may take
/// a long stretch for a string, and then it reports no fault there.
fn unclaimed_heads(first: u32, definitions: &[Definition], lines: &Lines) -> impl Iterator<Item = u32> {
    let (mut waiting, mut claimed_to) = (definitions.iter().peekable(), 0);
    (first..=lines.count()).filter(move |&line| {
        while let Some(definition) = waiting.next_if(|definition| definition.line_start <= line) {
            claimed_to = claimed_to.max(definition.line_end);
        }
        let text = lines.text(line).trim_end();
        line > claimed_to
            && !text.ends_with(';')
            && text.split(' ').next().is_some_and(|word| DEFINING_WORDS.contains(&word))
    })
}

/// The next line after `line` that is not blank, a comment or a preprocessor's directive.
fn next_code(line: u32, lines: &Lines) -> Option<u32> {
    const MAX_PASSED_LINES: usize = 200;
    (line + 1..=lines.count()).take(MAX_PASSED_LINES).find(|&next| {
        let text = lines.text(next).trim_start();
        !text.is_empty() && !["//", "/*", "*", "#"].iter().any(|mark| text.starts_with(mark))
    })
}

fn is_closing(line: u32, lines: &Lines) -> bool {
    let text = lines.text(line).trim();
    text.starts_with(['}', ')', ']', '>']) || text == "end"
}

/// Whether the line holds only the end of a block whose head is indented to `level`.
fn closes_block(line: u32, level: usize, lines: &Lines) -> bool {
    lines.indentation(line) == level && matches!(lines.text(line).trim(), "}" | "};" | "end")
}

/// Where the indentation says that a definition ends, if that is after its `last` line.
fn later_end(head: u32, last: u32, lines: &Lines) -> Option<u32> {
    let level = lines.indentation(head);
    if last > head && closes_block(last, level, lines) {
        return None;
    }
    let mut end = last;
    while let Some(next) = next_code(end, lines) {
        let is_open = lines.indentation(end) > level || lines.text(end).trim_end().ends_with(['{', '(']);
        let is_own_bracket = is_closing(next, lines) || lines.text(next).trim() == "{" && end == head;
        if lines.indentation(next) <= level && !(lines.indentation(next) == level && is_open && is_own_bracket) {
            break;
        }
        end = next;
    }
    (end > last).then_some(end)
}

/// The line from which a definition seems to have swallowed what follows it.
fn earlier_end(kind: Kind, head: u32, last: u32, lines: &Lines) -> Option<u32> {
    // What a namespace holds is often not indented.
    if kind == Kind::Module {
        return None;
    }
    let level = lines.indentation(head);
    let starts_another = |line| {
        let text = lines.text(line).trim_start();
        lines.indentation(line) <= level && text.split(' ').next().is_some_and(may_define)
    };
    // The head itself may take a few lines, as after a decorator or `template <..>`.
    let body = (head..last).find(|&line| lines.indentation(line) > level)?;
    (body..last).find(|&line| closes_block(line, level, lines) || starts_another(line))
}

/// In the order of the text, with those of one cause that touch made one.
pub fn merged(mut doubts: Vec<Doubt>) -> Vec<Doubt> {
    doubts.sort_by_key(|doubt| doubt.line_start);
    doubts.dedup_by(|later, earlier| {
        let touches = later.cause == earlier.cause && later.line_start <= earlier.line_end + 1;
        if touches {
            earlier.line_end = earlier.line_end.max(later.line_end);
        }
        touches
    });
    doubts
}
