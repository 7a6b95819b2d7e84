//! The changed files that a request selects and may see, with renames found.
//!
//! Excluded files that were added or deleted take part in the search for renames, wherever they are. A
//! file that moved to or from an excluded path is then left out under both of its names.

use repo_reader_source::history::{Change, Mode, ObjectId, Uncommitted};

use super::file::ChangedFile;
use super::generated::mark_generated;
use super::hidden_moves::{hidden_elsewhere, is_one_sided, moves_across_rules};
use super::position::Pinned;
use super::selector::Selector;
use crate::error::{Code, Result, shorten};
use crate::git::{Context, MAX_CHANGES, Similar, find_renames};
use crate::repository::is_within;
use crate::tools::revisions::{State, Visible};

/// A note names so many paths, and counts the rest.
const NAMED_PATHS: usize = 3;

const HIDDEN_LINK: &str = "This path is or was a symlink that may name an excluded path, so its change is not shown.";

/// The files that differ at or below `roots` between two commits' trees, by the same rules as in a diff.
pub fn changed_files(
    context: &Context<'_>,
    visible: &Visible,
    old: Option<ObjectId>,
    new: ObjectId,
    roots: &[&str],
) -> Result<Vec<ChangedFile>> {
    let (selector, trees) = (Selector::of_paths(roots)?, [old, Some(new)].map(|tree| tree.map(Uncommitted::plain)));
    let mut changes = Changes::new(context, visible, &selector);
    changes.compare(&trees, Some(Similar::Always), &|| Ok((old, new)), false)?;
    mark_generated(context.history, (old, new), &mut changes.files, &|path| selector.names(path));
    Ok(changes.files)
}

pub struct Changes<'a> {
    context: &'a Context<'a>,
    visible: &'a Visible,
    selector: &'a Selector,
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
    /// Each with its topic.
    pub notes: Vec<(&'static str, String)>,
}

/// The old side, which may be nothing, and the new.
type Trees = [Option<Uncommitted>; 2];
type TreeIds = (Option<ObjectId>, ObjectId);

impl<'a> Changes<'a> {
    pub fn new(context: &'a Context<'a>, visible: &'a Visible, selector: &'a Selector) -> Self {
        Self { context, visible, selector, files: Vec::new(), notes: Vec::new() }
    }

    /// Finds the files. The first page does as much as time allows and notes that in `pinned`, which
    /// tells any later page how much to do.
    pub fn find(&mut self, pinned: &mut Pinned, is_first: bool, has_content: bool) -> Result<()> {
        let (history, selector, sides) = (self.context.history, self.selector, pinned.sides);
        let read = |within: &str| -> Result<Trees> {
            let [old, new] = sides.map(|side| side.map(|state| State::tree(state, history, within)).transpose());
            Ok([old?, new?])
        };
        let within = if let [only] = selector.outermost()[..] { only } else { "" };
        let mut trees = read(within)?;
        if trees.iter().flatten().any(|side| !side.unread.is_empty()) && !pinned.has_unread {
            if !is_first {
                return Code::LimitExceeded
                    .fail("Time ran short in the working tree. Leave cursor out, or give a path.");
            }
            pinned.has_unread = true;
            self.note(
                "time",
                "Time ran short, so changed_files also counts files that may prove unchanged, and a \
                file that moved shows as deleted and added. Give a path.",
            );
        }
        let similar = match (is_first, pinned.has_similar) {
            (true, _) => Similar::WhileTimeLasts,
            (false, true) => Similar::Always,
            (false, false) => Similar::Never,
        };
        // Of a working tree, only the one path has been looked at so far.
        let whole = || if within.is_empty() { Ok(ids(&trees)) } else { read("").map(|trees| ids(&trees)) };
        pinned.has_similar = self.compare(&trees, (!pinned.has_unread).then_some(similar), &whole, true)?;
        if has_content {
            mark_generated(history, ids(&trees), &mut self.files, &|path| selector.names(path));
        }
        self.note_uncommitted(&mut trees)
    }

    /// Says whether files that were changed as well as moved were looked for. With no `similar`, no renames
    /// are. `whole` gives the trees with all paths up to date. A path that `is_asked` for must not be hidden.
    fn compare(
        &mut self,
        trees: &Trees,
        similar: Option<Similar>,
        whole: &dyn Fn() -> Result<TreeIds>,
        is_asked: bool,
    ) -> Result<bool> {
        let (context, selector, (old, new)) = (self.context, self.selector, ids(trees));
        // Each change, and whether it is hidden.
        let (roots, mut judged, mut has_unselected) = (selector.outermost(), Vec::new(), false);
        for root in &roots {
            let mut found = context.changes(old, new, root, MAX_CHANGES.saturating_sub(judged.len() as u32))?;
            // A dirty submodule counts as changed even if it is at the same commit.
            for path in trees.iter().flatten().flat_map(|side| &side.dirty_submodules) {
                if is_within(path, root) && found.iter().all(|change| change.path != *path) {
                    let entry = context.history.entry(new, path)?;
                    found.push(Change { path: path.clone(), old: entry, new: entry });
                }
            }
            // A working tree has files of which git knows nothing, and an empty diff would call them unchanged.
            if is_asked && found.is_empty() && !root.is_empty() && context.history.entry(new, root)?.is_none() {
                let why = "it is ignored, empty, or in a submodule or nested repository";
                self.note("untracked", &format!("Git has no version of {}: {why}.", shorten(root, 100)));
            }
            self.visible.prefetch(&found);
            for change in found {
                match ((context.hides)(&change)?, selector.selects(&change.path)) {
                    (true, _) if is_asked && selector.names(&change.path) && has_link(&change) => {
                        return Code::Excluded.fail(HIDDEN_LINK);
                    }
                    (true, _) if is_one_sided(&change) => judged.push((change, true)),
                    (false, true) => judged.push((change, false)),
                    (is_hidden, _) => has_unselected |= !is_hidden,
                }
            }
        }
        let may_be_renamed = judged.iter().any(|(change, is_hidden)| !is_hidden && is_one_sided(change));
        if may_be_renamed && (roots != [""] || !self.visible.prefix().is_empty()) {
            let ((old, new), limit) = (whole()?, MAX_CHANGES.saturating_sub(judged.len() as u32));
            let hidden = hidden_elsewhere(context, self.visible, old, new, &roots, limit)?;
            judged.extend(hidden.into_iter().map(|change| (change, true)));
        }
        judged.retain(|(_, is_hidden)| may_be_renamed || !is_hidden);
        judged.sort_unstable_by(|(left, _), (right, _)| left.path.cmp(&right.path));
        let has_similar = self.pair_renames(judged, similar)?;
        if self.files.is_empty() && has_unselected {
            self.note(
                "glob",
                "glob selected no changed file. Check it: *.py matches at any depth, but src/*.py only \
                directly in src.",
            );
        }
        Ok(has_similar)
    }

