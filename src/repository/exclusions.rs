//! Exclusion rules, in gitignore syntax.

use std::cell::RefCell;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;
use repo_reader_source::split;

use super::path::{nfc, prefixes};
use crate::error::{Code, Error, Result};
use crate::settings::Settings;

pub const EXCLUSION_FILES: [&str; 3] = [".aiignore", ".aiexclude", ".cursorignore"];

const BUILT_IN: &str = "\
.env
.env.*
!.env*.example
!.env*.sample
!.env*.template
id_rsa
id_dsa
id_ecdsa
id_ecdsa_sk
id_ed25519
id_ed25519_sk
id_xmss
*.key
*.pem
*.p12
*.pfx
*.ppk
.netrc
_netrc
.npmrc
.pypirc
.git-credentials
";

pub fn excluded() -> Error {
    Code::Excluded.error("An exclusion rule covers this path, so it is not served. Continue without it.")
}

pub struct Exclusions {
    /// Within a list the last match wins; no list lifts another's rules.
    lists: Vec<Vec<Glob>>,
    /// The last directory found not to be covered. Walks ask about one many times in a row.
    clear_directory: RefCell<String>,
}

/// One gitignore pattern.
pub struct Glob {
    pattern: Pattern,
    case: Case,
}

impl Glob {
    pub fn parse_lines(lines: &str) -> Vec<Self> {
        Self::parse_with(lines, Case::Sensitive)
    }

    fn parse_with(lines: &str, case: Case) -> Vec<Self> {
        gix_ignore::parse(nfc(lines).as_bytes(), false).map(|(pattern, ..)| Self { pattern, case }).collect()
    }

    pub fn is_negative(&self) -> bool {
        self.pattern.is_negative()
    }

    fn matches(&self, path: &str, is_directory: bool, case: Case) -> bool {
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
        prefixes(&path).any(|prefix| self.matches(prefix, is_directory || prefix.len() < path.len(), self.case))
    }
}

impl Exclusions {
    /// The operator's rules follow the built-in ones in one list, so that a `!` there lifts them.
    pub fn new(settings: &Settings) -> Self {
        let mut list = Glob::parse_with(if settings.builtin_exclusions { BUILT_IN } else { "" }, Case::Fold);
        list.extend(Glob::parse_lines(&settings.exclude));
        Self { lists: vec![list], clear_directory: RefCell::default() }
    }

    pub fn add(&mut self, lines: &str) {
        self.lists.push(Glob::parse_lines(lines));
        self.clear_directory.take();
    }

    pub fn check(&self, path: &str, is_directory: bool) -> Result<()> {
        if self.covers(path, is_directory) { Err(excluded()) } else { Ok(()) }
    }

    /// As in git, nothing can be let back in below an excluded directory.
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let path = nfc(path);
        let directory = split(&path).0;
        let mut clear_directory = self.clear_directory.borrow_mut();
        if *clear_directory != directory {
            if prefixes(directory).any(|prefix| self.names(prefix, true)) {
                return true;
            }
            directory.clone_into(&mut clear_directory);
        }
        !path.is_empty() && self.names(&path, is_directory)
    }

    fn names(&self, path: &str, is_directory: bool) -> bool {
        let excludes = |list: &Vec<Glob>| {
            list.iter()
                .rfind(|glob| glob.matches(path, is_directory, glob.case))
                .is_some_and(|glob| !glob.is_negative())
        };
        is_git_directory(path) || self.lists.iter().any(excludes)
    }

    /// Whether a file system that folds names could open something excluded by this path. Such a
    /// system may ignore case, normal form, trailing dots, or take `GIT~1` for `.git`.
    pub fn may_cover_an_alias(&self, path: &str) -> bool {
        let exact_rules =
            || self.lists.iter().flatten().filter(|glob| glob.case == Case::Sensitive && !glob.is_negative());
        let folds_to_match =
            |glob: &Glob, prefix| glob.pattern.text.contains(&b'[') || glob.matches(prefix, true, Case::Fold);
        !path.is_ascii()
            || path.contains(['~', ':', '\\'])
            || prefixes(path)
                .any(|prefix| prefix.ends_with(['.', ' ']) || exact_rules().any(|glob| folds_to_match(glob, prefix)))
    }
}

/// Whether the last name is git's own, which nothing lets in.
pub fn is_git_directory(path: &str) -> bool {
    split(path).1.eq_ignore_ascii_case(".git")
}
