//! Follows references from file to file.
//!
//! Modules, types and functions are all nodes of one tree of names, and each file hangs its bindings in it. Only
//! the files that hold the wanted name are there, so a step may find nothing, and the meaning is then unknown.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

use repo_reader_syntax::{Binding, BindingKind, Modules, Origin, Reference, Step, Usage};

/// The most references that are followed to answer one. It ends every circle of imports or bases.
const MAX_FOLLOWED: usize = 400;
/// It bounds the recursion.
const MAX_NESTING: usize = 24;

/// Directories in which a package keeps its modules, and which its importers do not name.
const SOURCE_DIRECTORIES: [&str; 2] = ["src", "lib"];

/// Types that need no import. Such a name means the standard library's, unless a file here binds it.
const BUILT_IN: [&str; 36] = [
    "Object",
    "String",
    "StringBuilder",
    "Integer",
    "Long",
    "Double",
    "Boolean",
    "Math",
    "System",
    "Class",
    "Thread",
    "Throwable",
    "Exception",
    "RuntimeException",
    "Error",
    "Comparable",
    "Cloneable",
    "Iterable",
    "Runnable",
    "AutoCloseable",
    "Array",
    "Map",
    "Set",
    "Promise",
    "JSON",
    "Vec",
    "Box",
    "Option",
    "Default",
    "object",
    "str",
    "dict",
    "list",
    "ValueError",
    "TypeError",
    "RuntimeError",
];

pub type NodeId = usize;
const TOP: NodeId = 0;

/// A binding of a file, by their indices.
#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    pub file: usize,
    pub binding: usize,
}

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    parent: Option<NodeId>,
    children: HashMap<&'a str, NodeId>,
    /// Overloads, prototypes, extensions and the parts of a reopened class share a node.
    sites: Vec<Site>,
    /// Its imports of all names.
    wildcards: Vec<Site>,
}

/// What a reference means.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// This, inside so many lists, options or promises.
    Node(NodeId, u8),
    /// Something of the standard library.
    Standard,
    /// Something of another library, reached by names alone.
    Library,
    /// A name with nothing in front that no file here binds.
    Unbound,
    Local,
    /// A value, or a member of one. It is no module and no top-level definition.
    Value,
    Unknown,
}

