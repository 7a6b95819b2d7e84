//! What every server must do on the shared routes.

use std::net::SocketAddr;

use anyhow::ensure;
use serde_json::json;

use super::{HttpClient, READ, Reply, StdioClient};
use crate::conformance::{self, Case};

/// Start the server with this in `REPO_READER_ALLOWED_ORIGINS`.
pub const ALLOWED_ORIGIN: &str = "https://app.example.test";

const POST_READ: &str = "POST /v1/tools/read_repository_files";

/// A server that holds the conformance table's repositories.
pub struct Routes<'a> {
    pub address: SocketAddr,
    /// Headers that let a caller read them.
    pub credentials: &'a [(&'a str, &'a str)],
    /// The server's name for `sample`.
    pub project: &'a str,
}

impl Routes<'_> {
    pub fn check_table(&self, cases: &[Case]) {
        conformance::check(cases, |case| {
            let reply = self.request(&format!("POST /v1/tools/{}", case.tool), &[], &case.arguments);
            let status = match case.refusal_code() {
                Some("invalid_request") => 400..=400,
                Some("project_not_found") => 404..=404,
                Some("limit_exceeded") => 413..=413,
                _ if case.outcome == "refused" => 400..=413,
                _ => 200..=200,
            };
            ensure!(status.contains(&reply.status), "{reply:?}");
            Ok(reply.body)
        });
    }

    /// Ends with a good call, to show that the server is still answering.
    pub fn check_protocol(&self) {
        self.check_descriptions();
        self.check_origins();
        self.check_refusals();
        self.check_mcp_frames();
        self.check_mcp_batches();
        self.check_media_types();
    }

    /// Also checks the headers that every response must have.
    fn request(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let reply = HttpClient::connect(self.address).request(line, &[self.credentials, headers].concat(), body);
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"), "{reply:?}");
        assert_eq!(reply.header("cache-control"), Some("private, no-store"), "{reply:?}");
        reply
    }

    fn arguments(&self, format: &str) -> String {
        json!({ "project_path": self.project, "files": ["README.md"], "format": format }).to_string()
    }

    fn check_media_types(&self) {
        let types = ["application/json", "application/xml; charset=utf-8", "text/plain; charset=utf-8"];
        for (format, media_type) in ["json", "xml", "text"].into_iter().zip(types) {
            let reply = self.request(POST_READ, &[], &self.arguments(format));
            assert_eq!((reply.status, reply.header("content-type")), (200, Some(media_type)), "{reply:?}");
            assert!(reply.body.contains("# Sample"), "{reply:?}");
        }
    }

    fn check_descriptions(&self) {
        let health = HttpClient::connect(self.address).request("GET /healthz?probe=1", &[("host", "pod.test")], "");
        assert_eq!((health.status, health.json()), (200, json!({ "status": "ok" })));

        let openapi = self.request("GET /openapi.json", &[], "").json();
        let listed = self.request("POST /mcp", &[], r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#).json();
        let tools = listed["result"]["tools"].as_array().unwrap();
        assert_eq!(tools[0]["name"], READ);
        for tool in tools {
            let operation = &openapi["paths"][format!("/v1/tools/{}", tool["name"].as_str().unwrap())]["post"];
            assert_eq!(operation["requestBody"]["content"]["application/json"]["schema"], tool["inputSchema"]);
            assert!(operation["responses"]["200"]["content"]["application/json"]["schema"]["properties"].is_object());
        }
    }

    fn check_origins(&self) {
        let from = |origin| self.request(POST_READ, &[("origin", origin)], &self.arguments("json"));
        for origin in
            ["https://other.example.test", "null", "https://app.example.test.other.test", "http://localhost:1"]
        {
            let reply = from(origin);
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (403, None), "{origin}");
            assert!(reply.body.contains("REPO_READER_ALLOWED_ORIGINS"));
        }
        let reply = from(ALLOWED_ORIGIN);
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (200, Some(ALLOWED_ORIGIN)));

        let rebound = [("host", "rebound.test"), ("origin", "http://rebound.test")];
        assert_eq!(self.request(POST_READ, &rebound, &self.arguments("json")).status, 403);

        // A browser sends no credentials with a preflight.
        let preflight = HttpClient::connect(self.address).request("OPTIONS /mcp", &[("origin", ALLOWED_ORIGIN)], "");
        assert_eq!(preflight.status, 204);
        assert!(preflight.header("access-control-allow-headers").unwrap().contains("x-forge-token"));
    }

    fn check_refusals(&self) {
        let refusal = |line, headers: &[_], body: &str| {
            let reply = self.request(line, headers, body);
            format!("{} {}", reply.status, reply.json()["error"]["code"])
        };
        assert_eq!(refusal("GET /", &[], ""), r#"404 "invalid_request""#);
        assert_eq!(refusal("POST /v1/tools/write_file", &[], "{}"), r#"404 "invalid_request""#);
        assert_eq!(refusal("GET /v1/tools/read_repository_files", &[], ""), r#"405 "invalid_request""#);
        assert_eq!(refusal(POST_READ, &[], "{"), r#"400 "invalid_request""#);
        assert_eq!(refusal(POST_READ, &[("origin", ALLOWED_ORIGIN); 2], "{}"), r#"400 "invalid_request""#);
        let missing = json!({ "project_path": format!("{}-missing", self.project), "files": ["a"] }).to_string();
        assert_eq!(refusal(POST_READ, &[], &missing), r#"404 "project_not_found""#);
        assert_eq!(self.request("DELETE /mcp", &[], "").header("allow"), Some("POST"));

        // Neither body is ever finished, so only a refusal can end the wait.
        assert_eq!(refusal(POST_READ, &[("content-length", "9000000000")], ""), r#"413 "limit_exceeded""#);
        let unfinished = format!("{:x}\r\n{}", 1 << 30, " ".repeat((1 << 20) + (64 << 10) + 1));
        assert_eq!(refusal(POST_READ, &[("transfer-encoding", "chunked")], &unfinished), r#"413 "limit_exceeded""#);
        assert_eq!(refusal("POST /mcp", &[("transfer-encoding", "chunked")], &unfinished), "413 -32600");

        HttpClient::connect(self.address).send(
            POST_READ,
            &[self.credentials, &[("content-length", "99")]].concat(),
            "{",
        );
    }

    fn check_mcp_batches(&self) {
        let (notification, ping) =
            (r#"{"jsonrpc":"2.0","method":"other"}"#, r#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#);
        let [xml, text] =
            [(1, "xml"), (3, "text")].map(|(id, format)| StdioClient::call_message(id, READ, &self.arguments(format)));
        let batch = format!("[{xml},{notification},{ping},7,{text}]");
        let replies = self.request("POST /mcp", &[], &batch).json();
        let alone = [&*xml, ping, "7", &text].map(|message| self.request("POST /mcp", &[], message).json());
        assert_eq!(replies, json!(alone));
        assert_eq!(self.request("POST /mcp", &[], &format!("[{notification}]")).status, 202);
        let too_long = format!("[{}]", [ping; 33].join(","));
        for (version, body) in [("2025-06-18", &batch), ("2025-03-26", &too_long)] {
            let reply = self.request("POST /mcp", &[("mcp-protocol-version", version)], body);
            assert_eq!((reply.status, &reply.json()["error"]["code"]), (400, &json!(-32600)));
        }
    }

    fn check_mcp_frames(&self) {
        let post = |body: &str| self.request("POST /mcp", &[], body);
        for (frame, status, code) in [
            (r#"{"jsonrpc":"2.0","#, 400, -32700),
            ("[]", 400, -32600),
            (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, 400, -32600),
            (r#"{"id":1,"method":"ping"}"#, 400, -32600),
            (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}"#, 400, -32602),
            (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"rm"}}"#, 200, -32602),
            (r#"{"jsonrpc":"2.0","id":1,"method":"prompts/list"}"#, 200, -32601),
        ] {
            let reply = post(frame);
            assert_eq!((reply.status, &reply.json()["error"]["code"]), (status, &json!(code)), "{frame}");
        }
        assert_eq!(post(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#).status, 202);
        for (asked, given) in [("2024-11-05", "2024-11-05"), ("1999-01-01", "2025-11-25")] {
            let reply = post(&StdioClient::HANDSHAKE.replace("2025-06-18", asked));
            assert_eq!(reply.json()["result"]["protocolVersion"], given);
        }
        let answer_to = |arguments| post(&StdioClient::call_message(7, READ, arguments)).json()["result"].take();
        assert_eq!(answer_to("null"), answer_to("{}"));
        // The core sees the caller's own bytes, even those that no JSON value could hold.
        let huge_number = self.arguments("json").replace(r#""README.md""#, r#"{"path":"README.md","line_end":1e400}"#);
        for arguments in [huge_number, "[".repeat(300) + &"]".repeat(300)] {
            let result = post(&StdioClient::call_message(7, READ, &arguments)).json();
            assert_eq!(result["result"]["content"][0]["text"], self.request(POST_READ, &[], &arguments).body);
        }
    }
}
