//! Git's settings. gix-config cannot be built for the sandbox, as it asks who owns a file.

/// Settings in the order that git reads them, so that the last value of a key counts.
#[derive(Default)]
pub struct Config {
    pub(super) settings: Vec<(String, String)>,
    /// Whether a sandbox put some of the files out of reach.
    pub is_partial: bool,
}

impl Config {
    /// Parses one file, and follows no include. A line that makes no sense gives a key that nobody asks for.
    pub fn parse(text: &str) -> Self {
        let (mut settings, mut section) = (Vec::new(), String::new());
        let mut lines = text.trim_start_matches('\u{FEFF}').lines();
        while let Some(mut line) = lines.next().map(str::trim_start) {
            if let Some(header) = line.strip_prefix('[') {
                // A subsection is in quotes, keeps its case, and may hold a `]`.
                let (name, rest) = header.split_at(header.find([' ', '\t', ']']).unwrap_or(header.len()));
                let quoted = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split_once("\"]"));
                section = name.to_lowercase() + &quoted.map_or(String::new(), |(inner, _)| format!(".{inner}"));
                line = quoted.or(rest.split_once(']')).map_or("", |(_, after)| after.trim_start());
            }
            let (key, rest) =
                line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '-').unwrap_or(line.len()));
            if !key.is_empty() {
                let value = rest.trim_start().strip_prefix('=').map_or("true".into(), |text| value(text, &mut lines));
                settings.push((format!("{section}.{}", key.to_lowercase()), value));
            }
        }
        Self { settings, is_partial: false }
    }

    /// The last value of a key such as `remote.origin.url`, whose first and last parts are in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    /// Every value of a key, in order.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.settings.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    /// The full name of the ref that a local branch follows: where its remote's refspecs put what it merges.
    pub fn upstream(&self, branch: &str) -> Option<String> {
        let (remote, merge_key) = (self.get(&format!("branch.{branch}.remote"))?, format!("branch.{branch}.merge"));
        let merged = self.all(&merge_key).next()?;
        if remote == "." {
            return Some(merged.to_owned());
        }
        self.all(&format!("remote.{remote}.fetch")).find_map(|refspec| {
            let (from, to) = refspec.trim_start_matches('+').split_once(':')?;
            match from.split_once('*') {
                Some((start, end)) => Some(to.replacen('*', merged.strip_prefix(start)?.strip_suffix(end)?, 1)),
                None => (from == merged).then(|| to.to_owned()),
            }
        })
    }

    /// Whether a key is set to true.
    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(is_true)
    }

    /// Whether a key is set, and not to true.
    pub fn is_false(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| !is_true(value))
    }

    /// The names of the remotes.
    pub fn remotes(&self) -> std::collections::BTreeSet<&str> {
        self.subsections("remote")
    }

    /// Each `NAME` that has a key `SECTION.NAME.*`.
    pub fn subsections(&self, section: &str) -> std::collections::BTreeSet<&str> {
        let rests = self.settings.iter().filter_map(|(key, _)| key.strip_prefix(section)?.strip_prefix('.'));
        rests.filter_map(|rest| Some(rest.rsplit_once('.')?.0)).collect()
    }
}

pub(super) fn is_true(value: &str) -> bool {
    matches!(&*value.to_lowercase(), "true" | "yes" | "on") || value.parse().is_ok_and(|number: i64| number != 0)
}

/// Takes off quotes, escapes, a comment and the white space around. A final `\` goes on in the next line.
fn value<'a>(text: &'a str, lines: &mut impl Iterator<Item = &'a str>) -> String {
    let (mut value, mut kept, mut is_quoted, mut characters) = (String::new(), 0, false, text.trim_start().chars());
    while let Some(character) = characters.next() {
        match character {
            '#' | ';' if !is_quoted => break,
            '"' => is_quoted = !is_quoted,
            '\\' => match characters.next() {
                None => characters = lines.next().unwrap_or_default().chars(),
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some(escaped) => value.push(escaped),
            },
            _ => value.push(character),
        }
        if is_quoted || !character.is_whitespace() {
            kept = value.len();
        }
    }
    value.truncate(kept);
    value
}
