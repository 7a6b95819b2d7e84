//! Runs the conformance table in `host-test/conformance/` against a product.
//!
//! ```no_run
//! use repo_reader_host_test::conformance::{self, Product, Repositories};
//!
//! # fn call(_: &Repositories, _: &str, _: &str) -> anyhow::Result<String> { todo!() }
//! let repositories = Repositories::build();
//! conformance::check(&Product::local().cases(), |case| call(&repositories, &case.tool, &case.arguments));
//! ```

mod repositories;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use repositories::Repositories;
use table::Row;
pub use table::record;

/// The default branch of every repository. It is as long as `:worktree`, so that budgets fall
/// alike with a working tree and without.
pub const DEFAULT_BRANCH: &str = "trunkline";

/// What a case needs of a product.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// The default view is a working tree.
    Worktree,
    /// Branches, tags and commits.
    Refs,
    /// A source that has no refs, and says so.
    NoRefs,
    /// Symlinks and submodules.
    Links,
    /// A working tree's listing follows gitignore rules and the index.
    Gitignore,
    /// Listing and search.
    Browse,
    /// Listings give file sizes. Without it, plain JSON listings are expected without them.
    Sizes,
    /// Suggestions from other directories and from the names of refs.
    Suggestions,
    /// Arguments reach the core as they are, even if they are not a JSON object.
    RawArguments,
    /// The caller applies [`Case::settings`].
    Settings,
}

/// What a product can do, which decides its cases and their spelling.
#[derive(Clone)]
pub struct Product {
    has: Vec<Need>,
    project_prefix: String,
    entry_hints: bool,
}

/// One request, and what the product must say to it.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub name: String,
    /// A name in [`Repositories`].
    pub repository: String,
    pub tool: String,
    /// JSON text, with `project_path` filled in.
    pub arguments: String,
    /// The core's settings, by their own names.
    pub settings: Vec<(String, String)>,
    pub answer: String,
    /// `served`, `partial`, `failed` or `refused`.
    pub outcome: String,
}

impl Product {
    /// Serves every repository as a local root, under its directory's name.
    pub fn local() -> Self {
        use Need::{Browse, Gitignore, Links, Refs, Sizes, Suggestions, Worktree};
        let has = vec![Worktree, Refs, Links, Gitignore, Browse, Sizes, Suggestions];
        Self { has, project_prefix: String::new(), entry_hints: false }
    }

    /// Reads from a forge that holds every repository as `owner/name`.
    pub fn forge(owner: &str) -> Self {
        Self { project_prefix: format!("{owner}/"), ..Self::local().without(&[Need::Worktree, Need::Gitignore]) }
    }

    pub fn with(mut self, needs: &[Need]) -> Self {
        self.has.extend(needs);
        self
    }

    pub fn without(mut self, needs: &[Need]) -> Self {
        self.has.retain(|need| !needs.contains(need));
        self
    }

    /// Spells hints as the plugin does.
    pub fn with_entry_hints(self) -> Self {
        Self { entry_hints: true, ..self }
    }

    /// The cases that apply to this product.
    pub fn cases(&self) -> Vec<Case> {
        let rows = table::load().into_iter().flat_map(|(_, rows)| rows);
        rows.filter(|row| row.all_needs().iter().all(|need| self.has.contains(need)))
            .map(|row| self.case(&row))
            .collect()
    }

    /// Writes the cases for `host-test/conformance/runner.js` to read.
    pub fn write_cases(&self, directory: &Path) -> PathBuf {
        let path = directory.join("cases.json");
        fs::write(&path, serde_json::to_vec(&self.cases()).unwrap()).unwrap();
        path
    }

    fn case(&self, row: &Row) -> Case {
        let project = format!("{}{}", self.project_prefix, row.repository());
        let mut expected = row.entry_answer.as_ref().filter(|_| self.entry_hints).unwrap_or(&row.answer).clone();
        if !self.has.contains(&Need::Sizes) {
            let entries = expected.get_mut("entries").and_then(Value::as_array_mut).into_iter().flatten();
            entries.filter_map(Value::as_object_mut).for_each(|entry| drop(entry.shift_remove("size_bytes")));
        }
        let mut answer = text_of(&expected);
        if !self.has.contains(&Need::Worktree) {
            answer = answer.replace(":worktree", DEFAULT_BRANCH);
        }
        let mut request = row.request.clone();
        if let Some(fields) = request.as_object_mut().filter(|_| !row.request.to_string().contains("$PROJECT")) {
            fields.entry("project_path").or_insert("$PROJECT".into());
        }
        Case {
            name: row.name.clone(),
            repository: row.repository().to_owned(),
            tool: row.tool().to_owned(),
            arguments: text_of(&request).replace("$PROJECT", &project),
            settings: row.settings.clone(),
            answer,
            outcome: row.outcome.clone(),
        }
    }
}

impl Case {
    /// The error code of a refusal, if it is one of those that every tool shares.
    pub fn refusal_code(&self) -> Option<&'static str> {
        let codes = ["invalid_request", "project_not_found", "limit_exceeded"];
        codes.into_iter().find(|code| self.outcome == "refused" && self.answer.contains(code))
    }

    /// [`settings`](Self::settings) as environment variables.
    pub fn variables(&self) -> Vec<(String, String)> {
        let variable = |name: &str| format!("REPO_READER_{}", name.to_uppercase().replace('-', "_"));
        self.settings.iter().map(|(name, value)| (variable(name), value.clone())).collect()
    }
}

/// A string stands for itself, and any other value for its compact JSON.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Runs every case through `call`, which gives the answer's text, or an error if the product's
/// own signal (a status, an exit code) is at odds with [`Case::outcome`].
///
/// # Panics
/// With every case that went wrong.
pub fn check(cases: &[Case], mut call: impl FnMut(&Case) -> anyhow::Result<String>) {
    assert!(!cases.is_empty(), "no case applies");
    let mut failure = |case: &Case| {
        let got = match call(case) {
            Ok(text) if text == case.answer => return None,
            Ok(text) => text,
            Err(error) => format!("(no answer) {error:#}"),
        };
        Some(format!("{}\n  request:  {}\n  expected: {}\n  got:      {got}", case.name, case.arguments, case.answer))
    };
    let failures: Vec<_> = cases.iter().filter_map(&mut failure).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n\n"));
    println!("{} conformance cases passed", cases.len());
}

fn data_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance")
}
