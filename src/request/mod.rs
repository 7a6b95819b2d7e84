//! Reads a model's JSON forgivingly: whatever has one meaning is accepted.

mod envelope;
mod field;
mod fields;
mod given;
mod names;

pub use envelope::{decode, parse_json, top_level, wanted_format};
pub(crate) use field::*;
pub use fields::Fields;
pub use given::Given;
pub use names::same_name;
