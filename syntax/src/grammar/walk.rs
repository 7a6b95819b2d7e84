//! Visits every node of a tree in the order of the text, and applies the rules.
//!
//! The walk keeps its own stacks, so no nesting can overflow the call stack. It recurses only into embedded
//! code, and to a fixed depth.

use std::ops::Range;

use tree_sitter::{Language, Node, Tree};

use super::doubts::{self, Fault};
use super::extent::{Extent, Remark};
use super::rules::{Embed, Embedded, Found, Grammar, Rule, Scope, Site};
use super::tree::Parser;
use crate::definition::{Cause, Definition, Doubt, Kind, Outline, Role, Visibility};
use crate::limits::{self, Exceeded, MAX_DEPTH, MAX_NAME_BYTES};
use crate::lines::Lines;
use crate::names::Collector;
use crate::one_line::one_line;
use crate::reading::{Input, Reading, Span};

/// Each level parses the same text once more.
const MAX_EMBEDDING: usize = 6;

/// What a kind of node means to the walk.
#[derive(Clone, Copy)]
enum Meaning {
    Nothing,
    Comment,
    Attribute,
    Wrapper,
    Package,
    Continuation,
    Embedding(Embed),
    Rule(&'static Rule),
}

struct Walk<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    lines: Lines<'a>,
    parser: Parser<'a>,
    /// By the id of a node's kind.
    meanings: Vec<Meaning>,
    /// How many trees of embedded code the walk is in.
    embedding: usize,
    /// The definitions around the current node: the byte at which each ends, and its index.
    containers: Vec<(usize, usize)>,
    /// The index of the latest definition with [`Scope::Following`].
    namespace: Option<usize>,
    /// The definitions' lines and signatures are filled in from `extents` once all remarks are known.
    outline: Outline,
    extents: Vec<Extent>,
    spans: Vec<Span>,
    collector: Option<Collector>,
    remarks: Vec<Remark>,
    /// Where the latest remark in the tree ends.
    remarks_end: usize,
    /// The line that each continuation belongs to, and its own last line.
    continuations: Vec<(u32, u32)>,
    faults: Vec<Fault>,
}

/// The parser is `shown` the text or a copy of it. `blanked` are the attributes that the copy lacks.
pub fn read(grammar: &Grammar, input: Input, shown: &[u8], blanked: &[Range<usize>]) -> Result<Reading, Exceeded> {
    let text = input.text;
    let mut walk = Walk {
        grammar,
        text,
        lines: Lines::new(text)?,
        parser: Parser::new(&grammar.language.into(), shown)?,
        meanings: meanings(grammar),
        embedding: 0,
        containers: Vec::new(),
        namespace: None,
        outline: Outline::default(),
        extents: Vec::new(),
        spans: Vec::new(),
        collector: input.names.map(|table| Collector::new(table, &grammar.language.into())),
        remarks: Vec::new(),
        remarks_end: 0,
        continuations: Vec::new(),
        faults: Vec::new(),
    };
    for range in blanked {
        limits::push(&mut walk.remarks, Remark::new(range.clone(), true, text, &walk.lines))?;
    }
    let tree = walk.parser.parse()?;
    walk.through(&tree)?;
    walk.finish()
}

fn meanings(grammar: &Grammar) -> Vec<Meaning> {
    let language = Language::from(grammar.language);
    let meaning = |id| match language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id)) {
        None => Meaning::Nothing,
        Some("comment" | "line_comment" | "block_comment" | "multiline_comment") => Meaning::Comment,
        Some(kind) if grammar.attributes.contains(&kind) => Meaning::Attribute,
        Some(kind) if grammar.wrappers.contains(&kind) => Meaning::Wrapper,
        Some(kind) if grammar.package == Some(kind) => Meaning::Package,
        Some(kind) if grammar.continuation == Some(kind) => Meaning::Continuation,
        Some(kind) => match grammar.embedding {
            Some((holder, embedded)) if holder == kind => Meaning::Embedding(embedded),
            _ => grammar.rules.iter().find(|rule| rule.node == kind).map_or(Meaning::Nothing, Meaning::Rule),
        },
    };
    (0..language.node_kind_count() as u16).map(meaning).collect()
}

