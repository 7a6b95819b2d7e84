//! `repo-reader mcp`: the MCP server, on standard streams or over HTTP.

mod calls;
mod cancel;
mod exchange;
mod handler;
mod input;
mod listener;
mod log;
mod output;
mod queue;
mod relay;
mod stdio;
mod subject;

use std::num::NonZeroU16;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, io};

use anyhow::{Error, Result};
use clap::Args;
use repo_reader_protocol::{Catalog, Deployment, Policy, Router};
use tracing::level_filters::LevelFilter;

use crate::operator::Operator;

const EXAMPLES: &str = "\
Examples:
  repo-reader mcp --root ~/src/app
  REPO_READER_ACCESS_TOKEN=... repo-reader mcp --http 0.0.0.0:8080

With REPO_READER_ACCESS_TOKEN set, HTTP callers must send it as `Authorization: Bearer TOKEN`.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Serve Streamable HTTP at /mcp, and the plain routes, on PORT or HOST:PORT
    #[arg(long, env = "REPO_READER_HTTP", value_name = "ADDR", num_args = 0..=1, default_missing_value = "8080")]
    http: Option<String>,

    /// Web origins that may call, with commas between [env: REPO_READER_ALLOWED_ORIGINS]
    #[arg(long, value_name = "ORIGINS")]
    allowed_origins: Vec<String>,

    /// Names that callers may reach this server by, with commas between [env: REPO_READER_ALLOWED_HOSTS]
    #[arg(long, value_name = "HOSTS")]
    allowed_hosts: Vec<String>,

    /// Repeat each result as structuredContent, and list output schemas [env: REPO_READER_STRUCTURED_CONTENT]
    #[arg(long)]
    structured_content: bool,

    /// The most calls at once. More wait on standard streams, and get 429 over HTTP
    #[arg(long, env = "REPO_READER_LIMIT_CALLS", value_name = "N", default_value = "64")]
    limit_calls: NonZeroU16,

    /// What to log to standard error: off, error, warn, or info for every call
    #[arg(long, env = "REPO_READER_LOG", value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

pub fn run(arguments: &Arguments, operator: &Operator) -> Result<ExitCode> {
    let address = arguments.http.as_deref().map(listener::resolve).transpose()?;
    let is_exposed = address.is_some_and(|address| !address.ip().is_loopback());
    let deployment = if is_exposed { Deployment::OpenSource } else { Deployment::Loopback };
    let policy = Policy::new(&arguments.variables(operator), deployment).map_err(Error::msg)?;
    anyhow::ensure!(
        !is_exposed || policy.has_access_token(),
        "other machines could reach this address. Set REPO_READER_ACCESS_TOKEN to a secret that callers must send, \
         or listen on 127.0.0.1"
    );

    let service = operator.service()?;
    let (definitions, projects) = (service.reader().describe("full")?, service.describe_projects());
    let catalog = Catalog::new(&definitions, &projects, &policy).map_err(Error::msg)?;
    let limit = arguments.limit_calls.get().into();
    let _log = log::start(arguments.log)?;
    match address {
        Some(address) => listener::serve(address, service, Router::new(policy, catalog), limit)?,
        None => stdio::serve(service, catalog, policy.body_limit(), limit)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    /// The environment, then the flags under their variables' names.
    fn variables(&self, operator: &Operator) -> Vec<(String, String)> {
        let flags = [
            ("REPO_READER_ALLOWED_ORIGINS", self.allowed_origins.join(",")),
            ("REPO_READER_ALLOWED_HOSTS", self.allowed_hosts.join(",")),
            ("REPO_READER_STRUCTURED_CONTENT", if self.structured_content { "true" } else { "" }.to_owned()),
            ("REPO_READER_LIMIT_REQUEST_BYTES", (operator.request_cap() - 1).to_string()),
        ];
        let flags = flags.into_iter().filter(|(_, value)| !value.is_empty());
        let inherited = env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        inherited.chain(flags.map(|(name, value)| (name.to_owned(), value))).collect()
    }
}

/// Listens for the signals that ask the server to stop, from now on. It needs a runtime.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut first, mut second) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
        tracing::info!("stopping once the calls in flight have finished");
    })
}

/// A call that panicked must not take later ones down with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
