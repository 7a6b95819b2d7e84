//! The XML writer. Each element has a line of its own, and a list is its items with no element around them.

use super::escape::{Escaping, Out};
use super::format::Format;
use super::tree::{Place, Value};

/// `name` is the element for a value that is not an object. `depth` is 0 for the root.
pub fn write(out: &mut Out<'_>, name: &str, value: &Value<'_>, depth: usize) {
    match value {
        Value::List(items) => items.iter().for_each(|item| write(out, name, item, depth)),
        Value::Rendered(items) => _ = out.bytes(items),
        _ => {
            element(indent(out, depth), name, value, depth);
            out.raw(if depth > 0 { "\n" } else { "" });
        }
    }
}

fn element(out: &mut Out<'_>, name: &str, value: &Value<'_>, depth: usize) {
    let Value::Object(object) = value else {
        let name = if matches!(value, Value::Note(_)) { "note" } else { name };
        content(out.raw("<").raw(name).raw(">"), value, Escaping::XmlText);
        out.raw("</").raw(name).raw(">");
        return;
    };
    let members = |wanted| object.members.iter().filter(move |(_, place, _)| *place == wanted);
    out.raw("<").raw(object.element);
    for (name, _, value) in members(Place::Attribute) {
        content(out.raw(" ").raw(name).raw("=\""), value, Escaping::XmlAttribute);
        out.raw("\"");
    }
    if let Some((_, _, body)) = members(Place::Body).next() {
        content(out.raw(">"), body, Escaping::XmlText);
    } else if members(Place::Element).next().is_some() {
        out.raw(">\n");
        members(Place::Element).for_each(|(name, _, value)| write(out, name, value, depth + 1));
        indent(out, depth);
    } else {
        out.raw("/>");
        return;
    }
    out.raw("</").raw(object.element).raw(">");
}

fn content(out: &mut Out<'_>, value: &Value<'_>, escaping: Escaping) {
    match value {
        Value::Number(number) => _ = out.number(*number),
        Value::Flag(flag) => _ = out.raw(&flag.to_string()),
        Value::Text(text) | Value::Instruction(text) | Value::Note(text) => _ = out.escaped(escaping, text.as_bytes()),
        Value::Marked(line) => _ = out.escaped(escaping, line),
        Value::Lines(lines) => lines.write(out, Format::Xml),
        Value::Absent => {}
        Value::Object(_) | Value::List(_) | Value::Rendered(_) => write(out, "", value, 0),
    }
}

fn indent<'a, 'b>(out: &'a mut Out<'b>, depth: usize) -> &'a mut Out<'b> {
    (0..depth).fold(out, |out, _| out.raw("  "))
}
