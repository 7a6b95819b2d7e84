//! What a source tells the core among the lines of [`Project::exclusion_rules`](crate::Project::exclusion_rules).
//!
//! The `source` interface cannot grow without breaking every host, so these facts travel as lines
//! that start with `#!`. To gitignore syntax, and so to an older core, they are comments. A source
//! must leave out any comment line that it did not write itself.

use std::fmt;

/// One fact about a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive<'a> {
    /// The project is this directory of a larger repository. To let the core read the exclusion
    /// files above it, its snapshots open paths that start with `../`, as far up as the repository's top.
    Prefix(&'a str),
    /// A sparse checkout leaves out this file, or this directory and all below it.
    LeftOut(&'a str),
    /// The lines that follow are GitLab Duo's rules, which GitLab matches in two ways.
    Duo,
}

impl<'a> Directive<'a> {
    /// None for any other line.
    pub fn parse(line: &'a str) -> Option<Self> {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("#!prefix", path) => Some(Self::Prefix(path)),
            ("#!left-out", path) => Some(Self::LeftOut(path)),
            ("#!duo", "") => Some(Self::Duo),
            _ => None,
        }
    }
}

impl fmt::Display for Directive<'_> {
    fn fmt(&self, line: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prefix(path) => write!(line, "#!prefix {path}"),
            Self::LeftOut(path) => write!(line, "#!left-out {path}"),
            Self::Duo => line.write_str("#!duo"),
        }
    }
}
