//! The `syntax` import, in the parser crate's own types.

use repo_reader_syntax::{Definition, Failure, FailureKind, Kind, Role};

use crate::bindings::repo_reader::reader::syntax as wit;

/// None for a file in no known language. For a language that this build lacks, the sentence that says so.
pub fn language_of(path: &str, first_line: &str) -> Option<Result<(), String>> {
    Some(wit::language_of(path, first_line)?.missing.map_or(Ok(()), Err))
}

/// One result for each path and text.
pub fn parse(documents: Vec<(String, String)>) -> Vec<Result<Vec<Definition>, Failure>> {
    let documents: Vec<_> = documents.into_iter().map(|(path, text)| wit::Document { path, text }).collect();
    let lift = |parsed: Result<Vec<_>, _>| Ok(parsed.map_err(failure)?.into_iter().map(definition).collect());
    wit::parse(&documents).into_iter().map(lift).collect()
}

fn definition(definition: wit::Definition) -> Definition {
    let wit::Definition { symbol, name, kind, role, depth, line_start, line_end, signature } = definition;
    let kind = match kind {
        wit::SymbolKind::Function => Kind::Function,
        wit::SymbolKind::Method => Kind::Method,
        wit::SymbolKind::Class => Kind::Class,
        wit::SymbolKind::Type => Kind::Type,
        wit::SymbolKind::Module => Kind::Module,
        wit::SymbolKind::Constant => Kind::Constant,
        wit::SymbolKind::Macro => Kind::Macro,
        wit::SymbolKind::Section => Kind::Section,
    };
    let role = match role {
        wit::Role::Definition => Role::Definition,
        wit::Role::Extension => Role::Extension,
        wit::Role::Declaration => Role::Declaration,
    };
    Definition { symbol, name, kind, role, depth, line_start, line_end, signature }
}

fn failure(failure: wit::Failure) -> Failure {
    let kind = match failure.kind {
        wit::FailureKind::Unsupported => FailureKind::Unsupported,
        wit::FailureKind::TooLarge => FailureKind::TooLarge,
        wit::FailureKind::Other => FailureKind::Other,
    };
    Failure { kind, message: failure.message }
}
