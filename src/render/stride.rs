//! JSON's escaping of common text, 16 bytes at a time. Nearly all content goes this way.

use wide::u8x16;

pub const STRIDE_BYTES: usize = 16;

/// The bytes that are written as a backslash and one letter.
const PAIRS: [(u8, u8); 5] = [(b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (b'"', b'"'), (b'\\', b'\\')];

static LETTERS: [u8; 256] = {
    let (mut letters, mut pairs) = ([0; 256], PAIRS.as_slice());
    while let [(byte, letter), rest @ ..] = pairs {
        (letters[*byte as usize], pairs) = (*letter, rest);
    }
    letters
};

/// The first `length` bytes of `ahead`. A mask has one bit for each.
pub struct Stride<'a> {
    ahead: &'a [u8; 2 * STRIDE_BYTES],
    pub length: usize,
    paired: u32,
    /// Marks and the other control characters.
    rare: u32,
}

impl<'a> Stride<'a> {
    #[inline(always)]
    pub fn at(ahead: &'a [u8; 2 * STRIDE_BYTES]) -> Self {
        let bytes = u8x16::from_array(ahead.as_chunks().0[0]);
        let [a, b, c, d, e] = PAIRS;
        let is = |(byte, _)| bytes.simd_eq(u8x16::splat(byte));
        let paired = (is(a) | is(b) | is(c) | is(d) | is(e)).to_bitmask();
        // Adding 2 wraps the two marks round to sit just below the control characters.
        let shifted = bytes + u8x16::splat(2);
        let control_or_mark = shifted.min(u8x16::splat(0x21)).simd_eq(shifted).to_bitmask();
        Self { ahead, length: STRIDE_BYTES, paired, rare: control_or_mark & !paired }
    }

    pub fn is_common(&self) -> bool {
        self.rare == 0
    }

    /// What comes before the first rare byte, up to `most` bytes.
    pub fn common_part(self, most: usize) -> Self {
        let length = (self.rare.trailing_zeros() as usize).min(most).min(self.length);
        Self { length, paired: self.paired & ((1 << length) - 1), rare: 0, ..self }
    }

    /// Gives the length of the output. Whole vectors are written and cut back, which is faster
    /// than copying an exact length.
    #[inline(always)]
    pub fn write(&self, buffer: Option<&mut Vec<u8>>) -> usize {
        let written = self.length + self.paired.count_ones() as usize;
        let Some(buffer) = buffer else { return written };
        let (mut start, mut paired) = (buffer.len(), self.paired);
        let end = start + written;
        buffer.extend_from_slice(&self.ahead[..STRIDE_BYTES]);
        while paired != 0 {
            let place = paired.trailing_zeros() as usize % STRIDE_BYTES;
            buffer.truncate(start + place);
            buffer.extend_from_slice(&[b'\\', LETTERS[usize::from(self.ahead[place])]]);
            buffer.extend_from_slice(&self.ahead[place + 1..][..STRIDE_BYTES]);
            (start, paired) = (start + 1, paired & (paired - 1));
        }
        buffer.truncate(end);
        written
    }
}
