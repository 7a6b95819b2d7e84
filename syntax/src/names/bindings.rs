//! Joins a file's definitions, imports and declarations into its bindings and its local variables.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::abridge::indent;
use super::collect::{Collected, Declaration, Part};
use super::tables::{Calls, Place, Table, is_among};
use super::tokens::Tokens;
use crate::definition::{Definition, Kind, Role, Visibility};
use crate::limits::{self, Exceeded};
use crate::reading::Span;
use crate::usage::{Binding, BindingKind, Modules, Origin, Reference, Step};

/// A function with more variables of one name is searched no further back.
const MAX_NAMESAKES: usize = 256;

/// Where a variable's meaning is to be read. Ranges are of tokens.
#[derive(Clone, Default)]
pub struct Source {
    pub r#type: Option<Range<usize>>,
    pub value: Option<Range<usize>>,
    /// From the value to the variable, as where a pattern takes it apart.
    pub step: Option<Step>,
}

pub struct Local {
    /// Bytes.
    scope: Range<usize>,
    from: usize,
    /// The bytes of what its loop runs over.
    iterable: Option<Range<usize>>,
    pub source: Source,
}

pub struct File<'a> {
    pub table: &'static Table,
    pub path: &'a str,
    pub module: Vec<String>,
    pub tokens: Tokens<'a>,
    pub comments: Vec<Range<usize>>,
    pub bindings: Vec<Binding>,
    /// By the index of a token that declares something: its binding, or None for a local variable.
    pub declared: HashMap<usize, Option<u32>>,
    /// What the names in imports mean, by the index of their tokens.
    pub imported: HashMap<usize, Reference>,
    /// How many more steps the reference in hand may take, so that no chain of variables is followed for long.
    pub fuel: Cell<usize>,
    locals: HashMap<&'a str, Vec<Local>>,
    /// The names that are assigned to where that declares nothing, as in JavaScript.
    reassigned: HashSet<&'a str>,
    /// By its token, each local variable that is named after the member that it is given.
    unpacked: HashMap<usize, Source>,
    /// From each byte at which it changes, the innermost definition's binding.
    innermost: BTreeMap<usize, Option<u32>>,
    /// Where each definition's binding starts, and where its body does.
    heads: HashMap<u32, Range<usize>>,
    /// The first binding of each name in each binding, or at the top.
    children: HashMap<(Option<u32>, String), u32>,
    declarations: Vec<Declaration>,
    parts: Vec<(Part, Range<usize>)>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a str, module: Vec<String>, collected: Collected<'a>) -> Self {
        let Collected { table, tokens, comments, declarations, parts } = collected;
        let (bindings, declared, imported, fuel, locals, unpacked, innermost, heads, children) = Default::default();
        Self {
            table,
            path,
            module,
            tokens,
            comments,
            bindings,
            declared,
            imported,
            fuel,
            locals,
            reassigned: HashSet::new(),
            unpacked,
            innermost,
            heads,
            children,
            declarations,
            parts,
        }
    }

    pub fn bind(&mut self, definitions: &[Definition], spans: &[Span]) -> Result<(), Exceeded> {
        self.bind_definitions(definitions, spans)?;
        let parts = std::mem::take(&mut self.parts);
        for (_, bytes) in parts.iter().filter(|(part, _)| *part == Part::Import) {
            self.bind_import(self.tokens.within(bytes))?;
        }
        // A variable's value may mention any other, so all are known before any is read.
        let mut sources = Vec::new();
        for declaration in std::mem::take(&mut self.declarations) {
            limits::check_memory(0)?;
            self.declare(&declaration, &mut sources)?;
        }
        // A declared type counts before any value.
        let typed =
            HashSet::<u32>::from_iter(sources.iter().filter(|(_, it)| it.r#type.is_some()).map(|(index, _)| *index));
        for (index, source) in sources.iter().filter(|(index, it)| it.r#type.is_some() || !typed.contains(index)) {
            limits::check_memory(0)?;
            self.give_value(*index, source);
        }
        for (part, bytes) in parts {
            limits::check_memory(0)?;
            self.describe_head(part, &bytes);
        }
        self.bind_mixins();
        Ok(())
    }

    pub fn add(
        &mut self,
        name: &str,
        parent: Option<u32>,
        kind: BindingKind,
        value: Option<Reference>,
    ) -> Result<u32, Exceeded> {
        limits::check_definitions(self.bindings.len() / 2)?;
        let index = self.bindings.len() as u32;
        let is_files_own = parent.is_none()
            && self.table.modules.are_shared()
            && matches!(kind, BindingKind::Alias | BindingKind::Export);
        self.children.entry((parent, name.to_owned())).or_insert(index);
        limits::push(
            &mut self.bindings,
            Binding {
                name: name.to_owned(),
                parent,
                kind,
                definition: None,
                is_declaration: true,
                is_files_own,
                value,
                bases: Vec::new(),
            },
        )?;
        Ok(index)
    }

    pub fn child(&self, parent: Option<u32>, name: &str) -> Option<u32> {
        self.children.get(&(parent, name.to_owned())).copied()
    }

    /// The innermost definition around a byte.
    pub fn container(&self, position: usize) -> Option<u32> {
        self.innermost.range(..=position).next_back().and_then(|(_, binding)| *binding)
    }

    /// A binding, and then those around it.
    pub fn outwards(&self, from: Option<u32>) -> impl Iterator<Item = (u32, &Binding)> {
        std::iter::successors(from, |&index| self.bindings[index as usize].parent)
            .map(|index| (index, &self.bindings[index as usize]))
    }

    /// What `self` means at a byte: the type around it, or whatever holds the method around it.
    pub fn own_type(&self, position: usize) -> Option<u32> {
        self.outwards(self.container(position)).find_map(|(index, binding)| match binding.kind {
            BindingKind::Type | BindingKind::Extension => Some(Some(index)),
            // An object or a class with no name is no binding.
            BindingKind::Method => Some(binding.parent.filter(|&parent| !self.is_function(parent))),
            _ => None,
        })?
    }

    fn is_function(&self, index: u32) -> bool {
        matches!(self.bindings[index as usize].kind, BindingKind::Function | BindingKind::Method)
    }

    /// The variable that the name at a token means, if it is a local one.
    pub fn local(&self, token: usize) -> Option<&Local> {
        let (name, position) = (self.tokens.text(token), self.tokens.start(token));
        let all = self.locals.get(name)?;
        let earlier = &all[..all.partition_point(|local| local.scope.start <= position)];
        let around = || earlier.iter().rev().take(MAX_NAMESAKES).filter(|local| local.scope.contains(&position));
        let hoisted = || {
            around().find(|local| {
                self.table.hoists
                    && local.from > position
                    && local.from < local.scope.end
                    && !self.is_in_head(local, position)
            })
        };
        // What a loop runs over is read before its variable exists.
        let is_outside = |local: &&Local| local.iterable.as_ref().is_some_and(|bytes| bytes.contains(&position));
        let local = around().find(|local| local.from <= position).or_else(|| hoisted().filter(|it| !is_outside(it)))?;
        // A nested function or an import in the same scope is what such a variable is given.
        let mut inner = self.outwards(self.container(position)).take_while(|(index, _)| {
            self.heads.get(index).is_some_and(|head| head.start >= local.scope.start)
                || Some(*index) == self.container(local.scope.start)
        });
        let is_nested = |child: u32| {
            self.bindings[child as usize].kind != BindingKind::Method
                && self.bindings[child as usize].kind != BindingKind::Variable
        };
        let is_redefined =
            inner.any(|(index, _)| self.is_function(index) && self.child(Some(index), name).is_some_and(is_nested));
        (!is_redefined).then_some(local)
    }

    /// Whether a variable with no declared type may hold something else at a token than it was last seen to be given.
    pub fn is_unsettled(&self, local: &Local, token: usize) -> bool {
        let name = self.tokens.text(token);
        if local.source.r#type.is_some() || !self.table.is_dynamic {
            return false;
        }
        let all = &self.locals[name];
        let around = all[..all.partition_point(|other| other.scope.start <= local.scope.start)].iter().rev();
        let has_rival = around.take(MAX_NAMESAKES).any(|other| other.scope == local.scope && other.from < local.from);
        // A line that is indented less has left the branch in which it was given its value.
        let has_left_branch = || {
            let start =
                self.tokens.source.get(..local.from).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
            let between = self.tokens.source.get(start..self.tokens.start(token) + name.len()).unwrap_or_default();
            let mut indents = between.lines().filter(|line| !line.trim_ascii().is_empty()).map(indent);
            indents.next().is_some_and(|own| indents.take(MAX_NAMESAKES).any(|later| later < own))
        };
        self.reassigned.contains(name) || has_rival && has_left_branch()
    }

    /// What the name at a token that declares a variable also means, as in `const { name } = value`.
    pub fn destructured(&self, token: usize) -> Option<Reference> {
        let source = self.unpacked.get(&token)?;
        Some(self.meaning_of(source).unwrap_or_else(|| Reference::at(Origin::Unknown).member(self.tokens.text(token))))
    }

    /// Whether a byte is in the head of a definition that is a type.
    pub fn is_in_type_head(&self, index: u32, position: usize) -> bool {
        let is_type = matches!(self.bindings[index as usize].kind, BindingKind::Type | BindingKind::Extension);
        is_type && self.heads.get(&index).is_some_and(|head| head.contains(&position))
    }

    /// A parameter's type and default are read outside its function.
    fn is_in_head(&self, local: &Local, position: usize) -> bool {
        self.container(position)
            .and_then(|index| self.heads.get(&index))
            .is_some_and(|head| head.contains(&position) && head.end >= local.from)
    }

    fn bind_definitions(&mut self, definitions: &[Definition], spans: &[Span]) -> Result<(), Exceeded> {
        let mut own = Vec::<u32>::new();
        // The definitions that have not ended: where each ends, and its binding.
        let mut open = Vec::<(usize, u32)>::new();
        for (number, (definition, span)) in definitions.iter().zip(spans).enumerate() {
            self.close(&mut open, span.bytes.start);
            let mut parent = span.outer.map(|outer| own[outer]);
            let front = definition.symbol.strip_suffix(&definition.name).unwrap_or_default();
            let qualifiers = span.outer.map_or(Some(front), |outer| front.strip_prefix(&definitions[outer].symbol));
            for qualifier in qualifiers.unwrap_or_default().split('.').filter(|part| !part.is_empty()) {
                parent = Some(self.qualify(parent, qualifier, definition.kind)?);
            }
            let kind = match definition.kind {
                _ if definition.role == Role::Extension => BindingKind::Extension,
                Kind::Module => BindingKind::Module,
                Kind::Class | Kind::Type => BindingKind::Type,
                Kind::Method => BindingKind::Method,
                Kind::Constant => BindingKind::Variable,
                Kind::Function | Kind::Macro | Kind::Test | Kind::Section | Kind::Key => BindingKind::Function,
            };
            // A test's title is no name that code could use.
            let name = if definition.kind == Kind::Test { "" } else { definition.name.as_str() };
            let index = self.add(name, parent, kind, None)?;
            let is_static =
                definition.visibility == Visibility::Private && parent.is_none() && self.is_translation_unit();
            let binding = &mut self.bindings[index as usize];
            (binding.definition, binding.is_declaration) = (Some(number as u32), definition.role == Role::Declaration);
            binding.is_files_own = is_static;
            let head = span.bytes.start..span.body.unwrap_or(span.bytes.end);
            match self.name_token(name, span, &head) {
                Some(token) if kind == BindingKind::Extension => {
                    self.bindings[index as usize].value = Some(self.mentioned_at(token));
                }
                Some(token) => _ = self.declared.insert(token, Some(index)),
                None => {}
            }
            self.heads.insert(index, head);
            own.push(index);
            if let Some(end) = span.scope_end {
                self.innermost.insert(span.bytes.start, Some(index));
                open.push((end, index));
            }
        }
        self.close(&mut open, usize::MAX);
        Ok(())
    }

    /// What is `static` in a C header is in every file that includes it.
    fn is_translation_unit(&self) -> bool {
        self.path.rsplit_once('.').is_some_and(|(_, extension)| is_among("c cc cpp cxx", extension))
    }

    fn close(&mut self, open: &mut Vec<(usize, u32)>, position: usize) {
        while let Some((end, _)) = open.pop_if(|(end, _)| *end <= position) {
            self.innermost.insert(end, open.last().map(|&(_, index)| index));
        }
    }

    /// The binding for the `A` of a definition `A::f`.
    fn qualify(&mut self, parent: Option<u32>, name: &str, kind: Kind) -> Result<u32, Exceeded> {
        let is_extension = |index: &u32| self.bindings[*index as usize].kind == BindingKind::Extension;
        let origin = parent.filter(is_extension).map_or(Origin::Scope(parent), Origin::Binding);
        match self.child(parent, name) {
            Some(known) if !self.is_function(known) || kind != Kind::Module => Ok(known),
            _ if kind == Kind::Module => self.add(name, parent, BindingKind::Module, None),
            _ => self.add(name, parent, BindingKind::Extension, Some(Reference::at(origin).member(name))),
        }
    }

    fn name_token(&self, name: &str, span: &Span, head: &Range<usize>) -> Option<usize> {
        let is_it = |&token: &usize| self.tokens.is_name(token) && self.tokens.text(token) == name;
        let given = span.name.as_ref().and_then(|bytes| self.tokens.within(bytes).take(MAX_NAMESAKES).find(is_it));
        let mut candidates = self.tokens.within(head).take(MAX_NAMESAKES).filter(is_it);
        given
            .or_else(|| candidates.clone().find(|token| self.tokens.mark(token + 1) == "("))
            .or_else(|| candidates.next())
    }

    fn declare(&mut self, declaration: &Declaration, sources: &mut Vec<(u32, Source)>) -> Result<(), Exceeded> {
        let Declaration { row, whole, names, scope, from, .. } = declaration;
        let source = self.source(declaration);
        let target = declaration.target.as_ref().map_or(0..0, |bytes| self.tokens.within(bytes));
        let container = self.container(whole.start);
        let own_type = self.own_type(whole.start);

        let is_own_field = target.len() == 3 && is_among(self.table.selves, self.tokens.text(target.start));
        if is_own_field || self.tokens.text(target.start).starts_with('@') {
            let name = self.tokens.text(target.end - 1);
            if own_type.is_some() {
                sources.push((self.field(name, own_type)?, source));
            }
            return Ok(());
        }
        if row.place == Place::Assigned {
            self.reassigned.extend((target.len() == 1).then(|| self.tokens.text(target.start)));
            return self.bind_common_export(target, source.value);
        }
        // Go embeds a type by giving a field no name.
        if let (Place::Field, [], Some(r#type), Modules::Directories) =
            (row.place, &names[..], &source.r#type, self.table.modules)
        {
            let name = self.tokens.text(self.tokens.find(r#type.clone(), &["["]).unwrap_or(r#type.end) - 1);
            if let Some(outer) = container.filter(|&outer| !self.is_function(outer)) {
                sources.push((self.field(name, Some(outer))?, source.clone()));
                let base = self.type_at(r#type.clone());
                self.bindings[outer as usize].bases.extend(base);
            }
        }

        for (position, &start) in names.iter().enumerate() {
            let Some(token) = self.tokens.holding(start) else { continue };
            let name = self.tokens.text(token);
            let source = self.source_of(token, &source, declaration, position);
            if let Some(&Some(definition)) = self.declared.get(&token) {
                sources.push((definition, source));
                continue;
            }
            // In a Rust pattern, a name in upper case is a constant or a variant.
            let is_pattern = self.table.calls == Calls::ApartFromFields && row.fields[0] == "pattern";
            if is_pattern && name.starts_with(char::is_uppercase) || self.is_global(name, scope.as_ref()) {
                continue;
            }
            let is_in_type = container.is_some_and(|outer| {
                !self.is_function(outer)
                    && scope
                        .as_ref()
                        .is_none_or(|scope| self.heads.get(&outer).is_some_and(|head| head.start > scope.start))
            });
            let is_promoted = row.place == Place::Parameter
                && (self.tokens.within(whole).start..token)
                    .any(|it| is_among("private protected public readonly", self.tokens.text(it)));
            if is_promoted && own_type.is_some() {
                sources.push((self.field(name, own_type)?, source.clone()));
            }
            if is_in_type && row.place != Place::Parameter || scope.is_none() && row.place != Place::Field {
                let index = self.field(name, container)?;
                self.declared.insert(token, Some(index));
                sources.push((index, source));
                continue;
            }
            self.declared.insert(token, None);
            if matches!(&source.step, Some(Step::Name(member)) if member == name) {
                self.unpacked.insert(token, source.clone());
            }
            if let Some(scope) = scope.clone().filter(|_| row.place != Place::Field) {
                let locals = self.locals.entry(name).or_default();
                let place = locals.partition_point(|local| local.scope.start <= scope.start);
                let iterable = declaration.value.clone().filter(|_| row.place == Place::Element);
                locals.insert(place, Local { scope, from: *from, iterable, source });
            }
        }
        Ok(())
    }

    /// Whether Python's `global` makes an assignment in this scope no declaration.
    fn is_global(&self, name: &str, scope: Option<&Range<usize>>) -> bool {
        let Some(scope) =
            scope.filter(|_| self.table.modules == Modules::DottedFiles && name.starts_with(char::is_uppercase))
        else {
            return false;
        };
        let text = self.tokens.source.get(scope.clone()).unwrap_or_default();
        text.lines().take(MAX_NAMESAKES).any(|line| line.trim_start().starts_with("global ") && line.contains(name))
    }

    /// A variable of a type or of the file. One that is assigned twice is bound once.
    fn field(&mut self, name: &str, parent: Option<u32>) -> Result<u32, Exceeded> {
        // PHP declares `$size`, and then writes `$this->size`.
        let name =
            name.strip_prefix('$').filter(|_| parent.is_some() && self.table.selves.starts_with('$')).unwrap_or(name);
        match self.child(parent, name).filter(|&known| self.bindings[known as usize].kind == BindingKind::Variable) {
            Some(known) => Ok(known),
            None => self.add(name, parent, BindingKind::Variable, None),
        }
    }

    fn source(&self, declaration: &Declaration) -> Source {
        let whole = self.tokens.within(&declaration.whole);
        let after = |mark| self.tokens.find(whole.clone(), &[mark]).map(|found| found + 1..whole.end);
        let [_, type_field, value_field] = declaration.row.fields;
        let value = if value_field == "=" {
            after("=")
        } else {
            declaration.value.as_ref().map(|bytes| self.tokens.within(bytes))
        };
        let before_value = |r#type: &Range<usize>| value.as_ref().is_none_or(|value| r#type.start < value.start);
        let r#type = if type_field == ":" {
            after(":").filter(before_value)
        } else {
            declaration.r#type.as_ref().map(|bytes| self.tokens.within(bytes))
        };
        let is_inferred = |r#type: &Range<usize>| matches!(self.tokens.text(r#type.start), "var" | "auto");
        Source { r#type: r#type.filter(|r#type| !is_inferred(r#type)), value, step: None }
    }

    /// What one name of a pattern gets of the declaration's type and value.
    fn source_of(&self, token: usize, whole: &Source, declaration: &Declaration, position: usize) -> Source {
        let target = declaration.target.as_ref().map_or(token..token + 1, |bytes| self.tokens.within(bytes));
        let (first, count) = (self.tokens.text(target.start), declaration.names.len());
        let with_step = |step| Source { step: Some(step), ..whole.clone() };
        let is_element = declaration.row.place == Place::Element && whole.r#type.is_none();
        let is_go = self.table.modules == Modules::Directories;
        match first {
            // `const { a, b: c } = value`
            "{" if self.table.modules == Modules::QuotedFiles && !is_element => {
                let key = if self.tokens.before(token) == ":" { token - 2 } else { token };
                let is_direct = matches!(self.tokens.before(key), "{" | ",")
                    && self.tokens.find(target.start + 1..key + 1, &[self.tokens.text(key)]) == Some(key);
                if is_direct { with_step(Step::Name(self.tokens.text(key).to_owned())) } else { Source::default() }
            }
            "Some" | "Ok" if count == 1 && target.len() <= 5 => with_step(Step::Unwrap),
            // Go's `range` gives an index first, and its functions give an error last.
            _ if is_go && is_element => {
                if position == 1 {
                    with_step(Step::Unwrap)
                } else {
                    Source::default()
                }
            }
            _ if is_go && position > 0 => Source { value: None, ..whole.clone() },
            "(" | "[" => Source::default(),
            _ if !is_go
                && (count > 1 && whole.r#type.is_none()
                    || matches!(self.tokens.mark(target.start + 1), "(" | "{" | "::") && whole.r#type.is_none()) =>
            {
                Source::default()
            }
            _ if is_element => with_step(Step::Unwrap),
            _ => whole.clone(),
        }
    }

    fn give_value(&mut self, index: u32, source: &Source) {
        let binding = &self.bindings[index as usize];
        // A function that is bound to a variable returns something else than that variable's value.
        let is_function_value = self.is_function(index) && self.table.modules != Modules::Global;
        let Some(value) = self.meaning_of(source).filter(|_| !is_function_value) else { return };
        if let Some(earlier) = &binding.value {
            // With no declared type, a variable that is given different things may hold either.
            if source.r#type.is_none() && earlier.steps != value.steps {
                self.bindings[index as usize].value = Some(Reference::at(Origin::Unknown));
            }
            return;
        }
        let is_import =
            matches!(value.origin, Origin::Path(_) | Origin::Import(_) | Origin::Standard) && value.steps.len() <= 1;
        let is_renaming = value.last_name() == Some(binding.name.as_str()) && binding.definition.is_none();
        let binding = &mut self.bindings[index as usize];
        if binding.kind == BindingKind::Variable
            && source.r#type.is_none()
            && (is_import || is_renaming && binding.parent.is_none())
        {
            binding.kind = BindingKind::Alias;
        }
        binding.value = Some(value);
    }

    /// Gives the definition whose head holds these bytes its result or its bases.
    fn describe_head(&mut self, part: Part, bytes: &Range<usize>) {
        let (Some(index), tokens) = (self.container(bytes.start), self.tokens.within(bytes)) else { return };
        match part {
            Part::Result if self.is_function(index) && self.heads[&index].contains(&bytes.start) => {
                self.bindings[index as usize].value = self.type_at(tokens);
            }
            // Go lists an interface's bases in its body, and the arguments of a generic type in the same kind of node.
            Part::Bases
                if self.table.modules == Modules::Directories
                    && matches!(self.tokens.before(tokens.start), "[" | ",") => {}
            Part::Bases if !self.is_function(index) => {
                let bases = self.types_in(tokens);
                self.bindings[index as usize].bases.extend(bases);
            }
            _ => {}
        }
    }

    /// Ruby's `include Name`.
    fn bind_mixins(&mut self) {
        for token in (0..self.tokens.len()).filter(|_| self.table.calls == Calls::Bare) {
            if matches!(self.tokens.mark(token), "include" | "extend" | "prepend")
                && self.tokens.text(token + 1).starts_with(char::is_uppercase)
                && let Some(index) = self.container(self.tokens.start(token)).filter(|&index| !self.is_function(index))
            {
                let base = self.type_at(token + 1..self.tokens.len());
                self.bindings[index as usize].bases.extend(base);
            }
        }
    }
}
