//! A commit as an answer shows it.

use jiff::Timestamp;
use jiff::tz::Offset;
use repo_reader_source::history::{Date, History, ObjectId};

use crate::error::Result;
use crate::history::Description;
use crate::render::{Escaping, Format, Out, answer};
use crate::text::floor_boundary;

answer! {
    pub struct CommitNode<'a>("commit", "{commit} {date} {author} {subject}{ path}{\nmessage}\n") {
        commit: &'a str = Attribute,
        author: &'a str = Attribute,
        date: &'a str = Attribute,
        subject: &'a str = Attribute,
        path: Option<&'a str> = Attribute,
        message: Option<Vec<u8>> = Element,
    }
}

/// The texts of one commit, each cut to a share of the budget, so that any commit fits a page.
pub struct CommitText {
    pub id: String,
    pub author: String,
    pub date: String,
    pub subject: String,
    message: Option<String>,
    /// Whether the message was cut.
    pub is_cut: bool,
}

impl CommitText {
    /// The message is left out unless there is `message_bytes` of room for it.
    pub fn read(
        history: &dyn History,
        id: ObjectId,
        format: Format,
        budget: usize,
        message_bytes: Option<usize>,
    ) -> Result<Self> {
        let description = Description::read(history, id)?;
        let lines = || description.message.lines().map(str::trim_ascii_end).skip_while(|line| line.is_empty());
        // As in git, the subject is the first paragraph.
        let subject = Vec::from_iter(lines().take_while(|line| !line.is_empty())).join(" ");
        let mut is_cut = false;
        let message = message_bytes.map(|room| {
            let mut whole = description.message.trim_ascii_end().to_owned();
            // In text it is indented, so that no line of it can pass for a header or a hint.
            if format == Format::Text {
                whole = Vec::from_iter(whole.lines().map(|line| format!("    {line}"))).join("\n");
            }
            let shown = shortened(&whole, Escaping::of_content(format), room);
            is_cut = shown != whole;
            shown
        });
        let escaping = if format == Format::Xml { Escaping::XmlAttribute } else { Escaping::Json };
        Ok(Self {
            id: id.to_string(),
            author: shortened(&description.author, escaping, (budget / 16).max(100)),
            date: iso_date(description.date),
            subject: shortened(&subject, escaping, (budget / 8).max(200)),
            message,
            is_cut,
        })
    }

    pub fn node<'a>(&'a self, path: Option<&'a str>) -> CommitNode<'a> {
        let Self { id, author, date, subject, .. } = self;
        CommitNode { commit: id, author, date, subject, path, message: self.message.clone().map(String::into_bytes) }
    }
}

/// Ends in `…` if it had to be cut to take at most `room` bytes once escaped.
fn shortened(text: &str, escaping: Escaping, room: usize) -> String {
    if fit(text.as_bytes(), escaping, room) == text.len() {
        return text.to_owned();
    }
    // A line break at the end would leave the mark at the start of a line.
    format!("{}…", text[..fit(text.as_bytes(), escaping, room.saturating_sub('…'.len_utf8()))].trim_ascii_end())
}

/// The length of the longest start of `text` that takes at most `room` bytes once escaped. It ends
/// neither inside a character nor inside a CRLF.
pub fn fit(text: &[u8], escaping: Escaping, room: usize) -> usize {
    let boundary = |length| match floor_boundary(text, length) {
        end if text[..end].ends_with(b"\r") && text[end..].starts_with(b"\n") => end - 1,
        end => end,
    };
    let fits = |length| Out::counting().escaped(escaping, &text[..boundary(length)]).length <= room;
    // Escaping never shortens a text, so nothing past `room` can fit.
    let (mut fitting, mut too_long) = (0, text.len().min(room));
    if fits(too_long) {
        return boundary(too_long);
    }
    while too_long - fitting > 1 {
        let middle = fitting.midpoint(too_long);
        *(if fits(middle) { &mut fitting } else { &mut too_long }) = middle;
    }
    boundary(fitting)
}

/// ISO 8601 as git writes it, in the time zone that the date was noted in. A date that no calendar has is 1970.
pub fn iso_date(Date { seconds, offset }: Date) -> String {
    let moment = Timestamp::from_second(seconds).unwrap_or_default();
    match Offset::from_seconds(offset) {
        Ok(offset) if !offset.is_zero() => moment.display_with_offset(offset).to_string(),
        _ => moment.to_string(),
    }
}
