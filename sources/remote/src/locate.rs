//! Reads a pasted URL.

use percent_encoding::percent_decode_str;
use repo_reader_source::{Fault, FaultKind, Location};

use crate::project::RemoteProject;
use crate::settings::without_git;
use crate::{Address, Forge, Kind, Origin, Settings};

/// The most segments of a URL that are tried as its ref.
const MAX_REF_SEGMENTS: usize = 8;

/// The parts of a URL's path.
struct Page<'a> {
    project: &'a [String],
    /// A ref and then a path. Only the forge knows where one ends.
    ref_and_path: &'a [String],
    is_branch: bool,
}

pub fn locate(
    url: &str,
    settings: &Settings,
    open: impl Fn(&str) -> Result<RemoteProject, Fault>,
) -> Result<Location, Fault> {
    let not_found = |cause: &str| Fault::new(FaultKind::ProjectNotFound, format!("{cause} {}", settings.describe()));
    let address = Address::parse(&without_user_name(url))
        .ok_or_else(|| not_found("That URL is malformed, or holds a password or `..`."))?;
    let (forge, path) = (settings.forges().iter())
        .filter_map(|forge| Some((forge, path_on(forge, &address)?)))
        .min_by_key(|(_, path)| without_git(path.trim_end_matches('/')).len())
        .ok_or_else(|| not_found("That URL is not on a configured forge."))?;
    let Some(kind) = forge.kind else {
        let project = format!("{}/{}", address.origin, address.path().trim_start_matches('/'));
        return Ok(Location { project, git_ref: None, path: None });
    };
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).map(decode).collect();
    let page = read_page(kind, &segments, address.target.contains("ref_type=heads"))
        .ok_or_else(|| not_found("That URL is not of a project, a directory or a file."))?;

    let project = format!("{}:{}", kind.prefix(), page.project.join("/"));
    if page.ref_and_path.is_empty() {
        return Ok(Location { project, git_ref: None, path: None });
    }
    let (git_ref, length) = split_ref(&open(&project)?, &page)?;
    let path = Some(page.ref_and_path[length..].join("/")).filter(|path| !path.is_empty());
    Ok(Location { project, git_ref: Some(git_ref), path })
}

/// The clone URLs that Bitbucket and Azure DevOps show have one.
fn without_user_name(url: &str) -> String {
    let parts = url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split_once('@')?)));
    match parts {
        Some((scheme, (user, rest))) if !user.contains([':', '/', '\\', '?', '#']) => format!("{scheme}://{rest}"),
        _ => url.to_owned(),
    }
}

fn path_on(forge: &Forge, address: &Address) -> Option<String> {
    if forge.kind.is_none() {
        return forge.project_at(address.path()).filter(|_| address.origin == forge.web.origin).map(str::to_owned);
    }
    let is_github = forge.kind == Some(Kind::GitHub) && forge.is_public_service();
    if is_github && address.origin == Origin::https("raw.githubusercontent.com") {
        let [_, owner, name, rest] = address.path().splitn(4, '/').collect::<Vec<_>>()[..] else { return None };
        return Some(format!("{owner}/{name}/raw/{rest}"));
    }
    address.below(&forge.web).map(str::to_owned)
}

fn read_page(kind: Kind, segments: &[String], says_branch: bool) -> Option<Page<'_>> {
    let (project, route) = match kind {
        Kind::GitLab => match segments.iter().position(|segment| segment == "-") {
            Some(dash) => (&segments[..dash], &segments[dash + 1..]),
            None => (segments, &[][..]),
        },
        Kind::GitHub | Kind::Gitea => segments.split_at_checked(2)?,
    };
    let words: Vec<_> = route.iter().map(String::as_str).collect();
    let (skipped, is_branch) = match (kind, &words[..]) {
        (_, []) => (0, false),
        (_, ["commit", _]) => (1, false),
        (Kind::Gitea, ["src" | "raw" | "media" | "blame", of @ ("branch" | "tag" | "commit"), _, ..]) => {
            (2, *of == "branch")
        }
        (Kind::GitLab | Kind::GitHub, ["blob" | "raw" | "blame" | "tree", _, ..]) => (1, says_branch),
        _ => return None,
    };
    Some(Page { project, ref_and_path: &route[skipped..], is_branch })
}

/// The ref, and how many segments it takes. If none exists it is the first, for the core to refuse.
fn split_ref(project: &RemoteProject, page: &Page<'_>) -> Result<(String, usize), Fault> {
    let segments = page.ref_and_path;
    let shortest = if segments[0] == "refs" { segments.len().min(3) } else { 1 };
    for length in shortest..=segments.len().min(MAX_REF_SEGMENTS) {
        let name = segments[..length].join("/");
        let branch = format!("refs/heads/{name}");
        if !page.is_branch {
            if project.commit_named(&name)?.is_some() {
                return Ok((name, length));
            }
        } else if let Some(commit) = project.commit_named(&branch)? {
            // The short name would mean a tag, if there is one like it.
            return Ok((if project.commit_named(&name)? == Some(commit) { name } else { branch }, length));
        }
    }
    Ok((segments[..shortest].join("/"), shortest))
}
