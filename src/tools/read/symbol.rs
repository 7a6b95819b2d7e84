//! Finds the definition that an entry's `symbol` means, in one file or below a directory.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use repo_reader_source::{File, Matching, Needles};

use super::find::LineFinder;
use crate::error::{Code, Error, Result, shorten};
use crate::repository::{FilteredView, Found, Target};
use crate::settings::Limits;
use crate::symbols::{Batch, Loaded, Located, Name, Outline, Outlined, SourceFile, no_such_symbol, unknown_language};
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
    /// What the search did not cover.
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

/// Parses the files that `load` gives, and shows their outlines to `visit`.
struct Outliner<'a> {
    search: &'a SymbolSearch<'a>,
    load: &'a dyn Fn(&mut SourceFile<'_>) -> Result<Option<Loaded>>,
    visit: &'a mut dyn FnMut(&str, &Outline),
    files_left: usize,
    batch: Batch,
    gaps: Gaps,
}

impl SymbolSearch<'_> {
    /// One result for each name. They share one walk.
    pub fn find(&self, path: &str, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let target = self.files.resolve(&[path]).remove(0)?;
        match target.found {
            Found::File(file) => {
                let source = SourceFile::open_if_named(&target.path, true, || self.text_file(file))?
                    .ok_or_else(unknown_language)?;
                let outline = source.outline(self.limits)?;
                let choose = |name: &Name| {
                    choose(name.find_in(path, &outline), Vec::new())
                        .ok_or_else(|| no_such_symbol(name.near_in(&outline), ""))
                };
                Ok(names.iter().map(choose).collect())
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

    fn find_below(&self, directory: Target, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let scope = Scope::below(self.files.clone(), directory)?;
        let key_words = names.iter().map(|name| name.key_word().to_owned()).collect();
        // A counter reads UTF-8, which is not what a file with a named encoding holds.
        let needles = needles(key_words, Matching::Exact, self.limits).filter(|_| self.encoding.is_none());
        let mut found = vec![Vec::new(); names.len()];
        // For each name, the error of the first file that holds it in a language which this build lacks.
        let unsupported = vec![OnceCell::new(); names.len()];
        let load = |source: &mut SourceFile<'_>| {
            let loaded = self.load_if_named(source, names);
            if loaded.as_ref().is_err_and(|error| error.code == Code::Unsupported) {
                for (name, unsupported) in names.iter().zip(&unsupported) {
                    _ = self.load_if_named(source, std::slice::from_ref(name)).map_err(|error| unsupported.set(error));
                }
            }
            loaded
        };
        let gaps = self.walk(&scope, needles.as_ref(), usize::MAX, &load, &mut |path, outline| {
            for (name, found) in names.iter().zip(&mut found) {
                found.extend(name.find_in(path, outline));
                found.sort_unstable();
                found.truncate(1 + MAX_OTHER_DEFINITIONS);
            }
        })?;

        // A mistyped name is in no file, so near ones take a second walk. It is only a help, and may fail.
        let missing = || names.iter().zip(&found).map(|(name, found)| found.is_empty().then_some(name));
        let mut near = vec![Vec::new(); names.len()];
        if missing().any(|name| name.is_some()) && !gaps.is_unfinished {
            let is_near = |text: &str| missing().flatten().any(|name| name.may_be_near_in(text));
            _ = self.walk(
                &scope,
                None,
                MAX_NEAR_FILES,
                &|source| source.load(self.limits, Some(&is_near)),
                &mut |_, outline| {
                    missing()
                        .zip(&mut near)
                        .for_each(|(name, near)| near.extend(name.into_iter().flat_map(|name| name.near_in(outline))));
                },
            );
        }
        let no_match = |near, unsupported: Option<Error>| {
            let notes = gaps.notes();
            let sentences = notes.iter().chain(gaps.passed_over.values()).map(String::as_str);
            let remark: String = sentences.flat_map(|sentence| [" ", sentence]).collect();
            match unsupported {
                Some(error) => error.code.error(error.message + &remark),
                None => no_such_symbol(near, &remark),
            }
        };
        let each = found.into_iter().zip(near).zip(unsupported);
        Ok(each
            .map(|((found, near), unsupported)| {
                choose(found, gaps.notes()).ok_or_else(|| no_match(near, unsupported.into_inner()))
            })
            .collect())
    }

    /// Parsing is far slower than searching, so only a file that holds a name's words is loaded.
    fn load_if_named(&self, source: &mut SourceFile<'_>, names: &[Name]) -> Result<Option<Loaded>> {
        let path = source.path;
        match source.load(self.limits, Some(&|text| names.iter().any(|name| name.may_be_in(path, text)))) {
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
        load: &dyn Fn(&mut SourceFile<'_>) -> Result<Option<Loaded>>,
        visit: &mut dyn FnMut(&str, &Outline),
    ) -> Result<Gaps> {
        let (batch, gaps) = Default::default();
        let mut outliner = Outliner { search: self, load, visit, files_left: most, batch, gaps };
        let (start, running_short) = (&Cursor::default(), self.running_short);
        let end = Scan { scope, wanted: Wanted::Files, start, needles, running_short }.run(&mut outliner)?.end;
        Ok(Gaps { is_unfinished: !matches!(end, End::Last), ..outliner.gaps })
    }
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
        let source = SourceFile::open(path, || self.search.text_file(visit.open()?))?;
        if let Some(loaded) = source.map_or(Ok(None), |mut source| (self.load)(&mut source))? {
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

fn choose(mut found: Vec<Located>, notes: Vec<String>) -> Option<Chosen> {
    found.sort_unstable();
    let mut found = found.into_iter();
    Some(Chosen { best: found.next()?, others: found.take(MAX_OTHER_DEFINITIONS).collect(), notes })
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
