//! The ignore rules that git keeps outside a working tree.

use std::path::{Path, PathBuf};
use std::{env, fs};

use repo_reader_source::checkout::Ignored;

use super::git::Git;

/// The user's `core.excludesFile`, then the repository's `info/exclude`.
pub fn outside_the_tree(git: &Git, top: &Path) -> Ignored {
    let mut permissions = gix::open::Permissions::all();
    permissions.config.git_binary = false;
    let options = gix::open::Options::default().permissions(permissions).with_trust(gix::sec::Trust::Full);
    let configured = gix::open_opts(git.repository().git_dir(), options.open_path_as_is(true)).ok();
    let config = configured.as_ref().map(gix::Repository::config_snapshot);
    let home = env::home_dir().unwrap_or_default();
    let users = match config.as_ref().and_then(|config| config.string("core.excludesFile")).map(|path| path.to_string())
    {
        Some(path) => path.strip_prefix("~/").map_or_else(|| top.join(&path), |rest| home.join(rest)),
        None => env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from).join("git/ignore"),
    };
    let folds = config.and_then(|config| config.boolean("core.ignoreCase")) == Some(true);
    let start = if folds { Ignored::folding_case() } else { Ignored::default() };
    let files = [users, git.common_directory().join("info/exclude")].into_iter().filter(|path| path.is_file());
    files.filter_map(|path| fs::read(path).ok()).fold(start, |outer, lines| outer.with("", &lines))
}
