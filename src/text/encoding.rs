//! The encodings that a file can be in.

use encoding_rs::{REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE};

/// WHATWG's encodings, and UTF-32, which it leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf32 { big_endian: bool },
    Other(&'static encoding_rs::Encoding),
}

/// How to turn a file into lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub encoding: Encoding,
    /// False while UTF-8 is only presumed, and the rest of the file may yet say otherwise.
    pub certain: bool,
    pub mark_bytes: usize,
    pub cr_ends_lines: bool,
}

impl Encoding {
    pub fn for_label(label: &str) -> Option<Self> {
        let label = label.trim().to_ascii_lowercase();
        match label.as_str() {
            "utf-32" | "utf-32le" => Some(Self::Utf32 { big_endian: false }),
            "utf-32be" => Some(Self::Utf32 { big_endian: true }),
            _ => match encoding_rs::Encoding::for_label(label.as_bytes())? {
                encoding if encoding == REPLACEMENT => None,
                encoding if encoding == UTF_8 => Some(Self::Utf8),
                encoding => Some(Self::Other(encoding)),
            },
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf32 { big_endian: false } => "UTF-32LE",
            Self::Utf32 { big_endian: true } => "UTF-32BE",
            Self::Other(encoding) => encoding.name(),
        }
    }

    /// The encoding that a byte order mark names, and the mark's length.
    pub fn from_mark(head: &[u8]) -> Option<(Self, usize)> {
        match head {
            [0xEF, 0xBB, 0xBF, ..] => Some((Self::Utf8, 3)),
            [0xFF, 0xFE, 0, 0, ..] => Some((Self::Utf32 { big_endian: false }, 4)),
            [0, 0, 0xFE, 0xFF, ..] => Some((Self::Utf32 { big_endian: true }, 4)),
            [0xFF, 0xFE, ..] => Some((Self::Other(UTF_16LE), 2)),
            [0xFE, 0xFF, ..] => Some((Self::Other(UTF_16BE), 2)),
            _ => None,
        }
    }

    /// Bytes in a code unit. Past one, NUL bytes are ordinary.
    pub fn unit_bytes(self) -> usize {
        match self {
            Self::Utf32 { .. } => 4,
            Self::Other(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => 2,
            _ => 1,
        }
    }
}
