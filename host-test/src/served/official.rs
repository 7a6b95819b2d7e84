//! Runs the official MCP client and the official conformance suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use super::node;

/// The suite's scenarios that apply to a server with only tools, and no sessions or streams.
const SCENARIOS: &[(&str, &str)] = &[
    ("2025-11-25", "server-initialize"),
    ("2025-11-25", "ping"),
    ("2025-11-25", "tools-list"),
    ("2025-11-25", "dns-rebinding-protection"),
    ("2026-07-28", "server-stateless"),
    ("2026-07-28", "tools-list"),
    ("2026-07-28", "dns-rebinding-protection"),
    ("2026-07-28", "http-header-validation"),
    ("2026-07-28", "caching"),
];

/// What the client is to do in each era: list the tools, page through a file and run the cases.
#[derive(Default, Serialize)]
pub struct Plan {
    /// An HTTP endpoint, with its `headers`; or else a `command` with its `args`.
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub command: String,
    pub args: Vec<String>,
    /// The conformance table's `sample` repository, by the server's name for it.
    pub project: String,
    /// Words that the server's instructions must hold.
    pub instructions: String,
    /// From `Product::write_cases`.
    pub cases: Option<PathBuf>,
    /// Whether the operator asked for structured content.
    pub structured: bool,
}

impl Plan {
    pub fn run(&self) {
        let output = succeed(node().arg(here("clients/official-client.js")).arg(serde_json::to_string(self).unwrap()));
        print!("{output}");
    }
}

pub fn check_conformance(url: &str) {
    for (version, scenario) in SCENARIOS {
        let output = succeed(
            node()
                .arg(here("../node_modules/@modelcontextprotocol/conformance/dist/index.js"))
                .args(["server", "--url", url, "--spec-version", version, "--scenario", scenario])
                .arg("--expected-failures")
                .arg(here("clients/not-applicable.yml")),
        );
        let summary = output.lines().find(|line| line.starts_with("Passed: ") && !line.starts_with("Passed: 0/"));
        println!("{version} {scenario}: {}", summary.unwrap_or_else(|| panic!("nothing was checked:\n{output}")));
    }
}

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("Node is missing; run the tests with `cargo xtask test`");
    let (out, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} failed:\n{out}\n{errors}");
    out.into_owned()
}
