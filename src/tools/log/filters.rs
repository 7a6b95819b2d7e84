//! What a log's request asks of a commit's time, author and message.

use std::ops::RangeInclusive;

use jiff::civil::DateTime;
use jiff::{Span, Timestamp};
use regex_automata::meta::Regex;

use crate::error::{Code, Result, echo};
use crate::git::Description;
use crate::text::{line_end, line_start};
use crate::tools::search::compile_regex;

pub struct Filters {
    author: Option<Regex>,
    /// With whether it was given as a regex.
    message: Option<(Regex, bool)>,
}

impl Filters {
    pub fn new(author: Option<&str>, message: Option<&str>, is_regex: bool) -> Result<Self> {
        let author = author.map(|text| compile_regex("author", text, is_regex, true)).transpose()?;
        let message = message.map(|text| compile_regex("message", text, is_regex, true)).transpose()?;
        Ok(Self { author, message: message.map(|regex| (regex, is_regex)) })
    }

    pub fn is_empty(&self) -> bool {
        self.author.is_none() && self.message.is_none()
    }

    pub fn keeps(&self, commit: &Description) -> bool {
        self.author.as_ref().is_none_or(|author| author.is_match(&format!("{} <{}>", commit.author, commit.address)))
            && (self.message.is_none() || self.matching_line(&commit.message).is_some())
    }

    /// The first line of a message that matches. As in git, a regex is matched within one line.
    pub fn matching_line<'a>(&self, message: &'a str) -> Option<&'a str> {
        let (regex, is_regex) = self.message.as_ref()?;
        if *is_regex {
            return message.lines().find(|line| regex.is_match(line));
        }
        let (start, bytes) = (regex.find(message)?.start(), message.as_bytes());
        message.get(line_start(bytes, start)..line_end(bytes, start))
    }
}

/// Why the texts that were asked for may not have meant what they seem to.
pub fn empty_note(pattern: &Option<String>, others: [&Option<String>; 2], is_regex: bool) -> Option<String> {
    let mut texts = others.into_iter().chain([pattern]).flatten();
    let (is_doubtful, note) = if is_regex {
        let spans_lines = texts.any(|text| text.contains('\n') || text.contains("\\n"));
        (spans_lines, "A regular expression matches within one line. Plain text may span several.")
    } else {
        let is_like_regex = texts.any(|text| text.contains(['.', '*', '|', '\\', '[', '^', '$']));
        (is_like_regex, "No commit has this exact text. For a regular expression, add regex.")
    };
    is_doubtful.then(|| note.to_owned())
}

/// The seconds from the start of `since` to the end of `until`.
pub fn times(since: Option<&str>, until: Option<&str>) -> Result<RangeInclusive<i64>> {
    let read = |name: &str, text: Option<&str>| {
        let wrong = |text: &str| {
            let advice = match (text.get(..4).is_some_and(|year| year.parse::<u16>().is_ok()), name) {
                (true, _) => "",
                (false, "since") => {
                    " There is no clock here to count back from. For the commits since a ref, give that as base."
                }
                (false, _) => " There is no clock here to count back from.",
            };
            Code::InvalidRequest.error(format!(
                "{name} must be a date or time in ISO 8601, such as 2025-03-01 or 2025-03-01T14:30:00+01:00, not '{}'.{advice}",
                echo(text)
            ))
        };
        text.map(|text| period(text).ok_or_else(|| wrong(text))).transpose()
    };
    let first = read("since", since)?.map_or(i64::MIN, |period| *period.start());
    let last = read("until", until)?.map_or(i64::MAX, |period| *period.end());
    if first > last {
        return Code::InvalidRequest.fail("since is after until. Give the earlier one as since.");
    }
    Ok(first..=last)
}

/// The seconds that a year, month, day, hour, minute or second stands for. With no zone it is in UTC.
fn period(text: &str) -> Option<RangeInclusive<i64>> {
    const EARLIEST: &str = "0000-01-01T00:00:00";
    let text = text.trim().to_ascii_uppercase().replace('/', "-").replace("UTC", "Z");
    let zone_start = text.match_indices(['Z', '+', '-']).map(|(at, _)| at).find(|&at| at >= "0000-01-01".len());
    let (local, zone) = zone_start.map_or((&*text, "Z"), |at| (text[..at].trim_end(), &text[at..]));
    let length = match local.len() {
        4 => Span::new().years(1),
        7 => Span::new().months(1),
        10 => Span::new().days(1),
        13 => Span::new().hours(1),
        16 => Span::new().minutes(1),
        _ => Span::new().seconds(1),
    };
    let local = format!("{local}{}", EARLIEST.get(local.len()..).unwrap_or_default());
    let (civil, start) = (local.parse::<DateTime>().ok()?, format!("{local}{zone}").parse::<Timestamp>().ok()?);
    let seconds = civil.saturating_add(length).duration_since(civil).as_secs();
    Some(start.as_second()..=start.as_second() + seconds - 1)
}
