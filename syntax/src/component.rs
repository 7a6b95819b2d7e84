//! Exports the library as the world `syntax-provider`.

use bindings::exports::repo_reader::reader::syntax as wit;

use crate::{Definition, Failure, FailureKind, Kind, Role};

#[allow(missing_docs)]
mod bindings {
    wit_bindgen::generate!({ path: "../wit", world: "syntax-provider" });
}

struct Component;

bindings::export!(Component with_types_in bindings);

impl wit::Guest for Component {
    fn language_of(path: String, first_line: String) -> Option<wit::Language> {
        let language = crate::language_of(&path, &first_line)?;
        Some(wit::Language { name: language.name.to_owned(), missing: language.missing })
    }

    fn parse(documents: Vec<wit::Document>) -> Vec<Result<Vec<wit::Definition>, wit::Failure>> {
        let parse = |document: wit::Document| {
            Ok(crate::parse(&document.path, &document.text)?.into_iter().map(Into::into).collect())
        };
        documents.into_iter().map(parse).collect()
    }
}

impl From<Definition> for wit::Definition {
    fn from(Definition { symbol, name, kind, role, depth, line_start, line_end, signature }: Definition) -> Self {
        let kind = match kind {
            Kind::Function => wit::SymbolKind::Function,
            Kind::Method => wit::SymbolKind::Method,
            Kind::Class => wit::SymbolKind::Class,
            Kind::Type => wit::SymbolKind::Type,
            Kind::Module => wit::SymbolKind::Module,
            Kind::Constant => wit::SymbolKind::Constant,
            Kind::Macro => wit::SymbolKind::Macro,
            Kind::Section => wit::SymbolKind::Section,
        };
        let role = match role {
            Role::Definition => wit::Role::Definition,
            Role::Extension => wit::Role::Extension,
            Role::Declaration => wit::Role::Declaration,
        };
        Self { symbol, name, kind, role, depth, line_start, line_end, signature }
    }
}

impl From<Failure> for wit::Failure {
    fn from(Failure { kind, message }: Failure) -> Self {
        let kind = match kind {
            FailureKind::Unsupported => wit::FailureKind::Unsupported,
            FailureKind::TooLarge => wit::FailureKind::TooLarge,
            FailureKind::Other => wit::FailureKind::Other,
        };
        Self { kind, message }
    }
}
