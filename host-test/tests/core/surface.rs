//! What the user docs show, as recorded in `host-test/released.txt`. A line there goes only with an upgrade step in
//! the changelog. The conformance table pins the answers themselves, in every format.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use repo_reader::source::{MemorySource, Source};
use repo_reader::{Answer, Credentials, Deadline, ForgeOptions, Forges, LocalRoots, Options, Outcome, Reader, Service};
use repo_reader_host_test::bare::BareCore;
use repo_reader_host_test::program;
use repo_reader_host_test::served::{READ, StdioClient};
use serde_json::Value;

use crate::program::shell;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn code_lines(path: &str) -> Vec<String> {
    let text = fs::read_to_string(workspace().join(path)).unwrap();
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with(['/', '*']);
    text.lines().filter(is_code).map(str::to_owned).collect()
}

/// The bare core's contract, a whole interface on one line, since in WIT even an addition to one breaks a host.
fn wit() -> Vec<String> {
    let mut items = Vec::new();
    for file in ["wit/source.wit", "wit/reader.wit", "wit/tools.wit"] {
        let mut item = format!("wit {file}:");
        for line in code_lines(file) {
            item += &format!(" {}", line.trim());
            if line == "}" || line.starts_with("package") {
                items.push(std::mem::replace(&mut item, format!("wit {file}:")));
            }
        }
    }
    items
}

/// Each member of the npm package's types, under its declaration.
fn javascript() -> Vec<String> {
    let mut declaration = String::new();
    let lines = code_lines("facades/npm/src/api.d.ts").into_iter().filter(|line| !matches!(line.as_str(), "}" | ");"));
    let qualified = lines.map(|line| match line.strip_prefix("  ") {
        Some(member) => format!("js {declaration} {}", member.trim()),
        None => {
            declaration = line;
            format!("js {declaration}")
        }
    });
    qualified.collect()
}

