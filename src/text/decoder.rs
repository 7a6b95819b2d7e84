//! Blocks of any encoding in, marked text out. Output never ends inside a character.

use encoding_rs::DecoderResult;

use super::encoding::{Encoding, Layout};
use super::marked::{LONE_CR, REPLACED, starts_char};
use super::scan::{count_multibyte, is_ascii};

pub struct Decoder {
    characters: Characters,
    lone_crs: Option<LoneCrs>,
}

/// The valid and invalid UTF-8 sequences so far, which decide whether the file is UTF-8.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub multibyte: u64,
    pub invalid: u64,
}

impl Decoder {
    pub fn new(layout: &Layout) -> Self {
        let legacy = match layout.encoding {
            Encoding::Other(encoding) => Some(encoding.new_decoder_without_bom_handling()),
            _ => None,
        };
        let (held, joined, output) = Default::default();
        let characters =
            Characters { encoding: layout.encoding, legacy, tally: Tally::default(), held, joined, output };
        Self { characters, lone_crs: layout.cr_ends_lines.then(LoneCrs::default) }
    }

    pub fn feed<'a>(&'a mut self, block: &'a [u8], last: bool) -> &'a [u8] {
        let text = self.characters.feed(block, last);
        match &mut self.lone_crs {
            Some(lone_crs) => lone_crs.feed(text, last),
            None => text,
        }
    }

    pub fn tally(&self) -> Tally {
        self.characters.tally
    }
}

struct Characters {
    encoding: Encoding,
    legacy: Option<encoding_rs::Decoder>,
    tally: Tally,
    /// The start of a UTF-8 character that the block before ended in.
    held: Vec<u8>,
    joined: Vec<u8>,
    output: Vec<u8>,
}

impl Characters {
    fn feed<'a>(&'a mut self, block: &'a [u8], last: bool) -> &'a [u8] {
        self.output.clear();
        match (&mut self.legacy, self.encoding) {
            (Some(decoder), _) => decode_legacy(decoder, block, last, &mut self.output),
            (None, Encoding::Utf32 { big_endian }) => decode_utf32(block, big_endian, &mut self.output),
            (None, _) => return self.feed_utf8(block, last),
        }
        &self.output
    }

    /// Valid text is passed through without a copy.
    fn feed_utf8<'a>(&'a mut self, block: &'a [u8], last: bool) -> &'a [u8] {
        let mut input = block;
        if !self.held.is_empty() {
            self.joined.clear();
            self.joined.append(&mut self.held);
            self.joined.extend_from_slice(block);
            input = &self.joined;
        } else if is_ascii(block) {
            return block;
        }
        let (text, unfinished) = input.split_at(input.len() - if last { 0 } else { unfinished_bytes(input) });
        self.held.extend_from_slice(unfinished);
        if simdutf8::basic::from_utf8(text).is_ok() {
            self.tally.multibyte += count_multibyte(text);
            return text;
        }
        for piece in text.utf8_chunks() {
            self.tally.multibyte += count_multibyte(piece.valid().as_bytes());
            self.output.extend_from_slice(piece.valid().as_bytes());
            if !piece.invalid().is_empty() {
                self.tally.invalid += 1;
                self.output.push(REPLACED);
            }
        }
        &self.output
    }
}

fn unfinished_bytes(bytes: &[u8]) -> usize {
    let Some(trailing) = bytes.iter().rev().take(3).position(|&byte| starts_char(byte)) else { return 0 };
    let present = trailing + 1;
    if (bytes[bytes.len() - present].leading_ones() as usize) > present { present } else { 0 }
}

fn decode_legacy(decoder: &mut encoding_rs::Decoder, mut block: &[u8], last: bool, output: &mut Vec<u8>) {
    let mut buffer = [0; 4096];
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(block, &mut buffer, last);
        output.extend_from_slice(&buffer[..written]);
        block = &block[read..];
        match result {
            DecoderResult::InputEmpty => return,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => output.push(REPLACED),
        }
    }
}

/// Blocks are a multiple of four bytes long, so only the file's end can hold part of a unit.
fn decode_utf32(block: &[u8], big_endian: bool, output: &mut Vec<u8>) {
    let (units, rest) = block.as_chunks::<4>();
    for &unit in units {
        match char::from_u32(if big_endian { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) }) {
            Some(character) => output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => output.push(REPLACED),
        }
    }
    if !rest.is_empty() {
        output.push(REPLACED);
    }
}

/// Marks each CR that no LF follows as a line end.
#[derive(Default)]
struct LoneCrs {
    after_cr: bool,
    output: Vec<u8>,
}

impl LoneCrs {
    fn feed(&mut self, text: &[u8], last: bool) -> &[u8] {
        self.output.clear();
        for &byte in text {
            if self.after_cr {
                self.output.extend_from_slice(if byte == b'\n' { b"\r" } else { &[LONE_CR, b'\n'] });
            }
            self.after_cr = byte == b'\r';
            if !self.after_cr {
                self.output.push(byte);
            }
        }
        if last && self.after_cr {
            self.output.extend_from_slice(&[LONE_CR, b'\n']);
        }
        &self.output
    }
}
