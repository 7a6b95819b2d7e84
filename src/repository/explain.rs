//! The errors for a path that leads to no file, with what the caller may have meant.

use std::rc::Rc;

use repo_reader_source::{Child, EntryKind, TreeEntry, join, split};

use super::filtered::FilteredView;
use super::path::components;
use super::resolve::{Found, Guard, Target};
use crate::error::{Code, Error, shorten};
use crate::near::nearest;
use crate::text::TextFile;

const NEAR_PATHS: usize = 3;
/// The most directories that are listed to find near paths for one.
const NEAR_LISTINGS: usize = 16;
/// The most names that one call looks through for suggestions. It takes a fraction of a second.
const MAX_NAMES_TRIED: usize = 200_000;
const DIRECTORY_ENTRIES: usize = 20;
/// A suggestion is no use cut short, so a longer one is left out.
const SUGGESTION_BYTES: usize = 400;
const GITMODULES_BYTES: u64 = 1 << 20;

impl FilteredView {
    /// Why a path that led to no file cannot be read. Suggestions stop when they have had their
    /// share of work, or the call is `running_short`.
    pub fn explain(&self, target: &Target, running_short: &dyn Fn() -> bool) -> Error {
        let must_stop = &|| self.names_tried.get() > MAX_NAMES_TRIED || running_short();
        match &target.found {
            Found::Directory => self.is_directory(target, must_stop),
            Found::Submodule { path, commit } => self.in_submodule(path, commit),
            Found::File(_) | Found::Missing => self.not_found(target, must_stop),
        }
    }

    fn children(&self, directory: &str) -> Rc<[Child]> {
        let children = self.view.children(directory).unwrap_or_default();
        self.names_tried.update(|tried| tried + children.len());
        children
    }

    fn is_directory(&self, target: &Target, must_stop: &dyn Fn() -> bool) -> Error {
        let children = if must_stop() { Default::default() } else { self.children(&target.path) };
        let mut entries: Vec<_> =
            children.iter().map(|child| TreeEntry::new(join(&target.path, &child.name), child.kind)).collect();
        entries.sort_by_cached_key(TreeEntry::key);
        let first_directories =
            entries.iter().take(DIRECTORY_ENTRIES + 1).filter(|entry| entry.kind == EntryKind::Directory);
        self.rules.prefetch(&mut first_directories.map(|entry| entry.path.as_str()));

        let mut names = Vec::new();
        for TreeEntry { path, kind, .. } in &entries {
            let name = TreeEntry::new(split(path).1.to_owned(), *kind);
            let as_asked = || self.rules.check(&join(&target.asked, &name.path), *kind == EntryKind::Directory).is_ok();
            match self.shows(path, *kind).map(|shows| shows && as_asked()) {
                Ok(false) => {}
                Ok(true) if names.len() < DIRECTORY_ENTRIES => names.push(shorten(&name.key(), 100)),
                _ => {
                    names.push("…".to_owned());
                    break;
                }
            }
        }
        let holds = if names.is_empty() { String::new() } else { format!(" It holds: {}", names.join(", ")) };
        Code::IsDirectory.error(format!("This is a directory. Ask for a file in it.{holds}"))
    }

    fn not_found(&self, target: &Target, must_stop: &dyn Fn() -> bool) -> Error {
        let wanted: Vec<_> = components(&target.path).collect();
        let (mut near, mut listings) = (Vec::new(), 0..NEAR_LISTINGS);
        self.find_near("", &wanted, &mut || listings.next().is_some() && !must_stop(), &mut near);
        if !must_stop() {
            let mut elsewhere = self.view.snapshot.paths_named(split(&target.path).1).unwrap_or_default();
            let shared_names = |path: &String| components(path).filter(|name| wanted.contains(name)).count();
            elsewhere.sort_unstable();
            elsewhere.sort_by_cached_key(|path| usize::MAX - shared_names(path));
            near.extend(elsewhere);
        }

        let mut suggested: Vec<String> = Vec::new();
        for path in near.into_iter().take_while(|_| !must_stop()) {
            // Each is treated as a symlink, since a source does not say which of them are.
            if suggested.len() < NEAR_PATHS
                && path.len() <= SUGGESTION_BYTES
                && path != target.path
                && !suggested.contains(&path)
                && self.shows(&path, EntryKind::Symlink).unwrap_or(false)
            {
                suggested.push(path);
            }
        }
        let cause =
            if target.via_symlink { "A symlink on this path leads to no file." } else { "No file has this path." };
        Code::NotFound.error(match suggested.as_slice() {
            [] => format!("{cause} Check path and ref, or ask for the directory to see what it holds."),
            _ => format!("{cause} Near paths: {}", suggested.join(", ")),
        })
    }

    /// Goes down `wanted`, trying near names wherever the exact one is not there.
    fn find_near(&self, directory: &str, wanted: &[&str], may_list: &mut dyn FnMut() -> bool, found: &mut Vec<String>) {
        let Some((name, rest)) = wanted.split_first().filter(|_| may_list()) else { return };
        let children = self.children(directory);
        let names = children.iter().filter(|child| rest.is_empty() || child.kind == EntryKind::Directory);
        let mut near = nearest(name, names.map(|child| child.name.as_str()));
        if near.contains(name) {
            near = vec![name];
        }
        for path in near.into_iter().take(2 * NEAR_PATHS).map(|name| join(directory, name)) {
            if rest.is_empty() { found.push(path) } else { self.find_near(&path, rest, may_list, found) }
        }
    }

    fn in_submodule(&self, path: &str, commit: &str) -> Error {
        let gitmodules = self.view.resolve_one(".gitmodules", &self.rules).and_then(|target| match target.found {
            Found::File(file) => TextFile::open(file, GITMODULES_BYTES)?.into_string(),
            _ => Ok(String::new()),
        });
        let url = submodule_url(&gitmodules.unwrap_or_default(), path).map(without_credentials);
        let origin = url.map_or(String::new(), |url| format!(" of {}", shorten(&url, SUGGESTION_BYTES)));
        let (path, commit) = (shorten(path, SUGGESTION_BYTES), shorten(commit, 64));
        Code::Submodule
            .error(format!("{path} is a submodule at commit {commit}{origin}. Read that project at that ref."))
    }
}

fn submodule_url<'a>(gitmodules: &'a str, path: &str) -> Option<&'a str> {
    let (mut is_wanted, mut url) = (false, None);
    for line in gitmodules.lines().map(str::trim) {
        match line.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches('"'))) {
            _ if line.starts_with('[') => (is_wanted, url) = (false, None),
            Some((key, value)) if key.eq_ignore_ascii_case("path") => is_wanted = value.trim_end_matches('/') == path,
            Some((key, value)) if key.eq_ignore_ascii_case("url") => url = Some(value),
            _ => {}
        }
        if is_wanted && url.is_some() {
            return url;
        }
    }
    None
}

/// Drops the user, password and query, any of which may be a token.
fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |colon| colon + 3));
    let place = match rest.rsplit_once('@') {
        Some((user, place)) if user != "git" => place,
        _ => rest,
    };
    [scheme, place.split(['?', '#']).next().unwrap_or(place)].concat()
}
