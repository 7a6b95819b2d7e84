//! Builds the components from within build scripts, so that a plain `cargo build` or
//! `cargo install` yields a whole program. Cranelift runs only here: the program carries
//! precompiled code and no compiler.

mod cache;
mod chain;
mod compose;
mod guest;
mod parser;
mod plugin;
mod precompile;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

pub use chain::chain;
pub use compose::plug;
pub use guest::*;
pub use parser::ALL_LANGUAGES;
pub use precompile::Cpu;

/// The paths that a build script works with.
pub struct Builder {
    workspace: PathBuf,
    /// The guests' own cargo target directory, since the outer cargo has locked its own.
    guest_dir: PathBuf,
    out_dir: PathBuf,
}

impl Builder {
    pub fn for_build_script() -> Result<Self> {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("not run as a build script")?);
        let workspace = package.ancestors().find(|path| path.join("Cargo.lock").exists()).context("no workspace")?;
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").context("not run as a build script")?);
        // OUT_DIR is <target>/<profile>/build/<package>/out.
        let guest_dir = out_dir.ancestors().nth(4).unwrap_or(&out_dir).join("guest");
        Ok(Self { workspace: workspace.to_owned(), guest_dir, out_dir })
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// A linter only needs the files that the program includes to exist, and has an `OUT_DIR` of its own.
    pub fn is_for_linter(&self) -> bool {
        env::var_os("CLIPPY_ARGS").is_some()
    }

    /// Writes empty files to `OUT_DIR`.
    pub fn leave_empty(&self, file_names: &[&str]) -> Result<()> {
        Ok(file_names.iter().try_for_each(|name| fs::write(self.out_dir.join(name), []))?)
    }

    /// The directory of components that were built on another machine, if `REPO_READER_COMPONENTS` names one.
    pub fn prebuilt(&self) -> Option<PathBuf> {
        println!("cargo::rerun-if-env-changed=REPO_READER_COMPONENTS");
        env::var_os("REPO_READER_COMPONENTS").map(|directory| self.workspace.join(directory))
    }

    /// A component of the program: the [prebuilt](Self::prebuilt) one, or else one that is built and published.
    pub fn obtain(&self, file_name: &str, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(path) = self.prebuilt().map(|directory| directory.join(file_name)) {
            println!("cargo::rerun-if-changed={}", path.display());
            return fs::read(&path).with_context(|| format!("reading {}", path.display()));
        }
        let component = build()?;
        self.publish(file_name, &component)?;
        Ok(component)
    }

    /// Leaves a finished component in `target/guest/products`, where `cargo xtask dist` looks.
    pub fn publish(&self, file_name: &str, component: &[u8]) -> Result<()> {
        let products = self.guest_dir.join("products");
        fs::create_dir_all(&products)?;
        fs::write(products.join(file_name), component)?;
        fs::write(self.out_dir.join(file_name), component)?;
        Ok(())
    }
}

/// Whether the package of this build script is being built for WebAssembly, where it needs nothing.
pub fn target_is_wasm() -> bool {
    env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|families| families.contains("wasm"))
}