/// The files of one family of languages.
pub struct Graph<'a> {
    files: &'a [&'a Usage],
    modules: Modules,
    nodes: Vec<Node<'a>>,
    by_name: HashMap<&'a str, Vec<NodeId>>,
    /// For each file, the node of its top, and then that of each binding.
    tops: Vec<NodeId>,
    placed: Vec<Vec<NodeId>>,
    /// Names of the package at the repository's top.
    top_packages: Vec<String>,
    imports: RefCell<HashMap<&'a [String], Option<NodeId>>>,
    /// Each node whose wildcards are being searched, with the first node of the name that is wanted there.
    searches: RefCell<BTreeSet<(NodeId, NodeId)>>,
    /// What `passed_on` last gave.
    guess: Cell<Option<NodeId>>,
    fuel: Cell<usize>,
    nesting: Cell<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(files: &'a [&'a Usage], mut top_packages: Vec<String>) -> Self {
        let at_top = files.iter().filter(|file| file.module.is_empty());
        top_packages.extend(at_top.filter_map(|file| file.outline.package.clone()));
        let (by_name, tops, imports, searches, guess, fuel, nesting) = Default::default();
        let placed = files.iter().map(|file| vec![NodeId::MAX; file.bindings.len()]).collect();
        let mut graph = Self {
            files,
            modules: files.first().map_or(Modules::Global, |file| file.modules),
            nodes: vec![Node::default()],
            by_name,
            tops,
            placed,
            top_packages,
            imports,
            searches,
            guess,
            fuel,
            nesting,
        };
        for file in files {
            let top = file.module.iter().fold(TOP, |node, name| graph.add(node, name));
            graph.tops.push(top);
        }
        // An extension hangs wherever its type does, so it waits until all else is there.
        for with_extensions in [false, true] {
            for (file, usage) in files.iter().enumerate() {
                (0..usage.bindings.len()).for_each(|binding| graph.place(Site { file, binding }, with_extensions));
            }
        }
        graph.imports.get_mut().clear();
        graph
    }

    fn add(&mut self, parent: NodeId, name: &'a str) -> NodeId {
        self.child(parent, name).unwrap_or_else(|| {
            let node = self.nodes.len();
            self.nodes.push(Node { name, parent: Some(parent), ..Node::default() });
            self.nodes[parent].children.insert(name, node);
            self.by_name.entry(name).or_default().push(node);
            node
        })
    }

    fn place(&mut self, site: Site, with_extensions: bool) {
        let binding = self.binding(site);
        let is_extension = binding.kind == BindingKind::Extension;
        let Some(mut parent) = self.scope(site.file, binding.parent) else { return };
        if self.node_of(site).is_some() || is_extension && !with_extensions {
            return;
        }
        if binding.is_files_own {
            parent = self.private_part(site.file);
        }
        let node = match binding
            .value
            .as_ref()
            .filter(|_| is_extension)
            .map(|value| (value, self.meaning(site.file, value)))
        {
            Some((_, Meaning::Node(node, 0))) => node,
            // The type is in a file that lacks the wanted name. Its other users will look where this file does.
            Some((value, _)) => {
                self.add_path(site.file, parent, value).unwrap_or_else(|| self.add(parent, &binding.name))
            }
            None if binding.name == "*" => {
                self.nodes[parent].wildcards.push(site);
                self.placed[site.file][site.binding] = parent;
                return;
            }
            None if self.is_constructor(site) => parent,
            None => self.add(parent, &binding.name),
        };
        self.nodes[node].sites.push(site);
        self.placed[site.file][site.binding] = node;
    }

    /// Adds the nodes that a plain path leads through, also by way of the file's imports.
    fn add_path(&mut self, file: usize, scope: NodeId, reference: &'a Reference) -> Option<NodeId> {
        let (mut origin, mut steps) = (&reference.origin, Vec::from_iter(&reference.steps));
        if let (Origin::Scope(_), Some(Step::Name(first))) = (origin, steps.first()) {
            let sites = &self.nodes[self.child(scope, first)?].sites;
            let import =
                sites.iter().find(|site| site.file == file).and_then(|&site| self.binding(site).value.as_ref())?;
            steps.splice(..1, &import.steps);
            origin = &import.origin;
        }
        let Origin::Path(path) = origin else { return None };
        let names = steps.into_iter().filter_map(|step| if let Step::Name(name) = step { Some(name) } else { None });
        Some(path.iter().chain(names).fold(TOP, |node, name| self.add(node, name)))
    }

    /// A node beside the tree, for what a file does not share with its module.
    fn private_part(&mut self, file: usize) -> NodeId {
        if !self.nodes[self.tops[file]].name.starts_with('/') {
            self.nodes.push(Node { name: "/", parent: Some(self.tops[file]), ..Node::default() });
            self.tops[file] = self.nodes.len() - 1;
        }
        self.tops[file]
    }

    /// Where the bindings in `binding` hang, or those at the file's top. None if it is not in the tree yet.
    fn scope(&self, file: usize, binding: Option<u32>) -> Option<NodeId> {
        match binding {
            Some(binding) => self.node_of(Site { file, binding: binding as usize }),
            None if self.nodes[self.tops[file]].name == "/" => self.nodes[self.tops[file]].parent,
            None => Some(self.tops[file]),
        }
    }

    /// A constructor that has its class's name is one with that class.
    fn is_constructor(&self, site: Site) -> bool {
        let (usage, binding) = (self.files[site.file], self.binding(site));
        usage.has_implicit_self
            && binding.kind == BindingKind::Method
            && binding.parent.is_some_and(|parent| usage.bindings[parent as usize].name == binding.name)
    }

    pub fn binding(&self, site: Site) -> &'a Binding {
        &self.files[site.file].bindings[site.binding]
    }

    pub fn node_of(&self, site: Site) -> Option<NodeId> {
        Some(self.placed[site.file][site.binding]).filter(|&node| node != NodeId::MAX)
    }

    pub fn sites(&self, node: NodeId) -> &[Site] {
        &self.nodes[node].sites
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].parent
    }

    pub fn has_kind(&self, node: NodeId, kinds: &[BindingKind]) -> bool {
        self.sites(node).iter().any(|&site| kinds.contains(&self.binding(site).kind))
    }

    fn child(&self, parent: NodeId, name: &str) -> Option<NodeId> {
        self.nodes[parent].children.get(name).copied()
    }

    /// What a reference in a file means in the end, through any imports.
    pub fn meaning(&self, file: usize, reference: &'a Reference) -> Meaning {
        self.fuel.set(MAX_FOLLOWED);
        self.guess.set(None);
        self.through_aliases(self.follow(file, reference))
    }

    /// Whether the latest [`meaning`](Self::meaning) is this only by way of a module that was not read.
    pub fn is_guess(&self, meaning: Meaning) -> bool {
        self.guess.get().is_some_and(|node| meaning == Meaning::Node(node, 0))
    }

    /// The types that a type inherits from directly, each with its name as written.
    pub fn bases(&self, node: NodeId) -> Vec<(Meaning, Option<&'a str>)> {
        self.base_references(node).map(|(file, base)| (self.meaning(file, base), base.last_name())).collect()
    }

    /// Whether a Rust member is only in `impl Type` blocks, so that no trait leads to it.
    pub fn is_inherent(&self, node: NodeId) -> bool {
        let block = |site: &Site| Some(self.binding(Site { binding: self.binding(*site).parent? as usize, ..*site }));
        let is_plain = |block: &Binding| block.kind == BindingKind::Extension && block.bases.is_empty();
        let mut members = self.sites(node).iter().filter(|&&site| self.binding(site).definition.is_some());
        self.modules == Modules::Crates && members.all(|site| block(site).is_some_and(is_plain))
    }

    fn base_references(&self, node: NodeId) -> impl Iterator<Item = (usize, &'a Reference)> {
        self.sites(node).iter().flat_map(|&site| self.binding(site).bases.iter().map(move |base| (site.file, base)))
    }

    /// Runs one level deeper, unless too much has been followed already.
    fn deeper<T>(&self, run: impl FnOnce() -> Option<T>) -> Option<T> {
        self.fuel.set(self.fuel.get().checked_sub(1).filter(|_| self.nesting.get() < MAX_NESTING)?);
        self.nesting.set(self.nesting.get() + 1);
        let result = run();
        self.nesting.set(self.nesting.get() - 1);
        result
    }

    fn follow(&self, file: usize, reference: &'a Reference) -> Meaning {
        self.deeper(|| Some(self.follow_steps(file, reference))).unwrap_or(Meaning::Unknown)
    }

    fn follow_steps(&self, file: usize, reference: &'a Reference) -> Meaning {
        let at = |node: Option<NodeId>| node.map_or(Meaning::Unknown, |node| Meaning::Node(node, 0));
        let mut steps = &reference.steps[..];
        let mut meaning = match (&reference.origin, steps) {
            (&Origin::Scope(scope), [Step::Name(name), rest @ ..]) => {
                steps = rest;
                match self.look_up(file, scope, name, reference) {
                    Some(found) => found,
                    // C# and Ruby add methods to such types without a trace here.
                    None if self.modules != Modules::Global
                        && BUILT_IN.contains(&name.as_str())
                        && !self.by_name.contains_key(name.as_str()) =>
                    {
                        Meaning::Standard
                    }
                    // A path may start at a package that nothing imports, as `serde::de` and `java.util` do.
                    None if !rest.is_empty() => {
                        at(self.package(name).or_else(|| self.child(TOP, name).filter(|_| self.modules.are_shared())))
                    }
                    None => Meaning::Unbound,
                }
            }
            (&Origin::Binding(binding), _) => at(self.scope(file, Some(binding))),
            (Origin::Path(path), [Step::Name(name), rest @ ..]) if self.descend(TOP, path).is_none() => {
                // The module was not read, so it can only pass the name on, as by `export *`.
                steps = rest;
                at(path.split_last().and_then(|(_, directory)| self.passed_on(self.descend(TOP, directory)?, name)))
            }
            (Origin::Path(path), _) => at(self.descend(TOP, path)),
            (Origin::Import(path), [Step::Name(name), rest @ ..]) if path.is_empty() => {
                steps = rest;
                at(self.package(name))
            }
            (Origin::Import(path), _) => {
                match *self.imports.borrow_mut().entry(path).or_insert_with(|| self.imported(path)) {
                    None if matches!(self.modules, Modules::DottedFiles | Modules::Directories)
                        && !self.may_be_here(path) =>
                    {
                        Meaning::Library
                    }
                    node => at(node),
                }
            }
            (Origin::Standard, _) => Meaning::Standard,
            (Origin::Local, _) => Meaning::Local,
            (Origin::Value, _) => Meaning::Value,
            (Origin::Scope(_) | Origin::Unknown, _) => Meaning::Unknown,
        };
        for step in steps {
            meaning = self.step(meaning, step).unwrap_or(Meaning::Unknown);
        }
        meaning
    }

    fn step(&self, meaning: Meaning, step: &Step) -> Option<Meaning> {
        match (meaning, step) {
            (Meaning::Node(node, depth), Step::Wrap) => Some(Meaning::Node(node, depth.checked_add(1)?)),
            (Meaning::Node(node, 0), Step::Unwrap) => self.step(self.held_by(node)?, step),
            (Meaning::Node(node, depth), Step::Unwrap) => Some(Meaning::Node(node, depth - 1)),
            (Meaning::Node(node, 0), Step::Name(name)) => self.member(node, name),
            (Meaning::Node(node, 0), Step::Call) => self.result_of(node),
            (Meaning::Node(node, 0), Step::Base) => {
                self.base_references(node).next().map(|(file, base)| self.follow(file, base))
            }
            (Meaning::Standard | Meaning::Library, Step::Name(_)) => Some(meaning),
            (Meaning::Value | Meaning::Node(..), _) => Some(Meaning::Value),
            _ => None,
        }
    }

    /// What the first of a node's bindings of these kinds stands for, holds or returns.
    fn value_of(&self, node: NodeId, kinds: &[BindingKind]) -> Option<Meaning> {
        let sites = self.sites(node).iter().filter(|&&site| kinds.contains(&self.binding(site).kind));
        let mut values = sites.filter_map(|&site| Some((site.file, self.binding(site).value.as_ref()?)));
        let (file, value) = values.next()?;
        // A name may be imported from here or from there, as under `#[cfg]` or in `try`.
        if self.has_kind(node, &[BindingKind::Alias, BindingKind::Export]) && values.any(|(_, other)| other != value) {
            return Some(Meaning::Unknown);
        }
        // Once the fuel is spent, this ends a circle of variables that are each other's values.
        self.deeper(|| Some(self.follow_steps(file, value))).filter(|&meaning| meaning != Meaning::Node(node, 0))
    }

    /// What an import stands for, or the type of a variable or a property.
    fn held_by(&self, node: NodeId) -> Option<Meaning> {
        use BindingKind::{Alias, Export, Function, Method, Type, Variable};
        self.value_of(node, &[Alias, Export, Variable, Type]).or_else(|| self.value_of(node, &[Method, Function]))
    }

    fn through_aliases(&self, mut meaning: Meaning) -> Meaning {
        use BindingKind::{Alias, Export, Function, Method, Type, Variable};
        while let Meaning::Node(node, 0) = meaning {
            let is_import = self.has_kind(node, &[Alias, Export]);
            let next = match self.child(node, "default") {
                _ if self.has_kind(node, &[Function, Method, Type]) => None,
                _ if is_import => Some(self.value_of(node, &[Alias, Export]).unwrap_or(Meaning::Unknown)),
                _ if self.has_kind(node, &[Variable]) => None,
                // What `require` gives stands for the module's default.
                default => default.filter(|_| self.sites(node).is_empty()).map(|default| Meaning::Node(default, 0)),
            };
            match next {
                Some(next) => meaning = next,
                None => break,
            }
        }
        meaning
    }

    fn result_of(&self, node: NodeId) -> Option<Meaning> {
        use BindingKind::{Extension, Function, Method, Type};
        match self.through_aliases(Meaning::Node(node, 0)) {
            Meaning::Node(node, 0) if self.has_kind(node, &[Type, Extension]) => Some(Meaning::Node(node, 0)),
            Meaning::Node(node, 0) => self.value_of(node, &[Function, Method]),
            _ => None,
        }
    }

    fn member(&self, node: NodeId, name: &str) -> Option<Meaning> {
        let is_callable = self.has_kind(node, &[BindingKind::Function, BindingKind::Method]);
        // A function's own definitions are no members of what it returns, but JavaScript hangs members on one.
        let own = self.child(node, name).filter(|&child| {
            !is_callable || self.held_by(node).is_none() || self.has_kind(child, &[BindingKind::Type])
        });
        if let Some(child) = own {
            return Some(Meaning::Node(child, 0));
        }
        self.deeper(|| {
            if let Some(held) = self.held_by(node) {
                return self.step(held, &Step::Name(name.to_owned()));
            }
            let is_type = self.has_kind(node, &[BindingKind::Type, BindingKind::Extension]);
            let is_module = self.sites(node).iter().all(|&site| self.binding(site).kind == BindingKind::Module);
            (self.inherited(node, name))
                .or_else(|| self.by_wildcard(node, name))
                .or_else(|| (is_type && matches!(name, "new" | "default")).then_some(Meaning::Node(node, 0)))
                .or_else(|| self.member(self.child(node, "default").filter(|_| is_module)?, name))
                .or_else(|| self.passed_on(node, name).filter(|_| is_module).map(|node| Meaning::Node(node, 0)))
                .or(is_type.then_some(Meaning::Value))
        })
    }

    fn inherited(&self, node: NodeId, name: &str) -> Option<Meaning> {
        self.base_references(node).find_map(|(file, base)| match self.through_aliases(self.follow(file, base)) {
            Meaning::Node(base, 0) if base != node => {
                self.member(base, name).filter(|found| matches!(found, Meaning::Node(..)))
            }
            _ => None,
        })
    }

    fn by_wildcard(&self, node: NodeId, name: &str) -> Option<Meaning> {
        use BindingKind::{Export, Function, Method, Type};
        // Most names that get this far are in no file.
        let search = (node, self.by_name.get(name)?[0]);
        // Modules often import all from each other.
        if !self.searches.borrow_mut().insert(search) {
            return None;
        }
        let offered = |&site: &Site| {
            let module = self.deeper(|| Some(self.follow_steps(site.file, self.binding(site).value.as_ref()?)))?;
            let Meaning::Node(module, 0) = module else { return None };
            let Meaning::Node(found, 0) = self.member(module, name)? else { return None };
            Some(found).filter(|&found| self.nodes[found].name == name)
        };
        let found = BTreeSet::from_iter(self.nodes[node].wildcards.iter().filter_map(offered));
        self.searches.borrow_mut().remove(&search);
        // Of two definitions one is private, and of the imports only some are passed on.
        let of_kind =
            |kinds: &[BindingKind]| Vec::from_iter(found.iter().copied().filter(|&it| self.has_kind(it, kinds)));
        match of_kind(&[Function, Method, Type])[..] {
            [only] => Some(Meaning::Node(only, 0)),
            [] => of_kind(&[Export]).first().or(found.first()).map(|&found| Meaning::Node(found, 0)),
            _ => Some(Meaning::Unknown),
        }
    }

    /// A package's own file seldom holds the wanted name, and so was not read. If the package holds one definition
    /// of a name that is asked of it, it passes that one on.
    fn passed_on(&self, package: NodeId, name: &str) -> Option<NodeId> {
        let is_below = |&node: &NodeId| {
            let mut outer = std::iter::successors(self.parent(node), |&outer| self.parent(outer));
            let is_module =
                |outer: NodeId| self.sites(outer).iter().all(|&site| self.binding(site).kind == BindingKind::Module);
            outer.find(|&outer| outer == package || !is_module(outer)) == Some(package)
        };
        let is_definition = |&node: &NodeId| {
            let mut bindings = self.sites(node).iter().map(|&site| self.binding(site));
            !self.modules.are_shared() && bindings.any(|it| it.definition.is_some() && it.kind != BindingKind::Module)
        };
        let mut found = self.by_name.get(name)?.iter().copied().filter(is_definition).filter(is_below);
        found.next().filter(|_| found.next().is_none()).inspect(|&node| self.guess.set(Some(node)))
    }

    /// Looks a name up in a binding and those around it, and then at the top of the file and of its module.
    fn look_up(&self, file: usize, scope: Option<u32>, name: &str, asking: &Reference) -> Option<Meaning> {
        let usage = self.files[file];
        // In `use regex::regex;`, the first name is not the one that is being bound.
        let is_circle = |node: NodeId| {
            let is_asking =
                |&site: &Site| self.binding(site).value.as_ref().is_some_and(|value| std::ptr::eq(value, asking));
            self.sites(node).iter().all(is_asking) && self.nodes[node].children.is_empty()
        };
        let own = |node| self.child(node, name).filter(|&child| !is_circle(child));
        let found = |node| Meaning::Node(node, 0);
        for binding in std::iter::successors(scope, |&binding| usage.bindings[binding as usize].parent) {
            let Some(node) = self.scope(file, Some(binding)) else { continue };
            let is_member = |&child: &NodeId| self.has_kind(child, &[BindingKind::Method]);
            let meaning = match usage.bindings[binding as usize].kind {
                BindingKind::Type | BindingKind::Extension if !usage.has_implicit_self => {
                    // Python's class body, but not its methods, sees the class's own names.
                    let member = own(node).filter(|_| Some(binding) == scope && usage.modules == Modules::DottedFiles);
                    // Until it is assigned there, as in `items = items`, a name is still the module's.
                    let is_shadow = |member| {
                        !self.has_kind(member, &[BindingKind::Method, BindingKind::Type])
                            && self.look_up(file, None, name, asking).is_some()
                    };
                    member.map(|member| if is_shadow(member) { Meaning::Unknown } else { found(member) })
                }
                BindingKind::Function | BindingKind::Method | BindingKind::Variable if !usage.has_implicit_self => {
                    own(node).filter(|child| !is_member(child)).map(found).or_else(|| self.by_wildcard(node, name))
                }
                _ => {
                    own(node).map(found).or_else(|| self.inherited(node, name)).or_else(|| self.by_wildcard(node, name))
                }
            };
            if meaning.is_some() {
                return meaning;
            }
        }
        let (top, module) = (self.tops[file], self.scope(file, None)?);
        let is_visible = |&child: &NodeId| self.modules == Modules::Crates || !self.sites(child).is_empty();
        (own(top).or_else(|| own(module)).filter(is_visible).map(found))
            .or_else(|| self.by_wildcard(top, name))
            .or_else(|| self.by_wildcard(module, name))
    }

    fn descend(&self, from: NodeId, path: &[String]) -> Option<NodeId> {
        path.iter().try_fold(from, |node, name| self.child(node, name))
    }

    /// Where the modules are of the package in a directory.
    fn modules_of(&self, directory: NodeId) -> NodeId {
        SOURCE_DIRECTORIES.iter().find_map(|name| self.child(directory, name)).unwrap_or(directory)
    }

    /// The modules of a crate or a workspace's package. Its directory has its name, or the end of it.
    fn package(&self, name: &str) -> Option<NodeId> {
        let plain = name.replace('-', "_");
        if self.top_packages.iter().any(|top| top.rsplit('/').next().is_some_and(|top| top.replace('-', "_") == plain))
        {
            return Some(self.modules_of(TOP));
        }
        let directories = SOURCE_DIRECTORIES
            .iter()
            .flat_map(|name| self.by_name.get(name))
            .flatten()
            .filter_map(|&source| self.parent(source));
        let fit = |directory: &NodeId| {
            let own = self.nodes[*directory].name.replace('-', "_");
            plain
                .strip_suffix(&own)
                .filter(|front| !own.is_empty() && (front.is_empty() || front.ends_with('_')))
                .map(str::len)
        };
        directories
            .filter(|directory| fit(directory).is_some())
            .min_by_key(fit)
            .map(|directory| self.modules_of(directory))
    }

    /// The names under which a package may be imported whose top is this module.
    pub fn package_names<'s>(&'s self, module: &'s [String]) -> impl Iterator<Item = &'s str> {
        let directory = module.iter().rfind(|name| !SOURCE_DIRECTORIES.contains(&name.as_str()));
        let names = directory.map_or(&self.top_packages[..], std::slice::from_ref);
        names.iter().filter_map(|name| name.rsplit('/').next())
    }

    /// The module that an import names, if it is one of the repository's.
    fn imported(&self, path: &[String]) -> Option<NodeId> {
        let (first, rest) = path.split_first()?;
        // Go's paths start with the module's own, such as `github.com/owner/name/v2`.
        if self.modules == Modules::Directories {
            let is_version = |name: &&String| name.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
            let plain = Vec::from_iter(path.iter().filter(|name| !is_version(name)).cloned());
            let least = if first.ends_with(".com") { 3 } else { 1 };
            let inside = |path: &[String]| (least..path.len()).find_map(|start| self.descend(TOP, &path[start..]));
            let is_top = plain
                .last()
                .is_some_and(|last| self.top_packages.iter().any(|top| last.trim_start_matches("go-") == top));
            return inside(path).or_else(|| inside(&plain)).or(is_top.then_some(TOP));
        }
        let (name, rest) = if first.starts_with('@') { rest.split_first()? } else { (first, rest) };
        // A dotted name may start in any directory, but a single word there is more often a library's.
        let is_root = |directory: NodeId| {
            directory == TOP
                || SOURCE_DIRECTORIES.contains(&self.nodes[directory].name)
                || self.nodes[directory].name == name
        };
        let is_dotted = self.modules == Modules::DottedFiles;
        let starts = self
            .by_name
            .get(name.as_str())
            .into_iter()
            .flatten()
            .copied()
            .filter(|&start| self.sites(start).is_empty());
        let mut starts = starts.filter(|&start| {
            !first.starts_with('@') && (!rest.is_empty() || is_dotted && self.parent(start).is_some_and(is_root))
        });
        let in_package = || {
            let modules = self.package(name)?;
            self.descend(modules, rest).or_else(|| self.descend(self.parent(modules)?, rest))
        };
        starts.find_map(|start| self.descend(start, rest)).or_else(in_package)
    }

    /// Whether any directory, file or package here has a name that tells this import apart.
    fn may_be_here(&self, path: &[String]) -> bool {
        let name = if self.modules == Modules::Directories { path.last() } else { path.first() };
        let is_module = |&node: &NodeId| self.sites(node).is_empty();
        name.is_none_or(|name| {
            self.by_name.get(name.as_str()).is_some_and(|nodes| nodes.iter().any(is_module))
                || name.starts_with('v') && name.len() < 4
        })
    }
}
