//! Calls that are under way. A forge that keeps silent holds one for as long as a test likes.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use repo_reader_host_test::served::{HttpClient, READ, Server, StdioClient, mcp_command};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{READ_A, content, directory};

const READ_REMOTE: &str = r#"{"project_path":"group/slow","files":["a.txt"]}"#;
const POST_READ: &str = "POST /v1/tools/read_repository_files";

struct SilentForge {
    listener: TcpListener,
    root: TempDir,
}

impl SilentForge {
    fn start() -> Self {
        Self { listener: TcpListener::bind("127.0.0.1:0").unwrap(), root: directory() }
    }

    fn command(&self) -> Command {
        let mut command = mcp_command(&[&self.root]);
        command.arg(format!("--gitea=http://{}", self.listener.local_addr().unwrap())).arg("--limit-seconds=600");
        command
    }

    /// Returns once a call is waiting for the forge.
    fn hold(&self) -> TcpStream {
        self.listener.accept().unwrap().0
    }

    /// Tells the held call, and any request after it, that there is no such project.
    fn release(&self, held: TcpStream) {
        let listener = self.listener.try_clone().unwrap();
        thread::spawn(move || {
            for mut stream in [held].into_iter().chain(listener.incoming().flatten()) {
                let _ = stream.read(&mut [0; 4096]);
                let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
            }
        });
    }
}

#[test]
fn slow_calls_hold_up_no_other_and_can_be_cancelled() {
    let forge = SilentForge::start();
    let mut client = StdioClient::start(&mut forge.command());
    let slow = [(); 3].map(|()| (client.begin_call(READ, READ_REMOTE), forge.hold()));
    assert_eq!(content(&client.call(READ, READ_A)), "alpha\n");
    for (id, _held) in &slow {
        let notice = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
        client.send(notice.to_string());
        client.server.log_until("outcome=cancelled");
    }
    assert_eq!(content(&client.call(READ, READ_A)), "alpha\n");
    assert_eq!(client.finish(), [] as [Value; 0]);
}

#[test]
fn sigterm_lets_a_stdio_call_finish() {
    let forge = SilentForge::start();
    let mut client = StdioClient::start(&mut forge.command());
    let (id, held) = (client.begin_call(READ, READ_REMOTE), forge.hold());
    client.server.terminate();
    client.server.log_until("stopping");
    forge.release(held);
    let answer = client.receive();
    assert!(answer["id"] == id && answer.to_string().contains("project_not_found"), "{answer}");
    assert!(client.server.exit_status().success());
}

#[test]
fn sigterm_lets_an_http_call_finish() {
    let forge = SilentForge::start();
    let (mut server, address) = Server::start_http(&mut forge.command());
    let (mut caller, _idle) = (HttpClient::connect(address), HttpClient::connect(address));
    caller.send("POST /mcp", &[], &StdioClient::call_message(1, READ, READ_REMOTE));
    let held = forge.hold();
    server.terminate();
    server.log_until("stopping");
    forge.release(held);
    assert!(caller.receive().body.contains("project_not_found"));
    assert!(server.exit_status().success());
}

#[test]
fn calls_in_flight_are_capped_and_a_vanished_client_frees_its_place() {
    for (line, body) in [(POST_READ, READ_REMOTE), ("POST /mcp", &StdioClient::call_message(1, READ, READ_REMOTE))] {
        // A call opens several connections, so a used forge could hold one that an earlier call left.
        let forge = SilentForge::start();
        let (server, address) = Server::start_http(forge.command().arg("--limit-calls=1"));
        let request = |line, body| HttpClient::connect(address).request(line, &[], body);
        let mut caller = HttpClient::connect(address);
        caller.send(line, &[], body);
        let _held = forge.hold();
        let refused = request(POST_READ, READ_A);
        assert_eq!((refused.status, refused.header("retry-after")), (429, Some("1")));
        assert_eq!(request("GET /healthz", "").status, 200);

        drop(caller);
        server.log_until("outcome=cancelled");
        assert_eq!(content(&request(POST_READ, READ_A).body), "alpha\n");
    }
}

#[test]
fn a_notification_cancels_only_its_own_sessions_call() {
    let forge = SilentForge::start();
    let (server, address) = Server::start_http(&mut forge.command());
    let [mut first, mut second] = [(); 2].map(|()| {
        let mut caller = HttpClient::connect(address);
        let opened = caller.request("POST /mcp", &[], StdioClient::HANDSHAKE);
        let session = opened.header("mcp-session-id").unwrap().to_owned();
        caller.send("POST /mcp", &[("mcp-session-id", &session)], &StdioClient::call_message(1, READ, READ_REMOTE));
        (caller, session, forge.hold())
    });
    let notice = r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}"#;
    HttpClient::connect(address).request("POST /mcp", &[("mcp-session-id", &first.1)], notice);
    assert_eq!(first.0.receive().status, 202);
    server.log_until("outcome=cancelled");
    forge.release(second.2);
    assert!(second.0.receive().body.contains("project_not_found"));
}

#[test]
fn stdio_calls_past_the_limit_wait_their_turn_and_can_be_cancelled_meanwhile() {
    let forge = SilentForge::start();
    let mut client = StdioClient::start(forge.command().arg("--limit-calls=1"));
    let (slow, held) = (client.begin_call(READ, READ_REMOTE), forge.hold());
    let [dropped, waiting] = [(); 2].map(|()| client.begin_call(READ, READ_A));
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": dropped } });
    client.send(notice.to_string());
    client.send(r#"{"jsonrpc":"2.0","id":"ping","method":"ping"}"#);
    assert_eq!(client.receive()["id"], "ping");
    forge.release(held);
    assert_eq!(client.finish().iter().map(|answer| &answer["id"]).collect::<Vec<_>>(), [slow, waiting]);
}

#[test]
fn sigterm_refuses_the_stdio_calls_that_have_not_started() {
    let forge = SilentForge::start();
    let mut client = StdioClient::start(forge.command().arg("--limit-calls=1"));
    let (slow, held) = (client.begin_call(READ, READ_REMOTE), forge.hold());
    let waiting = client.begin_call(READ, READ_A);
    client.send(r#"{"jsonrpc":"2.0","id":"ping","method":"ping"}"#);
    assert_eq!(client.receive()["id"], "ping");
    client.server.terminate();
    let refusal = client.receive();
    assert!(refusal["id"] == waiting && refusal.to_string().contains("is stopping"), "{refusal}");
    forge.release(held);
    assert_eq!(client.receive()["id"], slow);
}

#[test]
fn output_that_cannot_be_written_ends_the_server_without_waiting_for_its_calls() {
    let (forge, (requests, mut input)) = (SilentForge::start(), std::io::pipe().unwrap());
    let mut server = Server::start(forge.command().stdin(requests).stdout(std::fs::File::create("/dev/full").unwrap()));
    writeln!(input, "{}", StdioClient::call_message(1, READ, READ_REMOTE)).unwrap();
    let _held = forge.hold();
    writeln!(input, "{}", StdioClient::call_message(2, READ, READ_A)).unwrap();
    assert_eq!(server.exit_status().code(), Some(2));
    server.log_until("writing to standard output");
}
