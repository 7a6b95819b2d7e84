//! The C compiler for the grammars. The builder looks for it on PATH, then where this puts it.

use std::process::Command;

use anyhow::{Context, Result};

use crate::programs::Program;

/// Earlier versions work, but take minutes longer over the largest grammar.
const CLANG: Program = Program { name: "clang-23", major: 23, conda_package: "clang-23" };

pub fn find_or_install() -> Result<()> {
    // Apple's clang cannot compile for WebAssembly.
    let targets = Command::new("clang").arg("--print-targets").output();
    if targets.is_ok_and(|targets| String::from_utf8_lossy(&targets.stdout).contains("wasm32")) {
        return Ok(());
    }
    CLANG.find_or_install().map(drop).context(
        "symbols need a clang that can compile for WebAssembly: `apt install clang` or `dnf install clang`; on macOS, \
         `brew install llvm` and put its bin on PATH; on Windows, `winget install LLVM.LLVM`",
    )
}
