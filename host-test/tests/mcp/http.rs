//! The server over HTTP.

use repo_reader_host_test::conformance::{Need, Product, Repositories};
use repo_reader_host_test::served::routes::{ALLOWED_ORIGIN, Routes};
use repo_reader_host_test::served::{HttpClient, READ, Server, StdioClient, mcp_command};

use crate::{READ_A, directory};

#[test]
fn the_shared_routes_hold() {
    let repositories = Repositories::build();
    let mut command = mcp_command(&repositories.paths());
    let (_server, address) = Server::start_http(command.args(["--allowed-origins", ALLOWED_ORIGIN]));
    assert!(address.ip().is_loopback());
    let routes = Routes { address, credentials: &[], project: "sample" };
    routes.check_protocol();
    routes.check_table(&Product::local().with(&[Need::RawArguments]).cases());
}

#[test]
fn only_loopback_and_listed_hosts_are_served() {
    let root = directory();
    let (_server, address) = Server::start_http(mcp_command(&[&root]).args(["--allowed-hosts", "Reader.test"]));
    let status = |host| HttpClient::connect(address).request("GET /openapi.json", &[("host", host)], "").status;
    assert_eq!(["localhost:1", "[::1]:1", "127.0.0.1", "reader.test:443"].map(status), [200; 4]);
    assert_eq!(
        ["other.test", "localhost.other.test", "127.0.0.1.other.test", "localhost:1@other.test"].map(status),
        [403; 4]
    );
}

#[test]
fn an_access_token_guards_everything_but_health() {
    let root = directory();
    let (server, address) = Server::start_http(mcp_command(&[&root]).env("REPO_READER_ACCESS_TOKEN", "open-sesame"));
    let call = StdioClient::call_message(1, READ, READ_A);
    let request = |line, header, body: &str| HttpClient::connect(address).request(line, &[header], body);
    for (line, body) in
        [("GET /openapi.json", ""), ("POST /mcp", &call), ("POST /v1/tools/read_repository_files", READ_A)]
    {
        for wrong in ["", "open-sesame", "Bearer open-sesam", "Bearer open-sesame!", "Basic open-sesame"] {
            let reply = request(line, ("authorization", wrong), body);
            assert_eq!((reply.status, reply.header("www-authenticate")), (401, Some("Bearer")), "{line} {wrong}");
        }
        assert_eq!(request(line, ("x-forge-token", "open-sesame"), body).status, 401);
        assert_eq!(request(line, ("authorization", "bearer open-sesame"), body).status, 200);
    }
    assert_eq!(request("GET /healthz", ("accept", "*/*"), "").status, 200);
    server.terminate();
    assert!(!server.log_until("stopping").concat().contains("sesam"));
}

#[test]
fn a_bad_handshake_or_version_gets_a_json_rpc_error() {
    let root = directory();
    let (_server, address) = Server::start_http(&mut mcp_command(&[&root]));
    for (method, version, code) in [("initialize", "2025-06-18", -32602), ("tools/list", "1999-01-01", -32022)] {
        let body = format!(r#"{{"jsonrpc":"2.0","id":7,"method":"{method}"}}"#);
        let reply = HttpClient::connect(address).request("POST /mcp", &[("mcp-protocol-version", version)], &body);
        let message: serde_json::Value = serde_json::from_str(&reply.body).unwrap();
        assert_eq!((reply.status, &message["id"], &message["error"]["code"]), (400, &7.into(), &code.into()));
    }
}
