//! Finds the definition that an entry's `symbol` means, in one file or below a directory.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use repo_reader_source::{File, Matching, Needles};
use repo_reader_syntax::Doubt;

use super::find::LineFinder;
use crate::error::{Code, Error, Result, shorten};
use crate::repository::{FilteredView, Found, Target};
use crate::settings::Limits;
use crate::symbols::{
    Batch, Loaded, Located, Name, Outline, Outlined, Reason, Sighting, Sightings, SourceFile, WordLines,
    lines_in_doubt, no_such_symbol, top_package, unknown_language,
};
use crate::text::{Encoding, TextFile};
use crate::tools::paging::{Cursor, End};
use crate::tools::scope::{Scan, Scope, Visit, Visitor, Wanted, needles};

const MAX_OTHER_DEFINITIONS: usize = 10;
/// The most files that are parsed only to suggest near names.
const MAX_NEAR_FILES: usize = 30;

/// The definition to serve, and what else there is to say.
pub struct Chosen {
    pub best: Located,
    pub others: Vec<Located>,
    /// What the search did not cover, and what the parser was not sure of.
    pub notes: Vec<String>,
}

pub struct SymbolSearch<'a> {
    pub files: &'a Rc<FilteredView>,
    pub limits: &'a Limits,
    pub encoding: Option<Encoding>,
    pub running_short: &'a dyn Fn() -> bool,
}

/// What one walk did not cover.
#[derive(Default)]
struct Gaps {
    is_unfinished: bool,
    /// The first file that could not be outlined, and how many there were.
    failed: Option<(String, Code, usize)>,
    /// The scan's notes, by topic.
    passed_over: BTreeMap<&'static str, String>,
}

/// What the files so far have shown of one name.
#[derive(Clone, Default)]
struct Findings {
    /// The best first, each with a note if its end is in doubt.
    found: Vec<(Located, Option<String>)>,
    /// Where it stands in files that gave no definition of it.
    sightings: Sightings,
    /// Where it may be defined unseen.
    suspects: Sightings,
    near: Vec<(usize, String)>,
}

/// Parses the files that `load` gives, and shows their outlines to `visit`.
struct Outliner<'a> {
    load: &'a dyn Fn(&mut Visit<'_>) -> Result<Option<Loaded>>,
    visit: &'a mut dyn FnMut(&str, &Outline),
    files_left: usize,
    batch: Batch,
    gaps: Gaps,
}

