//! Converts between the WIT interface `routes` and the library of the same name.

use repo_reader_protocol::{Call, Catalog, Deployment, Head, Notice, Plan, Policy, Projects, Response, Router};
use repo_reader_settings::Values;

use crate::bindings::Component;
use crate::bindings::exports::repo_reader::routes::routes as wit;

repo_reader_source::convert!(answer in wit);
repo_reader_source::convert!(credentials in wit);
repo_reader_source::convert!(struct Head, wit::RequestHead: method = method, path = path, authority = authority, headers = headers);
repo_reader_source::convert!(struct Call, wit::ToolCall: tool = tool, arguments = body, credentials = credentials, id = id);
repo_reader_source::convert!(from Notice, wit::Notice: Initialized(has_roots) Cancelled(id) RootsChanged Roots(roots));

impl wit::Guest for Component {
    type Router = Router;

    fn misconfigured(problem: String) -> wit::Response {
        repo_reader_protocol::misconfigured(&problem).into()
    }
}

impl wit::GuestRouter for Router {
    fn create(deployment: wit::Deployment) -> Result<wit::Router, String> {
        let kind = if deployment.forge_only { Deployment::ForgeOnly } else { Deployment::Exposed };
        let policy = Policy::new(&Values::from_variables(&deployment.variables), kind)?;
        let projects = Projects { description: deployment.projects, are_remote: deployment.reads_forges };
        let catalog = Catalog::new(&deployment.definitions, &projects, &policy)?;
        Ok(wit::Router::new(Router::new(policy, catalog)))
    }

    fn body_limit(&self) -> u32 {
        self.policy().body_limit() as u32
    }

    fn line_limit(&self) -> u32 {
        self.policy().line_limit() as u32
    }

    fn admit(&self, head: wit::RequestHead) -> Option<wit::Response> {
        Router::admit(self, &head.into()).map(Into::into)
    }

    fn plan(&self, head: Option<wit::RequestHead>, body: Vec<u8>) -> wit::Plan {
        let Plan { calls, notices } = Router::plan(self, head.map(Head::from).as_ref(), &body);
        wit::Plan {
            calls: calls.into_iter().map(Into::into).collect(),
            notices: notices.into_iter().map(Into::into).collect(),
        }
    }

    fn respond(
        &self,
        head: Option<wit::RequestHead>,
        body: Vec<u8>,
        answers: Vec<Option<wit::Answer>>,
    ) -> wit::Response {
        let answers = answers.into_iter().map(|answer| answer.map(Into::into)).collect();
        Router::respond(self, head.map(Head::from).as_ref(), &body, answers).into()
    }
}

impl From<Response> for wit::Response {
    fn from(response: Response) -> Self {
        let headers = response.headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { status: response.status, headers, body: response.body }
    }
}
