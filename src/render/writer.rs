//! Writes and measures trees in any format.

use std::marker::PhantomData;

use super::escape::Out;
use super::format::Format;
use super::tree::{Node, Place, Value, answer};
use super::{json, plain, xml};
use crate::error::Error;

answer! {
    pub struct ErrorNode<'a>("error", "error {code}: {message}\n") {
        code: &'a str = Attribute,
        message: &'a str = Body,
    }
}

impl<'a> From<&'a Error> for ErrorNode<'a> {
    fn from(error: &'a Error) -> Self {
        Self { code: error.code.name(), message: &error.message }
    }
}

/// `depth` counts the objects around `value`, since XML is indented.
fn write(out: &mut Out<'_>, format: Format, value: &Value<'_>, depth: usize) {
    match format {
        Format::Json => json::write(out, value),
        Format::Xml => xml::write(out, "", value, depth),
        Format::Text => plain::write(out, value, Place::Element),
    }
}

/// The bytes that `value` takes inside `depth` objects.
pub fn measure(format: Format, value: &Value<'_>, depth: usize) -> usize {
    let mut out = Out::counting();
    write(&mut out, format, value, depth);
    out.length
}

/// A whole answer. With room for it all from the start, a large one is never copied to grow.
pub fn render(format: Format, answer: &Value<'_>, expected_bytes: usize) -> String {
    let mut rendered = Vec::with_capacity(expected_bytes);
    write(&mut Out::to(&mut rendered), format, answer, 0);
    into_string(rendered)
}

pub fn refusal(format: Format, code: &str, message: &str) -> String {
    let error = render(format, &ErrorNode { code, message }.value(), 0);
    if format == Format::Json { format!("{{\"error\":{error}}}") } else { error }
}

pub fn into_string(rendered: Vec<u8>) -> String {
    String::from_utf8(rendered).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A list of `T` that is written as it grows, so that it takes no more memory than its text.
pub struct Items<T> {
    pub format: Format,
    depth: usize,
    rendered: Vec<u8>,
    item: PhantomData<T>,
}

impl<T> Items<T> {
    pub fn new(format: Format, depth: usize) -> Self {
        Self { format, depth, rendered: Vec::new(), item: PhantomData }
    }

    pub fn bytes(&self) -> usize {
        self.rendered.len()
    }

    /// The bytes that `item` would add.
    pub fn cost(&self, item: &Value<'_>) -> usize {
        self.separator().len() + measure(self.format, item, self.depth)
    }

    pub fn push(&mut self, item: &Value<'_>) {
        let separator = self.separator();
        write(Out::to(&mut self.rendered).raw(separator), self.format, item, self.depth);
    }

    fn separator(&self) -> &'static str {
        if self.rendered.is_empty() { "" } else { self.format.separator() }
    }
}

impl<T: Node> Node for Items<T> {
    fn value(&self) -> Value<'_> {
        Value::Rendered(&self.rendered)
    }

    fn schema() -> serde_json::Value {
        Vec::<T>::schema()
    }
}
