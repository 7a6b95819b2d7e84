//! A name as code writes it, with type arguments in it or a module in front.
//!
//! People copy such names from an import, a call or an `impl`. What stands in front counts only if the
//! file bears it out, and a definition that is found this way ranks after every exact one.

use std::collections::HashSet;

use repo_reader_source::split;
use repo_reader_syntax::{Definition, Kind, Role};

use super::spelling::{is_word_character, words};

/// A file of one of these names is its directory's module.
const UNNAMED_MODULES: [&str; 5] = ["lib", "main", "mod", "__init__", "index"];

#[derive(Clone)]
pub struct LooseName {
    /// Dotted, and without type arguments.
    pub plain: String,
    /// Each part that had some, as it was written: `Map<K, V>`.
    generics: Vec<String>,
}

/// A definition, and what surrounds it.
pub struct Candidate<'a> {
    pub path: &'a str,
    pub package: Option<&'a str>,
    /// The own names of the file's classes and types.
    pub types: &'a HashSet<&'a str>,
    pub container: Option<&'a Definition>,
    pub definition: &'a Definition,
}

/// The lesser is the better answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Looseness {
    /// Its head has other type arguments, so it may be another specialization.
    has_other_arguments: bool,
    /// If a module is in front, how many parts of the file's path that leaves out.
    unnamed_parts: Option<usize>,
}

impl Looseness {
    /// The same, but for how many parts are left out. A module passes on names from any depth below it.
    pub fn roughly(self) -> Self {
        Self { unnamed_parts: self.unnamed_parts.map(|parts| parts.min(1)), ..self }
    }
}

impl LooseName {
    pub fn new(dotted: &str) -> Self {
        // Rust writes `Vec::<T>::new` in a call. In the last part, `<` is a name, such as Ruby's `<=>`.
        let (front, last) = dotted.split_at(dotted.rfind('.').unwrap_or(0));
        let dotted = front.replace(".<", "<") + last;
        let (mut depth, mut generics) = (0_usize, Vec::new());
        let parts = dotted.split(|character| {
            depth = (depth + usize::from("<[".contains(character))).saturating_sub("]>".contains(character).into());
            character == '.' && depth == 0
        });
        let mut plain = Vec::new();
        for part in parts {
            // Go writes a method of a pointer as `(*Server).Start`.
            let part = part.strip_prefix("(*").and_then(|part| part.strip_suffix(')')).unwrap_or(part);
            let name = part.split(['<', '[']).next().unwrap_or(part);
            if part.ends_with(['>', ']']) && name.ends_with(is_word_character) && words(name).next() != Some("operator")
            {
                generics.push(part.to_owned());
                plain.push(name);
            } else {
                plain.push(part);
            }
        }
        Self { plain: plain.join("."), generics }
    }

    /// What the text of the file at `path` must hold: all but a module in front.
    pub fn within(&self, path: &str) -> &str {
        let mut rest = &*self.plain;
        while let Some((_, after)) = rest.split_once('.').filter(|(part, _)| unnamed_parts(part, path).is_some()) {
            rest = after;
        }
        rest
    }

    /// None if it does not mean the candidate, whose dotted full name is `symbol`.
    pub fn fit(&self, candidate: &Candidate<'_>, symbol: &str) -> Option<Looseness> {
        let &Candidate { path, package, types, container, definition } = candidate;
        if matches!(definition.kind, Kind::Section | Kind::Key) {
            return None;
        }
        let is_tail = symbol.strip_suffix(&self.plain).is_some_and(|front| front.is_empty() || front.ends_with('.'));
        let before = |end| self.plain.strip_suffix(end)?.strip_suffix('.');
        let is_as_in_impl = before(&*definition.name).zip(container).is_some_and(|(it, head)| is_target_of(it, head));
        let unnamed_parts = if is_tail || is_as_in_impl {
            None
        } else {
            let module = before(symbol)?;
            // In `Shop.ts`, `Shop.close` means a method of the class, while `datetime.datetime` means the class.
            let last = module.rsplit('.').next().unwrap_or(module);
            if types.contains(last) && symbol.split('.').next() != Some(last) {
                return None;
            }
            // A package's name need not be its directory's, as for a Go package at the top.
            Some(unnamed_parts(module, path).or((package == Some(module)).then_some(0))?)
        };
        let is_in_a_head = |generic| container.into_iter().chain([definition]).any(|it| holds(&it.signature, generic));
        Some(Looseness {
            has_other_arguments: !self.generics.iter().map(String::as_str).all(is_in_a_head),
            unnamed_parts,
        })
    }
}

/// None unless a dotted `module` names directories above `path`, or the file itself, in their order.
fn unnamed_parts(module: &str, path: &str) -> Option<usize> {
    let (directory, file) = split(path);
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    let all = directory.split('/').chain([stem]).filter(|name| !name.is_empty());
    // A Rust crate's name has `_` where its directory has `-`.
    let mut names = all.clone().map(|name| name.replace('-', "_"));
    let mut parts = module.split('.').filter(|&part| (part, extension) != ("crate", "rs"));
    let unnamed = all.count().saturating_sub(parts.clone().count() + usize::from(UNNAMED_MODULES.contains(&stem)));
    parts.all(|part| names.any(|name| name == part.replace('-', "_"))).then_some(unnamed)
}

/// Whether `written` is a type as the head of an `impl` or extension has it, such as `&std::fs::File`.
fn is_target_of(written: &str, container: &Definition) -> bool {
    // The trait before `for` may mention another type of the same name.
    let target = container.signature.rsplit(" for ").next().unwrap_or_default();
    container.role == Role::Extension && words(written).last() == Some(&container.name) && holds(target, written)
}

/// Whether the words of `part`, of which there is one at least, stand together in `text`.
fn holds(text: &str, part: &str) -> bool {
    let part = Vec::from_iter(words(part));
    Vec::from_iter(words(text)).windows(part.len()).any(|words| words == part)
}

#[cfg(test)]
mod tests {
    use super::LooseName;

    #[test]
    fn an_operator_has_no_type_arguments() {
        for name in ["Money.<=>", "List.<<", "List.[]", "Vec.operator[]", "Vec.operator<=>", "operator new[]"] {
            assert_eq!(LooseName::new(name).plain, name);
        }
    }
}
