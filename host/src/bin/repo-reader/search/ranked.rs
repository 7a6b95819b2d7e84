//! The results of `--query`, best first.

use std::io::{self, Write};

use serde_json::Value;

use crate::place::{Place, items};
use crate::terminal::{self, on_stdout};

/// Prints where each result is, and its numbered lines if it came with them. Gives how many there were.
pub fn print(out: &mut impl Write, page: &Value, place: &Place) -> io::Result<usize> {
    let (results, heading, number) = (
        items(page.get("results").unwrap_or(&page["files"])),
        on_stdout(terminal::PATH),
        on_stdout(terminal::LINE_NUMBER),
    );
    for result in results {
        write!(out, "{heading}{}{heading:#}", place.shown_path(result))?;
        let (start, end) = (result["line_start"].as_u64(), &result["line_end"]);
        if let Some(start) = start {
            write!(out, ":{start}-{end}")?;
        }
        let symbol = result["symbol"].as_str().map(|symbol| format!(" {}", terminal::name(symbol)));
        writeln!(out, "{}", symbol.unwrap_or_default())?;
        if let Some((content, start)) = result["content"].as_str().zip(start) {
            let width = end.to_string().len();
            for (line, text) in (start..).zip(content.lines()) {
                writeln!(out, "{number}{line:>width$}{number:#}  {}", terminal::for_stdout(text))?;
            }
            writeln!(out)?;
        }
    }
    out.flush().map(|()| results.len())
}
