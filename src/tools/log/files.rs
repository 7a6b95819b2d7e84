//! The files that make a commit count, for a `pattern` and for patches.
//!
//! They are those of the commit's own diff, so the same rules hide the same files. Finding that diff's
//! renames is costly, so a pattern is first tried on the plain changes.
//!
//! Invariant: a pattern is never tried on a file that the rules of today, of the commit or of its parent
//! exclude. Even if the result were dropped, the time or the requests that follow a match would give it away.

use std::cell::RefCell;

use repo_reader_source::history::{Change, ObjectId};

use super::pickaxe::Pickaxe;
use crate::error::Result;
use crate::git::{Comparison, Context, Criteria, Edit, Follow, MAX_CHANGES, Patch, Texts, Tip, paths_of, renamed_from};
use crate::settings::Limits;
use crate::tools::diff::{ChangedFile, Compared, Comparer, Output, changed_files};
use crate::tools::revisions::{Views, Visible};
use crate::tools::tool::Host;

const CONTEXT_LINES: u32 = 3;

pub struct Examiner<'a> {
    pub host: Host<'a>,
    pub context: &'a Context<'a>,
    pub visible: &'a Visible,
    /// Of the commit whose rules `visible` has.
    pub newest_tree: ObjectId,
    pub views: &'a dyn Views,
    pub criteria: &'a Criteria,
    pub limits: &'a Limits,
    pub pickaxe: Option<Pickaxe>,
    pub wants_patches: bool,
    pub texts: RefCell<Texts>,
}

/// What a commit changed in the log's paths, as far as today's rules let it show.
pub struct CommitChanges {
    tip: Tip,
    parent: Option<ObjectId>,
    trees: (Option<ObjectId>, ObjectId),
    /// The log's paths, with the old name of its one file if this commit renamed that.
    roots: Vec<String>,
    changes: Vec<Change>,
    /// With a pattern: the exclusion files of the commit and its parent, if they may hide more than today's.
    own_rules: Option<Vec<ObjectId>>,
}

impl CommitChanges {
    pub fn bytes(&self) -> usize {
        self.changes.iter().map(|change| size_of::<Change>() + change.path.len()).sum()
    }

    pub fn blobs(&self) -> impl Iterator<Item = ObjectId> {
        let entries = self.changes.iter().flat_map(|change| [change.new, change.old]).flatten();
        let files = entries.filter(|entry| entry.mode.is_file()).map(|entry| entry.id);
        self.own_rules.iter().flatten().copied().chain(files)
    }
}

pub struct CommitFiles {
    pub files: Vec<ChangedFile>,
    source: CommitChanges,
}

