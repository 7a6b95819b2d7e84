//! The npm package, installed from its tarball: on Node, and as the example Worker in workerd.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use repo_reader_host_test::conformance::{Need, Product, Repositories};
use repo_reader_host_test::gitea::Gitea;
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge};
use tempfile::TempDir;

pub fn from_xtask(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set: run the tests with `cargo xtask test`"))
        .into()
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn node() -> Command {
    let mut node = Command::new(from_xtask("TEST_NODE"));
    node.current_dir(from_xtask("TEST_NPM_PROJECT"));
    node
}

/// Node 20, or a later one that is made to lack JSPI as well.
pub fn node_without_jspi() -> Command {
    let mut node = Command::new(from_xtask("TEST_OLD_NODE"));
    node.current_dir(from_xtask("TEST_NPM_PROJECT"));
    node.args(["--import", "data:text/javascript,delete WebAssembly.Suspending;delete WebAssembly.promising"]);
    node
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let (out, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{out}\n{errors}");
    print!("{out}");
}

fn table<'a>(node: &'a mut Command, cases: &Path, mode: &str) -> &'a mut Command {
    node.arg("test/table.js").arg(in_workspace("host-test/conformance/runner.js")).arg(cases).arg(mode)
}

#[test]
fn its_own_tests_pass_with_jspi_and_without() {
    succeed(node().args(["--test", "test/reader.test.js", "test/async.test.js", "test/directory.test.js"]));
    succeed(node_without_jspi().arg("test/without-jspi.js"));
}

#[test]
fn sync_and_async_sources_pass_the_table() {
    let repositories = Repositories::build();
    let cases = Product::local()
        .without(&[Need::History, Need::Refs, Need::Links, Need::Gitignore])
        .with(&[Need::NoRefs, Need::RawArguments, Need::Settings])
        .write_cases(repositories.parent());
    succeed(table(&mut node_without_jspi(), &cases, "sync").arg(repositories.parent()));
    succeed(table(&mut node(), &cases, "async").arg(repositories.parent()));
}

#[test]
fn the_forge_source_and_the_worker_pass_the_table_in_front_of_gitea() {
    let (gitea, repositories) = (Gitea::start(), Repositories::build());
    let user = gitea.add_user("reader");
    for name in repositories.names() {
        gitea.push(&user, name, &repositories.path(name));
    }
    let variables = [("REPO_READER_GITEA_URL", gitea.url()), ("GITEA_TOKEN", &user.read_token)];
    let cases = Product::forge(&user.name).write_cases(repositories.parent());
    for mut node in [node(), node_without_jspi()] {
        succeed(table(&mut node, &cases, "forge").envs(variables));
    }
    check_worker(node().envs(variables), &cases);
}

#[test]
fn the_worker_passes_the_table_in_front_of_git_http_backend_with_filters_and_without() {
    let repositories = Repositories::build();
    let cases = Product::git_host("table").write_cases(repositories.parent());
    for server in [Git::WithFilters, Git::WithoutFilters].map(LoopbackForge::git) {
        server.add_table(&repositories);
        check_worker(node().envs(server.variables()), &cases);
        // Twelve calls came at once, and each has one request to git under way at a time.
        assert!(server.server.most_at_once() <= 3, "{}", server.server.most_at_once());
    }
}

fn check_worker(node: &mut Command, cases: &Path) {
    let (script, bundle) = (in_workspace("facades/npm/test/worker.js"), TempDir::new().unwrap());
    succeed(node.arg(script).arg(from_xtask("TEST_NPM_PROJECT")).arg(bundle.path()).arg(cases));
}
