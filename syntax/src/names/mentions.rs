//! Finds the wanted names in a file, and tells what each place does with its name.
//!
//! The places come from the text, not from the tree. So one that the grammar skipped or never saw, as in a macro's
//! definition or a component's template, is still a mention, of unknown meaning.

use super::bindings::File;
use super::collect::is_in_name;
use super::tables::Calls;
use super::tokens::{Class, is_separator};
use crate::limits::{self, Exceeded};
use crate::lines::Lines;
use crate::usage::{BindingKind, Mention, Modules, Origin, Reference, UseKind, default_of};

/// The most other names that a file's imports are followed under.
const MAX_ALIASES: usize = 64;

impl File<'_> {
    /// Also gives how often the first name stands in comments and strings.
    pub fn mentions(&self, wanted: &[String]) -> Result<(Vec<Mention>, u32), Exceeded> {
        let (text, lines) = (self.tokens.source, Lines::new(self.tokens.source)?);
        let (mut mentions, mut in_comments_and_strings) = (Vec::new(), 0);
        for (number, name) in self.with_aliases(wanted).into_iter().enumerate() {
            for (start, _) in text.match_indices(name) {
                let (before, after) = (&text[..start], &text[start + name.len()..]);
                // In a shell, `$NAME` uses `NAME`.
                let is_part = before.ends_with(|last| is_in_name(last) && last != '$')
                    || after.starts_with(is_in_name) && name.ends_with(is_in_name);
                if is_part {
                    continue;
                }
                limits::check_definitions(mentions.len())?;
                let comment = self.comments.partition_point(|comment| comment.start <= start).checked_sub(1);
                let token = self.tokens.holding(start);
                let is_text = token.is_some_and(|token| self.tokens.class(token) == Class::Text);
                if is_text && !self.is_code_in_string(before, name, after)
                    || comment.is_some_and(|comment| self.comments[comment].contains(&start))
                {
                    in_comments_and_strings += u32::from(number == 0);
                    continue;
                }
                let (kind, reference) = match token.filter(|_| !is_text) {
                    None if after.starts_with('(') => (UseKind::Call, Reference::at(Origin::Unknown).member(name)),
                    None => (UseKind::Other, Reference::at(Origin::Unknown).member(name)),
                    Some(token) if self.tokens.is_name(token) && self.tokens.text(token) == name => {
                        self.describe(token)
                    }
                    // A keyword, or another name such as Ruby's `@name` or `name?`.
                    Some(_) => continue,
                };
                let is_no_function = kind == UseKind::Other && token.is_some_and(|token| self.is_no_function(token));
                let line = lines.number_at(start);
                let mention = Mention {
                    line,
                    column: (start - lines.start(line)) as u32,
                    kind,
                    is_renamed: number > 0,
                    is_no_function,
                    reference,
                };
                limits::push(&mut mentions, mention)?;
            }
        }
        mentions.sort_by_key(|mention| mention.line);
        Ok((mentions, in_comments_and_strings))
    }

    /// Rust's `format!("{NAME}")`, and Python's `Optional["Name"]` and `cast("Name", value)`.
    fn is_code_in_string(&self, before: &str, name: &str, after: &str) -> bool {
        const QUOTES: [char; 2] = ['"', '\''];
        let is_argument =
            || before.strip_suffix(QUOTES).is_some_and(|before| before.trim_end().ends_with(['[', '(', ',', '=']));
        name.starts_with(char::is_uppercase)
            && match self.table.modules {
                Modules::Crates => before.ends_with('{') && after.starts_with(['}', ':']),
                Modules::DottedFiles => after.starts_with(QUOTES) && is_argument(),
                _ => false,
            }
    }

    /// The wanted names, and then those that this file imports them under.
    fn with_aliases<'a>(&'a self, wanted: &'a [String]) -> Vec<&'a str> {
        let mut names = Vec::from_iter(wanted.iter().map(String::as_str).filter(|name| !name.is_empty()));
        let aliases =
            self.bindings.iter().filter(|binding| matches!(binding.kind, BindingKind::Alias | BindingKind::Export));
        for (name, value) in aliases.filter_map(|alias| Some((alias.name.as_str(), alias.value.as_ref()?))) {
            let original = match (&value.origin, value.last_name()) {
                // What `require` gives is the module's default.
                (Origin::Path(module) | Origin::Import(module), None | Some("default")) => {
                    default_of(module.last().map_or("", String::as_str))
                }
                (_, name) => name.unwrap_or_default().to_owned(),
            };
            let is_new = !names.contains(&name) && !matches!(name, "*" | "_" | "default");
            if is_new && names.contains(&original.as_str()) && names.len() < wanted.len() + MAX_ALIASES {
                names.push(name);
            }
        }
        names
    }

    fn describe(&self, token: usize) -> (UseKind, Reference) {
        if let Some(reference) = self.imported.get(&token) {
            return (UseKind::Import, reference.clone());
        }
        let word = self.tokens.text(token);
        match (self.declared.get(&token), self.tokens.class(token)) {
            (Some(&Some(index)), _) => {
                let binding = &self.bindings[index as usize];
                let kind = match binding.kind {
                    BindingKind::Alias => UseKind::Import,
                    _ if binding.definition.is_some() => UseKind::Definition,
                    _ => UseKind::Other,
                };
                (kind, Reference::at(Origin::Binding(index)))
            }
            (Some(None), _) => (UseKind::Other, self.destructured(token).unwrap_or(Reference::at(Origin::Local))),
            // The name of a function expression is seen only inside it.
            (None, _) if self.tokens.before(token) == "function" => (UseKind::Other, Reference::at(Origin::Local)),
            (None, Class::Label) => (UseKind::Other, Reference::at(Origin::Local)),
            // JavaScript's `{ name: value }` names a member, where Go's and Ruby's keys may be anything.
            (None, Class::Key) if self.table.modules == Modules::QuotedFiles => {
                (UseKind::Other, Reference::at(Origin::Value).member(word))
            }
            (None, Class::Key) => (UseKind::Other, Reference::at(Origin::Unknown).member(word)),
            _ => (if self.is_called(token) { UseKind::Call } else { UseKind::Other }, self.mentioned_at(token)),
        }
    }

    fn is_called(&self, token: usize) -> bool {
        let mut next =
            token + 1 + usize::from(self.tokens.mark(token + 1) == "::" && self.tokens.mark(token + 2) == "<");
        if self.tokens.mark(next) == "<" {
            next = self.tokens.other_angle(next).map_or(next, |close| close + 1);
        }
        let (word, before, after) = (self.tokens.text(token), self.tokens.before(token), self.tokens.mark(next));
        let is_tag =
            before == "<" && !self.tokens.is_name(token.wrapping_sub(2)) && self.table.modules == Modules::QuotedFiles;
        match (after, self.tokens.mark(next + 1)) {
            ("(", _) | ("?.", "(") => true,
            ("!", "(" | "[" | "{") => self.table.modules == Modules::Crates,
            (_, "new") if after == "." => self.table.calls == Calls::Bare,
            ("=", _) => false,
            // A closure may follow a call in place of its brackets.
            ("{", _) if self.table.has_implicit_self && self.table.calls == Calls::Bracketed => {
                word.starts_with(char::is_lowercase)
            }
            _ if self.table.calls == Calls::Bare => !word.starts_with(char::is_uppercase),
            _ => (is_tag || matches!(before, "new" | "@")) && !is_separator(after),
        }
    }

    /// For a name that is not called.
    fn is_no_function(&self, token: usize) -> bool {
        match self.table.calls {
            Calls::ApartFromFields => {
                let declared = self.declared.get(&token).copied().flatten();
                self.tokens.before(token) == "."
                    || declared.is_some_and(|index| self.bindings[index as usize].kind == BindingKind::Variable)
            }
            Calls::ApartFromVariables => {
                // An annotation's elements are methods: `@Name(value = 1)`.
                let is_element = matches!(self.tokens.before(token), "(" | ",") && self.tokens.mark(token + 1) == "=";
                self.tokens.before(token) != "::" && !is_element
            }
            // In Go a function cannot be the key of a map, so it is a field's name.
            Calls::Bracketed => self.table.modules == Modules::Directories && self.tokens.class(token) == Class::Key,
            Calls::Bare => false,
        }
    }
}
