//! Compares every object of a repository, as the sandbox's store gives it, with `git cat-file`.
//!
//!     cargo run --release --example compare-objects -- GIT_DIRECTORY...

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use repo_reader_local::fs::Disk;
use repo_reader_local::git::{GitDirectory, ObjectStore, PagedStore};
use repo_reader_source::Unlimited;

fn main() -> Result<()> {
    ensure!(std::env::args_os().len() > 1, "give one or more git directories");
    std::env::args_os().skip(1).try_for_each(|path| compare(path.as_ref()))
}

fn compare(path: &Path) -> Result<()> {
    let directory = Arc::new(GitDirectory::at(Arc::new(Disk), path.into()));
    let store = PagedStore::open(directory, 1 << 30, Arc::new(Unlimited))?;
    // With --batch-all-objects, git gives each object as it is stored, and not its replacement.
    let mut replaced = Vec::new();
    store.for_each_ref(&mut |name, _| {
        replaced.extend(name.strip_prefix("refs/replace/").map(str::to_owned));
        std::ops::ControlFlow::Continue(())
    })?;
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(path).args(["cat-file", "--batch", "--batch-all-objects", "--unordered"]);
    let mut git = git.stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(git.stdout.take().context("no output")?);

    let (mut objects, mut streamed, mut total_bytes, mut line) = (0, 0, 0, String::new());
    while output.read_line(&mut line)? > 0 {
        let [hex, kind, size] = line.split_whitespace().collect::<Vec<_>>()[..] else { anyhow::bail!("git: {line}") };
        let (id, kind, size) = (hex.parse()?, gix_object::Kind::from_bytes(kind.as_bytes())?, size.parse::<u64>()?);
        let mut expected = vec![0; size as usize + 1];
        output.read_exact(&mut expected)?;
        expected.pop();
        if !replaced.iter().any(|own| own == hex) {
            ensure!(store.header(id)? == Some((kind, size)), "the header of {id} differs");
            if let Some(mut stream) = store.stream(id)? {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes)?;
                ensure!(bytes == expected, "the stream of {id} differs");
                streamed += 1;
            }
            ensure!(store.object(id)? == Some((kind, expected)), "the object {id} differs");
            (objects, total_bytes) = (objects + 1, total_bytes + size);
        }
        line.clear();
    }
    ensure!(git.wait()?.success() && objects > 0, "git gave no objects, or failed");
    println!("{}: {objects} objects of {total_bytes} bytes are equal; {streamed} also as streams", path.display());
    Ok(())
}
