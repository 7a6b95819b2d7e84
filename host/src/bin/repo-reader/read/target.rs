//! What a word on the command line asks for: `[REF:]PATH[:START[-END]]`.

use std::path::Path;

#[derive(Debug, Default, PartialEq)]
pub struct Target<'a> {
    /// The word without its range.
    pub name: &'a str,
    pub git_ref: Option<&'a str>,
    pub path: &'a str,
    pub line_start: Option<i64>,
    pub line_end: Option<i64>,
}

impl<'a> Target<'a> {
    /// With `--ref`, a colon that starts no range is part of the path.
    pub fn parse(typed: &'a str, may_name_ref: bool) -> Self {
        // A file may really be called `12:30`.
        let is_file = |name: &str| Path::new(name).exists();
        let (mut name, line_start, line_end) =
            split_range(typed).filter(|_| !is_file(typed)).unwrap_or((typed, None, None));
        // A compiler's `a.rs:120:7` is line 120.
        let column_dropped = split_range(name).filter(|(_, _, end)| end.or(line_end).is_none() && !is_file(name));
        let line_start = column_dropped.map_or(line_start, |(path, line, _)| {
            name = path;
            line
        });
        let stands_alone = !may_name_ref || is_file(name) || name.contains("://") || Path::new(name).is_absolute();
        // A ref such as `:worktree` starts with a colon.
        let colon = name.match_indices(':').map(|(colon, _)| colon).find(|&colon| colon > 0 && !stands_alone);
        let (git_ref, path) = colon.map_or((None, name), |colon| (Some(&name[..colon]), &name[colon + 1..]));
        Self { name, git_ref, path, line_start, line_end }
    }
}

/// `a.rs:5`, `a.rs:5-9`, `a.rs:5-` to the end, and `a.rs:-9` for the last lines; or a forge's
/// `a.rs#L5-L9`. A whole URL is left to the tool.
fn split_range(typed: &str) -> Option<(&str, Option<i64>, Option<i64>)> {
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| digits.parse().unwrap_or(i64::MAX))
    };
    let anchored = typed.rsplit_once("#L").filter(|_| !typed.contains("://"));
    let (path, range) = anchored.or_else(|| typed.rsplit_once(':'))?;
    Some(match range.split_once('-') {
        None => (path, Some(number(range)?), None),
        Some(("", last)) => (path, Some(-number(last)?), Some(-1)),
        Some((start, "")) => (path, Some(number(start)?), Some(-1)),
        Some((start, end)) => (path, Some(number(start)?), Some(number(end.strip_prefix('L').unwrap_or(end))?)),
    })
}
