//! Gitignore patterns as people and models type them.

use repo_reader_source::gitignore::{Case, Rule, Rules};

use super::path::{self, nfc};
use crate::error::{Code, Result, echo};

const MAX_GLOBS: usize = 32;

/// A request's `glob`. With no pattern, it selects everything.
pub struct Globs {
    rules: Rules,
    /// Whether a path that no pattern matches is selected.
    only_negative: bool,
}

impl Globs {
    pub fn parse(text: Option<&str>, directories: &[String]) -> Result<Self> {
        let Some(rules) = parse_typed(text.unwrap_or_default(), directories, MAX_GLOBS) else {
            return Code::InvalidRequest.fail(format!("glob stands for more than {MAX_GLOBS} patterns. Give fewer."));
        };
        if let Some(text) = text.filter(|_| rules.all().is_empty()).map(echo) {
            return Code::InvalidRequest.fail(format!("glob '{text}' holds no pattern. Write a leading # as \\#."));
        }
        Ok(Self { only_negative: rules.all().iter().all(|rule| rule.is_negative()), rules })
    }

    pub fn is_empty(&self) -> bool {
        self.rules.all().is_empty()
    }

    pub fn selects(&self, path: &str, below: &str, is_directory: bool) -> bool {
        self.verdict(path, below, is_directory).unwrap_or(self.only_negative)
    }

    /// Whether it could select anything inside a directory. It may say yes in error, but never no.
    pub fn may_select_in(&self, path: &str, below: &str) -> bool {
        let may_match = |rule: &Rule| {
            let text = rule.text();
            let literal = text.split(|byte| b"*?[\\".contains(byte)).next().unwrap_or_default();
            let agrees =
                |path: &str| path.is_empty() || nfc(path).bytes().chain([b'/']).zip(literal).all(|(a, &b)| a == b);
            !rule.is_negative() && (!text.contains(&b'/') || agrees(path) || agrees(below))
        };
        match self.verdict(path, below, true) {
            Some(true) => true,
            // A later pattern may select some of it again.
            Some(false) => self.rules.all().iter().skip_while(|rule| !rule.is_negative()).any(may_match),
            None => self.only_negative || self.rules.all().iter().any(may_match),
        }
    }

    /// What the last pattern says that matches the path or a directory above it. `below` is the path
    /// from the directory asked for: `src/*.rs` is tried from there as well as from the top.
    fn verdict(&self, path: &str, below: &str, is_directory: bool) -> Option<bool> {
        let last_match = |path: &str| {
            let path = nfc(path);
            let matching = |prefix: &str| {
                self.rules.last_match(prefix, is_directory || prefix.len() < path.len(), Case::Sensitive)
            };
            path::prefixes(&path).filter_map(matching).map(|rule| (rule.position(), !rule.is_negative())).max()
        };
        let from_top = (!self.is_empty()).then(|| last_match(path))?;
        Some(from_top.max((below.len() < path.len()).then(|| last_match(below)).flatten())?.1)
    }
}

/// Reads patterns that are parted by commas too, and may hold `{a,b}`. None if they stand for more than `limit`.
pub fn parse_typed(text: &str, directories: &[String], limit: usize) -> Option<Rules> {
    let mut waiting: Vec<String> =
        text.lines().filter(|line| !line.starts_with('#')).flat_map(split_at_commas).collect();
    waiting.retain(|line| !line.is_empty());
    waiting.reverse();
    let (mut lines, mut count) = (String::new(), 0);
    while let Some(line) = waiting.pop() {
        let braces = line.split_once('}').filter(|(before, _)| !before.ends_with('\\'));
        let braces = braces.and_then(|(before, after)| Some((before.rsplit_once('{')?, after)));
        if let Some(((before, choices), after)) = braces.filter(|((_, choices), _)| choices.contains(',')) {
            waiting.extend(choices.split(',').map(|choice| [before, choice.trim(), after].concat()));
        } else {
            let (negation, pattern) = line.split_at(usize::from(line.starts_with('!')));
            meanings(pattern, directories).iter().for_each(|meaning| lines.extend([negation, meaning, "\n"]));
            count += 1;
        }
        if count + waiting.len() > limit {
            return None;
        }
    }
    Some(Rules::parse(nfc(&lines).as_bytes()))
}

type Respelling<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The pattern as git reads it, and what else it may mean where that would silently match nothing.
fn meanings(pattern: &str, directories: &[String]) -> Vec<String> {
    let mut meanings = vec![pattern.to_owned()];
    let respellings: [Respelling<'_>; 4] = [
        // A backslash may be Windows' separator.
        &|pattern| Some(pattern.replace('\\', "/")),
        // It may start with `./`, or with one of the project's own directories.
        &|pattern| {
            let from_top = if pattern.starts_with("./") { &pattern[1..] } else { path::inside(pattern, directories)? };
            Some(if from_top.trim_matches('/').is_empty() { "/*" } else { from_top }.to_owned())
        },
        // Brackets may be part of a name: of each name with no wildcard, as in `app/[slug]/*.[jt]s`, or of all.
        &|pattern| {
            let respell =
                |name: &str| literal_brackets(name).filter(|_| !name.contains(['*', '?'])).unwrap_or(name.to_owned());
            Some(pattern.split('/').map(respell).collect::<Vec<_>>().join("/"))
        },
        &literal_brackets,
    ];
    for respell in respellings {
        for meaning in meanings.iter().filter_map(|meaning| respell(meaning)).collect::<Vec<_>>() {
            if !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
        }
    }
    meanings
}

fn literal_brackets(pattern: &str) -> Option<String> {
    (!pattern.contains("\\[")).then(|| pattern.replace('[', "\\["))
}

/// A comma that is escaped, or in brackets or braces, belongs to its pattern.
fn split_at_commas(line: &str) -> Vec<String> {
    let (mut escaped, mut depth) = (false, 0_usize);
    let patterns = line.split(|character| {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => return character == ',' && depth == 0,
        }
        false
    });
    patterns.map(|pattern| pattern.trim_start().to_owned()).collect()
}
