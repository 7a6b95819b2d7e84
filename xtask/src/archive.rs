//! The release archive: the program, the components, the WIT, completions, docs and licences.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{WASM_TARGET, output_of, program, root, run, target_dir};

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "repo-reader.bash"),
    ("zsh", "_repo-reader"),
    ("fish", "repo-reader.fish"),
    ("powershell", "repo-reader.ps1"),
];

pub fn pack(components: &[PathBuf], dist: &Path) -> Result<PathBuf> {
    let host = output_of(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("repo-reader-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let staging = target_dir().join("archive");
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    let top = staging.join(&name);
    let documents = ["README.md", "CHANGELOG.md", "docs", "wit"].map(|name| root().join(name));
    // The docs link to these.
    for example in ["examples/spin/spin.toml", "host/examples/own_source.rs"].map(Path::new) {
        copy_into(&root().join(example), &top.join(example).with_file_name(""))?;
    }
    documents.iter().chain([&program()]).try_for_each(|path| copy_into(path, &top))?;
    components.iter().try_for_each(|path| copy_into(path, &top.join("components")))?;
    fs::create_dir(top.join("completions"))?;
    for (shell, file_name) in COMPLETIONS {
        fs::write(
            top.join("completions").join(file_name),
            output_of(Command::new(program()).args(["completions", shell]))?,
        )?;
    }
    crate::licences::write_into(&top, &[host.trim(), WASM_TARGET])?;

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
