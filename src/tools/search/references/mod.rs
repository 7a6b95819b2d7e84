//! A search by `symbol`: who uses a definition.
//!
//! `gather` parses the files that hold the name, `graph` follows what each mention leads to, and `verdict` compares
//! that with the definition. The order of the files depends on all of them, so each page judges them all
//! again, from the parses that the host has cached.

mod answer;
mod gather;
mod graph;
mod page;
mod verdict;

use std::collections::BTreeSet;

use repo_reader_source::split;
use repo_reader_syntax::{BindingKind, Mention, Modules, Origin, UseKind, default_of};

use self::answer::References;
use self::gather::{Gathered, Parsed, Pass};
use self::graph::{Graph, Meaning, NodeId, Site};
use self::verdict::{Judge, Verdict};
use super::Asked;
use crate::error::{Code, Error, Result, shorten};
use crate::request::{Field, Given, Kind};
use crate::symbols::{self, Located, Name, holds_word, is_secondary_path, top_package};
use crate::tools::paging::Results;
use crate::tools::read::symbol::SymbolSearch;
use crate::tools::scope::Scope;
use crate::tools::tool::Outcome;

/// How often a name is followed to the files that import it under another, and under how many at a time.
const MAX_RENAMINGS: usize = 3;
const MAX_OTHER_NAMES: usize = 32;

/// How JavaScript imports a directory around the file.
const DIRECTORY_IMPORTS: [&str; 6] = ["'.'", "\".\"", "..'", "..\"", "./'", "./\""];

const USE_KINDS: [(&str, UseKind); 4] = [
    ("call", UseKind::Call),
    ("import", UseKind::Import),
    ("definition", UseKind::Definition),
    ("other", UseKind::Other),
];

/// The request's field `use`.
pub const USE: Field<Option<UseKind>> =
    Field::new(Kind::Choice(&["call", "import", "definition", "other"]), "With symbol: only this kind.", use_kind);

fn use_kind(given: Given<'_>) -> Result<Option<UseKind>> {
    given.choice("call, import, definition or other", |word| {
        USE_KINDS.iter().find(|(name, _)| word.strip_suffix('s').unwrap_or(word) == *name).map(|&(_, kind)| kind)
    })
}

pub fn schema() -> serde_json::Value {
    Results::<References>::schema()
}

/// A line that uses the definition, or may.
struct Use<'a> {
    mention: &'a Mention,
    enclosing: Option<&'a str>,
    is_certain: bool,
}

/// What the gathered files show.
#[derive(Default)]
struct Judged<'a> {
    /// The definitions that the name means, the best first.
    definitions: Vec<&'a Located>,
    /// The best of those that it fits less well.
    passed_over: Option<&'a Located>,
    /// How many different things the definitions are. A prototype and its body are one.
    distinct: usize,
    files: Vec<(&'a str, Vec<Use<'a>>)>,
    /// Files of code that hold the name, but cannot use these definitions.
    other_families: Vec<&'a str>,
    in_comments_and_strings: u64,
    namesakes: u64,
    renamings: BTreeSet<Renaming>,
}

/// Another name that a definition is exported under.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Renaming {
    name: String,
    /// A file that imports it holds this.
    needle: String,
    /// And this, which may be empty.
    module: String,
}

