//! The exclusion rules that do not come from files: built-in ones, the operator's and the source's.

use std::borrow::Cow;
use std::sync::LazyLock;

use gix_glob::wildmatch;
use repo_reader_source::gitignore::{Case, Rules};
use repo_reader_source::{Layout, RuleSyntax, is_vcs_directory, split};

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

/// For a path that is checked a second time, under another name. An error about that name would mislead.
pub fn as_exclusion(error: Error) -> Error {
    if error.ends_call() { error } else { excluded() }
}

/// No rule lets such a path in.
pub fn ends_in_vcs_directory(path: &str) -> bool {
    is_vcs_directory(split(path).1)
}

/// The one form in which rules and paths are compared: Unicode's composed form, and lower case where
/// case is ignored. Git folds only ASCII, but the file systems that ignore case fold every letter.
pub fn comparable(text: &str, case: Case) -> Cow<'_, str> {
    match case {
        Case::Sensitive => nfc(text),
        Case::Fold => nfc(text).chars().flat_map(char::to_lowercase).collect(),
    }
}

/// One list in gitignore syntax. Within it the last match wins, and it lifts no other list's rules.
/// It is asked about [`comparable`] paths.
pub struct RuleList {
    rules: Rules,
    case: Case,
    has_class: bool,
}

impl RuleList {
    pub fn parse(lines: &str, case: Case) -> Self {
        Self::new(Rules::parse(comparable(lines, case).as_bytes()), case)
    }

    fn new(rules: Rules, case: Case) -> Self {
        let has_class = rules.all().iter().any(|rule| !rule.is_negative() && rule.text().contains(&b'['));
        Self { rules, case, has_class }
    }

    /// None if no rule matches.
    fn verdict(&self, path: &str, is_directory: bool) -> Option<bool> {
        // Most lists are empty, and each is asked about every file of a walk.
        self.rules.all().first()?;
        Some(!self.rules.last_match(path, is_directory, self.case)?.is_negative())
    }

    pub fn excludes(&self, path: &str, is_directory: bool) -> bool {
        self.verdict(path, is_directory) == Some(true)
    }

    /// Whether it could exclude `path` in another case. With a class such as `[!B]`, folding case does not tell.
    pub fn may_exclude_in_any_case(&self, path: &str) -> bool {
        self.has_class || self.rules.last_match_among(path, true, Case::Fold, &|rule| !rule.is_negative()).is_some()
    }
}

/// What holds for a project at every ref.
pub struct ProjectRules {
    /// The project's directory in a larger repository, or empty.
    pub prefix: String,
    pub case: Case,
    use_built_in: bool,
    operators: RuleList,
    sources: RuleList,
    /// The source's rules once more, if they are GitLab Duo's.
    duo_lines: Vec<String>,
}

impl ProjectRules {
    /// `source_lines` are what the source keeps outside the repository.
    pub fn new(settings: &Settings, directories: &[String], layout: Layout, source_lines: &[String]) -> Result<Self> {
        let case = if layout.ignores_case { Case::Fold } else { Case::Sensitive };
        let all_comparable = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| comparable(text, case).into()));
        let operators = comparable(&settings.exclude, case);
        let operators = glob::parse_typed(&operators, &all_comparable(directories), MAX_OPERATOR_RULES);
        let too_many = format!("The operator's exclude setting has over {MAX_OPERATOR_RULES} rules.");
        Ok(Self {
            prefix: layout.prefix,
            case,
            use_built_in: settings.builtin_exclusions,
            operators: RuleList::new(operators.ok_or(Code::InvalidRequest.error(too_many))?, case),
            sources: RuleList::parse(&source_lines.join("\n"), case),
            duo_lines: all_comparable(if layout.rule_syntax == RuleSyntax::Duo { source_lines } else { &[] }),
        })
    }

    /// Whether a rule names a [`comparable`] path itself, leaving aside the directories above it.
    pub fn excludes(&self, path: &str, is_directory: bool) -> bool {
        let is_built_in =
            || BUILT_IN.last_match(path, is_directory, Case::Fold).is_some_and(|rule| !rule.is_negative());
        // The operator's rules come after the built-in ones, so that a `!` there lifts them.
        self.operators.verdict(path, is_directory).unwrap_or_else(|| self.use_built_in && is_built_in())
            || ends_in_vcs_directory(path)
            || self.sources.excludes(path, is_directory)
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
