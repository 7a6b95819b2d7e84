//! What a word on the command line asks for: `[REF:]PATH[:START[-END]]`.

use std::path::Path;

use repo_reader_source::lines::split_lines;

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
        // The anchor of a URL is left to the tool.
        let is_whole = is_file(typed) || (typed.contains("://") && typed.contains('#'));
        let (name, (line_start, line_end)) = match split_lines(typed).filter(|_| !is_whole) {
            Some((name, (start, end))) => (name, (Some(start), end)),
            None => (typed, (None, None)),
        };
        let stands_alone = !may_name_ref || is_file(name) || name.contains("://") || Path::new(name).is_absolute();
        // A ref such as `:worktree` starts with a colon.
        let colon = name.match_indices(':').map(|(colon, _)| colon).find(|&colon| colon > 0 && !stands_alone);
        let (git_ref, path) = colon.map_or((None, name), |colon| (Some(&name[..colon]), &name[colon + 1..]));
        Self { name, git_ref, path, line_start, line_end }
    }
}
