//! Finds where an object is stored, among the packs and loose files of every object directory.
//!
//! `git gc` writes an object's new place before it deletes the old one. So an object that was found
//! nowhere is missing only if the packs are still those that were searched.

use std::collections::BTreeSet;
use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};
use repo_reader_source::{Clock, Fault, FaultKind};

use super::alternates::ObjectDirectories;
use super::error::ObjectError;
use super::pack_file::{OpenPack, PackFile, PackReading};
use crate::directory::GitDirectory;
use crate::listing::for_each_child;
use repo_reader_fs::{FileSystem, OpenFile, is_absent};

const MAX_SEARCHES: usize = 5;
/// Each takes two descriptors, and a partial clone can have thousands of packs.
const MAX_OPEN_PACKS: usize = 100;
const MAX_PACKS: usize = 20_000;
/// Four digits, the shortest id, match about 150 of ten million objects.
const MAX_IDS_WITH_PREFIX: usize = 10_000;

/// One copy of an object.
pub enum Location<'a> {
    Loose(Arc<dyn OpenFile>),
    /// With the offset of its entry.
    Packed(OpenPack<'a>, u64),
}

pub struct Database {
    files: Arc<dyn FileSystem>,
    clock: Arc<dyn Clock>,
    directories: ObjectDirectories,
    /// The one that had an object last is first. Only the first [`MAX_OPEN_PACKS`] stay open.
    packs: Vec<PackFile>,
    reading: PackReading,
}

impl Database {
    pub fn open(git: &GitDirectory, clock: Arc<dyn Clock>) -> Result<Self, Fault> {
        let (directories, reading) =
            (ObjectDirectories::of(git)?, PackReading::new(git.files.clone(), git.hash_kind()));
        let mut database = Self { files: git.files.clone(), clock, directories, packs: Vec::new(), reading };
        database.refresh_packs()?;
        Ok(database)
    }

    /// What `read` makes of the first sound copy of an object. None if there is no copy.
    pub fn find<T>(
        &mut self,
        id: ObjectId,
        mut read: impl FnMut(Location<'_>) -> Result<T, ObjectError>,
    ) -> Result<Option<T>, Fault> {
        for _ in 0..MAX_SEARCHES {
            let mut first_error = None;
            let mut keep_error = |result: Result<Option<T>, ObjectError>| {
                result.unwrap_or_else(|error| {
                    first_error.get_or_insert(error);
                    None
                })
            };
            for position in 0..self.packs.len() {
                let entry = self.packs[position].find(id, &mut self.reading);
                let found =
                    entry.and_then(|entry| entry.map(|(pack, at)| read(Location::Packed(pack, at))).transpose());
                if let Some(found) = keep_error(found) {
                    self.packs[..=position].rotate_right(1);
                    if let Some(displaced) = self.packs.get_mut(MAX_OPEN_PACKS) {
                        displaced.close();
                    }
                    return Ok(Some(found));
                }
                self.leave_pack(position)?;
            }
            let hex = id.to_string();
            for directory in &self.directories.paths {
                let found = match self.files.open_ambient_file(&directory.join(&hex[..2]).join(&hex[2..])) {
                    Ok(file) => read(Location::Loose(file)).map(Some),
                    Err(error) if is_absent(&error) => Ok(None),
                    Err(error) => Err(error.into()),
                };
                if let Some(found) = keep_error(found) {
                    return Ok(Some(found));
                }
            }
            if !self.refresh_packs()? {
                let fault = first_error.map(|error| error.about(id)).or_else(|| self.directories.unreachable.clone());
                return fault.map_or(Ok(None), Err);
            }
        }
        Err(keeps_changing())
    }

    /// The distinct ids that start with `prefix`, which is of the repository's hash kind.
    pub fn ids_with_prefix(&mut self, prefix: Prefix) -> Result<Vec<ObjectId>, Fault> {
        let (mut ids, first_byte) = (BTreeSet::new(), &prefix.to_string()[..2]);
        let mut damage = None;
        for _ in 0..MAX_SEARCHES {
            for position in 0..self.packs.len() {
                let most = MAX_IDS_WITH_PREFIX.saturating_sub(ids.len());
                let found = self.packs[position].ids_with_prefix(prefix, most, &mut self.reading);
                match found {
                    // As in git, a damaged index does not hide what the others hold.
                    Err(ObjectError::Damaged(reason)) => {
                        let message = format!(
                            "No commit was found by this short id, but a pack's index is damaged: {reason}. Run git fsck."
                        );
                        damage = Some(Fault::unreadable(message));
                    }
                    found => ids.extend(found.map_err(|error| error.about(prefix.as_oid().to_owned()))?),
                }
                self.leave_pack(position)?;
            }
            for directory in &self.directories.paths {
                for_each_child(&*self.files, &directory.join(first_byte), &*self.clock, |child| {
                    let id = ObjectId::from_hex(format!("{first_byte}{}", child.name).as_bytes()).ok();
                    let matches = |id: &ObjectId| id.kind() == prefix.as_oid().kind() && prefix.cmp_oid(id).is_eq();
                    ids.extend(id.filter(|id| matches(id) && ids.len() < MAX_IDS_WITH_PREFIX));
                    Ok(())
                })?;
            }
            if ids.len() >= MAX_IDS_WITH_PREFIX {
                return Err(Fault::new(FaultKind::RefNotFound, "Too many objects start with it: give more of the id."));
            }
            if !self.refresh_packs()? {
                let fault = damage.or(self.directories.unreachable.clone()).filter(|_| ids.is_empty());
                return fault.map_or(Ok(ids.into_iter().collect()), Err);
            }
        }
        Err(keeps_changing())
    }

    /// Goes on from a pack that did not end a search.
    fn leave_pack(&mut self, position: usize) -> Result<(), Fault> {
        if position < MAX_OPEN_PACKS {
            return Ok(());
        }
        self.packs[position].close();
        self.clock.check()
    }

    /// Lists the packs anew, and says whether another search could find more than the last.
    fn refresh_packs(&mut self) -> Result<bool, Fault> {
        let mut listed = BTreeSet::new();
        for directory in self.directories.paths.iter().map(|objects| objects.join("pack")) {
            let mut names = BTreeSet::new();
            for_each_child(&*self.files, &directory, &*self.clock, |child| {
                if listed.len() + names.len() / 2 > MAX_PACKS {
                    return Err(Fault::unreadable(format!("The repository has over {MAX_PACKS} packs. Run git gc.")));
                }
                names.extend(Some(child.name).filter(|name| name.ends_with(".idx") || name.ends_with(".pack")));
                Ok(())
            })?;
            // Like git, pass over one half of a pair, and the temporary pair of a running repack.
            let has_pack = |stem: &str| !stem.starts_with(".tmp-") && names.contains(&format!("{stem}.pack"));
            let indexes = names.iter().filter(|name| name.strip_suffix(".idx").is_some_and(has_pack));
            listed.extend(indexes.map(|name| directory.join(name)));
        }
        self.packs.retain(|pack| listed.remove(&pack.index_path));
        let has_changed = std::mem::take(&mut self.reading.has_lost_a_file) || !listed.is_empty();
        self.packs.extend(listed.into_iter().map(PackFile::new));
        Ok(has_changed)
    }
}

fn keeps_changing() -> Fault {
    Fault::unreadable("The repository's packs kept changing while they were searched. Ask again when git is done.")
}