impl SymbolSearch<'_> {
    /// One result for each name. They share one walk.
    pub fn find(&self, path: &str, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let mut results = self.find_as_written(path, names)?;
        // A crate at the top has no directory of its name.
        let crate_name = OnceCell::new();
        for (name, result) in names.iter().zip(&mut results) {
            if result.as_ref().is_err_and(|error| error.code == Code::NoMatch)
                && name.is_qualified()
                && let Some(crate_name) =
                    crate_name.get_or_init(|| top_package(self.files, "Cargo.toml", "package.name", self.limits))
                && let Some(name) = name.in_crate(crate_name)
            {
                *result = self.find_as_written(path, &[name])?.remove(0);
            }
        }
        Ok(results)
    }

    fn find_as_written(&self, path: &str, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let target = self.files.resolve(&[path]).remove(0)?;
        match target.found {
            Found::File(file) => {
                let source = SourceFile::open_if_named(&target.path, true, || self.text_file(file))?;
                self.find_in_file(path, source.ok_or_else(unknown_language)?, names)
            }
            Found::Directory => self.find_below(target, names),
            Found::Submodule { .. } | Found::Missing => Err(self.files.explain(&target, self.running_short)),
        }
    }

    fn text_file(&self, file: Box<dyn File>) -> Result<TextFile> {
        let mut file = TextFile::open(file, self.limits.file_bytes)?;
        file.read_as(self.encoding);
        Ok(file)
    }

    fn find_in_file(&self, path: &str, mut source: SourceFile<'_>, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let outline = source.parsed(self.limits)?;
        // The text is read only to explain a miss or a doubt.
        let is_clear = outline.doubts.is_empty() && names.iter().all(|name| !name.find_in(path, &outline).is_empty());
        let text = if is_clear { None } else { source.file.text_within(self.limits.parse_bytes)? };
        let answer = |name: &Name| {
            let mut findings = Findings { near: name.near_in(&outline), ..Findings::default() };
            let lines = text.as_deref().map(|text| WordLines::new(text, name.key_word())).unwrap_or_default();
            findings.add(name, path, &outline, &lines);
            let scattered = name.scattered_keys(path, &outline);
            let note = note_on_scattered(&scattered);
            findings.found.extend(scattered.into_iter().map(|key| (key, None)));
            findings.found.sort_by_cached_key(|(located, _)| located.rank_in_file());
            let mut chosen = findings.answer(&Gaps::default(), None)?;
            chosen.notes.extend(note);
            Ok(chosen)
        };
        Ok(names.iter().map(answer).collect())
    }

    fn find_below(&self, directory: Target, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let scope = Scope::below(self.files.clone(), directory)?;
        let mut findings = vec![Findings::default(); names.len()];
        // For each name, the error of the first file that holds it in a language which this build lacks.
        let unsupported = vec![OnceCell::new(); names.len()];
        // For each file that waits to be parsed, the lines that hold each name.
        let waiting = RefCell::new(HashMap::new());
        let load = |visit: &mut Visit<'_>| {
            let Some(mut source) = self.source(visit)? else { return Ok(None) };
            let path = source.path;
            let loaded = self.load_if_named(&mut source, names, &|text| {
                let lines = |name: &Name| name.may_be_in(path, text).then(|| WordLines::new(text, name.key_word()));
                waiting.borrow_mut().insert(path.to_owned(), Vec::from_iter(names.iter().map(lines)));
            });
            if let Err(error @ Error { code: Code::Unsupported, .. }) = &loaded {
                let held = waiting.borrow_mut().remove(path).into_iter().flatten().zip(&unsupported);
                held.filter(|(lines, _)| lines.is_some()).for_each(|(_, first)| _ = first.set(error.clone()));
            }
            loaded
        };
        let gaps =
            self.walk(&scope, self.needles(names.iter()).as_ref(), usize::MAX, &load, &mut |path, outline| {
                let lines = waiting.borrow_mut().remove(path).into_iter().flatten();
                for ((name, findings), lines) in names.iter().zip(&mut findings).zip(lines) {
                    findings.add(name, path, outline, &lines.unwrap_or_default());
                    findings.found.sort_unstable();
                    findings.found.truncate(1 + MAX_OTHER_DEFINITIONS);
                }
            })?;
        if !gaps.is_unfinished {
            self.look_in_other_languages(&scope, names, &mut findings);
            self.look_for_near_names(&scope, names, &mut findings);
        }
        let each = findings.into_iter().zip(unsupported);
        Ok(each.map(|(findings, unsupported)| findings.answer(&gaps, unsupported.into_inner())).collect())
    }

    /// For the names that gave nothing, or only a test or a mock. It is only a help, and may fail.
    fn look_in_other_languages(&self, scope: &Scope, names: &[Name], findings: &mut [Findings]) {
        let is_open = |findings: &Findings| findings.found.first().is_none_or(|(best, _)| best.is_secondary);
        let open = Vec::from_iter(names.iter().zip(findings).filter(|(_, findings)| is_open(findings)));
        if open.is_empty() {
            return;
        }
        let needles = self.needles(open.iter().map(|(name, _)| *name));
        let open = RefCell::new(open);
        let read = |visit: &mut Visit<'_>| {
            let path = &visit.entry.path;
            let reason = match SourceFile::language_of(path) {
                Some(language) if language.is_data => Reason::Data,
                None if self.source(visit)?.is_none() => Reason::OtherLanguage,
                _ => return Ok(None),
            };
            let Some(text) = self.text_file(visit.open()?)?.text_within(self.limits.parse_bytes)? else {
                return Ok(None);
            };
            for (name, findings) in open.borrow_mut().iter_mut().filter(|(name, _)| name.may_be_in(path, &text)) {
                findings.sight(WordLines::new(&text, name.key_word()).best(path, reason));
            }
            Ok(None)
        };
        _ = self.walk(scope, needles.as_ref(), usize::MAX, &read, &mut |_, _| {});
    }

    /// A mistyped name is in no file, so near ones take a walk of their own. It too may fail.
    fn look_for_near_names(&self, scope: &Scope, names: &[Name], findings: &mut [Findings]) {
        let (missing, mut near): (Vec<_>, Vec<_>) = (names.iter().zip(findings))
            .filter(|(_, findings)| findings.found.is_empty())
            .map(|(name, findings)| (name, &mut findings.near))
            .unzip();
        if missing.is_empty() {
            return;
        }
        let is_near = |text: &str| missing.iter().any(|name| name.may_be_near_in(text));
        let load = |visit: &mut Visit<'_>| {
            self.source(visit)?.map_or(Ok(None), |mut source| source.load(self.limits, Some(&is_near)))
        };
        _ = self.walk(scope, None, MAX_NEAR_FILES, &load, &mut |_, outline| {
            missing.iter().zip(&mut near).for_each(|(name, near)| near.extend(name.near_in(outline)));
        });
    }

    fn needles<'n>(&self, names: impl Iterator<Item = &'n Name>) -> Option<Needles> {
        let key_words = names.map(|name| name.key_word().to_owned()).collect();
        // A counter reads UTF-8, which is not what a file with a named encoding holds.
        needles(key_words, Matching::Exact, self.limits).filter(|_| self.encoding.is_none())
    }

    fn source<'v>(&self, visit: &mut Visit<'v>) -> Result<Option<SourceFile<'v>>> {
        SourceFile::open(&visit.entry.path, || self.text_file(visit.open()?))
    }

    /// Parsing is far slower than searching, so only a file that holds a name's words is loaded, and its
    /// text is given to `show`.
    fn load_if_named(
        &self,
        source: &mut SourceFile<'_>,
        names: &[Name],
        show: &dyn Fn(&str),
    ) -> Result<Option<Loaded>> {
        let path = source.path;
        let is_wanted = |text: &str| {
            let holds_a_name = names.iter().any(|name| name.may_be_in(path, text));
            if holds_a_name {
                show(text);
            }
            holds_a_name
        };
        match source.load(self.limits, Some(&is_wanted)) {
            // A file that is too large to parse matters only if it holds a name.
            Err(error) if error.code == Code::TooLarge => {
                for word in names.iter().map(Name::key_word).filter(|word| !word.is_empty()) {
                    let mut finder = LineFinder::new(word, 1, u64::MAX);
                    source.file.scan(&mut finder)?;
                    if finder.finish().is_some() {
                        return Err(error);
                    }
                }
                Ok(None)
            }
            loaded => loaded,
        }
    }

    /// Visits the outlines of the first `most` files that `load` gives.
    fn walk(
        &self,
        scope: &Scope,
        needles: Option<&Needles>,
        most: usize,
        load: &dyn Fn(&mut Visit<'_>) -> Result<Option<Loaded>>,
        visit: &mut dyn FnMut(&str, &Outline),
    ) -> Result<Gaps> {
        let (batch, gaps) = Default::default();
        let mut outliner = Outliner { load, visit, files_left: most, batch, gaps };
        let (start, running_short) = (&Cursor::default(), self.running_short);
        let end = Scan { scope, wanted: Wanted::Files, start, needles, running_short }.run(&mut outliner)?.end;
        Ok(Gaps { is_unfinished: !matches!(end, End::Last), ..outliner.gaps })
    }
}

