//! Passes over every byte of a text, 16 at a time.
//!
//! A host that can interrupt the guest adds a check to every loop iteration, which spills the vector
//! registers. So an iteration here covers a stretch of 15 vectors, and keeps no vector for the next.

use wide::u8x16;

/// The most whole vectors whose bytes one `u8` can count.
const STRETCH_BYTES: usize = 240;

fn vectors(stretch: &[u8; STRETCH_BYTES]) -> impl Iterator<Item = u8x16> {
    stretch.as_chunks().0.iter().map(|&bytes| u8x16::from_array(bytes))
}

/// The bytes whose bits under `mask` are `value`.
#[inline(always)]
fn count(text: &[u8], mask: u8, value: u8) -> u64 {
    let hits = |bytes: u8x16| (bytes & u8x16::splat(mask)).simd_eq(u8x16::splat(value));
    let (stretches, rest) = text.as_chunks();
    let (whole, last) = rest.as_chunks();
    // A hit is all ones, which is -1.
    let in_stretch = |stretch| vectors(stretch).fold(u8x16::splat(0), |sum, bytes| sum - hits(bytes)).reduce_add();
    let in_whole: u32 = whole.iter().map(|&bytes| hits(u8x16::from_array(bytes)).to_bitmask().count_ones()).sum();
    let in_last = last.iter().filter(|&&byte| byte & mask == value).count();
    stretches.iter().map(|stretch| u64::from(in_stretch(stretch))).sum::<u64>() + u64::from(in_whole) + in_last as u64
}

pub fn count_newlines(text: &[u8]) -> u64 {
    count(text, 0xFF, b'\n')
}

pub fn count_chars(text: &[u8]) -> u64 {
    text.len() as u64 - count(text, 0xC0, 0x80)
}

/// The characters of valid UTF-8 that are not ASCII.
pub fn count_multibyte(text: &[u8]) -> u64 {
    count(text, 0xC0, 0xC0)
}

pub fn is_ascii(text: &[u8]) -> bool {
    let (stretches, rest) = text.as_chunks();
    let top_bits = |stretch| vectors(stretch).fold(u8x16::splat(0), |bits, bytes| bits | bytes).to_bitmask();
    stretches.iter().all(|stretch| top_bits(stretch) == 0) && rest.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_agrees_with_the_standard_library_at_every_length() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in 0..600 {
            let odd_place = random.usize(..=length);
            let pick =
                |place| if place == odd_place { 'é' } else { random.choice(['a', '\n', '\0', '\x7F']).unwrap() };
            let text: String = (0..length).map(pick).collect();
            assert_eq!(is_ascii(text.as_bytes()), odd_place == length);
            let text = text.replace('a', "語");
            assert_eq!(count_newlines(text.as_bytes()), text.matches('\n').count() as u64);
            assert_eq!(count_chars(text.as_bytes()), length as u64);
            assert_eq!(count_multibyte(text.as_bytes()), text.matches(['語', 'é']).count() as u64);
        }
    }
}
