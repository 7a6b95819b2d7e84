//! Reads expressions and types from tokens, as far as they tell what a name means.
//!
//! An expression is read backwards from its last token, so `a.b(c).d` gives `d`, `b` and its call, and then `a`.

use std::ops::Range;

use super::bindings::{File, Source};
use super::tables::{Calls, is_among};
use super::tokens::is_separator;
use crate::usage::{BindingKind, Modules, Origin, Reference, Step};

/// The most tokens and variables that one reference is followed through. It also bounds the recursion.
const MAX_STEPS: usize = 48;

/// Generic types that have the members of their first argument.
const POINTERS: &str = "Box Rc Arc Pin Cow Ref RefMut Mutex RwLock RefCell MutexGuard shared_ptr unique_ptr Readonly \
    Partial Required NonNullable Type type Final ClassVar Annotated";

/// Generic types that hold values of their first argument, and give them to a loop, an index or an `await`.
const HOLDERS: &str = "Option Optional Result Vec VecDeque HashSet BTreeSet Promise Array ReadonlyArray Set List ArrayList \
    Collection Iterable Iterator Sequence IEnumerable IList Task vector list set";

/// Rust's methods that give what they are called on, give what that holds, and give a `Result` of it.
const SAME: &str =
    "clone as_ref as_mut borrow borrow_mut to_owned iter iter_mut into_iter ok context with_context map_err";
const UNWRAPPING: &str = "unwrap expect unwrap_or_default";
const LOCKING: &str = "lock";

/// These change nothing about the members of the type or the value that follows them.
const PREFIXES: &str = ": -> & && * ? mut const dyn impl final readonly struct class typename public private protected \
    virtual extends implements use try some any";

