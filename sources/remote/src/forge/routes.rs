//! Every URL that is asked of a forge, for one project.

use serde_json::{Value, json};

use crate::Kind::{GitHub, GitLab, Gitea};
use crate::net::{MaxAge, Purpose, Request, encode};
use crate::object_id::ObjectId;
use crate::{Address, Forge, Kind};

const ANYTHING: &str = "*/*";
const GITEA_BARE_COMMITS: &str = "stat=false&files=false&verification=false";
const DUO_QUERY: &str =
    "query($path: ID!) { project(fullPath: $path) { duoContextExclusionSettings { exclusionRules } } }";
const BLOBS_QUERY: &str = "query($path: ID!, $ref: String!, $paths: [String!]!) { project(fullPath: $path) { repository \
                           { blobs(ref: $ref, paths: $paths) { nodes { path } } } } }";

/// A directory at a commit. GitLab finds it by path, the others by id.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Directory {
    pub commit: ObjectId,
    pub path: String,
    /// The tree's id, or the commit's for the top directory.
    pub id: ObjectId,
}

impl Directory {
    pub fn top(commit: ObjectId) -> Self {
        Self { commit, path: String::new(), id: commit }
    }
}

pub struct Routes {
    pub kind: Kind,
    /// The project's path, which has passed `is_project_path`.
    pub path: String,
    web: Address,
    base: Address,
}

impl Routes {
    pub fn new(forge: &Forge, kind: Kind, path: &str) -> Self {
        let base = match kind {
            GitLab => format!("/projects/{}", encode(path)),
            GitHub | Gitea => format!("/repos/{path}"),
        };
        Self { kind, path: path.to_owned(), web: forge.web.clone(), base: forge.api.join(&base) }
    }

    fn json(&self, route: &str, max_age: MaxAge) -> Request {
        let accept = if self.kind == GitHub { "application/vnd.github+json" } else { "application/json" };
        Request::get(self.base.join(route), accept, max_age)
    }

    fn bytes(&self, route: &str, accept: &'static str) -> Request {
        Request::get(self.base.join(route), accept, MaxAge::Forever)
    }

    pub fn project(&self) -> Request {
        self.json("", MaxAge::Recent)
    }

    pub fn commit(&self, name: &str, max_age: MaxAge) -> Request {
        match self.kind {
            GitLab => self.json(&format!("/repository/commits/{}?stats=false", encode(name)), max_age),
            GitHub => {
                let name = name
                    .strip_prefix("refs/")
                    .filter(|rest| rest.starts_with("heads/") || rest.starts_with("tags/"))
                    .unwrap_or(name);
                Request::get(
                    self.base.join(&format!("/commits/{}", encode(name))),
                    "application/vnd.github.sha",
                    max_age,
                )
            }
            // The usual route takes these endings to ask for a diff.
            Gitea if name.ends_with(".diff") || name.ends_with(".patch") => {
                self.json(&format!("/commits?sha={}&limit=1&{GITEA_BARE_COMMITS}", encode(name)), max_age)
            }
            Gitea => self.json(&format!("/git/commits/{}?{GITEA_BARE_COMMITS}", encode(name)), max_age),
        }
    }

    /// The tags that start with `name`, where the forge does not promise that a tag beats a branch.
    pub fn matching_tags(&self, name: &str) -> Option<Request> {
        (self.kind == GitHub)
            .then(|| self.json(&format!("/git/matching-refs/tags/{}", encode_path(name)), MaxAge::Recent))
    }

    /// A commit and its nearest ancestors, each with its parents.
    pub fn history(&self, commit: ObjectId) -> Request {
        let route = match self.kind {
            GitLab => format!("/repository/commits?ref_name={commit}&per_page=100"),
            GitHub => format!("/commits?sha={commit}&per_page=100"),
            Gitea => format!("/commits?sha={commit}&limit=50&{GITEA_BARE_COMMITS}"),
        };
        self.json(&route, MaxAge::Forever)
    }

    /// The first page of branches, and of tags.
    pub fn ref_lists(&self) -> [Request; 2] {
        ["branches", "tags"].map(|list| {
            let route = match self.kind {
                GitLab => format!("/repository/{list}?per_page=100"),
                GitHub => format!("/{list}?per_page=100"),
                Gitea => format!("/{list}?limit=50"),
            };
            self.json(&route, MaxAge::Recent).for_purpose(Purpose::Optional)
        })
    }

