//! Outside programs that tests need: from PATH, or else from conda-forge into `target/programs`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{run, target_dir};

pub struct Program {
    pub name: &'static str,
    /// The lowest major version that will do.
    pub major: u32,
    pub conda_package: &'static str,
}

impl Program {
    pub fn find_or_install(&self) -> Result<PathBuf> {
        let prefix = target_dir().join("programs").join(self.conda_package.replace('=', "-"));
        let installed = prefix.join("bin").join(self.name);
        if let Some(path) = on_path(self.name).into_iter().chain([installed.clone()]).find(|path| self.will_do(path)) {
            return Ok(path);
        }
        let Self { name, major, conda_package } = self;
        let micromamba = on_path("micromamba").with_context(|| {
            format!("this needs {name} {major} or later on PATH. Install it, or install micromamba to have it fetched")
        })?;
        run(Command::new(micromamba)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .arg(conda_package))?;
        Ok(installed)
    }

    fn will_do(&self, path: &Path) -> bool {
        let Ok(output) = Command::new(path).arg("--version").output() else { return false };
        let text = String::from_utf8_lossy(&output.stdout);
        let major = text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
        major.is_some_and(|major| major >= self.major)
    }
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let file_name = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(&file_name)).find(|path| path.is_file())
}
