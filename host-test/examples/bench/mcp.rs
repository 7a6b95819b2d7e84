//! The least MCP client there can be, so that what is timed is the server.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use repo_reader_host_test::program;
use serde_json::{Value, json};

use crate::timing::time;

pub struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
    next_id: u64,
    pub reply: String,
}

impl Server {
    pub fn ours(root: &Path) -> Self {
        Self::start(Command::new(program()).arg("mcp").arg("--root").arg(root))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::with_capacity(1 << 20, child.stdout.take().unwrap());
        let mut server = Self { child, output, next_id: 0, reply: String::new() };
        let client = json!({ "name": "bench", "version": "0" });
        server.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        server.send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        server
    }

    fn send(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Duration {
        self.next_id += 1;
        let line =
            json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params }).to_string() + "\n";
        self.reply.clear();
        time(|| {
            self.send(&line);
            self.output.read_line(&mut self.reply).unwrap();
        })
    }

    /// From writing the request to having read the reply, which must hold `expected`.
    pub fn call(&mut self, tool: &str, arguments: &Value, expected: &str) -> Duration {
        let took = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(self.reply.contains(expected), "no {expected:?} in {:.500}", self.reply);
        took
    }

    /// Sends a call, and does not wait for its reply.
    pub fn begin_call(&mut self, tool: &str, arguments: &Value) {
        self.next_id += 1;
        let params = json!({ "name": tool, "arguments": arguments });
        let message = json!({ "jsonrpc": "2.0", "id": self.next_id, "method": "tools/call", "params": params });
        self.send(&format!("{message}\n"));
    }

    /// Reads the next reply, and says whether it answers the latest request.
    pub fn receive(&mut self) -> bool {
        self.reply.clear();
        self.output.read_line(&mut self.reply).unwrap();
        serde_json::from_str::<Value>(&self.reply).unwrap()["id"] == self.next_id
    }

    /// Sends the call `count` times without waiting, lets `pause` pass, and reads every reply.
    pub fn call_at_once(&mut self, count: u64, tool: &str, arguments: &Value, expected: &str, pause: Duration) {
        (0..count).for_each(|_| self.begin_call(tool, arguments));
        std::thread::sleep(pause);
        for _ in 0..count {
            self.reply.clear();
            self.output.read_line(&mut self.reply).unwrap();
            assert!(self.reply.contains(expected), "no {expected:?} in {:.500}", self.reply);
        }
    }

    /// The most memory that the process has had resident, on Linux.
    pub fn peak_mebibytes(&self) -> f64 {
        self.mebibytes("VmHWM:")
    }

    pub fn resident_mebibytes(&self) -> f64 {
        self.mebibytes("VmRSS:")
    }

    fn mebibytes(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok());
        kibibytes.map_or(f64::NAN, |kibibytes: f64| kibibytes / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
