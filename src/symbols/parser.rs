//! The parser. In a component it is the `syntax` import; compiled natively, it is the crate itself.

use crate::error::{Code, Result};

/// Whether this core has a parser. Code behind this test is dropped from the cores that do not.
pub const AVAILABLE: bool = cfg!(feature = "full");

pub fn require() -> Result<()> {
    if AVAILABLE {
        Ok(())
    } else {
        Code::Unsupported.fail("This build has no symbols. Use find, or a search, for the name.")
    }
}

#[cfg(all(feature = "full", target_arch = "wasm32"))]
pub use super::imported::{language_of, parse};

/// None for a file in no known language. For a language that this build lacks, the sentence that says so.
#[cfg(not(all(feature = "full", target_arch = "wasm32")))]
pub fn language_of(path: &str, first_line: &str) -> Option<Result<(), String>> {
    Some(repo_reader_syntax::language_of(path, first_line)?.missing.map_or(Ok(()), Err))
}

/// One result for each path and text.
#[cfg(not(all(feature = "full", target_arch = "wasm32")))]
pub fn parse(
    documents: Vec<(String, String)>,
) -> Vec<Result<Vec<repo_reader_syntax::Definition>, repo_reader_syntax::Failure>> {
    documents.iter().map(|(path, text)| repo_reader_syntax::parse(path, text)).collect()
}
