//! The terms in which a language's rules are written.

use tree_sitter::Node;
use tree_sitter_language::LanguageFn;

use crate::definition::{Kind, Role, Visibility};

/// A tree-sitter grammar, and what its kinds of node mean.
pub struct Grammar {
    pub language: LanguageFn,
    /// At most one for each kind of node.
    pub rules: &'static [Rule],
    /// Nodes that add to the definition directly inside them, as `export` or `template <..>` do.
    pub wrappers: &'static [&'static str],
    /// Decorators, annotations and attributes.
    pub attributes: &'static [&'static str],
    /// The node that names the file's package, if that is no container.
    pub package: Option<&'static str>,
    /// A node whose content the grammar leaves as mere tokens, and how to tell what those are.
    pub embedding: Option<(&'static str, Embed)>,
    /// A node that lies below the line to which it belongs, as the text of a here-document does.
    pub continuation: Option<&'static str>,
    /// Given a definition's node and name. No definition is more visible than its container.
    pub visibility: fn(&Site, &str) -> Visibility,
}

/// A grammar with only rules. Visibility is told by the usual modifiers.
pub const fn grammar(language: LanguageFn, rules: &'static [Rule]) -> Grammar {
    let visibility = |site: &Site, name: &str| {
        Visibility::private_if(
            site.words_before(name).any(|word| matches!(word, "private" | "fileprivate" | "internal")),
        )
    };
    Grammar {
        language,
        rules,
        wrappers: &[],
        attributes: &[],
        package: None,
        embedding: None,
        continuation: None,
        visibility,
    }
}

/// Returns `None` if the node holds nothing that matters to an outline.
pub(super) type Embed = fn(&Site) -> Option<Embedded>;

/// What a macro's arguments are.
pub enum Embedded {
    /// Each of these parts is code of the same language.
    Code(Vec<tree_sitter::Range>),
    /// They cannot be read, and the macro may define something.
    Unknown,
}

impl Visibility {
    pub(crate) fn private_if(is_private: bool) -> Self {
        if is_private { Self::Private } else { Self::Public }
    }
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
    pub container_name: Option<&'a str>,
}

/// A rule's account of a definition.
pub struct Found<'a> {
    pub name: String,
    /// Others that the same text defines, as in `var a, b int`.
    pub more_names: Vec<String>,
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

    /// The last few lines before the node.
    pub fn text_above(&self) -> &'a str {
        let end = self.text.floor_char_boundary(self.node.start_byte());
        self.text[self.text.floor_char_boundary(end.saturating_sub(300))..end].trim_end()
    }

    /// What a string literal says.
    pub fn unquoted(&self, literal: Node) -> String {
        let mut characters = self.text(literal).chars();
        let (Some(quote @ ('"' | '\'' | '`')), Some(_)) = (characters.next(), characters.next_back()) else {
            return self.text(literal).to_owned();
        };
        characters.as_str().replace(&format!("\\{quote}"), &quote.to_string())
    }

    /// The words of the definition's line up to its `name`, among which its modifiers are.
    pub fn words_before(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        const MAX_BYTES: usize = 120;
        let own_start = self.field("name").map(|name| name.start_byte());
        let own_start = own_start.or_else(|| {
            let head = &self.text[self.text.floor_char_boundary(self.node.start_byte())..];
            Some(self.node.start_byte() + head[..head.floor_char_boundary(MAX_BYTES)].find(name)?)
        });
        let end = self.text.floor_char_boundary(own_start.unwrap_or(self.node.start_byte()));
        let near = &self.text[self.text.floor_char_boundary(end.saturating_sub(MAX_BYTES))..end];
        near.rsplit(['\n', ';', '{']).next().unwrap_or(near).split_whitespace()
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

    pub fn is_near_an_error(&self) -> bool {
        (1..=3).filter_map(|levels_up| self.ancestor(levels_up)).any(|outer| outer.has_error())
    }

    pub fn ancestor_is(&self, levels_up: usize, kinds: &[&str]) -> bool {
        self.ancestor(levels_up).is_some_and(|ancestor| kinds.contains(&ancestor.kind()))
    }

    pub fn named(&self, name: impl Into<String>) -> Found<'a> {
        Found {
            name: name.into(),
            more_names: Vec::new(),
            qualifiers: Vec::new(),
            kind: self.kind,
            role: Role::Definition,
            body: self.field("body").map(|body| body.start_byte()),
            scope: Scope::Inside,
        }
    }

    /// None if there are no `names`.
    pub fn named_by_all(&self, names: impl IntoIterator<Item = String>) -> Option<Found<'a>> {
        let mut names = names.into_iter();
        let found = self.named(names.next()?);
        Some(Found { more_names: names.collect(), ..found })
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
