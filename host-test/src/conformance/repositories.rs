//! Builds `repositories.json` into real git repositories. Authors and dates are fixed, so commit
//! ids are too.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tempfile::TempDir;

use super::{DEFAULT_BRANCH, data_dir};
use crate::repository::git_command;

const SIGNATURE: &str = "Test <test@example.invalid> 1700000000 +0000";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    commits: Vec<Commit>,
    /// Changes after the checkout. Null deletes.
    #[serde(default)]
    worktree: BTreeMap<String, Option<Content>>,
}

/// It follows the latest commit of its branch; a new branch starts from the default one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Commit {
    branch: Option<String>,
    /// An annotated tag.
    tag: Option<String>,
    /// Null deletes.
    files: BTreeMap<String, Option<Content>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Joined(Vec<Content>),
    Hex {
        hex: String,
    },
    /// `{n}` counts from 1.
    Repeated {
        repeat: String,
        times: usize,
    },
    Encoded {
        text: String,
        encoding: String,
    },
    Symlink {
        symlink: String,
    },
    Submodule {
        submodule: String,
    },
}

impl Content {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) | Self::Symlink { symlink: text } | Self::Submodule { submodule: text } => {
                text.clone().into()
            }
            Self::Joined(parts) => parts.iter().flat_map(Self::bytes).collect(),
            Self::Hex { hex } => hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect(),
            Self::Repeated { repeat, times } => {
                (1..=*times).flat_map(|n| repeat.replace("{n}", &n.to_string()).into_bytes()).collect()
            }
            Self::Encoded { text, encoding } => match encoding.as_str() {
                "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                "utf-32le" => text.chars().flat_map(|scalar| u32::from(scalar).to_le_bytes()).collect(),
                label => encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into_owned(),
            },
        }
    }
}

/// The table's repositories, each checked out in a temporary directory of its own name. For a
/// forge, push `refs/heads/*` and `refs/tags/*`, and make [`DEFAULT_BRANCH`] the default.
pub struct Repositories {
    directory: TempDir,
    names: Vec<String>,
}

impl Repositories {
    pub fn build() -> Self {
        let descriptions: BTreeMap<String, Description> =
            serde_json::from_slice(&fs::read(data_dir().join("repositories.json")).unwrap()).unwrap();
        let built = Self { directory: TempDir::new().unwrap(), names: descriptions.keys().cloned().collect() };
        for (name, description) in &descriptions {
            description.build(&built.path(name));
        }
        built
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The directory that holds them all.
    pub fn parent(&self) -> &Path {
        self.directory.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.parent().join(name)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.names.iter().map(|name| self.path(name)).collect()
    }
}

impl Description {
    fn build(&self, top: &Path) {
        fs::create_dir(top).unwrap();
        git(top, &["init", "--quiet", "--initial-branch", DEFAULT_BRANCH], &[]);
        git(top, &["fast-import", "--quiet"], &self.import_stream());
        git(top, &["reset", "--quiet", "--hard"], &[]);
        for (path, content) in &self.worktree {
            let path = top.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            content
                .as_ref()
                .map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content.bytes()))
                .unwrap();
        }
    }

    fn import_stream(&self) -> Vec<u8> {
        let mut stream = Vec::new();
        let mut heads = BTreeMap::new();
        for (mark, commit) in (1..).zip(&self.commits) {
            let branch = commit.branch.as_deref().unwrap_or(DEFAULT_BRANCH);
            write!(stream, "commit refs/heads/{branch}\nmark :{mark}\ncommitter {SIGNATURE}\ndata 7\nChange\n")
                .unwrap();
            if let Some(parent) = heads.get(branch).or(heads.get(DEFAULT_BRANCH)) {
                writeln!(stream, "from :{parent}").unwrap();
            }
            heads.insert(branch, mark);
            for (path, content) in &commit.files {
                let path: String = path.bytes().map(|byte| format!("\\{byte:03o}")).collect();
                match content {
                    None => writeln!(stream, "D \"{path}\""),
                    Some(Content::Submodule { submodule }) => writeln!(stream, "M 160000 {submodule} \"{path}\""),
                    Some(content) => {
                        let mode = if matches!(content, Content::Symlink { .. }) { "120000" } else { "100644" };
                        let bytes = content.bytes();
                        writeln!(stream, "M {mode} inline \"{path}\"\ndata {}", bytes.len()).unwrap();
                        stream.extend(bytes);
                        writeln!(stream)
                    }
                }
                .unwrap();
            }
            if let Some(tag) = &commit.tag {
                write!(stream, "tag {tag}\nfrom :{mark}\ntagger {SIGNATURE}\ndata 4\nTag\n").unwrap();
            }
        }
        stream
    }
}

fn git(directory: &Path, arguments: &[&str], input: &[u8]) {
    let mut git = git_command(directory).args(arguments).stdin(Stdio::piped()).spawn().expect("git is installed");
    git.stdin.take().unwrap().write_all(input).unwrap();
    assert!(git.wait().unwrap().success(), "git {arguments:?} failed");
}
