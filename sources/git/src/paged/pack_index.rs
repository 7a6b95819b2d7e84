//! A pack's index, of version 1 or 2, searched in place. gix-pack needs the whole file in one slice.
//!
//! The ids are sorted, and a fan-out table gives how many start with each byte or a lower one.

use gix_hash::{ObjectId, Prefix, oid};

use super::error::ObjectError;
use super::pages::{NumberedFile, PageCache};

const VERSION_2: &[u8] = b"\xfftOc\0\0\0\x02";
const FAN_OUT_BYTES: usize = 256 * 4;
/// In version 2, an offset with this bit is a position in the table of 64-bit offsets.
const LARGE_OFFSET: u32 = 1 << 31;
/// Enough for evenly spread ids. The bisection that follows bounds the search among any others.
const INTERPOLATED_PROBES: usize = 6;

const MALFORMED: ObjectError = ObjectError::Damaged("a pack index is malformed");

pub struct PackIndex {
    file: NumberedFile,
    hash_kind: gix_hash::Kind,
    fan_out: Vec<u32>,
    ids: Column,
    offsets: Column,
    large_offsets: Option<Column>,
}

/// Where one field of each row is in the file.
#[derive(Clone, Copy)]
struct Column {
    start: u64,
    stride: u64,
}

impl Column {
    fn at(self, row: u32) -> u64 {
        self.start + self.stride * u64::from(row)
    }
}

impl PackIndex {
    pub fn open(file: NumberedFile, hash_kind: gix_hash::Kind, pages: &mut PageCache) -> Result<Self, ObjectError> {
        let mut head = [0; VERSION_2.len() + FAN_OUT_BYTES];
        if file.file.size() < head.len() as u64 {
            return Err(MALFORMED);
        }
        pages.read_exact(&file, 0, &mut head)?;
        let version_2 = head.strip_prefix(VERSION_2);
        let fan_out = version_2.unwrap_or(&head[..FAN_OUT_BYTES]).as_chunks().0;
        let fan_out: Vec<_> = fan_out.iter().copied().map(u32::from_be_bytes).collect();

        let (count, id_bytes) = (fan_out[255], hash_kind.len_in_bytes() as u64);
        let (ids, offsets, large_offsets, end);
        if version_2.is_some() {
            ids = Column { start: head.len() as u64, stride: id_bytes };
            let checksums = Column { start: ids.at(count), stride: 4 };
            offsets = Column { start: checksums.at(count), stride: 4 };
            end = offsets.at(count);
            large_offsets = Some(Column { start: end, stride: 8 });
        } else {
            offsets = Column { start: FAN_OUT_BYTES as u64, stride: 4 + id_bytes };
            ids = Column { start: offsets.start + 4, ..offsets };
            end = offsets.at(count);
            large_offsets = None;
        }
        // The file ends with the checksums of the pack and of itself.
        if !fan_out.is_sorted() || file.file.size() < end + 2 * id_bytes {
            return Err(MALFORMED);
        }
        Ok(Self { file, hash_kind, fan_out, ids, offsets, large_offsets })
    }

    /// The checksum that its pack ends with.
    pub fn pack_checksum(&self, pages: &mut PageCache) -> Result<ObjectId, ObjectError> {
        self.read_id(self.file.file.size() - 2 * self.hash_kind.len_in_bytes() as u64, pages)
    }

    /// Where an object's entry starts in the pack.
    pub fn offset_of(&self, id: ObjectId, pages: &mut PageCache) -> Result<Option<u64>, ObjectError> {
        let (row, true) = self.search(&id, pages)? else { return Ok(None) };
        let mut small = [0; 4];
        pages.read_exact(&self.file, self.offsets.at(row), &mut small)?;
        let small = u32::from_be_bytes(small);
        let Some(table) = self.large_offsets.filter(|_| small & LARGE_OFFSET != 0) else {
            return Ok(Some(small.into()));
        };
        let mut large = [0; 8];
        pages.read_exact(&self.file, table.at(small & !LARGE_OFFSET), &mut large)?;
        // No file is longer than this, and so sums of offsets cannot overflow.
        u64::try_from(i64::from_be_bytes(large)).map(Some).map_err(|_| MALFORMED)
    }

    /// The first `most` ids that start with `prefix`.
    pub fn ids_with_prefix(
        &self,
        prefix: Prefix,
        most: usize,
        pages: &mut PageCache,
    ) -> Result<Vec<ObjectId>, ObjectError> {
        let mut ids = Vec::new();
        for row in (self.search(prefix.as_oid(), pages)?.0..self.fan_out[255]).take(most) {
            match self.read_id(self.ids.at(row), pages)? {
                id if prefix.cmp_oid(&id).is_eq() => ids.push(id),
                _ => break,
            }
        }
        Ok(ids)
    }

    /// The row where `id` is or would be, and whether it is there.
    ///
    /// Ids are spread evenly, so the leading bytes of one tell closely where it is. Probing there
    /// reads one page of a large index, where bisection would read five or more. Throughout, the rows
    /// before `low` are less than `id`, and those from `high` on are greater.
    fn search(&self, id: &oid, pages: &mut PageCache) -> Result<(u32, bool), ObjectError> {
        let leading = |id: &oid| id.as_bytes()[..4].iter().fold(0, |key, &byte| key << 8 | u64::from(byte));
        let first = usize::from(id.first_byte());
        let (mut low, mut high) = (first.checked_sub(1).map_or(0, |before| self.fan_out[before]), self.fan_out[first]);
        let (key, mut low_key, mut high_key) = (leading(id), (first as u64) << 24, (first as u64 + 1) << 24);
        let mut probes = 0;
        while low < high {
            let rows = u64::from(high - low);
            let step = match probes {
                ..INTERPOLATED_PROBES => rows * (key - low_key) / (high_key - low_key + 1),
                _ => rows / 2,
            };
            let row = low + step as u32;
            let found = self.read_id(self.ids.at(row), pages)?;
            match found.as_ref().cmp(id) {
                std::cmp::Ordering::Less => (low, low_key) = (row + 1, leading(&found)),
                std::cmp::Ordering::Equal => return Ok((row, true)),
                std::cmp::Ordering::Greater => (high, high_key) = (row, leading(&found)),
            }
            probes += 1;
        }
        Ok((low, false))
    }

    fn read_id(&self, offset: u64, pages: &mut PageCache) -> Result<ObjectId, ObjectError> {
        let mut id = self.hash_kind.null();
        pages.read_exact(&self.file, offset, id.as_mut_slice())?;
        Ok(id)
    }
}
