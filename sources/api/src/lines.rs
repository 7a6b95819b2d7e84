//! The line numbers that compilers, editors and forges write after a path. Requests and the command
//! line both read them here, so that they mean the same in both.

/// A first line, and a last one if it is a range. A negative number counts from the end of the file.
pub type LineRange = (i64, Option<i64>);

/// Splits off `:5`, `:5-15`, `:5-` (to the end), `:-5` (the last five lines), `:5:7` (with a column) or an anchor.
pub fn split_lines(asked: &str) -> Option<(&str, LineRange)> {
    let after_colon = || {
        let (path, lines) = asked.strip_suffix(':').unwrap_or(asked).rsplit_once(':')?;
        Some(match lines.split_once('-') {
            Some(("", count)) => (path, (-line_number(count)?, Some(-1))),
            Some((first, "")) => (path, (line_number(first)?, Some(-1))),
            Some((first, last)) => (path, ordered(line_number(first)?, line_number(last)?)),
            None => {
                let last_number = line_number(lines)?;
                let before_column = path.rsplit_once(':').and_then(|(path, line)| Some((path, line_number(line)?)));
                let (path, line) = before_column.unwrap_or((path, last_number));
                (path, (line, None))
            }
        })
    };
    let after_hash = asked.rsplit_once('#').and_then(|(path, anchor)| Some((path, anchor_lines(anchor)?)));
    after_hash.or_else(after_colon).filter(|(path, _)| !path.is_empty())
}

/// `L5`, `L5-15`, `L5-L15`, `L5-`, or with columns, `L5C2-L15C9`.
pub fn anchor_lines(anchor: &str) -> Option<LineRange> {
    let line = |text: &str| line_number(text.trim_start_matches('L').split('C').next()?);
    Some(match anchor.strip_prefix('L')?.split_once('-') {
        None => (line(anchor)?, None),
        Some((first, "")) => (line(first)?, Some(-1)),
        Some((first, last)) => ordered(line(first)?, line(last)?),
    })
}

/// 0 is taken as the first line, and a number too large as the largest.
fn line_number(digits: &str) -> Option<i64> {
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(i64::MAX).max(1))
}

fn ordered(first: i64, last: i64) -> LineRange {
    (first.min(last), Some(first.max(last)))
}
