//! The core and the forge source that this facade is composed with.

use repo_reader::reader::{setup, tools};
use repo_reader_protocol::{Answer, Call, Catalog, Deployment, Policy, Projects, Router};
use repo_reader_settings::Values;

wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "repo-reader:edge/edge", generate_all });

repo_reader_source::convert!(answer in tools);
repo_reader_source::convert!(credentials in setup);

pub struct Reader {
    variables: Vec<(String, String)>,
    values: Values,
    settings: Vec<tools::Setting>,
}

impl Reader {
    pub fn new(variables: Vec<(String, String)>) -> Self {
        let values = Values::from_variables(&variables);
        let settings = values.for_core().into_iter().map(|(name, value)| tools::Setting { name, value }).collect();
        Self { variables, values, settings }
    }

    /// Checks every setting on the way, so that `/healthz` fails for a deployment that cannot serve.
    pub fn router(&self) -> Result<Router, String> {
        let policy = Policy::new(&self.values, Deployment::ForgeOnly)?;
        let forges = repo_reader_remote::Settings::new(&self.values)?;
        if forges.forges().is_empty() {
            return Err(forges.describe());
        }
        let projects = Projects { description: forges.describe(), are_remote: true };
        let catalog = Catalog::new(&tools::describe("full", &self.settings)?, &projects, &policy)?;
        Ok(Router::new(policy, catalog))
    }

    pub fn call(&self, call: &Call) -> Result<Answer, String> {
        setup::begin_call(&self.variables, &call.credentials.clone().into(), &[])?;
        Ok(tools::call(&call.tool, &call.arguments, &self.settings).into())
    }
}
