//! Results kept by a hash of their inputs. Two build scripts want the same components, and cargo
//! would rebuild a guest each time that its features alternate.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};

use crate::Builder;

impl Builder {
    pub(crate) fn cached(&self, inputs: impl Hash, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let mut hasher = DefaultHasher::new();
        inputs.hash(&mut hasher);
        let directory = self.guest_dir.join("cache");
        fs::create_dir_all(&directory)?;
        let lock = fs::File::create(directory.join("lock"))?;
        lock.lock()?;

        let entry = directory.join(format!("{:016x}", hasher.finish()));
        if let Ok(bytes) = fs::read(&entry) {
            return Ok(bytes);
        }
        let bytes = make()?;
        let unfinished = directory.join("unfinished");
        fs::write(&unfinished, &bytes)?;
        fs::rename(unfinished, entry)?;
        Ok(bytes)
    }
}

/// Hashes the names and bytes of a file or of everything in a directory.
pub(crate) fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> Result<()> {
    path.file_name().hash(hasher);
    if !path.is_dir() {
        fs::read(path).with_context(|| format!("reading {}", path.display()))?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
