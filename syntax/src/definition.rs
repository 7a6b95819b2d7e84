//! What the parser answers.

/// One place where a symbol is defined or declared.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The containers' names and its own, joined by dots.
    pub symbol: String,
    /// Its own name, with which `symbol` ends. It may hold dots, as a heading can.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// How much of it stands here.
    pub role: Role,
    /// 1, plus the number of definitions whose text encloses it.
    pub depth: u32,
    /// Counted from 1. It includes decorators, attributes and the comment directly above.
    pub line_start: u32,
    /// Inclusive.
    pub line_end: u32,
    /// Its head on one line, in at most 200 bytes.
    pub signature: String,
}

/// What a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function that belongs to no type.
    Function,
    /// A function of a type. Constructors, operators and computed properties count.
    Method,
    /// What the language itself calls a class or an object.
    Class,
    /// Any other type: a struct, enum, interface, trait or alias.
    Type,
    /// A module or namespace.
    Module,
    /// A constant outside any function.
    Constant,
    /// A macro.
    Macro,
    /// A heading, and the text below it.
    Section,
}

impl Kind {
    /// As answers spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Class => "class",
            Self::Type => "type",
            Self::Module => "module",
            Self::Constant => "constant",
            Self::Macro => "macro",
            Self::Section => "section",
        }
    }

    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }
}

/// How much of a symbol stands in one place. The lesser is the better answer to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The symbol itself, with its body.
    Definition,
    /// More members for a type that is defined elsewhere: a Rust `impl`, a Swift `extension`.
    Extension,
    /// A head without a body: a prototype, an abstract method, an overload's signature.
    Declaration,
}

/// Why a file has no outline.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// For code to match on.
    pub kind: FailureKind,
    /// A sentence for the caller. It holds neither the path nor any of the text.
    pub message: String,
}

/// The cause of a [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// No known language, or one that this build lacks.
    Unsupported,
    /// Parsing it takes more memory or work than one file may have.
    TooLarge,
    /// The parser broke down. Only a host that caught a trap reports this.
    Other,
}