fn note_on_scattered(keys: &[Located]) -> Option<String> {
    let (first, last) = (keys.first()?.line_start, keys.last()?.line_end);
    Some(format!("Keys below this one have tables of their own: {} within lines {first}-{last}.", keys.len()))
}

impl Outliner<'_> {
    fn take(&mut self, outlines: Vec<Outlined>) {
        for (path, outline) in outlines {
            match outline {
                Ok(outline) => (self.visit)(&path, &outline),
                Err(error) => self.gaps.failed.get_or_insert((path, error.code, 0)).2 += 1,
            }
        }
    }
}

impl Visitor for Outliner<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let path = &visit.entry.path;
        if let Some(loaded) = (self.load)(visit)? {
            self.files_left -= 1;
            let outlines = self.batch.push(path.clone(), loaded);
            self.take(outlines);
        }
        Ok((self.files_left == 0).then_some(End::Last))
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        self.take(vec![(path.to_owned(), Err(error))]);
        Ok(None)
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        self.gaps.passed_over.insert(topic, text);
        true
    }

    fn flush(&mut self) -> Option<End> {
        let outlines = self.batch.finish();
        self.take(outlines);
        None
    }
}

impl Findings {
    /// `lines` are those of the file that hold the name.
    fn add(&mut self, name: &Name, path: &str, outline: &Outline, lines: &WordLines) {
        let found = name.find_in(path, outline);
        let sighting = lines.best_in(path, outline, name.key_word());
        self.sight(sighting.filter(|sighting| {
            !found.iter().any(|located| (located.line_start..=located.line_end).contains(&sighting.line.into()))
        }));
        self.found.extend(found.into_iter().map(|located| {
            let touches = |doubt: &&Doubt| {
                u64::from(doubt.line_start) <= located.line_end && located.line_start <= doubt.line_end.into()
            };
            let lines = lines_in_doubt(path, outline.doubts.iter().filter(touches)).filter(|_| located.is_end_in_doubt);
            (located, lines.map(|lines| format!("Its end is in doubt: see {lines}.")))
        }));
    }

