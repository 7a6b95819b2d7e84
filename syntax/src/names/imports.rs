//! Reads imports and exports. They come in two forms: a tree of dotted names, as in `use a::{b, c as d}`, and
//! names beside a path in a string, as in `import { b } from "./a"`.

use std::ops::Range;

use super::bindings::File;
use super::expression::parent_module;
use super::tables::is_among;
use super::tokens::{Class, is_separator};
use crate::limits::{Exceeded, MAX_DEPTH};
use crate::usage::{BindingKind, Modules, Origin, Reference};

impl File<'_> {
    pub fn bind_import(&mut self, tokens: Range<usize>) -> Result<(), Exceeded> {
        match self.table.modules {
            Modules::QuotedFiles => self.bind_javascript(tokens),
            Modules::Directories => self.bind_go(tokens),
            Modules::DottedFiles => self.bind_python(tokens),
            Modules::Crates | Modules::Packages | Modules::Global => {
                let Some(keyword) = self.tokens.find(tokens.clone(), &["use", "import", "using"]) else {
                    return Ok(());
                };
                let kind = if keyword > tokens.start { BindingKind::Export } else { BindingKind::Alias };
                let is_modifier =
                    |&index: &usize| matches!(self.tokens.mark(index), "static" | "function" | "const" | "namespace");
                let first = (keyword + 1..tokens.end).find(|index| !is_modifier(index)).unwrap_or(tokens.end);
                // C# has `using Name = A.B;`, and otherwise imports all that a namespace holds, as C++ can.
                if self.tokens.mark(first + 1) == "=" {
                    let target = self.type_at(first + 2..tokens.end);
                    return target
                        .map_or(Ok(()), |target| self.bind_name(self.tokens.text(first), first, kind, target));
                }
                let is_all =
                    self.tokens.mark(keyword) == "using" && (self.table.supers == "base" || first > keyword + 1);
                self.bind_tree(first..tokens.end, None, kind, is_all)
            }
        }
    }

    fn bind_name(&mut self, name: &str, token: usize, kind: BindingKind, target: Reference) -> Result<(), Exceeded> {
        self.imported.insert(token, target.clone());
        self.add(name, self.container(self.tokens.start(token)), kind, Some(target)).map(drop)
    }

    /// `a.b, c.{d as e, *}`, whose names are members of `root` if that is given.
    fn bind_tree(
        &mut self,
        tokens: Range<usize>,
        root: Option<Reference>,
        kind: BindingKind,
        is_all: bool,
    ) -> Result<(), Exceeded> {
        // What each open brace stands after.
        let mut prefixes = vec![root.clone()];
        // The path so far, and the token of the name that it would bind.
        let (mut path, mut named) = (root, None);
        for index in tokens.start..=tokens.end {
            match if index < tokens.end { self.tokens.text(index) } else { ";" } {
                "{" if prefixes.len() < MAX_DEPTH => {
                    prefixes.push(path.clone());
                    named = None;
                }
                mark @ ("," | "}" | ")" | ";") => {
                    if let (Some(token), Some(target)) = (named.take(), path) {
                        let name = match self.tokens.text(token) {
                            _ if is_all => "*",
                            "self" => target.last_name().unwrap_or("self"),
                            name => name,
                        };
                        self.bind_name(name, token, kind, target.clone())?;
                    }
                    prefixes.truncate((prefixes.len() - usize::from(mark == "}")).max(1));
                    path = prefixes[prefixes.len() - 1].clone();
                }
                "*" => named = Some(index),
                "self" if path.is_some() => named = Some(index),
                "super" if path.is_some() => path = path.map(parent_module),
                _ if self.tokens.before(index) == "as" => named = Some(index),
                word if self.tokens.is_name(index) || matches!(word, "crate" | "super" | "self") => {
                    let so_far = match path {
                        Some(path) if path.steps.len() < MAX_DEPTH => path.member(word),
                        Some(_) => Reference::at(Origin::Unknown),
                        None if is_among(self.table.standard, word) => Reference::at(Origin::Standard).member(word),
                        None if self.table.modules == Modules::Crates && !is_separator(self.tokens.before(index)) => {
                            self.first_name(index, true)
                        }
                        None => self.root().member(word),
                    };
                    self.imported.insert(index, so_far.clone());
                    (path, named) = (Some(so_far), Some(index));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn bind_python(&mut self, tokens: Range<usize>) -> Result<(), Exceeded> {
        let Some(keyword) = self.tokens.find(tokens.clone(), &["import"]) else { return Ok(()) };
        if keyword > tokens.start {
            let module = self.dotted_module(tokens.start + 1..keyword);
            return self.bind_tree(keyword + 1..tokens.end, Some(module), BindingKind::Export, false);
        }
        let mut start = keyword + 1;
        while start < tokens.end {
            let end = self.tokens.find(start..tokens.end, &[","]).unwrap_or(tokens.end);
            // `import a.b` binds `a`, while `import a.b as c` binds `c` to `a.b`.
            let alias = self.tokens.find(start..end, &["as"]);
            let whole = self.dotted_module(start..alias.unwrap_or(end));
            let (token, module) =
                alias.map_or_else(|| (start, self.dotted_module(start..start + 1)), |alias| (alias + 1, whole));
            self.bind_name(self.tokens.text(token), token, BindingKind::Alias, module)?;
            start = end + 1;
        }
        Ok(())
    }

    /// Python's `a.b` or `..a`. Its names are modules, and so no definitions.
    fn dotted_module(&mut self, tokens: Range<usize>) -> Reference {
        let names = Vec::from_iter(tokens.clone().filter(|&index| self.tokens.is_name(index)));
        self.declared.extend(names.iter().map(|&token| (token, None)));
        let names = names.into_iter().map(|index| self.tokens.text(index).to_owned());
        let dots: usize =
            tokens.map(|index| self.tokens.text(index)).take_while(|text| text.starts_with('.')).map(str::len).sum();
        if dots == 0 {
            return Reference::at(Origin::Import(names.collect()));
        }
        let levels = self.path.split('/').count().saturating_sub(dots);
        Reference::at(Origin::Path(self.path.split('/').take(levels).map(str::to_owned).chain(names).collect()))
    }

    /// What the first string among these tokens says.
    fn quoted(&self, tokens: Range<usize>) -> Option<&str> {
        let pieces = tokens.skip_while(|&index| self.tokens.class(index) != Class::Text).take(3);
        let mut texts = pieces
            .filter(|&index| self.tokens.class(index) == Class::Text)
            .map(|index| self.tokens.text(index).trim_matches(['"', '\'', '`']));
        texts.find(|text| !text.is_empty())
    }

    fn bind_go(&mut self, tokens: Range<usize>) -> Result<(), Exceeded> {
        let Some(path) = self.quoted(tokens.clone()) else { return Ok(()) };
        let is_version = |name: &&str| name.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
        let parts = Vec::from_iter(path.split('/').map(str::to_owned));
        let last = path.rsplit('/').find(|name| !is_version(name)).unwrap_or(path);
        let name = match self.tokens.mark(tokens.start) {
            "" => last.trim_start_matches("go-").split('.').next().unwrap_or(last).to_owned(),
            "." => "*".to_owned(),
            alias => alias.to_owned(),
        };
        self.declared.insert(tokens.start, None);
        self.add(&name, None, BindingKind::Alias, Some(Reference::at(Origin::Import(parts)))).map(drop)
    }

    /// The JavaScript module that a string among these tokens names.
    pub fn quoted_module(&self, tokens: Range<usize>) -> Option<Reference> {
        let written = self.quoted(tokens)?;
        if written.split_once(':').is_some_and(|(scheme, _)| is_among(self.table.standard, scheme)) {
            return Some(Reference::at(Origin::Standard));
        }
        let mut directory = Vec::from_iter(self.path.split('/'));
        directory.pop();
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        // By custom, `@/a` and `~/a` start at the `src` around the file.
        let source = directory.iter().rposition(|name| *name == "src").filter(|_| matches!(first, "@" | "~" | "src"));
        let is_path = source.is_some() || matches!(first, "." | "..");
        directory.truncate(source.map_or(if is_path { directory.len() } else { 0 }, |source| source + 1));
        for part in if source.is_some() { rest } else { written }.split('/') {
            match part {
                "" | "." => {}
                ".." => _ = directory.pop(),
                name => directory.push(name),
            }
        }
        let file = directory.pop().and_then(|file| self.table.modules.module_name(file));
        let parts = directory.into_iter().chain(file).map(str::to_owned).collect();
        Some(Reference::at(if is_path { Origin::Path(parts) } else { Origin::Import(parts) }))
    }

    fn bind_javascript(&mut self, tokens: Range<usize>) -> Result<(), Exceeded> {
        let Some(keyword) = self.tokens.find(tokens.clone(), &["import", "export"]) else { return Ok(()) };
        let is_export = self.tokens.mark(keyword) == "export";
        let kind = if is_export { BindingKind::Export } else { BindingKind::Alias };
        let first = keyword
            + 1
            + usize::from(
                matches!(self.tokens.mark(keyword + 1), "type" | "typeof") && !self.tokens.is_name(keyword + 1),
            );
        if is_export && matches!(self.tokens.mark(first), "default" | "=") {
            return self.bind_default(first + 1..tokens.end);
        } else if is_export && !matches!(self.tokens.mark(first), "{" | "*") {
            return Ok(());
        }
        let end = self.tokens.find(first..tokens.end, &["from", "="]).unwrap_or(tokens.end);
        let module = self.quoted_module(end..tokens.end);
        let mut is_in_braces = self.tokens.mark(end) == "=";
        let mut index = first;
        while index < end {
            let word = self.tokens.mark(index);
            is_in_braces |= word == "{";
            if self.tokens.is_name(index) || matches!(word, "*" | "default") {
                let target = match module.clone() {
                    Some(module) if word == "*" || self.tokens.mark(end) == "=" => module,
                    Some(module) => module.member(if is_in_braces { word } else { "default" }),
                    None => Reference::at(Origin::Scope(None)).member(word),
                };
                self.imported.insert(index, target.clone());
                index += if self.tokens.mark(index + 1) == "as" { 2 } else { 0 };
                // `export { a }` gives no new name.
                if module.is_some() || self.tokens.text(index) != word {
                    self.bind_name(self.tokens.text(index), index, kind, target)?;
                }
            }
            index += 1;
        }
        Ok(())
    }

    /// What follows `export default` or `module.exports =`, if that is a name or a definition with one.
    fn bind_default(&mut self, tokens: Range<usize>) -> Result<(), Exceeded> {
        let name = tokens
            .clone()
            .find(|&index| !matches!(self.tokens.mark(index), "async" | "function" | "*" | "class" | "abstract"));
        let is_whole =
            |&name: &usize| name > tokens.start || name + 1 == tokens.end || self.tokens.mark(name + 1) == ";";
        let Some(name) = name.filter(|&name| self.tokens.is_name(name)).filter(is_whole) else { return Ok(()) };
        let target = Reference::at(Origin::Scope(None)).member(self.tokens.text(name));
        if name == tokens.start {
            self.imported.insert(name, target.clone());
        }
        self.add("default", None, BindingKind::Export, Some(target)).map(drop)
    }

    /// CommonJS's `module.exports = a` and `exports.b = a`.
    pub fn bind_common_export(&mut self, target: Range<usize>, value: Option<Range<usize>>) -> Result<(), Exceeded> {
        let words = Vec::from_iter(target.clone().take(6).map(|index| self.tokens.text(index)));
        match (&words[..], value) {
            (["module", ".", "exports"], Some(value)) => self.bind_default(value),
            (["module", ".", "exports", ".", name] | ["exports", ".", name], Some(value))
                if value.len() == 1 && self.tokens.is_name(value.start) && self.tokens.text(value.start) != *name =>
            {
                let exported = self.mentioned_at(value.start);
                self.bind_name(name, target.end - 1, BindingKind::Export, exported)
            }
            _ => Ok(()),
        }
    }
}
