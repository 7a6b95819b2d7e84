//! Local projects and forges side by side.

use std::sync::Arc;

use repo_reader_source::{Allowance, Fault, FaultKind, Location, Project, Source};

use crate::Settings;

/// Sends each project name to the source that it means. A local project wins, unless the name
/// says which forge.
pub struct Routed {
    /// The local projects.
    pub local: Arc<dyn Source>,
    /// The forges of `settings`. It is not touched for a local project.
    pub remote: Arc<dyn Source>,
    /// Which forges there are.
    pub settings: Arc<Settings>,
}

impl Source for Routed {
    fn open_project(&self, name: Option<&str>) -> Result<Box<dyn Project>, Fault> {
        if name.is_some_and(|name| self.settings.says_forge(name)) {
            // Checked here too, so that a host need not start `remote` to say what is wrong.
            self.settings.find(name)?;
            return self.remote.open_project(name);
        }
        match self.local.open_project(name) {
            Err(fault) if fault.kind == FaultKind::ProjectNotFound && self.settings.could_be_remote(name) => {
                self.remote.open_project(name)
            }
            opened => opened,
        }
    }

    fn project_names(&self) -> Result<Vec<String>, Fault> {
        self.local.project_names()
    }

    fn has_history(&self) -> bool {
        !self.settings.forges().is_empty() || self.local.has_history()
    }

    fn time_left(&self) -> Allowance {
        self.remote.time_left()
    }

    fn locate(&self, url: &str) -> Result<Location, Fault> {
        if self.settings.forges().is_empty() {
            return Err(Fault::unsupported(self.settings.describe()));
        }
        self.remote.locate(url)
    }
}
