//! The text writer. Text from a repository never starts a line, so it cannot pass for a header or a hint.
//!
//! An object is written by its template. `{name}` is that member, and anything before the name, as
//! in `{:column}`, is written only if the member is there. `{*}` is every member that it does not name: a
//! number or text as ` name=value`, a list of numbers as ` name=1,2`, a true flag as ` name`, and
//! anything else in its own form.

use super::escape::{Escaping, Out};
use super::format::Format;
use super::tree::{Object, Place, Value};
use crate::text::LONE_CR;

/// Marks a line break that is the format's own and not the file's.
const NO_NEWLINE: &str = "\n\\ No newline here\n";

pub fn write(out: &mut Out<'_>, value: &Value<'_>, place: Place) {
    match value {
        Value::Absent => {}
        Value::Number(number) => _ = out.number(*number),
        Value::Flag(flag) => _ = out.raw(&flag.to_string()),
        Value::Text(text) if place == Place::Body => _ = out.escaped(Escaping::OneLine, text.as_bytes()),
        Value::Text(text) => _ = out.word(text),
        Value::Instruction(text) => {
            text.lines().for_each(|line| _ = out.escaped(Escaping::OneLine, line.as_bytes()).raw("\n"))
        }
        Value::Note(text) => _ = out.raw("note: ").escaped(Escaping::OneLine, text.as_bytes()).raw("\n"),
        Value::Marked(line) => _ = out.escaped(Escaping::TextLines, line),
        Value::Lines(lines) => {
            lines.write(out, Format::Text);
            let shown = &lines.text[..lines.part.end];
            if shown.last().is_some_and(|&last| last != b'\n') || shown.ends_with(&[LONE_CR, b'\n']) {
                out.raw(NO_NEWLINE);
            }
        }
        Value::Object(object) => fill_template(out, object),
        Value::List(items) => items.iter().for_each(|item| write(out, item, place)),
        Value::Rendered(items) => _ = out.bytes(items),
    }
}

fn fill_template(out: &mut Out<'_>, object: &Object<'_>) {
    let mut unwritten: Vec<_> = object.members.iter().collect();
    for piece in object.template.split('}') {
        let (literal, slot) = piece.split_once('{').unwrap_or((piece, ""));
        let (prefix, name) = slot.split_at(slot.find(char::is_alphabetic).unwrap_or(0));
        out.raw(literal);
        if let Some(index) = unwritten.iter().position(|member| member.0 == name) {
            let (_, place, value) = unwritten.remove(index);
            write(out.raw(prefix), value, *place);
        }
        let is_unnamed = |name: &str| slot == "*" && !object.template.contains(&format!("{{{name}}}"));
        for (name, place, value) in unwritten.iter().filter(|member| is_unnamed(member.0)) {
            match value {
                Value::Flag(false) => {}
                Value::Flag(true) => _ = out.raw(" ").raw(name),
                Value::Number(_) | Value::Text(_) => write(out.raw(" ").raw(name).raw("="), value, *place),
                Value::List(numbers) if matches!(numbers[..], [Value::Number(_), ..]) => {
                    out.raw(" ").raw(name);
                    for (index, number) in numbers.iter().enumerate() {
                        write(out.raw(if index == 0 { "=" } else { "," }), number, *place);
                    }
                }
                _ => write(out, value, *place),
            }
        }
    }
}
