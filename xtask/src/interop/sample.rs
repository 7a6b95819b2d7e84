//! A repository to grant to the plugin. Its pack is over three times the memory that the plugin may use.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::output_of;

pub const FILE: &str = "notes.txt";
/// Here [`FILE`] has [`OLD_LINE`] in the place of line 449.
pub const OLD_TAG: &str = "v1";
pub const OLD_LINE: &str = "as it once was";

/// It defines `Cart.total`, whose body has changed since [`OLD_TAG`].
pub const CODE_FILE: &str = "shop.py";
pub const CODE: &str = "class Cart:\n    def total(self):\n        return 2\n";

const NOISE_FILES: usize = 21;
const NOISE_FILE_BYTES: usize = 10 << 20;

/// Several windows, with a line that no answer can hold whole.
pub fn text() -> String {
    let line = |number| if number == 150 { "é".repeat(40_000) + "\n" } else { format!("line {number}\n") };
    (1..=450).map(line).collect()
}

pub fn write(scratch: &Path) -> Result<PathBuf> {
    let directory = scratch.join("sample");
    fs::create_dir_all(directory.join("noise"))?;
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.current_dir(&directory).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for setting in
            ["user.name=Test", "user.email=test@example.invalid", "core.compression=0", "core.bigFileThreshold=1m"]
        {
            command.args(["-c", setting]);
        }
        output_of(command.args(arguments.split(' ')))
    };
    git("init --quiet --initial-branch=main --ref-format=files")?;
    for number in 0..NOISE_FILES {
        let random = RandomState::new();
        let noise = (0..NOISE_FILE_BYTES / 8).flat_map(|word| random.hash_one(word).to_le_bytes());
        fs::write(directory.join(format!("noise/{number}")), Vec::from_iter(noise))?;
    }
    fs::write(directory.join(FILE), text().replace("line 449", OLD_LINE))?;
    fs::write(directory.join(CODE_FILE), CODE.replace('2', "1"))?;
    git("add --all")?;
    git("commit --quiet --message=First")?;
    git(&format!("tag --annotate --message=First {OLD_TAG}"))?;
    fs::remove_dir_all(directory.join("noise"))?;
    fs::write(directory.join(FILE), text())?;
    fs::write(directory.join(CODE_FILE), CODE)?;
    git("commit --quiet --all --message=Second")?;
    git("gc --quiet")?;
    Ok(directory)
}
