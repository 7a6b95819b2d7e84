//! The server on standard streams.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::{READ, Server, StdioClient, mcp_command};
use serde_json::{Value, json};

use crate::{READ_A, content, directory};

#[test]
fn bad_frames_are_answered_and_the_server_goes_on() {
    let root = directory();
    let mut client = StdioClient::start(&mut mcp_command(&[&root]));
    let oversized = vec![b'x'; 10 << 20];
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2999-01-01", "io.modelcontextprotocol/clientCapabilities": {} });
    let from_the_future =
        json!({ "jsonrpc": "2.0", "id": -5, "method": "tools/call", "params": { "name": READ, "_meta": meta } })
            .to_string();
    let frames: [(&[u8], i32, Value); 11] = [
        (b"{\"jsonrpc\":", -32700, Value::Null),
        (b"\xff\xfe", -32700, Value::Null),
        (b"42", -32600, Value::Null),
        (b"[]", -32600, Value::Null),
        (&oversized, -32600, Value::Null),
        (br#"{"id":"x","method":"ping"}"#, -32600, json!("x")),
        (br#"{"jsonrpc":"2.0","id":-1,"method":"tools/call","params":[1]}"#, -32602, json!(-1)),
        (br#"{"jsonrpc":"2.0","id":-2,"method":"tools/call","params":{"name":"rm"}}"#, -32602, json!(-2)),
        (br#"{"jsonrpc":"2.0","id":-3,"method":"files/delete"}"#, -32601, json!(-3)),
        (br#"{"jsonrpc":"2.0","id":-4,"method":"initialize"}"#, -32602, json!(-4)),
        (from_the_future.as_bytes(), -32022, json!(-5)),
    ];
    for (frame, code, id) in frames {
        client.send(frame);
        let reply = client.receive();
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{reply}");
        assert_eq!(content(&client.call(READ, READ_A)), "alpha\n");
    }
    for unanswered in ["", "\r", r#"{"jsonrpc":"2.0","method":"other"}"#, r#"{"jsonrpc":"2.0","id":9,"result":{}}"#] {
        client.send(unanswered);
    }
    assert_eq!(client.finish(), [] as [Value; 0]);
}

#[test]
fn a_batch_is_answered_on_one_line() {
    let root = directory();
    let mut client = StdioClient::start(mcp_command(&[&root]).arg("--limit-calls=1"));
    client.send(format!("[{}]", [1, 2].map(|id| StdioClient::call_message(id, READ, READ_A)).join(",")));
    let replies = client.receive();
    assert_eq!([&replies[0]["id"], &replies[1]["id"]], [1, 2]);
    assert_eq!(content(replies[1]["result"]["content"][0]["text"].as_str().unwrap()), "alpha\n");
}

#[test]
fn oversized_arguments_get_the_tools_own_refusal() {
    let root = directory();
    let mut client = StdioClient::start(&mut mcp_command(&[&root]));
    let answer = client.call(READ, &json!({ "files": ["a".repeat(2 << 20)] }).to_string());
    assert!(answer.contains("limit_exceeded") && answer.contains("1048576"), "{answer}");
}

#[test]
fn a_trapped_call_is_refused_alone() {
    let root = directory();
    fs::write(root.path().join("wide.txt"), "x".repeat(8 << 20)).unwrap();
    let mut client = StdioClient::start(mcp_command(&[&root]).arg("--limit-memory-bytes=6000000"));
    let answer = client.call(READ, r#"{"files":["wide.txt"],"max_bytes":8000000}"#);
    assert!(answer.contains("memory limit"), "{answer:.300}");
    assert_eq!(content(&client.call(READ, READ_A)), "alpha\n");
}

#[test]
fn the_next_call_sees_edits_commits_and_a_gc() {
    let repository = Repository::init(&[]);
    let mut client = StdioClient::start(&mut mcp_command(&[&repository.path]));
    let mut read =
        |at: &str| content(&client.call(READ, &json!({ "files": [{ "path": "a.txt", "ref": at }] }).to_string()));
    for text in ["one\n", "two\n", "six\n"] {
        repository.write("a.txt", text);
        assert_eq!(read(":worktree"), text);
        repository.commit();
        assert_eq!(read("HEAD"), text);
        repository.git(&["gc", "--quiet", "--prune=now"]);
        assert_eq!(read("HEAD"), text);
    }
    assert_eq!(read("HEAD~2"), "one\n");
}

#[test]
fn the_log_says_what_was_read_and_no_more() {
    let root = directory();
    let mut client = StdioClient::start(mcp_command(&[&root]).arg("--log=trace"));
    let calls = [
        (READ, r#"{"files":["a.txt","b\n\u001b[2Jforged"]}"#),
        ("search_repository", r#"{"pattern":"alpha"}"#),
        (READ, r#"{"project_path":"https://me:secret@forge.test/a/b?token=secret","files":["last"]}"#),
    ];
    let log = calls.map(|(tool, arguments)| {
        client.call(tool, arguments);
        client.server.log_until(tool)
    });
    let log = log.concat();
    assert_eq!(log.len(), 3, "{log:#?}");
    let first = r#"read_repository_files path="a.txt" path="b\n\u{1b}[2Jforged" outcome=partial bytes="#;
    assert!(log[0].contains(first) && log[0].contains(" micros="), "{log:#?}");
    assert!(log[2].contains(r#"project="forge.test/a/b""#), "{log:#?}");
    assert!(!log.concat().contains("alpha") && !log.concat().contains("secret"), "{log:#?}");
}

/// Far more than fits in the pipes, from a client that writes everything first and never reads the log.
#[test]
fn a_client_that_reads_late_gets_every_answer() {
    let root = directory();
    let name = "n".repeat(200);
    fs::write(root.path().join(&name), "beta\n".repeat(500).replace("a\nb", "a b")).unwrap();
    let mut command = mcp_command(&[&root]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{}", StdioClient::HANDSHAKE).unwrap();
    for id in 1..=1000 {
        writeln!(input, "{}", StdioClient::call_message(id, READ, &json!({ "files": [name] }).to_string())).unwrap();
    }
    drop(input);
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.filter(|line| line.as_ref().unwrap().contains("beta")).count(), 1000);
    assert!(child.wait().unwrap().success());
}

#[test]
fn no_call_starts_while_the_client_has_much_left_to_read() {
    let root = directory();
    fs::write(root.path().join("wide.txt"), "x".repeat(1 << 20)).unwrap();
    let ((requests, mut input), (output, answers)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let server = Server::start(mcp_command(&[&root]).arg("--limit-calls=2").stdin(requests).stdout(answers));
    for id in 1..=30 {
        writeln!(input, "{}", StdioClient::call_message(id, READ, r#"{"files":["wide.txt"],"max_bytes":2000000}"#))
            .unwrap();
    }
    // A call counts until its answer is written. The wait gives a server that does not stop the time to show it.
    (0..2).for_each(|_| drop(server.log_until("outcome=served")));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(server.log_so_far().is_empty());
    assert_eq!(
        BufReader::new(output).lines().take(30).filter(|line| line.as_ref().unwrap().len() > 1 << 20).count(),
        30
    );
}

#[test]
fn input_may_be_a_file_without_a_last_newline_or_empty() {
    let root = directory();
    let requests = root.path().join("requests");
    fs::write(&requests, format!("{}\r\n{}", StdioClient::HANDSHAKE, StdioClient::call_message(1, READ, READ_A)))
        .unwrap();
    let output = mcp_command(&[&root]).stdin(File::open(requests).unwrap()).output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && answers.lines().nth(1).unwrap().contains("alpha"), "{answers}");

    let output = mcp_command(&[&root]).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
}

#[test]
fn the_server_ends_when_nobody_reads_its_answers() {
    let root = directory();
    let ((requests, mut input), (output, answers)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let mut server = Server::start(mcp_command(&[&root]).stdin(requests).stdout(answers));
    writeln!(input, "{}", StdioClient::HANDSHAKE).unwrap();
    BufReader::new(output).lines().next().unwrap().unwrap();
    writeln!(input, "{}", StdioClient::call_message(1, READ, READ_A)).unwrap();
    assert!(server.exit_status().success());
}

#[test]
fn bad_settings_stop_the_server_at_its_start() {
    let root = directory();
    for (name, value, complaint) in [
        ("REPO_READER_FORMAT", "yaml", "format"),
        ("REPO_READER_ALLOWED_ORIGINS", "*", "REPO_READER_ALLOWED_ORIGINS"),
        ("REPO_READER_ACCESS_TOKEN", "two words", "REPO_READER_ACCESS_TOKEN"),
        ("REPO_READER_HTTP", "eighty", "HOST:PORT"),
        ("REPO_READER_HTTP", "0.0.0.0:0", "REPO_READER_ACCESS_TOKEN"),
    ] {
        let mut server = Server::start(mcp_command(&[&root]).env(name, value).stdin(Stdio::null()));
        assert_eq!(server.exit_status().code(), Some(2), "{name}");
        assert!(!server.log_until(complaint).concat().contains("two words"));
    }
}

#[test]
fn streams_that_a_parent_left_non_blocking_work() {
    let root = directory();
    fs::write(root.path().join("wide.txt"), "x".repeat(2 << 20)).unwrap();
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let [input, output] = [(); 2].map(|()| std::os::fd::OwnedFd::from(theirs.try_clone().unwrap()));
    let _server = Server::start(mcp_command(&[&root]).stdin(input).stdout(output));
    drop(theirs);
    let mut answers = BufReader::new(ours.try_clone().unwrap()).lines();
    writeln!(ours, "{}", StdioClient::HANDSHAKE).unwrap();
    answers.next().unwrap().unwrap();
    writeln!(ours, "{}", StdioClient::call_message(1, READ, r#"{"files":["wide.txt"],"max_bytes":3000000}"#)).unwrap();
    assert!(answers.next().unwrap().unwrap().len() > 2 << 20);
}

#[test]
#[cfg(target_os = "linux")]
fn the_parser_is_loaded_only_when_a_call_needs_it() {
    let root = directory();
    fs::write(root.path().join("a.py"), "def f(): pass\n").unwrap();
    let mut client = StdioClient::start(&mut mcp_command(&[&root]));
    for (tool, arguments, loads) in [
        (READ, r#"{"project_path":".","files":["a.py"]}"#, false),
        ("search_repository", r#"{"project_path":".","pattern":"def"}"#, false),
        ("outline_repository", r#"{"project_path":"."}"#, true),
    ] {
        assert!(client.call(tool, arguments).contains("def f()"), "{tool}");
        assert_eq!(client.server.mappings().contains("memfd:parser"), loads, "{tool}");
    }
}
