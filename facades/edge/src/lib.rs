//! Serves the shared routes over wasi:http. Nothing is kept from one request to the next.

mod reader;
mod wire;

use reader::Reader;
use repo_reader_protocol::{Head, Refusal, Response, misconfigured};
use wasip2::http::types::{IncomingRequest, ResponseOutparam};

struct Edge;
wasip2::http::proxy::export!(Edge);

impl wasip2::exports::http::incoming_handler::Guest for Edge {
    fn handle(request: IncomingRequest, out: ResponseOutparam) {
        let response = respond(&request, &wire::head(&request)).unwrap_or_else(|problem| misconfigured(&problem));
        wire::send(&response, out);
    }
}

/// The error says which setting is wrong.
fn respond(request: &IncomingRequest, head: &Head) -> Result<Response, String> {
    let reader = Reader::new(wasip2::cli::environment::get_environment());
    let router = reader.router()?;
    if let Some(response) = router.admit(head) {
        return Ok(response);
    }
    let Some(body) = wire::body(request, router.policy().body_limit()) else {
        return Ok(router.refuse(head, &Refusal::broken_body()));
    };
    let calls = router.plan(Some(head), &body).calls;
    let answers = calls.iter().map(|call| reader.call(call).map(Some)).collect::<Result<_, _>>()?;
    Ok(router.respond(Some(head), &body, answers))
}
