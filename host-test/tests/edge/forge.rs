//! Reading through the component.

use std::net::SocketAddr;

use repo_reader_host_test::conformance::{Need, Product};
use repo_reader_host_test::edge::{EdgeHost, MEMORY_CAP};
use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::HttpClient;
use repo_reader_host_test::served::official::Plan;
use repo_reader_host_test::served::routes::Routes;
use serde_json::json;

use crate::{AS_OPERATOR, Forge, POST_READ};

pub fn the_table_passes(forge: &Forge) {
    let host = EdgeHost::start(&forge.variables());
    check_server(host.address);
}

/// Each file of that repository is in another language. The table has the keys of TOML.
pub fn every_language_is_carried(forge: &Forge) {
    let host = EdgeHost::start(&forge.variables());
    let (route, request) = ("POST /v1/tools/outline_repository", r#"{"project_path":"alice/languages"}"#);
    let answer = HttpClient::connect(host.address).request(route, &[AS_OPERATOR], request).json();
    let names = Vec::from_iter(answer["files"].as_array().unwrap().iter().map(|file| &file["symbols"][0]["symbol"]));
    assert_eq!(names, ["f"; 15], "{answer}");
}

/// The routes, the table and the official client, against any host of the component.
pub fn check_server(address: SocketAddr) {
    let routes = Routes { address, credentials: &[AS_OPERATOR], project: "alice/sample" };
    routes.check_protocol();
    routes.check_table(&Product::forge("alice").with(&[Need::RawArguments]).cases());
    let plan = Plan {
        url: Some(format!("http://{address}/mcp")),
        headers: [(AS_OPERATOR.0.to_owned(), AS_OPERATOR.1.to_owned())].into(),
        project: "alice/sample".to_owned(),
        instructions: "owner/repo".to_owned(),
        ..Plan::default()
    };
    plan.run();
}

pub fn a_100_mb_file_is_read_under_the_memory_cap(forge: &Forge) {
    let repository = Repository::init(&[]);
    let filler = format!("{}\n", "x".repeat(99)).repeat(500_000);
    repository.write("large.txt", [&filler, "the middle\n", &filler].concat()).commit();
    forge.gitea.push(&forge.alice, "large", &repository.path);

    let host = EdgeHost::start(&forge.variables());
    let window = json!({ "path": "large.txt", "line_start": 500_001, "max_lines": 1 });
    let request = json!({ "project_path": "alice/large", "files": [window] }).to_string();
    let answer = HttpClient::connect(host.address).request(POST_READ, &[AS_OPERATOR], &request).json();
    let file = &answer["repository_files"][0];
    assert_eq!(file["content"], "the middle\n", "{answer}");
    assert_eq!(file["metadata"]["total_lines"], 1_000_001);
    assert_eq!(file["metadata"]["size_bytes"], 100_000_011);
    assert!(host.peak_memory() <= MEMORY_CAP);
    println!("100 MB read in {} KiB of memory", host.peak_memory() >> 10);
}