    fn sight(&mut self, sighting: Option<Sighting>) {
        let Some(sighting) = sighting else { return };
        if sighting.may_be_a_definition() {
            self.suspects.add(sighting.clone());
        }
        self.sightings.add(sighting);
    }

    /// `unsupported` is the error of a file that holds the name in a language which this build lacks.
    fn answer(self, gaps: &Gaps, unsupported: Option<Error>) -> Result<Chosen> {
        let mut found = self.found.into_iter();
        if let Some((best, doubt)) = found.next() {
            let suspects = self.suspects.places().map(|places| format!("It may also be defined at {places}."));
            let others = found.take(MAX_OTHER_DEFINITIONS).map(|(other, _)| other).collect();
            let stand_in = best.is_doubtful_match().then(|| {
                "This is in a test, a mock or vendored code. If the name is exported from elsewhere, ask for its last \
                 part alone."
                    .to_owned()
            });
            let notes = doubt.into_iter().chain(stand_in).chain(suspects).chain(gaps.notes()).collect();
            return Ok(Chosen { best, others, notes });
        }
        let sightings = self.sightings.places().map(|places| format!("The name stands at {places}."));
        let sentences = sightings.into_iter().chain(gaps.notes()).chain(gaps.passed_over.values().cloned());
        let remark: String = sentences.map(|sentence| format!(" {sentence}")).collect();
        Err(match unsupported {
            Some(error) => error.code.error(error.message + &remark),
            None => no_such_symbol(self.near, &remark),
        })
    }
}

impl Gaps {
    fn notes(&self) -> Vec<String> {
        let unfinished = "The search could not be finished in one call, so there may be more. Give a narrower path.";
        let failed = self.failed.as_ref().map(|(path, code, count)| {
            let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            format!(
                "It may also be in {} ({}){more}, which could not be parsed. Use find there.",
                shorten(path, 100),
                code.name()
            )
        });
        self.is_unfinished.then(|| unfinished.to_owned()).into_iter().chain(failed).collect()
    }
}