pub fn run(asked: &Asked<'_>, symbol: &str, only: Option<UseKind>) -> Result<(String, Outcome)> {
    symbols::require()?;
    let (limits, running_short) = (&asked.fields.settings.limits, asked.host.running_short);
    limits.check_length("symbol", Some(symbol))?;
    let name = Name::new(symbol);
    // A Ruby setter is used without its `=`.
    let own_name = name.own_name().trim_end_matches('=').to_owned();
    if own_name.is_empty() {
        return Code::InvalidRequest.fail("symbol has no name in it. Give one such as parse or Cart.add.");
    }
    let scope = asked.open_scope()?;
    let crate_name = top_package(&scope.files, "Cargo.toml", "package.name", limits);
    let in_crate = crate_name.as_deref().and_then(|crate_name| name.in_crate(crate_name));
    let spellings = Vec::from_iter([name.clone()].into_iter().chain(in_crate));
    let top_packages =
        Vec::from_iter(crate_name.into_iter().chain(top_package(&scope.files, "package.json", "name", limits)));

    let (mut gathered, mut names) = (Gathered::default(), vec![own_name.clone()]);
    let holds_name = |text: &str| holds_word(text, &own_name);
    let pass = |scope, is_selected| Pass {
        scope,
        is_selected,
        is_repeat: false,
        names: std::slice::from_ref(&own_name),
        needles: vec![own_name.clone()],
        is_wanted: &holds_name,
    };
    gathered.run(&pass(&scope, true), &spellings, limits, running_short)?;

    // The uses in `tests` are of a definition elsewhere.
    let is_whole =
        scope.globs.is_empty() && scope.roots.iter().any(|root| root.directory.is_empty() && root.file.is_none());
    let has_source = gathered.files.values().flat_map(|file| &file.fitting).any(|(located, _)| !located.is_secondary);
    if !is_whole && !has_source && !gathered.is_unfinished {
        let top = Scope::below(scope.files.clone(), scope.files.resolve(&[""]).remove(0)?)?;
        gathered.run(&pass(&top, false), &spellings, limits, running_short)?;
    }

    let mut followed = BTreeSet::new();
    for round in 0.. {
        let judged = judge(&gathered, &own_name, &top_packages);
        if judged.definitions.is_empty() {
            return Err(no_definition(asked, &scope, name, &gathered));
        }
        let new = Vec::from_iter(judged.renamings.difference(&followed).take(MAX_OTHER_NAMES).cloned());
        if new.is_empty() || round == MAX_RENAMINGS || gathered.is_unfinished {
            let notes = notes(&judged, &gathered, &own_name, !new.is_empty());
            return page::write(asked, &scope, ranked(judged, only), notes);
        }
        for Renaming { name, .. } in &new {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        let is_importer = |text: &str| new.iter().any(|it| holds_word(text, &it.needle) && text.contains(&it.module));
        let needles = new.iter().map(|it| it.needle.clone()).collect();
        let pass =
            Pass { scope: &scope, is_selected: true, is_repeat: true, names: &names, needles, is_wanted: &is_importer };
        gathered.run(&pass, &spellings, limits, running_short)?;
        followed.extend(new);
    }
    unreachable!("the last round returns")
}

fn judge<'a>(gathered: &'a Gathered, own_name: &str, top_packages: &[String]) -> Judged<'a> {
    let mut fitting =
        Vec::from_iter(gathered.files.values().flat_map(|file| &file.fitting).map(|(located, _)| located));
    fitting.sort_unstable();
    let Some(&best) = fitting.first() else { return Judged::default() };
    let (definitions, others): (Vec<_>, Vec<_>) = fitting.into_iter().partition(|located| located.fits_like(best));
    let families = BTreeSet::from_iter(definitions.iter().map(|located| &gathered.files[&located.path].family));
    let strangers = gathered.files.values().filter(|file| file.is_selected && !families.contains(&file.family));
    let other_families = strangers.map(|file| file.path.as_str()).collect();
    let mut judged = Judged { definitions, other_families, ..Judged::default() };
    let mut passed_over = others;
    for family in families {
        let files = Vec::from_iter(gathered.files.values().filter(|file| file.family == *family));
        let usages = Vec::from_iter(files.iter().map(|file| &file.usage));
        let graph = Graph::new(&usages, top_packages.to_vec());
        let sites = (0..).zip(&files).flat_map(|(file, parsed)| {
            parsed.fitting.iter().map(move |(located, binding)| (located, Site { file, binding: *binding }))
        });
        let targets = BTreeSet::from_iter(
            sites.clone().filter(|(located, _)| located.fits_like(best)).filter_map(|(_, site)| graph.node_of(site)),
        );
        // A constructor or a prototype is no other definition.
        let is_target = |located: &Located| {
            sites
                .clone()
                .any(|(it, site)| it == located && graph.node_of(site).is_some_and(|node| targets.contains(&node)))
        };
        passed_over.truncate(MAX_OTHER_NAMES);
        passed_over.retain(|located| !is_target(located));
        let targets = Vec::from_iter(targets);
        judged.distinct += targets.len();
        let judge = Judge::new(&graph, &usages, &targets);
        for (index, file) in files.into_iter().enumerate() {
            judged.add_renamings(file, index, &graph, &targets, own_name);
            if file.is_selected {
                judged.add_uses(file, index, &judge, best);
            }
        }
    }
    Judged { passed_over: passed_over.first().copied(), ..judged }
}

