//! Which definitions differ between two versions of a file, and which moved between files.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use repo_reader_syntax::{Definition, Role};
use serde::{Deserialize, Serialize};

use super::signatures;
use crate::error::shorten;
use crate::git::{FULL_SCORE, Signature, checksum};
use crate::symbols::MAX_SHOWN_CHARS;

/// A definition counts as moved if this much of its text is the same, as for a renamed file.
const MIN_MOVE_SCORE: u64 = FULL_SCORE / 2;
/// An added definition is compared with only so many deleted ones of its name.
const MAX_NAMESAKES: usize = 100;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Deleted,
    Added,
    Moved,
    Modified,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SymbolChange {
    pub status: Status,
    pub symbol: String,
    pub kind: String,
    pub signature: String,
    /// Only if the head changed.
    pub old_signature: Option<String>,
    /// The path and the symbol that it had before it moved.
    pub origin: Option<(String, String)>,
}

impl SymbolChange {
    /// Whether the name says all that there is to say.
    pub fn is_of_body(&self) -> bool {
        self.status == Status::Modified && self.old_signature.is_none()
    }
}

/// One version of a file.
pub struct Version<'a> {
    definitions: &'a [Definition],
    lines: Vec<&'a [u8]>,
    /// For each definition, a checksum of the lines that no definition inside it has.
    own_texts: Vec<u32>,
}

impl<'a> Version<'a> {
    pub fn new(text: &'a [u8], definitions: &'a [Definition]) -> Self {
        let lines = Vec::from_iter(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end));
        let mut version = Self { definitions, lines, own_texts: Vec::new() };
        for (index, outer) in definitions.iter().enumerate() {
            let inside = definitions[index + 1..].iter().take_while(|inner| inner.depth > outer.depth);
            let (mut own, mut next) = (Vec::new(), outer.line_start);
            for inner in inside.filter(|inner| inner.depth == outer.depth + 1) {
                own.extend(version.lines(next, inner.line_start.saturating_sub(1)));
                next = next.max(inner.line_end + 1);
            }
            own.extend(version.lines(next, outer.line_end));
            // A new member brings blank lines with it, which are no change to its class.
            own.retain(|line: &&[u8]| !line.is_empty());
            version.own_texts.push(checksum(&own.join(&b'\n')));
        }
        version
    }

    /// Counted from 1, and inclusive.
    fn lines(&self, first: u32, last: u32) -> &[&'a [u8]] {
        self.lines.get(first.saturating_sub(1) as usize..self.lines.len().min(last as usize)).unwrap_or_default()
    }

    fn head(&self, index: usize) -> String {
        let definition = &self.definitions[index];
        signatures::whole(definition, self.lines(definition.line_start, definition.line_end))
    }

    fn change(&self, index: usize, status: Status) -> SymbolChange {
        let Definition { symbol, kind, signature, .. } = &self.definitions[index];
        let (symbol, kind) = (shorten(symbol, MAX_SHOWN_CHARS), kind.as_str().to_owned());
        SymbolChange { status, symbol, kind, signature: signature.clone(), old_signature: None, origin: None }
    }

    /// The definitions that only this version has, without those that are local to such a function.
    fn report_unpaired(&self, is_paired: impl Fn(usize) -> bool, status: Status, changes: &mut FileSymbols) {
        let mut function_depth = None;
        for (index, definition) in self.definitions.iter().enumerate() {
            function_depth = function_depth.filter(|&depth| definition.depth > depth);
            if function_depth.is_none() && !is_paired(index) {
                function_depth = definition.kind.is_callable().then_some(definition.depth);
                // Moving into a class, or out of one, changes the indentation.
                let lines = self.lines(definition.line_start, definition.line_end).iter().map(|line| line.trim_ascii());
                let text = Signature::of(&Vec::from_iter(lines).join(&b'\n'));
                let (name, role, head) = (definition.name.clone(), definition.role, self.head(index));
                changes.unpaired.push(Unpaired { place: changes.changes.len(), name, role, head, text });
                changes.changes.push(self.change(index, status));
            }
        }
    }
}

/// The changes of one file, before moves are looked for.
#[derive(Default)]
pub struct FileSymbols {
    changes: Vec<SymbolChange>,
    unpaired: Vec<Unpaired>,
}

/// A definition that was added or deleted, with what it takes to know it elsewhere.
struct Unpaired {
    /// In `changes`.
    place: usize,
    name: String,
    role: Role,
    head: String,
    text: Signature,
}

