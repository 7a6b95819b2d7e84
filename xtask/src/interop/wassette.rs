//! The plugin in Wassette, under the policy file that we ship.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::sample;
use crate::workspace::{products_dir, root};

const PATIENCE: Duration = Duration::from_secs(120);
const POLICY: &str = "repo-reader-plugin.policy.yaml";

pub fn check(wassette: &Path, scratch: &Path) -> Result<String> {
    let components = scratch.join("components");
    fs::create_dir(&components)?;
    fs::copy(products_dir().join("repo-reader-plugin.wasm"), components.join("repo-reader-plugin.wasm"))?;
    let policy = fs::read_to_string(root().join("facades/plugin").join(POLICY))?;
    let granted = sample::write(scratch)?;
    fs::write(components.join(POLICY), policy.replace("/path/to/repository", &granted.to_string_lossy()))?;

    let mut session = Session::start(wassette, &components)?;
    let tools = session.wait_for_tools()?;
    for tool in &tools {
        ensure!(tool["description"].as_str().is_some_and(|text| text.contains("JSON object")), "undescribed: {tool}");
    }

    let pages = follow_hints(&mut session)?;
    let mut old_line = entry(sample::FILE, Some(sample::OLD_TAG));
    (old_line["line-start"], old_line["line-end"]) = (449.into(), 449.into());
    let at_a_tag = session.read(&old_line)?;
    ensure!(at_a_tag["content"] == format!("{}\n", sample::OLD_LINE), "a tag gave {at_a_tag}");
    let outside = session.read(&entry(&format!("../components/{POLICY}"), None))?;
    ensure!(outside["error"]["code"] == "invalid_path", "a path outside the grant gave {outside}");

    let (file, code, tag) = (sample::FILE, sample::CODE_FILE, sample::OLD_TAG);
    let mut expect = |name: &str, given: Value, pointer: &str, expected: Value| {
        let mut arguments = json!({ "request": given.to_string() });
        if name == "read-repository-files" {
            (arguments["project-path"], arguments["files"]) = (Value::Null, json!([]));
        }
        let answer = session.call(name, &arguments)?;
        ensure!(answer.pointer(pointer) == Some(&expected) && answer["skipped"].is_null(), "{name} gave {answer}");
        Ok(())
    };
    expect("list-repository-files", json!({}), "/entries/0/path", json!(file))?;
    for given in [json!({ "pattern": "line 449" }), json!({ "pattern": sample::OLD_LINE, "ref": tag })] {
        expect("search-repository", given, "/files/0/matches/0/line", json!(449))?;
    }

    let symbol = json!({ "symbol": "Cart.total", "ref": tag });
    let old_method = json!("    def total(self):\n        return 1\n");
    expect("read-repository-files", json!({ "files": [symbol] }), "/repository_files/0/content", old_method)?;
    expect("outline-repository", json!({ "path": code }), "/files/0/symbols/1/symbol", json!("Cart.total"))?;
    let search = json!({ "pattern": "return 2", "include_symbols": true });
    expect("search-repository", search, "/files/0/matches/0/symbol", json!("Cart.total"))?;

    let (diff, patch) = (
        json!({ "base": tag, "path": code, "context-lines": 0 }),
        "@@ -3 +3 @@ Cart.total\n-        return 1\n+        return 2\n",
    );
    expect("diff-repository", diff, "/files/0/patch", json!(patch))?;
    expect("log-repository", json!({ "path": code }), "/commits/1/subject", json!("First"))?;
    let blame = json!({ "path": code, "symbol": "total" });
    expect("blame-repository-file", blame, "/commits/0/lines", json!([{ "start": 3, "end": 3 }]))?;
    expect("list-repository-refs", json!({ "kind": "tag" }), "/refs/0/name", json!(tag))?;
    Ok(format!(
        "{} described tools answered, also at an old tag; {pages} pages of hints gave the file exactly",
        tools.len()
    ))
}

/// Wassette requires every field.
fn entry(path: &str, git_ref: Option<&str>) -> Value {
    json!({ "path": path, "ref": git_ref, "line-start": null, "line-end": null, "column-start": null, "find": null })
}

fn follow_hints(session: &mut Session) -> Result<usize> {
    let (mut next, mut joined) = (entry(sample::FILE, None), String::new());
    for pages in 1..100 {
        let page = session.read(&next)?;
        joined += page["content"].as_str().with_context(|| format!("{next} gave {page}"))?;
        let Some(hint) = page["system_instruction"].as_str() else {
            ensure!(joined == sample::text(), "the pages do not join into the file");
            return Ok(pages);
        };
        let from_object = &hint[hint.find('{').context("a hint holds no entry")?..];
        next =
            serde_json::Deserializer::from_str(from_object).into_iter().next().context("a hint holds no entry")??;
    }
    anyhow::bail!("the hints never reach the end")
}

/// An MCP client on Wassette's standard streams.
struct Session {
    process: Child,
    lines: Receiver<String>,
    next_id: u64,
}

impl Session {
    fn start(wassette: &Path, components: &Path) -> Result<Self> {
        let mut process = Command::new(wassette)
            .args(["run", "--disable-builtin-tools", "--component-dir"])
            .arg(components)
            .env("RUST_LOG", "error")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().context("a pipe")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut session = Self { process, lines, next_id: 0 };
        let client = json!({ "name": "xtask", "version": env!("CARGO_PKG_VERSION") });
        session.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        )?;
        session.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(session)
    }

    /// Wassette answers before it has compiled its components.
    fn wait_for_tools(&mut self) -> Result<Vec<Value>> {
        let started = Instant::now();
        loop {
            match self.request("tools/list", json!({}))?["tools"].take() {
                Value::Array(tools) if !tools.is_empty() => return Ok(tools),
                _ => ensure!(started.elapsed() < PATIENCE, "no tool appeared"),
            }
            thread::sleep(Duration::from_millis(250));
        }
    }

    fn read(&mut self, entry: &Value) -> Result<Value> {
        let mut answer =
            self.call("read-repository-files", &json!({ "project-path": null, "files": [entry], "request": null }))?;
        ensure!(answer["repository_files"].is_array(), "{entry} gave {answer}");
        Ok(answer["repository_files"][0].take())
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        serde_json::from_str(text).with_context(|| format!("{tool} gave {result}"))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.next_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params }))?;
        loop {
            let mut message: Value = serde_json::from_str(&self.lines.recv_timeout(PATIENCE).context("no reply")?)?;
            if message["id"] == self.next_id {
                ensure!(message["error"].is_null(), "{method} failed: {}", message["error"]);
                return Ok(message["result"].take());
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(writeln!(self.process.stdin.as_ref().context("a pipe")?, "{message}")?)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
