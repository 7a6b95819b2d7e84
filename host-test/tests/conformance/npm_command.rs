//! The npm package's `repo-reader` command, on the oldest Node that it supports.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use anyhow::ensure;
use repo_reader_host_test::conformance::{self, Need, Product, Repositories};
use repo_reader_host_test::loopback_forge::{Delivery, LoopbackForge, Project};
use repo_reader_host_test::program;
use repo_reader_host_test::repository::Repository;
use repo_reader_host_test::served::official::Plan;
use repo_reader_host_test::served::{READ, StdioClient};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::npm::{from_xtask, node_without_jspi};

const SCRIPT: &str = "node_modules/.bin/repo-reader";

/// The command in `directory`, with an empty environment: in particular, no git on its PATH.
fn command(directory: &Path, arguments: &[&str]) -> Command {
    let mut node = node_without_jspi();
    node.env_clear().current_dir(directory).arg(from_xtask("TEST_NPM_PROJECT").join(SCRIPT)).args(arguments);
    node
}

/// The exit status, and standard output followed by standard error.
fn run(command: &mut Command, input: &str) -> (i32, String) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its flags does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A file's content, or else the error's code.
fn read(client: &mut StdioClient, request: &Value) -> String {
    content_or_code(&client.call(READ, &request.to_string()))
}

fn content_or_code(answer: &str) -> String {
    let answer: Value = serde_json::from_str(answer).unwrap_or_else(|_| panic!("{answer}"));
    let entry = answer.pointer("/repository_files/0").unwrap_or(&answer);
    entry["content"].as_str().or(entry["error"]["code"].as_str()).unwrap().to_owned()
}

fn one_commit(text: &str) -> Repository {
    let repository = Repository::init(&[]);
    repository.write("a.txt", text).write("pkg/b.txt", "beta\n").commit();
    repository
}

#[test]
fn the_table_passes_over_mcp_and_its_raw_cases_through_call() {
    let repositories = Repositories::build();
    let roots: Vec<_> = repositories.paths().iter().map(|path| format!("--root={}", path.display())).collect();
    let with_roots = |words: &[&str]| {
        let mut command = command(repositories.parent(), words);
        command.args(&roots);
        command
    };
    let product = Product::local().with(&[Need::Settings]);
    let (over_mcp, mut servers) = (product.cases(), BTreeMap::new());
    conformance::check(&product.with(&[Need::RawArguments]).cases(), |case| {
        if over_mcp.iter().any(|other| other.name == case.name) {
            let start = || StdioClient::start(with_roots(&["mcp"]).envs(case.variables()));
            return Ok(servers.entry(case.settings.clone()).or_insert_with(start).call(&case.tool, &case.arguments));
        }
        let (status, mut text) = run(with_roots(&["call", &case.tool]).envs(case.variables()), &case.arguments);
        ensure!((status == 2) == (case.outcome == "refused") && text.pop() == Some('\n'), "{status}: {text}");
        Ok(text)
    });
}

#[test]
fn the_official_client_pages_through_a_file_in_both_eras() {
    let repositories = Repositories::build();
    let (script, root) = (from_xtask("TEST_NPM_PROJECT").join(SCRIPT), repositories.path("sample"));
    let plan = Plan {
        command: from_xtask("TEST_OLD_NODE").display().to_string(),
        args: vec![script.display().to_string(), "mcp".to_owned(), format!("--root={}", root.display())],
        project: "sample".to_owned(),
        instructions: "The local project is".to_owned(),
        ..Plan::default()
    };
    plan.run();
}

#[test]
fn npx_runs_the_tarball_with_only_node_and_a_shell() {
    let (repository, home) = (one_commit("alpha\n"), TempDir::new().unwrap());
    let node = from_xtask("TEST_OLD_NODE");
    symlink(&node, home.path().join("node")).unwrap();
    symlink("/bin/sh", home.path().join("sh")).unwrap();
    fs::copy(from_xtask("TEST_NPM_TARBALL"), repository.path.join("repo-reader.tgz")).unwrap();
    let absolute = format!("file:{}", from_xtask("TEST_NPM_TARBALL").display());
    for tarball in ["./repo-reader.tgz", &absolute] {
        let mut npx = Command::new(node.with_file_name("npx"));
        npx.env_clear().envs([("PATH", home.path()), ("HOME", home.path())]).env("npm_config_offline", "true");
        let mut client = StdioClient::start(npx.current_dir(&repository.path).args(["-y", tarball, "mcp"]));
        assert_eq!(read(&mut client, &json!({ "files": [{ "path": "a.txt", "ref": "HEAD" }] })), "alpha\n");
        assert!(client.finish().is_empty());
    }
}

