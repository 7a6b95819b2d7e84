//! What the operator gave.

use std::time::Duration;

use crate::setting::{self, Kind, Setting};
use crate::table::{ALL, ALLOWED_PROJECTS, CORE, EXCLUDE};

/// Values in the order given. The last one of a setting wins, and an empty one counts as none.
///
/// A getter's error names the variable and says what it should hold. It never repeats the value,
/// which might be a token in the wrong place. For that reason too there is no `Debug`.
#[derive(Clone, Default)]
pub struct Values(Vec<(&'static Setting, String)>);

impl Values {
    /// Takes the environment variables that are settings, and ignores the others.
    pub fn from_variables(variables: &[(String, String)]) -> Self {
        let mut values = Self::default();
        for setting in ALL {
            let variable = setting.variable();
            variables.iter().filter(|(name, _)| *name == variable).for_each(|(_, value)| values.set(setting, value));
        }
        values
    }

    /// Gives a value that beats the earlier ones.
    pub fn set(&mut self, setting: &'static Setting, value: &str) {
        self.0.push((setting, value.to_owned()));
    }

    /// Adds the rules in one of the operator's [files](crate::exclusion_files). They go first, so that a
    /// variable or a flag has the last word.
    pub fn add_exclusion_file(&mut self, text: &str) {
        // In a variable a comma parts two patterns, and in a gitignore file it does not. Either may be meant.
        let both_ways = |line: &str| match line.replace(r"\,", ",").replace(',', r"\,") {
            literal if literal == line => format!("{line}\n"),
            literal => format!("{line}\n{literal}\n"),
        };
        self.0.insert(0, (&EXCLUDE, text.trim_start_matches('\u{feff}').lines().map(both_ways).collect()));
    }

    /// Applies each use of a setting's flag, after its variable. A use is `None` if a forge's flag has no URL.
    pub fn set_from_flags(&mut self, setting: &'static Setting, uses: &[Option<&str>]) -> Result<(), String> {
        let given: Vec<_> = uses.iter().flatten().copied().collect();
        // An unset shell variable must not allow every project, or mean the public forge.
        let needs_value = setting.name == ALLOWED_PROJECTS.name || matches!(setting.kind, Kind::Forge(_) | Kind::Hosts);
        if needs_value && given.iter().any(|value| value.trim().is_empty()) {
            return Err(format!("--{} was given an empty name. Give one, or leave the flag out.", setting.name));
        }
        match setting.kind {
            Kind::List | Kind::Hosts if !given.is_empty() => self.set(setting, &given.join(",")),
            // A client may withhold the variable, so the flag's meaning must not depend on it.
            Kind::Forge(public) if given.is_empty() && !uses.is_empty() => {
                if self.text(setting).is_some_and(|url| !host_of(url).eq_ignore_ascii_case(host_of(public))) {
                    let (flag, variable) = (setting.name, setting.variable());
                    return Err(format!(
                        "--{flag} alone means {public}, but {variable} names another host. \
                         Write --{flag}=URL, or leave the flag out: the variable alone turns that forge on."
                    ));
                }
                self.set(setting, public);
            }
            _ => given.iter().for_each(|value| self.set(setting, value)),
        }
        Ok(())
    }

    /// These settings as environment variables, for a source's `setup`.
    pub fn variables(&self, group: &[&Setting]) -> Vec<(String, String)> {
        self.among(group).map(|(setting, value)| (setting.variable(), value.clone())).collect()
    }

    /// The core's settings by name. No token is among them.
    pub fn for_core(&self) -> Vec<(String, String)> {
        self.among(CORE).map(|(setting, value)| (setting.name.to_owned(), value.clone())).collect()
    }

    fn among(&self, group: &[&Setting]) -> impl Iterator<Item = &(&'static Setting, String)> {
        self.0.iter().filter(|(setting, _)| group.iter().any(|member| member.name == setting.name))
    }

    /// Every value of a setting, exactly as given.
    pub fn each(&self, wanted: &Setting) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(setting, _)| setting.name == wanted.name).map(|(_, value)| value.as_str())
    }

    /// The value that wins, if any was given.
    pub fn text(&self, setting: &Setting) -> Option<&str> {
        self.each(setting).last().map(str::trim).filter(|value| !value.is_empty())
    }

    /// The entries of a [`Kind::List`] or [`Kind::Hosts`].
    pub fn list(&self, setting: &Setting) -> impl Iterator<Item = &str> {
        let entries = self.text(setting).unwrap_or_default().split(|c: char| c == ',' || c.is_whitespace());
        entries.filter(|entry| !entry.is_empty())
    }

    /// A [`Kind::Switch`].
    pub fn switch(&self, setting: &Setting) -> Result<bool, String> {
        Ok(self.checked(setting)?.and_then(setting::switch).unwrap_or(setting.kind == Kind::Switch(true)))
    }

    /// A [`Kind::Count`] or [`Kind::Capacity`].
    pub fn number(&self, setting: &Setting) -> Result<u64, String> {
        Ok(self.checked(setting)?.and_then(setting::number).unwrap_or(setting.default_number()))
    }

    /// As [`number`](Self::number), but no more than this machine can count in memory.
    pub fn size(&self, setting: &Setting) -> Result<usize, String> {
        Ok(usize::try_from(self.number(setting)?).unwrap_or(usize::MAX))
    }

    /// A [`Kind::Seconds`].
    pub fn seconds(&self, setting: &Setting) -> Result<Duration, String> {
        Ok(self.checked(setting)?.and_then(setting::seconds).unwrap_or(Duration::from_secs(setting.default_number())))
    }

    /// A [`Kind::Choice`], spelled as in the table.
    pub fn choice(&self, setting: &Setting) -> Result<&'static str, String> {
        let Kind::Choice(words) = setting.kind else { panic!("this setting is not a choice") };
        Ok(self.checked(setting)?.and_then(|value| setting::choice(words, value)).unwrap_or(words[0]))
    }

    fn checked(&self, setting: &Setting) -> Result<Option<&str>, String> {
        let value = self.text(setting);
        let wrong = |expected| format!("{} must be {expected}.", setting.variable());
        setting.check(value.unwrap_or_default()).map_err(wrong).map(|()| value)
    }
}

