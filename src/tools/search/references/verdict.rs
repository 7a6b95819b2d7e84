//! Decides whether a mention is of the wanted definition.
//!
//! A mention is left out only if it surely means something else. A method of a related type is not something
//! else, since a call of one may run the other.

use std::cell::RefCell;
use std::collections::HashMap;

use repo_reader_syntax::{BindingKind, Mention, Modules, Usage, UseKind};

use super::graph::{Graph, Meaning, NodeId, Site};

/// A type with more ancestors is taken to have unknown ones.
const MAX_ANCESTORS: usize = 64;

/// The lesser is the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Certain,
    Possible,
    Namesake,
}

/// What a type inherits from, at any remove.
#[derive(Clone, Default)]
struct Ancestry<'a> {
    known: Vec<NodeId>,
    /// The names of those that are in files which were not read, and could inherit from anything.
    unknown: Vec<Option<&'a str>>,
    has_foreign: bool,
}

pub struct Judge<'a> {
    graph: &'a Graph<'a>,
    files: &'a [&'a Usage],
    targets: &'a [NodeId],
    ancestries: RefCell<HashMap<NodeId, Ancestry<'a>>>,
}

impl<'a> Judge<'a> {
    pub fn new(graph: &'a Graph<'a>, files: &'a [&'a Usage], targets: &'a [NodeId]) -> Self {
        Self { graph, files, targets, ancestries: RefCell::default() }
    }

    pub fn verdict(&self, file: usize, mention: &'a Mention) -> Verdict {
        let meaning = self.graph.meaning(file, &mention.reference);
        // A guess leaves nothing out, and nor does a definition that is only the fallback for an import.
        let is_doubtful = self.graph.is_guess(meaning)
            || matches!(meaning, Meaning::Node(node, 0) if self.graph.has_kind(node, &[BindingKind::Alias, BindingKind::Export]));
        let verdicts = self.targets.iter().map(|&target| self.against(target, meaning, mention, self.files[file]));
        verdicts.chain(is_doubtful.then_some(Verdict::Possible)).min().unwrap_or(Verdict::Possible)
    }

    fn against(&self, target: NodeId, meaning: Meaning, mention: &Mention, usage: &Usage) -> Verdict {
        use BindingKind::{Function, Method, Type};
        let has_kind = |kinds| self.graph.has_kind(target, kinds);
        let is_method = self.can_be_overridden(target, usage);
        let is_member = is_method || self.graph.parent(target).is_some_and(|owner| self.is_type(owner));
        let is_possible = match meaning {
            _ if mention.is_no_function && has_kind(&[Function, Method]) && !has_kind(&[Type]) => false,
            Meaning::Node(node, 0) if node == target => return Verdict::Certain,
            Meaning::Node(node, 0)
                if is_method && mention.kind == UseKind::Definition && self.overrides(node, target) =>
            {
                return Verdict::Certain;
            }
            // Nothing that was read defines it, so it may only be passed on.
            Meaning::Node(node, 0) if self.is_only_extended(node) => true,
            Meaning::Node(node, 0) => is_method && self.may_stand_in(node, target, usage),
            Meaning::Standard => is_method && self.may_be_reached_from_library(target, usage),
            Meaning::Library | Meaning::Value => is_member,
            // A Rust macro may put any word after a dot.
            Meaning::Unbound => !is_method || usage.has_implicit_self || usage.modules == Modules::Crates,
            Meaning::Local => false,
            Meaning::Node(..) | Meaning::Unknown => true,
        };
        if is_possible { Verdict::Possible } else { Verdict::Namesake }
    }

    /// A method, an extension function or, in Rust, also an associated type or constant.
    fn can_be_overridden(&self, node: NodeId, usage: &Usage) -> bool {
        let is_associated = (usage.modules == Modules::Crates || self.graph.has_kind(node, &[BindingKind::Function]))
            && self.graph.parent(node).is_some_and(|owner| self.is_type(owner));
        is_associated
            || self.graph.has_kind(node, &[BindingKind::Method]) && !self.graph.has_kind(node, &[BindingKind::Type])
    }

    fn is_only_extended(&self, node: NodeId) -> bool {
        self.graph.sites(node).iter().all(|&site| self.graph.binding(site).kind == BindingKind::Extension)
    }

    /// Whether a method may implement one of a library's type, or be added to such a type.
    fn may_be_reached_from_library(&self, method: NodeId, usage: &Usage) -> bool {
        let Some(owner) = self.graph.parent(method).filter(|&owner| self.is_type(owner)) else { return true };
        if usage.modules == Modules::Crates {
            return !self.graph.is_inherent(method);
        }
        let Ancestry { unknown, has_foreign, .. } = self.ancestry(owner);
        usage.is_structural || self.is_only_extended(owner) || has_foreign || !unknown.is_empty()
    }

    fn is_type(&self, node: NodeId) -> bool {
        self.graph.has_kind(node, &[BindingKind::Type, BindingKind::Extension])
    }

    fn overrides(&self, method: NodeId, other: NodeId) -> bool {
        // In Go, a method only hides that of an embedded struct.
        let is_go = self.files.first().is_some_and(|file| file.modules == Modules::Directories);
        if is_go && !self.is_only_declared(method) && !self.is_only_declared(other) {
            return false;
        }
        let (Some(own), Some(other)) = (self.graph.parent(method), self.graph.parent(other)) else { return false };
        self.ancestry(own).known.contains(&other) || self.ancestry(other).known.contains(&own)
    }

    /// Whether a use of the member `other` may reach the method `target` at run time, or the reverse.
    fn may_stand_in(&self, other: NodeId, target: NodeId, usage: &Usage) -> bool {
        let (Some(other_owner), Some(owner)) = (self.graph.parent(other), self.graph.parent(target)) else {
            return false;
        };
        let is_field = !self.can_be_overridden(other, usage);
        if is_field && !(self.is_type(other_owner) && usage.is_structural) {
            return false;
        }
        // A field of a TypeScript interface may be a method in a class.
        let is_interface = |member| usage.is_structural && self.is_only_declared(member);
        let may_implement =
            (!is_field || usage.modules == Modules::QuotedFiles) && (is_interface(other) || is_interface(target));
        // Rust and Go have no subtypes, and an object or a class with no name may be of any type.
        let has_subtypes = !matches!(usage.modules, Modules::Crates | Modules::Directories);
        let may_descend = |from, to| !self.is_type(from) || has_subtypes && self.may_descend(from, to);
        self.overrides(other, target)
            || may_implement
            || may_descend(other_owner, owner)
            || may_descend(owner, other_owner)
            || self.are_linked(other, target, usage)
    }

    /// Whether a type may inherit from `other` by way of a file that was not read. A base that they share cannot.
    fn may_descend(&self, node: NodeId, other: NodeId) -> bool {
        let shared = self.ancestry(other).unknown;
        self.ancestry(node).unknown.iter().any(|name| name.is_none() || !shared.contains(name))
    }

    /// Whether one Rust member is a trait's, and the other is in an `impl` of a trait that could not be followed.
    fn are_linked(&self, first: NodeId, second: NodeId, usage: &Usage) -> bool {
        let is_of_trait = |member| {
            let in_type = |site: &Site| {
                self.graph
                    .binding(*site)
                    .parent
                    .is_some_and(|parent| self.files[site.file].bindings[parent as usize].kind == BindingKind::Type)
            };
            self.graph.sites(member).iter().any(|site| in_type(site) && self.graph.binding(*site).definition.is_some())
        };
        let may_implement = |member| {
            !self.graph.is_inherent(member)
                && self.graph.parent(member).is_some_and(|owner| !self.ancestry(owner).unknown.is_empty())
        };
        usage.modules == Modules::Crates
            && (is_of_trait(first) && may_implement(second) || is_of_trait(second) && may_implement(first))
    }

    /// A field counts too, since it may hold a function.
    fn is_only_declared(&self, member: NodeId) -> bool {
        self.graph.sites(member).iter().all(|&site| self.graph.binding(site).is_declaration)
    }

    fn ancestry(&self, node: NodeId) -> Ancestry<'a> {
        let find = || {
            let (mut ancestry, mut waiting) = (Ancestry::default(), vec![node]);
            while let Some(next) = waiting.pop() {
                for (base, name) in self.graph.bases(next) {
                    match base {
                        Meaning::Node(base, 0) if ancestry.known.contains(&base) => {}
                        Meaning::Node(base, 0) if ancestry.known.len() < MAX_ANCESTORS => {
                            ancestry.known.push(base);
                            waiting.push(base);
                        }
                        Meaning::Standard | Meaning::Library => ancestry.has_foreign = true,
                        _ => ancestry.unknown.push(name),
                    }
                }
            }
            ancestry
        };
        self.ancestries.borrow_mut().entry(node).or_insert_with(find).clone()
    }
}
