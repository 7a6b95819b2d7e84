//! Gathers the products in `dist/`.

use std::fs;

use anyhow::{Context, Result};

use crate::build::build_all;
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
    build_all()?;
    let dist = root().join("dist");
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir(&dist)?;
    let others = [program(), root().join("facades/plugin").join(POLICY), crate::npm::pack()?];
    for product in COMPONENTS.iter().map(|name| products_dir().join(name)).chain(others) {
        let name = product.file_name().context("a product has a name")?;
        let size = fs::copy(&product, dist.join(name)).with_context(|| format!("copying {}", product.display()))?;
        println!("{size:>10}  dist/{}", name.display());
    }
    let components: Vec<_> = COMPONENTS.iter().chain([&POLICY]).map(|name| dist.join(name)).collect();
    let archive = crate::archive::pack(&components, &dist)?;
    println!("{:>10}  {}", archive.metadata()?.len(), archive.strip_prefix(root())?.display());
    Ok(())
}
