//! One project's part of a forge's API.

use repo_reader_source::Fault;

use super::routes::Routes;
use crate::net::Client;

/// Who sends a project's requests, and what they look like.
pub struct Api {
    pub client: Client,
    pub routes: Routes,
}

impl Api {
    /// Guards a request that would only improve a suggestion.
    pub fn require_spare_requests(&self) -> Result<(), Fault> {
        let has_spare = self.client.limits.has_spare_requests();
        if has_spare { Ok(()) } else { Err(Fault::unsupported("This call has no requests to spare.")) }
    }

    /// For an object that the forge has named and then does not have.
    pub fn missing_object(&self) -> Fault {
        let forge = &self.client.forge.web;
        Fault::unreadable(format!("{forge} lists this object but does not serve it. Try again later."))
    }
}
