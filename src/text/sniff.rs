//! What a file's bytes say about its encoding and line ends.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};

use super::binary::{self, NUL_SEARCH_BYTES};
use super::blocks::{BLOCK, Blocks};
use super::decoder::Decoder;
use super::encoding::{Encoding, Layout};
use super::marked::line_end;
use crate::error::Result;

/// The detector is slow, and learns little from more than this.
const LEGACY_SAMPLE_BYTES: usize = 4096;
const LEGACY_CONTEXT_BYTES: usize = 16;

/// From the first block. None means binary.
pub fn layout(head: &[u8], named: Option<Encoding>) -> Option<Layout> {
    let (marked, has_nul) = (Encoding::from_mark(head), binary::has_nul(head));
    let (encoding, mark_bytes) = match (named, marked) {
        // The label utf-16 does not tell the byte order, so there the mark decides.
        (Some(named), Some((marked, length))) if named == marked || named.unit_bytes() == length => {
            (Some(marked), length)
        }
        (Some(named), _) => (Some(named), 0),
        (None, Some((marked, length))) => (Some(marked), length),
        (None, None) if binary::has_signature(head) => return None,
        (None, None) => (has_nul.then(|| unmarked_utf16(head)).flatten(), 0),
    };
    let (certain, encoding) = (encoding.is_some(), encoding.unwrap_or(Encoding::Utf8));
    let layout = Layout { encoding, certain, mark_bytes, cr_ends_lines: false };
    (encoding.unit_bytes() > 1 || !has_nul).then(|| Layout { cr_ends_lines: has_only_crs(&layout, head), ..layout })
}

fn has_only_crs(layout: &Layout, head: &[u8]) -> bool {
    let mut decoder = Decoder::new(layout);
    let text = if layout.encoding.unit_bytes() == 1 { head } else { decoder.feed(&head[layout.mark_bytes..], false) };
    // A CR at the block's very end may be half of a CRLF.
    let judged = &text[..text.len() - usize::from(head.len() == BLOCK)];
    memchr::memchr(b'\n', text).is_none() && memchr::memchr(b'\r', judged).is_some()
}

fn unmarked_utf16(head: &[u8]) -> Option<Encoding> {
    let sample = &head[..head.len().min(NUL_SEARCH_BYTES)];
    let (pairs, []) = sample.as_chunks::<2>() else { return None };
    // Plain text with a few NULs in it also reads as UTF-16, as a run of CJK characters.
    let reads_as_bytes = sample.iter().all(|&byte| byte == 0 || is_plain_ascii(byte.into()));
    let plain_units = |unit_of: fn([u8; 2]) -> u16| {
        let mut units = char::decode_utf16(pairs.iter().map(|&pair| unit_of(pair))).enumerate();
        let (mut plain, mut has_line_end) = (0, false);
        units.try_for_each(|(index, unit)| match unit {
            Ok(character) if is_plain_ascii(character.into()) => {
                plain += 1;
                has_line_end |= matches!(character, '\n' | '\r');
                Some(())
            }
            Ok(character) => (!character.is_control()
                && !matches!(character, '\u{E000}'..='\u{F8FF}' | '\u{FFFE}' | '\u{FFFF}'))
            .then_some(()),
            // The sample may end inside a surrogate pair.
            Err(_) => (sample.len() < head.len() && index * 2 >= pairs.len()).then_some(()),
        })?;
        let mostly_plain = plain >= 2 && plain * 4 >= pairs.len() * 3;
        let foreign_text = !reads_as_bytes && (has_line_end || (plain >= 4 && plain * 2 >= pairs.len()));
        (mostly_plain || foreign_text).then_some(plain)
    };
    match (plain_units(u16::from_le_bytes), plain_units(u16::from_be_bytes)) {
        (None, None) => None,
        (little, big) => Some(Encoding::Other(if little >= big { UTF_16LE } else { UTF_16BE })),
    }
}

fn is_plain_ascii(code: u32) -> bool {
    matches!(code, 0x09..=0x0D | 0x1B | 0x20..=0x7E)
}

/// Guesses the code page from the lines that are not ASCII. None are before `first_block`.
pub fn legacy_encoding(blocks: &mut Blocks, first_block: usize) -> Result<Encoding> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut fed, mut inside_fed_line) = (0, false);
    for index in first_block.. {
        let block = blocks.get(index)?;
        let mut start = 0;
        while start < block.len() && fed < LEGACY_SAMPLE_BYTES {
            let line = &block[start..line_end(block, start)];
            if inside_fed_line || !line.is_ascii() {
                // Of a long line, only from just before its first byte that is not ASCII.
                let ascii_bytes =
                    if inside_fed_line { 0 } else { line.iter().take_while(|byte| byte.is_ascii()).count() };
                let sample = &line[ascii_bytes.saturating_sub(LEGACY_CONTEXT_BYTES)..];
                let sample = &sample[..sample.len().min(LEGACY_SAMPLE_BYTES)];
                detector.feed(sample, false);
                fed += sample.len();
                inside_fed_line = !line.ends_with(b"\n");
            }
            start += line.len();
        }
        if fed >= LEGACY_SAMPLE_BYTES {
            break;
        }
        if block.len() < BLOCK {
            detector.feed(&[], true);
            break;
        }
    }
    Ok(Encoding::Other(detector.guess(None, Utf8Detection::Deny)))
}
