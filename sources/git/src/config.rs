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
