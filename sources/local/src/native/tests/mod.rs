//! The store over the machine's file system, held to git and to the store that gix lies under.

mod agreement;
mod damage;
mod layouts;
mod refs;
mod reftable;
mod watched;

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use gix_hash::ObjectId;
use repo_reader_fixtures::pack::PackWriter;
use repo_reader_fixtures::repository::{Repository, git};
use repo_reader_source::{Clock, Fault, FaultKind, Unlimited};

use crate::fs::{Disk, FileSystem, io_fault};
use crate::git::{GitDirectory, ObjectStore, PagedStore};

const HELD_LIMIT: u64 = 2 << 20;

fn directory(files: Arc<dyn FileSystem>, top: &Path) -> Arc<GitDirectory> {
    let of_worktree = GitDirectory::of_worktree(&files, top).unwrap();
    Arc::new(of_worktree.unwrap_or_else(|| GitDirectory::at(files, top.to_owned())))
}

fn open_with(files: Arc<dyn FileSystem>, top: &Path, clock: impl Clock + 'static) -> Result<PagedStore, Fault> {
    PagedStore::open(directory(files, top), HELD_LIMIT, Arc::new(clock))
}

fn open(top: &Path) -> PagedStore {
    open_with(Arc::new(Disk), top, Unlimited).unwrap()
}

fn ask_git(top: &Path, arguments: &[&str]) -> String {
    String::from_utf8(git(top, arguments)).unwrap()
}

fn rev_parse(top: &Path, name: &str) -> ObjectId {
    ask_git(top, &["rev-parse", "--verify", name]).trim().parse().unwrap()
}

fn all_ids(top: &Path) -> Vec<ObjectId> {
    let ids = ask_git(top, &["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"]);
    ids.lines().map(|id| id.parse().unwrap()).collect()
}

fn all_refs(store: &dyn ObjectStore) -> BTreeMap<String, ObjectId> {
    let mut refs = BTreeMap::new();
    let mut visit = |name: &str, id| {
        assert_eq!(refs.insert(name.to_owned(), id), None, "{name} came twice");
        ControlFlow::Continue(())
    };
    store.for_each_ref(&mut visit).unwrap();
    refs
}

fn bytes(store: &dyn ObjectStore, id: ObjectId) -> Result<Vec<u8>, Fault> {
    Ok(store.object(id)?.expect("the object is there").1)
}

fn streamed(store: &dyn ObjectStore, id: ObjectId) -> Result<Option<Vec<u8>>, Fault> {
    let (Some(mut stream), mut bytes) = (store.stream(id)?, Vec::new()) else { return Ok(None) };
    stream.read_to_end(&mut bytes).map_err(io_fault)?;
    Ok(Some(bytes))
}

/// Every object, byte for byte as `git cat-file` gives it.
#[track_caller]
fn assert_objects_equal_git(store: &dyn ObjectStore, top: &Path) {
    let ours = all_ids(top).into_iter().flat_map(|id| {
        let (kind, bytes) = store.object(id).unwrap().unwrap();
        assert_eq!(store.header(id), Ok(Some((kind, bytes.len() as u64))));
        [format!("{id} {kind} {}\n", bytes.len()).into_bytes(), bytes, b"\n".to_vec()].concat()
    });
    let ours: Vec<u8> = ours.collect();
    assert!(!ours.is_empty() && ours == git(top, &["cat-file", "--batch", "--batch-all-objects"]));
}

/// Every ref, listed and looked up, as `git for-each-ref` gives it.
#[track_caller]
fn assert_refs_equal_git(store: &dyn ObjectStore, top: &Path) {
    let ours = all_refs(store);
    let lines: String = ours.iter().map(|(name, id)| format!("{name} {id}\n")).collect();
    assert_eq!(lines, ask_git(top, &["for-each-ref", "--format=%(refname) %(objectname)"]));
    for (name, id) in ours {
        assert_eq!(store.find_ref(&name), Ok(Some(id)), "{name}");
    }
}

#[track_caller]
fn assert_fault<T>(result: Result<T, Fault>, kind: FaultKind, part: &str) {
    let fault = result.err().expect("a fault");
    assert!(fault.kind == kind && fault.message.contains(part), "no {kind:?} with {part:?} in {fault:?}");
}

/// Three versions of a file, which git packs as deltas.
fn with_history() -> Repository {
    let repository = Repository::init(&[]);
    for version in 1..=3 {
        let text: String = (0..200 * version).map(|line| format!("line {line}\n")).collect();
        repository.write("src/a.txt", text).commit();
    }
    repository
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}
