//! The JSON writer. Its output is compact.

use super::escape::{Escaping, Out};
use super::format::Format;
use super::tree::Value;

pub fn write(out: &mut Out<'_>, value: &Value<'_>) {
    let comma = |index| if index == 0 { "" } else { "," };
    match value {
        Value::Absent => out.raw("null"),
        Value::Number(number) => out.number(*number),
        Value::Flag(flag) => out.raw(&flag.to_string()),
        Value::Text(text) | Value::Instruction(text) | Value::Note(text) => out.json(text),
        Value::Marked(line) => out.raw("\"").escaped(Escaping::Json, line).raw("\""),
        Value::Lines(lines) => {
            lines.write(out.raw("\""), Format::Json);
            out.raw("\"")
        }
        Value::Object(object) => {
            out.raw("{");
            for (index, (name, _, value)) in object.members.iter().enumerate() {
                write(out.raw(comma(index)).json(name).raw(":"), value);
            }
            out.raw("}")
        }
        Value::List(items) => {
            out.raw("[");
            items.iter().enumerate().for_each(|(index, item)| write(out.raw(comma(index)), item));
            out.raw("]")
        }
        Value::Rendered(items) => out.raw("[").bytes(items).raw("]"),
    };
}
