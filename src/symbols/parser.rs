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
pub use super::imported::{language_of, parse, usages};

#[cfg(not(all(feature = "full", target_arch = "wasm32")))]
pub use linked::{language_of, parse, usages};

#[cfg(not(all(feature = "full", target_arch = "wasm32")))]
mod linked {
    pub use repo_reader_syntax::language_of;
    use repo_reader_syntax::{Failure, Outline, Usage};

    /// One result for each path and text.
    pub fn parse(documents: Vec<(String, String)>) -> Vec<Result<Outline, Failure>> {
        documents.iter().map(|(path, text)| repo_reader_syntax::parse(path, text)).collect()
    }

    /// The same, with each file's mentions of these `names`.
    pub fn usages(documents: Vec<(String, String)>, names: &[String]) -> Vec<Result<Usage, Failure>> {
        documents.iter().map(|(path, text)| repo_reader_syntax::usage(path, text, names)).collect()
    }
}
