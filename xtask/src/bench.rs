//! Fetches the peers, then runs the benchmark.

use std::process::Command;

use anyhow::Result;

use crate::build::build_all;
use crate::javascript;
use crate::programs::{Program, on_path};
use crate::workspace::{cargo, run, target_dir};

const RIPGREP: Program = Program { name: "rg", major: 13, conda_package: "ripgrep" };
const AST_GREP: &str = "ast-grep-cli==0.51.3";
const FILESYSTEM_SERVER: &str = "@modelcontextprotocol/server-filesystem";
const FILESYSTEM_SERVER_VERSION: &str = "2026.8.31";

pub fn bench(parts: &[String]) -> Result<()> {
    build_all()?;
    let peers = target_dir().join("bench").join(format!("peers-{FILESYSTEM_SERVER_VERSION}"));
    let server = peers.join("node_modules").join(FILESYSTEM_SERVER).join("dist/index.js");
    if !server.exists() {
        run(javascript::npm()?
            .args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error", "--prefix"])
            .arg(&peers)
            .arg(format!("{FILESYSTEM_SERVER}@{FILESYSTEM_SERVER_VERSION}")))?;
    }
    let ast_grep = target_dir().join("bench").join(AST_GREP.replace("==", "-"));
    if !ast_grep.exists() && (parts.is_empty() || parts.iter().any(|part| part == "symbols")) {
        run(Command::new("python3").args(["-m", "pip", "install", "--quiet", AST_GREP, "--target"]).arg(&ast_grep))?;
    }
    run(cargo(&["run", "--quiet", "--release", "--locked", "--example", "bench", "--"])
        .args(parts)
        .env("BENCH_AST_GREP", ast_grep.join("bin/ast-grep"))
        // No registry has it built, and compiling it would take longer than the benchmark.
        .envs(on_path("rust-mcp-filesystem").map(|path| ("BENCH_RUST_SERVER", path)))
        .env("BENCH_NODE", javascript::node()?.get_program())
        .env("BENCH_FILESYSTEM_SERVER", server)
        .env("BENCH_FILESYSTEM_PACKAGE", format!("{FILESYSTEM_SERVER}@{FILESYSTEM_SERVER_VERSION}"))
        .env("BENCH_OLD_NODE", crate::npm::OLD_NODE.find_or_install()?)
        .env("BENCH_NPM_TARBALL", crate::npm::pack()?)
        .env("BENCH_RIPGREP", RIPGREP.find_or_install()?))
}