/// A forge's host, also from the address of its API.
fn host_of(url: &str) -> &str {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next().unwrap_or_default();
    authority.trim_start_matches("api.").trim_end_matches(":443")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::*;

    fn given(setting: &Setting, values: &[&str]) -> Values {
        Values::from_variables(&values.iter().map(|&value| (setting.variable(), value.into())).collect::<Vec<_>>())
    }

    #[test]
    fn every_switch_takes_the_same_words() {
        for setting in ALL.iter().filter(|setting| matches!(setting.kind, Kind::Switch(_))) {
            let read = |word| given(setting, &[word]).switch(setting);
            assert_eq!(["true", " Yes", "ON", "1\r"].map(read), [const { Ok(true) }; 4]);
            assert_eq!(["False", "no", "off", "0"].map(read), [const { Ok(false) }; 4]);
            assert_eq!(read("maybe"), Err(format!("{} must be true or false.", setting.variable())));
        }
    }

    #[test]
    fn the_last_value_wins_and_an_empty_one_means_the_default() {
        assert_eq!(given(&MAX_BYTES, &["7", " 8"]).number(&MAX_BYTES), Ok(8));
        assert_eq!(given(&MAX_BYTES, &["7", " "]).number(&MAX_BYTES), Ok(30_000));
        assert!(given(&MAX_BYTES, &["0"]).number(&MAX_BYTES).is_err());
        assert_eq!(given(&CACHE_BYTES, &["0"]).number(&CACHE_BYTES), Ok(0));
        assert_eq!(given(&LIMIT_SECONDS, &["0.5"]).seconds(&LIMIT_SECONDS), Ok(Duration::from_millis(500)));
    }

    #[test]
    fn a_flag_that_is_not_used_leaves_its_variable_alone() {
        for setting in ALL {
            let mut values = given(setting, &["inherited"]);
            values.set_from_flags(setting, &[]).unwrap();
            assert_eq!(values.text(setting), Some("inherited"), "{}", setting.name);
        }
    }

    #[test]
    fn a_bare_forge_flag_is_the_public_service_or_an_error() {
        let bare = |variable: &[&str]| {
            let mut values = given(&GITHUB, variable);
            values.set_from_flags(&GITHUB, &[None]).map(|()| values.text(&GITHUB).unwrap().to_owned())
        };
        for variable in [&[][..], &[""], &["https://GitHub.com/"], &["https://api.github.com:443"]] {
            assert_eq!(bare(variable).as_deref(), Ok("https://github.com"), "{variable:?}");
        }
        for url in ["https://git.example.invalid", "https://github.com.example.invalid", "https://github.com:8443"] {
            let error = bare(&[url]).unwrap_err();
            assert!(error.contains("REPO_READER_GITHUB_URL names another host") && !error.contains(url), "{error}");
        }
    }

    #[test]
    fn the_core_gets_every_exclusion_and_no_token() {
        let variables = [("GITLAB_TOKEN", "secret"), ("REPO_READER_EXCLUDE", "a"), ("REPO_READER_EXCLUDE", "b")];
        let values = Values::from_variables(&variables.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(values.for_core(), ["a", "b"].map(|rule| ("exclude".to_owned(), rule.to_owned())));
    }
}
