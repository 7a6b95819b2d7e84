//! Git's smart HTTP protocol, served by stock git or by JGit behind a forge's check of tokens.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::server::{read_head, relay};
use super::{Delivery, OUTSIDER_TOKEN, Project, Reply, Request, State, TOKEN};
use crate::repository::git_command;

/// How a host answers git.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Git {
    /// With a 403, as for a token that may use only the API.
    Refused,
    WithFilters,
    /// Git's own default.
    WithoutFilters,
    /// As behind a proxy that drops the `Git-Protocol` header. `settings` are those of the `uploadpack` section that are on.
    Version0 {
        settings: &'static str,
    },
    /// `git upload-pack` as it serves SSH in version 0: it refuses each id that it has not advertised.
    RefsOnly,
    /// JGit's `UploadPack`, with such `settings`.
    JGit {
        settings: &'static str,
        is_version_0: bool,
    },
}

/// None for a request that is not git's. Like GitHub and GitLab, it serves a former name with no redirect.
pub fn answer(state: &State, prefix: &str, request: &Request) -> Option<Reply> {
    let route = request.git_route()?;
    let name = request.path().strip_prefix(prefix)?.strip_suffix(route)?.strip_prefix('/')?;
    let refuse = |status| Some(Reply::new(status, "text/plain", "Refused"));
    if state.git == Git::Refused {
        return refuse(403);
    }
    let credentials = request.basic_credentials();
    let token = credentials.as_deref().and_then(|both| Some(both.split_once(':')?.1));
    match (state.find(name.trim_end_matches(".git"), token == Some(TOKEN)), token) {
        (_, Some(token)) if token != TOKEN && token != OUTSIDER_TOKEN => refuse(401),
        (Some(found), _) => Some(match state.git {
            Git::JGit { settings, is_version_0 } => jgit(found.project, settings, is_version_0, request),
            Git::RefsOnly if request.method == "POST" => upload_pack(found.project, request),
            git => http_backend(found.project, route, git, request),
        }),
        (None, None) => refuse(401),
        (None, _) => refuse(404),
    }
}

impl Request {
    /// The end of its path, if it is a request of git's protocol.
    pub fn git_route(&self) -> Option<&'static str> {
        ["/info/refs", "/git-upload-pack"].into_iter().find(|route| self.path().ends_with(route))
    }

    /// Whether it asks git for objects.
    pub fn is_fetch(&self) -> bool {
        String::from_utf8_lossy(&self.body).contains("want ")
    }

    /// `USER:PASSWORD`.
    pub fn basic_credentials(&self) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(self.header("authorization")?.strip_prefix("Basic ")?).ok()?).ok()
    }
}

fn http_backend(project: &Project, route: &str, git: Git, request: &Request) -> Reply {
    let protocol = request.header("git-protocol").filter(|_| matches!(git, Git::WithFilters | Git::WithoutFilters));
    let settings = match git {
        Git::WithFilters => "allowFilter",
        Git::Version0 { settings } => settings,
        _ => "",
    };
    let mut backend = git_command(&project.directory);
    for setting in settings.split_whitespace() {
        backend.args(["-c", &format!("uploadpack.{setting}=true")]);
    }
    backend.arg("http-backend").envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_TRANSLATED", &format!("{}{route}", project.directory.display())),
        ("REQUEST_METHOD", &request.method),
        ("QUERY_STRING", request.target.split_once('?').unwrap_or_default().1),
        ("CONTENT_TYPE", request.header("content-type").unwrap_or_default()),
        ("GIT_PROTOCOL", protocol.unwrap_or_default()),
    ]);
    let output = backend.stdin(body_of(request)).output().unwrap().stdout;

    // A CGI program writes no status line, and gives any status but 200 as a header.
    let whole = [b"CGI\r\n", &output[..]].concat();
    let mut rest = &whole[..];
    let (_, headers) = read_head(&mut rest).unwrap();
    let status = headers.iter().find(|(name, _)| name == "status").map_or(200, |(_, it)| it[..3].parse().unwrap());
    Reply { status, headers, body: rest.into(), delivery: Delivery::Chunked }
}

fn upload_pack(project: &Project, request: &Request) -> Reply {
    let run =
        |input: Stdio| git_command(&project.directory).args(["upload-pack", "."]).stdin(input).output().unwrap().stdout;
    // It begins by advertising its refs once more.
    let skipped = run(Stdio::null()).len();
    Reply::new(200, "application/x-git-upload-pack-result", &run(body_of(request).into())[skipped..])
}

fn body_of(request: &Request) -> File {
    let mut body = tempfile::tempfile().unwrap();
    body.write_all(&request.body).and_then(|()| body.rewind()).unwrap();
    body
}

fn jgit(project: &Project, settings: &str, is_version_0: bool, request: &Request) -> Reply {
    /// It stops when this process does, since its standard input then ends.
    static SERVER: LazyLock<(SocketAddr, Child)> = LazyLock::new(|| {
        let jars = std::env::var_os("REPO_READER_TEST_JGIT").expect("REPO_READER_TEST_JGIT must be JGit's class path");
        let mut java = Command::new("java");
        java.arg("-cp").arg(jars).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/loopback_forge/JGit.java"));
        let mut server = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (([127, 0, 0, 1], port.parse().unwrap()).into(), server)
    });
    let mut request = Request { target: project.directory.display().to_string(), ..request.clone() };
    request.headers.retain(|(name, _)| !is_version_0 || name != "git-protocol");
    request.headers.push(("x-upload-pack".to_owned(), settings.to_owned()));
    relay(SERVER.0, &request)
}
