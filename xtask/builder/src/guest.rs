//! Compiles a guest crate and wraps it as a component.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::Builder;
use crate::cache::hash_tree;

/// Unlike wasip2, this target brings in no WASI imports through `std`.
pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

const SHARED_INPUTS: &[&str] =
    &["Cargo.toml", "Cargo.lock", "wit", "settings", "sources/api", "xtask/builder/src/guest.rs"];

/// One build of a guest crate.
#[derive(Hash)]
pub struct Guest<'a> {
    pub package: &'static str,
    pub features: &'a str,
    /// What it is built from, besides the inputs that all guests share.
    pub inputs: &'static [&'static str],
}

pub const CORE: Guest =
    Guest { package: "repo-reader-core", features: "", inputs: &["src", "syntax/Cargo.toml", "syntax/src"] };
pub const FULL_CORE: Guest = Guest { features: "full", ..CORE };
pub const ROUTES: Guest =
    Guest { package: "repo-reader-protocol-component", features: "", inputs: &["facades/protocol", "sources/remote"] };
pub const EDGE_FACADE: Guest = Guest {
    package: "repo-reader-edge",
    features: "",
    inputs: &["facades/edge", "sources/fs", "sources/git", "sources/remote", "facades/protocol"],
};
pub const FORGE_SOURCE: Guest = Guest {
    package: "repo-reader-source-component",
    features: "forge",
    inputs: &["sources/component", "sources/fs", "sources/git", "sources/local", "sources/remote"],
};
pub const CACHING_FORGE_SOURCE: Guest = Guest { features: "cache", ..FORGE_SOURCE };
pub const FULL_SOURCE: Guest = Guest { features: "directory,forge", ..FORGE_SOURCE };
pub const PLUGIN_FACADE: Guest = Guest { package: "repo-reader-plugin", features: "", inputs: &["facades/plugin"] };

impl Builder {
    pub fn component(&self, guest: &Guest) -> Result<Vec<u8>> {
        self.component_with(guest, "guest", |_| Ok(()))
    }

    /// For platforms that limit a bundle's size.
    pub fn small_component(&self, guest: &Guest) -> Result<Vec<u8>> {
        self.component_with(guest, "guest-small", |_| Ok(()))
    }

    /// `set_up` may add to the cargo command, if the component has to be compiled.
    pub(crate) fn component_with(
        &self,
        guest: &Guest,
        profile: &str,
        set_up: impl FnOnce(&mut Command) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut sources = DefaultHasher::new();
        for input in SHARED_INPUTS.iter().chain(guest.inputs) {
            let path = self.workspace.join(input);
            println!("cargo::rerun-if-changed={}", path.display());
            hash_tree(&path, &mut sources)?;
        }
        self.cached((guest, profile, sources.finish(), rustc(&["--version"])?), || {
            let module = self.compile(guest, profile, set_up)?;
            wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()
        })
    }

    fn compile(
        &self,
        guest: &Guest,
        profile: &str,
        set_up: impl FnOnce(&mut Command) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let library_dir = rustc(&["--print", "target-libdir", "--target", WASM_TARGET])?;
        ensure!(
            Path::new(library_dir.trim()).is_dir(),
            "The Rust target {WASM_TARGET} is missing. Add it, then build again:\n\n    rustup target add {WASM_TARGET}\n"
        );
        let mut flags = vec!["-Ctarget-feature=+simd128".to_owned()];
        if let Some(cargo_home) = env::var_os("CARGO_HOME") {
            // Panic messages would carry the builder's home directory into the product.
            flags.push(format!("--remap-path-prefix={}=cargo", cargo_home.display()));
        }
        let mut cargo = Command::new(env::var_os("CARGO").context("CARGO is not set")?);
        cargo
            .current_dir(&self.workspace)
            // Cargo leaves out LTO for a crate that is an rlib as well, as the core is.
            .args(["rustc", "--lib", "--crate-type", "cdylib", "--profile", profile, "--target", WASM_TARGET])
            .args(["--package", guest.package, "--no-default-features", "--features", guest.features])
            .arg("--target-dir")
            .arg(&self.guest_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .stdout(Stdio::null());
        set_up(&mut cargo)?;
        ensure!(cargo.status()?.success(), "{} did not compile for {WASM_TARGET}", guest.package);
        let file_name = format!("{}.wasm", guest.package.replace('-', "_"));
        Ok(fs::read(self.guest_dir.join(WASM_TARGET).join(profile).join(file_name))?)
    }
}

fn rustc(arguments: &[&str]) -> Result<String> {
    let output = Command::new(env::var_os("RUSTC").context("RUSTC is not set")?).args(arguments).output()?;
    Ok(String::from_utf8(output.stdout)?)
}
