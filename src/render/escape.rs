//! Writes marked text so that it stays text in each format.

use std::ops::Range;

use super::format::Format;
use crate::text::{LONE_CR, REPLACED};

#[derive(Clone, Copy, PartialEq)]
pub enum Escaping {
    Json,
    XmlText,
    XmlAttribute,
    /// The text format's numbered lines.
    TextLines,
    /// A name or message in the text format, which must not break its line.
    OneLine,
    /// Only the marks are undone.
    Plain,
}

/// The position of the first byte that `table` holds. It takes eight at a turn, since a host that
/// can interrupt the guest checks at every turn of a loop.
fn first_of(table: &[bool; 256], text: &[u8]) -> Option<usize> {
    let holds = |byte: &u8| table[usize::from(*byte)];
    let (chunks, rest) = text.as_chunks::<8>();
    let in_chunks =
        chunks.iter().enumerate().find_map(|(index, chunk)| Some(index * 8 + chunk.iter().position(holds)?));
    in_chunks.or_else(|| Some(chunks.len() * 8 + rest.iter().position(holds)?))
}

/// Where output goes: to a buffer, or only onto a count.
pub struct Out<'a> {
    buffer: Option<&'a mut Vec<u8>>,
    pub length: usize,
    /// Whether a character had to be replaced.
    pub lossy: bool,
}

impl<'a> Out<'a> {
    pub fn to(buffer: &'a mut Vec<u8>) -> Self {
        Self { buffer: Some(buffer), length: 0, lossy: false }
    }

    pub fn counting() -> Self {
        Self { buffer: None, length: 0, lossy: false }
    }

    /// A count that goes on from this one's, to try more output with.
    pub fn count_so_far(&self) -> Out<'static> {
        Out { buffer: None, length: self.length, lossy: self.lossy }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.length += bytes.len();
        if let Some(buffer) = &mut self.buffer {
            buffer.extend_from_slice(bytes);
        }
        self
    }

    pub fn raw(&mut self, markup: &str) -> &mut Self {
        self.bytes(markup.as_bytes())
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    /// A JSON string, with its quotes.
    pub fn json(&mut self, text: &str) -> &mut Self {
        self.raw("\"").escaped(Escaping::Json, text.as_bytes()).raw("\"")
    }

    /// A path or ref in the text format: bare if it is one plain word, else as a JSON string.
    pub fn word(&mut self, text: &str) -> &mut Self {
        if !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
            return self.raw(text);
        }
        let mut quoted = Vec::new();
        Out::to(&mut quoted).json(text);
        let quoted = String::from_utf8_lossy(&quoted);
        self.raw(&quoted.replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"))
    }

    pub fn escaped(&mut self, escaping: Escaping, text: &[u8]) -> &mut Self {
        self.escaped_part(escaping, text, 0..text.len())
    }

    /// Writes `part` of `text`. How a character is written never depends on where `part` ends.
    pub fn escaped_part(&mut self, escaping: Escaping, text: &[u8], part: Range<usize>) -> &mut Self {
        let (mut at, may_be_special) = (part.start, escaping.table());
        while let Some(plain) = first_of(may_be_special, &text[at..part.end]) {
            self.bytes(&text[at..at + plain]);
            at += plain;
            at = (at + self.special(escaping, &text[at..])).min(part.end);
        }
        self.bytes(&text[at..part.end])
    }

    /// Writes the character that `rest` starts with, and says how many bytes that took.
    #[inline]
    fn special(&mut self, escaping: Escaping, rest: &[u8]) -> usize {
        use Escaping::{Json, OneLine, TextLines, XmlAttribute, XmlText};
        let (written, taken): (&[u8], _) = match (escaping, rest) {
            (Json, [b'\n', ..]) => (b"\\n", 1),
            (Json, [b'"', ..]) => (b"\\\"", 1),
            (Json, [b'\\', ..]) => (b"\\\\", 1),
            (Json, [b'\t', ..]) => (b"\\t", 1),
            (Json, [b'\r', ..]) => (b"\\r", 1),
            (Json, [LONE_CR, ..]) => (b"\\r", 2),
            (Json, [0x08, ..]) => (b"\\b", 1),
            (Json, [0x0C, ..]) => (b"\\f", 1),
            (Json, &[control @ 0..0x20, ..]) => {
                (&[b'\\', b'u', b'0', b'0', b'0' + (control >> 4), b"0123456789abcdef"[usize::from(control & 15)]], 1)
            }
            (XmlText | XmlAttribute, [b'&', ..]) => (b"&amp;", 1),
            (XmlText | XmlAttribute, [b'<', ..]) => (b"&lt;", 1),
            (XmlText | XmlAttribute, [b'>', ..]) => (b"&gt;", 1),
            // A parser would turn these into LF, or in an attribute into spaces.
            (XmlText | XmlAttribute, [b'\r', ..]) => (b"&#13;", 1),
            (XmlText | XmlAttribute, [LONE_CR, ..]) => (b"&#13;", 2),
            (XmlAttribute, [b'\n', ..]) => (b"&#10;", 1),
            (XmlAttribute, [b'\t', ..]) => (b"&#9;", 1),
            (XmlAttribute, [b'"', ..]) => (b"&quot;", 1),
            (XmlText | XmlAttribute, [0xEF, 0xBF, 0xBE | 0xBF, ..]) => return self.replace(rest, 3),
            (XmlText | XmlAttribute | OneLine, [0..0x20, ..]) | (_, [REPLACED, ..]) => {
                return self.replace(rest, 1);
            }
            (_, [LONE_CR, ..]) => (b"\r", 2),
            (TextLines | OneLine, _) => match line_break_length(rest) {
                // Some readers start a new line here, where what follows could pose as a header.
                Some(length)
                    if escaping == OneLine || !matches!(rest[length..], [b'\n' | LONE_CR, ..] | [b'\r', b'\n', ..]) =>
                {
                    return self.replace(rest, length);
                }
                _ => (&rest[..1], 1),
            },
            _ => (&rest[..1], 1),
        };
        self.bytes(written);
        taken
    }

    /// Writes the Unicode picture of a control character, and U+FFFD for anything else.
    fn replace(&mut self, rest: &[u8], length: usize) -> usize {
        self.lossy = true;
        self.bytes(&if rest[0] < 0x20 { [0xE2, 0x90, 0x80 + rest[0]] } else { [0xEF, 0xBF, 0xBD] });
        length
    }
}

