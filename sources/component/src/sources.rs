//! Which sources this build has.

use repo_reader_settings::Values;
use repo_reader_source::{Clock, Credentials, Source};

use crate::bindings::exports::repo_reader::reader::setup::Root;

type Local = Option<Box<dyn Source>>;

/// The source for one call. The error says which of the operator's values is wrong.
#[cfg(feature = "forge")]
pub fn for_call(
    local: Local,
    values: &Values,
    credentials: Credentials,
    clock: &dyn Clock,
) -> Result<Box<dyn Source>, String> {
    use std::sync::Arc;

    use repo_reader_remote::{Forges, Routed, Settings};

    let settings = Arc::new(Settings::new(values)?);
    let forges = Forges::for_call(settings.clone(), credentials, clock.remaining());
    #[cfg(feature = "cache")]
    let forges = forges.with_cache(Arc::new(crate::cache::imported::HostCache));
    Ok(match local {
        Some(local) => Box::new(Routed { local: local.into(), remote: Arc::new(forges), settings }),
        None => Box::new(forges),
    })
}

#[cfg(not(feature = "forge"))]
pub fn for_call(local: Local, _: &Values, _: Credentials, _: &dyn Clock) -> Result<Box<dyn Source>, String> {
    local.ok_or_else(|| "This build has no source.".to_owned())
}

#[cfg(feature = "directory")]
pub fn local(variables: &[(String, String)], roots: Vec<Root>) -> Result<Local, String> {
    let mut grants = repo_reader_local::Grants::from_runtime(variables)?;
    roots.into_iter().try_for_each(|root| grants.serve(&root.path, root.aliases, root.may_stand_alone))?;
    Ok(Some(Box::new(grants)))
}

#[cfg(not(feature = "directory"))]
pub fn local(_: &[(String, String)], _: Vec<Root>) -> Result<Local, String> {
    Ok(None)
}
