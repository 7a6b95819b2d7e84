//! Memory does not grow with the file.

use std::sync::Arc;

use repo_reader::source::{Fault, File, Opened, Project, Revision, Snapshot, Source, WORKTREE};
use repo_reader_host_test::bare::BareCore;
use serde_json::{Value, json};

/// A file `f` that repeats one line up to any size.
#[derive(Clone)]
pub struct Generated {
    pub line: Vec<u8>,
    pub size: u64,
}

impl Source for Generated {
    fn open_project(&self, _name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        Ok(Box::new(self.clone()))
    }
}

impl Project for Generated {
    fn resolve(&self, _revision: Revision<'_>) -> Result<Box<dyn Snapshot>, Fault> {
        Ok(Box::new(self.clone()))
    }
}

impl Snapshot for Generated {
    fn name(&self) -> String {
        WORKTREE.into()
    }

    fn open(&self, paths: &[String]) -> Vec<Opened> {
        paths
            .iter()
            .map(|path| if path == "f" { Opened::File(Box::new(self.clone())) } else { Opened::Missing })
            .collect()
    }
}

impl File for Generated {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read(&mut self, offset: u64, max_bytes: u32) -> Result<Vec<u8>, Fault> {
        let (skip, length) = (offset as usize % self.line.len(), (self.size - offset).min(max_bytes.into()) as usize);
        Ok(self.line.repeat(length / self.line.len() + 2)[skip..][..length].to_vec())
    }
}

/// The answer, and the guest's memory in MiB.
fn read(line: &[u8], size: u64, request: Value) -> (Value, usize) {
    let mut core = BareCore::new(Arc::new(Generated { line: line.into(), size }), &[]);
    let answer = core.call("read_repository_files", request.to_string().as_bytes());
    (
        serde_json::from_str::<Value>(&answer.text).unwrap()["repository_files"].take(),
        core.memory_used().div_ceil(1 << 20),
    )
}

#[test]
fn a_gigabyte_at_the_default_budget() {
    let (entries, mebibytes) =
        read(b"fifteen letters\n", 1 << 30, json!({ "files": [{ "path": "f", "line_start": -1 }, "f"] }));
    assert_eq!(
        json!([entries[0]["content"], entries[0]["metadata"]["total_lines"]]),
        json!(["fifteen letters\n", 1 << 26])
    );
    assert!(mebibytes < 10, "{mebibytes}");
}

#[test]
fn one_line_of_200_megabytes() {
    let (entries, mebibytes) =
        read("éab".as_bytes(), 200_000_000, json!({ "files": [{ "path": "f", "column_start": 149_999_996 }, "f"] }));
    assert_eq!(json!([entries[0]["content"], entries[1]["metadata"]["truncated"]]), json!(["abéab", true]));
    assert!(mebibytes < 10, "{mebibytes}");
}

#[test]
fn a_hundred_windows_at_the_default_and_the_largest_budget() {
    for (line, budget, most) in [(&b"x\n"[..], 30_000, 9), (b"x\n", 8 << 20, 64), (b"\x01\xE9", 8 << 20, 64)] {
        for count in [1, 100] {
            let windows: Vec<_> =
                (0..count).map(|_| json!({ "path": "f", "line_end": 1e9, "encoding": "latin1" })).collect();
            let (entries, mebibytes) = read(line, 20 << 20, json!({ "files": windows, "max_bytes": budget }));
            assert!(entries[0]["content"].is_string() && mebibytes <= most, "{mebibytes}");
        }
    }
}
