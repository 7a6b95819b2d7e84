//! An answer is a tree of values, which one writer for each format turns into text.
//!
//! A tool declares its answer with [`answer!`]. An answer is measured by the code that writes it,
//! through [`Out`], so the budget and the text cannot disagree.

mod escape;
mod format;
mod json;
mod lines;
mod plain;
mod tree;
mod writer;
mod xml;

pub use escape::{Escaping, Out};
pub use format::Format;
pub use lines::Lines;
pub(crate) use tree::answer;
pub use tree::{Instruction, Node, Note, Object, Place, Value, any_of_objects, object_schema};
pub use writer::{ErrorNode, Items, into_string, measure, refusal, render};
