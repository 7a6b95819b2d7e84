//! The forge source against what the test run cannot have: GitHub's own description of its API,
//! JGit, and a live forge.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::workspace::{cargo, output_of, program, root, run};

const DESCRIPTION: &str = "package/generated/api.github.com.json";

pub const JGIT: &str = "jgit";
pub const LIVE: &str = "live-forge";
const LIVE_VARIABLES: [&str; 2] = ["REPO_READER_LIVE_PROJECT", "REPO_READER_LIVE_CLONE"];

/// What this check still needs from its user. The live one contacts no forge unless asked to.
pub fn unset_variable(check: &str) -> Option<&'static str> {
    let needed: &[_] = match check {
        JGIT => &["REPO_READER_TEST_JGIT"],
        LIVE => &LIVE_VARIABLES,
        _ => &[],
    };
    needed.iter().copied().find(|name| env::var_os(name).is_none())
}

/// Runs the suite for git servers against JGit's `UploadPack`.
pub fn jgit(_java: &Path, _directory: &Path) -> Result<String> {
    run(&mut cargo(&["test", "--release", "--locked", "--test", "forge", "--", "--ignored", "servers::jgit"]))?;
    Ok("every tool answers as a clone does, in both versions of the protocol, with filters and without".to_owned())
}

/// Holds our requests, and the stand-in's replies, to the description that GitHub publishes.
pub fn github_openapi(npm: &Path, directory: &Path) -> Result<String> {
    let recording = directory.join("exchanges.json");
    let mut record = cargo(&["test", "--release", "--locked", "--test", "forge", "--", "--ignored", "record_github"]);
    run(record.env("REPO_READER_TEST_RECORDING", &recording).stdout(Stdio::null()))?;

    let npm = |arguments: &[&str]| output_of(Command::new(npm).current_dir(directory).arg("--silent").args(arguments));
    // Unpacked whole, the package takes 400 MB.
    let tarball = npm(&["pack", "@octokit/openapi@24"])?;
    run(Command::new("tar").current_dir(directory).args(["-xzf", tarball.trim(), DESCRIPTION]))?;
    fs::write(directory.join("package.json"), "{}")?;
    npm(&["install", "--ignore-scripts", "ajv@8"])?;
    fs::copy(root().join("host-test/tests/forge/github-openapi.js"), directory.join("check.mjs"))?;
    let seen = output_of(Command::new("node").current_dir(directory).args(["check.mjs", DESCRIPTION]).arg(recording))?;
    Ok(seen.trim().to_owned())
}

/// Reads, lists and searches a project on a forge, and demands the answers that its clone gives.
pub fn live(git: &Path, empty_directory: &Path) -> Result<String> {
    let [project, clone] = LIVE_VARIABLES.map(|name| env::var(name).with_context(|| format!("reading {name}")));
    let (project, clone) = (project?, clone?);
    let git = |arguments: &[&str]| output_of(Command::new(git).arg("-C").arg(&clone).args(arguments));
    let commit = git(&["rev-parse", "HEAD"])?.trim().to_owned();
    let paths = git(&["ls-tree", "-r", "-z", "--name-only", "HEAD"])?;
    let paths: Vec<_> = paths.split_terminator('\0').collect();
    ensure!(!paths.is_empty(), "{clone} has no files");

    let spread = paths.iter().step_by(paths.len().div_ceil(18)).chain(&[".", "no/such/file"]);
    let files: Vec<_> = spread.map(|path| json!({ "path": path, "ref": commit })).collect();
    let requests = [
        ("read_repository_files", json!({ "files": files })),
        ("read_repository_files", json!({ "files": [{ "path": paths[0], "ref": &commit[..10], "line_start": -3 }] })),
        ("list_repository_files", json!({ "ref": commit, "depth": 2, "max_bytes": 8_000_000 })),
        ("search_repository", json!({ "ref": commit, "pattern": "the", "max_results": 20 })),
    ];
    for (tool, request) in &requests {
        // The clone answers to its origin's name too, so it is served only for its own turn.
        let (remote, local) =
            (call(empty_directory, &project, tool, request)?, call(clone.as_ref(), ".", tool, request)?);
        ensure!(remote == local, "{tool} differs.\nThe forge: {remote}\nThe clone: {local}");
    }
    Ok(format!("{} paths read, a listing and a search of {project} equal the clone's at {commit}", files.len()))
}

fn call(root: &Path, project: &str, tool: &str, request: &Value) -> Result<Value> {
    let mut request = request.clone();
    request["project_path"] = json!(project);
    let mut command = Command::new(program());
    command.args(["call", tool]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.arg("--root").arg(root).spawn()?;
    child.stdin.take().context("no pipe")?.write_all(request.to_string().as_bytes())?;
    let mut answer: Value = serde_json::from_slice(&child.wait_with_output()?.stdout).context("reading the answer")?;
    ensure!(answer["error"].is_null(), "{tool} on {project} was refused: {answer}");
    // GitLab's listings have no sizes.
    for entry in answer.get_mut("entries").and_then(Value::as_array_mut).into_iter().flatten() {
        entry["size_bytes"] = Value::Null;
    }
    Ok(answer)
}
