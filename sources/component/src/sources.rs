//! Which sources this build has.

use repo_reader_settings::Values;
use repo_reader_source::{Clock, Credentials, Source};

/// The source for one call. The error says which of the operator's values is wrong.
#[cfg(feature = "forge")]
pub fn for_call(values: &Values, credentials: Credentials, clock: &dyn Clock) -> Result<Box<dyn Source>, String> {
    use std::sync::Arc;

    use repo_reader_remote::{Forges, Routed, Settings};

    let settings = Arc::new(Settings::new(values)?);
    let forges = Forges::for_call(settings.clone(), credentials, clock.remaining());
    #[cfg(feature = "cache")]
    let forges = forges.with_cache(Arc::new(crate::cache::imported::HostCache));
    Ok(match local(values)? {
        Some(local) => Box::new(Routed { local: local.into(), remote: Arc::new(forges), settings }),
        None => Box::new(forges),
    })
}

#[cfg(not(feature = "forge"))]
pub fn for_call(values: &Values, _: Credentials, _: &dyn Clock) -> Result<Box<dyn Source>, String> {
    local(values)?.ok_or_else(|| "This build has no source.".to_owned())
}

#[cfg(feature = "directory")]
fn local(values: &Values) -> Result<Option<Box<dyn Source>>, String> {
    Ok(Some(Box::new(repo_reader_local::Grants::from_runtime(values)?)))
}

#[cfg(not(feature = "directory"))]
fn local(_: &Values) -> Result<Option<Box<dyn Source>>, String> {
    Ok(None)
}
