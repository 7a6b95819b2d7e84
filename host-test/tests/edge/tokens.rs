//! Whose token reads what, on the edge and in the native server alike.

use std::net::SocketAddr;

use repo_reader_host_test::edge::EdgeHost;
use repo_reader_host_test::served::{HttpClient, READ, Server, StdioClient, mcp_command};
use serde_json::json;
use tempfile::TempDir;

use crate::{AS_OPERATOR, Forge, POST_READ};

pub fn the_deployments_token_serves_only_those_entitled(forge: &Forge) {
    let bob = forge.gitea.add_user("bob");
    let (as_alice, as_bob) = (("x-forge-token", &*forge.alice.read_token), ("x-forge-token", &*bob.read_token));
    let with = |variable| [forge.variables(), vec![variable]].concat();
    let check_strangers = |address| {
        assert_eq!(read(address, &[as_alice]), 200);
        assert_eq!(read(address, &[as_bob]), 404);
        assert_eq!(read(address, &[("x-forge-token", "made-up")]), 401);
        assert_eq!(read(address, &[]), 401);
    };

    let host = EdgeHost::start(&forge.variables());
    assert_eq!(read(host.address, &[AS_OPERATOR]), 200);
    assert_eq!(read(host.address, &[AS_OPERATOR, as_bob]), 404);
    assert_eq!(read(host.address, &[("authorization", "Bearer guess")]), 401);
    check_strangers(host.address);
    let refusal = HttpClient::connect(host.address).request(POST_READ, &[], &arguments()).body;
    assert!(refusal.contains("X-Forge-Token") && refusal.contains("REPO_READER_PUBLIC_PROJECTS"), "{refusal}");

    for (variable, status) in [
        (("REPO_READER_PUBLIC_PROJECTS", "alice/sample"), 200),
        (("REPO_READER_PUBLIC_PROJECTS", "alice/other"), 401),
        (("REPO_READER_ACCESS_TOKEN", ""), 401),
    ] {
        let host = EdgeHost::start(&with(variable));
        assert_eq!(read(host.address, &[("authorization", "Bearer ")][..usize::from(variable.1.is_empty())]), status);
    }

    let closed = EdgeHost::start(&with(("REPO_READER_REQUIRE_ACCESS_TOKEN", "true")));
    assert_eq!(read(closed.address, &[as_alice]), 401);
    assert_eq!(read(closed.address, &[as_alice, AS_OPERATOR]), 200);

    // One process serves every caller here, so alice's read comes first and must leave nothing behind.
    let root = TempDir::new().unwrap();
    let (_server, address) = Server::start_http(mcp_command(&[&root]).envs(with(("REPO_READER_ACCESS_TOKEN", ""))));
    check_strangers(address);
    let (_server, address) = Server::start_http(mcp_command(&[&root]).envs(forge.variables()));
    assert_eq!(read(address, &[AS_OPERATOR]), 200);
    assert_eq!(read(address, &[AS_OPERATOR, as_bob]), 404);
}

fn arguments() -> String {
    json!({ "project_path": "alice/sample", "files": ["README.md"] }).to_string()
}

/// The status of a read of alice's private file. MCP must give or withhold it likewise.
fn read(address: SocketAddr, headers: &[(&str, &str)]) -> u16 {
    let plain = HttpClient::connect(address).request(POST_READ, headers, &arguments());
    let mcp =
        HttpClient::connect(address).request("POST /mcp", headers, &StdioClient::call_message(1, READ, &arguments()));
    for reply in [&plain, &mcp] {
        assert_eq!(reply.body.contains("# Sample"), plain.status == 200, "{reply:?}");
    }
    plain.status
}
