//! Output for people. A repository's text must not be able to drive their terminal.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use repo_reader::Progress;

pub const PATH: Style = AnsiColor::Magenta.on_default();
pub const LINE_NUMBER: Style = AnsiColor::Green.on_default();
pub const MATCH: Style = AnsiColor::Red.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// `style` if standard output takes colour, by `NO_COLOR` and its kin. The escapes are left out
/// rather than stripped later, which would strip a piped file's own.
pub fn on_stdout(style: Style) -> Style {
    static COLOUR: LazyLock<bool> =
        LazyLock::new(|| anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never);
    if *COLOUR { style } else { Style::new() }
}

/// Harmless on a terminal, and exact in a pipe.
pub fn for_stdout(text: &str) -> Cow<'_, str> {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    if *IS_TERMINAL { harmless(&text.replace("\r\n", "\n")).into() } else { text.into() }
}

/// Shows control characters, and those that reorder text, instead of obeying them.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' => shown.push(character),
            '\0'..'\x20' => shown.extend(char::from_u32(0x2400 + u32::from(character))),
            '\x7F'..='\u{9F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_unicode())
            }
            _ => shown.push(character),
        }
    }
    shown
}

/// A path on one line, whatever is in it.
pub fn name(path: &str) -> String {
    harmless(path).replace('\n', "␊")
}

pub fn complain(message: &str) {
    _ = writeln!(anstream::stderr(), "{ERROR}repo-reader:{ERROR:#} {}", harmless(message));
}

pub fn remark(message: &str) {
    _ = writeln!(anstream::stderr(), "{FAINT}{}{FAINT:#}", harmless(message));
}

/// A word as a POSIX shell must be given it.
pub fn shell_word(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=@+,%".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Rewrites one line of standard error as a download goes on.
pub fn show_progress(progress: Progress) {
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let line = match progress {
        Progress::Received { bytes, total: Some(total) } => {
            format!("Downloading: {:.1} of {:.1} MB", megabytes(bytes), megabytes(total))
        }
        Progress::Received { bytes, total: None } => format!("Downloading: {:.1} MB", megabytes(bytes)),
        Progress::Ended => String::new(),
    };
    let _ = write!(io::stderr(), "\r\x1b[K{line}");
}
