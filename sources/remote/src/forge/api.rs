//! One project's part of a forge's API.

use repo_reader_source::Fault;
use serde::Deserialize;

use super::routes::Routes;
use crate::Kind;
use crate::net::Client;
use crate::settings::is_project_path;

/// Who sends a project's requests, and what they look like.
pub struct Api {
    pub client: Client,
    pub routes: Routes,
}

/// What a forge says of a project.
#[derive(Deserialize)]
pub struct About {
    /// Its present path.
    #[serde(alias = "path_with_namespace")]
    pub full_name: String,
    pub default_branch: Option<String>,
}

impl Api {
    pub fn new(client: Client, kind: Kind, path: &str) -> Self {
        Self { routes: Routes::new(&client.forge, kind, path), client }
    }

    pub fn renamed(self, path: &str) -> Self {
        Self::new(self.client, self.routes.kind, path)
    }

    pub async fn about(&self) -> Result<About, Fault> {
        let Self { client, routes } = self;
        let about: About = client.json(&routes.project()).await?.ok_or_else(|| client.no_project(&routes.path))?;
        if !is_project_path(Some(routes.kind), &about.full_name) || !about.full_name.contains('/') {
            return Err(client.unavailable("gave this project a name that cannot be used in a request."));
        }
        Ok(about)
    }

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
