//! Git's delta encoding: the size of the base, the size of the result, and then instructions that
//! each copy a range of the base or insert new bytes.

use super::entry::take_size;
use super::error::{ObjectError, reserve};

/// Room for the two sizes.
pub const MAX_HEADER_BYTES: usize = 20;

const MALFORMED: ObjectError = ObjectError::Damaged("a delta does not fit its base");

/// The size of what a delta makes, from its first bytes.
pub fn result_size(mut delta: &[u8]) -> Result<u64, ObjectError> {
    take_size(&mut delta).and_then(|_| take_size(&mut delta)).ok_or(MALFORMED)
}

/// What `delta` makes of `base`, unless that is larger than `limit`.
pub fn apply<'a>(base: &'a [u8], mut delta: &'a [u8], limit: u64) -> Result<Vec<u8>, ObjectError> {
    take_size(&mut delta).filter(|&size| size == base.len() as u64).ok_or(MALFORMED)?;
    let size = take_size(&mut delta).ok_or(MALFORMED)?;
    let mut result = reserve(size, 0, limit)?;
    while !delta.is_empty() {
        let room = size as usize - result.len();
        result.extend_from_slice(take_piece(base, &mut delta).filter(|piece| piece.len() <= room).ok_or(MALFORMED)?);
    }
    if result.len() as u64 == size { Ok(result) } else { Err(MALFORMED) }
}

/// The bytes that the next instruction adds to the result.
fn take_piece<'a>(base: &'a [u8], delta: &mut &'a [u8]) -> Option<&'a [u8]> {
    match *delta.split_off_first()? {
        0 => None,
        inserted @ 1..0x80 => delta.split_off(..usize::from(inserted)),
        // Each low bit says whether one byte follows: four of the offset, and then three of the length.
        present => {
            let mut fields = 0;
            for bit in (0..7).filter(|bit| present >> bit & 1 == 1) {
                fields |= u64::from(*delta.split_off_first()?) << (8 * bit);
            }
            let (offset, length) = (fields as u32 as usize, (fields >> 32) as usize);
            base.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })
        }
    }
}
