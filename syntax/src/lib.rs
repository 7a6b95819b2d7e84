//! The parser: text in, definitions out. `wit/syntax.wit` is its contract.
//!
//! `languages` tells a file's language and holds one module of rules for each. `grammar` applies
//! such rules to a tree-sitter tree. `names` tells what the names in it mean. `limits` bounds what one file may cost. Each language is a cargo
//! feature; with none, the crate still names a file's language and says that the build lacks it.

#![deny(missing_docs)]
// A build with only some languages leaves some of the shared helpers unused.
#![cfg_attr(not(feature = "all-languages"), allow(dead_code, unused_imports))]

#[cfg(all(feature = "component", target_arch = "wasm32"))]
mod component;
mod conversions;
mod definition;
#[cfg(feature = "grammar")]
mod grammar;
mod languages;
mod limits;
mod lines;
#[cfg(feature = "grammar")]
mod names;
mod one_line;
mod reading;
mod usage;

pub use definition::{Cause, Definition, Doubt, Failure, FailureKind, Kind, Outline, Role, Visibility};
pub use limits::MAX_TEXT_BYTES;
pub use usage::{Binding, BindingKind, Mention, Modules, Origin, Reference, Step, Usage, UseKind, default_of};

/// A language that repo-reader knows, whether or not this build can parse it.
#[derive(Clone, Debug, PartialEq)]
pub struct Language {
    /// For people: `Python`, `C++`.
    pub name: String,
    /// Languages of one family can use each other's definitions, as C and C++ can.
    pub family: String,
    /// Whether its files hold data and no code, so that their symbols are wanted only when such a file is named.
    pub is_data: bool,
    /// If this build cannot parse it, a sentence that says so and gives the cure.
    pub missing: Option<String>,
}

/// The language that a file's name tells or, if the name has no extension, its `#!` line.
pub fn language_of(path: &str, first_line: &str) -> Option<Language> {
    let entry = languages::find(path, first_line)?;
    let missing = entry.parse.is_none().then(|| missing(entry.name));
    Some(Language {
        name: entry.name.to_owned(),
        family: entry.family().to_owned(),
        is_data: entry.feature == "keys",
        missing,
    })
}

/// What a file defines.
pub fn parse(path: &str, text: &str) -> Result<Outline, Failure> {
    Ok(read(path, text, false)?.outline)
}

/// What a file defines and binds, and where it mentions these `names`. What is defined inside a function that
/// lacks them may be left out.
#[cfg_attr(not(feature = "grammar"), allow(unused_variables))]
pub fn usage(path: &str, text: &str, names: &[String]) -> Result<Usage, Failure> {
    #[cfg(feature = "grammar")]
    {
        let usage_in = |text: &str| Ok(names::usage(path, text, read(path, text, true)?, names)?);
        let table = languages::find(path, "").and_then(|entry| names::table(entry.feature));
        // A name that the file imports under another may stand in what was cut, and a cut may have caused an error.
        let is_enough = |usage: &Usage| {
            let has_error = usage.outline.doubts.iter().any(|doubt| doubt.cause == Cause::SyntaxError);
            !has_error && !usage.mentions.iter().any(|mention| mention.is_renamed)
        };
        let short = table.and_then(|table| names::abridge(table, text, names));
        short.and_then(|short| usage_in(&short).ok()).filter(is_enough).map_or_else(|| usage_in(text), Ok)
    }
    #[cfg(not(feature = "grammar"))]
    Ok(Usage { outline: parse(path, text)?, ..Usage::default() })
}

#[cfg_attr(not(feature = "grammar"), allow(unused_variables))]
fn read(path: &str, text: &str, with_names: bool) -> Result<reading::Reading, Failure> {
    let unsupported = |message| Failure { kind: FailureKind::Unsupported, message };
    let entry = languages::find(path, text.lines().next().unwrap_or(""))
        .ok_or_else(|| unsupported("This file is not in a language whose symbols are known.".to_owned()))?;
    let parse = entry.parse.ok_or_else(|| unsupported(missing(entry.name)))?;
    if text.len() > MAX_TEXT_BYTES {
        return Err(limits::Exceeded::Size.into());
    }
    Ok(parse(reading::Input {
        text,
        #[cfg(feature = "grammar")]
        names: names::table(entry.feature).filter(|_| with_names),
    })?)
}

fn missing(language: &str) -> String {
    let cure = match cfg!(feature = "grammar") {
        true => "The repo-reader program has every language.",
        false => "It was built without clang: install clang and build repo-reader again.",
    };
    format!("This build cannot parse {language}. {cure}")
}
