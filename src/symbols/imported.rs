//! The `syntax` import, in the parser crate's own types.

use repo_reader_syntax::{self as own, Failure, Language, Outline, Usage};

use crate::bindings::repo_reader::reader::syntax as wit;

own::conversions!(wit => own);

/// None for a file in no known language.
pub fn language_of(path: &str, first_line: &str) -> Option<Language> {
    wit::language_of(path, first_line).convert()
}

/// One result for each path and text.
pub fn parse(documents: Vec<(String, String)>) -> Vec<Result<Outline, Failure>> {
    let documents: Vec<_> = documents.into_iter().map(|(path, text)| wit::Document { path, text }).collect();
    wit::parse(&documents).convert()
}

/// The same, with each file's mentions of these `names`.
pub fn usages(documents: Vec<(String, String)>, names: &[String]) -> Vec<Result<Usage, Failure>> {
    let documents: Vec<_> = documents.into_iter().map(|(path, text)| wit::Document { path, text }).collect();
    wit::usages(&documents, names).convert()
}
