//! Gitignore patterns.

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use super::path::{self, nfc};

pub struct Glob {
    pattern: Pattern,
    pub(super) case: Case,
}

impl Glob {
    /// Lines exactly as git reads them.
    pub(super) fn parse_lines(lines: &str, case: Case) -> Vec<Self> {
        gix_ignore::parse(nfc(lines).as_bytes(), false).map(|(pattern, ..)| Self { pattern, case }).collect()
    }

    /// Patterns as people and models type them, where git's reading would silently match nothing:
    /// parted by commas too, with `{a,b}`, and starting with `./` or one of the project's own
    /// `directories`. None if they stand for more than `limit`.
    pub fn parse_typed(text: &str, directories: &[String], limit: usize) -> Option<Vec<Self>> {
        let mut waiting: Vec<String> =
            text.lines().filter(|line| !line.starts_with('#')).flat_map(split_at_commas).collect();
        waiting.reverse();
        let mut globs = Vec::new();
        while let Some(line) = waiting.pop() {
            let braces = line.split_once('}').filter(|(before, _)| !before.ends_with('\\'));
            let braces = braces.and_then(|(before, after)| Some((before.rsplit_once('{')?, after)));
            if let Some(((before, choices), after)) = braces.filter(|((_, choices), _)| choices.contains(',')) {
                waiting.extend(choices.split(',').map(|choice| [before, choice, after].concat()));
            } else {
                let (negation, body) = line.split_at(usize::from(line.starts_with('!')));
                let from_top = if body.starts_with("./") { Some(&body[1..]) } else { path::inside(body, directories) };
                for body in [body].into_iter().chain(from_top) {
                    globs.extend(Self::parse_lines(&[negation, body].concat(), Case::Sensitive));
                }
            }
            if globs.len() + waiting.len() > limit {
                return None;
            }
        }
        Some(globs)
    }

    pub fn is_negative(&self) -> bool {
        self.pattern.is_negative()
    }

    pub(super) fn has_class(&self) -> bool {
        self.pattern.text.contains(&b'[')
    }

    pub(super) fn matches(&self, path: &str, is_directory: bool, case: Case) -> bool {
        let name_start = path.rfind('/').map(|slash| slash + 1);
        self.pattern.matches_repo_relative_path(
            path.into(),
            name_start,
            Some(is_directory),
            case,
            Mode::NO_MATCH_SLASH_LITERAL,
        )
    }

    /// Whether it matches `path` or a directory above it.
    #[cfg(feature = "browse")]
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let path = nfc(path);
        path::prefixes(&path).any(|prefix| self.matches(prefix, is_directory || prefix.len() < path.len(), self.case))
    }
}

/// A comma that is escaped, or in brackets or braces, belongs to its pattern.
fn split_at_commas(line: &str) -> Vec<String> {
    let (mut escaped, mut depth) = (false, 0_usize);
    let patterns = line.split(|character| {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => return character == ',' && depth == 0,
        }
        false
    });
    patterns.map(|pattern| pattern.trim_start().to_owned()).collect()
}
