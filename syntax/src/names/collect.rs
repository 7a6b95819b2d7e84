//! Flattens a tree into tokens, and notes where the nodes are that a language's table lists.

use std::ops::Range;

use tree_sitter::{Language, Node};

use super::tables::{Place, Table, Variable, is_among};
use super::tokens::{Class, Token, Tokens};
use crate::limits::{self, Exceeded};

/// A pattern with more nodes binds only its first names.
const MAX_PATTERN_NODES: usize = 200;

/// Nodes that only group the names in a pattern, besides those that have `pattern` or `declarator` in their kind.
const GROUPS: &str = "expression_list left_assignment_list inferred_parameters variable_declaration splat_parameter \
    hash_splat_parameter block_parameter destructured_parameter multi_variable_declaration";

/// Fields in a pattern that bind nothing.
const NOT_BOUND: &[&str] = &["type", "right", "key", "size", "parameters", "condition", "default_value"];

/// What a table says of one kind of node.
#[derive(Clone, Default)]
struct Listing {
    is_comment: bool,
    is_string: bool,
    /// It holds code, even inside a string.
    is_interpolation: bool,
    is_scope: bool,
    variable: Option<&'static Variable>,
    /// Each with the field that is meant, or an empty one for the whole node.
    parts: Vec<(Part, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Result,
    Bases,
    Import,
    Label,
    Key,
}

/// A node that binds variables. Its ranges are of bytes.
pub struct Declaration {
    pub row: &'static Variable,
    pub whole: Range<usize>,
    pub target: Option<Range<usize>>,
    /// Where each name starts.
    pub names: Vec<usize>,
    pub r#type: Option<Range<usize>>,
    pub value: Option<Range<usize>>,
    /// The innermost scope around it.
    pub scope: Option<Range<usize>>,
    /// Where its names start to be in scope.
    pub from: usize,
}

/// All that was noted of a file, in the order of the text.
pub struct Collected<'a> {
    pub table: &'static Table,
    pub tokens: Tokens<'a>,
    pub comments: Vec<Range<usize>>,
    pub declarations: Vec<Declaration>,
    pub parts: Vec<(Part, Range<usize>)>,
}

pub struct Collector {
    pub(super) table: &'static Table,
    /// By the id of a node's kind, once such a node has been met.
    listings: Vec<Option<Listing>>,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
    declarations: Vec<Declaration>,
    parts: Vec<(Part, Range<usize>)>,
    /// The scopes around the current node, each with where its body starts.
    scopes: Vec<(Range<usize>, usize)>,
    /// The strings and interpolations around it: where each ends, and whether it is a string.
    quotes: Vec<(usize, bool)>,
    /// The labels and keys that are still to come, or that it is in.
    labels: Vec<(Range<usize>, Class)>,
    /// All before this byte has been turned into tokens.
    position: usize,
}

impl Collector {
    pub fn new(table: &'static Table, language: &Language) -> Self {
        let (tokens, comments, declarations, parts, scopes, quotes, labels) = Default::default();
        // An error has an id past all others, and takes the last place.
        let listings = vec![None; language.node_kind_count() + 1];
        Self { table, listings, tokens, comments, declarations, parts, scopes, quotes, labels, position: 0 }
    }

