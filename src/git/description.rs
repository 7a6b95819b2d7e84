//! A commit's author and message as text.

use encoding_rs::{Encoding, UTF_8};
use repo_reader_source::history::{Date, History, ObjectId};

use crate::error::Result;

pub struct Description {
    pub author: String,
    pub address: String,
    /// The author's.
    pub date: Date,
    pub message: String,
}

impl Description {
    pub fn read(history: &dyn History, id: ObjectId) -> Result<Self> {
        let stored = history.description(id)?;
        let encoding = stored.encoding.as_deref().and_then(encoding_named).unwrap_or(UTF_8);
        let text = |bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
        let (author, address, message) = (text(&stored.name), text(&stored.address), text(&stored.message));
        Ok(Self { author, address, date: stored.date, message })
    }

    /// As in git, the message's first paragraph on one line.
    pub fn subject(&self) -> String {
        let lines = self.message.lines().map(str::trim_ascii_end).skip_while(|line| line.is_empty());
        Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ")
    }

    /// The lines after the subject.
    pub fn body(&self) -> impl Iterator<Item = &str> {
        let is_blank = |line: &&str| line.trim_ascii_end().is_empty();
        let lines = self.message.trim_ascii_end().lines().skip_while(is_blank);
        lines.skip_while(move |line| !is_blank(line)).skip_while(is_blank)
    }
}

/// Git's labels are iconv's, which has a few that the web's list lacks.
fn encoding_named(label: &str) -> Option<&'static Encoding> {
    let label = label.to_ascii_lowercase();
    let label = match label.as_str() {
        "latin-1" => "latin1",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "eucjp" => "euc-jp",
        label => label,
    };
    // A commit's headers are ASCII, so it cannot be in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}
