//! Exclusion rules, in gitignore syntax.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::LazyLock;

use gix_glob::pattern::Case;

use repo_reader_source::split;

use super::glob::Glob;
use super::path::{nfc, prefixes};
use crate::error::{Code, Error, Result};
use crate::settings::Settings;

pub const EXCLUSION_FILES: [&str; 3] = [".aiignore", ".aiexclude", ".cursorignore"];

const MAX_OPERATOR_RULES: usize = 10_000;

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
    lists: Vec<Cow<'static, [Glob]>>,
    /// The last directory found not to be covered. Walks ask about one many times in a row.
    clear_directory: RefCell<String>,
}

impl Exclusions {
    /// The operator's rules follow the built-in ones in one list, so that a `!` there lifts them.
    pub fn new(settings: &Settings, directories: &[String]) -> Result<Self> {
        static PARSED: LazyLock<Vec<Glob>> = LazyLock::new(|| Glob::parse_lines(BUILT_IN, Case::Fold));
        let built_in = if settings.builtin_exclusions { PARSED.as_slice() } else { &[] };
        let too_many = || {
            Code::InvalidRequest.error(format!("The operator's exclude setting has over {MAX_OPERATOR_RULES} rules."))
        };
        let own = Glob::parse_typed(&settings.exclude, directories, MAX_OPERATOR_RULES).ok_or_else(too_many)?;
        let list = if own.is_empty() { Cow::Borrowed(built_in) } else { built_in.iter().cloned().chain(own).collect() };
        Ok(Self { lists: vec![list], clear_directory: RefCell::default() })
    }

    pub fn add(&mut self, lines: &str) {
        self.lists.push(Glob::parse_lines(lines, Case::Sensitive).into());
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
        let excludes = |list: &Cow<'_, [Glob]>| {
            list.iter()
                .rfind(|glob| glob.matches(path, is_directory, glob.case))
                .is_some_and(|glob| !glob.is_negative())
        };
        is_git_directory(path) || self.lists.iter().any(excludes)
    }

    /// Whether a file system that folds names could open something excluded by this path. Such a
    /// system may ignore case, normal form, trailing dots, or take `GIT~1` for `.git`.
    pub fn may_cover_an_alias(&self, path: &str) -> bool {
        let exact_rules = || {
            self.lists
                .iter()
                .flat_map(|list| list.iter())
                .filter(|glob| glob.case == Case::Sensitive && !glob.is_negative())
        };
        let folds_to_match = |glob: &Glob, prefix| glob.has_class() || glob.matches(prefix, true, Case::Fold);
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
