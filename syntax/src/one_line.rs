//! Puts text that may span lines on one line.

/// Joins the pieces and turns each run of white space into one space, or into nothing just inside
/// a bracket. The result is cut at a character, and then ends in `…`, to fit `max_bytes`.
pub fn one_line<'a>(pieces: impl IntoIterator<Item = &'a str>, max_bytes: usize) -> String {
    const ELLIPSIS: char = '…';
    let mut line = String::new();
    let mut after_space = false;
    for character in pieces.into_iter().flat_map(str::chars) {
        if character.is_whitespace() || character.is_control() {
            after_space = true;
            continue;
        }
        if std::mem::take(&mut after_space) {
            if matches!(character, ')' | ']') {
                // A list with one item on each line often has a comma after the last.
                line.truncate(line.trim_end_matches(',').len());
            } else if !line.is_empty() && !line.ends_with(['(', '[']) {
                line.push(' ');
            }
        }
        line.push(character);
        if line.len() > max_bytes {
            line.truncate(line.floor_char_boundary(max_bytes - ELLIPSIS.len_utf8()));
            line.push(ELLIPSIS);
            break;
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::one_line;

    #[test]
    fn joins_lines() {
        assert_eq!(one_line(["  f(\r\n\ta,", "\n\tb,\n) -> (c,) \n"], 200), "f(a, b) -> (c,)");
    }

    #[test]
    fn cuts_at_a_character() {
        assert_eq!(one_line(["ééééé"], 10), "ééééé");
        assert_eq!(one_line(["éééééé"], 10), "ééé…");
    }
}
