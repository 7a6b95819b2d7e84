//! The terms in which a language's rules are written.

use tree_sitter::Node;
use tree_sitter_language::LanguageFn;

use crate::definition::{Kind, Role};

/// A tree-sitter grammar, and what its kinds of node mean.
pub struct Grammar {
    pub language: LanguageFn,
    /// At most one for each kind of node.
    pub rules: &'static [Rule],
    /// Nodes that add to the definition directly inside them, as `export` or `template <..>` do.
    pub wrappers: &'static [&'static str],
    /// Decorators, annotations and attributes.
    pub attributes: &'static [&'static str],
}

/// Says that a kind of node may be a definition.
pub struct Rule {
    pub(super) node: &'static str,
    pub(super) kind: Kind,
    pub(super) describe: Describe,
}

/// Returns `None` if the node is no definition after all.
type Describe = for<'a> fn(&Site<'a>) -> Option<Found<'a>>;

/// A rule for a node with the usual fields, `name` and `body`. A function directly inside a class or
/// type becomes a method, and a constant inside a function is dropped.
pub const fn rule(node: &'static str, kind: Kind) -> Rule {
    Rule { node, kind, describe: |site| site.named_by("name") }
}

impl Rule {
    /// For a node that needs a closer look.
    pub const fn with(self, describe: Describe) -> Self {
        Self { describe, ..self }
    }
}

/// The node that a rule is asked about.
pub struct Site<'a> {
    pub node: Node<'a>,
    /// From the root down. `Node::parent` would search the tree each time.
    pub(super) ancestors: &'a [Node<'a>],
    pub(super) text: &'a str,
    /// The kind that the rule gives.
    pub kind: Kind,
    /// The kind of the innermost definition around the node.
    pub container: Option<Kind>,
}

/// A rule's account of a definition.
pub struct Found<'a> {
    pub name: String,
    /// Containers that are named at the definition instead of enclosing it, as in `A::f`.
    pub qualifiers: Vec<&'a str>,
    pub kind: Kind,
    /// A function without a body becomes a declaration by itself.
    pub role: Role,
    /// The byte at which the head ends and the body starts.
    pub body: Option<usize>,
    pub scope: Scope,
}

/// Which definitions have this one as their container.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Inside,
    /// All that follow, up to the next such definition: `namespace A;`.
    Following,
    Nothing,
}

impl<'a> Site<'a> {
    pub fn text(&self, node: Node) -> &'a str {
        // The parser is given one more line break than the text has.
        self.text.get(node.start_byte()..node.end_byte().min(self.text.len())).unwrap_or("")
    }

    pub fn field(&self, name: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(name)
    }

    pub fn child(&self, kinds: &[&str]) -> Option<Node<'a>> {
        child_of_kind(self.node, kinds)
    }

    /// The parent is 1 level up.
    pub fn ancestor(&self, levels_up: usize) -> Option<Node<'a>> {
        self.ancestors.len().checked_sub(levels_up).map(|index| self.ancestors[index])
    }

    pub fn ancestor_is(&self, levels_up: usize, kinds: &[&str]) -> bool {
        self.ancestor(levels_up).is_some_and(|ancestor| kinds.contains(&ancestor.kind()))
    }

    pub fn named(&self, name: impl Into<String>) -> Found<'a> {
        Found {
            name: name.into(),
            qualifiers: Vec::new(),
            kind: self.kind,
            role: Role::Definition,
            body: self.field("body").map(|body| body.start_byte()),
            scope: Scope::Inside,
        }
    }

    pub fn named_by(&self, field: &str) -> Option<Found<'a>> {
        Some(self.named(self.text(self.field(field)?)))
    }

    /// For a name that may be a path, such as `A::B`: all but its last part are qualifiers.
    pub fn named_by_path(&self, path: &'a str, separator: &str) -> Option<Found<'a>> {
        let mut parts = path.rsplit(separator).map(str::trim).filter(|part| !part.is_empty());
        let name = parts.next()?;
        let mut qualifiers: Vec<_> = parts.take(crate::limits::MAX_DEPTH).collect();
        qualifiers.reverse();
        Some(Found { qualifiers, ..self.named(name) })
    }
}

impl<'a> Found<'a> {
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn body(self, body: Option<Node>) -> Self {
        Self { body: body.map(|body| body.start_byte()), ..self }
    }

    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub fn qualified_by(mut self, qualifier: &'a str) -> Self {
        self.qualifiers.push(qualifier);
        self
    }
}

pub fn child_of_kind<'a>(node: Node<'a>, kinds: &[&str]) -> Option<Node<'a>> {
    node.children(&mut node.walk()).find(|child| kinds.contains(&child.kind()))
}
