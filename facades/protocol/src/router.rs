//! Which request goes where.

use crate::guard::protective_headers;
use crate::mcp::{Endpoint, RpcError};
use crate::message::quoted;
use crate::openapi::{self, TOOLS_PATH};
use crate::plan::Pass;
use crate::{Answer, Call, Catalog, Credentials, Head, Outcome, Plan, Policy, Refusal, Response};

const MCP_PATH: &str = "/mcp";
const CROSS_ORIGIN_HEADERS: &str =
    "authorization, content-type, x-forge-token, mcp-protocol-version, mcp-method, mcp-name, mcp-session-id";

/// The routes of one deployment. It keeps nothing from one request to the next.
pub struct Router {
    policy: Policy,
    catalog: Catalog,
}

/// What a request's head decides.
enum Admission {
    Respond(Response),
    ReadBody(Credentials),
}

impl Router {
    /// Serves these tools under these rules.
    pub fn new(policy: Policy, catalog: Catalog) -> Self {
        Self { policy, catalog }
    }

    /// The operator's rules.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Runs the guards, and answers the routes that take no body. If this gives no response, read
    /// the body, but stop once it is longer than [`Policy::body_limit`].
    pub fn admit(&self, head: &Head) -> Option<Response> {
        match self.check(head) {
            Ok(Admission::ReadBody(_)) => None,
            Ok(Admission::Respond(response)) => Some(self.with_headers(head, response)),
            Err(refusal) => Some(self.refuse(head, &refusal)),
        }
    }

    /// What a request asks the server to do. With no `head`, `body` is a line of MCP on standard
    /// streams, which may be cut once it is longer than [`Policy::line_limit`].
    pub fn plan(&self, head: Option<&Head>, body: &[u8]) -> Plan {
        let mut pass = Pass::with(Vec::new());
        self.serve(head, body, &mut pass);
        pass.plan
    }

    /// The response to the same request, given an answer for each of the plan's calls, or none for
    /// one that was cancelled. On standard streams send only its body, unless that is empty.
    pub fn respond(&self, head: Option<&Head>, body: &[u8], answers: Vec<Option<Answer>>) -> Response {
        self.serve(head, body, &mut Pass::with(answers))
    }

    fn serve(&self, head: Option<&Head>, body: &[u8], pass: &mut Pass) -> Response {
        let Some(head) = head else { return self.serve_line(body, pass) };
        // The guards run again, so that nothing has to be kept since `admit`.
        let response = match self.check(head).and_then(|admission| self.check_length(body.len()).map(|()| admission)) {
            Err(refusal) => return self.refuse(head, &refusal),
            Ok(Admission::Respond(response)) => response,
            Ok(Admission::ReadBody(credentials)) => match head.bare_path().strip_prefix(TOOLS_PATH) {
                None => Endpoint { catalog: &self.catalog, head: Some(head), credentials, pass }.respond(body),
                Some(tool) => {
                    match pass.call(Call { tool: tool.into(), arguments: body.into(), credentials, id: None }) {
                        Some(answer) => Response::typed(status_of(&answer), &answer.media_type, answer.text),
                        None => Response::empty(202),
                    }
                }
            },
        };
        self.with_headers(head, response)
    }

    /// A client on standard streams started the server, so it has the operator's rights.
    fn serve_line(&self, line: &[u8], pass: &mut Pass) -> Response {
        let limit = self.policy.line_limit();
        if line.len() > limit {
            let message = format!("The message is longer than {limit} bytes. Send less at once.");
            return Response::json(413, RpcError::invalid_request(&message).to_json(None));
        }
        if line.trim_ascii().is_empty() {
            return Response::empty(202);
        }
        Endpoint { catalog: &self.catalog, head: None, credentials: Credentials::Operator, pass }.respond(line)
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
        match (method, path.strip_prefix(TOOLS_PATH)) {
            ("GET" | "HEAD", _) if path == "/openapi.json" => {
                let document = openapi::document(&self.catalog, &self.policy);
                return Ok(Admission::Respond(Response::json(200, document.to_string())));
            }
            ("POST", _) if path == MCP_PATH => {}
            ("POST", Some(tool)) => {
                self.catalog.check_tool(tool).map_err(|message| Refusal::new(404, "invalid_request", message))?;
            }
            _ => return Err(no_route(path)),
        }
        let length = head.header("content-length").and_then(|length| length.parse::<u64>().ok()).unwrap_or(0);
        self.check_length(length.try_into().unwrap_or(usize::MAX))?;
        Ok(Admission::ReadBody(credentials))
    }

    fn check_length(&self, length: usize) -> Result<(), Refusal> {
        let limit = self.policy.body_limit();
        if length <= limit {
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