    fn pair_renames(&mut self, judged: Vec<(Change, bool)>, similar: Option<Similar>) -> Result<bool> {
        let (context, (changes, mut is_left_out)): (_, (Vec<_>, Vec<_>)) = (self.context, judged.into_iter().unzip());
        let found = similar.map(|similar| find_renames(context, &changes, similar)).transpose()?;
        let (mut pairs, has_similar) = found.unwrap_or_default();
        if !has_similar || context.gaps.rename_limit.get() {
            pairs.extend(moves_across_rules(context, &changes, &is_left_out, &pairs)?);
        }
        if !has_similar && similar.is_some() {
            self.note(
                "time",
                "Time ran short, so a file that moved and changed shows as deleted and added. Give a path.",
            );
        }
        self.files = changes.into_iter().map(ChangedFile::from).collect();
        for (from, to) in pairs {
            if is_left_out[from] || is_left_out[to] {
                // All empty files are alike, so such a pair says nothing of where one came from.
                let id = self.files[to].new.map(|entry| entry.id);
                if id.map(|id| context.history.blob(id)).transpose()?.is_some_and(|blob| blob.size() == Some(0)) {
                    continue;
                }
                if is_left_out[from] != is_left_out[to] {
                    self.note(
                        "moved",
                        "A file is left out, since it seems to have moved to or from an excluded path. \
                        Where it is not excluded, it can be read.",
                    );
                }
                is_left_out[to] = true;
            }
            is_left_out[from] = true;
            (self.files[to].old_path, self.files[to].old) =
                (Some(std::mem::take(&mut self.files[from].path)), self.files[from].old);
        }
        let mut is_left_out = is_left_out.into_iter();
        self.files.retain(|_| is_left_out.next() == Some(false));
        Ok(has_similar)
    }

    /// Marks and notes what the index or a working tree says beside its entries.
    fn note_uncommitted(&mut self, trees: &mut Trees) -> Result<()> {
        for (side, state) in trees.iter_mut().enumerate().filter_map(|(side, state)| Some((side, state.as_mut()?))) {
            state.filtered.sort_unstable();
            state.dirty_submodules.sort_unstable();
            self.files.iter_mut().for_each(|file| file.mark_uncommitted(side, state));
        }
        if self.files.iter().any(|file| file.is_filtered) {
            self.note(
                "filter",
                "Git's filters are never run, so a file with omitted filter may be unchanged. git \
                status settles that.",
            );
        }
        if self.files.iter().any(|file| file.is_dirty.contains(&true)) {
            self.note(
                "dirty",
                "A submodule whose commit ends in -dirty has uncommitted changes of its own. To see \
                them, run repo-reader diff in it, or serve it as a root and give that as project_path.",
            );
        }
        let conflicts = trees.iter().rev().flatten().map(|side| &side.conflicts).find(|paths| !paths.is_empty());
        let mut shown = Vec::new();
        for path in conflicts.into_iter().flatten().filter(|path| self.selector.selects(path)) {
            shown.extend((!self.visible.hides_file(path)?).then(|| shorten(path, 100)));
        }
        if !shown.is_empty() {
            let more = shown.split_off(NAMED_PATHS.min(shown.len())).len();
            let (shown, more) = (shown.join(", "), if more > 0 { format!(" and {more} more") } else { String::new() });
            let sides = "The working tree has both sides, and a diff of :index takes ours";
            self.note("conflicts", &format!("A merge left conflicts in {shown}{more}. {sides}."));
        }
        Ok(())
    }

    pub fn note(&mut self, topic: &'static str, text: &str) {
        self.notes.retain(|(other, _)| *other != topic);
        self.notes.push((topic, text.to_owned()));
    }
}

fn has_link(change: &Change) -> bool {
    [change.old, change.new].into_iter().flatten().any(|entry| entry.mode == Mode::Symlink)
}

fn ids([old, new]: &Trees) -> TreeIds {
    (old.as_ref().map(|old| old.tree), new.as_ref().expect("a diff has a new side").tree)
}
