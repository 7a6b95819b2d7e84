//! Which files of a working tree git ignores.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;

use super::git::Git;

/// The ignore files that bear on one directory, the nearest first.
#[derive(Clone, Default)]
pub struct Ignored(Option<Arc<Layer>>);

struct Layer {
    patterns: Vec<Pattern>,
    /// How much of a path from the top is the directory that the patterns are relative to.
    base_length: usize,
    case: Case,
    outer: Ignored,
}

impl Ignored {
    /// The user's `core.excludesFile`, then the repository's `info/exclude`.
    pub fn outside_the_tree(git: &Git) -> Self {
        let mut permissions = gix::open::Permissions::all();
        permissions.config.git_binary = false;
        let options = gix::open::Options::default().permissions(permissions).with_trust(gix::sec::Trust::Full);
        let configured = gix::open_opts(git.repository().git_dir(), options.open_path_as_is(true)).ok();
        let config = configured.as_ref().map(gix::Repository::config_snapshot);
        let home = env::home_dir().unwrap_or_default();
        let users =
            match config.as_ref().and_then(|config| config.string("core.excludesFile")).map(|path| path.to_string()) {
                Some(path) => path.strip_prefix("~/").map_or_else(|| PathBuf::from(&path), |rest| home.join(rest)),
                None => env::var_os("XDG_CONFIG_HOME")
                    .map_or_else(|| home.join(".config"), PathBuf::from)
                    .join("git/ignore"),
            };
        let folds = config.and_then(|config| config.boolean("core.ignoreCase")) == Some(true);
        let case = if folds { Case::Fold } else { Case::Sensitive };
        let start = Self(Some(Arc::new(Layer { patterns: Vec::new(), base_length: 0, case, outer: Self::default() })));
        let files = [users, git.common_directory().join("info/exclude")].into_iter().filter(|path| path.is_file());
        files.filter_map(|path| fs::read(path).ok()).fold(start, |outer, lines| outer.with("", &lines))
    }

    /// Adds the `.gitignore` of `directory`.
    pub fn with(&self, directory: &str, lines: &[u8]) -> Self {
        Self(Some(Arc::new(Layer {
            patterns: gix::ignore::parse(lines, false).map(|(pattern, ..)| pattern).collect(),
            base_length: directory.len() + usize::from(!directory.is_empty()),
            case: self.0.as_ref().map_or(Case::Sensitive, |layer| layer.case),
            outer: self.clone(),
        })))
    }

    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let mut layers = std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref());
        let verdict = layers.find_map(|layer| {
            let path = &path[layer.base_length..];
            let name_start = path.rfind('/').map(|slash| slash + 1);
            layer.patterns.iter().rfind(|pattern| {
                pattern.matches_repo_relative_path(
                    path.into(),
                    name_start,
                    Some(is_directory),
                    layer.case,
                    Mode::NO_MATCH_SLASH_LITERAL,
                )
            })
        });
        verdict.is_some_and(|pattern| !pattern.is_negative())
    }
}
