//! The program's flags and variables. No test here lets a request leave this machine.

use std::path::Path;
use std::process::Command;

use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Reply, Request, Server, TOKEN};
use repo_reader_host_test::program;
use repo_reader_remote::{Origin, Settings};

use crate::harness::{PROJECT, git_host, stand_ins, with};
use crate::sample;

/// Standard output and then standard error.
fn run(directory: &Path, arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(program());
    let output =
        command.current_dir(directory).env_clear().envs(variables.iter().copied()).args(arguments).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_forge_flag_takes_an_address_but_not_a_path_or_a_files_url() {
    let repository = sample::small();
    let [gitlab, _] = stand_ins(&repository.path);
    repository.write("a.txt", "uncommitted\n");
    let (url, token) = (gitlab.url(), ("GITLAB_TOKEN", TOKEN));
    let (attached, file_url) = (format!("--gitlab={url}/api/v4/"), format!("{url}/{PROJECT}/-/blob/main/big.txt#L7-7"));
    let run = |arguments: &[&str], variables: &[(&str, &str)]| run(&repository.path, arguments, variables);

    assert_eq!(run(&["read", "--gitlab", &url, "-p", PROJECT, "a.txt"], &[token]), "1  alpha\n");
    assert_eq!(run(&[&attached, "read", "-p", PROJECT, "a.txt"], &[token]), "1  alpha\n");
    assert!(run(&["read", "--gitlab", &url, &file_url], &[token]).starts_with("7  line 7 of this file\n"));
    let configured = [token, ("REPO_READER_GITLAB_URL", &url)];
    assert!(run(&["read", &file_url], &configured).starts_with("7  line 7 of this file\n"));
    for word in ["a.txt", &file_url] {
        assert!(run(&["read", "--gitlab", word], &configured).contains("names another host"), "{word}");
    }
    // With no project named and no token, these are local reads.
    assert_eq!(run(&["read", "--gitlab", "a.txt"], &[]), "1  uncommitted\n");
    for host in ["gitlab.example.invalid", "example.com/gitlab", "localhost:8080", "127.0.0.1"] {
        assert!(run(&["read", "--gitlab", host, "a.txt"], &configured).contains("must be a URL"), "{host}");
    }
    for path in ["README.org", ".env.local", "gitlab.rb", "docs/example.com"] {
        assert!(run(&["read", "--gitlab", path], &[]).starts_with(&format!("repo-reader: {path}: ")), "{path}");
    }
    for host in ["code.acme.invalid", "server:3000", "a.txt"] {
        // With no project named, this would be a local read even if it were let through.
        assert!(run(&["read", "--gitlab", host, "a.txt"], &[token]).contains("Write --gitlab=URL"), "{host}");
    }
    for (list, cause) in [("", "empty name"), (",", "names no project")] {
        assert!(
            run(&["read", "--allowed-projects", list, "-p", PROJECT, "a.txt"], &configured).contains(cause),
            "{list}"
        );
    }
    assert!(
        run(&["read", "--allowed-projects", "a/b", "-p", PROJECT, "a.txt"], &configured).contains("has not allowed")
    );
}

#[test]
fn a_bare_flag_means_the_public_service() {
    let repository = sample::small();
    for arguments in
        [&["read", "-p", "gitlab:a/b", "a.txt"][..], &["read", "https://gitlab.invalid/a/b/-/blob/main/a.txt"]]
    {
        assert!(run(&repository.path, arguments, &[]).contains("The operator can give --gitlab"));
    }
    // A name with one part is no project's, so the refusal comes before any request.
    let said = run(&repository.path, &["read", "--gitlab", "--github", "-p", "github:nothing", "a.txt"], &[]);
    assert!(said.contains("on https://gitlab.com,") && said.contains("on https://github.com,"), "{said}");

    for (url, api, download_host) in [
        ("https://github.com", "https://api.github.com", "codeload.github.com"),
        ("https://api.github.com/", "https://api.github.com", "codeload.github.com"),
        ("https://Git.Example.invalid:443", "https://git.example.invalid/api/v3", "codeload.git.example.invalid"),
    ] {
        let settings = Settings::from_variables(&with(&Vec::new(), "REPO_READER_GITHUB_URL", url)).unwrap();
        let forge = &settings.forges()[0];
        assert_eq!(forge.api.to_string(), api);
        assert!(forge.reaches(&Origin { secure: true, authority: download_host.to_owned() }));
        assert!(!forge.reaches(&Origin { secure: false, authority: download_host.to_owned() }));
    }
}

#[test]
fn the_proxy_variables_are_honoured_except_for_loopback() {
    let repository = sample::small();
    let [_, github] = stand_ins(&repository.path);
    let proxy = Server::start(|_| Reply::new(407, "text/plain", ""));
    let (proxy_url, url) = (proxy.url(), github.url());
    let read = |url: &str, token: &str| {
        let variables = [("HTTP_PROXY", &*proxy_url), ("HTTPS_PROXY", &*proxy_url), ("GITHUB_TOKEN", token)];
        run(&repository.path, &["read", "--github", url, "-p", PROJECT, "a.txt"], &variables)
    };
    assert_eq!(read(&url, TOKEN), "1  alpha\n");
    assert_eq!(proxy.connections(), 0);

    read("https://github.invalid", TOKEN);
    let requests = proxy.take_requests();
    let is_tunnel = |request: &Request| request.target == "github.invalid:443";
    assert!(
        !requests.is_empty() && requests.iter().all(is_tunnel) && !format!("{requests:?}").contains(TOKEN),
        "{requests:?}"
    );

    github.add(PROJECT, Project { is_public: true, ..Project::at(&repository.path) });
    assert_eq!(read(&url, ""), "1  alpha\n");
    assert!(read("http://github.invalid", "").contains("HTTP 407"));
}

#[test]
fn every_command_works_on_a_git_host() {
    let repository = sample::small();
    repository.write("a.txt", "alpha\nomega\n").commit();
    let (host, other) = (git_host(&repository.path, Git::WithFilters), LoopbackForge::git(Git::WithFilters));
    let (base, clone_url) = (host.url(), format!("{}/{PROJECT}.git", host.url()));
    let run = |arguments: &[&str]| run(&repository.path, arguments, &[("GIT_TOKEN", TOKEN)]);
    for words in [
        &["log"][..],
        &["diff", "--ref", "main"],
        &["refs"],
        &["blame", "main", "a.txt"],
        &["search", "--ref", "main", "omega"],
    ] {
        let remote = run(&[words, &["--git", &base, "--git", &other.url(), "-p", &clone_url]].concat());
        // With a git host, ids are printed whole, since a short one may not be found.
        assert!(
            remote == run(&[words, &["--git", &base]].concat()) && !remote.contains("repo-reader:"),
            "{words:?}: {remote}"
        );
        assert!(host.server.take_requests().iter().any(Request::is_fetch));
    }
    let head = repository.git(&["rev-parse", "HEAD"]);
    assert!(run(&["log", "--oneline", "--git", &base, "-p", &clone_url]).starts_with(head.trim()));
    repository.write("a.txt", "uncommitted\n");
    assert_eq!(run(&["read", "--git", &clone_url, "a.txt"]), "1  alpha\n2  omega\n");
    let staged = run(&["read", "--git", &base, "-p", &clone_url, "--ref", ":index", "a.txt"]);
    assert!(staged.contains("no working tree"), "{staged}");
}
