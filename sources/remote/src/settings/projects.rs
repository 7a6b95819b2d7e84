//! The names of projects, and the operator's lists of them.

use super::Kind;

/// Whether `path` has the shape of a project's name on this kind of forge. Nothing else ever
/// reaches a URL, so a name cannot lead to another route.
pub(crate) fn is_project_path(kind: Option<Kind>, path: &str) -> bool {
    let depth_fits = match (kind, path.split('/').count()) {
        (None, _) => return path.is_empty() || path.split('/').all(is_url_segment),
        (Some(Kind::GitLab), 1) => path.bytes().all(|byte| byte.is_ascii_digit()),
        (Some(Kind::GitLab), depth) => depth <= 22,
        (_, depth) => depth == 2,
    };
    depth_fits && path.split('/').all(is_segment)
}

fn is_segment(segment: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
    !matches!(segment, "" | "." | ".." | "-") && segment.len() <= 255 && segment.bytes().all(is_plain)
}

/// Other hosts also have `~user`, and escapes for spaces and for letters outside ASCII. No other
/// escape passes, since a server may decode one into a `/` or a `..`.
fn is_url_segment(segment: &str) -> bool {
    let is_harmless = |digits: &str| u8::from_str_radix(digits, 16).is_ok_and(|byte| byte == b' ' || !byte.is_ascii());
    segment.split('%').skip(1).all(|escape| escape.get(..2).is_some_and(is_harmless))
        && is_segment(&segment.replace(['%', '~'], "_"))
}

/// Takes `gitlab:` and the like off a name.
pub(super) fn split_prefix(name: &str) -> (Option<Kind>, &str) {
    let prefixed = name.split_once(':').and_then(|(prefix, rest)| {
        Some((Kind::ALL.into_iter().find(|kind| prefix.eq_ignore_ascii_case(kind.prefix()))?, rest))
    });
    prefixed.map_or((None, name), |(kind, rest)| (Some(kind), rest))
}

/// Entries such as `group/project`, `group/*` and `github:*`, matched without regard to case.
#[derive(Clone, Default)]
pub(super) struct ProjectList(Vec<String>);

impl ProjectList {
    pub fn parse<'a>(variable: &str, words: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let check = |word: &str| {
            let pattern = split_prefix(word).1;
            if pattern == "*" || pattern.strip_suffix("/*").unwrap_or(pattern).split('/').all(is_url_segment) {
                return Ok(word.to_owned());
            }
            Err(format!("{variable} takes names such as group/project, group/* or github:owner/*, between commas."))
        };
        words.map(check).collect::<Result<_, _>>().map(Self)
    }

    pub fn entries(&self) -> &[String] {
        &self.0
    }

    pub fn holds(&self, kind: Option<Kind>, path: &str) -> bool {
        // To a forge, names that differ in case are one project. A git server may have both.
        let is_same =
            |one: &str, other: &str| if kind.is_some() { one.eq_ignore_ascii_case(other) } else { one == other };
        self.0.iter().map(|entry| split_prefix(entry)).any(|(only, pattern)| {
            let compared = match pattern.strip_suffix('*') {
                Some(group) => path.get(..group.len()).is_some_and(|start| is_same(start, group)),
                None => is_same(path, pattern),
            };
            compared && (only.is_none() || only == kind)
        })
    }
}
