//! A reader pointed at a forge.

use std::path::Path;
use std::time::Duration;

use repo_reader::{Credentials, ForgeOptions, Forges, LocalRoots, Options, Reader, Service};
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Server};
use serde_json::{Value, json};

use crate::sample::Sample;

pub const READ: &str = "read_repository_files";
pub const PROJECT: &str = "team/sample";

pub type Variables = Vec<(String, String)>;

/// A service with its own cache and connections.
pub struct Client {
    pub service: Service,
    pub credentials: Credentials,
}

impl Client {
    pub fn new(variables: &Variables) -> Self {
        Self::build(variables, &[], Options::default(), ForgeOptions::default())
    }

    pub fn with_time_limit(variables: &Variables, seconds: u64) -> Self {
        let mut options = Options::default();
        options.time_limit = Duration::from_secs(seconds);
        Self::build(variables, &[], options, ForgeOptions::default())
    }

    pub fn local(root: &Path) -> Self {
        Self::build(&Vec::new(), &[root], Options::default(), ForgeOptions::default())
    }

    pub fn build(variables: &Variables, roots: &[&Path], options: Options, forge_options: ForgeOptions) -> Self {
        let service = Service::new(Reader::new(options).unwrap(), LocalRoots::open(roots).unwrap());
        let service = service.with_forges(Forges::new(variables.clone(), forge_options).unwrap());
        Self { service, credentials: Credentials::Operator }
    }

    pub fn text(&self, tool: &str, arguments: &str) -> String {
        self.service.call(tool, arguments.as_bytes(), &self.credentials, &self.service.reader().deadline()).text
    }

    pub fn call(&self, tool: &str, request: &Value) -> Value {
        serde_json::from_str(&self.text(tool, &request.to_string())).unwrap()
    }

    /// The entries of the answer, or its refusal as the only one.
    pub fn read_in(&self, project: &str, files: Value) -> Vec<Value> {
        let answer = self.call(READ, &json!({ "project_path": project, "files": files }));
        answer["repository_files"].as_array().cloned().unwrap_or_else(|| vec![answer])
    }

    pub fn read(&self, files: Value) -> Vec<Value> {
        self.read_in(PROJECT, files)
    }

    pub fn read_one(&self, file: impl Into<Value>) -> Value {
        self.read(json!([file.into()])).remove(0)
    }
}

/// An entry's content, or else its error code.
pub fn outcome(entry: &Value) -> &str {
    entry["content"].as_str().or(entry["error"]["code"].as_str()).unwrap()
}

#[track_caller]
pub fn assert_error(entry: &Value, code: &str, words: &str) {
    assert!(entry["error"]["code"] == code && entry["error"]["message"].as_str().unwrap().contains(words), "{entry}");
}

pub fn with(variables: &Variables, name: &str, value: &str) -> Variables {
    variables.iter().cloned().chain([(name.to_owned(), value.to_owned())]).collect()
}

/// A forge that holds the sample as [`PROJECT`].
pub struct Target<'a> {
    pub name: &'static str,
    /// False if the forge refuses git, so that its API does everything.
    pub serves_git: bool,
    /// All requests pass through it.
    pub server: &'a Server,
    pub url: String,
    pub variables: Variables,
    pub sample: &'a Sample,
}

impl Target<'_> {
    pub fn client(&self) -> Client {
        self.server.take_requests();
        Client::new(&self.variables)
    }
}

/// Both stand-ins, each with this repository as [`PROJECT`]. They refuse git.
pub fn stand_ins(directory: &Path) -> [LoopbackForge; 2] {
    [LoopbackForge::gitlab(), LoopbackForge::github()].map(|forge| {
        forge.add(PROJECT, Project::at(directory));
        forge
    })
}

/// `git http-backend`, with this repository as [`PROJECT`].
pub fn git_host(directory: &Path, git: Git) -> LoopbackForge {
    let host = LoopbackForge::git(git);
    host.add(PROJECT, Project::at(directory));
    host
}
