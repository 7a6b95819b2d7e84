//! What git's index says is tracked. gix reads the index through mmap, which WASI lacks.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufRead};

const STAT_BYTES: usize = 40;
const GITLINK_MODE: u32 = 0o160_000;
const EXTENDED_FLAG: u16 = 0x4000;

#[derive(Default)]
pub struct Index {
    /// Sorted hashes of the tracked paths and the directories above them. A million fit in 8 MB.
    tracked: Vec<u64>,
    /// Each submodule's path and commit.
    submodules: Vec<(String, String)>,
}

impl Index {
    /// Reads versions 2 to 4 of the format in gitformat-index(5).
    pub fn read(mut file: impl BufRead, id_bytes: usize) -> io::Result<Self> {
        let signature: [u8; 4] = take(&mut file)?;
        let version = u32::from_be_bytes(take(&mut file)?);
        if &signature != b"DIRC" || !(2..=4).contains(&version) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut index = Self::default();
        let (mut path, mut previous, mut id) = (Vec::new(), Vec::new(), vec![0; id_bytes]);
        for _ in 0..u32::from_be_bytes(take(&mut file)?) {
            let stat: [u8; STAT_BYTES] = take(&mut file)?;
            file.read_exact(&mut id)?;
            let mut fixed_bytes = STAT_BYTES + id_bytes + 2;
            if u16::from_be_bytes(take(&mut file)?) & EXTENDED_FLAG != 0 {
                fixed_bytes += take::<2>(&mut file)?.len();
            }

            previous.clone_from(&path);
            let kept = if version == 4 { path.len().saturating_sub(varint(&mut file)?) } else { 0 };
            path.truncate(kept);
            file.read_until(0, &mut path)?;
            path.pop();
            if version < 4 {
                file.read_exact(&mut [0; 7][..7 - (fixed_bytes + path.len()) % 8])?;
            }

            let new_directories = (0..path.len()).filter(|&at| path[at] == b'/' && !previous.starts_with(&path[..=at]));
            index.tracked.extend(new_directories.chain([path.len()]).map(|end| hash(&path[..end])));
            if stat[24..28] == GITLINK_MODE.to_be_bytes() {
                let commit = id.iter().map(|byte| format!("{byte:02x}")).collect();
                index.submodules.push((String::from_utf8_lossy(&path).into_owned(), commit));
            }
        }
        index.tracked.sort_unstable();
        Ok(index)
    }

    /// Whether this path, or anything below it, is tracked.
    pub fn tracks(&self, path: &str) -> bool {
        self.tracked.binary_search(&hash(path.as_bytes())).is_ok()
    }

    pub fn submodule_commit(&self, path: &str) -> Option<&str> {
        self.submodules.iter().find(|(at, _)| at == path).map(|(_, commit)| commit.as_str())
    }
}

fn hash(path: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(path)
}

fn take<const N: usize>(file: &mut impl BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The number encoding of pack offsets.
fn varint(file: &mut impl BufRead) -> io::Result<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(file)?;
        value = value.saturating_add(usize::from(byte & 0x7f));
        if byte & 0x80 == 0 {
            return Ok(value);
        }
        value = value.saturating_add(1).saturating_mul(128);
    }
}