impl Walk<'_> {
    fn through(&mut self, tree: &Tree) -> Result<(), Exceeded> {
        let (mut cursor, mut ancestors) = (tree.walk(), Vec::new());
        let has_errors = tree.root_node().has_error();
        loop {
            let node = cursor.node();
            while self.containers.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
            if has_errors && (node.is_error() || node.is_missing()) {
                self.note_fault(node)?;
            }
            if let Some(collector) = &mut self.collector {
                collector.visit(node, ancestors.last().copied(), self.text)?;
            }
            if self.visit(node, &ancestors)? && cursor.goto_first_child() {
                limits::push(&mut ancestors, node)?;
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(());
                }
                ancestors.pop();
            }
        }
    }

    fn meaning(&self, node: Node) -> Meaning {
        self.meanings.get(usize::from(node.kind_id())).copied().unwrap_or(Meaning::Nothing)
    }

    fn container(&self) -> Option<&Definition> {
        self.containers.last().map(|&(_, index)| &self.outline.definitions[index])
    }

    fn site<'a>(&'a self, node: Node<'a>, ancestors: &'a [Node<'a>], kind: Kind) -> Site<'a> {
        let (container, container_name) = self.container().map(|outer| (outer.kind, &*outer.name)).unzip();
        Site { node, ancestors, text: self.text, kind, container, container_name }
    }

    /// Returns whether the node's children should be visited.
    fn visit(&mut self, node: Node, ancestors: &[Node]) -> Result<bool, Exceeded> {
        match self.meaning(node) {
            meaning @ (Meaning::Comment | Meaning::Attribute) => {
                // A decorator's arguments may define functions, and their comments are part of the decorator.
                if node.start_byte() >= self.remarks_end {
                    // Rust's doc comments are attributes, and its grammar gives them this field.
                    let is_attribute =
                        matches!(meaning, Meaning::Attribute) || node.child_by_field_name("outer").is_some();
                    limits::push(
                        &mut self.remarks,
                        Remark::new(node.byte_range(), is_attribute, self.text, &self.lines),
                    )?;
                    self.remarks_end = node.end_byte();
                }
            }
            Meaning::Package => {
                let name =
                    node.named_children(&mut node.walk()).last().and_then(|name| self.text.get(name.byte_range()));
                self.outline.package = name.map(|name| one_line([name], MAX_NAME_BYTES));
            }
            Meaning::Continuation => {
                // It starts with the line break of the line above it.
                let lines = self.lines_of(node).into_inner();
                limits::push(&mut self.continuations, lines)?;
            }
            Meaning::Embedding(embedded) => {
                if let Some(embedded) = embedded(&self.site(node, ancestors, Kind::Macro)) {
                    return self.enter(node, embedded);
                }
            }
            Meaning::Rule(rule) => self.apply(rule, node, ancestors)?,
            Meaning::Nothing | Meaning::Wrapper => {}
        }
        Ok(true)
    }

    /// Walks the code that `node` holds as mere tokens. Returns whether that is still to be done.
    fn enter(&mut self, node: Node, embedded: Embedded) -> Result<bool, Exceeded> {
        let parts = match embedded {
            Embedded::Code(parts) if self.embedding < MAX_EMBEDDING => parts,
            Embedded::Code(_) => return self.doubt(node, Cause::TooDeep).map(|()| true),
            Embedded::Unknown => return self.doubt(node, Cause::Macro).map(|()| true),
        };
        // The macro's own name is a use of it.
        if let Some(collector) = &mut self.collector {
            let path = node.children(&mut node.walk()).take(2).collect::<Vec<_>>();
            for part in path.into_iter().map(|part| part.child_by_field_name("name").unwrap_or(part)) {
                collector.visit(part, Some(node), self.text)?;
            }
        }
        self.embedding += 1;
        for part in parts {
            let tree = self.parser.parse_part(part)?;
            self.through(&tree)?;
        }
        self.embedding -= 1;
        Ok(false)
    }

    fn doubt(&mut self, node: Node, cause: Cause) -> Result<(), Exceeded> {
        let (line_start, line_end) = self.lines_of(node).into_inner();
        limits::push(&mut self.outline.doubts, Doubt { line_start, line_end, cause })
    }

    fn lines_of(&self, node: Node) -> std::ops::RangeInclusive<u32> {
        let Range { start, end } = node.byte_range();
        self.lines.number_at(start)..=self.lines.number_at(end.saturating_sub(1).max(start))
    }

    fn note_fault(&mut self, node: Node) -> Result<(), Exceeded> {
        let lines = self.lines_of(node);
        let is_in_code = self.container().is_some_and(|outer| outer.kind.is_code() || outer.kind == Kind::Constant);
        let is_in_head = self.extents.last().is_some_and(|latest| latest.head_line() == *lines.start());
        limits::push(&mut self.faults, Fault { lines, is_in_code, is_in_head })
    }

    fn apply(&mut self, rule: &Rule, node: Node, ancestors: &[Node]) -> Result<(), Exceeded> {
        let site = self.site(node, ancestors, rule.kind);
        let container = site.container;
        let Some(Found { name, more_names, qualifiers, kind, role, body, scope }) = (rule.describe)(&site) else {
            return Ok(());
        };
        if kind == Kind::Constant && container.is_some_and(Kind::is_code) {
            return Ok(());
        }
        if self.containers.len() >= MAX_DEPTH {
            return self.doubt(node, Cause::TooDeep);
        }
        let namespace = self.namespace.filter(|_| scope != Scope::Following);
        let outer_index = self.containers.last().map(|&(_, index)| index).or(namespace);
        let outer = outer_index.map(|index| &self.outline.definitions[index]);
        let mut prefix = outer.map_or(String::new(), |outer| outer.symbol.clone() + ".");
        prefix += &one_line(qualifiers.iter().flat_map(|&qualifier| [qualifier, "."]), MAX_NAME_BYTES);

        let kind = match (kind, container) {
            (Kind::Function, Some(Kind::Class | Kind::Type)) => Kind::Method,
            _ => kind,
        };
        let role = if kind.is_callable() && body.is_none() { Role::Declaration } else { role };
        let whole = self.with_wrappers(node, ancestors);
        let visibility = match kind {
            Kind::Test => Visibility::Test,
            _ if container.is_some_and(Kind::is_callable) => Visibility::Private,
            _ => (self.grammar.visibility)(&site, &name),
        };
        let visibility = outer.map_or(visibility, |outer| visibility.max(outer.visibility));
        let depth = self.containers.len() as u32 + 1;
        let range = whole.start_byte()..if kind == Kind::Key { end_of_value(whole) } else { whole.end_byte() };

        let first = self.outline.definitions.len();
        for name in [name].into_iter().chain(more_names) {
            let name = one_line([name.as_str()], MAX_NAME_BYTES);
            // A name is empty where the parser made one up to get past an error.
            if name.is_empty() {
                continue;
            }
            limits::check_definitions(self.outline.definitions.len())?;
            let definition =
                Definition { role, visibility, ..Definition::new(prefix.clone() + &name, name, kind, depth) };
            limits::push(
                &mut self.extents,
                Extent::new(range.clone(), node.start_byte(), body, self.text, &self.lines),
            )?;
            limits::push(&mut self.outline.definitions, definition)?;
            let name = node.child_by_field_name(if role == Role::Extension { "type" } else { "name" });
            let name = name.map(|name| name.byte_range());
            limits::push(
                &mut self.spans,
                Span { bytes: node.byte_range(), name, body, outer: outer_index, scope_end: None },
            )?;
        }
        match scope {
            _ if self.outline.definitions.len() != first + 1 => {}
            Scope::Inside => {
                self.containers.push((node.end_byte(), first));
                self.spans[first].scope_end = Some(node.end_byte());
            }
            Scope::Following => {
                self.spans[first].scope_end = Some(usize::MAX);
                if let Some(previous) = self.namespace.replace(first) {
                    self.spans[previous].scope_end = Some(node.start_byte());
                }
            }
            Scope::Nothing => {}
        }
        Ok(())
    }

    /// The outermost wrapper that holds this definition alone, unlike `const a = 1, b = 2`.
    fn with_wrappers<'a>(&self, mut node: Node<'a>, ancestors: &[Node<'a>]) -> Node<'a> {
        for &parent in ancestors.iter().rev().take_while(|&&parent| matches!(self.meaning(parent), Meaning::Wrapper)) {
            if parent.children(&mut parent.walk()).any(|child| child != node && child.kind_id() == node.kind_id()) {
                break;
            }
            node = parent;
        }
        node
    }

    fn finish(self) -> Result<Reading, Exceeded> {
        let Self {
            text, lines, mut outline, extents, mut remarks, mut continuations, faults, spans, collector, ..
        } = self;
        remarks.sort_unstable_by_key(Remark::start);
        // Several here-documents can start on one line, and then each lies below the one before.
        continuations
            .dedup_by(|later, earlier| (later.0 <= earlier.1).then(|| earlier.1 = earlier.1.max(later.1)).is_some());
        let mut previous: Option<&Extent> = None;
        for (definition, extent) in outline.definitions.iter_mut().zip(&extents) {
            limits::check_memory(0)?;
            definition.line_start = extent.first_line(previous, &remarks, text);
            definition.line_end = extent.last_line().max(definition.line_start);
            if let Ok(index) = continuations.binary_search_by_key(&definition.line_end, |&(line, _)| line) {
                definition.line_end = continuations[index].1;
            }
            definition.signature = extent.signature(definition.kind, &remarks, text);
            previous = Some(extent);
        }
        if !faults.is_empty() {
            let heads = Vec::from_iter(extents.iter().map(Extent::head_line));
            outline.doubts.extend(doubts::judge(faults, &mut outline.definitions, &heads, &lines));
        }
        outline.doubts = doubts::merged(outline.doubts);
        Ok(Reading { outline, spans, collector })
    }
}

/// YAML and TOML have no closing mark, so their grammars count the comments above the next key as part of a value.
fn end_of_value(mut node: Node) -> usize {
    while let Some(last) = node.children(&mut node.walk()).filter(|child| child.kind() != "comment").last() {
        // The children of a block of text do not cover it.
        if last.kind() == "block_scalar" {
            return last.end_byte();
        }
        node = last;
    }
    node.end_byte()
}
