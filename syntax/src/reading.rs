//! What a language's parser is given, and what it gives.

use std::ops::Range;

use crate::definition::Outline;
#[cfg(feature = "grammar")]
use crate::names::{Collector, Table};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a str,
    /// How the language binds names, if those are asked for beside the outline.
    #[cfg(feature = "grammar")]
    pub names: Option<&'static Table>,
}

/// What one parse of a file gave.
#[derive(Default)]
pub struct Reading {
    pub outline: Outline,
    /// For each definition, where it lies.
    pub spans: Vec<Span>,
    /// The file's tokens, if its names were asked for.
    #[cfg(feature = "grammar")]
    pub collector: Option<Collector>,
}

/// Where a definition lies, in bytes.
pub struct Span {
    /// Without its wrappers and remarks.
    pub bytes: Range<usize>,
    /// Its node's field `name`, or the type of an `impl`.
    pub name: Option<Range<usize>>,
    pub body: Option<usize>,
    /// The index of its container.
    pub outer: Option<usize>,
    /// Up to where it is the container of what follows. None if it is of nothing.
    pub scope_end: Option<usize>,
}

impl From<Outline> for Reading {
    fn from(outline: Outline) -> Self {
        Self { outline, ..Self::default() }
    }
}
