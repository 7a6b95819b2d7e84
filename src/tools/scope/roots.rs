//! From a request's project, ref, paths and glob to the places where its walks start.

use std::rc::Rc;

use repo_reader_source::{File, Source, WORKTREE, split};

use crate::error::{Code, Error, Result, echo};
use crate::repository::{FilteredView, Found, Globs, Pasted, Repository, Target};
use crate::request::{Field, PATH_NAMES, STRING};
use crate::settings::Settings;
use crate::tools::tool::Host;

pub const PATH: Field<Vec<String>> =
    Field::new(STRING, "A directory or file, or a JSON list of them. Default: the top.", |given| given.texts())
        .mistaken_for(PATH_NAMES);
pub const GLOB: Field<Option<String>> =
    Field::new(STRING, "Only paths that match, in gitignore syntax: *.py matches at any depth. ! inverts.", |given| {
        given.lines()
    })
    .mistaken_for("pattern include filter");

/// The fields of a request that choose its scope.
pub struct Selection {
    pub project_path: Option<String>,
    pub r#ref: Option<String>,
    pub path: Vec<String>,
    pub glob: Option<String>,
}

pub struct Scope {
    pub files: Rc<FilteredView>,
    /// The ref as asked for, or else the name of what is read.
    pub git_ref: String,
    /// In git order.
    pub roots: Vec<Root>,
    pub globs: Globs,
    /// Declared last, since a project must outlive its snapshots.
    _repository: Option<Repository>,
}

/// One of the paths asked for.
pub struct Root {
    /// The directory, or the one that holds the file.
    pub directory: String,
    pub file: Option<String>,
    /// Where the directory was asked for, if a symlink led from there.
    pub alias: Option<String>,
}

impl Root {
    fn of_directory(target: Target) -> Self {
        Self { directory: target.path, file: None, alias: target.via_symlink.then_some(target.asked) }
    }

    /// No entry that it covers sorts before this.
    pub fn first_key(&self) -> String {
        let slash = if self.directory.is_empty() { "" } else { "/" };
        self.file.clone().unwrap_or_else(|| format!("{}{slash}", self.directory))
    }

    /// An entry's path from the directory.
    pub fn below<'a>(&self, path: &'a str) -> &'a str {
        path.get(self.directory.len()..).unwrap_or_default().trim_start_matches('/')
    }
}

impl Selection {
    /// Opens the project, and gives the selection back with any pasted URL taken apart. `default_ref` is what the
    /// tool reads if the request has no ref.
    pub fn open(self, source: &dyn Source, settings: &Settings, default_ref: &str) -> Result<(Repository, Self)> {
        self.check(settings)?;
        let located = self.locate(source)?;
        let holding = || located.path.iter().chain(&located.glob).find_map(|path| Repository::holding(source, path));
        let repository = Repository::open(source, located.project_path.clone().or_else(holding).as_deref(), settings)?;
        let git_ref = located.r#ref.as_deref().filter(|name| *name != WORKTREE).unwrap_or(default_ref);
        located.path.iter().chain(&located.glob).try_for_each(|path| repository.check_worktree(path, Some(git_ref)))?;
        Ok((repository, located))
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        let (count, limit) = (self.path.len(), settings.limits.files);
        if count > limit {
            return Code::LimitExceeded.fail(format!(
                "path has {count} entries, over the limit of {limit}. Give their directory, or a glob."
            ));
        }
        let paths = self.path.iter().map(|path| ("path", Some(path.as_str())));
        let mut values = [("ref", self.r#ref.as_deref()), ("glob", self.glob.as_deref())].into_iter().chain(paths);
        values.try_for_each(|(name, value)| settings.limits.check_length(name, value))
    }

    /// Takes apart any pasted URLs. One in `path` beats one in `project_path`.
    fn locate(mut self, source: &dyn Source) -> Result<Self> {
        let mut place = None;
        for path in &mut self.path {
            let Some(Pasted { location, .. }) = Pasted::from_path(source, path)? else { continue };
            *path = location.path.unwrap_or_default();
            let named = (location.project, location.git_ref);
            if *place.get_or_insert_with(|| named.clone()) != named {
                return Code::InvalidRequest.fail("The URLs in path differ in project or ref. Make a call for each.");
            }
        }
        if place.is_none()
            && let Some(Pasted { location, .. }) = Pasted::from_project(source, self.project_path.as_deref())?
        {
            self.path.extend(location.path.filter(|_| self.path.is_empty()));
            place = Some((location.project, location.git_ref));
        }
        if let Some((project, git_ref)) = place {
            (self.project_path, self.r#ref) = (Some(project), self.r#ref.or(git_ref));
        }
        Ok(self)
    }
}

pub fn has_wildcard(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Why `path` selects nothing, for a tool that also has `glob`.
pub fn no_such_path(files: &FilteredView, target: &Target, running_short: &dyn Fn() -> bool) -> Error {
    match target.found {
        Found::Missing if has_wildcard(&target.asked) => {
            Code::NotFound.error("No file has this path, and path takes no wildcards. Give the pattern as glob.")
        }
        _ => files.explain(target, running_short),
    }
}

impl Scope {
    pub fn open(host: Host<'_>, selection: Selection, settings: &Settings) -> Result<Self> {
        let (mut repository, Selection { r#ref, path: paths, glob, .. }) =
            selection.open(host.source, settings, WORKTREE)?;
        let globs = Globs::parse(glob.as_deref(), repository.directories())?;
        let view = repository.view(r#ref.as_deref())?;
        let (default_ref, policy) = repository.policy(settings);
        let files = policy?.apply(view);

        let paths: Vec<_> = if paths.is_empty() { vec![""] } else { paths.iter().map(String::as_str).collect() };
        let mut roots = Vec::new();
        for (asked, target) in paths.iter().zip(files.resolve(&paths)) {
            let root = target.and_then(|target| match target.found {
                Found::Directory => Ok(Root::of_directory(target)),
                Found::File(_) => {
                    Ok(Root { directory: split(&target.path).0.to_owned(), file: Some(target.path), alias: None })
                }
                Found::Submodule { .. } | Found::Missing => Err(no_such_path(&files, &target, host.running_short)),
            });
            roots.push(root.map_err(|error| match paths.len() {
                1 => error,
                _ => error.code.error(format!("'{}' in path: {}", echo(asked), error.message)),
            })?);
        }
        roots.sort_by_cached_key(Root::first_key);
        Ok(Self {
            files: files.into(),
            git_ref: r#ref.unwrap_or(default_ref),
            roots,
            globs,
            _repository: Some(repository),
        })
    }

    /// Whether the request's `path` names this very file.
    pub fn names_file(&self, path: &str) -> bool {
        self.roots.iter().any(|root| root.file.as_deref() == Some(path))
    }

    /// Opens a file that a scan gave, out of its turn.
    pub fn open_file(&self, path: &str) -> Result<Box<dyn File>> {
        Ok(self.files.view.open(&[path.to_owned()]).remove(0).into_file()?)
    }

    /// All below one directory of a project that the caller keeps open.
    pub fn below(files: Rc<FilteredView>, directory: Target) -> Result<Self> {
        let (roots, git_ref) = (vec![Root::of_directory(directory)], files.view.snapshot.name());
        Ok(Self { files, git_ref, roots, globs: Globs::parse(None, &[])?, _repository: None })
    }
}
