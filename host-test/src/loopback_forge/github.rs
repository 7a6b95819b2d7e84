//! GitHub's REST API and its LFS server. `cargo xtask interop` holds the replies to GitHub's OpenAPI
//! description, which is why they carry fields that nothing reads.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::project::TreeEntry;
use super::{Reply, Request, State, TOKEN, Visible, is_member};

const LINK: &str = "https://github.invalid/link";
const DATE: &str = "2020-01-01T00:00:00Z";

const USER_LINKS: &str =
    "avatar events followers following gists html organizations received_events repos starred subscriptions";
const REPOSITORY_LINKS: &str = "archive assignees blobs branches clone collaborators comments commits compare contents \
    contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment issue_events \
    issues keys labels languages merges milestones mirror notifications pulls releases ssh stargazers statuses subscribers \
    subscription svn tags teams trees";
const REPOSITORY_COUNTS: &str = "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count";
const REPOSITORY_FLAGS: &str = "archived disabled fork has_discussions has_issues has_pages has_projects has_wiki";

pub fn answer(state: &State, request: &Request) -> Reply {
    if request.header("user-agent").is_none() {
        return Reply::new(403, "text/plain", "Please make sure your request has a User-Agent header");
    }
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let (name, route) = match (request.method.as_str(), &segments[..]) {
        ("POST", [owner, name, "info", "lfs", "objects", "batch"]) => {
            return lfs_batch(state, &format!("{owner}/{}", name.trim_end_matches(".git")), request);
        }
        ("GET", ["api", "v3", "repos", owner, name, route @ ..]) => (format!("{owner}/{name}"), route),
        ("GET", ["api", "v3", "repositories", number, route @ ..]) => ((*number).to_owned(), route),
        _ => return refuse(404, "Not Found"),
    };
    let Some(is_member) = is_member(request) else { return refuse(401, "Bad credentials") };
    match state.find(&name, is_member) {
        Some(found) if found.has_moved => {
            let target =
                request.target.replacen(&format!("repos/{name}"), &format!("repositories/{}", found.number), 1);
            refuse(301, "Moved Permanently")
                .with("location", format!("http://{}{target}", request.header("host").unwrap()))
        }
        found => found
            .and_then(|found| repository_route(state, &found, route, request))
            .unwrap_or_else(|| refuse(404, "Not Found")),
    }
}

fn refuse(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({ "message": message, "documentation_url": LINK }))
}

fn repository_route(state: &State, found: &Visible, route: &[&str], request: &Request) -> Option<Reply> {
    let project = found.project;
    let per_page = request.query("per_page").map_or(30, |count| count.parse::<usize>().unwrap().min(100));
    let list = |items: Vec<Value>| Reply::json(200, &items.into());
    let refs = |kind, describe: fn(String, Value) -> Value| {
        list(
            project
                .refs(kind)
                .into_iter()
                .take(per_page)
                .map(|(name, id)| describe(name, json!({ "sha": id, "url": LINK })))
                .collect(),
        )
    };
    Some(match route {
        [] => Reply::json(200, &repository(found)),
        ["commits"] => list(
            project
                .history(&project.object(&request.query("sha")?, "commit")?, per_page)
                .into_iter()
                .map(commit)
                .collect(),
        ),
        ["commits", name @ ..] if request.header("accept") == Some("application/vnd.github.sha") => {
            // Which of a branch and a tag wins is not documented, so this takes git's loser.
            let name = name.join("/");
            match project.object(&format!("refs/heads/{name}"), "commit").or_else(|| project.object(&name, "commit")) {
                Some(id) => Reply::new(200, "application/vnd.github.sha; charset=utf-8", id),
                None if project.refs("heads").is_empty() => refuse(409, "Git Repository is empty."),
                None => refuse(422, &format!("No commit found for SHA: {name}")),
            }
        }
        ["branches"] => refs("heads", |name, commit| json!({ "name": name, "commit": commit, "protected": false })),
        ["tags"] => refs(
            "tags",
            |name, commit| json!({ "name": name, "commit": commit, "node_id": "", "zipball_url": LINK, "tarball_url": LINK }),
        ),
        ["git", "matching-refs", "tags", start @ ..] => {
            let describe = |(name, id)| {
                let object = json!({ "type": "commit", "sha": id, "url": LINK });
                json!({ "ref": format!("refs/tags/{name}"), "node_id": "", "url": LINK, "object": object })
            };
            list(
                project
                    .refs("tags")
                    .into_iter()
                    .filter(|(name, _)| name.starts_with(&start.join("/")))
                    .map(describe)
                    .collect(),
            )
        }
        ["git", "trees", name] => {
            let (id, recursive) = (project.object(name, "tree")?, request.query("recursive").is_some());
            let entries = project.tree(&id, recursive)?;
            let limit = if recursive { state.tree_limit } else { usize::MAX };
            let tree: Vec<_> = entries.iter().take(limit).map(tree_entry).collect();
            Reply::json(200, &json!({ "sha": id, "url": LINK, "tree": tree, "truncated": entries.len() > limit }))
        }
        ["git", "blobs", id] if request.header("accept") == Some("application/vnd.github.raw+json") => {
            Reply::new(200, "application/vnd.github.raw+json; charset=utf-8", project.blob(id)?)
        }
        ["tarball", name] => {
            Reply::redirect(302, &state.download_url(found, "archive", &project.object(name, "commit")?))
        }
        _ => return None,
    })
}