/// CR, VT, FF, the information separators, NEL, and the line and paragraph separators.
fn line_break_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'\r' | 0x0B | 0x0C | 0x1C..=0x1E, ..] => Some(1),
        [0xC2, 0x85, ..] => Some(2),
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => Some(3),
        _ => None,
    }
}

impl Escaping {
    /// How a file's own text is written.
    pub fn of_content(format: Format) -> Self {
        match format {
            Format::Json => Self::Json,
            Format::Xml => Self::XmlText,
            Format::Text => Self::TextLines,
        }
    }

    /// The bytes that can start a character which is not written as it is.
    fn table(self) -> &'static [bool; 256] {
        match self {
            Self::Json => &const { table(true, b"\"\\", b"") },
            Self::XmlText => &const { table(true, b"&<>\xEF", b"\n\t") },
            Self::XmlAttribute => &const { table(true, b"&<>\"\xEF", b"") },
            Self::TextLines => &const { table(false, b"\r\x0B\x0C\x1C\x1D\x1E\xC2\xE2", b"") },
            Self::OneLine => &const { table(true, b"\xC2\xE2", b"") },
            Self::Plain => &const { table(false, b"", b"") },
        }
    }
}

const fn table(controls: bool, mut also: &[u8], mut except: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut control = 0;
    while control < 0x20 {
        table[control] = controls;
        control += 1;
    }
    while let [byte, rest @ ..] = also {
        (table[*byte as usize], also) = (true, rest);
    }
    while let [byte, rest @ ..] = except {
        (table[*byte as usize], except) = (false, rest);
    }
    (table[REPLACED as usize], table[LONE_CR as usize]) = (true, true);
    table
}