impl<'a> Judged<'a> {
    fn add_uses<'g>(&mut self, file: &'a Parsed, index: usize, judge: &Judge<'g>, best: &Located)
    where
        'a: 'g,
    {
        self.in_comments_and_strings += u64::from(file.usage.in_comments_and_strings);
        let mut uses = Vec::new();
        for (mention, enclosing) in file.usage.mentions.iter().zip(&file.enclosing) {
            // The head of a definition that the answer lists is no use of it, unless it only declares it.
            let is_listed = |(located, _): &(Located, usize)| {
                located.fits_like(best)
                    && located.role <= best.role
                    && (located.line_start..=located.line_end).contains(&mention.line.into())
            };
            let verdict = judge.verdict(index, mention);
            let is_own_head =
                matches!(mention.reference.origin, Origin::Binding(_)) && mention.reference.steps.is_empty();
            match verdict {
                Verdict::Certain if is_own_head && file.fitting.iter().any(is_listed) => {
                    // JavaScript's `exports.f = function f() {}` has the name twice.
                    uses.pop_if(|last: &mut Use<'_>| {
                        last.mention.line == mention.line && last.mention.kind == UseKind::Other
                    });
                }
                Verdict::Namesake => self.namesakes += u64::from(!mention.is_renamed),
                _ => {
                    uses.push(Use { mention, enclosing: enclosing.as_deref(), is_certain: verdict == Verdict::Certain })
                }
            }
        }
        self.files.push((&file.path, uses));
    }

    fn add_renamings<'g>(
        &mut self,
        file: &'g Parsed,
        index: usize,
        graph: &Graph<'g>,
        targets: &[NodeId],
        own_name: &str,
    ) {
        for binding in file
            .usage
            .bindings
            .iter()
            .filter(|it| it.kind == BindingKind::Export && it.name != own_name && it.name != "*")
        {
            let meaning = binding.value.as_ref().map(|value| graph.meaning(index, value));
            if !matches!(meaning, Some(Meaning::Node(node, 0)) if targets.contains(&node)) {
                continue;
            }
            let module = file.usage.module.last().cloned().unwrap_or_default();
            if binding.name == "default" {
                // A default import spells only its module. An `index.js` is also imported by dots alone, and as
                // the package that it is the top of.
                let is_index = split(&file.path).1.starts_with("index.");
                let dots = DIRECTORY_IMPORTS.iter().map(|&needle| (module.as_str(), needle));
                let packages = graph.package_names(&file.usage.module).map(|package| (package, package));
                let ways =
                    [(module.as_str(), module.as_str())].into_iter().chain(dots.chain(packages).filter(|_| is_index));
                self.renamings.extend(ways.filter(|(_, needle)| !needle.is_empty()).map(|(module, needle)| Renaming {
                    name: default_of(module),
                    needle: needle.to_owned(),
                    module: String::new(),
                }));
            } else {
                // Rust's `super::*` and JavaScript's `from "."` import a module without naming it.
                let module = if file.usage.modules == Modules::DottedFiles { module } else { String::new() };
                self.renamings.insert(Renaming { name: binding.name.clone(), needle: binding.name.clone(), module });
            }
        }
    }
}

/// Leaves one use for each line, and puts the files in their order.
fn ranked(mut judged: Judged<'_>, only: Option<UseKind>) -> Judged<'_> {
    for (_, uses) in &mut judged.files {
        uses.retain(|found| only.is_none_or(|kind| kind == found.mention.kind));
        uses.sort_by_key(|found| (found.mention.line, !found.is_certain, found.mention.kind));
        uses.dedup_by_key(|found| found.mention.line);
    }
    judged.files.retain(|(_, uses)| !uses.is_empty());
    judged.files.sort_by_cached_key(|(path, uses)| {
        (!uses.iter().any(|found| found.is_certain), is_secondary_path(path), *path)
    });
    judged
}

/// In the order in which they get room.
fn notes(
    judged: &Judged<'_>,
    gathered: &Gathered,
    own_name: &str,
    has_more_names: bool,
) -> Vec<(&'static str, String)> {
    let mut others = gathered.others.clone();
    judged.other_families.iter().for_each(|path| others.add(path));
    let is_unspelled =
        matches!(own_name, "__init__" | "__call__" | "constructor" | "initialize" | "init" | "__construct")
            || own_name.starts_with("operator");
    let best = judged.definitions[0];
    let notes = [
        ("unfinished", gathered.is_unfinished.then(|| "The search could not be finished in one call, so there may be more. Give a narrower path.".to_owned())),
        ("failed", gathered.failed.listed().map(|files| format!("There may be more uses in {files}, which could not be parsed. Give the name as pattern there."))),
        ("renamed", has_more_names.then(|| "It is exported under more names than were followed. See its imports.".to_owned())),
        ("unspelled", (is_unspelled && best.symbol.contains('.')).then(|| "Most uses of it do not spell its name. Give its type as symbol.".to_owned())),
        ("several", (judged.distinct > 1).then(|| format!("The name fits {} definitions, and the uses are of any of them. To choose, put its type or module in front.", judged.distinct))),
        ("passed over", judged.passed_over.map(|it| format!("It was not taken to mean {} in {}.", shorten(&it.symbol, 100), shorten(&it.path, 100)))),
        ("others", others.listed().map(|files| format!("Files in other languages hold the word too: {files}."))),
    ];
    notes.into_iter().filter_map(|(topic, text)| Some((topic, text?))).chain(gathered.notes.clone()).collect()
}

/// Reading the symbol tells best why it is not there.
fn no_definition(asked: &Asked<'_>, scope: &Scope, name: Name, gathered: &Gathered) -> Error {
    if gathered.is_unfinished {
        return Code::NoMatch.error(
            "No definition of this symbol was found, but the search could not be finished. Give a narrower path.",
        );
    }
    let (limits, running_short) = (&asked.fields.settings.limits, asked.host.running_short);
    let search = SymbolSearch { files: &scope.files, limits, encoding: None, running_short };
    match search.find("", &[name]).and_then(|mut found| found.remove(0)) {
        Ok(_) => Code::NoMatch
            .error("Only a heading or a test has this name, and code cannot use those. Give it as pattern."),
        Err(error) if error.code == Code::NoMatch => Code::NoMatch.error(format!(
            "A field or a variable is no symbol: give its name as pattern, with word. {}",
            error.message
        )),
        Err(error) => error,
    }
}
