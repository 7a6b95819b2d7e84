//! The roots that a client offers to a server with no project around it.

use std::fs;
use std::path::Path;
use std::process::Command;

use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::{READ, StdioClient, mcp_command};
use serde_json::json;

use crate::{READ_A, content, directory};

fn started_in(directory: &Path, home: &Path) -> Command {
    let mut command = mcp_command(&[] as &[&Path]);
    command.current_dir(directory).env("HOME", home);
    command
}

fn with_roots(command: &mut Command) -> StdioClient {
    StdioClient::start_with(
        command,
        &StdioClient::HANDSHAKE.replace(r#""capabilities":{}"#, r#""capabilities":{"roots":{}}"#),
    )
}

/// Says that the roots have changed, and answers a read of `a.txt` under these.
fn read_under(client: &mut StdioClient, uris: &[String]) -> String {
    client.send(r#"{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}"#);
    client.begin_call(READ, READ_A);
    let asked = client.receive();
    assert_eq!(asked["method"], "roots/list", "{asked}");
    let roots: Vec<_> = uris.iter().map(|uri| json!({ "uri": uri })).collect();
    client.send(json!({ "jsonrpc": "2.0", "id": asked["id"], "result": { "roots": roots } }).to_string());
    client.receive()["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn the_clients_roots_are_served_and_followed_but_never_the_home_directory() {
    let (home, other) = (directory(), directory());
    let project = home.path().join("my project");
    fs::create_dir(&project).and_then(|()| fs::write(project.join("a.txt"), "beta\n")).unwrap();
    std::os::unix::fs::symlink(home.path(), other.path().join("home")).unwrap();
    let uri = |path: &Path| format!("file://{}", path.display()).replace(' ', "%20");
    for start in [Path::new("/"), home.path()] {
        let mut client = with_roots(&mut started_in(start, home.path()));
        assert_eq!(content(&read_under(&mut client, &[uri(Path::new("/absent")), uri(&project)])), "beta\n");
        assert_eq!(content(&client.call(READ, READ_A)), "beta\n");
        assert_eq!(content(&read_under(&mut client, &[uri(other.path())])), "alpha\n");
        let barred = [Path::new("/"), home.path(), &project.join(".."), &other.path().join("home")].map(uri);
        assert!(read_under(&mut client, &barred).contains("project_not_found"));
    }
}

#[test]
fn a_client_is_not_asked_in_a_repository_or_if_it_offers_no_roots() {
    let (home, plain, repository) = (directory(), directory(), Repository::init(&[]));
    repository.write("a.txt", "beta\n");
    assert_eq!(content(&with_roots(&mut started_in(&repository.path, home.path())).call(READ, READ_A)), "beta\n");
    assert_eq!(content(&StdioClient::start(&mut started_in(plain.path(), home.path())).call(READ, READ_A)), "alpha\n");
    assert!(StdioClient::start(&mut started_in(home.path(), home.path())).call(READ, READ_A).contains("--root"));
}
