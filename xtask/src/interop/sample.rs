//! A directory to grant to the plugin.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub const FILE: &str = "notes.txt";

/// Several windows, with a line that no answer can hold whole.
pub fn text() -> String {
    let line = |number| if number == 150 { "é".repeat(40_000) + "\n" } else { format!("line {number}\n") };
    (1..=450).map(line).collect()
}

pub fn write(scratch: &Path) -> Result<PathBuf> {
    let directory = scratch.join("sample");
    fs::create_dir(&directory)?;
    fs::write(directory.join(FILE), text())?;
    Ok(directory)
}