#[test]
fn flags_and_variables_mean_what_they_do_to_the_program() {
    let (repository, other) = (one_commit("1\n2\n3\n"), one_commit("other\n"));
    let (other_root, home) = (other.path.to_str().unwrap(), other.path.parent().unwrap());
    let request = r#"{"files":["a.txt","pkg/b.txt"]}"#;
    type Variables<'a> = &'a [(&'a str, &'a str)];
    let cases: [(&[&str], Variables); 9] = [
        (&["call", READ], &[]),
        (&["--default-lines", "2", "call", READ, "--format=xml"], &[("REPO_READER_DEFAULT_LINES", "1")]),
        (&["--exclude", "a.*", "call", READ], &[("REPO_READER_EXCLUDE", "b.*")]),
        (&["call", READ], &[("REPO_READER_ROOT", other_root)]),
        (&["call", READ, "--root", "~/project"], &[("REPO_READER_ROOT", "/nowhere")]),
        (&["call", READ, "--limit-request-bytes", "9"], &[]),
        (&["call", "write_file"], &[]),
        (&["schema"], &[]),
        (&["schema", "--dialect", "openai", "--max-bytes", "7000"], &[]),
    ];
    for (words, variables) in cases {
        let (directory, mut native) = (repository.path.join("pkg"), Command::new(program()));
        native.env_clear().current_dir(&directory).args(words);
        let [ours, theirs] = [command(&directory, words), native]
            .map(|mut command| run(command.env("HOME", home).envs(variables.iter().copied()), request));
        assert_eq!(ours, theirs, "{words:?}");
    }
}

#[test]
fn a_mistake_on_the_command_line_is_named() {
    let repository = one_commit("alpha\n");
    let cases: [(&[&str], &str); 8] = [
        (&[], "give mcp, call TOOL or schema"),
        (&["read", "a.txt"], "Only the native program"),
        (&["mcp", "--roots", "."], "'--roots'"),
        (&["mcp", "--root", "gone"], "cannot open the root gone"),
        (&["mcp", "--max-bytes", "many"], "--max-bytes must be a whole number"),
        (&["mcp", "--allowed-projects", ""], "empty name"),
        (&["mcp", "--http"], "standard streams only"),
        (&["mcp", "--gitlab", "gitlab.invalid"], "must be a URL"),
    ];
    for (words, cause) in cases {
        let (status, said) = run(&mut command(&repository.path, words), "");
        assert!(status == 2 && said.contains(cause), "{words:?}: {said}");
    }
    assert!(run(&mut command(&repository.path, &["--help"]), "").1.contains("[env: REPO_READER_EXCLUDE]"));
}

#[test]
fn started_at_home_it_serves_the_client_s_roots_and_follows_them() {
    let (first, second, home) = (one_commit("first\n"), one_commit("second\n"), TempDir::new().unwrap());
    fs::write(home.path().join("a.txt"), "private\n").unwrap();
    let mut client = StdioClient::start(command(home.path(), &["mcp"]).env("HOME", home.path()));
    let request = json!({ "files": ["a.txt"] });
    assert_eq!(read(&mut client, &request), "project_not_found");

    client.send(StdioClient::HANDSHAKE.replace(r#""capabilities":{}"#, r#""capabilities":{"roots":{}}"#));
    client.receive();
    for (notice, roots, expected) in [
        ("initialized", vec![&*first.path, home.path(), Path::new("/")], "first\n"),
        ("roots/list_changed", vec![&*second.path], "second\n"),
        ("roots/list_changed", vec![home.path()], "project_not_found"),
    ] {
        assert_eq!(read_under(&mut client, notice, &roots), expected);
        assert_eq!(read(&mut client, &request), expected);
    }
}

/// Sends a notification, and reads `a.txt` while the client offers these roots.
fn read_under(client: &mut StdioClient, notice: &str, roots: &[&Path]) -> String {
    client.send(json!({ "jsonrpc": "2.0", "method": format!("notifications/{notice}") }).to_string());
    client.begin_call(READ, r#"{"files":["a.txt"]}"#);
    let question = client.receive();
    assert_eq!(question["method"], "roots/list", "{question}");
    let roots: Vec<_> = roots.iter().map(|root| json!({ "uri": format!("file://{}", root.display()) })).collect();
    client.send(json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "roots": roots } }).to_string());
    content_or_code(client.receive()["result"]["content"][0]["text"].as_str().unwrap())
}