impl Examiner<'_> {
    pub fn changes(&self, tip: &Tip) -> Result<CommitChanges> {
        let (context, commit) = (self.context, self.context.history.commit(tip.id)?);
        let mut roots = tip.follow.path().map_or(paths_of(&tip.follow, self.criteria), std::slice::from_ref).to_vec();
        roots.extend(roots.is_empty().then(String::new));
        // As in git, a merge has no changes of its own.
        roots.retain(|_| commit.parents.len() <= 1);
        let parent = commit.parents.first().copied().filter(|_| !roots.is_empty());
        let (old, new) = (parent.map(|id| context.history.commit(id)).transpose()?.map(|it| it.tree), commit.tree);
        let mut changes = Vec::new();
        for root in &roots {
            for change in context.changes(old, new, root, MAX_CHANGES - changes.len() as u32)? {
                changes.extend((!(context.hides)(&change)?).then_some(change));
            }
        }
        if let ([root], [added], Some((parent, old))) = (&roots[..], &mut changes[..], parent.zip(old))
            && added.path == *root
            && added.old.is_none()
            && let Some((path, entry)) = renamed_from(context, parent, old, new, root)?
        {
            added.old = Some(entry);
            roots.push(path);
        }
        let trees = Vec::from_iter(old.into_iter().chain([new]));
        let own_rules = match self.pickaxe {
            Some(_) => self.visible.further_rules(context.history, self.newest_tree, &trees, &changes)?,
            None => None,
        };
        Ok(CommitChanges { tip: tip.clone(), parent, trees: (old, new), roots, changes, own_rules })
    }

    /// None if the commit does not match the pattern. `announce` tells the source again which blobs come
    /// next, after other reads have come between.
    pub fn examine(&self, mut source: CommitChanges, announce: &dyn Fn(&CommitChanges)) -> Result<Option<CommitFiles>> {
        if source.own_rules.is_some() {
            let visible = self.rules_at(&source.tip, source.parent)?;
            visible.prefetch(&source.changes);
            for change in std::mem::take(&mut source.changes) {
                source.changes.extend((!visible.hides_change(self.context.history, &change)?).then_some(change));
            }
            self.pass_on_unreadable(&visible);
        }
        let mut is_worth_a_diff = false;
        for change in &source.changes {
            is_worth_a_diff = is_worth_a_diff
                || match self.pickaxe.as_ref().filter(|_| !matches!(source.tip.follow, Follow::Lines(..))) {
                    Some(pickaxe) => pickaxe.matches(self.context, change.old, change.new)?,
                    None => true,
                };
        }
        if !is_worth_a_diff {
            return Ok(self.pickaxe.is_none().then_some(CommitFiles { files: Vec::new(), source }));
        }
        let visible = self.rules_at(&source.tip, source.parent)?;
        let context = visible.context_over(self.context.history, self.views, self.host);
        let roots = Vec::from_iter(source.roots.iter().map(String::as_str));
        let changed = changed_files(&context, &visible, source.trees.0, source.trees.1, &roots)?;
        announce(&source);

        let mut files = Vec::new();
        for file in changed {
            let counts = match (&self.pickaxe, &source.tip.follow) {
                (_, Follow::Lines(path, _)) if file.path != *path => false,
                (None, _) => true,
                (Some(_), Follow::Lines(..)) => {
                    self.patch_of_lines(&file, &source)?.is_some_and(|it| !it.hunks.is_empty())
                }
                (Some(pickaxe), _) => pickaxe.matches(self.context, file.old, file.new)?,
            };
            files.extend(counts.then_some(file));
        }
        if files.is_empty() && self.pickaxe.is_some() {
            return Ok(None);
        }
        self.context.gaps.add(&context.gaps);
        self.pass_on_unreadable(&visible);
        Ok(Some(CommitFiles { files, source }))
    }

    fn rules_at(&self, tip: &Tip, parent: Option<ObjectId>) -> Result<Visible> {
        self.visible.also_at(self.views, &Vec::from_iter([tip.id].into_iter().chain(parent)))
    }

    /// So that the page gets its note.
    fn pass_on_unreadable(&self, of_commit: &Visible) {
        _ = of_commit.unreadable.get().map(|error| self.visible.unreadable.set(error.clone()));
    }

    /// The file at `place`, and those after it that may still fit in `room` bytes.
    pub fn compare_some(&self, commit: &CommitFiles, place: usize, room: usize) -> Vec<Result<Compared>> {
        let CommitFiles { files, source } = commit;
        if !self.wants_patches {
            return vec![Ok(Compared::default())];
        }
        if let Follow::Lines(..) = source.tip.follow {
            let compared = |patch: Option<_>| Compared {
                omitted: patch.is_none().then_some("too_large"),
                patch,
                ..<_>::default()
            };
            return vec![self.patch_of_lines(&files[place], source).map(compared)];
        }
        let make_patch = |comparison: &Comparison<'_>, lines| {
            let is_wanted = |edit: &Edit| self.is_wanted(comparison, edit);
            let of_whole_file = self.pickaxe.as_ref().and_then(|_| Patch::of_lines_with(comparison, lines, is_wanted));
            of_whole_file.unwrap_or_else(|| Patch::of_hunks_with(comparison, lines, is_wanted))
        };
        let mut comparer = Comparer::new(self.context, Output::Patch(CONTEXT_LINES), self.limits);
        comparer.make_patch = &make_patch;
        comparer.compare_some(&files[place..], room)
    }

    fn patch_of_lines(&self, file: &ChangedFile, source: &CommitChanges) -> Result<Option<Patch>> {
        let (Follow::Lines(_, lines), Some(new)) = (&source.tip.follow, file.new) else { return Ok(None) };
        let make_patch = |comparison: &Comparison<'_>| {
            Patch::of_hunks_with(comparison, CONTEXT_LINES, |edit| self.is_wanted(comparison, edit))
        };
        self.texts.borrow_mut().patch(self.context, file.old.map(|entry| entry.id), new.id, lines, &make_patch)
    }

    fn is_wanted(&self, comparison: &Comparison<'_>, edit: &Edit) -> bool {
        self.pickaxe.as_ref().is_none_or(|pickaxe| pickaxe.matches_edit(comparison, edit))
    }
}
