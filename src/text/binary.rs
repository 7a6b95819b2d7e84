//! Files that are not text: binary ones, and Git LFS pointers.

use crate::error::{Code, Error};

/// As in git.
pub const NUL_SEARCH_BYTES: usize = 8000;

const LFS_POINTER_BYTES: usize = 1024;

/// Starts that no text has.
const CONCLUSIVE: &[(&[u8], &str)] = &[
    (b"%PDF-1.", "application/pdf"),
    (b"%PDF-2.", "application/pdf"),
    (b"\x89PNG\r\n\x1a\n", "image/png"),
    (b"\xFF\xD8\xFF", "image/jpeg"),
    (b"PK\x03\x04", "application/zip"),
    (b"\x1F\x8B\x08", "application/gzip"),
    (b"\x28\xB5\x2F\xFD", "application/zstd"),
    (b"\xFD7zXZ", "application/x-xz"),
    (b"7z\xBC\xAF\x27\x1C", "application/x-7z-compressed"),
    (b"\x7FELF", "application/x-elf"),
    (b"\0asm", "application/wasm"),
];

/// Starts that a text might have too. They only name a file that a NUL has shown to be binary.
const SUGGESTIVE: &[(&[u8], &str)] = &[
    (b"GIF8", "image/gif"),
    (b"BM", "image/bmp"),
    (b"MZ", "application/vnd.microsoft.portable-executable"),
    (b"BZh", "application/x-bzip2"),
    (b"SQLite format 3", "application/vnd.sqlite3"),
    (b"wOFF", "font/woff"),
    (b"wOF2", "font/woff2"),
    (b"OggS", "application/ogg"),
    (b"ID3", "audio/mpeg"),
];

pub fn has_nul(head: &[u8]) -> bool {
    memchr::memchr(0, &head[..head.len().min(NUL_SEARCH_BYTES)]).is_some()
}

pub fn has_signature(head: &[u8]) -> bool {
    CONCLUSIVE.iter().any(|(signature, _)| head.starts_with(signature))
}

pub fn error(head: &[u8], size: Option<u64>) -> Error {
    let media_type = CONCLUSIVE.iter().chain(SUGGESTIVE).find(|(signature, _)| head.starts_with(signature));
    let media_type = media_type.map_or(String::new(), |(_, name)| format!(" ({name})"));
    let size = size.map_or(String::new(), |size| format!(" of {size} bytes"));
    Code::Binary.error(format!("This is a binary file{size}{media_type}, which has no lines. Continue without it."))
}

pub struct LfsPointer {
    pub oid: String,
    pub size: u64,
}

impl LfsPointer {
    pub fn parse(file: &[u8]) -> Option<Self> {
        let rest = file
            .strip_prefix(b"version https://git-lfs.github.com/spec/v1")
            .filter(|_| file.len() < LFS_POINTER_BYTES)?;
        let mut lines = str::from_utf8(rest).ok()?.lines();
        lines.next().filter(|rest_of_first| rest_of_first.is_empty())?;
        let value = |key| lines.clone().find_map(|line| line.strip_prefix(key));
        let is_hex = |oid: &&str| oid.len() == 64 && oid.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        Some(Self { oid: value("oid sha256:").filter(is_hex)?.to_owned(), size: value("size ")?.parse().ok()? })
    }

    pub fn error(&self) -> Error {
        let Self { oid, size } = self;
        Code::LfsPointer.error(format!(
            "This is a Git LFS pointer to an object of {size} bytes, sha256:{oid}, which this source does not have. \
             Fetch it with git lfs, or continue without it."
        ))
    }
}