impl File<'_> {
    /// What the name at a token means.
    pub fn mentioned_at(&self, token: usize) -> Reference {
        self.fuel.set(MAX_STEPS);
        self.name(token, false).1
    }

    pub fn type_at(&self, tokens: Range<usize>) -> Option<Reference> {
        self.fuel.set(MAX_STEPS);
        self.r#type(tokens)
    }

    pub fn meaning_of(&self, source: &Source) -> Option<Reference> {
        self.fuel.set(MAX_STEPS);
        self.variable(source)
    }

    /// The types in a list such as `extends A<T> implements B, C`. One that cannot be read is of unknown origin.
    pub fn types_in(&self, mut tokens: Range<usize>) -> Vec<Reference> {
        if matches!(self.tokens.mark(tokens.start), "(" | "<") {
            tokens.start += 1;
            tokens.end -= usize::from(self.tokens.mark(tokens.end - 1) == ")");
        }
        let (mut types, mut start, mut index) = (Vec::new(), tokens.start, tokens.start);
        while start < tokens.end && types.len() < MAX_STEPS {
            if index >= tokens.end || matches!(self.tokens.mark(index), "," | "+" | "implements") {
                let is_option = self.tokens.mark(start + 1) == "=" || self.tokens.text(start).starts_with('\'');
                if start < index && !is_option {
                    self.fuel.set(MAX_STEPS);
                    let path = self.path(start..index.min(tokens.end)).map(|last| self.name(last, true).1);
                    types.push(path.unwrap_or(Reference::at(Origin::Unknown)));
                }
                start = index + 1;
            }
            let angle = Some(index)
                .filter(|&index| self.tokens.mark(index) == "<")
                .and_then(|open| self.tokens.other_angle(open));
            index = angle.map_or(self.tokens.after(index), |close| close + 1);
        }
        types
    }

    fn spend(&self) -> Option<()> {
        self.fuel.get().checked_sub(1).map(|left| self.fuel.set(left))
    }

    fn some_value(&self) -> Reference {
        Reference::at(if self.table.modules_are_values { Origin::Unknown } else { Origin::Value })
    }

    fn variable(&self, source: &Source) -> Option<Reference> {
        self.spend()?;
        let whole = match (&source.r#type, &source.value) {
            (Some(r#type), _) => self.r#type(r#type.clone())?,
            (None, value) => self.value(value.clone()?)?,
        };
        Some(source.step.iter().cloned().fold(whole, Reference::then))
    }

    /// The last token of the dotted name that a type starts with.
    fn path(&self, tokens: Range<usize>) -> Option<usize> {
        let is_prefix = |&index: &usize| {
            let text = self.tokens.text(index);
            is_among(PREFIXES, text) && !(self.tokens.is_name(index) && index + 1 == tokens.end)
                || text.starts_with('\'')
                || matches!(text, "\\" | "::")
        };
        let mut last = tokens.clone().find(|index| !is_prefix(index))?;
        while last + 2 < tokens.end && is_separator(self.tokens.mark(last + 1)) && self.tokens.is_name(last + 2) {
            last += 2;
        }
        (self.tokens.is_name(last) || is_among(self.table.selves, self.tokens.mark(last))).then_some(last)
    }

    fn r#type(&self, mut tokens: Range<usize>) -> Option<Reference> {
        self.spend()?;
        let first = tokens.clone().find(|&index| !matches!(self.tokens.mark(index), ":" | "&" | "*" | "mut"))?;
        let is_go = self.table.modules == Modules::Directories;
        match self.tokens.mark(first) {
            // Go's `[]T` and `map[K]T`, and Rust's `[T]`.
            "[" | "map" if is_go => {
                let bracket = self.tokens.find(first..tokens.end, &["["])?;
                return Some(self.r#type(self.tokens.after(bracket)..tokens.end)?.then(Step::Wrap));
            }
            "[" if self.table.modules == Modules::Crates => {
                return Some(self.r#type(first + 1..tokens.end)?.then(Step::Wrap));
            }
            // The first of a Go function's results, which may have a name.
            "(" if is_go => {
                let is_named =
                    self.tokens.is_name(first + 1) && !matches!(self.tokens.mark(first + 2), "." | "," | ")" | "[");
                tokens.start = first + 1 + usize::from(is_named);
                return self.r#type(tokens);
            }
            _ => {}
        }
        let last = self.path(tokens.clone())?;
        let (name, next) =
            (self.tokens.text(last), if last + 1 < tokens.end { self.tokens.mark(last + 1) } else { "" });
        let mut end = last + 1;
        let mut found = if matches!(next, "<" | "[") && self.tokens.mark(last + 2) != "]" {
            end = if next == "<" { self.tokens.other_angle(last + 1)? + 1 } else { self.tokens.after(last + 1) };
            // Python's `Optional[T]` is a `T` or None, unlike Java's `Optional<T>`.
            if is_among(POINTERS, name) || (name, next) == ("Optional", "[") {
                self.r#type(last + 2..end)?
            } else if is_among(HOLDERS, name) {
                self.r#type(last + 2..end)?.then(Step::Wrap)
            } else {
                self.name(last, true).1
            }
        } else {
            self.name(last, true).1
        };
        while end < tokens.end {
            match (self.tokens.mark(end), self.tokens.mark(end + 1)) {
                ("[", "]") => found = found.then(Step::Wrap),
                ("|", "None" | "null" | "undefined") => {}
                ("|" | "&" | "is" | "extends", _) if self.table.is_structural => return None,
                _ => break,
            }
            end += 2;
        }
        Some(found)
    }

    /// What all of these tokens give, if they are one chain of names and calls.
    fn value(&self, mut tokens: Range<usize>) -> Option<Reference> {
        self.spend()?;
        tokens.end = self.tokens.find(tokens.clone(), &[",", ";"]).unwrap_or(tokens.end);
        if let Some(cast) = self.tokens.find(tokens.clone(), &["as"]) {
            return self.r#type(cast + 1..tokens.end);
        }
        let first = self.tokens.mark(tokens.start);
        // Java's `(Type) value`.
        if first == "("
            && self.tokens.is_name(self.tokens.after(tokens.start))
            && self.tokens.after(tokens.start) < tokens.end
        {
            return self.r#type(tokens.start + 1..self.tokens.after(tokens.start) - 1);
        }
        let (start, found) = self.ending_at(tokens.end.checked_sub(1).filter(|&last| last >= tokens.start)?)?;
        let is_prefix = |index| matches!(self.tokens.mark(index), "&" | "*" | "mut" | "new" | "await" | "try" | "\\");
        let is_promise = first == "await"
            && self.table.modules != Modules::DottedFiles
            && !matches!(found.origin, Origin::Path(_) | Origin::Import(_));
        (start >= tokens.start && (tokens.start..start).all(is_prefix))
            .then(|| if is_promise { found.then(Step::Unwrap) } else { found })
    }

    /// The first token and the meaning of the chain that ends in the token `last`.
    fn ending_at(&self, last: usize) -> Option<(usize, Reference)> {
        self.spend()?;
        let then = |(start, found): (usize, Reference), step| (start, found.then(step));
        let before = last.checked_sub(1);
        match self.tokens.mark(last) {
            "await" if self.tokens.before(last) == "." => self.ending_at(last.checked_sub(2)?),
            "?" if self.table.modules == Modules::Crates => Some(then(self.ending_at(before?)?, Step::Unwrap)),
            "?" | "!" | "!!" => self.ending_at(before?),
            ")" => self.parenthesized(self.tokens.partner(last)?, last),
            "]" => Some(then(self.ending_at(self.tokens.partner(last)?.checked_sub(1)?)?, Step::Unwrap)),
            // A literal of a struct. Go's `[]T{}` is none.
            "}" if matches!(self.table.modules, Modules::Crates | Modules::Directories) => {
                let name = self.tokens.partner(last)?.checked_sub(1).filter(|&name| self.tokens.is_name(name))?;
                Some(then(self.name(name, true), Step::Call)).filter(|(start, _)| self.tokens.before(*start) != "]")
            }
            ">" | ">>" => {
                let open = self.tokens.other_angle(last)?;
                self.ending_at(open.checked_sub(1 + usize::from(self.tokens.before(open) == "::"))?)
            }
            word if self.tokens.is_name(last)
                || is_among(self.table.selves, word)
                || is_among(self.table.supers, word)
                || word == "crate"
                || word == "super" =>
            {
                Some(self.name(last, true))
            }
            _ => None,
        }
    }

    fn parenthesized(&self, open: usize, close: usize) -> Option<(usize, Reference)> {
        let callee = open.wrapping_sub(1);
        let word = self.tokens.mark(callee);
        if matches!(word, "require" | "import") && self.table.modules == Modules::QuotedFiles {
            return Some((callee, self.quoted_module(open + 1..close)?));
        }
        // Go's `value.(Type)` and `new(Type)`.
        if self.table.modules == Modules::Directories && matches!(word, "." | "new") {
            let start = if word == "new" { callee } else { self.ending_at(callee.checked_sub(1)?)?.0 };
            return Some((start, self.r#type(open + 1..close)?.then(Step::Call)));
        }
        let is_called = self.tokens.is_name(callee)
            || matches!(word, ")" | "]" | "super")
            || matches!(word, ">" | ">>") && self.tokens.other_angle(callee).is_some();
        if !is_called {
            return Some((open, self.value(open + 1..close)?));
        }
        if self.table.modules == Modules::Crates && self.tokens.before(callee) == "." {
            let steps = [(SAME, None), (UNWRAPPING, Some(Step::Unwrap)), (LOCKING, Some(Step::Wrap))];
            if let Some((_, step)) = steps.into_iter().find(|(list, _)| is_among(list, word)) {
                let (start, receiver) = self.ending_at(callee.checked_sub(2)?)?;
                return Some((start, step.into_iter().fold(receiver, Reference::then)));
            }
        }
        // `Arc::new(value)` has the members of its value.
        if word == "new" && self.tokens.before(callee) == "::" && is_among(POINTERS, self.tokens.before(callee - 1)) {
            return Some((callee - 2, self.value(open + 1..close)?));
        }
        let (start, function) = self.ending_at(callee)?;
        let is_super = function.steps.last() == Some(&Step::Base);
        Some((start, if is_super { function } else { function.then(Step::Call) }))
    }

    /// The same for a name. With `is_receiver`, a local variable gives what it holds.
    fn name(&self, token: usize, is_receiver: bool) -> (usize, Reference) {
        let word = self.tokens.text(token);
        // Java annotates a nested type after the dot: `Outer.@Nullable Inner`.
        if let (Some(receiver), ".", "@") =
            (token.checked_sub(4), self.tokens.before(token.wrapping_sub(2)), self.tokens.before(token.wrapping_sub(1)))
        {
            let (start, found) = self.ending_at(receiver).unwrap_or((token, Reference::at(Origin::Unknown)));
            return (start, found.member(word));
        }
        let separator = self.tokens.before(token);
        // In most languages `->` leads to a result's type, and `\` or `::` may start a name.
        let is_arrow = separator == "->" && (self.table.modules != Modules::Global || self.table.selves == "self Self");
        if is_separator(separator) && !is_arrow {
            let is_path = matches!(separator, "::" | "\\");
            let receiver = token.checked_sub(2).and_then(|last| self.ending_at(last));
            let is_adjacent = self.tokens.start(token.saturating_sub(2)) + self.tokens.before(token - 1).len()
                == self.tokens.start(token - 1);
            let (start, found) = match receiver {
                Some(found) if !is_path || is_adjacent => found,
                _ if is_path && !matches!(self.tokens.before(token - 1), ">" | ">>" | ")") => (token - 1, self.root()),
                _ if is_path => (token, Reference::at(Origin::Unknown)),
                _ => (token, self.some_value()),
            };
            let is_up = word == "super" && self.table.modules == Modules::Crates;
            return (start, if is_up { parent_module(found) } else { found.member(word) });
        }
        (token, self.first_name(token, is_receiver))
    }

    /// Where a path such as `::a::b` starts.
    pub fn root(&self) -> Reference {
        Reference::at(if self.table.modules == Modules::Crates {
            Origin::Import(Vec::new())
        } else {
            Origin::Path(Vec::new())
        })
    }

    /// What a name with nothing in front means.
    pub fn first_name(&self, token: usize, is_receiver: bool) -> Reference {
        let (word, position, next) = (self.tokens.text(token), self.tokens.start(token), self.tokens.mark(token + 1));
        if self.table.modules == Modules::Crates && matches!((word, next), ("crate" | "super", _) | ("self", "::")) {
            return self.rust_module(word, position);
        }
        if is_among(self.table.selves, word) || is_among(self.table.supers, word) || word.starts_with('@') {
            let own =
                self.own_type(position).map_or_else(|| self.some_value(), |own| Reference::at(Origin::Binding(own)));
            return match word {
                _ if word.starts_with('@') => own.member(word),
                _ if is_among(self.table.supers, word) => own.then(Step::Base),
                _ => own,
            };
        }
        let is_no_variable = next == "::"
            || next == "!" && self.table.modules == Modules::Crates
            || next == "(" && matches!(self.table.calls, Calls::ApartFromVariables | Calls::Bare);
        if let Some(local) = self.local(token).filter(|_| !is_no_variable) {
            if is_receiver && self.is_unsettled(local, token) {
                return self.some_value();
            }
            // `const { f } = value` makes `f` another name for that member.
            let is_alias = matches!(local.source.step, Some(Step::Name(_)));
            return match (is_receiver || is_alias).then(|| self.variable(&local.source)).flatten() {
                Some(found) => found,
                None if is_receiver => self.some_value(),
                None if is_alias => self.some_value().member(word),
                None => Reference::at(Origin::Local),
            };
        }
        if is_among(self.table.standard, word) && is_separator(next) && self.table.modules != Modules::QuotedFiles {
            return Reference::at(Origin::Standard).member(word);
        }
        // A type's own head is read outside it.
        let container = self.container(position);
        let is_own_head = container.is_some_and(|index| self.is_in_type_head(index, position));
        let scope =
            if is_own_head { container.and_then(|index| self.bindings[index as usize].parent) } else { container };
        Reference::at(Origin::Scope(scope)).member(word)
    }

    /// `crate`, `self` or `super`.
    fn rust_module(&self, word: &str, position: usize) -> Reference {
        let mut path = self.module.clone();
        if word == "crate" {
            // Outside `src`, a file such as `tests/a.rs` is a crate of its own, or in the one of its directory.
            let is_top = |name: &String| matches!(name.as_str(), "tests" | "examples" | "benches");
            let top = path.iter().rposition(|name| name == "src").or_else(|| Some(path.iter().rposition(is_top)? + 1));
            return match top {
                Some(top) => Reference::at(Origin::Path(path.into_iter().take(top + 1).collect())),
                None => Reference::at(Origin::Import(vec![word.to_owned()])),
            };
        }
        let inner = self.outwards(self.container(position)).filter(|(_, outer)| outer.kind == BindingKind::Module);
        path.extend(Vec::from_iter(inner.map(|(_, module)| module.name.clone())).into_iter().rev());
        let own = Reference::at(Origin::Path(path));
        if word == "super" { parent_module(own) } else { own }
    }
}

pub fn parent_module(mut module: Reference) -> Reference {
    if let Origin::Path(path) = &mut module.origin {
        path.pop();
    }
    module
}
