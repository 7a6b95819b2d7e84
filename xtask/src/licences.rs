//! The licence texts that go with a product.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::workspace::{cargo, output_of, root};

/// Ours, and those of the crates that are built for `targets`.
pub fn write_into(directory: &Path, targets: &[&str]) -> Result<()> {
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(name), directory.join(name))?;
    }
    Ok(fs::write(directory.join("THIRD-PARTY-LICENSES"), third_party(targets)?)?)
}

/// Each licence text once, under the crates that ship it.
fn third_party(targets: &[&str]) -> Result<String> {
    let platforms = targets.iter().flat_map(|target| ["--filter-platform", target]);
    let metadata: Value = serde_json::from_str(&output_of(
        cargo(&["metadata", "--locked", "--all-features", "--format-version=1"]).args(platforms),
    )?)?;
    let mut crates_by_text: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| package["source"].is_string())
    {
        let [name, version, licence, manifest] =
            ["name", "version", "license", "manifest_path"].map(|key| package[key].as_str().unwrap_or_default());
        let files = fs::read_dir(Path::new(manifest).with_file_name(""))?.flatten().filter(|file| {
            let file_name = file.file_name().to_string_lossy().to_uppercase();
            ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| file_name.starts_with(start))
        });
        let mut texts: Vec<_> = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
        if texts.is_empty() {
            texts.push(format!("Licensed under {licence}."));
        }
        texts.into_iter().for_each(|text| crates_by_text.entry(text).or_default().push(format!("{name} {version}")));
    }
    Ok(crates_by_text.iter().map(|(text, crates)| format!("==== {}\n\n{text}\n\n", crates.join(", "))).collect())
}
