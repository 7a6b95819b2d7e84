//! One setting, and the syntax of its values.

use std::time::Duration;

/// One line of the table.
pub struct Setting {
    /// The flag without its dashes, and the name by which the core takes it.
    pub name: &'static str,
    /// Its syntax and its default.
    pub kind: Kind,
    /// Where the command line offers it.
    pub flag: Flag,
    /// One sentence for `--help`.
    pub help: &'static str,
}

/// What a value looks like. Where there is a default, the kind holds it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `true`, `yes`, `on` or `1`, or their opposites.
    Switch(bool),
    /// A whole number above 0.
    Count(u64),
    /// A whole number, where 0 means none.
    Capacity(u64),
    /// A number above 0, perhaps with a fraction.
    Seconds(u64),
    /// One of these words, of which the first is the default.
    Choice(&'static [&'static str]),
    /// Entries parted by commas or white space.
    List,
    /// Gitignore patterns. Every value counts, so that a flag never lifts a variable's rule.
    Patterns,
    /// Directories, parted as in `PATH`.
    Directories,
    /// An address. The flag alone means this one.
    Address(&'static str),
    /// A forge's address, whose variable ends in `_URL`. The flag alone means this one.
    Forge(&'static str),
    /// A list of git servers' addresses, whose variable ends in `_URL`.
    Hosts,
    /// A secret of ours. It has no flag, since other users can see a command line.
    Secret,
    /// A forge's token, under the variable that the forge's own tools use.
    Token,
}

/// Where the command line offers a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    /// With every command.
    Common,
    /// With every command, but only the long help shows it.
    Rare,
    /// With `mcp`.
    Server,
    /// Nowhere.
    None,
}

impl Setting {
    /// The environment variable, such as `REPO_READER_MAX_BYTES`.
    pub fn variable(&self) -> String {
        let name = self.name.to_ascii_uppercase().replace('-', "_");
        match self.kind {
            Kind::Token => name,
            Kind::Forge(_) | Kind::Hosts => format!("REPO_READER_{name}_URL"),
            _ => format!("REPO_READER_{name}"),
        }
    }

    /// The default of a setting that is a number.
    pub const fn default_number(&self) -> u64 {
        match self.kind {
            Kind::Count(number) | Kind::Capacity(number) | Kind::Seconds(number) => number,
            _ => panic!("this setting is not a number"),
        }
    }

    /// The default as it would be typed.
    pub fn default_text(&self) -> Option<String> {
        match self.kind {
            Kind::Switch(is_on) => Some(is_on.to_string()),
            Kind::Count(_) | Kind::Capacity(_) | Kind::Seconds(_) => Some(self.default_number().to_string()),
            Kind::Choice(words) => Some(words[0].to_owned()),
            _ => None,
        }
    }

    /// Fails with what a value should be, such as "true or false". An empty value counts as none.
    pub fn check(&self, value: &str) -> Result<(), String> {
        let value = value.trim();
        Err(match self.kind {
            _ if value.is_empty() => return Ok(()),
            Kind::Switch(_) if switch(value).is_none() => "true or false".to_owned(),
            Kind::Count(_) if number(value).unwrap_or(0) == 0 => "a whole number above 0".to_owned(),
            Kind::Capacity(_) if number(value).is_none() => "a whole number".to_owned(),
            Kind::Seconds(_) if seconds(value).is_none() => "a number of seconds above 0".to_owned(),
            Kind::Choice(words @ [others @ .., last]) if choice(words, value).is_none() => {
                format!("{} or {last}", others.join(", "))
            }
            _ => return Ok(()),
        })
    }
}

pub(crate) fn switch(value: &str) -> Option<bool> {
    let is_on = choice(&["true", "yes", "on", "1"], value).map(|_| true);
    is_on.or_else(|| choice(&["false", "no", "off", "0"], value).map(|_| false))
}

pub(crate) fn number(value: &str) -> Option<u64> {
    value.parse().ok()
}

pub(crate) fn seconds(value: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(value.parse().ok()?).ok().filter(|time| !time.is_zero())
}

pub(crate) fn choice(words: &[&'static str], value: &str) -> Option<&'static str> {
    words.iter().copied().find(|word| word.eq_ignore_ascii_case(value))
}
