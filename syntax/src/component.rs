//! Exports the library as the world `syntax-provider`.

use bindings::exports::repo_reader::reader::syntax as wit;

use crate as own;

#[allow(missing_docs)]
mod bindings {
    wit_bindgen::generate!({ path: "../wit", world: "syntax-provider" });
}

struct Component;

bindings::export!(Component with_types_in bindings);

impl wit::Guest for Component {
    fn language_of(path: String, first_line: String) -> Option<wit::Language> {
        crate::language_of(&path, &first_line).convert()
    }

    fn parse(documents: Vec<wit::Document>) -> Vec<Result<wit::Outline, wit::Failure>> {
        documents.into_iter().map(|document| crate::parse(&document.path, &document.text).convert()).collect()
    }

    fn usages(documents: Vec<wit::Document>, names: Vec<String>) -> Vec<Result<wit::Usage, wit::Failure>> {
        documents.into_iter().map(|document| crate::usage(&document.path, &document.text, &names).convert()).collect()
    }
}

crate::conversions!(own => wit);
