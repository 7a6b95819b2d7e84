//! The little that a working tree needs from its `.git` directory.

use std::sync::OnceLock;

use super::handle::Directory;
use super::index::Index;

pub struct GitDirectory {
    /// None in a plain directory, and where `.git` is a file that points elsewhere.
    git: Option<Directory>,
    index: OnceLock<Index>,
}

impl GitDirectory {
    pub fn at(top: &Directory) -> Self {
        Self { git: top.subdirectory(".git").ok().flatten(), index: OnceLock::new() }
    }

    pub fn origin_url(&self) -> Option<String> {
        self.configured(r#"[remote "origin"]"#, "url")
    }

    pub fn own_ignore_rules(&self) -> Vec<u8> {
        let file = self.git.as_ref().and_then(|git| git.subdirectory("info").ok()??.file("exclude"));
        file.map(|file| file.into_small_bytes()).unwrap_or_default()
    }

    /// Read on first use, since most calls never need it. A damaged index tracks nothing.
    pub fn index(&self) -> &Index {
        let read = || {
            let file = self.git.as_ref()?.file("index")?;
            let sha256 = self.configured("[extensions]", "objectformat").is_some_and(|format| format == "sha256");
            Index::read(file.into_reader(), if sha256 { 32 } else { 20 }).ok()
        };
        self.index.get_or_init(|| read().unwrap_or_default())
    }

    /// A value in `.git/config`, as git itself writes it there.
    fn configured(&self, section: &str, key: &str) -> Option<String> {
        let config = self.git.as_ref()?.file("config")?.into_small_bytes();
        let config = String::from_utf8_lossy(&config);
        let lines = config.lines().map(str::trim).skip_while(|line| *line != section).skip(1);
        let mut pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
        Some(value.trim().trim_matches('"').to_owned())
    }
}
