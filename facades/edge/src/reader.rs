//! The core and the forge source that this facade is composed with.

use repo_reader::reader::{setup, tools};
use repo_reader_protocol::{Answer, Call, Catalog, Credentials, Deployment, Outcome, Policy, Router};

wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "repo-reader:edge/edge", generate_all });

pub struct Reader {
    variables: Vec<(String, String)>,
    settings: Vec<tools::Setting>,
}

impl Reader {
    pub fn new(variables: Vec<(String, String)>) -> Self {
        let from_variable = |name: String| {
            let variable = format!("REPO_READER_{}", name.to_ascii_uppercase().replace('-', "_"));
            let (_, value) = variables.iter().rfind(|(found, _)| *found == variable)?;
            Some(tools::Setting { name, value: value.clone() })
        };
        Self { settings: tools::setting_names().into_iter().filter_map(from_variable).collect(), variables }
    }

    /// Checks every setting on the way, so that `/healthz` fails for a deployment that cannot serve.
    pub fn router(&self) -> Result<Router, String> {
        let policy = Policy::new(&self.variables, Deployment::ForgeOnly)?;
        let forges = repo_reader_remote::Settings::from_variables(&self.variables)?;
        if forges.forges().is_empty() {
            return Err(forges.describe());
        }
        let catalog = Catalog::new(&tools::describe("full", &self.settings)?, &forges.describe(), &policy)?;
        Ok(Router::new(policy, catalog))
    }

    pub fn call(&self, call: &Call) -> Result<Answer, String> {
        let credentials = match &call.credentials {
            Credentials::Operator => setup::Credentials::Operator,
            Credentials::Anonymous => setup::Credentials::Anonymous,
            Credentials::Caller(token) => setup::Credentials::Caller(token.clone()),
        };
        setup::begin_call(&self.variables, &credentials)?;
        let answer = tools::call(&call.tool, &call.arguments, &self.settings);
        let outcome = match answer.outcome {
            tools::Outcome::Served => Outcome::Served,
            tools::Outcome::Partial => Outcome::Partial,
            tools::Outcome::Failed => Outcome::Failed,
            tools::Outcome::Refused => Outcome::Refused,
        };
        Ok(Answer { text: answer.text, media_type: answer.media_type, outcome, code: answer.code })
    }
}
