//! Reads git's index one entry at a time: versions 2 to 4 of gitformat-index(5), split or not.
//!
//! gix-index is not used because it holds the file and every entry at once, about 250 bytes for each,
//! which for a large repository is more memory than the plugin has.

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use gix_hash::ObjectId;
use repo_reader_source::Clock;

use super::directory::GitDirectory;
use repo_reader_fs::{Time, spelling};

const STAT_BYTES: usize = 40;
const MAX_PATH_BYTES: usize = 16 << 10;
const EXTENDED_FLAG: u16 = 0x4000;
const ASSUME_UNCHANGED_FLAG: u16 = 0x8000;
const SKIP_WORKTREE_FLAG: u16 = 0x4000;
const INTENT_TO_ADD_FLAG: u16 = 0x2000;

/// What the index says of one path.
#[derive(Clone, Copy)]
pub struct Entry {
    /// As in a tree. In a sparse index it may be a directory's.
    pub mode: u32,
    /// The object that is staged.
    pub id: ObjectId,
    /// Whether a sparse checkout leaves it out.
    pub is_left_out: bool,
    /// Whether git was told not to look at the file.
    pub is_assumed_unchanged: bool,
    /// Whether it was added with `--intent-to-add`, and so has no content yet.
    pub is_intended: bool,
    /// 0, or in a conflict 1 for the common ancestor, 2 for our side and 3 for theirs.
    pub stage: u8,
    /// The low bits of the file's size when it was staged.
    pub size: u32,
    /// The file's mtime then.
    pub modified: Time,
    /// Its ctime.
    pub changed: Time,
}

impl Entry {
    /// Stands for a file that the index does not have.
    pub fn untracked(hash: gix_hash::Kind) -> Self {
        Self::parse(&[0; STAT_BYTES], hash.null(), 0, INTENT_TO_ADD_FLAG)
    }

    fn parse(stat: &[u8; STAT_BYTES], id: ObjectId, flags: u16, extended_flags: u16) -> Self {
        let word = |index: usize| u32::from_be_bytes(stat.as_chunks().0[index]);
        Self {
            mode: word(6),
            id,
            is_left_out: extended_flags & SKIP_WORKTREE_FLAG != 0,
            is_assumed_unchanged: flags & ASSUME_UNCHANGED_FLAG != 0,
            is_intended: extended_flags & INTENT_TO_ADD_FLAG != 0,
            stage: (flags >> 12 & 3) as u8,
            size: word(9),
            modified: (word(2), word(3)),
            changed: (word(0), word(1)),
        }
    }
}

/// Takes each entry's path and the entry. An error ends the reading.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Entry) -> io::Result<()>;

/// Visits every entry. They come in git order, unless the index is split.
///
/// A split index holds only the changes to a shared one. Its entries that have no path replace, in
/// order, those of the shared index that a bitmap marks, and another bitmap marks the deleted ones.
pub fn for_each_entry(git: &GitDirectory, clock: &dyn Clock, visit: Visit<'_>) -> io::Result<()> {
    let mut replacements = Vec::new();
    let mut extensions = read(git, clock, &git.path.join("index"), &mut |path, entry| {
        replacements.extend(path.is_empty().then_some(entry));
        if path.is_empty() { Ok(()) } else { visit(path, entry) }
    })?;
    let Some(link) = link_extension(&mut extensions)? else { return Ok(()) };
    let (shared, bitmaps) = link.split_at_checked(git.hash_kind().len_in_bytes()).ok_or(ErrorKind::InvalidData)?;
    let shared = git.path.join(format!("sharedindex.{}", ObjectId::from_bytes_or_panic(shared)));
    let most = git.files.open_ambient_file(&shared).map_err(io::Error::other)?.size() as usize / STAT_BYTES;
    let (deleted, bitmaps) = set_bits(bitmaps, most)?;
    let (replaced, _) = set_bits(bitmaps, most)?;
    let mut positions = 0..;
    let mut changed = |path: &str, entry| {
        let position = positions.next().unwrap_or_default();
        match replaced.binary_search(&position) {
            _ if deleted.binary_search(&position).is_ok() => Ok(()),
            Ok(nth) => visit(path, *replacements.get(nth).ok_or(ErrorKind::InvalidData)?),
            Err(_) => visit(path, entry),
        }
    };
    read(git, clock, &shared, &mut changed).map(drop)
}

/// Visits the entries of one file, and gives the rest of it.
fn read(git: &GitDirectory, clock: &dyn Clock, file: &Path, visit: Visit<'_>) -> io::Result<impl BufRead + use<>> {
    let mut file = git.files.open_ambient_file(file)?.reader(0, 1 << 16);
    let (signature, version) = (take(&mut file)?, u32::from_be_bytes(take(&mut file)?));
    if &signature != b"DIRC" || !(2..=4).contains(&version) {
        return Err(ErrorKind::InvalidData.into());
    }
    let (mut path, mut id) = (Vec::new(), git.hash_kind().null());
    for position in 0..u32::from_be_bytes(take(&mut file)?) {
        if position % 256 == 0 {
            clock.check().map_err(io::Error::other)?;
        }
        let stat: [u8; STAT_BYTES] = take(&mut file)?;
        file.read_exact(id.as_mut_slice())?;
        let flags = u16::from_be_bytes(take(&mut file)?);
        let is_extended = flags & EXTENDED_FLAG != 0;
        let extended_flags = if is_extended { u16::from_be_bytes(take(&mut file)?) } else { 0 };

        // Version 4 gives how much of the path before to take off, and has no padding.
        let kept = if version == 4 { path.len().saturating_sub(varint(&mut file)?) } else { 0 };
        path.truncate(kept);
        file.by_ref().take((MAX_PATH_BYTES - kept) as u64).read_until(0, &mut path)?;
        path.pop_if(|last| *last == 0).ok_or(ErrorKind::InvalidData)?;
        if version < 4 {
            let length = STAT_BYTES + id.as_bytes().len() + if is_extended { 4 } else { 2 } + path.len();
            file.read_exact(&mut [0; 7][..7 - length % 8])?;
        }
        let entry = Entry::parse(&stat, id, flags, extended_flags);
        match str::from_utf8(&path) {
            Ok(path) => visit(path, entry)?,
            Err(_) => visit(&spelling::to_text(&path), entry)?,
        }
    }
    Ok(file)
}

/// Git writes it first among the extensions, but for the table of offsets.
fn link_extension(file: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    while let signature @ (b"link" | b"IEOT") = &take(file)? {
        let (length, mut bytes) = (u32::from_be_bytes(take(file)?), Vec::new());
        file.by_ref().take(length.min(8 << 20).into()).read_to_end(&mut bytes)?;
        if signature == b"link" {
            return Ok(Some(bytes));
        }
    }
    Ok(None)
}

/// The positions that a bitmap marks, all below `most`, and the bytes after it.
fn set_bits(bytes: &[u8], most: usize) -> io::Result<(Vec<usize>, &[u8])> {
    let (bitmap, rest) = gix_bitmap::ewah::decode(bytes).map_err(|_| ErrorKind::InvalidData)?;
    let mut positions = Vec::new();
    bitmap
        .for_each_set_bit(|position| (position < most).then(|| positions.push(position)))
        .ok_or(ErrorKind::InvalidData)?;
    Ok((positions, rest))
}

pub(super) fn take<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The number encoding of pack offsets.
pub(super) fn varint(file: &mut impl Read) -> io::Result<usize> {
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
