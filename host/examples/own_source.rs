//! A host with a source of its own: every path `N.txt` is a file that counts to N.
//!
//! ```sh
//! cargo run --release --example own_source
//! ```

use std::sync::Arc;

use repo_reader::source::{Fault, MemoryFile, Opened, Project, Revision, Snapshot, Source, WORKTREE};
use repo_reader::{Options, Reader};

struct Counting;

impl Source for Counting {
    fn open_project(&self, _name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(Self))
    }
}

impl Project for Counting {
    fn resolve(&self, revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        match revision {
            Revision::Named(_) => Err(Fault::no_refs()),
            _ => Ok(Box::new(Self)),
        }
    }
}

impl Snapshot for Counting {
    fn name(&self) -> String {
        WORKTREE.to_owned()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        let open = |path: &String| {
            let last: u16 = path.strip_suffix(".txt")?.parse().ok()?;
            let text: String = (1..=last).map(|number| format!("{number}\n")).collect();
            Some(Opened::File(Box::new(MemoryFile(text))))
        };
        paths.iter().map(|path| open(path).unwrap_or(Opened::Missing)).collect()
    }
}

fn main() -> anyhow::Result<()> {
    let reader = Reader::new(Options::default())?;
    let request = br#"{"files": [{"path": "450.txt", "line_start": 7, "max_lines": 3}], "format": "text"}"#;
    print!("{}", reader.call(Arc::new(Counting), "read_repository_files", request, &reader.deadline()).text);
    Ok(())
}
