//! What one file says about the names in it. `wit/syntax.wit` explains how the parts fit together.

use serde::{Deserialize, Serialize};

use crate::definition::Outline;

/// A file's mentions of some names, and all that it binds, by which mentions in any file can be followed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Its definitions.
    pub outline: Outline,
    /// What its language's top-level names belong to.
    pub modules: Modules,
    /// Where its top-level names live: its path, its directory, its package, or nothing if they are global.
    pub module: Vec<String>,
    /// Whether a method's name alone means that method inside its type, as in Java.
    pub has_implicit_self: bool,
    /// Whether a type has an interface without saying so, as in Go.
    pub is_structural: bool,
    /// Each comes after its parent.
    pub bindings: Vec<Binding>,
    /// In the order of the text.
    pub mentions: Vec<Mention>,
    /// How often the first name stands in a comment or a string.
    pub in_comments_and_strings: u32,
}

/// What a file's top-level names belong to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Modules {
    /// The file, which others import by its path in a string.
    QuotedFiles,
    /// The file, which others import by a dotted name.
    DottedFiles,
    /// The file, within a crate.
    Crates,
    /// Its directory, which others import by its path in a string.
    Directories,
    /// The package that it declares.
    Packages,
    /// The whole program, unless they are in a namespace.
    #[default]
    Global,
}

impl Modules {
    /// Whether several files make up one module.
    pub fn are_shared(self) -> bool {
        matches!(self, Self::Directories | Self::Packages | Self::Global)
    }
}

/// A name that is bound outside any function's own variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// It is `*` for an import of all names, and `default` for what a JavaScript module exports as that.
    pub name: String,
    /// The index of the binding around it.
    pub parent: Option<u32>,
    /// What it is.
    pub kind: BindingKind,
    /// Its index in the outline, if it is a definition.
    pub definition: Option<u32>,
    /// Whether it is only a head, or no definition at all.
    pub is_declaration: bool,
    /// Whether the other files of its module cannot see it, as for an import or C's `static`.
    pub is_files_own: bool,
    /// What an alias or an extension stands for, a variable's type, or what a function returns.
    pub value: Option<Reference>,
    /// The types that a type inherits from or implements.
    pub bases: Vec<Reference>,
}

/// What a [`Binding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BindingKind {
    /// A module or namespace.
    Module,
    /// A class or any other type.
    Type,
    /// More members for something that is defined elsewhere.
    Extension,
    /// A function, a macro or a test.
    Function,
    /// A function of a type or an object.
    Method,
    /// A variable, a field or a constant.
    Variable,
    /// Another name for something, such as an import.
    Alias,
    /// The same, where other files are meant to import it.
    Export,
}

/// An expression, as far as it tells what a name means: `a.b().c` is the origin of `a`, and four steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Where the first step is taken from.
    pub origin: Origin,
    /// In order.
    pub steps: Vec<Step>,
}

/// Where a [`Reference`] starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// The first name is looked up in this binding, then in those around it, and last at the file's top.
    Scope(Option<u32>),
    /// This very binding, as for `self`.
    Binding(u32),
    /// A module, as [`Usage::module`] spells it.
    Path(Vec<String>),
    /// A module as an import names it, which may be in the repository or not.
    Import(Vec<String>),
    /// The language's standard library.
    Standard,
    /// A function's own variable, or a label. It is no definition.
    Local,
    /// Some value of an unknown type, which is no module.
    Value,
    /// Anything.
    Unknown,
}

/// One step of a [`Reference`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// To a member.
    Name(String),
    /// To what a call returns. A call of a type gives that type.
    Call,
    /// To a list, an option or a promise of it.
    Wrap,
    /// To what such a thing holds.
    Unwrap,
    /// To what a type inherits from, as for `super`.
    Base,
}

/// A place in code where a wanted name stands, or a name that it was imported under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// Counted from 1.
    pub line: u32,
    /// The byte of that line at which the name starts, counted from 0.
    pub column: u32,
    /// What is done with it.
    pub kind: UseKind,
    /// Whether the word here is another than the first of the wanted names.
    pub is_renamed: bool,
    /// Whether the language rules out a function here, as Java does for a name that is not called.
    pub is_no_function: bool,
    /// What it means.
    pub reference: Reference,
}

/// What a [`Mention`] does with its name. Where a line has several, the lesser stands for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UseKind {
    /// It calls it, or makes an instance of it.
    Call,
    /// It imports or exports it.
    Import,
    /// It defines or declares it.
    Definition,
    /// Anything else.
    Other,
}

/// How to ask for the mentions of what a JavaScript module exports as its default, which has no name of its own.
/// `module` is the last part of the path by which it is imported.
pub fn default_of(module: &str) -> String {
    format!("{module}/default")
}

impl Reference {
    pub(crate) fn at(origin: Origin) -> Self {
        Self { origin, steps: Vec::new() }
    }

    pub(crate) fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub(crate) fn member(self, name: &str) -> Self {
        self.then(Step::Name(name.to_owned()))
    }

    /// The name that it ends in.
    pub fn last_name(&self) -> Option<&str> {
        if let Some(Step::Name(name)) = self.steps.last() { Some(name) } else { None }
    }
}
