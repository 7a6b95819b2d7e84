//! What a path in a request may mean.

pub use repo_reader_source::lines::split_lines;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Code, Error, Result};

pub fn escape_error() -> Error {
    Code::InvalidPath.error("The path leads out of the repository. Give a path inside it, relative to its top.")
}

/// The paths that `asked` may mean, to be tried in order until one exists.
pub fn candidates(asked: &str, directories: &[String]) -> Vec<Result<String>> {
    if asked.contains('\0') {
        return vec![Code::InvalidPath.fail("A path cannot hold a NUL character. Take it out.")];
    }
    let mut spellings = vec![asked.to_owned()];
    if asked.contains('\\') {
        spellings.push(asked.replace('\\', "/"));
    }
    if !asked.is_ascii() {
        let other_forms = |spelling: &String| [spelling.nfc().collect::<String>(), spelling.nfd().collect()];
        spellings.extend(spellings.iter().flat_map(other_forms).collect::<Vec<_>>());
    }
    let mut candidates = Vec::new();
    for spelling in &spellings {
        for candidate in inside(spelling, directories).into_iter().chain([spelling.as_str()]).map(normalise) {
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
    }
    candidates
}

/// The rest of an absolute path that starts with one of `directories`.
pub fn inside<'a>(absolute: &'a str, directories: &[String]) -> Option<&'a str> {
    let below = |directory: &String| absolute.strip_prefix(directory.trim_end_matches('/'));
    directories.iter().filter_map(below).find(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether `path` is `directory` or lies below it.
pub fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| directory.is_empty() || rest.is_empty() || rest.starts_with('/'))
}

pub fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

fn normalise(path: &str) -> Result<String> {
    let mut names = Vec::new();
    for name in components(path) {
        if name == ".." {
            names.pop().ok_or_else(escape_error)?;
        } else {
            names.push(name);
        }
    }
    Ok(names.join("/"))
}

/// Each directory above `path`, from the top down, and then `path`.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path]).filter(|prefix| !prefix.is_empty())
}

pub fn nfc(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}
