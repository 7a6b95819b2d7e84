//! Converts between the WIT interface `routes` and the library of the same name.

use repo_reader_protocol::mcp::{self, Handling, Reply};
use repo_reader_protocol::{Admission, Catalog, Deployment, Head, Policy, Response, Router, Step};
use repo_reader_settings::Values;

use crate::bindings::Component;
use crate::bindings::exports::repo_reader::routes::routes as wit;

repo_reader_source::convert!(answer in wit);
repo_reader_source::convert!(credentials in wit);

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
        let catalog = Catalog::new(&deployment.definitions, &deployment.projects, &policy)?;
        Ok(wit::Router::new(Router::new(policy, catalog)))
    }

    fn admit(&self, head: wit::RequestHead) -> wit::Admission {
        match Router::admit(self, &head.into()) {
            Admission::Respond(response) => wit::Admission::Respond(response.into()),
            Admission::ReadBody(..) => wit::Admission::ReadBody(self.policy().body_limit() as u32),
        }
    }

    fn route(&self, head: wit::RequestHead, body: Vec<u8>) -> wit::Step {
        match Router::route(self, &head.into(), body) {
            Step::Respond(response) => wit::Step::Respond(response.into()),
            Step::Call(call) => wit::Step::Call(wit::ToolCall {
                tool: call.tool,
                body: call.arguments,
                credentials: call.credentials.into(),
                reply: call.reply.map(Into::into),
            }),
        }
    }

    fn route_message(&self, message: Vec<u8>) -> wit::Step {
        if message.trim_ascii().is_empty() {
            return wit::Step::Respond(wit::Response { status: 202, headers: Vec::new(), body: String::new() });
        }
        match mcp::handle(self.catalog(), None, &message) {
            Handling::Respond(response) => wit::Step::Respond(response.into()),
            Handling::Call { tool, arguments, reply } => wit::Step::Call(wit::ToolCall {
                tool,
                body: arguments,
                credentials: wit::Credentials::Operator,
                reply: Some(reply.into()),
            }),
        }
    }

    fn answer_message(&self, reply: wit::Reply, answer: wit::Answer) -> String {
        mcp::call_result(self.catalog(), &reply.into(), answer.into())
    }

    fn finish(&self, head: wit::RequestHead, reply: Option<wit::Reply>, answer: wit::Answer) -> wit::Response {
        Router::finish(self, &head.into(), reply.map(Reply::from).as_ref(), answer.into()).into()
    }
}

impl From<Reply> for wit::Reply {
    fn from(Reply { id, handshake_free }: Reply) -> Self {
        Self { id, handshake_free }
    }
}

impl From<wit::Reply> for Reply {
    fn from(wit::Reply { id, handshake_free }: wit::Reply) -> Self {
        Self { id, handshake_free }
    }
}

impl From<wit::RequestHead> for Head {
    fn from(head: wit::RequestHead) -> Self {
        Self { method: head.method, path: head.path, authority: head.authority, headers: head.headers }
    }
}

impl From<Response> for wit::Response {
    fn from(response: Response) -> Self {
        let headers = response.headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { status: response.status, headers, body: response.body }
    }
}
