//! The name of the package at a repository's top, which no directory shows.

use super::SourceFile;
use crate::repository::{FilteredView, Found};
use crate::settings::Limits;
use crate::text::TextFile;

/// The text that `key` has in the top-level `manifest`, as for `package.name` in `Cargo.toml`.
pub fn top_package(files: &FilteredView, manifest: &str, key: &str, limits: &Limits) -> Option<String> {
    let Found::File(file) = files.resolve(&[manifest]).remove(0).ok()?.found else { return None };
    let source = SourceFile::open_if_named(manifest, true, || TextFile::open(file, limits.file_bytes)).ok()??;
    let outline = source.outline(limits).ok()?;
    let line = &outline.definitions.iter().find(|each| each.symbol == key)?.signature;
    line.rsplit(['"', '\'']).nth(1).map(str::to_owned)
}
