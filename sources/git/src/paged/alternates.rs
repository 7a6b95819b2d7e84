//! The directories that a repository's objects are in: its own, and those that it borrows from.

use std::io::ErrorKind;
use std::path::PathBuf;

use gix_object::bstr::ByteSlice;
use repo_reader_source::Fault;

use crate::directory::{GitDirectory, read_fault};
use repo_reader_fs::is_absent;

/// As deep as git follows alternates of alternates.
const MAX_DEPTH: usize = 6;
const MAX_DIRECTORIES: usize = 64;
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct ObjectDirectories {
    /// The repository's own is first.
    pub paths: Vec<PathBuf>,
    /// Why there may be more. It matters only when an object is in none of the others.
    pub unreachable: Option<Fault>,
}

impl ObjectDirectories {
    /// Fails if the repository's own cannot be reached.
    pub fn of(git: &GitDirectory) -> Result<Self, Fault> {
        let mut directories = Self::default();
        directories.add(git, git.common.join("objects"), 0);
        match directories.unreachable {
            Some(fault) if directories.paths.is_empty() => Err(fault),
            _ => Ok(directories),
        }
    }

    fn add(&mut self, git: &GitDirectory, path: PathBuf, depth: usize) {
        if depth > MAX_DEPTH || self.paths.contains(&path) {
            return;
        }
        if self.paths.len() == MAX_DIRECTORIES {
            self.unreachable = Some(borrows(&format!("more than {MAX_DIRECTORIES} directories. Run")));
            return;
        }
        let list = git.files.open_ambient_file(&path.join("info/alternates"));
        let list = match list.and_then(|file| file.read_start(MAX_FILE_BYTES)) {
            Ok(list) => list,
            Err(error) if is_absent(&error) => Vec::new(),
            Err(error) => {
                self.unreachable = Some(match error.kind() {
                    ErrorKind::Unsupported if depth > 0 => {
                        borrows(&format!("{path:?}, outside the grant. The operator can grant that too. Or run"))
                    }
                    _ => read_fault(error),
                });
                return;
            }
        };
        self.paths.push(path.clone());
        for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with(b"#")) {
            let line = gix_quote::ansi_c::undo(line.into()).map_or(line.as_bstr().into(), |(unquoted, _)| unquoted);
            self.add(git, path.join(&*line.to_str_lossy()), depth + 1);
        }
    }
}

fn borrows(from_where: &str) -> Fault {
    Fault::unreadable(format!("This clone borrows objects from {from_where} git repack -a -d to copy them in."))
}