    pub(super) fn finish(mut self, text: &str) -> Result<Collected<'_>, Exceeded> {
        limits::check_memory(size_of_val(self.tokens.as_slice()))?;
        self.parts.sort_by_key(|(_, bytes)| bytes.start);
        let Self { table, tokens, comments, declarations, parts, .. } = self;
        Ok(Collected { table, tokens: Tokens::new(text, tokens), comments, declarations, parts })
    }

    /// To be given each node in the order of the text, before its children.
    pub fn visit(&mut self, node: Node, parent: Option<Node>, text: &str) -> Result<(), Exceeded> {
        let bytes = node.start_byte()..node.end_byte().min(text.len());
        if bytes.start < self.position || bytes.is_empty() {
            return Ok(());
        }
        while self.scopes.pop_if(|(scope, _)| scope.end <= bytes.start).is_some() {}
        while self.quotes.pop_if(|(end, _)| *end <= bytes.start).is_some() {}
        let id = usize::from(node.kind_id()).min(self.listings.len() - 1);
        let listing = self.listings[id].take().unwrap_or_else(|| listing(self.table, node));
        let noted = self.note(&listing, node, parent, bytes, text);
        self.listings[id] = Some(listing);
        noted
    }

    fn note(
        &mut self,
        listing: &Listing,
        node: Node,
        parent: Option<Node>,
        bytes: Range<usize>,
        text: &str,
    ) -> Result<(), Exceeded> {
        if listing.is_comment {
            self.position = bytes.end;
            return limits::push(&mut self.comments, bytes);
        }
        if listing.is_scope {
            let body = node.child_by_field_name("body").map_or(bytes.start, |body| body.start_byte());
            // What Rust's `if let` binds is not seen in its `else`.
            let otherwise = node.child_by_field_name("alternative").filter(|_| node.kind() == "if_expression");
            limits::push(&mut self.scopes, (bytes.start..otherwise.map_or(bytes.end, |it| it.start_byte()), body))?;
        }
        if let Some(row) = listing.variable {
            let declaration = self.declaration(row, node, parent);
            limits::push(&mut self.declarations, declaration)?;
        }
        for &(part, field) in &listing.parts {
            let Some(bytes) = field_of(node, field).map(|found| found.byte_range()) else { continue };
            match part {
                Part::Label => self.labels.push((bytes, Class::Label)),
                Part::Key => self.labels.push((bytes, Class::Key)),
                _ => limits::push(&mut self.parts, (part, bytes))?,
            }
        }

        // Python writes a type that is defined further down in quotes.
        let is_quoted_type =
            listing.is_string && node.kind() == "string" && parent.is_some_and(|outer| outer.kind() == "type");
        if is_quoted_type && bytes.len() > 2 {
            self.position = bytes.end;
            let is_name = text.get(bytes.start + 1..bytes.end - 1).is_some_and(|inner| inner.chars().all(is_in_name));
            return if is_name { self.add(bytes.start + 1..bytes.end - 1, Class::Name) } else { Ok(()) };
        }
        if listing.is_string || listing.is_interpolation && !self.quotes.is_empty() {
            // The words in a string lie between its children.
            self.add_text_before(bytes.start)?;
            self.position = bytes.start;
            limits::push(&mut self.quotes, (bytes.end, listing.is_string))?;
        }
        let is_in_string = self.quotes.last().is_some_and(|&(_, is_string)| is_string);
        let is_whole =
            node.child_count() == 0 || matches!(node.kind(), "variable_name" | "string_content" | "lifetime");
        if !is_whole {
            return Ok(());
        }
        if is_in_string {
            return self.add(self.position.min(bytes.start)..bytes.end, Class::Text);
        }
        self.add_leaf(node, bytes, text)
    }

    fn add_text_before(&mut self, end: usize) -> Result<(), Exceeded> {
        let is_in_string = self.quotes.last().is_some_and(|&(_, is_string)| is_string);
        if is_in_string && self.position < end { self.add(self.position..end, Class::Text) } else { Ok(()) }
    }

    fn add_leaf(&mut self, node: Node, mut bytes: Range<usize>, text: &str) -> Result<(), Exceeded> {
        let word = text.get(bytes.clone()).unwrap_or_default();
        let follows_dot = self
            .tokens
            .last()
            .is_some_and(|last| matches!(&text.as_bytes()[last.start as usize..last.end as usize], b"." | b"::"));
        let starts_name =
            word.starts_with(|first: char| !first.is_ascii_digit() && (is_in_name(first) || "@#".contains(first)));
        // A macro's definition is one leaf, and any name may be used in it.
        if node.kind() == "preproc_arg" || word.trim().is_empty() {
            return Ok(());
        }
        let class = if node.kind() == "simple_symbol" {
            bytes.start += 1;
            Class::Key
        } else if starts_name && (node.is_named() || follows_dot) {
            self.labels.retain(|(label, _)| label.end > bytes.start);
            // A key that is more than a name is an expression.
            let applies = |(label, class): &&(Range<usize>, Class)| {
                *label == bytes || *class == Class::Label && label.start <= bytes.start
            };
            self.labels.iter().find(applies).map_or(Class::Name, |(_, class)| *class)
        } else {
            Class::Mark
        };
        self.add(bytes, class)
    }

    fn add(&mut self, bytes: Range<usize>, class: Class) -> Result<(), Exceeded> {
        self.position = self.position.max(bytes.end);
        limits::push(&mut self.tokens, Token { start: bytes.start as u32, end: bytes.end as u32, class, partner: None })
    }

    fn declaration(&self, row: &'static Variable, node: Node, parent: Option<Node>) -> Declaration {
        let [name, r#type, value] = row.fields;
        let find = |field: &str| match field.strip_prefix('^') {
            Some(field) => parent?.child_by_field_name(field),
            None if field == "*" => node.named_children(&mut node.walk()).find(|child| child.kind() != "modifiers"),
            None => Some(field).filter(|field| field.len() > 1).and_then(|field| node.child_by_field_name(field)),
        };
        let mut cursor = node.walk();
        let targets = match name {
            "*" => Vec::from_iter(node.named_children(&mut cursor).take(MAX_PATTERN_NODES)),
            field => Vec::from_iter(node.children_by_field_name(field, &mut cursor).take(MAX_PATTERN_NODES)),
        };
        // With a type or a value, the node is one declaration, and its later names are uses.
        let is_single = name == "*" && !(r#type.is_empty() && value.is_empty());
        let mut names = Vec::from_iter(targets.iter().flat_map(|&target| names_in(target)));
        names.truncate(if is_single { 1 } else { MAX_PATTERN_NODES });
        let (r#type, value) = (find(r#type).map(|it| it.byte_range()), find(value).map(|it| it.byte_range()));

        let target = targets.first().map(|target| target.byte_range());
        let after_names = names.last().map_or(node.start_byte(), |last| last + 1);
        let (scope, from) = match self.scopes.last() {
            Some((scope, body)) if row.place == Place::Parameter && node.start_byte() < *body => {
                (Some(scope.clone()), *body)
            }
            // Only the type or the head of a function that has no body.
            _ if row.place == Place::Parameter
                && !is_among("parameter lambda_parameters lambda_parameter", row.node) =>
            {
                (Some(node.byte_range()), node.end_byte())
            }
            innermost => (
                innermost.map(|(scope, _)| scope.clone()),
                value.as_ref().map_or(after_names, |value| value.end.max(after_names)),
            ),
        };
        // Nor is what `let` binds seen in its own `else`.
        let from = node
            .child_by_field_name("alternative")
            .filter(|_| row.node == "let_declaration")
            .map_or(from, |it| it.end_byte());
        Declaration { row, whole: node.byte_range(), target, names, r#type, value, scope, from }
    }
}

pub fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

fn listing(table: &'static Table, node: Node) -> Listing {
    let kind = node.kind();
    if !node.is_named() {
        return Listing::default();
    }
    let has = |words: &[&str]| words.iter().any(|word| kind.contains(word));
    let lists = [
        (Part::Result, table.results),
        (Part::Bases, table.bases),
        (Part::Import, table.imports),
        (Part::Label, table.labels),
        (Part::Key, table.keys),
    ];
    let entries =
        lists.into_iter().flat_map(|(part, list)| list.split_ascii_whitespace().map(move |entry| (part, entry)));
    let parts = entries.map(|(part, entry)| (part, entry.split_once('.').unwrap_or((entry, ""))));
    let is_interpolation = has(&["interpolat", "substitution", "expansion", "_expression"]);
    Listing {
        is_comment: has(&["comment"]) || matches!(kind, "jsx_text" | "text" | "hash_bang_line" | "shebang"),
        is_string: !is_interpolation
            && has(&["string", "heredoc", "nowdoc", "regex", "char_literal", "character_literal", "rune_literal"]),
        is_interpolation,
        is_scope: is_among(table.scopes, kind),
        variable: table.variables.iter().find(|row| row.node == kind),
        parts: parts.filter(|(_, (listed, _))| *listed == kind).map(|(part, (_, field))| (part, field)).collect(),
    }
}

/// A field by its name. Where a grammar names none, `0` is the first child and a kind is the last child of that kind.
fn field_of<'a>(node: Node<'a>, field: &str) -> Option<Node<'a>> {
    match field {
        "" => Some(node),
        "0" => node.named_child(0),
        _ => node
            .child_by_field_name(field)
            .or_else(|| node.named_children(&mut node.walk()).filter(|child| child.kind() == field).last()),
    }
}

/// Where the names start that a pattern binds.
fn names_in(pattern: Node) -> Vec<usize> {
    let (mut names, mut waiting) = (Vec::new(), vec![pattern]);
    for _ in 0..MAX_PATTERN_NODES {
        let Some(node) = waiting.pop() else { break };
        let kind = node.kind();
        let is_leaf = node.named_child_count() == 0 || kind == "variable_name";
        if is_leaf
            && (kind.contains("identifier") || is_among("variable_name implicit_parameter instance_variable", kind))
        {
            names.push(node.start_byte());
        } else if kind != "init_declarator"
            && (kind.contains("pattern") || kind.contains("declarator") || is_among(GROUPS, kind))
        {
            let mut cursor = node.walk();
            let mut has_child = cursor.goto_first_child();
            while has_child && waiting.len() < MAX_PATTERN_NODES {
                // In Rust's `Point { x: left }`, only `left` is bound.
                let is_label = cursor.field_name() == Some("name") && cursor.node().kind() == "field_identifier";
                if cursor.node().is_named()
                    && !is_label
                    && !cursor.field_name().is_some_and(|field| NOT_BOUND.contains(&field))
                {
                    waiting.push(cursor.node());
                }
                has_child = cursor.goto_next_sibling();
            }
        }
    }
    names.sort_unstable();
    names
}
