//! The tests and the linters.

use anyhow::Result;

use crate::build::build_all;
use crate::javascript;
use crate::programs::Program;
use crate::workspace::{WASM_TARGET, add_target, cargo, run, target_dir};

/// Guest builds, as package and features. The native lint does not see their wasm-only code.
const GUESTS: &[(&str, &str)] = &[
    ("repo-reader-core", ""),
    ("repo-reader-core", "full"),
    ("repo-reader-protocol-component", ""),
    ("repo-reader-source-component", "directory"),
    ("repo-reader-source-component", "cache"),
    ("repo-reader-plugin", ""),
    ("repo-reader-edge", ""),
    ("repo-reader-syntax", "component,markdown"),
];

/// The parser is no default member, so that only its own tests wait for native grammars.
const PARSER: [&str; 5] = ["--locked", "--package", "repo-reader-syntax", "--features", "all-languages"];

/// The tests of references need every language, and `cargo quick` links only a few.
const FULL_CORE: [&str; 5] = ["--locked", "--package", "repo-reader-core", "--features", "all-languages"];

/// The other systems that a release is built for.
const OTHER_SYSTEMS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-gnu"];

pub const GITEA: Program = Program { name: "gitea", major: 1, conda_package: "gitea=1.25.5" };

pub fn test(arguments: &[String]) -> Result<()> {
    build_all()?;
    let mut command = cargo(&["test", "--release", "--locked"]);
    javascript::prepare_tests(&mut command)?;
    crate::npm::prepare_tests(&mut command)?;
    command.env("REPO_READER_TEST_GITEA", GITEA.find_or_install()?);
    run(command.args(arguments))?;
    if arguments.is_empty() {
        // The run above has the core's default features, which leave out symbols and history.
        run(&mut cargo(&["quick", "--locked"]))?;
        run(cargo(&["test"]).args(PARSER))?;
        run(cargo(&["test"]).args(FULL_CORE).args(["--test", "references"]))?;
    }
    Ok(())
}

pub fn lint() -> Result<()> {
    add_target(WASM_TARGET)?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut cargo(&["clippy", "--release", "--locked", "--all-targets", "--", "-Dwarnings"]))?;
    run(cargo(&["clippy"]).args(FULL_CORE).args(["--all-targets", "--", "-Dwarnings"]))?;
    run(cargo(&["clippy"]).args(PARSER).args(["--all-targets", "--", "-Dwarnings"]))?;
    for (package, features) in GUESTS {
        run(cargo(&["clippy", "--locked", "--profile", "guest", "--target", WASM_TARGET, "--no-default-features"])
            .args(["--package", package, "--features", features, "--target-dir"])
            .arg(target_dir().join("guest"))
            .args(["--", "-Dwarnings"]))?;
    }
    for target in OTHER_SYSTEMS {
        add_target(target)?;
        // Nothing is linked, so the C that dependencies bring needs no cross compiler, and `true` stands in for one.
        run(cargo(&[
            "clippy",
            "--release",
            "--locked",
            "--bin",
            "repo-reader",
            "--target",
            target,
            "--",
            "-Dwarnings",
        ])
        .envs(["CC", "AR"].map(|tool| (format!("{tool}_{target}"), "true"))))?;
    }
    // The fuzz targets are a workspace of their own, since they replace a dependency.
    run(&mut cargo(&["fmt", "--manifest-path=fuzz/Cargo.toml", "--all", "--check"]))?;
    run(cargo(&["clippy", "--manifest-path=fuzz/Cargo.toml", "--workspace", "--target-dir"])
        .arg(target_dir().join("fuzz"))
        .args(["--", "-Dwarnings"])
        .env("RUSTFLAGS", "--cfg=fuzzing"))?;
    javascript::lint()
}
