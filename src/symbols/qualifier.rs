//! What a request may put before a symbol's full name.
//!
//! People copy a name from an import, a stack trace or an `impl`, where it has a package or a module
//! in front. That counts only if the file bears it out, so that `Cart.add` never gives just any `add`.

use std::iter;

use repo_reader_source::split;
use repo_reader_syntax::Definition;

use super::spelling::words;

/// Whether a dotted `qualifier` names directories above `path`, or the file itself, in their order.
pub fn is_module_of(qualifier: &str, path: &str) -> bool {
    let (directory, file) = split(path);
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    // A Rust crate's name has `_` where its directory has `-`.
    let names = directory.split('/').chain([stem]).map(|name| name.replace('-', "_"));
    let mut names = iter::once("crate".to_owned()).chain(names);
    qualifier.split('.').all(|part| names.any(|name| name == part.replace('-', "_")))
}

/// Whether `container` is a type as the head of an `impl` or extension writes it, such as `&std::fs::File`.
pub fn is_target_of(container: &str, extension: &Definition) -> bool {
    let (written, head) = (Vec::from_iter(words(container)), Vec::from_iter(words(&extension.signature)));
    written.last() == Some(&extension.name.as_str()) && head.windows(written.len()).any(|words| words == written)
}
