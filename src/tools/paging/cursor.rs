//! Where the next page starts, and the hint that says so.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::error::{Code, Result, echo};
use crate::render::Instruction;
use crate::request::{Field, Given, STRING};

pub const CURSOR: Field<Cursor> =
    Field::new(STRING, "From system_instruction, for the next page.", Cursor::parse).mistaken_for("offset page after");

/// Everything before this place has been given. It is encoded, since a hint holds no text from the
/// repository, and a file's name is such text.
#[derive(Clone, Default)]
pub struct Cursor {
    /// An entry's git-order key.
    pub key: String,
    /// In that file, the first line to search; 0 for all of it.
    pub line: u64,
}

impl Cursor {
    fn parse(given: Given<'_>) -> Result<Self> {
        let Some(text) = given.text()? else { return Ok(Self::default()) };
        let decode = || {
            let (key, line) = text.split_once('.')?;
            Some(Self { key: String::from_utf8(URL_SAFE_NO_PAD.decode(key).ok()?).ok()?, line: line.parse().ok()? })
        };
        decode().ok_or_else(|| {
            Code::InvalidRequest
                .error(format!("cursor '{}' is not from a hint. Copy it whole, or leave it out.", echo(&text)))
        })
    }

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

    pub fn hint(&self, what: &str) -> Instruction {
        let (key, line) = (URL_SAFE_NO_PAD.encode(&self.key), self.line);
        Instruction(format!("{what}. For the next page, add to the same request: {{\"cursor\": \"{key}.{line}\"}}"))
    }
}
