//! The languages, and how a file's name tells them. To add one, write its module and give it a
//! row here and a feature in `Cargo.toml`.

#[cfg(feature = "bash")]
mod bash;
#[cfg(feature = "c")]
mod c;
#[cfg(feature = "csharp")]
mod csharp;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "javascript")]
mod javascript;
#[cfg(feature = "keys")]
mod keys;
#[cfg(feature = "kotlin")]
mod kotlin;
#[cfg(feature = "markdown")]
mod markdown;
#[cfg(feature = "php")]
mod php;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "ruby")]
mod ruby;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "swift")]
mod swift;

use crate::limits::Exceeded;
use crate::reading::{Input, Reading};

type Parsed = Result<Reading, Exceeded>;

pub struct Entry {
    pub name: &'static str,
    /// The cargo feature that brings it.
    pub feature: &'static str,
    /// Extensions with their dot, whole file names, and interpreters after `#!`. Case is ignored.
    marks: &'static str,
    /// None if this build lacks the language.
    pub parse: Option<fn(Input) -> Parsed>,
}

impl Entry {
    pub fn family(&self) -> &'static str {
        match self.feature {
            "javascript" => "JavaScript",
            "cpp" => "C",
            "kotlin" => "Java",
            _ => self.name,
        }
    }
}

macro_rules! entry {
    ($name:literal, $feature:literal, $parse:path, $marks:literal) => {
        Entry {
            name: $name,
            feature: $feature,
            marks: $marks,
            #[cfg(feature = $feature)]
            parse: Some($parse),
            #[cfg(not(feature = $feature))]
            parse: None,
        }
    };
}

const ENTRIES: &[Entry] = &[
    entry!("Python", "python", python::parse, ".py .pyi .pyw SConstruct SConscript #!python #!pypy #!uv"),
    entry!("JavaScript", "javascript", javascript::parse, ".js .jsx .mjs .cjs #!node #!nodejs"),
    entry!("TypeScript", "javascript", javascript::parse_typescript, ".ts .mts .cts #!deno #!bun #!ts-node #!tsx"),
    entry!("TypeScript", "javascript", javascript::parse_tsx, ".tsx"),
    entry!("Vue", "javascript", javascript::parse_component, ".vue"),
    entry!("Svelte", "javascript", javascript::parse_component, ".svelte"),
    entry!("Rust", "rust", rust::parse, ".rs"),
    entry!("Go", "go", go::parse, ".go"),
    entry!("Java", "java", java::parse, ".java"),
    entry!("Ruby", "ruby", ruby::parse, ".rb .rake .gemspec .ru Rakefile Gemfile Vagrantfile #!ruby #!jruby"),
    entry!("C", "c", c::parse, ".c"),
    entry!("C", "c", c::parse_header, ".h"),
    entry!("C++", "cpp", c::parse_cpp, ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .inl .cppm .ixx"),
    entry!("C#", "csharp", csharp::parse, ".cs .csx"),
    entry!("PHP", "php", php::parse, ".php .phtml #!php"),
    entry!("Kotlin", "kotlin", kotlin::parse, ".kt .kts #!kotlin"),
    entry!("Swift", "swift", swift::parse, ".swift #!swift"),
    entry!("Bash", "bash", bash::parse, ".sh .bash .bashrc .bash_profile .profile #!sh #!bash #!dash #!ash #!ksh"),
    entry!("Markdown", "markdown", markdown::parse, ".md .markdown .mdx"),
    entry!("JSON", "keys", keys::parse_json, ".json .jsonc .babelrc .eslintrc"),
    entry!("YAML", "keys", keys::parse_yaml, ".yaml .yml .clang-format"),
    entry!("TOML", "keys", keys::parse_toml, ".toml Pipfile"),
];

pub fn find(path: &str, first_line: &str) -> Option<&'static Entry> {
    let marked =
        |mark: &str| ENTRIES.iter().find(|entry| entry.marks.split(' ').any(|own| own.eq_ignore_ascii_case(mark)));
    let name = path.rsplit('/').next()?;
    match name.rfind('.') {
        Some(dot) if dot > 0 => marked(&name[dot..]),
        _ => marked(name).or_else(|| marked(&format!("#!{}", interpreter(first_line)?))),
    }
}

/// `python` for `#!/usr/bin/env -S python3.12 -u`.
fn interpreter(first_line: &str) -> Option<&str> {
    let words =
        first_line.strip_prefix("#!")?.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
    let program = words.filter_map(|word| word.rsplit('/').next()).find(|&program| program != "env")?;
    Some(program.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.'))
}

/// Whether a name is written as constants and macros are: `MAX_SIZE`.
fn is_upper_case(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// `Map` for `Map<K, V>`.
fn without_arguments(name: &str) -> &str {
    name.split(['<', '[']).next().unwrap_or(name).trim()
}

/// Compares a file's outline, one line for each definition, and checks that CRLF changes nothing.
#[cfg(test)]
#[track_caller]
fn check(path: &str, text: &str, expected: &str) {
    use crate::definition::{Definition, Doubt};

    let parsed = crate::parse(path, text).unwrap();
    let line = |found: &Definition| {
        let doubt = if found.is_end_in_doubt { "?" } else { "" };
        let indent = "  ".repeat(found.depth as usize - 1);
        let role = ["", " (extension)", " (declaration)"][found.role as usize];
        let Definition { symbol, line_start, line_end, signature, .. } = found;
        format!("{indent}{line_start}-{line_end}{doubt} {} {symbol}{role}: {signature}\n", found.kind.as_str())
    };
    let doubt =
        |Doubt { line_start, line_end, cause }: &Doubt| format!("{line_start}-{line_end} in doubt: {cause:?}\n");
    let outline: String = parsed.definitions.iter().map(line).chain(parsed.doubts.iter().map(doubt)).collect();
    assert!(outline == expected, "the outline is:\n{outline}");
    assert_eq!(crate::parse(path, &text.replace('\n', "\r\n")).unwrap(), parsed, "with CRLF");
    assert_eq!(crate::parse(path, text.trim_end()).unwrap(), parsed, "without the last line break");
}
