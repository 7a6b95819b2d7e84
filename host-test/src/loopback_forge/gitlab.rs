//! GitLab's REST API, and two GraphQL queries.

use serde_json::{Value, json};

use super::project::TreeEntry;
use super::{Reply, Request, State, Visible, is_member};

pub const PREFIX: &str = "/gitlab";

pub fn answer(state: &State, request: &Request) -> Reply {
    let Some(is_member) = is_member(request) else { return refuse(401, "401 Unauthorized") };
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    match (request.method.as_str(), &segments[..]) {
        ("POST", ["gitlab", "api", "graphql"]) => graphql(state, request, is_member),
        ("GET", ["gitlab", "api", "v4", "projects", name, route @ ..]) => match state.find(name, is_member) {
            None => refuse(404, "404 Project Not Found"),
            Some(found) if found.has_moved => {
                let old = request.path().split('/').nth(5).unwrap();
                let target = request.target.replacen(old, &found.number.to_string(), 1);
                Reply::redirect(301, &format!("http://{}{target}", request.header("host").unwrap()))
            }
            Some(found) => project_route(state, &found, route, request)
                .unwrap_or_else(|what| refuse(404, &format!("404 {what} Not Found"))),
        },
        _ => Reply::json(404, &json!({ "error": "404 Not Found" })),
    }
}

fn refuse(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({ "message": message }))
}

/// The error is what was not found.
fn project_route(state: &State, found: &Visible, route: &[&str], request: &Request) -> Result<Reply, &'static str> {
    let project = found.project;
    let commit =
        |parameter| project.object(&request.query(parameter).unwrap_or("HEAD".into()), "commit").ok_or("Commit");
    let commits = |id: &str, count| -> Vec<Value> {
        project.history(id, count).into_iter().map(|(id, parents)| json!({ "id": id, "parent_ids": parents })).collect()
    };
    let refs = |kind| {
        project.refs(kind).into_iter().take(per_page(request)).map(|(name, _)| json!({ "name": name })).collect()
    };
    Ok(match route {
        [] => {
            let about = json!({ "id": found.number, "path_with_namespace": found.path, "default_branch": project.default_branch() });
            Reply::json(200, &about)
        }
        ["repository", "commits"] => Reply::json(200, &commits(&commit("ref_name")?, per_page(request)).into()),
        ["repository", "commits", name] => {
            Reply::json(200, &commits(&project.object(name, "commit").ok_or("Commit")?, 1)[0])
        }
        ["repository", "branches"] => Reply::json(200, &refs("heads")),
        ["repository", "tags"] => Reply::json(200, &refs("tags")),
        ["repository", "files", path, "raw"] => raw(state, found, &commit("ref")?, path, request)?,
        ["repository", "blobs", id, "raw"] => Reply::new(200, "text/plain", project.blob(id).ok_or("Blob")?),
        ["repository", "tree"] => tree(state, found, &commit("ref")?, request)?,
        ["repository", "archive.tar.gz"] => {
            Reply::new(200, "application/octet-stream", project.archive(&commit("sha")?).ok_or("File")?)
                .delivered(super::Delivery::Chunked)
        }
        _ => return Err("Route"),
    })
}

fn per_page(request: &Request) -> usize {
    request.query("per_page").map_or(20, |count| count.parse::<usize>().unwrap().min(100))
}

