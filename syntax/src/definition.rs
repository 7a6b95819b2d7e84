//! What the parser answers.

use serde::{Deserialize, Serialize};

/// What a file defines, and where the parser may have missed something.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// In the order of the text, each before those that it encloses.
    pub definitions: Vec<Definition>,
    /// In the order of the text.
    pub doubts: Vec<Doubt>,
    /// The dotted name of the package that the file says it is in, where that is no part of its symbols.
    pub package: Option<String>,
}

/// Lines in which a definition may have been missed or cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    /// Counted from 1.
    pub line_start: u32,
    /// Inclusive.
    pub line_end: u32,
    /// Why they could not be read.
    pub cause: Cause,
}

/// The cause of a [`Doubt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The text is wrong, or the grammar does not know its form.
    SyntaxError,
    /// A macro is called where it could define anything.
    Macro,
    /// The lines are in a language that has no grammar here.
    OtherLanguage,
    /// Definitions or macros are nested past the limit.
    TooDeep,
}

/// One place where a symbol is defined or declared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// The containers' names and its own, joined by dots.
    pub symbol: String,
    /// Its own name, with which `symbol` ends. It may hold dots, as a heading can.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// How much of it stands here.
    pub role: Role,
    /// Who is meant to use it.
    pub visibility: Visibility,
    /// 1, plus the number of definitions whose text encloses it.
    pub depth: u32,
    /// Counted from 1. It includes decorators, attributes and the comment directly above.
    pub line_start: u32,
    /// Inclusive.
    pub line_end: u32,
    /// Whether the parse had errors here, and the indentation does not bear out `line_end`.
    pub is_end_in_doubt: bool,
    /// Its head on one line, in at most 200 bytes.
    pub signature: String,
}

impl Definition {
    /// A public definition whose lines and signature are still to be set.
    pub(crate) fn new(symbol: String, name: String, kind: Kind, depth: u32) -> Self {
        let (role, visibility, signature) = (Role::Definition, Visibility::Public, String::new());
        Self {
            symbol,
            name,
            kind,
            role,
            visibility,
            depth,
            line_start: 0,
            line_end: 0,
            is_end_in_doubt: false,
            signature,
        }
    }
}

/// Who is meant to use a definition. The lesser is the better answer to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Visibility {
    /// Anyone.
    Public,
    /// Only its own function, type, file or package.
    Private,
    /// Only tests.
    Test,
}

/// What a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A test or a group of tests that a call declares, named by its title.
    Test,
    /// A key of JSON, YAML or TOML, and its value.
    Key,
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
            Self::Test => "test",
            Self::Key => "key",
        }
    }

    /// Whether it is a function or a method.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    /// Whether its body is statements, so that what they define is local.
    pub(crate) fn is_code(self) -> bool {
        self.is_callable() || self == Self::Test
    }
}

/// How much of a symbol stands in one place. The lesser is the better answer to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
