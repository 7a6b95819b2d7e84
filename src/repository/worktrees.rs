//! Keeps the working trees of one repository apart, since each has its own `HEAD`, index and files.

use repo_reader_source::history::INDEX;
use repo_reader_source::{Project, join};

use super::filtered::FilteredView;
use super::path;
use super::resolve::Guard;
use super::rules::{as_exclusion, excluded};
use crate::error::{Code, Result, shorten};

/// The project that a linked worktree lies in. Serving the worktree by itself must not lift that project's rules.
pub struct Enclosing {
    files: FilteredView,
    /// The worktree's path in it.
    directory: String,
    /// Declared last, since a project must outlive its snapshots.
    _project: Box<dyn Project>,
}

impl Enclosing {
    /// `files` is the default view of `project`, and `directories` are the worktree's.
    pub fn new(files: FilteredView, project: Box<dyn Project>, directories: &[String]) -> Result<Self> {
        let directory = directories.iter().find_map(|own| path::inside(own, &files.view.directories));
        let directory = directory.ok_or_else(excluded)?.trim_matches('/').to_owned();
        let enclosing = Self { files, directory, _project: project };
        enclosing.files.rules.check(&enclosing.directory, true)?;
        Ok(enclosing)
    }

    fn path_of(&self, asked: &str) -> String {
        join(&self.directory, asked).trim_end_matches('/').to_owned()
    }
}

impl Guard for Enclosing {
    fn check(&self, asked: &str, is_directory: bool) -> Result<()> {
        self.files.rules.check(&self.path_of(asked), is_directory).map_err(as_exclusion)
    }

    fn check_inside(&self, asked: &str) -> Result<()> {
        self.files.rules.check_inside(&self.path_of(asked)).map_err(as_exclusion)
    }

    fn may_cover_an_alias(&self, asked: &str) -> bool {
        self.files.rules.may_cover_an_alias(&self.path_of(asked))
    }
}

/// Refuses a path that is in one of the `others`, where this project would answer for the wrong one. The files of
/// a worktree inside the project can be read like any others, and a branch or a commit is the same in both.
pub fn check_path(asked: &str, git_ref: Option<&str>, own: &[String], others: &[String]) -> Result<()> {
    let differs_between_worktrees =
        git_ref.is_some_and(|name| name == INDEX || name.starts_with('@') || name.starts_with("HEAD"));
    let in_project = path::inside(asked, own);
    for other in others {
        let is_in_other = match path::inside(other, own) {
            Some(nested) => {
                let is_within = |path: &String| path::is_within(path, nested.trim_matches('/'));
                differs_between_worktrees && path::candidates(asked, own).iter().flatten().any(is_within)
            }
            None => in_project.is_none() && path::is_within(asked, other),
        };
        if is_in_other {
            let unless = if in_project.is_none() && asked.starts_with(other) {
                ", once the operator has made it a root"
            } else {
                ""
            };
            return Code::InvalidPath.fail(format!(
                "This path is in {}, another worktree of the repository, with its own files and HEAD. Give that as \
                 project_path{unless}.",
                shorten(other, 400)
            ));
        }
    }
    Ok(())
}
