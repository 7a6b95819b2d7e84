//! Gathers the products in `dist/`.

use std::{env, fs};

use anyhow::{Context, Result};

use crate::build::{build_all, build_program};
use crate::workspace::{products_dir, program, root};

const COMPONENTS: &[&str] = &[
    "repo-reader.wasm",
    "repo-reader-full.wasm",
    "repo-reader-syntax.wasm",
    "repo-reader-plugin.wasm",
    "repo-reader-edge.wasm",
];

const POLICY: &str = "repo-reader-plugin.policy.yaml";

pub fn build() -> Result<()> {
    // Components are the same on every system, so a release builds them on one, and only the program on the others.
    let prebuilt = env::var_os("REPO_READER_COMPONENTS").map(|directory| root().join(directory));
    let npm_package = match prebuilt {
        Some(_) => build_program().map(|()| None)?,
        None => Some(build_all().and_then(|()| crate::npm::pack())?),
    };
    let products = prebuilt.unwrap_or_else(products_dir);
    let dist = root().join("dist");
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir(&dist)?;
    let others = [program(), root().join("facades/plugin").join(POLICY)].into_iter().chain(npm_package);
    for product in COMPONENTS.iter().map(|name| products.join(name)).chain(others) {
        let name = product.file_name().context("a product has a name")?;
        let size = fs::copy(&product, dist.join(name)).with_context(|| format!("copying {}", product.display()))?;
        println!("{size:>10}  dist/{}", name.display());
    }
    let components: Vec<_> = COMPONENTS.iter().chain([&POLICY]).map(|name| dist.join(name)).collect();
    let archive = crate::archive::pack(&components, &dist)?;
    println!("{:>10}  {}", archive.metadata()?.len(), archive.strip_prefix(root())?.display());
    Ok(())
}
