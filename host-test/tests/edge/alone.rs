//! What needs no forge.

use std::fs;
use std::net::TcpListener;

use repo_reader_host_test::edge::{EdgeHost, component};
use repo_reader_host_test::served::HttpClient;
use repo_reader_host_test::served::official::check_conformance;

#[test]
fn it_is_small_and_asks_for_no_file_or_socket() {
    let size = fs::metadata(repo_reader_host_test::product("repo-reader-edge.wasm")).unwrap().len();
    assert!(size <= 50 << 20, "{size} bytes is more than wasmCloud takes");
    let kind = component().component_type();
    let allowed = ["wasi:http/", "wasi:io/", "wasi:clocks/", "wasi:cli/environment@"];
    for (name, _) in kind.imports(repo_reader::engine()) {
        assert!(allowed.iter().any(|prefix| name.starts_with(prefix)), "it imports {name}");
    }
}

#[test]
fn the_mcp_conformance_suite_passes() {
    // No scenario names a project, so nothing ever connects.
    let (_forge, url) = unused_forge();
    let host = EdgeHost::start(&[("REPO_READER_GITEA_URL", &url)]);
    check_conformance(&format!("http://{}/mcp", host.address));
}

#[test]
fn a_bad_setting_fails_the_health_check_by_name() {
    let (_forge, url) = unused_forge();
    for (name, value, complaint) in [
        ("REPO_READER_GITEA_URL", "", "REPO_READER_GITLAB_URL"),
        ("REPO_READER_GITEA_URL", "two words", "REPO_READER_GITEA_URL"),
        ("REPO_READER_MAX_BYTES", "plenty", "max-bytes"),
        ("REPO_READER_ACCESS_TOKEN", "two words", "REPO_READER_ACCESS_TOKEN"),
        ("REPO_READER_REQUIRE_ACCESS_TOKEN", "true", "REPO_READER_ACCESS_TOKEN"),
    ] {
        let host = EdgeHost::start(&[("REPO_READER_GITEA_URL", &url), (name, value)]);
        let reply = HttpClient::connect(host.address).request("GET /healthz", &[], "");
        assert!(
            reply.status == 500 && reply.body.contains(complaint) && !reply.body.contains("two words"),
            "{reply:?}"
        );
    }
}

fn unused_forge() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}
