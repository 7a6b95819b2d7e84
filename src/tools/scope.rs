//! The entries that a listing or search covers: one ref, below one path, by a glob, less exclusions.

use std::rc::Rc;

use repo_reader_source::{EntryKind, TreeEntry, Walk, split};

use super::paging::Cursor;
use super::tool::Host;
use crate::error::{Code, Result, echo};
use crate::repository::{Exclusions, Found, Glob, Pasted, Repository, View};
use crate::request::{Field, PATH_NAMES, STRING, text};
use crate::settings::Settings;

pub const PATH: Field<Option<String>> = text("A directory or file. Default: the top.").mistaken_for(PATH_NAMES);
pub const GLOB: Field<Option<String>> =
    Field::new(STRING, "Only paths that match, in gitignore syntax: *.py matches at any depth. ! inverts.", |given| {
        given.lines()
    })
    .mistaken_for("pattern include filter");

/// Each costs a match against every path.
const MAX_GLOBS: usize = 32;

/// The fields of a request that choose its scope.
pub struct Selection {
    pub project_path: Option<String>,
    pub r#ref: Option<String>,
    pub path: Option<String>,
    pub glob: Option<String>,
}

pub struct Scope {
    pub view: Rc<View>,
    pub git_ref: String,
    rules: Exclusions,
    directory: String,
    /// Where the directory was asked for, if a symlink led from there.
    alias: Option<String>,
    /// Set when the path names a file.
    only: Option<String>,
    globs: Vec<Glob>,
    _repository: Repository,
}

impl Scope {
    pub fn open(host: Host<'_>, selection: Selection, settings: &Settings) -> Result<Self> {
        let Selection { project_path: mut project, r#ref: mut git_ref, mut path, glob } = selection;
        for (name, value) in [("ref", &git_ref), ("path", &path), ("glob", &glob)] {
            settings.limits.check_length(name, value.as_deref())?;
        }
        let globs = glob.map(|glob| parse_globs(&glob)).transpose()?.unwrap_or_default();
        let in_path = Pasted::from_path(host.source, path.as_deref().unwrap_or_default())?;
        path.take_if(|_| in_path.is_some());
        if let Some(Pasted { location, .. }) =
            in_path.map_or_else(|| Pasted::from_project(host.source, project.as_deref()), |url| Ok(Some(url)))?
        {
            (project, git_ref, path) = (Some(location.project), git_ref.or(location.git_ref), path.or(location.path));
        }

        let project = project.or_else(|| Repository::holding(host.source, path.as_deref()?));
        let mut repository = Repository::open(host.source, project.as_deref())?;
        let view = repository.view(git_ref.as_deref())?;
        let (default_ref, rules) = repository.exclusions(settings);
        let rules = rules?;
        let target = view.resolve(&[path.as_deref().unwrap_or_default()], &rules).remove(0)?;
        let (directory, only) = match &target.found {
            Found::Directory => (target.path.clone(), None),
            Found::File(_) => (split(&target.path).0.to_owned(), Some(target.path.clone())),
            Found::Submodule { .. } | Found::Missing => return Err(view.explain(&target, &rules)),
        };
        let alias = (target.via_symlink && only.is_none()).then_some(target.asked);
        let git_ref = git_ref.unwrap_or(default_ref);
        Ok(Self { view, git_ref, rules, directory, alias, only, globs, _repository: repository })
    }

    pub fn is_one_file(&self) -> bool {
        self.only.is_some()
    }

    pub fn has_glob(&self) -> bool {
        !self.globs.is_empty()
    }

    pub fn entries(&self, depth: Option<u32>, from: &Cursor) -> Result<Entries<'_>> {
        let mut entries = Entries { scope: self, walk: None, batch: Vec::new().into_iter().enumerate(), index: 0 };
        match &self.only {
            // Named outright, a file counts even where git ignores it.
            Some(path) if *path >= from.key => {
                entries.batch = vec![TreeEntry { path: path.clone(), kind: EntryKind::File }].into_iter().enumerate();
            }
            Some(_) => {}
            None => entries.walk = Some(self.view.snapshot.walk(&self.directory, depth, &from.key)?),
        }
        Ok(entries)
    }

    /// Whether the caller asked for this entry, and may see it.
    pub fn admits(&self, entry: &TreeEntry) -> Result<bool> {
        let is_directory = matches!(entry.kind, EntryKind::Directory | EntryKind::Submodule);
        let below = entry.path.get(self.directory.len()..).unwrap_or_default().trim_start_matches('/');
        // `src/*.rs` is read from the top or from the directory asked for, whichever matches.
        let covers = |glob: &&Glob| {
            glob.covers(&entry.path, is_directory)
                || (below.len() < entry.path.len() && glob.covers(below, is_directory))
        };
        let wanted = self
            .globs
            .iter()
            .rfind(covers)
            .map_or(self.globs.iter().all(Glob::is_negative), |glob| !glob.is_negative());
        let hidden_by_alias =
            || self.alias.as_ref().is_some_and(|alias| self.rules.covers(&format!("{alias}/{below}"), is_directory));
        Ok(wanted && !hidden_by_alias() && self.view.shows(&entry.path, entry.kind, &self.rules)?)
    }

    fn only_size(&self) -> Option<u64> {
        self.view.snapshot.open(&[self.only.clone()?]).pop()?.into_file().ok()?.size()
    }
}

fn parse_globs(text: &str) -> Result<Vec<Glob>> {
    match Glob::parse_typed(text, &[], MAX_GLOBS) {
        None => Code::InvalidRequest.fail(format!("glob stands for more than {MAX_GLOBS} patterns. Give fewer.")),
        Some(globs) if globs.is_empty() => {
            Code::InvalidRequest.fail(format!("glob '{}' holds no pattern. Write a leading # as \\#.", echo(text)))
        }
        Some(globs) => Ok(globs),
    }
}

/// A walk's entries one by one, before [`Scope::admits`] has judged them.
pub struct Entries<'a> {
    scope: &'a Scope,
    walk: Option<Box<dyn Walk>>,
    batch: std::iter::Enumerate<std::vec::IntoIter<TreeEntry>>,
    index: usize,
}

impl Entries<'_> {
    pub fn next(&mut self) -> Result<Option<TreeEntry>> {
        if let (0, Some(walk)) = (self.batch.len(), &mut self.walk) {
            self.batch = walk.next_entries()?.into_iter().enumerate();
        }
        let Some((index, entry)) = self.batch.next() else { return Ok(None) };
        self.index = index;
        Ok(Some(entry))
    }

    /// The size of the file that `next` gave last.
    pub fn size(&self) -> Option<u64> {
        self.walk.as_ref().map_or_else(|| self.scope.only_size(), |walk| walk.size(self.index as u32))
    }
}