fn tree_entry(TreeEntry { mode, kind, id, size, path }: &TreeEntry) -> Value {
    let mut entry = json!({ "path": path, "mode": mode, "type": kind, "sha": id, "url": LINK });
    if let Some(size) = size {
        entry["size"] = json!(size);
    }
    entry
}

fn commit((id, parents): (String, Vec<String>)) -> Value {
    let parents: Vec<_> = parents.iter().map(|parent| json!({ "sha": parent, "url": LINK })).collect();
    let details = json!({
        "url": LINK, "author": null, "committer": null, "message": "", "comment_count": 0, "tree": { "sha": id, "url": LINK },
    });
    json!({
        "sha": id, "node_id": "", "url": LINK, "html_url": LINK, "comments_url": LINK,
        "commit": details, "author": {}, "committer": {}, "parents": parents,
    })
}

fn repository(found: &Visible) -> Value {
    let fill = |fields: &mut Map<String, Value>, names: &str, suffix: &str, value: Value| {
        fields.extend(names.split(' ').map(|name| (format!("{name}{suffix}"), value.clone())));
    };
    let (login, name) = found.path.split_once('/').unwrap();
    let mut owner = json!({ "login": login, "id": 1, "node_id": "", "gravatar_id": "", "url": LINK, "type": "User", "site_admin": false });
    fill(owner.as_object_mut().unwrap(), USER_LINKS, "_url", LINK.into());
    let mut about = json!({
        "id": found.number, "node_id": "", "name": name, "full_name": found.path, "owner": owner, "url": LINK,
        "private": !found.project.is_public, "default_branch": found.project.default_branch(),
    });
    let fields = about.as_object_mut().unwrap();
    fill(fields, REPOSITORY_LINKS, "_url", LINK.into());
    fill(fields, REPOSITORY_COUNTS, "", 0.into());
    fill(fields, REPOSITORY_FLAGS, "", false.into());
    fill(fields, "created pushed updated", "_at", DATE.into());
    fill(fields, "description homepage language license", "", Value::Null);
    about
}

fn lfs_batch(state: &State, name: &str, request: &Request) -> Reply {
    let member = format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")));
    let Some(found) = state.find(name, request.header("authorization") == Some(&member)) else {
        return refuse(401, "Credentials needed");
    };
    let mut object = serde_json::from_slice::<Value>(&request.body).unwrap()["objects"][0].take();
    let oid = object["oid"].as_str().unwrap().to_owned();
    if found.project.lfs_objects.contains_key(&oid) {
        let download =
            json!({ "href": state.download_url(&found, "lfs", &oid), "header": { "X-Ticket": "for-this-object" } });
        object["actions"] = json!({ "download": download });
    } else {
        object["error"] = json!({ "code": 404, "message": "Object does not exist on the server" });
    }
    Reply::new(200, "application/vnd.git-lfs+json", json!({ "objects": [object] }).to_string())
}