fn schema(at: String, node: &Value, lines: &mut Vec<String>) {
    node["anyOf"].as_array().into_iter().flatten().for_each(|shape| schema(at.clone(), shape, lines));
    for (name, property) in node["properties"].as_object().into_iter().flatten() {
        let required = node["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into()));
        lines.push(format!(
            "{at}.{name}: {} {}",
            property["type"].as_str().map_or_else(|| property["type"].to_string(), str::to_owned),
            if required { "required" } else { "optional" }
        ));
        lines.extend(property["enum"].as_array().into_iter().flatten().map(|choice| format!("{at}.{name} = {choice}")));
        schema(format!("{at}.{name}"), property.get("items").unwrap_or(property), lines);
    }
}

fn json() -> Vec<String> {
    let tools: Vec<Value> =
        serde_json::from_str(&Reader::new(Options::default()).unwrap().describe("full").unwrap()).unwrap();
    let mut lines: Vec<_> = BareCore::new(Arc::new(MemorySource::default()), &[])
        .setting_names()
        .iter()
        .map(|name| format!("setting {name}"))
        .collect();
    for tool in tools {
        for part in ["inputSchema", "outputSchema"] {
            schema(format!("json {} {part}", tool["name"].as_str().unwrap()), &tool[part], &mut lines);
        }
    }
    lines
}

fn flags_and_variables() -> Vec<String> {
    let flags = |help: &str| -> BTreeSet<String> {
        let usages = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        usages
            .flat_map(|usage| {
                usage.split([' ', ',', '[', '=']).filter(|word| word.starts_with('-')).take(2).map(str::to_owned)
            })
            .collect()
    };
    let help = |command: &str| shell(workspace(), &format!("repo-reader {command} --help")).1;
    let common = flags(&help(""));
    let mut lines: Vec<_> = common.iter().map(|flag| format!("flag {flag}")).collect();
    let tools = ["read", "list", "search", "outline", "diff", "log", "blame", "refs"];
    for command in tools.into_iter().chain(["grep", "show", "call", "mcp", "schema", "completions"]) {
        let help = help(command);
        assert!(help.contains("Usage"), "{command} is gone");
        lines.extend(flags(&help).difference(&common).map(|flag| format!("flag {command} {flag}")));
    }
    let variables = repo_reader_settings::ALL.iter().map(|setting| setting.variable());
    lines.extend(variables.filter(|name| is_heeded(name)).map(|name| format!("variable {name}")));
    lines
}

/// Whether the program notices a variable, with a value that either is wrong or excludes every file.
fn is_heeded(variable: &str) -> bool {
    let forges = ["GITLAB", "GITHUB", "GITEA", "GIT"]
        .map(|forge| format!("REPO_READER_{forge}_URL=https://forge.invalid"))
        .join(" ");
    let call = StdioClient::call_message(1, READ, r#"{"files":["LICENSE-MIT"]}"#);
    let line = format!("echo '{call}' | {forges} {variable}='a/ b:,*' repo-reader mcp");
    !shell(workspace(), &line).1.contains("MIT License")
}

#[test]
fn a_variable_that_is_no_setting_is_not_heeded() {
    assert!(!is_heeded("REPO_READER_NO_SUCH_SETTING"));
}

fn routes() -> Vec<String> {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut server = Command::new(program()).args(["mcp", "--http", &address]).stderr(Stdio::null()).spawn().unwrap();
    let connect = |_| TcpStream::connect(&address).inspect_err(|_| thread::sleep(Duration::from_millis(50))).ok();
    let ask = |line: &str, body: &str| {
        let (mut stream, mut reply) = ((0..600).find_map(connect)?, String::new());
        write!(stream, "{line} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok()?;
        stream.read_to_string(&mut reply).ok()?;
        serde_json::from_str::<Value>(reply.split_once("\r\n\r\n")?.1).ok()
    };
    let (document, pong) =
        (ask("GET /openapi.json", ""), ask("POST /mcp", r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#));
    server.kill().and_then(|()| server.wait()).unwrap();
    let document = document.unwrap();
    let mut lines = vec!["route get /openapi.json".to_owned()];
    lines.extend(pong.filter(|pong| pong["result"].is_object()).map(|_| "route post /mcp".to_owned()));
    for (path, item) in document["paths"].as_object().unwrap() {
        lines.extend(item.as_object().unwrap().keys().map(|method| format!("route {method} {path}")));
    }
    for scheme in document["components"]["securitySchemes"].as_object().unwrap().values() {
        lines.push(format!("credential {}", scheme["name"].as_str().or(scheme["scheme"].as_str()).unwrap()));
    }
    lines
}

/// A variable that is guessed from its flag and then ignored could leave a limit off.
#[test]
fn each_operators_flag_is_also_the_variable_of_its_name() {
    let surface = flags_and_variables();
    let flags = surface.iter().filter_map(|line| line.strip_prefix("flag --").or(line.strip_prefix("flag mcp --")));
    for flag in flags.filter(|flag| !["help", "version"].contains(flag)) {
        let suffix = if flag.starts_with("git") { "_URL" } else { "" };
        let variable = format!("variable REPO_READER_{}{suffix}", flag.to_uppercase().replace('-', "_"));
        assert!(surface.contains(&variable), "{flag}");
    }
}

#[test]
fn nothing_released_has_gone_and_nothing_new_is_unrecorded() {
    let current: BTreeSet<_> =
        [wit(), json(), flags_and_variables(), routes(), javascript()].into_iter().flatten().collect();
    let record = fs::read_to_string(workspace().join("host-test/released.txt")).unwrap();
    let released: BTreeSet<_> = record.lines().map(str::to_owned).collect();
    let listed = |lines: Vec<&String>| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
    // A request field may become optional, since every request that was valid still is.
    let is_relaxed =
        |line: &str| line.contains(" inputSchema.") && current.contains(&line.replace(" required", " optional"));
    let (gone, new) = (
        listed(released.difference(&current).filter(|line| !is_relaxed(line)).collect()),
        listed(current.difference(&released).collect()),
    );
    assert!(gone.is_empty(), "This breaks programs written against a release. Put it back:\n{gone}");
    assert!(new.is_empty(), "Add these lines to host-test/released.txt:\n{new}");
}

/// Stops compiling if the Rust API changes. The source traits are held by this suite's own sources.
#[test]
fn a_program_against_the_rust_api_runs() -> anyhow::Result<()> {
    repo_reader::preload();
    let mut options = Options::default();
    (options.settings, options.time_limit, options.memory_limit) =
        (vec![("format".into(), "text".into())], Duration::from_secs(9), 1 << 26);
    let mut forge_options = ForgeOptions::default();
    (forge_options.cache_bytes, forge_options.on_progress) = (1_u64 << 20, None);
    let roots = LocalRoots::around(workspace())?.with_held_limit(LocalRoots::DEFAULT_HELD_LIMIT);
    let roots = LocalRoots::open(&roots.paths().map(Path::to_owned).collect::<Vec<PathBuf>>())?;
    let service = Service::new(Reader::new(options)?, roots).with_forges(Forges::new(Vec::new(), forge_options)?);
    let (reader, request): (&Reader, &[u8]) = (service.reader(), br#"{"files": "LICENSE-MIT"}"#);
    assert!(service.describe_projects().contains(&service.roots().describe()));

    let deadline: Deadline = Deadline::after(reader.options().time_limit);
    for credentials in [Credentials::Operator, Credentials::Anonymous, Credentials::Caller("token".into())] {
        let Answer { text, media_type, outcome, code, .. } =
            service.call("read_repository_files", request, &credentials, &deadline);
        assert_eq!(
            (text.contains("MIT License"), media_type.as_str(), outcome, code),
            (true, "text/plain", Outcome::Served, None)
        );
    }
    let empty: Arc<dyn Source> = Arc::new(MemorySource::default());
    assert_eq!(reader.call(empty, "read_repository_files", request, &reader.deadline()).outcome, Outcome::Failed);
    assert_eq!(reader.refuse("unavailable", "Later.", request).text, "error unavailable: Later.\n");
    deadline.cancel();
    assert!(deadline.is_cancelled() && deadline.remaining() < deadline.limit());
    Ok(())
}
