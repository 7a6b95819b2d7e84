//! Compares changed files a few at a time, so that a host can parse them on several cores.

use std::cell::RefCell;
use std::rc::Rc;

use repo_reader_source::history::{Entry, Mode};

use super::file::ChangedFile;
use super::headings;
use super::symbols::{FileSymbols, SymbolChange, Version, with_moves};
use crate::error::{Code, Result};
use crate::git::{Comparison, Content, Context, Patch};
use crate::settings::Limits;
use crate::symbols::{Loaded, MAX_BATCH_BYTES, MAX_BATCH_FILES, Outline, lines_in_doubt, parse_all};

/// The search for moved definitions holds the changes of all files, up to about this size.
const MAX_SYMBOL_BYTES: usize = 8 << 20;

/// What is wanted of each file beside its counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Files,
    /// With so many lines of context.
    Patch(u32),
    Symbols,
}

/// What comparing one file gave.
#[derive(Default)]
pub struct Compared {
    /// The lines added and removed.
    pub counts: Option<(u64, u64)>,
    pub omitted: Option<&'static str>,
    pub patch: Option<Patch>,
    pub symbols: Option<Vec<SymbolChange>>,
}

/// A file whose lines have been compared, and which may wait for the parser.
#[derive(Default)]
struct Pending {
    compared: Compared,
    /// The old text and the new, if their symbols are wanted.
    texts: Option<[Vec<u8>; 2]>,
    /// The old and the new side, where an outline is needed.
    loaded: [Option<Loaded>; 2],
}

pub struct Comparer<'a> {
    context: &'a Context<'a>,
    output: Output,
    limits: &'a Limits,
    /// Takes the lines of context. A caller may put one here that keeps only some hunks.
    pub make_patch: &'a dyn Fn(&Comparison<'_>, u32) -> Patch,
    /// Where the parser may have missed a definition, in the files that seem to have gained or lost one.
    pub in_doubt: RefCell<Vec<String>>,
}

impl<'a> Comparer<'a> {
    pub fn new(context: &'a Context<'a>, output: Output, limits: &'a Limits) -> Self {
        Self { context, output, limits, make_patch: &Patch::new, in_doubt: RefCell::default() }
    }

    /// The first of `files`, and those after it that may still fit in `room` bytes.
    pub fn compare_some(&self, files: &[ChangedFile], room: usize) -> Vec<Result<Compared>> {
        let finish = |(file, result): (&ChangedFile, Result<(Compared, Option<FileSymbols>)>)| {
            let (compared, own) = result?;
            let own = own.and_then(|own| with_moves(vec![(file.path_before(), own)]).pop());
            Ok(Compared { symbols: own.or_else(|| file.symbols.clone()), ..compared })
        };
        files.iter().zip(self.compare_batch(files, room)).map(finish).collect()
    }

    /// Gives each file its symbols, with the moves between files. False if there are too many, or if it
    /// `may_give_up` and time ran short. Each file then has only the moves within itself.
    pub fn find_moves(&self, files: &mut [ChangedFile], may_give_up: bool) -> Result<bool> {
        let (mut places, mut found, mut bytes, mut done) = (Vec::new(), Vec::new(), 0, 0);
        while done < files.len() {
            if bytes > MAX_SYMBOL_BYTES || (may_give_up && done > 0 && (self.context.running_short)()) {
                return Ok(false);
            }
            for result in self.compare_batch(&files[done..], usize::MAX) {
                match result {
                    Ok((_, Some(symbols))) => {
                        bytes += symbols.bytes();
                        places.push(done);
                        found.push((files[done].path_before(), symbols));
                    }
                    Err(error) if error.ends_call() && may_give_up => return Ok(false),
                    Err(error) if error.ends_call() => return Err(error),
                    // A file's own error is given on its page.
                    Ok(_) | Err(_) => {}
                }
                done += 1;
            }
        }
        places.into_iter().zip(with_moves(found)).for_each(|(place, symbols)| files[place].symbols = Some(symbols));
        Ok(true)
    }

