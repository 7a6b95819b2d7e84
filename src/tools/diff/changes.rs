//! The changed files that a request selects and may see, with renames found.
//!
//! Excluded files that were added or deleted take part in the search for renames, wherever they are. A
//! file that moved to or from an excluded path is then left out under both of its names.

use repo_reader_source::history::{Change, Entry, ObjectId, Uncommitted};

use super::sides::Sides;
use crate::error::{Code, Result, echo, shorten};
use crate::history::{Context, MAX_CHANGES, Similar, find_renames};
use crate::repository::{Found, Globs, Target, is_within};
use crate::tools::history::{State, Visible};

/// A note names so many paths, and counts the rest.
const NAMED_PATHS: usize = 3;

/// The paths and the glob of a request.
pub struct Selector {
    /// Sorted. The empty path is the top.
    paths: Vec<String>,
    globs: Globs,
}

impl Selector {
    /// A path need exist on only one side.
    pub fn new(visible: &Visible, asked: &[String], globs: Globs, running_short: &dyn Fn() -> bool) -> Result<Self> {
        let mut paths = Vec::from_iter(asked.is_empty().then(String::new));
        for path in asked {
            let found = locate(visible, path, running_short).map_err(|error| match asked.len() {
                1 => error,
                _ => error.code.error(format!("'{}' in path: {}", echo(path), error.message)),
            });
            paths.extend(found?);
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(Self { paths, globs })
    }

    pub fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|named| named == path)
    }

    /// The paths that lie in no other.
    fn outermost(&self) -> Vec<&str> {
        let is_outermost = |path: &&str| !self.paths.iter().any(|other| other != path && is_within(path, other));
        self.paths.iter().map(String::as_str).filter(is_outermost).collect()
    }

    fn selects(&self, path: &str) -> bool {
        self.paths.iter().filter(|root| is_within(path, root)).any(|root| {
            let below = if root == path { path } else { path[root.len()..].trim_start_matches('/') };
            self.globs.selects(path, below, false)
        })
    }
}

/// The path on each side that has it. For a symlink, that is both the link and where it leads.
fn locate(visible: &Visible, asked: &str, running_short: &dyn Fn() -> bool) -> Result<Vec<String>> {
    let mut targets: Vec<_> = visible.sides.iter().map(|side| side.resolve(&[asked]).remove(0)).collect();
    let mut paths = Vec::new();
    for target in &targets {
        match target {
            Err(error) if error.code == Code::Excluded || error.ends_call() => return Err(error.clone()),
            Ok(Target { found: Found::Submodule { path: submodule, .. }, path, .. }) if submodule != path => {}
            Ok(Target { found: Found::Missing, via_symlink: false, .. }) | Err(_) => {}
            Ok(Target { asked, path, .. }) => paths.extend([asked.clone(), path.clone()]),
        }
    }
    if paths.is_empty() { Err(visible.sides[0].explain(&targets.remove(0)?, running_short)) } else { Ok(paths) }
}

pub struct ChangedFile {
    pub path: String,
    /// Only for a rename.
    pub old_path: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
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
        let (old, new) = trees(context, sides, if let [only] = roots[..] { only } else { "" })?;
        let (old_tree, new_tree) = (old.as_ref().map(|old| old.tree), new.tree);
        let mut changes = Self { files: Vec::new(), old_tree, new_tree, has_similar: true, notes: Vec::new() };

        // Each change, and whether it is hidden.
        let (mut judged, mut has_unselected) = (Vec::new(), false);
        for root in &roots {
            let found = context.changes(old_tree, new_tree, root, MAX_CHANGES - judged.len() as u32)?;
            if found.is_empty() && !root.is_empty() {
                changes.note_if_untracked(context, root)?;
            }
            visible.prefetch(&found);
            for change in found {
                match (visible.hides_change(&change)?, selector.selects(&change.path)) {
                    (true, _) if is_one_sided(&change) => judged.push((change, true)),
                    (false, true) => judged.push((change, false)),
                    (is_hidden, _) => has_unselected |= !is_hidden,
                }
            }
        }
        let may_be_renamed = judged.iter().any(|(change, is_hidden)| !is_hidden && is_one_sided(change));
        if may_be_renamed && roots != [""] {
            let (old, new) = trees(context, sides, "")?;
            let mut elsewhere =
                context.history.changes(old.map(|old| old.tree), new.tree, "", MAX_CHANGES - judged.len() as u32)?;
            elsewhere.retain(|change| is_one_sided(change) && !roots.iter().any(|root| is_within(&change.path, root)));
            visible.prefetch(&elsewhere);
            for change in elsewhere {
                if visible.hides_change(&change)? {
                    judged.push((change, true));
                }
            }
        }
        judged.retain(|(_, is_hidden)| may_be_renamed || !is_hidden);
        judged.sort_unstable_by(|(left, _), (right, _)| left.path.cmp(&right.path));
        changes.pair_renames(context, judged, similar)?;

        if changes.files.is_empty() && has_unselected {
            let note = "glob selected no changed file. Check it: *.py matches at any depth, but src/*.py only directly in src.";
            changes.notes.push(("glob", note.to_owned()));
        }
        let conflicts = old.map_or(Vec::new(), |old| old.conflicts);
        changes.note_conflicts(if new.conflicts.is_empty() { conflicts } else { new.conflicts }, visible, selector)?;
        Ok(changes)
    }

    fn pair_renames(&mut self, context: &Context<'_>, judged: Vec<(Change, bool)>, similar: Similar) -> Result<()> {
        let (changes, mut is_left_out): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
        let pairs;
        (pairs, self.has_similar) = find_renames(context, &changes, similar)?;
        if !self.has_similar {
            let note = "Time ran short, so a file that moved and changed shows as deleted and added. Give a path.";
            self.notes.push(("time", note.to_owned()));
        }
        let file = |Change { path, old, new }| ChangedFile { path, old_path: None, old, new };
        self.files = changes.into_iter().map(file).collect();
        for (from, to) in pairs {
            if is_left_out[from] || is_left_out[to] {
                // All empty files are alike, so such a pair says nothing of where one came from.
                let id = self.files[to].new.map(|entry| entry.id);
                if id.map(|id| context.history.blob(id)).transpose()?.is_some_and(|blob| blob.size() == Some(0)) {
                    continue;
                }
                is_left_out[to] = true;
            }
            is_left_out[from] = true;
            (self.files[to].old_path, self.files[to].old) =
                (Some(std::mem::take(&mut self.files[from].path)), self.files[from].old);
        }
        let mut is_left_out = is_left_out.into_iter();
        self.files.retain(|_| is_left_out.next() == Some(false));
        Ok(())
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

fn trees(context: &Context<'_>, sides: &Sides, within: &str) -> Result<(Option<Uncommitted>, Uncommitted)> {
    let old = sides.old.as_ref().map(|old| State::of(old).tree(context.history, within)).transpose()?;
    Ok((old, State::of(&sides.new).tree(context.history, within)?))
}

fn is_one_sided(change: &Change) -> bool {
    change.old.is_none() || change.new.is_none()
}
