//! Compares changed files a few at a time, so that a host can parse them for headings on several cores.

use repo_reader_source::history::{Entry, Mode};

use super::changes::{ChangedFile, Changes};
use super::generated::Generated;
use super::headings;
use super::selector::Selector;
use crate::error::{Code, Result};
use crate::history::{Comparison, Content, Context, Patch};
use crate::settings::Limits;
use crate::symbols::{MAX_BATCH_BYTES, MAX_BATCH_FILES, parse_all};

/// What comparing one file gave.
#[derive(Default)]
pub struct Compared {
    /// The lines added and removed.
    pub counts: Option<(u64, u64)>,
    pub omitted: Option<&'static str>,
    pub patch: Option<Patch>,
}

pub struct Comparer<'a> {
    context: &'a Context<'a>,
    selector: &'a Selector,
    /// None if no patches are wanted.
    context_lines: Option<u32>,
    limits: &'a Limits,
    /// By the old tree, for deleted files, and by the new.
    generated: [Generated; 2],
}

impl<'a> Comparer<'a> {
    pub fn new(
        context: &'a Context<'a>,
        changes: &Changes,
        selector: &'a Selector,
        context_lines: Option<u32>,
        limits: &'a Limits,
    ) -> Self {
        let generated = [changes.old_tree.unwrap_or(changes.new_tree), changes.new_tree].map(Generated::new);
        Self { context, selector, context_lines, limits, generated }
    }

    /// The first of `files`, and those after it that may still fit in `room` bytes.
    pub fn compare_some(&mut self, files: &[ChangedFile], room: usize) -> Vec<Result<Compared>> {
        let (mut all, mut to_parse, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (mut answer_bytes, mut text_bytes) = (0, 0);
        for file in files.iter().take(MAX_BATCH_FILES) {
            let compared = self.compare(file);
            let patch = compared.as_ref().ok().and_then(|compared| compared.patch.as_ref());
            answer_bytes += file.path.len() + patch.map_or(0, Patch::bytes);
            if let Some(new) = file.new.filter(|_| patch.is_some_and(Patch::takes_headings))
                && let Some(loaded) = headings::load(self.context.history, &file.path, new.id, self.limits)
            {
                text_bytes += loaded.bytes();
                to_parse.push((file.path.clone(), loaded));
                places.push(all.len());
            }
            let is_last = compared.is_err() || answer_bytes >= room || text_bytes >= MAX_BATCH_BYTES;
            all.push(compared);
            if is_last || (self.context.running_short)() {
                break;
            }
        }
        for (place, (_, outline)) in places.into_iter().zip(parse_all(to_parse)) {
            if let (Ok(Compared { patch: Some(patch), .. }), Ok(outline)) = (&mut all[place], outline) {
                patch.add_headings(&|lines| headings::around(&outline, lines));
            }
        }
        all
    }

    /// Its patch has no headings yet.
    fn compare(&mut self, file: &ChangedFile) -> Result<Compared> {
        let history = self.context.history;
        let omitted = |reason| Ok(Compared { omitted: Some(reason), ..Compared::default() });
        if [file.old, file.new].iter().flatten().any(|entry| entry.mode == Mode::Submodule) {
            return omitted("submodule");
        }
        if file.old.map(|entry| entry.id) == file.new.map(|entry| entry.id) {
            let patch = self.context_lines.map(|_| Patch::default());
            return Ok(Compared { counts: Some((0, 0)), omitted: None, patch });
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
        let mut compared = Compared { counts: Some(comparison.counts()), ..Compared::default() };
        if let Some(context_lines) = self.context_lines {
            let generated = &mut self.generated[usize::from(file.new.is_some())];
            if !self.selector.names(&file.path) && generated.covers(history, &file.path) {
                compared.omitted = Some("generated");
            } else {
                compared.patch = Some(Patch::new(&comparison, context_lines));
            }
        }
        Ok(compared)
    }
}
