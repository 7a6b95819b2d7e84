//! The one codec of cursors: where the next page starts, as text that a caller copies.
//!
//! A tool's position is any serde type. A cursor holds it after a checksum of the position, the request and
//! the release, all in base64. The checksum catches mistakes and is no secret, so a tool must still judge
//! what a cursor holds as it judges a request.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use repo_reader_source::WORKTREE;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, echo};
use crate::request::{Field, Fields, Given, STRING};

const CHECKSUM_BYTES: usize = 4;

/// These may differ from page to page. A project has several names, so its own is left out too.
const FREE_FIELDS: [&str; 5] = ["cursor", "format", "max_bytes", "max_results", "project_path"];

/// The field `cursor`, of a tool whose position is a `P`.
pub const fn cursor<P: DeserializeOwned>() -> Field<Option<P>> {
    field(read)
}

/// The field `cursor`, of a tool that scans files.
pub const CURSOR: Field<Cursor> = field(|given| Ok(read(given)?.unwrap_or_default()));

const fn field<T>(read: fn(Given<'_>) -> Result<T>) -> Field<T> {
    Field::new(STRING, "A next_cursor.", read).mistaken_for("offset page after next_cursor")
}

fn read<P: DeserializeOwned>(given: Given<'_>) -> Result<Option<P>> {
    let position = |text: String| postcard::from_bytes(&decode(&text)?[CHECKSUM_BYTES..]).map_err(|_| foreign_cursor());
    given.text()?.map(position).transpose()
}

fn decode(text: &str) -> Result<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim()).ok().filter(|bytes| bytes.len() >= CHECKSUM_BYTES).ok_or_else(|| {
        let message = format!(
            "cursor '{}' is not from this release's answers. Copy next_cursor whole, or leave it out.",
            echo(text)
        );
        Code::InvalidRequest.error(message)
    })
}

pub fn foreign_cursor() -> Error {
    Code::InvalidRequest.error(
        "cursor is not from this release's answer to this request. Copy it whole and change no other field, or \
         leave it out to start again.",
    )
}

/// Refuses a cursor that another request or another release gave, or that was not copied whole.
pub fn check_cursor(fields: &Fields<'_>) -> Result<()> {
    let Some(text) = fields.get("cursor").text()? else { return Ok(()) };
    let bytes = decode(&text)?;
    let (checksum, position) = bytes.split_at(CHECKSUM_BYTES);
    if Codec::of(fields).checksum(position) == checksum { Ok(()) } else { Err(foreign_cursor()) }
}

/// Writes the cursors of one request.
#[derive(Clone)]
pub struct Codec {
    request_checksum: u32,
}

impl Codec {
    pub fn of(fields: &Fields<'_>) -> Self {
        let mut request = crc32fast::Hasher::new();
        request.update(env!("CARGO_PKG_VERSION").as_bytes());
        // No two tools have the same fields, so these stand for the tool's name.
        fields.names().for_each(|name| request.update(name.as_bytes()));
        for (name, value) in fields.given().filter(|(name, _)| !FREE_FIELDS.contains(name)) {
            // A model may spell a value another way on the next page, or spell out a default.
            let value =
                serde_json::from_str(value.get()).map_or(String::new(), |value: serde_json::Value| value.to_string());
            let value = value.replace(['"', '[', ']'], "");
            if !matches!(value.as_str(), "" | "false" | "0" | WORKTREE) {
                request.update(format!("{name}={value}\0").as_bytes());
            }
        }
        Self { request_checksum: request.finalize() }
    }

    pub fn encode(&self, position: &impl Serialize) -> String {
        let position = postcard::to_allocvec(position).unwrap_or_default();
        URL_SAFE_NO_PAD.encode([&self.checksum(&position), &position[..]].concat())
    }

    /// The length of a cursor for `position`. It allows for numbers in it that take a few bytes more later on.
    pub fn length(position: &impl Serialize) -> usize {
        let bytes = postcard::serialize_with_flavor(position, postcard::ser_flavors::Size::default()).unwrap_or(0);
        (CHECKSUM_BYTES + bytes + 3).div_ceil(3) * 4
    }

    /// The top bit is clear, so that no cursor starts with a dash, like a flag.
    fn checksum(&self, position: &[u8]) -> [u8; CHECKSUM_BYTES] {
        ((self.request_checksum ^ crc32fast::hash(position)) >> 1).to_be_bytes()
    }
}

/// A position in git's order of paths. Everything before it has been given.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// An entry's git-order key.
    pub key: String,
    /// In that file, the first line to search; 0 for all of it.
    pub line: u64,
}

impl Cursor {
    pub fn is_start(&self) -> bool {
        self.key.is_empty()
    }

    pub fn at(key: &str, line: u64) -> Self {
        Self { key: key.to_owned(), line }
    }

    /// Just past the entry with this key. No path holds a NUL, so none is passed over.
    pub fn after(key: &str) -> Self {
        Self { key: format!("{key}\0"), line: 0 }
    }
}
