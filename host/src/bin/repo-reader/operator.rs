//! The operator's flags and variables, which every command takes.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use repo_reader::{LocalRoots, Options, Reader, Service};

use crate::forges::ForgeFlags;

#[derive(Args)]
#[command(next_help_heading = "Projects and limits")]
pub struct Operator {
    /// A repository or directory to serve; repeatable [default: the repository around the current directory]
    /// [env: REPO_READER_ROOT]
    #[arg(long, global = true, value_name = "DIR")]
    root: Vec<PathBuf>,

    /// Never serve paths that match this gitignore pattern; repeatable. `!PATTERN` lifts a built-in rule
    /// [env: REPO_READER_EXCLUDE]
    #[arg(long, global = true, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Whether secrets such as .env and *.pem are excluded [default: true]
    #[arg(long, global = true, env = "REPO_READER_BUILTIN_EXCLUSIONS", value_name = "BOOL")]
    builtin_exclusions: Option<String>,

    /// Lines in a window when the request sets no end [default: 100]
    #[arg(long, global = true, env = "REPO_READER_DEFAULT_LINES", value_name = "N")]
    default_lines: Option<String>,

    /// The budget of an answer when the request sets none [default: 30000]
    #[arg(long, global = true, env = "REPO_READER_MAX_BYTES", value_name = "BYTES")]
    max_bytes: Option<String>,

    /// Print the tool's own answer as json, xml or text; for a server, the default format
    #[arg(long, global = true, env = "REPO_READER_FORMAT", value_name = "FORMAT")]
    pub format: Option<String>,

    /// The largest budget that a request may ask for [default: 8388608]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_ANSWER_BYTES", value_name = "BYTES", hide_short_help = true)]
    limit_answer_bytes: Option<String>,

    /// The largest request [default: 1048576]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_REQUEST_BYTES", value_name = "BYTES", hide_short_help = true)]
    limit_request_bytes: Option<String>,

    /// The deepest nesting in a request [default: 32]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_REQUEST_DEPTH", value_name = "N", hide_short_help = true)]
    limit_request_depth: Option<String>,

    /// The most files in a request [default: 100]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_FILES", value_name = "N", hide_short_help = true)]
    limit_files: Option<String>,

    /// The longest path or ref [default: 4096]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_PATH_BYTES", value_name = "BYTES", hide_short_help = true)]
    limit_path_bytes: Option<String>,

    /// The largest file [default: 2147483648]
    #[arg(long, global = true, env = "REPO_READER_LIMIT_FILE_BYTES", value_name = "BYTES", hide_short_help = true)]
    limit_file_bytes: Option<String>,

    /// The largest git object that is held whole because it cannot be streamed
    #[arg(long, global = true, env = "REPO_READER_LIMIT_HELD_BYTES", value_name = "BYTES", hide_short_help = true)]
    #[arg(default_value_t = LocalRoots::DEFAULT_HELD_LIMIT)]
    limit_held_bytes: u64,

    /// The memory of one call's sandbox
    #[arg(long, global = true, env = "REPO_READER_LIMIT_MEMORY_BYTES", value_name = "BYTES", hide_short_help = true)]
    #[arg(default_value_t = Options::default().memory_limit)]
    limit_memory_bytes: usize,

    /// The time of one call
    #[arg(long, global = true, env = "REPO_READER_LIMIT_SECONDS", value_name = "SECONDS", hide_short_help = true)]
    #[arg(default_value_t = Options::default().time_limit.as_secs_f64())]
    limit_seconds: f64,

    #[command(flatten)]
    pub forges: ForgeFlags,
}

impl Operator {
    pub fn service(&self) -> Result<Service> {
        self.service_over(self.roots()?)
    }

    pub fn service_over(&self, roots: LocalRoots) -> Result<Service> {
        let forges = self.forges.forges()?;
        Ok(Service::new(self.reader()?, roots).with_forges(forges))
    }

    pub fn reader(&self) -> Result<Reader> {
        let mut options = Options::default();
        options.settings = self.core_settings()?;
        options.memory_limit = self.limit_memory_bytes;
        options.time_limit = Duration::try_from_secs_f64(self.limit_seconds)
            .ok()
            .filter(|limit| !limit.is_zero())
            .context("--limit-seconds must be above 0")?;
        Reader::new(options)
    }

    /// Whether a person asked to see the tool's own answer.
    pub fn wants_raw_answer(&self) -> bool {
        self.format.as_ref().is_some_and(|format| !format.trim().is_empty())
    }

    /// The budget of a page for a person, who reads them all: large, unless the operator says.
    pub fn page_bytes(&self) -> Option<u64> {
        (self.max_bytes.is_none() && self.limit_answer_bytes.is_none()).then_some(1 << 20)
    }

    /// How many bytes of a request are worth taking in: one more than the core accepts.
    pub fn request_cap(&self) -> u64 {
        let limit = self.limit_request_bytes.as_deref().and_then(|limit| limit.trim().parse::<u64>().ok());
        limit.unwrap_or(1 << 20).saturating_add(1)
    }

    /// The directories that the operator named.
    pub fn named_roots(&self) -> Vec<PathBuf> {
        match env::var_os("REPO_READER_ROOT") {
            Some(list) if self.root.is_empty() && !list.is_empty() => env::split_paths(&list).collect(),
            _ => self.root.clone(),
        }
    }

    pub fn roots(&self) -> Result<LocalRoots> {
        let named = self.named_roots();
        let roots = if named.is_empty() {
            LocalRoots::around(&env::current_dir().context("finding the current directory")?)?
        } else {
            LocalRoots::open(&named)?
        };
        Ok(roots.with_held_limit(self.limit_held_bytes))
    }

    fn core_settings(&self) -> Result<Vec<(String, String)>> {
        let single = [
            ("builtin-exclusions", &self.builtin_exclusions),
            ("default-lines", &self.default_lines),
            ("max-bytes", &self.max_bytes),
            ("format", &self.format),
            ("limit-answer-bytes", &self.limit_answer_bytes),
            ("limit-request-bytes", &self.limit_request_bytes),
            ("limit-request-depth", &self.limit_request_depth),
            ("limit-files", &self.limit_files),
            ("limit-path-bytes", &self.limit_path_bytes),
            ("limit-file-bytes", &self.limit_file_bytes),
        ];
        // A flag adds to the variable's exclusions, so that it never lifts one by accident.
        let from_variable = match env::var("REPO_READER_EXCLUDE") {
            Err(env::VarError::NotPresent) => None,
            value => Some(value.context("reading REPO_READER_EXCLUDE")?),
        };
        let exclusions = from_variable.into_iter().chain(self.exclude.iter().cloned());
        let single = single.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?)));
        Ok(single.chain(exclusions.map(|rule| ("exclude".to_owned(), rule))).collect())
    }
}
