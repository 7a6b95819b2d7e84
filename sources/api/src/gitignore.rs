//! Which files of a working tree git ignores.

use std::sync::Arc;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

/// The ignore files that bear on one directory, the nearest first.
#[derive(Clone, Default)]
pub struct Ignored(Option<Arc<Layer>>);

struct Layer {
    patterns: Vec<Pattern>,
    /// How much of a path from the top is the directory that the patterns are relative to.
    base_length: usize,
    case: Case,
    outer: Ignored,
}

impl Ignored {
    /// No rules yet, and later ones match without regard to case, as under `core.ignoreCase`.
    pub fn folding_case() -> Self {
        Self(Some(Arc::new(Layer { patterns: Vec::new(), base_length: 0, case: Case::Fold, outer: Self::default() })))
    }

    /// Adds the `.gitignore` of `directory`.
    pub fn with(&self, directory: &str, lines: &[u8]) -> Self {
        Self(Some(Arc::new(Layer {
            patterns: gix_ignore::parse(lines, false).map(|(pattern, ..)| pattern).collect(),
            base_length: directory.len() + usize::from(!directory.is_empty()),
            case: self.0.as_ref().map_or(Case::Sensitive, |layer| layer.case),
            outer: self.clone(),
        })))
    }

    /// Whether the rules ignore this path, leaving aside the directories above it.
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let mut layers = std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref());
        let verdict = layers.find_map(|layer| {
            let path = &path[layer.base_length..];
            layer.patterns.iter().rfind(|pattern| matches(pattern, path, is_directory, layer.case))
        });
        verdict.is_some_and(|pattern| !pattern.is_negative())
    }
}

/// Whether a gitignore pattern matches `path` itself.
pub fn matches(pattern: &Pattern, path: &str, is_directory: bool, case: Case) -> bool {
    let name_start = path.rfind('/').map(|slash| slash + 1);
    pattern.matches_repo_relative_path(path.into(), name_start, Some(is_directory), case, Mode::NO_MATCH_SLASH_LITERAL)
}
