//! Gitignore patterns.

use gix_glob::Pattern;
use gix_glob::pattern::Case;

use super::path::{self, nfc};

#[derive(Clone)]
pub struct Glob {
    pattern: Pattern,
    /// What a path must end in, in lower case. It rules out most paths at a glance.
    last_byte: Option<u8>,
    pub(super) case: Case,
}

impl Glob {
    /// Lines exactly as git reads them.
    pub(super) fn parse_lines(lines: &str, case: Case) -> Vec<Self> {
        gix_ignore::parse(nfc(lines).as_bytes(), false).map(|(pattern, ..)| Self::new(pattern, case)).collect()
    }

    fn new(pattern: Pattern, case: Case) -> Self {
        let last_byte = pattern.text.last().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase);
        Self { pattern, last_byte, case }
    }

    /// Patterns as people and models type them, where git's reading would silently match nothing:
    /// parted by commas too, with `{a,b}`, and starting with `./` or one of the project's own
    /// `directories`. None if they stand for more than `limit`.
    pub fn parse_typed(text: &str, directories: &[String], limit: usize) -> Option<Vec<Self>> {
        let mut waiting: Vec<String> =
            text.lines().filter(|line| !line.starts_with('#')).flat_map(split_at_commas).collect();
        waiting.retain(|line| !line.is_empty());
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

    #[inline]
    pub(super) fn matches(&self, path: &str, is_directory: bool, case: Case) -> bool {
        let last_byte = path.as_bytes().last().map(u8::to_ascii_lowercase);
        (self.last_byte.is_none() || self.last_byte == last_byte) && self.matches_in_full(path, is_directory, case)
    }

    fn matches_in_full(&self, path: &str, is_directory: bool, case: Case) -> bool {
        let name_start = path.rfind('/').map(|slash| slash + 1);
        let mode = gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        self.pattern.matches_repo_relative_path(path.into(), name_start, Some(is_directory), case, mode)
    }

    /// Whether it matches `path` or a directory above it.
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
