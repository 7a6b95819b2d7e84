//! The official client and conformance suite.

use repo_reader_host_test::conformance::{Product, Repositories};
use repo_reader_host_test::served::official::{Plan, check_conformance};
use repo_reader_host_test::served::{Server, mcp_command};
use tempfile::TempDir;

fn plan(scratch: &TempDir) -> Plan {
    let cases = Some(Product::local().write_cases(scratch.path()));
    Plan { project: "sample".to_owned(), instructions: "sample".to_owned(), cases, ..Plan::default() }
}

#[test]
fn the_client_pages_and_passes_the_table_over_stdio() {
    let (repositories, scratch) = (Repositories::build(), TempDir::new().unwrap());
    let command = mcp_command(&repositories.paths());
    let mut args: Vec<_> = command.get_args().map(|argument| argument.display().to_string()).collect();
    args.push("--log=off".to_owned());
    Plan { command: command.get_program().display().to_string(), args, ..plan(&scratch) }.run();
}

#[test]
fn the_client_pages_and_passes_the_table_over_http() {
    let (repositories, scratch) = (Repositories::build(), TempDir::new().unwrap());
    for structured in [false, true] {
        let mut command = mcp_command(&repositories.paths());
        let (_server, address) = Server::start_http(command.args(structured.then_some("--structured-content")));
        Plan { url: Some(format!("http://{address}/mcp")), structured, ..plan(&scratch) }.run();
    }
}

#[test]
fn the_conformance_suite_passes() {
    let root = crate::directory();
    let (_server, address) = Server::start_http(&mut mcp_command(&[&root]));
    check_conformance(&format!("http://{address}/mcp"));
}
