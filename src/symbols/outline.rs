//! From a file to its outline. Reading and parsing are separate steps, so that a caller can pass over
//! a file by its text, and a host can parse a batch on several cores.

use std::rc::Rc;

use repo_reader_source::split;
use repo_reader_syntax::{Definition, Doubt, Failure, FailureKind, Language, MAX_TEXT_BYTES};
use serde::{Deserialize, Serialize};

use super::parser;
use crate::cache;
use crate::error::{Code, Error, Result, shorten};
use crate::settings::Limits;
use crate::text::TextFile;

const USE_FIND: &str = "Read it with find instead.";
const CACHE_TOPIC: &str = "outline";
pub const MAX_BATCH_FILES: usize = 128;
pub const MAX_BATCH_BYTES: usize = 1 << 20;

pub fn unknown_language() -> Error {
    Code::Unsupported.error(format!("This file is not in a language whose symbols are known. {USE_FIND}"))
}

/// What a file defines.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// In the order of the text, each before those that it encloses.
    pub definitions: Vec<Definition>,
    pub doubts: Vec<Doubt>,
    pub package: Option<String>,
    pub total_lines: u64,
}

impl Outline {
    /// The innermost definition that holds `line`.
    pub fn enclosing(&self, line: u64) -> Option<&Definition> {
        self.definitions.iter().rfind(|each| (each.line_start.into()..=each.line_end.into()).contains(&line))
    }
}

/// A file in a known language.
pub struct SourceFile<'a> {
    pub path: &'a str,
    pub file: TextFile,
    pub language: Language,
}

/// A file that has been read, or whose outline was known.
pub enum Loaded {
    Text { text: String, cache_key: Option<String> },
    Done(Result<Rc<Outline>>),
}

impl<'a> SourceFile<'a> {
    /// None for a file of data, or in no known language. Such a file is opened only if a `#!` line could tell.
    pub fn open(path: &'a str, open: impl FnOnce() -> Result<TextFile>) -> Result<Option<Self>> {
        Self::open_if_named(path, false, open)
    }

    /// A file of data has symbols only if it `is_named` by the request, since its keys would crowd out all code.
    pub fn open_if_named(
        path: &'a str,
        is_named: bool,
        open: impl FnOnce() -> Result<TextFile>,
    ) -> Result<Option<Self>> {
        parser::require()?;
        let by_name = parser::language_of(path, "");
        let has_extension = split(path).1.trim_start_matches('.').contains('.');
        if by_name.as_ref().map_or(has_extension, |language| language.is_data && !is_named) {
            return Ok(None);
        }
        let mut file = open()?;
        let language = match by_name {
            None => file.shebang()?.and_then(|line| parser::language_of(path, &line)),
            known => known,
        };
        Ok(language.map(|language| Self { path, file, language }))
    }

    /// None if its text is not `wanted`. Without that test, a file whose outline is kept is not read.
    pub fn load(&mut self, limits: &Limits, wanted: Option<&dyn Fn(&str) -> bool>) -> Result<Option<Loaded>> {
        // The same bytes under another name may be another language.
        let cache_key = self.file.text_id().map(|id| format!("{}/{id}", split(self.path).1));
        let kept = || Some(Loaded::Done(Ok(Rc::new(cache::get(CACHE_TOPIC, cache_key.as_ref()?)?))));
        if wanted.is_none()
            && self.file.size().is_some_and(|size| size <= limits.parse_bytes)
            && let Some(kept) = kept()
        {
            return Ok(Some(kept));
        }
        let text = self.file.text_within(limits.parse_bytes)?.filter(|text| text.len() <= MAX_TEXT_BYTES);
        let text = text.ok_or_else(|| too_large(limits))?;
        if wanted.is_some_and(|wanted| !wanted(&text)) {
            return Ok(None);
        }
        if let Some(message) = self.language.missing.clone() {
            return Err(Failure { kind: FailureKind::Unsupported, message }.into());
        }
        Ok(kept().or(Some(Loaded::Text { text, cache_key })))
    }

    /// The language that a file's name tells.
    pub fn language_of(path: &str) -> Option<Language> {
        parser::language_of(path, "")
    }

    pub fn outline(mut self, limits: &Limits) -> Result<Rc<Outline>> {
        self.parsed(limits)
    }

    /// The same, for a caller that still needs the file.
    pub fn parsed(&mut self, limits: &Limits) -> Result<Rc<Outline>> {
        let loaded = self.load(limits, None)?.expect("with no test, every text is wanted");
        parse_all(vec![(self.path.to_owned(), loaded)]).remove(0).1
    }
}

impl Loaded {
    pub fn bytes(&self) -> usize {
        if let Self::Text { text, .. } = self { text.len() } else { 0 }
    }
}

/// Files that wait to be parsed together. It starts small and grows, since a page may need only a few.
#[derive(Default)]
pub struct Batch {
    files: Vec<(String, Loaded)>,
    bytes: usize,
    parsed_so_far: usize,
}

/// A path, and its outline or why it has none.
pub type Outlined = (String, Result<Rc<Outline>>);

impl Batch {
    /// Adds a file. Gives the outlines of those before it, if they made a full batch.
    pub fn push(&mut self, path: String, loaded: Loaded) -> Vec<Outlined> {
        let is_full = self.files.len() >= self.parsed_so_far.clamp(4, MAX_BATCH_FILES)
            || self.bytes + loaded.bytes() > MAX_BATCH_BYTES;
        let done = if is_full { self.finish() } else { Vec::new() };
        self.bytes += loaded.bytes();
        self.files.push((path, loaded));
        done
    }

    /// The outlines of all that wait, in order.
    pub fn finish(&mut self) -> Vec<Outlined> {
        (self.bytes, self.parsed_so_far) = (0, self.parsed_so_far + self.files.len());
        parse_all(std::mem::take(&mut self.files))
    }
}

/// One outline for each file, in order.
pub fn parse_all(mut files: Vec<(String, Loaded)>) -> Vec<Outlined> {
    let (mut documents, mut line_counts) = (Vec::new(), Vec::new());
    for (path, loaded) in &mut files {
        if let Loaded::Text { text, .. } = loaded {
            line_counts.push(text.lines().count() as u64);
            documents.push((path.clone(), std::mem::take(text)));
        }
    }
    let parsed = if documents.is_empty() { Vec::new() } else { parser::parse(documents) };
    let mut parsed = parsed.into_iter().zip(line_counts);
    let mut outline = |loaded| match loaded {
        Loaded::Done(outline) => outline,
        Loaded::Text { cache_key, .. } => {
            let (parsed, total_lines) =
                parsed.next().ok_or_else(|| Code::Unreadable.error("The parser gave no result."))?;
            let repo_reader_syntax::Outline { definitions, doubts, package } = parsed?;
            let outline = Rc::new(Outline { definitions, doubts, package, total_lines });
            cache_key.into_iter().for_each(|key| cache::put(CACHE_TOPIC, &key, &*outline));
            Ok(outline)
        }
    };
    files.into_iter().map(|(path, loaded)| (path, outline(loaded))).collect()
}

fn too_large(limits: &Limits) -> Error {
    Code::TooLarge.error(format!("The file is over the limit of {} bytes for parsing. {USE_FIND}", limits.parse_bytes))
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let code = match failure.kind {
            FailureKind::Unsupported => Code::Unsupported,
            FailureKind::TooLarge => Code::TooLarge,
            FailureKind::Other => Code::Unreadable,
        };
        code.error(format!("{} {USE_FIND}", shorten(&failure.message, 400)))
    }
}
