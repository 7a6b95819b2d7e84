//! Git's own protocol, against real servers.

mod choice;
mod faults;
pub mod requests;
mod safety;
mod servers;
mod sizes;

use std::io::{BufWriter, Write};
use std::process::Stdio;

use repo_reader_host_test::repository::{Repository, git_command};
use serde_json::{Value, json};

use crate::browsing::pages;
use crate::harness::Client;

/// One commit on `main` for each list of paths and contents. It is not checked out.
pub fn imported(commits: impl IntoIterator<Item = Vec<(String, String)>>) -> Repository {
    imported_with_messages(commits.into_iter().map(|files| (String::new(), files)))
}

fn imported_with_messages(commits: impl Iterator<Item = (String, Vec<(String, String)>)>) -> Repository {
    let repository = Repository::init(&[]);
    let mut import =
        git_command(&repository.path).args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = BufWriter::new(import.stdin.take().unwrap());
    for (time, (message, files)) in (1_700_000_000..).zip(commits) {
        write!(stream, "commit refs/heads/main\ncommitter Test <test@example.invalid> {time} +0000\n").unwrap();
        write!(stream, "data {}\n{message}\n", message.len()).unwrap();
        for (path, text) in files {
            write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).unwrap();
        }
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
    repository
}

/// The items of all pages, since a slow source may end a page sooner than a clone does.
pub fn items(client: &Client, project: &str, tool: &str, request: &Value) -> Vec<Value> {
    let mut request = request.clone();
    request["project_path"] = json!(project);
    let of_page = |page: Value| {
        let list =
            ["repository_files", "files", "commits", "refs", "entries"].iter().find_map(|name| page[name].as_array());
        list.unwrap_or_else(|| panic!("{tool}: {page}")).clone()
    };
    pages(client, tool, request).into_iter().flat_map(of_page).collect()
}
