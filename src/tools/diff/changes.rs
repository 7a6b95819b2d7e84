//! The changed files that a request selects and may see, with renames found.
//!
//! Excluded files that were added or deleted take part in the search for renames, wherever they are. A
//! file that moved to or from an excluded path is then left out under both of its names.

use std::collections::HashSet;

use repo_reader_source::history::{Change, Entry, Mode, ObjectId, Uncommitted};

use super::hidden_moves::{hidden_elsewhere, is_one_sided, moves_across_rules};
use super::selector::Selector;
use super::sides::Sides;
use crate::error::{Code, Result, shorten};
use crate::history::{Context, MAX_CHANGES, Similar, find_renames};
use crate::repository::is_within;
use crate::tools::history::{State, Visible};

/// A note names so many paths, and counts the rest.
const NAMED_PATHS: usize = 3;

const HIDDEN_LINK: &str = "This path is or was a symlink that may name an excluded path, so its change is not shown.";

pub struct ChangedFile {
    pub path: String,
    /// Only for a rename.
    pub old_path: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// On one side it is a working tree's file that only a filter could turn into what git stores.
    pub is_filtered: bool,
    /// On the old side and on the new: it is a submodule with uncommitted changes.
    pub is_dirty: [bool; 2],
}

impl From<Change> for ChangedFile {
    fn from(Change { path, old, new }: Change) -> Self {
        Self { path, old_path: None, old, new, is_filtered: false, is_dirty: [false; 2] }
    }
}

pub struct Changes {
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
    pub old_tree: Option<ObjectId>,
    pub new_tree: ObjectId,
    /// Whether files that were changed as well as moved were looked for.
    pub has_similar: bool,
    /// Each with its topic.
    pub notes: Vec<(&'static str, String)>,
}

impl Changes {
    pub fn find(
        context: &Context<'_>,
        sides: &Sides,
        visible: &Visible,
        selector: &Selector,
        similar: Similar,
    ) -> Result<Self> {
        let roots = selector.outermost();
        let within = if let [only] = roots[..] { only } else { "" };
        let (old, new) = trees(context, sides, within)?;
        let (old_tree, new_tree) = (old.as_ref().map(|old| old.tree), new.tree);
        let mut changes = Self { files: Vec::new(), old_tree, new_tree, has_similar: true, notes: Vec::new() };

        // Each change, and whether it is hidden.
        let (mut judged, mut has_unselected) = (Vec::new(), false);
        for root in &roots {
            let mut found = context.changes(old_tree, new_tree, root, MAX_CHANGES - judged.len() as u32)?;
            // A dirty submodule counts as changed even if it is at the same commit.
            for path in old.iter().chain([&new]).flat_map(|side| &side.dirty_submodules) {
                if is_within(path, root) && found.iter().all(|change| change.path != *path) {
                    let entry = context.history.entry(new_tree, path)?;
                    found.push(Change { path: path.clone(), old: entry, new: entry });
                }
            }
            if found.is_empty() && !root.is_empty() {
                changes.note_if_untracked(context, root)?;
            }
            visible.prefetch(&found);
            for change in found {
                match ((context.hides)(&change)?, selector.selects(&change.path)) {
                    (true, _) if selector.names(&change.path) && has_link(&change) => {
                        return Code::Excluded.fail(HIDDEN_LINK);
                    }
                    (true, _) if is_one_sided(&change) => judged.push((change, true)),
                    (false, true) => judged.push((change, false)),
                    (is_hidden, _) => has_unselected |= !is_hidden,
                }
            }
        }
        let may_be_renamed = judged.iter().any(|(change, is_hidden)| !is_hidden && is_one_sided(change));
        if may_be_renamed && (roots != [""] || !visible.prefix().is_empty()) {
            let limit = MAX_CHANGES - judged.len() as u32;
            // Of a working tree, only the one path has been looked at so far.
            let (old_tree, new_tree) = match within {
                "" => (old_tree, new_tree),
                _ => trees(context, sides, "").map(|(old, new)| (old.map(|old| old.tree), new.tree))?,
            };
            let hidden = hidden_elsewhere(context, visible, old_tree, new_tree, &roots, limit)?;
            judged.extend(hidden.into_iter().map(|change| (change, true)));
        }
        judged.retain(|(_, is_hidden)| may_be_renamed || !is_hidden);
        judged.sort_unstable_by(|(left, _), (right, _)| left.path.cmp(&right.path));
        changes.pair_renames(context, judged, similar)?;

        if changes.files.is_empty() && has_unselected {
            let note = "glob selected no changed file. Check it: *.py matches at any depth, but src/*.py only directly in src.";
            changes.notes.push(("glob", note.to_owned()));
        }
        changes.mark_uncommitted([old.as_ref(), Some(&new)]);
        let conflicts = old.map_or(Vec::new(), |old| old.conflicts);
        changes.note_conflicts(if new.conflicts.is_empty() { conflicts } else { new.conflicts }, visible, selector)?;
        Ok(changes)
    }

