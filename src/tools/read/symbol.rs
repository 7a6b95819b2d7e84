//! Finds the definition that an entry's `symbol` means, in one file or below a directory.

use std::cell::OnceCell;
use std::rc::Rc;

use repo_reader_source::File;

use super::find::LineFinder;
use crate::error::{Code, Error, Result, shorten};
use crate::repository::{FilteredView, Found, Target};
use crate::settings::Limits;
use crate::symbols::{Batch, Loaded, Located, Name, Outline, Outlined, SourceFile, no_such_symbol, unknown_language};
use crate::text::{Encoding, TextFile};
use crate::tools::paging::Cursor;
use crate::tools::scope::{Entries, Scope, Step, Wanted, divert_scout};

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
    has_submodules: bool,
}

impl SymbolSearch<'_> {
    /// One result for each name. They share one walk.
    pub fn find(&self, path: &str, names: &[Name]) -> Result<Vec<Result<Chosen>>> {
        let target = self.files.resolve(&[path]).remove(0)?;
        match target.found {
            Found::File(file) => {
                let source = SourceFile::open(&target.path, || self.text_file(file))?.ok_or_else(unknown_language)?;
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
        divert_scout(&scope, &Cursor::default(), self.running_short, &|path, open| {
            let Some(mut source) = SourceFile::open(path, || self.text_file(open()?))? else { return Ok(false) };
            Ok(self.load_if_named(&mut source, names)?.is_some())
        })?;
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
        let gaps = self.walk(&scope, usize::MAX, &load, &mut |path, outline| {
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
                MAX_NEAR_FILES,
                &|source| source.load(self.limits, Some(&is_near)),
                &mut |_, outline| {
                    missing()
                        .zip(&mut near)
                        .for_each(|(name, near)| near.extend(name.into_iter().flat_map(|name| name.near_in(outline))));
                },
            );
        }
        let is_sparse = self.files.view.commit.is_none() && !self.files.rules.left_out().is_empty();
        let no_match = |near, unsupported: Option<Error>| {
            let submodules =
                gaps.has_submodules.then_some("Submodules were not entered; to reach one, give it as path.");
            let sparse = is_sparse.then_some("The checkout is sparse; to cover all of it, set ref to HEAD.");
            let notes = gaps.notes();
            let sentences = notes.iter().map(String::as_str).chain(submodules).chain(sparse);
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
        let mut may_hold = false;
        for word in names.iter().map(|name| name.key_word().as_bytes()) {
            may_hold =
                may_hold || !source.file.surely_lacks(word, |bytes| memchr::memmem::find(bytes, word).is_some())?;
        }
        if !may_hold {
            return Ok(None);
        }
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
        mut most: usize,
        load: &dyn Fn(&mut SourceFile<'_>) -> Result<Option<Loaded>>,
        visit: &mut dyn FnMut(&str, &Outline),
    ) -> Result<Gaps> {
        let (start, mut batch, mut gaps) = (Cursor::default(), Batch::default(), Gaps::default());
        let mut entries = Entries::new(scope, Wanted::Files, &start, self.running_short);
        let mut take = |outlines: Vec<Outlined>, gaps: &mut Gaps| {
            for (path, outline) in outlines {
                match outline {
                    Ok(outline) => visit(&path, &outline),
                    Err(error) => gaps.failed.get_or_insert((path, error.code, 0)).2 += 1,
                }
            }
        };
        let mut has_advanced = false;
        while most > 0 && !gaps.is_unfinished {
            let (path, loaded) = match entries.next()? {
                Step::Entry(entry) => {
                    let source = SourceFile::open(&entry.path, || self.text_file(entries.open(&entry.path)?));
                    let loaded = source.and_then(|source| source.map_or(Ok(None), |mut source| load(&mut source)));
                    (entry.path, loaded)
                }
                Step::Unreadable(path, error) => (path, Err(error)),
                Step::NotEntered { .. } => {
                    gaps.has_submodules = true;
                    continue;
                }
                Step::Paused(_) => {
                    gaps.is_unfinished = true;
                    continue;
                }
                Step::End => break,
            };
            match loaded {
                Ok(None) | Err(Error { code: Code::Binary, .. }) => {}
                Ok(Some(loaded)) => {
                    most -= 1;
                    take(batch.push(path, loaded), &mut gaps);
                }
                Err(error) if error.ends_call() && !has_advanced => return Err(error),
                Err(error) if error.ends_call() => gaps.is_unfinished = true,
                Err(error) => take(vec![(path, Err(error))], &mut gaps),
            }
            has_advanced = true;
        }
        take(batch.finish(), &mut gaps);
        Ok(gaps)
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