/// The native program and the npm command, with nothing in their environment but `HOME`.
fn both_commands(directory: &Path, home: &Path, words: &[&str]) -> [Command; 2] {
    let mut native = Command::new(program());
    native.env_clear().current_dir(directory).args(words);
    [native, command(directory, words)].map(|mut command| {
        command.env("HOME", home);
        command
    })
}

#[test]
fn outside_a_repository_a_server_asks_for_roots_first_and_never_takes_a_system_directory() {
    let (offered, plain, home) = (one_commit("offered\n"), TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(plain.path().join("a.txt"), "plain\n").unwrap();
    let (system, handshake) = (
        Path::new("/usr/bin"),
        StdioClient::HANDSHAKE.replace(r#""capabilities":{}"#, r#""capabilities":{"roots":{}}"#),
    );
    for (start, fallback) in [(plain.path(), "plain\n"), (system, "project_not_found")] {
        for mut server in both_commands(start, home.path(), &["mcp"]) {
            assert_eq!(read(&mut StdioClient::start(&mut server), &json!({ "files": ["a.txt"] })), fallback);
            let mut client = StdioClient::start_with(&mut server, &handshake);
            assert_eq!(read_under(&mut client, "initialized", &[&offered.path]), "offered\n");
            assert!(client.call("log_repository", "{}").contains("commits"));
            assert_eq!(read_under(&mut client, "roots/list_changed", &[system]), fallback);
        }
    }
}

#[test]
fn a_project_below_a_repository_of_dotfiles_at_home_is_the_root() {
    let home = one_commit("private\n");
    home.write("pkg/a.txt", "project\n");
    for mut call in both_commands(&home.path.join("pkg"), &home.path, &["call", READ]) {
        assert_eq!(content_or_code(&run(&mut call, r#"{"files":["a.txt"]}"#).1), "project\n");
    }
}

#[test]
fn the_operators_exclusion_file_applies_whatever_variables_a_client_withholds() {
    let (repository, home) = (one_commit("alpha\n"), TempDir::new().unwrap());
    repository.write("x,y", "").write("z", "");
    let [usual, moved] = [".config", "elsewhere"].map(|name| home.path().join(name).join("repo-reader/exclude"));
    for (file, rules) in [(&usual, "\u{feff}a.txt\r\n# Mine\r\nx,y"), (&moved, "pkg/\n")] {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, rules)).unwrap();
    }
    for mut server in both_commands(&repository.path, home.path(), &["mcp"]) {
        let read_all = |server: &mut Command| {
            let mut client = StdioClient::start(server);
            ["a.txt", "x,y", "pkg/b.txt", "z"].map(|path| read(&mut client, &json!({ "files": [path] })))
        };
        assert_eq!(read_all(&mut server), ["excluded", "excluded", "beta\n", ""]);
        server.env("XDG_CONFIG_HOME", home.path().join("elsewhere")).env("REPO_READER_EXCLUDE", "z");
        assert_eq!(read_all(&mut server), ["excluded"; 4]);
    }
    let is_refused = || {
        for mut call in both_commands(&repository.path, home.path(), &["call", READ]) {
            let (status, said) = run(&mut call, r#"{"files":["a.txt"]}"#);
            assert!(status == 2 && said.contains("reading the rules in"), "{said}");
        }
    };
    fs::write(&usual, b"\xFF\xFEa\0").unwrap();
    is_refused();
    fs::remove_file(&usual).and_then(|()| symlink("gone", &usual)).unwrap();
    is_refused();
}

#[test]
fn a_bare_forge_flag_is_an_error_if_its_variable_names_another_host() {
    let repository = one_commit("alpha\n");
    for mut schema in both_commands(&repository.path, &repository.beside(""), &["schema", "--gitlab"]) {
        let (status, said) = run(schema.env("REPO_READER_GITLAB_URL", "https://gitlab.invalid"), "");
        assert!(status == 2 && said.contains("REPO_READER_GITLAB_URL names another host"), "{said}");
    }
}

#[test]
fn the_users_git_settings_apply_with_the_files_that_they_name() {
    let (repository, home) = (one_commit("alpha\n"), TempDir::new().unwrap());
    repository.write("a.txt", "alpha\r\n").write("scratch.tmp", "");
    for (name, text) in [
        (".gitconfig", "[include]\n\tpath = more\n"),
        ("more", "[core]\n\tautocrlf = true\n\texcludesFile = ~/ignored\n"),
        ("ignored", "*.tmp\n"),
    ] {
        fs::write(home.path().join(name), text).unwrap();
    }
    for mut diff in both_commands(&repository.path, home.path(), &["call", "diff_repository"]) {
        let said = run(&mut diff, "{}").1;
        assert!(said.contains(r#""changed_files":0"#), "{said}");
    }
}

#[test]
fn bad_lines_get_errors_and_every_call_is_answered_before_it_ends() {
    let repository = one_commit("alpha\n");
    let mut client = StdioClient::start(&mut command(&repository.path, &["mcp", "--limit-calls", "2"]));
    for (line, code) in [("{".to_owned(), -32700), ("x".repeat(10 << 20), -32600)] {
        client.send("");
        client.send(line);
        assert_eq!(client.receive()["error"]["code"], code);
    }
    let ids: Vec<_> = (0..20).map(|_| client.begin_call(READ, r#"{"files":["a.txt"]}"#)).collect();
    let mut answered: Vec<_> = client.finish().iter().map(|answer| answer["id"].as_u64().unwrap()).collect();
    answered.sort_unstable();
    assert_eq!(answered, ids);
}

#[test]
fn it_takes_no_more_calls_while_the_client_reads_no_answers() {
    let repository = one_commit(&"a line of text\n".repeat(70_000));
    let mut server = command(&repository.path, &["mcp", "--limit-calls", "2"]);
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let request = json!({ "files": [{ "path": "a.txt", "max_lines": 70_000 }], "max_bytes": 2_000_000 }).to_string();
    let (mut input, (sender, sent)) = (server.stdin.take().unwrap(), std::sync::mpsc::channel());
    // The padding makes each message fill the pipe, so a write ends only when the server has read.
    let message = move |id| format!("{}{}\n", StdioClient::call_message(id, READ, &request), " ".repeat(256 << 10));
    thread::spawn(move || {
        (0..50).try_for_each(|id| input.write_all(message(id).as_bytes()).ok().and(sender.send(()).ok()))
    });
    sent.recv().unwrap();
    let taken = std::iter::from_fn(|| sent.recv_timeout(std::time::Duration::from_secs(3)).ok()).count();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(taken < 10, "it took {taken} calls");
}

#[test]
fn a_call_past_its_time_limit_says_so() {
    let repository = one_commit(&"a line of text\n".repeat(2_000_000));
    let mut command = command(&repository.path, &["call", READ, "--limit-seconds", "0.001"]);
    let (_, said) = run(&mut command, r#"{"files":[{"path":"a.txt","line_start":-1}]}"#);
    assert!(said.contains("limit_exceeded"), "{said}");
}

#[test]
fn a_forge_is_read_beside_the_root_and_a_slow_call_holds_up_no_other() {
    let (local, remote, gitlab) = (one_commit("local\n"), one_commit("remote\n"), LoopbackForge::gitlab());
    gitlab.add("team/app", Project::at(&remote.path));
    let mut client = StdioClient::start(command(&local.path, &["mcp"]).envs(gitlab.variables()));
    let on_forge = json!({ "project_path": "team/app", "files": ["a.txt"] });
    assert_eq!(read(&mut client, &on_forge), "remote\n");

    gitlab.server.interfere(|_, reply| reply.delivered(Delivery::Silence));
    let slow = client.begin_call(READ, &on_forge.to_string());
    assert_eq!(read(&mut client, &json!({ "files": ["a.txt"] })), "local\n");
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": slow } });
    client.send(cancel.to_string());
    assert!(client.finish().is_empty());
}

#[test]
fn a_signal_ends_the_server_cleanly() {
    let repository = one_commit("one\n");
    let mut client = StdioClient::start(&mut command(&repository.path, &["mcp"]));
    client.server.terminate();
    assert!(client.server.exit_status().success());
}

#[test]
fn an_absolute_exclusion_holds_through_a_symlink_to_the_root() {
    let repository = one_commit("one\n");
    repository.write("hidden", "secret\n");
    let link = repository.beside("link");
    std::os::unix::fs::symlink(&repository.path, &link).unwrap();
    let (root, rule) = (format!("--root={}", link.display()), format!("--exclude={}/hidden", link.display()));
    for words in [vec!["call", READ, &rule, &root], vec!["call", READ, &rule]] {
        let mut native = Command::new(repo_reader_host_test::program());
        native.current_dir(&link).args(&words);
        for mut product in [native, command(&link, &words)] {
            let shells = if words.len() == 3 { link.as_path() } else { Path::new("/") };
            let (_, answer) = run(product.env("PWD", shells), r#"{"files":["hidden"]}"#);
            assert!(answer.contains("excluded"), "{words:?}: {answer}");
        }
    }
}
