//! `repo-reader mcp`: the MCP server, on standard streams or over HTTP.

mod http;
mod listener;
mod log;
mod roots;
mod server;
mod signal;
mod stdio;
mod streams;
mod subject;

use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::Args;
use repo_reader_protocol::{Catalog, Deployment, Policy, Projects, Router};
use repo_reader_settings::{HTTP, LIMIT_CALLS, LOG};
use tokio::runtime;

use crate::operator::Operator;
use server::Server;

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
    let router = |definitions: String, description: String| -> Result<Router> {
        let projects = Projects { description, are_remote: service.reads_forges() };
        let catalog = Catalog::new(&definitions, &projects, &policy).map_err(Error::msg)?;
        Ok(Router::new(policy.clone(), catalog))
    };
    let (projects, local) = (service.describe_projects(), service.roots().describe());
    // Only the client that started the server may choose its directories. They may have history, so it gets every tool.
    let may_ask = address.is_none() && operator.named_roots.is_empty() && !service.roots().has_repository();
    let for_client_roots = may_ask.then(|| {
        router(
            service.reader().describe("full")?,
            projects.replacen(&local, "The local projects are the client's roots.", 1),
        )
    });
    let routers = (router(service.describe("full")?, projects)?, for_client_roots.transpose()?);
    let limit = values.size(&LIMIT_CALLS).map_err(Error::msg)?.min(u16::MAX.into());
    let end_log = log::start(values.choice(&LOG).map_err(Error::msg)?.parse()?)?;
    let server = Server::new(routers, service, limit);

    // One client on standard streams needs one thread, since the calls themselves run on others.
    let mut builder =
        if address.is_some() { runtime::Builder::new_multi_thread() } else { runtime::Builder::new_current_thread() };
    let runtime = builder.enable_all().build()?;
    let served = match address {
        Some(address) => runtime.block_on(listener::serve(address, server)),
        None => runtime.block_on(stdio::serve(server)),
    };
    runtime.shutdown_background();
    end_log();
    served.map(|()| ExitCode::SUCCESS)
}
