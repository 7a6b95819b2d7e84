//! Git LFS objects that have already been fetched into a repository.

use repo_reader_source::{Fault, File};

use super::directory::GitDirectory;
use repo_reader_fs::{Confined, StoredFile};

pub fn open(git: Option<&GitDirectory>, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
    let object = || {
        let path = format!("objects/{}/{}/{oid}", oid.get(..2)?, oid.get(2..4)?);
        let storage = git?.common.join(git?.config().get("lfs.storage").unwrap_or("lfs"));
        let storage = Confined::new(git?.files.open_ambient_directory(&storage).ok()?);
        storage.file(&path).ok().filter(|file| file.size() == size)
    };
    Ok(Box::new(StoredFile(object().ok_or_else(|| Fault::unsupported("The Git LFS object has not been fetched."))?)))
}
