//! Decides whether a mention is of the wanted definition.
//!
//! A mention is left out only if it surely means something else. A method of a related type is not something
//! else, since a call of one may run the other.

use std::cell::RefCell;
use std::collections::HashMap;

use repo_reader_syntax::{BindingKind, Mention, Usage, UseKind};

use super::graph::{Graph, Meaning, NodeId};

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
struct Ancestry {
    known: Vec<NodeId>,
    /// One is in a file that was not read, and could inherit from anything.
    has_unknown: bool,
    has_foreign: bool,
}

pub struct Judge<'a> {
    graph: &'a Graph<'a>,
    files: &'a [&'a Usage],
    targets: &'a [NodeId],
    ancestries: RefCell<HashMap<NodeId, Ancestry>>,
}

impl<'a> Judge<'a> {
    pub fn new(graph: &'a Graph<'a>, files: &'a [&'a Usage], targets: &'a [NodeId]) -> Self {
        Self { graph, files, targets, ancestries: RefCell::default() }
    }

    pub fn verdict(&self, file: usize, mention: &'a Mention) -> Verdict {
        let meaning = self.graph.meaning(file, &mention.reference);
        let verdicts = self.targets.iter().map(|&target| self.against(target, meaning, mention, self.files[file]));
        verdicts.min().unwrap_or(Verdict::Possible)
    }

    fn against(&self, target: NodeId, meaning: Meaning, mention: &Mention, usage: &Usage) -> Verdict {
        use BindingKind::{Function, Method, Type};
        let has_kind = |kinds| self.graph.has_kind(target, kinds);
        let is_method = has_kind(&[Method]) && !has_kind(&[Type]);
        let owner = self.graph.parent(target).filter(|&owner| self.is_type(owner));
        let is_member = is_method || owner.is_some();
        let is_possible = match meaning {
            _ if mention.is_no_function && has_kind(&[Function, Method]) && !has_kind(&[Type]) => false,
            Meaning::Node(node, 0) if node == target => return Verdict::Certain,
            Meaning::Node(node, 0) if is_method && mention.kind == UseKind::Definition && self.overrides(node, target) => {
                return Verdict::Certain;
            }
            // Nothing that was read defines it, so it may only be passed on.
            Meaning::Node(node, 0) if self.graph.sites(node).iter().all(|&site| self.graph.binding(site).kind == BindingKind::Extension) => true,
            Meaning::Node(node, 0) => is_method && self.may_stand_in(node, target, usage),
            Meaning::Standard => is_method && (usage.is_structural || owner.is_none_or(|owner| self.ancestry(owner).has_foreign || self.ancestry(owner).has_unknown)),
            Meaning::Library | Meaning::Value => is_member,
            Meaning::Unbound => !is_method || usage.has_implicit_self,
            Meaning::Local => false,
            Meaning::Node(..) | Meaning::Unknown => true,
        };
        if is_possible { Verdict::Possible } else { Verdict::Namesake }
    }

    fn is_type(&self, node: NodeId) -> bool {
        self.graph.has_kind(node, &[BindingKind::Type, BindingKind::Extension])
    }

    fn overrides(&self, method: NodeId, other: NodeId) -> bool {
        let (Some(own), Some(other)) = (self.graph.parent(method), self.graph.parent(other)) else { return false };
        self.ancestry(own).known.contains(&other) || self.ancestry(other).known.contains(&own)
    }

    /// Whether a use of the member `other` may reach the method `target` at run time, or the reverse.
    fn may_stand_in(&self, other: NodeId, target: NodeId, usage: &Usage) -> bool {
        let (Some(other_owner), Some(owner)) = (self.graph.parent(other), self.graph.parent(target)) else { return false };
        let is_method = self.graph.has_kind(other, &[BindingKind::Method]);
        if !is_method && !(self.is_type(other_owner) && usage.is_structural) {
            return false;
        }
        // An object or a class with no name may be of any type.
        let is_open = |owner| !self.is_type(owner) || self.ancestry(owner).has_unknown;
        let is_interface = |method| usage.is_structural && self.is_only_declared(method);
        self.overrides(other, target) || is_open(other_owner) || is_open(owner) || is_interface(other) || is_interface(target)
    }

    /// A field counts too, since it may hold a function.
    fn is_only_declared(&self, member: NodeId) -> bool {
        self.graph.sites(member).iter().all(|&site| self.graph.binding(site).is_declaration)
    }

    fn ancestry(&self, node: NodeId) -> Ancestry {
        let find = || {
            let (mut ancestry, mut waiting) = (Ancestry::default(), vec![node]);
            while let Some(next) = waiting.pop() {
                for base in self.graph.bases(next) {
                    match base {
                        Meaning::Node(base, 0) if ancestry.known.contains(&base) => {}
                        Meaning::Node(base, 0) if ancestry.known.len() < MAX_ANCESTORS => {
                            ancestry.known.push(base);
                            waiting.push(base);
                        }
                        Meaning::Standard | Meaning::Library => ancestry.has_foreign = true,
                        _ => ancestry.has_unknown = true,
                    }
                }
            }
            ancestry
        };
        self.ancestries.borrow_mut().entry(node).or_insert_with(find).clone()
    }
}