impl FileSymbols {
    pub fn new(old: &Version<'_>, new: &Version<'_>) -> Self {
        let (partners, mut changes) = (pair(old, new), Self::default());
        let kept: HashSet<_> = partners.iter().flatten().collect();
        old.report_unpaired(|index| kept.contains(&index), Status::Deleted, &mut changes);
        new.report_unpaired(|index| partners[index].is_some(), Status::Added, &mut changes);
        for (index, before) in partners.iter().enumerate().filter_map(|(index, before)| Some((index, (*before)?))) {
            let mut change = new.change(index, Status::Modified);
            if set_heads(&mut change, &old.head(before), &new.head(index))
                || old.own_texts[before] != new.own_texts[index]
            {
                changes.changes.push(change);
            }
        }
        changes
    }

    /// Whether a definition was added or deleted.
    pub fn has_unpaired(&self) -> bool {
        !self.unpaired.is_empty()
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        400 * self.changes.len() + self.unpaired.iter().map(|each| each.text.bytes() + each.head.len()).sum::<usize>()
    }
}

/// For each new definition, the old one of the same symbol that it continues. Overloads and the like share a
/// symbol, so the most alike are paired first.
fn pair(old: &Version<'_>, new: &Version<'_>) -> Vec<Option<usize>> {
    let (mut partners, mut is_taken) = (vec![None; new.definitions.len()], vec![false; old.definitions.len()]);
    for (by_signature, by_text) in [(true, true), (true, false), (false, true), (false, false)] {
        let key = |version: &Version<'_>, index: usize| {
            let Definition { symbol, role, signature, .. } = &version.definitions[index];
            // The blocks that extend one type have nothing in common but its name.
            let signature = (by_signature || (*role == Role::Extension && !by_text)).then(|| signature.clone());
            (symbol.clone(), signature, by_text.then_some(version.own_texts[index]))
        };
        let mut waiting = HashMap::<_, Vec<_>>::new();
        for index in (0..is_taken.len()).rev().filter(|&index| !is_taken[index]) {
            waiting.entry(key(old, index)).or_default().push(index);
        }
        for (index, partner) in partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            *partner = waiting.get_mut(&key(new, index)).and_then(Vec::pop).inspect(|&old| is_taken[old] = true);
        }
    }
    partners
}

/// Says whether the heads differ.
fn set_heads(change: &mut SymbolChange, old: &str, new: &str) -> bool {
    if old != new {
        let [old, new] = signatures::shown(old, new);
        (change.old_signature, change.signature) = (Some(old), new);
    }
    old != new
}

/// The changes of each file, where a definition that left one place and came to another is one move. Each
/// file comes with its old path.
pub fn with_moves(mut files: Vec<(&str, FileSymbols)>) -> Vec<Vec<SymbolChange>> {
    let unpaired = Vec::from_iter(files.iter_mut().map(|(_, symbols)| std::mem::take(&mut symbols.unpaired)));
    let those = |status| {
        let all = unpaired.iter().enumerate().flat_map(|(file, own)| own.iter().map(move |each| (file, each)));
        Vec::from_iter(all.filter(|(file, each)| files[*file].1.changes[each.place].status == status))
    };
    let (deleted, added) = (those(Status::Deleted), those(Status::Added));
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (from, (_, each)) in deleted.iter().enumerate() {
        by_name.entry((&each.name, each.role as u8)).or_default().push(from);
    }
    let mut scored = Vec::new();
    for (to, (file, new)) in added.iter().enumerate() {
        for &from in by_name.get(&(&new.name, new.role as u8)).into_iter().flatten().take(MAX_NAMESAKES) {
            let score = deleted[from].1.text.score(&new.text);
            scored.extend((score >= MIN_MOVE_SCORE).then_some((Reverse((score, deleted[from].0 == *file)), to, from)));
        }
    }
    scored.sort_unstable();

    let mut gone = HashSet::new();
    for ((old_file, old), (file, new)) in scored.into_iter().map(|(_, to, from)| (deleted[from], added[to])) {
        if files[file].1.changes[new.place].status == Status::Added && gone.insert((old_file, old.place)) {
            let origin = (files[old_file].0.to_owned(), files[old_file].1.changes[old.place].symbol.clone());
            let change = &mut files[file].1.changes[new.place];
            (change.status, change.origin) = (Status::Moved, Some(origin));
            set_heads(change, &old.head, &new.head);
        }
    }
    let finish = |(file, (_, symbols)): (usize, (_, FileSymbols))| {
        let kept = symbols.changes.into_iter().enumerate().filter(|(place, _)| !gone.contains(&(file, *place)));
        let mut changes = Vec::from_iter(kept.map(|(_, change)| change));
        changes.sort_by_key(SymbolChange::is_of_body);
        changes.dedup_by(|later, earlier| earlier.is_of_body() && later.symbol == earlier.symbol);
        changes
    };
    files.into_iter().enumerate().map(finish).collect()
}
