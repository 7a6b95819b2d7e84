//! One file's numbered lines, which may come in several pages.

use std::io::{self, Write};

use serde_json::Value;

use crate::terminal::{self, on_stdout};

pub struct Lines {
    /// The digits of the last line's number.
    width: usize,
    ends_at_cr: bool,
    /// The page before was cut inside a line.
    is_amid_line: bool,
}

impl Lines {
    pub fn up_to(last_line: u64) -> Self {
        Self { width: last_line.to_string().len(), ends_at_cr: false, is_amid_line: false }
    }

    pub fn write_page(&mut self, out: &mut impl Write, page: &Value) -> io::Result<()> {
        let content = page["content"].as_str().unwrap_or_default();
        let [start, end] = ["start", "end"].map(|key| page["metadata"]["returned_lines"][key].as_u64().unwrap_or(0));
        // The core has counted lines that no LF accounts for, so this file's end at CR.
        self.ends_at_cr |= (content.lines().count() as u64) <= end - start;
        let with_lf = if self.ends_at_cr { &content.replace("\r\n", "\n").replace('\r', "\n") } else { content };
        let (width, style) = (self.width, on_stdout(terminal::LINE_NUMBER));
        for (number, line) in (start..).zip(with_lf.split_inclusive('\n')) {
            if !self.is_amid_line {
                write!(out, "{style}{number:>width$}{style:#}  ")?;
            }
            write!(out, "{}", terminal::for_stdout(line))?;
            self.is_amid_line = !line.ends_with('\n');
        }
        Ok(())
    }

    pub fn finish(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.is_amid_line { b"\n" } else { b"" })?;
        out.flush()
    }
}
