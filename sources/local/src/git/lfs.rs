//! Git LFS objects that have already been fetched into a repository.

use repo_reader_source::{Fault, File};

use super::confined::Confined;
use super::git::Git;

pub fn open(git: &Git, oid: &str, size: u64) -> Result<Box<dyn File>, Fault> {
    let object = || {
        let path = format!("lfs/objects/{}/{}/{oid}", oid.get(..2)?, oid.get(2..4)?);
        Confined::open(&git.common_directory()).ok()?.open_file(&path).ok().filter(|file| file.size() == Some(size))
    };
    let object = object().ok_or_else(|| Fault::unsupported("The Git LFS object has not been fetched."))?;
    Ok(Box::new(object))
}
