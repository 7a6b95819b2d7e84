//! Compiles the parser component, whose grammars are C.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::guest::WASM_TARGET;
use crate::{Builder, Guest};

/// The cargo feature for every language.
pub const ALL_LANGUAGES: &str = "all-languages";

/// Where `cargo xtask` installs clang, below the target directory.
const INSTALLED_CLANG: &str = "programs/clang-23/bin/clang-23";

const INPUTS: &[&str] = &["syntax/Cargo.toml", "syntax/src", "syntax/wasm-libc.h", "xtask/builder/src/parser.rs"];

impl Builder {
    /// The parser for some `languages`, which are features of its crate, parted by commas. Without
    /// clang it has no grammars, and says so to whoever asks for one.
    ///
    /// Every product's parser is built with one profile, so that the grammars compile only once.
    pub fn parser(&self, languages: &str) -> Result<Vec<u8>> {
        let clang = self.clang();
        let languages = if clang.is_some() { languages } else { "" };
        let features = format!("component,{languages}");
        let guest = Guest { package: "repo-reader-syntax", features: &features, inputs: INPUTS };
        self.component_with(&guest, "guest", |cargo| clang.map_or(Ok(()), |clang| self.set_up_c(cargo, &clang)))
    }

    /// Whether [`parser`](Self::parser) can build grammars.
    pub fn has_clang(&self) -> bool {
        self.clang().is_some()
    }

    fn clang(&self) -> Option<PathBuf> {
        let installed = self.guest_dir.with_file_name(INSTALLED_CLANG);
        // Apple's clang cannot compile for WebAssembly.
        let will_do = |clang: &PathBuf| {
            let targets = Command::new(clang).arg("--print-targets").output();
            targets.is_ok_and(|targets| String::from_utf8_lossy(&targets.stdout).contains("wasm32"))
        };
        let clang = ["clang".into(), "clang-23".into(), installed.clone()].into_iter().find(will_do);
        if clang.is_none() {
            // Cargo takes a missing file for a changed one, so the next build looks again.
            println!("cargo::rerun-if-changed={}", installed.display());
        }
        clang
    }

    /// tree-sitter brings a small C library for WebAssembly, but most grammars' crates predate it.
    fn set_up_c(&self, cargo: &mut Command, clang: &Path) -> Result<()> {
        let headers = self.tree_sitter_headers()?;
        // Two grammars still compile these files of an older C library, which now hold only `#error`.
        let sources = self.guest_dir.join("empty-c-library");
        fs::create_dir_all(&sources)?;
        for name in ["stdio.c", "stdlib.c", "string.c"] {
            fs::write(sources.join(name), "")?;
        }
        for (key, path) in [("wasm-headers", &headers), ("wasm-src", &sources)] {
            let value = serde_json::to_string(path)?;
            cargo.arg("--config").arg(format!("target.{WASM_TARGET}.tree-sitter-language.{key}={value}"));
        }
        let additions = quoted(&self.workspace.join("syntax/wasm-libc.h"));
        let flags = format!("-I{} -include {additions} -DNDEBUG -mbulk-memory -w", quoted(&headers));
        cargo
            .env(format!("CC_{WASM_TARGET}"), clang)
            .env(format!("CFLAGS_{WASM_TARGET}"), flags)
            .env("CC_SHELL_ESCAPED_FLAGS", "1");
        Ok(())
    }

    /// Cargo tells where it keeps a crate's files when it checks the crate.
    fn tree_sitter_headers(&self) -> Result<PathBuf> {
        let output = Command::new(env::var_os("CARGO").context("CARGO is not set")?)
            .current_dir(&self.workspace)
            .args(["check", "--package", "tree-sitter-language", "--message-format", "json", "--target-dir"])
            .arg(&self.guest_dir)
            .output()?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
        let manifest = messages.flatten().find_map(|message| Some(PathBuf::from(message["manifest_path"].as_str()?)));
        let manifest = manifest.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok(manifest.with_file_name("wasm").join("include"))
    }
}

/// As a shell would take it, since a home directory may have spaces in its name.
fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
