//! Visits every node of a tree in the order of the text, and applies the rules.
//!
//! The walk keeps its own stacks and never recurses, so no nesting can overflow the call stack.

use std::ops::Range;

use tree_sitter::{Language, Node, Tree};

use super::extent::{Extent, Remark};
use super::rules::{Found, Grammar, Rule, Scope, Site};
use crate::definition::{Definition, Kind, Role};
use crate::limits::{self, Exceeded, MAX_DEPTH, MAX_NAME_BYTES};
use crate::one_line::one_line;

/// What a kind of node means to the walk.
#[derive(Clone, Copy)]
enum Meaning {
    Nothing,
    Comment,
    Attribute,
    Wrapper,
    Rule(&'static Rule),
}

struct Walk<'a> {
    text: &'a str,
    /// By the id of a node's kind.
    meanings: Vec<Meaning>,
    ancestors: Vec<Node<'a>>,
    /// The definitions around the current node: how many ancestors each has, and its index.
    containers: Vec<(usize, usize)>,
    /// The index of the latest definition with [`Scope::Following`].
    namespace: Option<usize>,
    /// Their lines and signatures are filled in from `extents` once all remarks are known.
    definitions: Vec<Definition>,
    extents: Vec<Extent>,
    remarks: Vec<Remark>,
}

/// `blanked` are the attributes that the parser was not shown.
pub fn definitions(
    grammar: &Grammar,
    tree: &Tree,
    text: &str,
    blanked: &[Range<usize>],
) -> Result<Vec<Definition>, Exceeded> {
    let mut walk = Walk {
        text,
        meanings: meanings(grammar),
        ancestors: Vec::new(),
        containers: Vec::new(),
        namespace: None,
        definitions: Vec::new(),
        extents: Vec::new(),
        remarks: Vec::new(),
    };
    Remark::of_blanked(blanked, text).try_for_each(|remark| limits::push(&mut walk.remarks, remark))?;
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if walk.visit(node)? && cursor.goto_first_child() {
            limits::push(&mut walk.ancestors, node)?;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return walk.finish();
            }
            walk.ancestors.pop();
        }
        while walk.containers.pop_if(|(level, _)| *level >= walk.ancestors.len()).is_some() {}
    }
}

fn meanings(grammar: &Grammar) -> Vec<Meaning> {
    let language = Language::from(grammar.language);
    let meaning = |id| match language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id)) {
        None => Meaning::Nothing,
        Some("comment" | "line_comment" | "block_comment" | "multiline_comment") => Meaning::Comment,
        Some(kind) if grammar.attributes.contains(&kind) => Meaning::Attribute,
        Some(kind) if grammar.wrappers.contains(&kind) => Meaning::Wrapper,
        Some(kind) => grammar.rules.iter().find(|rule| rule.node == kind).map_or(Meaning::Nothing, Meaning::Rule),
    };
    (0..language.node_kind_count() as u16).map(meaning).collect()
}

impl<'a> Walk<'a> {
    fn meaning(&self, node: Node) -> Meaning {
        self.meanings.get(usize::from(node.kind_id())).copied().unwrap_or(Meaning::Nothing)
    }

    /// Returns whether the node's children should be visited.
    fn visit(&mut self, node: Node<'a>) -> Result<bool, Exceeded> {
        match self.meaning(node) {
            meaning @ (Meaning::Comment | Meaning::Attribute) => {
                let remark = Remark::new(node, matches!(meaning, Meaning::Attribute), self.text);
                limits::push(&mut self.remarks, remark)?;
                return Ok(false);
            }
            Meaning::Rule(rule) if self.containers.len() < MAX_DEPTH => self.apply(rule, node)?,
            _ => {}
        }
        Ok(true)
    }

    fn apply(&mut self, rule: &Rule, node: Node<'a>) -> Result<(), Exceeded> {
        let container = self.containers.last().map(|&(_, index)| self.definitions[index].kind);
        let site = Site { node, ancestors: &self.ancestors, text: self.text, kind: rule.kind, container };
        let Some(Found { name, qualifiers, kind, role, body, scope }) = (rule.describe)(&site) else { return Ok(()) };
        let name = one_line([name.as_str()], MAX_NAME_BYTES);
        // A name is empty where the parser made one up to get past an error.
        if name.is_empty() || kind == Kind::Constant && container.is_some_and(Kind::is_callable) {
            return Ok(());
        }
        limits::check_definitions(self.definitions.len())?;

        let namespace = self.namespace.filter(|_| scope != Scope::Following);
        let outer = self.containers.last().map(|&(_, index)| index).or(namespace);
        let mut symbol = outer.map_or(String::new(), |index| self.definitions[index].symbol.clone() + ".");
        symbol += &one_line(qualifiers.iter().flat_map(|&qualifier| [qualifier, "."]), MAX_NAME_BYTES);
        symbol += &name;

        let kind = match (kind, container) {
            (Kind::Function, Some(Kind::Class | Kind::Type)) => Kind::Method,
            _ => kind,
        };
        let role = if kind.is_callable() && body.is_none() { Role::Declaration } else { role };
        let depth = self.containers.len() as u32 + 1;
        let index = self.definitions.len();
        let extent = Extent::new(self.with_wrappers(node), node, body, self.text);
        let definition =
            Definition { symbol, name, kind, role, depth, line_start: 0, line_end: 0, signature: String::new() };
        limits::push(&mut self.extents, extent)?;
        limits::push(&mut self.definitions, definition)?;
        match scope {
            Scope::Inside => self.containers.push((self.ancestors.len(), index)),
            Scope::Following => self.namespace = Some(index),
            Scope::Nothing => {}
        }
        Ok(())
    }

    /// The outermost wrapper that holds this definition alone, unlike `const a = 1, b = 2`.
    fn with_wrappers(&self, mut node: Node<'a>) -> Node<'a> {
        for &parent in
            self.ancestors.iter().rev().take_while(|&&parent| matches!(self.meaning(parent), Meaning::Wrapper))
        {
            if parent.children(&mut parent.walk()).any(|child| child != node && child.kind_id() == node.kind_id()) {
                break;
            }
            node = parent;
        }
        node
    }

    fn finish(mut self) -> Result<Vec<Definition>, Exceeded> {
        self.remarks.sort_unstable_by_key(Remark::start);
        let mut previous: Option<&Extent> = None;
        for (definition, extent) in self.definitions.iter_mut().zip(&self.extents) {
            limits::check_memory(0)?;
            definition.line_start = extent.first_line(previous, &self.remarks, self.text);
            definition.line_end = extent.last_line().max(definition.line_start);
            definition.signature = extent.signature(definition.kind, &self.remarks, self.text);
            previous = Some(extent);
        }
        Ok(self.definitions)
    }
}
