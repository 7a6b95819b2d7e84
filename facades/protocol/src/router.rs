//! Which request goes where.

use crate::guard::protective_headers;
use crate::mcp::{self, Handling, Reply, RpcError};
use crate::message::quoted;
use crate::openapi::{self, TOOLS_PATH};
use crate::{Answer, Catalog, Credentials, Head, Outcome, Policy, Refusal, Response};

const MCP_PATH: &str = "/mcp";
const CROSS_ORIGIN_HEADERS: &str =
    "authorization, content-type, x-forge-token, mcp-protocol-version, mcp-method, mcp-name, mcp-session-id";

/// The routes of one deployment. It keeps nothing from one request to the next.
pub struct Router {
    policy: Policy,
    catalog: Catalog,
}

/// What a request's head decides.
pub enum Admission {
    /// Send this, and leave the body unread.
    Respond(Response),
    /// Read the body, but stop once it is longer than [`Policy::body_limit`].
    ReadBody(Endpoint, Credentials),
}

/// A route that takes a body.
#[derive(Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// `POST /mcp`.
    Mcp,
    /// `POST /v1/tools/{name}`.
    Tool(String),
}

/// What a whole request decides.
pub enum Step {
    /// Send this.
    Respond(Response),
    /// Run this, then [`finish`](Router::finish).
    Call(Call),
}

/// A tool call that a request asks for.
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// The caller's bytes, untouched.
    pub arguments: Vec<u8>,
    /// Whose forge token it may use.
    pub credentials: Credentials,
    /// The MCP request to answer, if it is one.
    pub reply: Option<Reply>,
}

impl Router {
    /// Serves these tools under these rules.
    pub fn new(policy: Policy, catalog: Catalog) -> Self {
        Self { policy, catalog }
    }

    /// The tools.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The operator's rules.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Runs the guards, and answers the routes that take no body.
    pub fn admit(&self, head: &Head) -> Admission {
        match self.check(head) {
            Ok(Admission::Respond(response)) => Admission::Respond(self.with_headers(head, response)),
            Ok(admission) => admission,
            Err(refusal) => Admission::Respond(self.refuse(head, &refusal)),
        }
    }

    /// Decides a request. It runs the guards again, so nothing has to be kept since `admit`.
    pub fn route(&self, head: &Head, body: Vec<u8>) -> Step {
        let (endpoint, credentials) = match self.admit(head) {
            Admission::Respond(response) => return Step::Respond(response),
            Admission::ReadBody(endpoint, credentials) => (endpoint, credentials),
        };
        if let Err(refusal) = self.check_length(body.len() as u64) {
            return Step::Respond(self.refuse(head, &refusal));
        }
        match endpoint {
            Endpoint::Tool(tool) => Step::Call(Call { tool, arguments: body, credentials, reply: None }),
            Endpoint::Mcp => match mcp::handle(&self.catalog, Some(head), &body) {
                Handling::Respond(response) => Step::Respond(self.with_headers(head, response)),
                Handling::Call { tool, arguments, reply } => {
                    Step::Call(Call { tool, arguments, credentials, reply: Some(reply) })
                }
            },
        }
    }

    /// The response that carries a [`Call`]'s answer.
    pub fn finish(&self, head: &Head, reply: Option<&Reply>, answer: Answer) -> Response {
        let response = match reply {
            Some(reply) => Response::json(200, mcp::call_result(&self.catalog, reply, answer)),
            None => Response::typed(status_of(&answer), &answer.media_type, answer.text),
        };
        self.with_headers(head, response)
    }

    /// The response for a refusal, in the error shape of the request's route.
    pub fn refuse(&self, head: &Head, refusal: &Refusal) -> Response {
        let body = match head.bare_path() {
            MCP_PATH => RpcError::invalid_request(&refusal.message).to_json(None),
            _ => refusal.to_json(),
        };
        let response = Response::json(refusal.status, body);
        let response = match refusal.status {
            405 if takes_body(head.bare_path()) => response.with("allow", "POST"),
            405 => response.with("allow", "GET, HEAD"),
            429 => response.with("retry-after", "1"),
            _ => response,
        };
        self.with_headers(head, response)
    }

