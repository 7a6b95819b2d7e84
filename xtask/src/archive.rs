//! The release archive: the program, the components, the WIT, completions, docs and licences.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{WASM_TARGET, cargo, program, root, run, target_dir};

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "repo-reader.bash"),
    ("zsh", "_repo-reader"),
    ("fish", "repo-reader.fish"),
    ("powershell", "repo-reader.ps1"),
];

pub fn pack(components: &[PathBuf], dist: &Path) -> Result<PathBuf> {
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("repo-reader-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let staging = target_dir().join("archive");
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    let top = staging.join(&name);
    let documents = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "wit"].map(|name| root().join(name));
    documents.iter().chain([&program()]).try_for_each(|path| copy_into(path, &top))?;
    components.iter().try_for_each(|path| copy_into(path, &top.join("components")))?;
    fs::create_dir(top.join("completions"))?;
    for (shell, file_name) in COMPLETIONS {
        fs::write(
            top.join("completions").join(file_name),
            output(Command::new(program()).args(["completions", shell]))?,
        )?;
    }
    fs::write(top.join("THIRD-PARTY-LICENSES"), third_party_licences(host.trim())?)?;

    // Relative names, because GNU tar on Windows takes a drive letter for a remote host.
    let file_name = format!("{name}.tar.gz");
    run(Command::new("tar").current_dir(&staging).args(["-czf", &file_name, &name]))?;
    fs::copy(staging.join(&file_name), dist.join(&file_name))?;
    Ok(dist.join(file_name))
}

fn copy_into(path: &Path, directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    let copy = directory.join(path.file_name().context("a file has a name")?);
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| copy_into(&entry?.path(), &copy));
    }
    fs::copy(path, copy).map(drop).with_context(|| format!("copying {}", path.display()))
}

/// Each licence text once, under the crates that ship it.
fn third_party_licences(host: &str) -> Result<String> {
    let platforms = ["--filter-platform", host, "--filter-platform", WASM_TARGET];
    let metadata: Value = serde_json::from_str(&output(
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

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{} failed", command.get_program().display());
    Ok(String::from_utf8(output.stdout)?)
}