    fn pair_renames(&mut self, context: &Context<'_>, judged: Vec<(Change, bool)>, similar: Similar) -> Result<()> {
        let (changes, mut is_left_out): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
        let mut pairs;
        (pairs, self.has_similar) = find_renames(context, &changes, similar)?;
        if !self.has_similar || context.gaps.rename_limit.get() {
            pairs.extend(moves_across_rules(context, &changes, &is_left_out, &pairs)?);
        }
        if !self.has_similar {
            let note = "Time ran short, so a file that moved and changed shows as deleted and added. Give a path.";
            self.notes.push(("time", note.to_owned()));
        }
        self.files = changes.into_iter().map(ChangedFile::from).collect();
        let mut has_hidden_move = false;
        for (from, to) in pairs {
            if is_left_out[from] || is_left_out[to] {
                // All empty files are alike, so such a pair says nothing of where one came from.
                let id = self.files[to].new.map(|entry| entry.id);
                if id.map(|id| context.history.blob(id)).transpose()?.is_some_and(|blob| blob.size() == Some(0)) {
                    continue;
                }
                has_hidden_move |= is_left_out[from] != is_left_out[to];
                is_left_out[to] = true;
            }
            is_left_out[from] = true;
            (self.files[to].old_path, self.files[to].old) =
                (Some(std::mem::take(&mut self.files[from].path)), self.files[from].old);
        }
        if has_hidden_move {
            let note = "A file is left out, since it seems to have moved to or from an excluded path. Where it is not \
                excluded, it can be read.";
            self.notes.push(("moved", note.to_owned()));
        }
        let mut is_left_out = is_left_out.into_iter();
        self.files.retain(|_| is_left_out.next() == Some(false));
        Ok(())
    }

    /// Marks and notes the files of which a working tree's entry does not tell all.
    fn mark_uncommitted(&mut self, sides: [Option<&Uncommitted>; 2]) {
        let filtered: HashSet<_> = sides.iter().flatten().flat_map(|side| &side.filtered).collect();
        for file in &mut self.files {
            file.is_filtered = filtered.contains(&file.path) || file.old_path.iter().any(|old| filtered.contains(old));
            file.is_dirty = sides.map(|side| side.is_some_and(|side| side.dirty_submodules.contains(&file.path)));
        }
        if self.files.iter().any(|file| file.is_filtered) {
            let note = "Git's filters are never run, so a file with omitted filter may be unchanged. git status \
                settles that.";
            self.notes.push(("filter", note.to_owned()));
        }
        if self.files.iter().any(|file| file.is_dirty.contains(&true)) {
            let note = "A submodule whose commit ends in -dirty has uncommitted changes of its own. To see them, run \
                repo-reader diff in it, or serve it as a root and give that as project_path.";
            self.notes.push(("dirty", note.to_owned()));
        }
    }

    /// A working tree has files of which git knows nothing, and an empty diff would say that they are unchanged.
    fn note_if_untracked(&mut self, context: &Context<'_>, path: &str) -> Result<()> {
        if context.history.entry(self.new_tree, path)?.is_none() {
            let note = format!(
                "Git has no version of {}: it is ignored, empty, or in a submodule or nested repository.",
                shorten(path, 100)
            );
            self.notes.push(("untracked", note));
        }
        Ok(())
    }

    fn note_conflicts(&mut self, conflicts: Vec<String>, visible: &Visible, selector: &Selector) -> Result<()> {
        let mut shown = Vec::new();
        for path in conflicts.iter().filter(|path| selector.selects(path)) {
            shown.extend((!visible.hides_file(path)?).then(|| shorten(path, 100)));
        }
        if !shown.is_empty() {
            let more = shown.split_off(NAMED_PATHS.min(shown.len())).len();
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let note = format!(
                "A merge left conflicts in {}{more}. The working tree has both sides, and :index only ours.",
                shown.join(", ")
            );
            self.notes.push(("conflicts", note));
        }
        Ok(())
    }
}

fn has_link(change: &Change) -> bool {
    [change.old, change.new].into_iter().flatten().any(|entry| entry.mode == Mode::Symlink)
}

fn trees(context: &Context<'_>, sides: &Sides, within: &str) -> Result<(Option<Uncommitted>, Uncommitted)> {
    let old = sides.old.as_ref().map(|old| State::of(old).tree(context.history, within)).transpose()?;
    Ok((old, State::of(&sides.new).tree(context.history, within)?))
}
