//! Git's spellings of lines, dates and patterns, turned into those of a request.

use std::time::SystemTime;

use jiff::tz::Offset;
use jiff::{Span, Timestamp};

/// The first line, and the last if there is one.
pub type Lines = (i64, Option<i64>);

/// `START,END`, where either may be left out, and `END` may be `+COUNT`.
pub fn line_range(typed: &str) -> Result<Lines, &'static str> {
    let line = |digits: &str| digits.parse::<u32>().ok().filter(|&line| line > 0).map(i64::from);
    let (start, end) = typed.split_once(',').unwrap_or((typed, ""));
    let range = || {
        let start = if start.is_empty() { 1 } else { line(start)? };
        let before_count = if end.starts_with('+') { start - 1 } else { 0 };
        Some((start, if end.is_empty() { None } else { Some(before_count + line(end)?) }))
    };
    range().ok_or("use line numbers, such as 40,60 or 40,+20")
}

/// What `git log -L` is given.
#[derive(Clone, Default)]
pub struct Traced {
    pub path: Option<String>,
    pub lines: Option<Lines>,
    pub symbol: Option<String>,
}

/// `START,END:FILE`, `:NAME:FILE` or `:NAME`. A name may hold `::`.
pub fn traced(typed: &str) -> Result<Traced, &'static str> {
    if let Some(rest) = typed.strip_prefix(':') {
        let is_alone = |at: &usize| !rest[..*at].ends_with(':') && !rest[at + 1..].starts_with(':');
        let colon = rest.match_indices(':').map(|(at, _)| at).find(is_alone);
        let (symbol, path) = colon.map_or((rest, None), |at| (&rest[..at], Some(rest[at + 1..].to_owned())));
        return Ok(Traced { path, lines: None, symbol: Some(symbol.to_owned()) });
    }
    let (lines, path) = typed.split_once(':').ok_or("use START,END:FILE or :NAME:FILE")?;
    Ok(Traced { path: Some(path.to_owned()), lines: Some(line_range(lines)?), symbol: None })
}

/// A time such as `2 weeks ago` in ISO 8601. What starts with a year is left for the tool to judge.
pub fn moment(typed: &str) -> Result<String, &'static str> {
    let relative = || {
        let words = match typed.trim().to_lowercase().replace('.', " ").as_str() {
            "now" => "0 days".to_owned(),
            "yesterday" => "1 day".to_owned(),
            words => words.replace("last ", "1 "),
        };
        let seconds = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
        let now = Offset::UTC.to_datetime(Timestamp::from_second(seconds.try_into().ok()?).ok()?);
        let then =
            if words == "today" { Ok(now.start_of_day()) } else { now.checked_sub(words.parse::<Span>().ok()?.abs()) };
        Some(format!("{}Z", then.ok()?))
    };
    // A time of day such as 12:30:00 would also pass for a length of time.
    let relative = relative().filter(|_| !typed.contains(':'));
    let has_year = typed.get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
    relative
        .or(has_year.then(|| typed.to_owned()))
        .ok_or("use a date such as 2025-03-01, or a time such as '2 weeks ago'")
}

/// How a pattern on the command line is written.
#[derive(Clone, Copy)]
pub enum Syntax {
    Fixed,
    /// Grep's default, in which `( ) { } | + ?` are plain characters, and special after a backslash.
    Basic,
    Extended,
}

pub fn as_regex(pattern: &str, syntax: Syntax) -> String {
    let (mut regex, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match (syntax, character) {
            (Syntax::Fixed | Syntax::Basic, '(' | ')' | '{' | '}' | '|' | '+' | '?')
            | (Syntax::Fixed, '\\' | '.' | '*' | '[' | ']' | '^' | '$') => regex.extend(['\\', character]),
            (Syntax::Basic, '\\') => match characters.next() {
                Some(special @ ('(' | ')' | '{' | '}' | '|' | '+' | '?')) => regex.push(special),
                escaped => regex.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => regex.push(character),
        }
    }
    regex
}
