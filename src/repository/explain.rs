//! The errors for a path that leads to no file, with what the caller may have meant.

use repo_reader_source::{EntryKind, TreeEntry, join, split};

use super::exclusions::Exclusions;
use super::path::components;
use super::resolve::{Found, Target};
use super::view::View;
use crate::error::{Code, Error, Result, shorten};
use crate::near::nearest;
use crate::text::TextFile;

const NEAR_PATHS: usize = 3;
const DIRECTORY_ENTRIES: usize = 20;
/// A suggestion is no use cut short, so a longer one is left out.
const SUGGESTION_BYTES: usize = 400;
const GITMODULES_BYTES: u64 = 1 << 20;

impl View {
    /// Why a path that led to no file cannot be read.
    pub fn explain(&self, target: &Target, rules: &Exclusions) -> Error {
        match &target.found {
            Found::Directory => self.is_directory(target, rules),
            Found::Submodule { path, commit } => self.in_submodule(path, commit, rules),
            Found::File(_) | Found::Missing => self.not_found(target, rules),
        }
    }

    /// Whether an entry may be named to the caller: no rule covers it, or where it leads.
    pub fn shows(&self, path: &str, kind: EntryKind, rules: &Exclusions) -> Result<bool> {
        if kind != EntryKind::Symlink {
            return Ok(!rules.covers(path, kind != EntryKind::File));
        }
        match self.resolve_exactly(&[path], Some(rules)).remove(0) {
            Err(error) if error.code == Code::Excluded => Ok(false),
            Err(error) if error.code.is_about_source() || error.code == Code::Deferred => Err(error),
            _ => Ok(true),
        }
    }

    fn is_directory(&self, target: &Target, rules: &Exclusions) -> Error {
        let children = self.children(&target.path).unwrap_or_default();
        let mut entries: Vec<_> =
            children.iter().map(|child| TreeEntry { path: child.name.clone(), kind: child.kind }).collect();
        entries.sort_by_cached_key(TreeEntry::key);
        let shown = |entry: &&TreeEntry| {
            !rules.covers(&join(&target.asked, &entry.path), entry.kind == EntryKind::Directory)
                && self.shows(&join(&target.path, &entry.path), entry.kind, rules).unwrap_or(false)
        };
        let mut names: Vec<_> =
            entries.iter().filter(shown).take(DIRECTORY_ENTRIES + 1).map(|entry| shorten(&entry.key(), 100)).collect();
        if let Some(past_the_last) = names.get_mut(DIRECTORY_ENTRIES) {
            "…".clone_into(past_the_last);
        }
        let holds = if names.is_empty() { String::new() } else { format!(" It holds: {}", names.join(", ")) };
        Code::IsDirectory.error(format!("This is a directory. Ask for a file in it.{holds}"))
    }

    fn not_found(&self, target: &Target, rules: &Exclusions) -> Error {
        let wanted: Vec<_> = components(&target.path).collect();
        let mut near = Vec::new();
        self.find_near("", &wanted, &mut 16, &mut near);
        let mut elsewhere = self.snapshot.paths_named(split(&target.path).1).unwrap_or_default();
        let shared_names = |path: &String| components(path).filter(|name| wanted.contains(name)).count();
        elsewhere.sort_unstable();
        elsewhere.sort_by_cached_key(|path| usize::MAX - shared_names(path));
        near.extend(elsewhere);

        let mut suggested: Vec<String> = Vec::new();
        for path in near {
            // Each is treated as a symlink, since a source does not say which of them are.
            if suggested.len() < NEAR_PATHS
                && path.len() <= SUGGESTION_BYTES
                && path != target.path
                && !suggested.contains(&path)
                && self.shows(&path, EntryKind::Symlink, rules).unwrap_or(false)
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
    fn find_near(&self, directory: &str, wanted: &[&str], listings_left: &mut u32, found: &mut Vec<String>) {
        let Some((name, rest)) = wanted.split_first().filter(|_| *listings_left > 0) else { return };
        *listings_left -= 1;
        let children = self.children(directory).unwrap_or_default();
        let names = children.iter().filter(|child| rest.is_empty() || child.kind == EntryKind::Directory);
        let mut near = nearest(name, names.map(|child| child.name.as_str()));
        if near.contains(name) {
            near = vec![name];
        }
        for path in near.into_iter().take(2 * NEAR_PATHS).map(|name| join(directory, name)) {
            if rest.is_empty() { found.push(path) } else { self.find_near(&path, rest, listings_left, found) }
        }
    }

    fn in_submodule(&self, path: &str, commit: &str, rules: &Exclusions) -> Error {
        let gitmodules =
            self.resolve_exactly(&[".gitmodules"], Some(rules)).remove(0).and_then(|target| match target.found {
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