fn raw(state: &State, found: &Visible, commit: &str, path: &str, request: &Request) -> Result<Reply, &'static str> {
    // Its check for path traversal refuses some real names too.
    if path.contains(['\n', '\0']) || path.contains("%2") || path.split(['/', '\\']).any(|name| name == "..") {
        return Ok(Reply::json(400, &json!({ "error": "file_path should be a valid file path" })));
    }
    let entry = found.project.entry(commit, path).filter(|entry| entry.kind != "tree").ok_or("File")?;
    // A submodule comes as an empty file, and a symlink as its text.
    let bytes = if entry.kind == "commit" { Vec::new() } else { found.project.blob(&entry.id).unwrap() };
    if request.query("lfs").as_deref() == Some("true")
        && let Some(oid) = String::from_utf8_lossy(&bytes).lines().find_map(|line| line.strip_prefix("oid sha256:"))
    {
        found.project.lfs_objects.get(oid).ok_or("Object")?;
        return Ok(Reply::redirect(302, &state.download_url(found, "lfs", oid)));
    }
    let reply = Reply::new(200, "text/plain; charset=utf-8", &bytes).with("cache-control", "no-cache");
    Ok(reply.with("x-gitlab-blob-id", entry.id).with("x-gitlab-commit-id", commit).with("x-gitlab-size", bytes.len()))
}

fn tree(state: &State, found: &Visible, commit: &str, request: &Request) -> Result<Reply, &'static str> {
    let directory = request.query("path").unwrap_or_default();
    let recursive = request.query("recursive").as_deref() == Some("true");
    let is_unpaged = request.query("pagination").as_deref() == Some("none");
    if is_unpaged && !(recursive && state.has_unpaged_trees) {
        return Ok(Reply::json(400, &json!({ "error": "pagination does not have a valid value" })));
    }
    let mut entries = found.project.tree(&format!("{commit}:{directory}"), recursive).ok_or("Tree")?;
    entries.sort_by_key(|entry| ["tree", "blob", "commit"].iter().position(|kind| *kind == entry.kind));
    let start = request.query("page_token").map_or(0, |token| token.trim_start_matches("at=").parse().unwrap());
    let count = if is_unpaged { usize::MAX } else { per_page(request) };
    let describe = |TreeEntry { id, kind, mode, path, .. }: &TreeEntry| {
        let name = path.rsplit('/').next();
        json!({ "id": id, "name": name, "type": kind, "path": repo_reader::source::join(&directory, path), "mode": mode })
    };
    let page: Vec<_> = entries.iter().skip(start).take(count).map(describe).collect();
    let is_full = page.len() == count;
    let reply = Reply::json(200, &page.into());
    // Links use the external URL, which behind a proxy is not the one that was called.
    let next = |end| {
        format!("<https://gitlab.invalid{}?id=1&page_token=at%3D{end}&pagination=keyset>; rel=\"next\"", request.path())
    };
    Ok(if is_full { reply.with("link", next(start + count)) } else { reply })
}

fn graphql(state: &State, request: &Request, is_member: bool) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    let query = body["query"].as_str().unwrap();
    let variables = &body["variables"];
    let path = variables["path"].as_str().unwrap();
    let found = state.find(path, is_member).filter(|found| found.path.eq_ignore_ascii_case(path));
    let answer = |project: Option<Value>| Reply::json(200, &json!({ "data": { "project": project } }));
    if query.contains("project(fullPath: $path) { repository { blobs(ref: $ref, paths: $paths) { nodes { path } } } }")
    {
        let paths = variables["paths"].as_array().unwrap();
        return answer(found.map(|found| {
            let entries = found.project.tree(variables["ref"].as_str().unwrap(), true).unwrap_or_default();
            let blobs = entries.iter().filter(|entry| entry.kind != "tree" && paths.contains(&json!(entry.path)));
            let nodes: Vec<_> = blobs.take(100).map(|entry| json!({ "path": entry.path })).collect();
            json!({ "repository": { "blobs": { "nodes": nodes } } })
        }));
    }
    assert!(query.contains("project(fullPath: $path) { duoContextExclusionSettings { exclusionRules } }"), "{query}");
    if !state.has_duo {
        let error = json!({
            "message": "Field 'duoContextExclusionSettings' doesn't exist on type 'Project'",
            "extensions": { "code": "undefinedField", "typeName": "Project", "fieldName": "duoContextExclusionSettings" },
        });
        return Reply::json(200, &json!({ "errors": [error] }));
    }
    answer(found.map(|found| json!({ "duoContextExclusionSettings": { "exclusionRules": found.project.duo_rules } })))
}