    fn check(&self, head: &Head) -> Result<Admission, Refusal> {
        let (method, path) = (head.method.as_str(), head.bare_path());
        // Probes come by address and without a token, and learn nothing.
        if matches!((method, path), ("GET" | "HEAD", "/healthz")) {
            return Ok(Admission::Respond(Response::json(200, r#"{"status":"ok"}"#.to_owned())));
        }
        self.policy.check_sender(head)?;
        if method == "OPTIONS" && head.header("origin").is_some() {
            return Ok(Admission::Respond(preflight()));
        }
        let credentials = self.policy.credentials(head)?;
        let endpoint = match (method, path.strip_prefix(TOOLS_PATH)) {
            ("GET" | "HEAD", _) if path == "/openapi.json" => {
                let document = openapi::document(&self.catalog, &self.policy);
                return Ok(Admission::Respond(Response::json(200, document.to_string())));
            }
            ("POST", _) if path == MCP_PATH => Endpoint::Mcp,
            ("POST", Some(tool)) => {
                self.catalog.check_tool(tool).map_err(|message| Refusal::new(404, "invalid_request", message))?;
                Endpoint::Tool(tool.to_owned())
            }
            _ => return Err(no_route(path)),
        };
        self.check_length(head.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0))?;
        Ok(Admission::ReadBody(endpoint, credentials))
    }

    /// Refuses a body that has grown past [`Policy::body_limit`].
    pub fn check_length(&self, length: u64) -> Result<(), Refusal> {
        let limit = self.policy.body_limit();
        if length <= limit as u64 {
            return Ok(());
        }
        let message = format!(
            "The body is longer than {limit} bytes. Send less, or have the operator raise REPO_READER_LIMIT_REQUEST_BYTES."
        );
        Err(Refusal::new(413, "limit_exceeded", message))
    }

    fn with_headers(&self, head: &Head, mut response: Response) -> Response {
        response.headers.extend(self.policy.response_headers(head));
        if head.method == "HEAD" {
            response.body.clear();
        }
        if response.status == 401 { response.with("www-authenticate", "Bearer") } else { response }
    }
}

/// The response to any request while a setting is wrong, so that no [`Router`] can be made.
pub fn misconfigured(problem: &str) -> Response {
    let refusal = Refusal::new(500, "unavailable", format!("The operator must correct a setting. {problem}"));
    let mut response = Response::json(refusal.status, refusal.to_json());
    response.headers.extend(protective_headers());
    response
}

/// Entries that failed are part of a good answer; only a refusal is an HTTP error.
fn status_of(answer: &Answer) -> u16 {
    match answer.code.as_deref().unwrap_or_default() {
        _ if answer.outcome != Outcome::Refused => 200,
        "unauthorized" => 401,
        "excluded" => 403,
        "project_not_found" | "not_found" | "ref_not_found" => 404,
        "limit_exceeded" | "too_large" => 413,
        "rate_limited" => 429,
        "unavailable" | "unreadable" | "deferred" => 503,
        _ => 400,
    }
}

fn takes_body(path: &str) -> bool {
    path == MCP_PATH || path.starts_with(TOOLS_PATH)
}

fn no_route(path: &str) -> Refusal {
    if takes_body(path) {
        return Refusal::new(405, "invalid_request", "This route takes only POST.");
    }
    if matches!(path, "/healthz" | "/openapi.json") {
        return Refusal::new(405, "invalid_request", "This route takes only GET.");
    }
    let routes = "POST /v1/tools/{name}, POST /mcp, GET /openapi.json and GET /healthz";
    Refusal::new(404, "invalid_request", format!("There is no route {}. The routes are {routes}.", quoted(path)))
}

fn preflight() -> Response {
    Response::empty(204)
        .with("access-control-allow-methods", "GET, POST")
        .with("access-control-allow-headers", CROSS_ORIGIN_HEADERS)
        .with("access-control-max-age", "600")
}