    fn compare_batch(&self, files: &[ChangedFile], room: usize) -> Vec<Result<(Compared, Option<FileSymbols>)>> {
        let (mut batch, mut to_parse, mut answer_bytes, mut text_bytes) = (Vec::new(), Vec::new(), 0, 0);
        for file in files.iter().take(MAX_BATCH_FILES / 2) {
            let (mut pending, mut is_parsed) = (self.compare(file), [false; 2]);
            if let Ok(Pending { compared, texts, loaded }) = &mut pending {
                answer_bytes += file.path.len() + compared.patch.as_ref().map_or(0, Patch::bytes);
                text_bytes += texts.iter().flatten().map(Vec::len).sum::<usize>();
                text_bytes += loaded.iter().flatten().map(Loaded::bytes).sum::<usize>();
                is_parsed = loaded.each_ref().map(Option::is_some);
                let sides = [file.path_before(), &file.path].into_iter().zip(std::mem::take(loaded));
                to_parse.extend(sides.filter_map(|(path, loaded)| Some((path.to_owned(), loaded?))));
            }
            let is_last = pending.is_err() || answer_bytes >= room || text_bytes >= MAX_BATCH_BYTES;
            batch.push((pending, is_parsed));
            if is_last || (self.context.running_short)() {
                break;
            }
        }
        let mut outlines = parse_all(to_parse).into_iter().map(|(_, outline)| outline);
        let finish = |(file, (pending, is_parsed)): (&ChangedFile, (Result<Pending>, [bool; 2]))| {
            let outlines = is_parsed.map(|is_parsed| is_parsed.then(|| outlines.next()).flatten());
            let doubts = [1, 0].into_iter().find_map(|side| {
                let outline = outlines[side].as_ref()?.as_ref().ok()?;
                Some(format!("the {} {}", ["old", "new"][side], lines_in_doubt(file.side(side).0, &outline.doubts)?))
            });
            let (compared, symbols) = pending?.finish(outlines)?;
            self.in_doubt
                .borrow_mut()
                .extend(doubts.filter(|_| symbols.as_ref().is_some_and(FileSymbols::has_unpaired)));
            Ok((compared, symbols))
        };
        files.iter().zip(batch).map(finish).collect()
    }

    fn compare(&self, file: &ChangedFile) -> Result<Pending> {
        let (history, mut pending) = (self.context.history, Pending::default());
        let omitted =
            |reason| Ok(Pending { compared: Compared { omitted: Some(reason), ..<_>::default() }, ..<_>::default() });
        if [file.old, file.new].iter().flatten().any(|entry| entry.mode == Mode::Submodule) {
            return omitted("submodule");
        }
        if file.old.map(|entry| entry.id) == file.new.map(|entry| entry.id) {
            pending.compared.counts = Some((0, 0));
            pending.compared.patch = matches!(self.output, Output::Patch(_)).then(Patch::default);
            return Ok(pending);
        }
        if file.is_filtered {
            return omitted("filter");
        }
        let content = |side: Option<Entry>| match side.map(|entry| Content::of_blob(history, entry.id)) {
            Some(Err(error)) if error.code == Code::TooLarge => Ok(Content::TooLarge),
            content => content.unwrap_or(Ok(Content::Text(Vec::new()))),
        };
        let (old, new) = match (content(file.old)?, content(file.new)?) {
            (Content::Text(old), Content::Text(new)) => (old, new),
            (Content::Binary, _) | (_, Content::Binary) => return omitted("binary"),
            _ => return omitted("too_large"),
        };
        if old == new && file.old.is_some() && file.new.is_some() {
            return omitted("encoding");
        }
        let comparison = Comparison::new(&old, &new);
        pending.compared.counts = Some(comparison.counts());
        let load = |path, side: Option<Entry>| {
            let blob = side.filter(|entry| entry.mode.is_file());
            blob.and_then(|blob| headings::load(history, path, blob.id, self.limits).transpose())
                .map(|loaded| loaded.unwrap_or_else(|error| Loaded::Done(Err(error))))
        };
        match self.output {
            Output::Files => {}
            _ if file.is_generated => pending.compared.omitted = Some("generated"),
            Output::Patch(context_lines) => {
                let patch = pending.compared.patch.insert((self.make_patch)(&comparison, context_lines));
                pending.loaded[1] = patch.takes_headings().then(|| load(&file.path, file.new)).flatten();
            }
            Output::Symbols if file.symbols.is_some() => {}
            Output::Symbols => {
                pending.loaded = [load(file.path_before(), file.old), load(&file.path, file.new)];
                pending.texts = pending.loaded.iter().any(Option::is_some).then_some([old, new]);
            }
        }
        Ok(pending)
    }
}

impl Pending {
    fn finish(self, [old, new]: [Option<Result<Rc<Outline>>>; 2]) -> Result<(Compared, Option<FileSymbols>)> {
        let Self { mut compared, texts, .. } = self;
        let Some([old_text, new_text]) = texts else {
            // A file that cannot be parsed has no headings, and its patch is as good.
            if let (Some(patch), Some(Ok(outline))) = (&mut compared.patch, new) {
                patch.add_headings(&|lines| headings::around(&outline, lines));
            }
            return Ok((compared, None));
        };
        match (old.transpose(), new.transpose()) {
            (Ok(old), Ok(new)) => {
                let [old, new] = [(&old_text, &old), (&new_text, &new)]
                    .map(|(text, outline)| Version::new(text, outline.as_ref().map_or(&[], |it| &it.definitions)));
                Ok((compared, Some(FileSymbols::new(&old, &new))))
            }
            (Err(error), _) | (_, Err(error)) if error.code != Code::TooLarge => Err(error),
            _ => Ok((Compared { omitted: Some("too_large"), ..compared }, None)),
        }
    }
}
