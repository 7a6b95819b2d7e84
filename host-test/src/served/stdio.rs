//! An MCP client that can send anything.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use super::Server;
use super::process::{PATIENCE, lines_of};

pub struct StdioClient {
    pub server: Server,
    messages: Receiver<String>,
    last_id: u64,
}

impl StdioClient {
    /// Starts a server and shakes hands with it.
    pub fn start(command: &mut Command) -> Self {
        Self::start_with(command, Self::HANDSHAKE)
    }

    pub fn start_with(command: &mut Command, handshake: &str) -> Self {
        let mut server = Server::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let messages = lines_of(server.child.stdout.take().unwrap());
        let mut client = Self { server, messages, last_id: 0 };
        client.send(handshake);
        assert_eq!(client.receive()["result"]["protocolVersion"], "2025-06-18");
        client.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    /// An `initialize` request with the id 0.
    pub const HANDSHAKE: &str = concat!(
        r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","#,
        r#""capabilities":{},"clientInfo":{"name":"test","version":"0"}}}"#,
    );

    /// A `tools/call` request, with `arguments` spliced in as they are.
    pub fn call_message(id: u64, tool: &str, arguments: &str) -> String {
        let params = format!(r#"{{"name":{},"arguments":{arguments}}}"#, json!(tool));
        format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":{id}}}"#)
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        let input = self.server.child.stdin.as_mut().unwrap();
        input.write_all(&[line.as_ref(), b"\n"].concat()).expect("the server has ended");
    }

    pub fn receive(&self) -> Value {
        let line = self.messages.recv_timeout(PATIENCE);
        let line = line.unwrap_or_else(|cause| panic!("no answer ({cause}): {:#?}", self.server.log_so_far()));
        serde_json::from_str(&line).unwrap()
    }

    /// Sends a call without waiting, and gives its id.
    pub fn begin_call(&mut self, tool: &str, arguments: &str) -> u64 {
        self.last_id += 1;
        self.send(Self::call_message(self.last_id, tool, arguments));
        self.last_id
    }

    /// The text of a call, whose answer must be the next message.
    pub fn call(&mut self, tool: &str, arguments: &str) -> String {
        let id = self.begin_call(tool, arguments);
        let answer = self.receive();
        assert_eq!(answer["id"], id, "{answer}");
        answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
    }

    /// Ends the input, and gives every message that the server writes before it exits cleanly.
    pub fn finish(mut self) -> Vec<Value> {
        drop(self.server.child.stdin.take());
        assert!(self.server.exit_status().success());
        self.messages.iter().map(|line| serde_json::from_str(&line).unwrap()).collect()
    }
}
