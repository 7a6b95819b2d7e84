//! The reader and the projects that the operator's settings call for.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use repo_reader::{ForgeOptions, Forges, LocalRoots, Options, Reader, Service};
use repo_reader_settings::{self as table, Values};

use crate::terminal;

pub struct Operator {
    pub values: Values,
    pub named_roots: Vec<PathBuf>,
    pub is_server: bool,
}

impl Operator {
    pub fn service(&self) -> Result<Service> {
        let mut options = ForgeOptions::default();
        options.cache_bytes = self.values.number(&table::CACHE_BYTES).map_err(Error::msg)?;
        // A server may share its terminal with the program that started it, so it shows no progress.
        if !self.is_server && io::stderr().is_terminal() {
            options.on_progress = Some(terminal::show_progress);
        }
        let (roots, forges) = (self.roots()?, Forges::new(self.values.variables(table::FORGES), options)?);
        Ok(Service::new(self.reader()?, roots).with_forges(forges))
    }

    /// The tools that the projects can serve. If none is named, the definitions may be for use anywhere.
    pub fn definitions(&self, dialect: &str) -> Result<String> {
        if self.has_forge() || !self.named_roots.is_empty() {
            self.service()?.describe(dialect)
        } else {
            self.reader()?.describe(dialect)
        }
    }

    fn has_forge(&self) -> bool {
        [table::GITLAB, table::GITHUB, table::GITEA, table::GIT].iter().any(|forge| self.values.text(forge).is_some())
    }

    fn reader(&self) -> Result<Reader> {
        let mut options = Options::default();
        options.settings = self.values.for_core();
        options.memory_limit = self.values.size(&table::LIMIT_MEMORY_BYTES).map_err(Error::msg)?;
        options.time_limit = self.values.seconds(&table::LIMIT_SECONDS).map_err(Error::msg)?;
        Reader::new(options)
    }

    fn roots(&self) -> Result<LocalRoots> {
        let roots = if self.named_roots.is_empty() {
            let found = LocalRoots::around(&env::current_dir().context("finding the current directory")?)?;
            // A person chose the directory that they stand in, but a client may have started a server anywhere.
            if self.is_server { found.offered(&found.paths().collect::<Vec<_>>()) } else { found }
        } else {
            LocalRoots::open(&self.named_roots)?
        };
        Ok(roots.with_held_limit(self.values.number(&table::LIMIT_HELD_BYTES).map_err(Error::msg)?))
    }

    /// Whether a person asked to see the tool's own answer.
    pub fn wants_raw_answer(&self) -> bool {
        self.values.text(&table::FORMAT).is_some()
    }

    /// The budget of a page for a person, who reads them all: large, unless the operator says.
    pub fn page_bytes(&self) -> Option<u64> {
        let given = self.values.text(&table::MAX_BYTES).or(self.values.text(&table::LIMIT_ANSWER_BYTES));
        given.is_none().then_some(1 << 20)
    }

    /// How many bytes of a request are worth taking in: one more than the core accepts. If the
    /// limit is not a number, the core refuses every request.
    pub fn request_cap(&self) -> u64 {
        self.values.number(&table::LIMIT_REQUEST_BYTES).unwrap_or(0).saturating_add(1)
    }
}
