//! Which sources this build has.

use repo_reader_source::Source;

use crate::bindings::exports::repo_reader::reader::setup::Credentials;
use crate::call::Clock;

/// The source for one call. The error says which of the operator's values is wrong.
pub fn for_call(
    _variables: &[(String, String)],
    _credentials: Credentials,
    _clock: Clock,
) -> Result<Box<dyn Source>, String> {
    local().ok_or_else(|| "This build has no source.".to_owned())
}

#[cfg(feature = "directory")]
fn local() -> Option<Box<dyn Source>> {
    Some(Box::new(crate::directory::Grants::from_runtime()))
}

#[cfg(not(feature = "directory"))]
fn local() -> Option<Box<dyn Source>> {
    None
}
