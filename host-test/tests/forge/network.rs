//! Certificates and proxies, for the native program and for the npm command. `network.js` has the cases.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project};
use repo_reader_host_test::program;

use crate::harness::PROJECT;
use crate::sample;

fn from_xtask(variable: &str) -> PathBuf {
    env::var_os(variable).expect("run the tests with `cargo xtask test`").into()
}

fn check(product: &str, command: &[PathBuf]) {
    let (repository, host) = (sample::small(), LoopbackForge::git(Git::WithFilters));
    host.add(PROJECT, Project { is_public: true, ..Project::at(&repository.path) });
    let (mut node, directory) = (Command::new(from_xtask("TEST_NODE")), tempfile::tempdir().unwrap());
    node.current_dir(&directory).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/forge/network.js"));
    let output = node.args([&format!("{}/{PROJECT}", host.url()), product]).args(command).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn the_program_reads_through_tls_and_proxies() {
    check("native", &[program()]);
}

#[test]
fn the_npm_command_reads_through_tls_and_proxies_on_the_oldest_node() {
    check("npm", &[from_xtask("TEST_OLD_NODE"), from_xtask("TEST_NPM_PROJECT").join("node_modules/.bin/repo-reader")]);
}
