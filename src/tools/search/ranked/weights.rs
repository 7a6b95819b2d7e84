//! What each signal is worth. A file's score is the sum.
//!
//! Most signals are scaled so that the best file has 1. The weights were fitted to questions and to the
//! messages of fixes, with a fifth of the repositories left out in turn, and then rounded. They are few and
//! coarse on purpose: measure a change with `cargo xtask bench ranking`, also on repositories that it was not made for.

use super::paths::Class;

/// BM25 over the whole text.
pub const TEXT: f32 = 3.2;
/// The terms in the file's name, and the same times the share of the name that they cover.
pub const FILE_NAME: f32 = 0.7;
pub const WHOLE_FILE_NAME: f32 = 2.2;
pub const DIRECTORY: f32 = 2.0;
/// The query spells out the path, as a stack trace does.
pub const MENTION: f32 = 2.5;

/// The file defines a name that the query has.
pub const DEFINITION: f32 = 2.2;
/// The same for a query that is nothing but a name.
pub const DEFINITION_OF_LONE_NAME: f32 = 4.0;
/// Terms stand side by side as they do in the query.
pub const PHRASE: f32 = 1.4;
/// The terms within the file's best few lines.
pub const WINDOW: f32 = 1.7;

/// A test often repeats a question word for word, so these are higher than the fit alone asks for.
pub fn penalty(class: Class) -> f32 {
    match class {
        Class::Source => 0.0,
        Class::Secondary => 4.5,
        Class::Prose | Class::Data => 5.0,
    }
}

/// Of two files that fit alike, the larger is more often where the work is done.
pub fn size(bytes: u32) -> f32 {
    0.28 * (bytes.clamp(500, 200_000) as f32).ln()
}

/// The count at which a term gives half of what it can, in a file of this size beside the mean. It is BM25's
/// with `k1` 4 and `b` 0.5: code repeats its words far more than prose does.
pub fn saturation(relative_size: f32) -> f32 {
    2.0 + 2.0 * relative_size
}

/// What to divide a signal by, so that the best file has 1.
pub fn most(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN_POSITIVE, f32::max)
}
