//! The tree that every answer is, and the JSON Schema that describes it.

use serde_json::{Map, Value as Json, json};

use super::lines::Lines;

pub enum Value<'a> {
    /// A field with nothing to say, which is left out.
    Absent,
    Number(u64),
    Flag(bool),
    Text(&'a str),
    /// Our own words, which keep their line breaks in the text format.
    Instruction(&'a str),
    /// One of an answer's `notes`.
    Note(&'a str),
    /// One line of a file, as marked text.
    Marked(&'a [u8]),
    Lines(&'a Lines<'a>),
    Object(Object<'a>),
    List(Vec<Value<'a>>),
    /// The items of a list, written already.
    Rendered(&'a [u8]),
}

pub struct Object<'a> {
    /// Its name in XML.
    pub element: &'static str,
    /// Its layout in the text format. The text writer says how this is read.
    pub template: &'static str,
    pub members: Vec<(&'static str, Place, Value<'a>)>,
}

/// Where XML puts a member of an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Attribute,
    Element,
    /// Directly between the object's tags. The text format writes it without quotes.
    Body,
}

impl<'a> Object<'a> {
    pub fn new(element: &'static str, template: &'static str) -> Self {
        Self { element, template, members: Vec::with_capacity(4) }
    }

    pub fn with(mut self, name: &'static str, place: Place, value: Value<'a>) -> Self {
        if !matches!(value, Value::Absent) {
            self.members.push((name.trim_start_matches("r#"), place, value));
        }
        self
    }
}

/// A type that can stand in an answer.
pub trait Node {
    const REQUIRED: bool = true;

    fn value(&self) -> Value<'_>;

    fn schema() -> Json;
}

/// Declares an object of an answer: the struct, its XML element and text template, and each field
/// with its [`Place`]. The tree and the output schema both come from this. Fields are written in order.
macro_rules! answer {
    ($(#[$meta:meta])* $vis:vis struct $name:ident $(<$life:lifetime>)? ($element:literal, $template:literal) {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = $place:ident,)+
    }) => {
        $(#[$meta])* $vis struct $name $(<$life>)? { $($(#[$field_meta])* pub $field: $type,)+ }

        impl $(<$life>)? $crate::render::Node for $name $(<$life>)? {
            fn value(&self) -> $crate::render::Value<'_> {
                use $crate::render::{Node, Object, Place, Value};
                let object = Object::new($element, $template);
                Value::Object(object $(.with(stringify!($field), Place::$place, Node::value(&self.$field)))+)
            }

            fn schema() -> serde_json::Value {
                use $crate::render::{Node, object_schema};
                object_schema(&[$((stringify!($field), <$type as Node>::REQUIRED, <$type as Node>::schema)),+])
            }
        }
    };
}
pub(crate) use answer;

/// A member's name, whether it is required, and its schema.
type Property = (&'static str, bool, fn() -> Json);

/// The required properties come first. Later releases may add properties.
pub fn object_schema(members: &[Property]) -> Json {
    let those = |required| members.iter().filter(move |member| member.1 == required);
    let name = |member: &Property| member.0.trim_start_matches("r#").to_owned();
    let properties: Map<_, _> = those(true).chain(those(false)).map(|member| (name(member), member.2())).collect();
    json!({ "type": "object", "properties": properties, "required": those(true).map(name).collect::<Vec<_>>() })
}

/// One schema for an answer that has one of several shapes. MCP wants a plain object at the top, so this has
/// the properties of them all, and requires those that each does.
pub fn any_of_objects(shapes: impl IntoIterator<Item = Json>) -> Json {
    let merge = |mut all: Json, shape: Json| {
        for (name, property) in shape["properties"].as_object().into_iter().flatten() {
            match &mut all["properties"][name] {
                known @ Json::Null => *known = property.clone(),
                known if known["items"] != property["items"] => {
                    known["items"] = json!({ "anyOf": [known["items"].take(), property["items"]] });
                }
                _ => {}
            }
        }
        let is_required = |name: &Json| shape["required"].as_array().is_some_and(|names| names.contains(name));
        all["required"].as_array_mut().into_iter().for_each(|names| names.retain(is_required));
        all
    };
    shapes.into_iter().reduce(merge).unwrap_or_default()
}

/// A hint on how to go on.
pub struct Instruction(pub String);

pub struct Note<'a>(pub &'a str);

macro_rules! leaves {
    ($($type:ty, $json_type:literal, $node:ident => $value:expr;)+) => {$(
        impl Node for $type {
            fn value(&self) -> Value<'_> {
                let $node = self;
                $value
            }

            fn schema() -> Json {
                json!({ "type": $json_type })
            }
        }
    )+};
}

leaves! {
    u64, "integer", number => Value::Number(*number);
    bool, "boolean", flag => Value::Flag(*flag);
    &str, "string", text => Value::Text(text);
    String, "string", text => Value::Text(text);
    Instruction, "string", words => Value::Instruction(&words.0);
    Note<'_>, "string", note => Value::Note(note.0);
    Vec<u8>, "string", line => Value::Marked(line);
    Lines<'_>, "string", lines => Value::Lines(lines);
}

impl<T: Node> Node for Option<T> {
    const REQUIRED: bool = false;

    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Absent, T::value)
    }

    fn schema() -> Json {
        T::schema()
    }
}

impl<T: Node> Node for Vec<T> {
    fn value(&self) -> Value<'_> {
        Value::List(self.iter().map(T::value).collect())
    }

    fn schema() -> Json {
        json!({ "type": "array", "items": T::schema() })
    }
}
