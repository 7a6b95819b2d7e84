//! A commit as an answer shows it.

use jiff::Timestamp;
use jiff::tz::Offset;
use repo_reader_source::history::{Date, History, ObjectId};

use crate::error::Result;
use crate::git::{Context, Description};
use crate::render::{Escaping, Format, Out, answer};
use crate::request::{Field, flag};
use crate::text::floor_boundary;

pub const INCLUDE_MESSAGE: Field<Option<bool>> = flag("Whole commit messages.").mistaken_for("body full");

answer! {
    pub struct CommitNode<'a>("commit", "{commit} {date} {author} {subject}{\nmessage}\n") {
        commit: &'a str = Attribute,
        author: &'a str = Attribute,
        date: &'a str = Attribute,
        subject: &'a str = Attribute,
        message: Option<Vec<u8>> = Element,
    }
}

/// The texts of one commit, each cut to a share of the budget, so that any commit fits a page.
pub struct CommitText {
    pub id: String,
    pub author: String,
    pub date: String,
    pub subject: String,
    pub message: Option<String>,
    /// Whether the message was cut.
    pub is_cut: bool,
}

impl CommitText {
    /// The message is left out unless there is `message_bytes` of room for it.
    pub fn read(
        context: &Context<'_>,
        id: ObjectId,
        format: Format,
        budget: usize,
        message_bytes: Option<usize>,
    ) -> Result<Self> {
        Ok(Self::new(context.history, id, &context.describe(id)?, format, budget, message_bytes))
    }

    pub fn new(
        history: &dyn History,
        id: ObjectId,
        description: &Description,
        format: Format,
        budget: usize,
        message_bytes: Option<usize>,
    ) -> Self {
        let (whole_subject, mut is_cut) = (description.subject(), false);
        let subject = one_line(&whole_subject, format, budget);
        let message = message_bytes.map(|room| {
            let whole = match format {
                // Text does not say the subject twice.
                Format::Text if subject == whole_subject => indented(description.body()),
                Format::Text => indented(description.message.trim_ascii_end().lines()),
                _ => description.message.trim_ascii_end().to_owned(),
            };
            let shown = shortened(&whole, Escaping::of_content(format), room);
            is_cut = shown != whole;
            shown
        });
        Self {
            id: shown_id(history, id, format),
            author: author_name(&description.author, format, budget),
            date: shown_date(description.date, format),
            subject,
            message: message.filter(|message| format != Format::Text || !message.is_empty()),
            is_cut,
        }
    }

    pub fn node(&self) -> CommitNode<'_> {
        let Self { id, author, date, subject, .. } = self;
        CommitNode { commit: id, author, date, subject, message: self.message.clone().map(String::into_bytes) }
    }
}

/// So that no line of a message can pass for a header or a hint.
fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(lines.map(|line| if line.is_empty() { String::new() } else { format!("    {line}") })).join("\n")
}

/// Text has short ids, as git's own output does.
pub fn shown_id(history: &dyn History, id: ObjectId, format: Format) -> String {
    if format == Format::Text { history.abbreviate(id) } else { id.to_string() }
}

/// Text has only the day.
pub fn shown_date(date: Date, format: Format) -> String {
    let mut iso = iso_date(date);
    iso.truncate(iso.find('T').filter(|_| format == Format::Text).unwrap_or(iso.len()));
    iso
}

pub fn author_name(name: &str, format: Format, budget: usize) -> String {
    shortened(name, attribute_escaping(format), (budget / 16).max(100))
}

/// A subject, or another line of a message.
pub fn one_line(line: &str, format: Format, budget: usize) -> String {
    shortened(line, attribute_escaping(format), (budget / 8).max(200))
}

fn attribute_escaping(format: Format) -> Escaping {
    if format == Format::Xml { Escaping::XmlAttribute } else { Escaping::Json }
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
