//! `repo-reader mcp`: the MCP server, on standard streams or over HTTP.

mod calls;
mod cancel;
mod exchange;
mod handler;
mod listener;
mod log;
mod message;
mod roots;
mod signal;
mod stdio;
mod streams;
mod subject;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Error, Result};
use clap::Args;
use repo_reader_protocol::{Catalog, Deployment, Policy, Router};
use repo_reader_settings::{HTTP, LIMIT_CALLS, LOG};
use tokio::runtime;

use crate::operator::Operator;
use calls::Calls;
use exchange::Exchanges;
use handler::Handler;
use roots::ClientRoots;

const EXAMPLES: &str = "\
Examples:
  repo-reader mcp --root ~/src/app
  REPO_READER_ACCESS_TOKEN=... repo-reader mcp --http 0.0.0.0:8080

With REPO_READER_ACCESS_TOKEN set, HTTP callers must send it as `Authorization: Bearer TOKEN`.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments;

pub fn run(operator: &Operator) -> Result<ExitCode> {
    let values = &operator.values;
    let address = values.text(&HTTP).map(listener::resolve).transpose()?;
    let is_exposed = address.is_some_and(|address| !address.ip().is_loopback());
    let deployment = if is_exposed { Deployment::Exposed } else { Deployment::Loopback };
    let policy = Policy::new(values, deployment).map_err(Error::msg)?;
    anyhow::ensure!(
        !is_exposed || policy.has_access_token(),
        "other machines could reach this address. Set REPO_READER_ACCESS_TOKEN to a secret that callers must send, \
         or listen on 127.0.0.1"
    );

    let service = operator.service()?;
    let (definitions, mut projects) = (service.describe("full")?, service.describe_projects());
    // Only the client that started the server may choose its directories.
    let asks_for_roots = address.is_none() && service.roots().paths().next().is_none();
    if asks_for_roots {
        projects = projects.replacen(
            &service.roots().describe(),
            "The local projects are the client's roots, if it offers any.",
            1,
        );
    }
    let catalog = Catalog::new(&definitions, &projects, &policy).map_err(Error::msg)?;
    let limit = values.size(&LIMIT_CALLS).map_err(Error::msg)?.min(u16::MAX.into());
    let end_log = log::start(values.choice(&LOG).map_err(Error::msg)?.parse()?)?;
    let calls = Calls::new(service, limit);
    let handler = Handler::new(calls.clone(), catalog.clone(), asks_for_roots.then(ClientRoots::default))?;

    // One client on standard streams needs one thread, since the calls themselves run on others.
    let mut builder =
        if address.is_some() { runtime::Builder::new_multi_thread() } else { runtime::Builder::new_current_thread() };
    let runtime = builder.enable_all().build()?;
    let served = match address {
        Some(address) => {
            let (grace, router) = (calls.grace(), Router::new(policy, catalog));
            runtime.block_on(listener::serve(address, Arc::new(Exchanges::new(handler, calls, router, limit)), grace))
        }
        None => runtime.block_on(stdio::serve(handler, calls, policy.body_limit())),
    };
    runtime.shutdown_background();
    end_log();
    served.map(|()| ExitCode::SUCCESS)
}
