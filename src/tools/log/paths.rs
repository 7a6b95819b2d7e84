//! The paths of a log as git knows them, and what to say if they may not be the ones that were meant.

use crate::error::{Code, Result, shorten};
use crate::repository::{FilteredView, Found, Target, split_lines};
use crate::tools::revisions::link;
use crate::tools::scope::has_wildcard;
use crate::tools::tool::Host;

/// What a log follows.
pub enum Subject {
    /// With none, every commit counts.
    Paths(Vec<Located>),
    Lines,
}

impl Subject {
    /// A path such as `main.rs:40-60` asks for lines.
    pub fn of(files: &FilteredView, asked: &[String], host: Host<'_>) -> Result<Self> {
        let located = asked.iter().map(|path| Located::find(files, path, host)).collect::<Result<Vec<_>>>()?;
        Ok(if located.iter().any(Located::has_lines) { Self::Lines } else { Self::Paths(located) })
    }

    pub fn paths(&self) -> &[Located] {
        if let Self::Paths(located) = self { located } else { &[] }
    }
}

pub struct Located {
    /// For a symlink this is the link itself.
    pub path: String,
    /// Where reading it leads, unless that is out of the project or round a loop.
    followed: Option<Target>,
}

impl Located {
    /// A path that is missing may have been deleted, so it is no error.
    fn find(files: &FilteredView, asked: &str, host: Host<'_>) -> Result<Self> {
        let target = match (files.resolve(&[asked]).remove(0), link::own_path(files, asked)) {
            (Err(error), _) if error.code == Code::Excluded || error.ends_call() => return Err(error),
            (followed, Some(path)) => return Ok(Self { path, followed: followed.ok() }),
            (target, None) => target?,
        };
        let path = match &target.found {
            Found::Submodule { path, .. } if *path != target.path => {
                return Err(files.explain(&target, host.running_short));
            }
            Found::Missing => target.asked.clone(),
            _ => target.path.clone(),
        };
        Ok(Self { path, followed: Some(target) })
    }

    /// Whether it is no file's name, but one followed by lines, as in `main.rs:40-60`.
    fn has_lines(&self) -> bool {
        self.is_missing() && split_lines(&self.path).is_some()
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.followed, Some(Target { found: Found::Missing, .. }))
    }

    pub fn symlink_note(&self) -> Option<String> {
        let target = self.followed.as_ref().filter(|target| target.path != self.path && !self.is_missing())?;
        Some(format!("This is the log of the symlink itself. It leads to '{}'.", shorten(&target.path, 200)))
    }

    /// Why the log may be empty. `is_whole` says that nothing but the path limits it.
    pub fn empty_note(&self, files: &FilteredView, is_whole: bool, host: Host<'_>) -> Option<String> {
        let hidden_link = "No commit here changed path, or it is or was a symlink that may name an excluded path.";
        let Some(target) = &self.followed else { return Some(hidden_link.to_owned()) };
        match target.found {
            Found::Missing if has_wildcard(&target.asked) => {
                Some("No commit here changed path. It takes no wildcards: give files or directories.".to_owned())
            }
            Found::Missing => {
                let lead = if is_whole { "No commit here changed path." } else { "path is not in ref." };
                Some(format!("{lead} {}", files.explain(target, host.running_short).message))
            }
            Found::File(_) if is_whole => Some(hidden_link.to_owned()),
            _ => None,
        }
    }
}