    /// A file by its path. GitHub's route for that follows symlinks, so it is never used.
    pub fn raw(&self, commit: ObjectId, path: &str) -> Option<Request> {
        let route = match self.kind {
            GitLab => format!("/repository/files/{}/raw?ref={commit}", encode(path)),
            GitHub => return None,
            Gitea => format!("/raw/{}?ref={commit}", encode_path(path)),
        };
        Some(self.bytes(&route, ANYTHING))
    }

    /// A blob that a tree has named.
    pub fn blob(&self, commit: ObjectId, path: &str, id: ObjectId) -> Request {
        match self.kind {
            GitLab => self.bytes(&format!("/repository/blobs/{id}/raw"), ANYTHING),
            GitHub => self.bytes(&format!("/git/blobs/{id}"), "application/vnd.github.raw+json"),
            Gitea => self.bytes(&format!("/raw/{}?ref={commit}", encode_path(path)), ANYTHING),
        }
    }

    /// One page of a directory's entries, or of all below it. `page` is encoded already.
    pub fn tree(&self, directory: &Directory, deep: bool, page: Option<&str>) -> Request {
        let Directory { commit, path, id } = directory;
        let mut route = match self.kind {
            GitLab => {
                let paging = if deep { "recursive=true&pagination=none" } else { "pagination=keyset" };
                let path = if path.is_empty() { String::new() } else { format!("&path={}", encode(path)) };
                format!("/repository/tree?ref={commit}{path}&per_page=100&{paging}")
            }
            GitHub => format!("/git/trees/{id}{}", if deep { "?recursive=1" } else { "" }),
            Gitea => format!("/git/trees/{id}?recursive={deep}"),
        };
        route.extend(page.into_iter().flat_map(|page| ["&", page]));
        self.json(&route, MaxAge::Forever)
    }

    pub fn archive(&self, commit: ObjectId) -> Request {
        let route = match self.kind {
            GitLab => format!("/repository/archive.tar.gz?sha={commit}&include_lfs_blobs=false"),
            GitHub => format!("/tarball/{commit}"),
            Gitea => format!("/archive/{commit}.tar.gz"),
        };
        self.bytes(&route, ANYTHING).for_purpose(Purpose::Archive)
    }

    /// The LFS object that the file at `path` points to. GitHub has only the LFS server's own API.
    pub fn lfs_object(&self, commit: ObjectId, path: &str) -> Option<Request> {
        let route = match self.kind {
            GitLab => format!("/repository/files/{}/raw?ref={commit}&lfs=true", encode(path)),
            GitHub => return None,
            Gitea => format!("/media/{}?ref={commit}", encode_path(path)),
        };
        Some(self.bytes(&route, ANYTHING).for_purpose(Purpose::Download))
    }

    pub fn lfs_batch(&self, oid: ObjectId, size: u64) -> Request {
        let address = self.web.join(&format!("/{}.git/info/lfs/objects/batch", self.path));
        let body = json!({ "operation": "download", "objects": [{ "oid": oid.to_string(), "size": size }] });
        Request::post(address, "application/vnd.git-lfs+json", &body, MaxAge::Recent)
    }

    /// Asks GitLab which of these paths are blobs. Listings can tell as well, so it is tried only once.
    pub fn blobs_at(&self, commit: ObjectId, paths: &[&str]) -> Request {
        let variables = json!({ "path": self.path, "ref": commit.to_string(), "paths": paths });
        self.graphql(BLOBS_QUERY, &variables, MaxAge::Forever).for_purpose(Purpose::Optional)
    }

    pub fn duo_exclusions(&self) -> Request {
        self.graphql(DUO_QUERY, &json!({ "path": self.path }), MaxAge::Recent)
    }

    fn graphql(&self, query: &str, variables: &Value, max_age: MaxAge) -> Request {
        let body = json!({ "query": query, "variables": variables });
        Request::post(self.web.join("/api/graphql"), "application/json", &body, max_age)
    }
}

fn encode_path(path: &str) -> String {
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}
