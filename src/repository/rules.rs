//! The exclusion rules that do not come from files: built-in ones, the operator's and the source's.

use std::sync::LazyLock;

use gix_glob::wildmatch;
use repo_reader_source::gitignore::{Case, Rules};
use repo_reader_source::{Directive, split};

use super::glob;
use super::path::nfc;
use crate::error::{Code, Error, Result};
use crate::settings::Settings;

const MAX_OPERATOR_RULES: usize = 10_000;

static BUILT_IN: LazyLock<Rules> = LazyLock::new(|| {
    Rules::parse(
        b"\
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
",
    )
});

pub fn excluded() -> Error {
    Code::Excluded.error("An exclusion rule covers this path, so it is not served. Continue without it.")
}

/// Whether the last name is git's own, which nothing lets in.
pub fn is_git_directory(path: &str) -> bool {
    split(path).1.eq_ignore_ascii_case(".git")
}

/// One list in gitignore syntax. Within it the last match wins, and it lifts no other list's rules.
/// Paths are matched in Unicode's composed form.
pub struct RuleList {
    rules: Rules,
    has_class: bool,
}

impl RuleList {
    pub fn parse(lines: &str) -> Self {
        Self::from(Rules::parse(nfc(lines).as_bytes()))
    }

    /// None if no rule matches.
    fn verdict(&self, path: &str, is_directory: bool) -> Option<bool> {
        // Most lists are empty, and each is asked about every file of a walk.
        self.rules.all().first()?;
        Some(!self.rules.last_match(path, is_directory, Case::Sensitive)?.is_negative())
    }

    pub fn excludes(&self, path: &str, is_directory: bool) -> bool {
        self.verdict(path, is_directory) == Some(true)
    }

    /// Whether it could exclude `path` in another case. With a class such as `[!B]`, folding case does not tell.
    pub fn may_exclude_in_any_case(&self, path: &str) -> bool {
        self.has_class || self.rules.last_match_among(path, true, Case::Fold, &|rule| !rule.is_negative()).is_some()
    }
}

impl From<Rules> for RuleList {
    fn from(rules: Rules) -> Self {
        Self { has_class: rules.all().iter().any(|rule| !rule.is_negative() && rule.text().contains(&b'[')), rules }
    }
}

/// What holds for a project at every ref.
pub struct ProjectRules {
    /// The project's directory in a larger repository, or empty.
    pub prefix: String,
    /// What a sparse checkout leaves out.
    pub left_out: Vec<String>,
    use_built_in: bool,
    operators: RuleList,
    sources: RuleList,
    duo: RuleList,
    duo_lines: Vec<String>,
}

impl ProjectRules {
    /// `source_lines` are what the source keeps outside the repository.
    pub fn new(settings: &Settings, directories: &[String], source_lines: &[String]) -> Result<Self> {
        let too_many = format!("The operator's exclude setting has over {MAX_OPERATOR_RULES} rules.");
        let operators = glob::parse_typed(&settings.exclude, directories, MAX_OPERATOR_RULES);
        let (mut prefix, mut left_out, mut plain, mut duo) = (String::new(), Vec::new(), Vec::new(), None);
        for line in source_lines {
            match Directive::parse(line) {
                Some(Directive::Prefix(path)) => path.clone_into(&mut prefix),
                Some(Directive::LeftOut(path)) => left_out.push(path.to_owned()),
                Some(Directive::Duo) => _ = duo.get_or_insert_default(),
                None => duo.as_mut().unwrap_or(&mut plain).push(nfc(line).into_owned()),
            }
        }
        let duo_lines = duo.unwrap_or_default();
        Ok(Self {
            prefix,
            left_out,
            use_built_in: settings.builtin_exclusions,
            operators: operators.ok_or(Code::InvalidRequest.error(too_many))?.into(),
            sources: RuleList::parse(&plain.join("\n")),
            duo: RuleList::parse(&duo_lines.join("\n")),
            duo_lines,
        })
    }

    /// Whether a rule names `path` itself, leaving aside the directories above it.
    pub fn excludes(&self, path: &str, is_directory: bool) -> bool {
        let is_built_in =
            || BUILT_IN.last_match(path, is_directory, Case::Fold).is_some_and(|rule| !rule.is_negative());
        // The operator's rules come after the built-in ones, so that a `!` there lifts them.
        self.operators.verdict(path, is_directory).unwrap_or_else(|| self.use_built_in && is_built_in())
            || is_git_directory(path)
            || self.sources.excludes(path, is_directory)
            || self.duo.excludes(path, is_directory)
            || (!is_directory && self.duo_excludes_by_fnmatch(path))
    }

    /// GitLab's second matcher is Ruby's `File.fnmatch` with no flags, on a file's whole path. There
    /// a wildcard crosses `/`, but does not match a dot that starts the path.
    fn duo_excludes_by_fnmatch(&self, path: &str) -> bool {
        let matches = |line: &&String| {
            let pattern = line.strip_prefix('!').unwrap_or(line);
            !(path.starts_with('.') && pattern.starts_with(['*', '?', '[']))
                && wildmatch(pattern.into(), path.into(), wildmatch::Mode::empty())
        };
        self.duo_lines.iter().rfind(matches).is_some_and(|line| !line.starts_with('!'))
    }

    pub fn may_exclude_in_any_case(&self, path: &str) -> bool {
        !self.duo_lines.is_empty()
            || [&self.operators, &self.sources].iter().any(|list| list.may_exclude_in_any_case(path))
    }
}
