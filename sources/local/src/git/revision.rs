//! From a ref to a commit.

use std::collections::HashSet;
use std::process::{Command, Stdio};

use gix::ObjectId;
use gix::hash::Prefix;
use gix::object::Kind;
use repo_reader_source::refs::{self, Step};
use repo_reader_source::{Fault, FaultKind};

use super::git::{Git, cause};

/// Keeps suggestions within the guest's memory, however many refs there are.
const MAX_REF_NAMES: usize = 50_000;

pub fn resolve(git: &Git, revision: &str) -> Result<ObjectId, Fault> {
    let (name, steps) = refs::split(revision);
    let object = find_object(git, name)?.ok_or_else(|| not_found(git))?;
    let mut commit = peel_to_commit(git, object)?.ok_or_else(|| Fault::new(FaultKind::RefNotFound, ""))?;
    for Step { generations, parent } in refs::steps(steps) {
        for _ in 0..generations {
            let parents = git.learn(commit, |repository| {
                Ok(Some(repository.find_commit(commit)?.parent_ids().map(gix::Id::detach).collect::<Vec<_>>()))
            })?;
            let found = parents.get(parent).copied().filter(|&parent| git.has(parent));
            commit = found.ok_or_else(|| not_found(git))?;
        }
    }
    Ok(commit)
}

fn not_found(git: &Git) -> Fault {
    let shallow = git.common_directory().join("shallow").exists();
    Fault::new(
        FaultKind::RefNotFound,
        if shallow { "This clone is shallow, so git fetch --unshallow may bring it." } else { "" },
    )
}

/// In git's order: a full id, a ref, a short id. Then the one remote-tracking branch of that name.
fn find_object(git: &Git, name: &str) -> Result<Option<ObjectId>, Fault> {
    let full_length = git.repository().object_hash().len_in_hex();
    if name.len() == full_length
        && let Ok(id) = ObjectId::from_hex(name.as_bytes())
    {
        return Ok(git.has(id).then_some(id));
    }
    if let Some(id) = find_ref(git, name)? {
        return Ok(Some(id));
    }
    let mut candidates = Vec::new();
    if let Some(prefix) = Prefix::from_hex(name).ok().filter(|_| name.len() < full_length) {
        let mut objects = HashSet::new();
        _ = git.repository().objects.lookup_prefix(prefix, Some(&mut objects));
        candidates.extend(objects.into_iter().filter(|&id| matches!(peel_to_commit(git, id), Ok(Some(_)))));
    }
    if candidates.is_empty() {
        let remotes: Vec<_> = git.repository().remote_names().iter().map(|remote| remote.to_string()).collect();
        for remote in remotes {
            candidates.extend(find_ref(git, &format!("refs/remotes/{remote}/{name}"))?);
        }
    }
    match candidates.as_slice() {
        [] => Ok(None),
        [only] => Ok(Some(*only)),
        _ => Err(Fault::new(FaultKind::RefNotFound, "It is ambiguous: give more of the id, or the remote's name too.")),
    }
}

fn peel_to_commit(git: &Git, mut id: ObjectId) -> Result<Option<ObjectId>, Fault> {
    loop {
        match git.header(id)?.kind() {
            Kind::Commit => return Ok(Some(id)),
            Kind::Tree | Kind::Blob => return Ok(None),
            Kind::Tag => {
                id = git.learn(id, |repository| Ok(Some(repository.find_tag(id)?.target_id()?.detach())))?;
            }
        }
    }
}

fn find_ref(git: &Git, name: &str) -> Result<Option<ObjectId>, Fault> {
    if uses_reftable(git) {
        let id = ask_git(git, &["rev-parse", "--verify", "--quiet", "--end-of-options", name])?;
        return Ok(ObjectId::from_hex(id.trim().as_bytes()).ok());
    }
    let repository = git.repository();
    let Ok(name) = <&gix::refs::PartialNameRef>::try_from(name) else { return Ok(None) };
    match repository.try_find_reference(name) {
        // An unborn branch is the one thing that a symbolic ref does not lead to.
        Ok(found) => Ok(found.and_then(|mut reference| reference.follow_to_object().ok()).map(gix::Id::detach)),
        // A name too long for the file system, or one that goes through a ref as if a directory.
        Err(_) if name.as_bstr().len() > 200 => Ok(None),
        Err(error) => Err(Fault::unreadable(format!("The ref cannot be read: {}. Run git fsck.", cause(&error)))),
    }
}

/// A name for `HEAD` that resolves to the same commit.
pub fn default_name(git: &Git) -> String {
    let head = if uses_reftable(git) {
        ask_git(git, &["symbolic-ref", "--quiet", "HEAD"]).ok()
    } else {
        git.repository().head_name().ok().flatten().map(|name| name.to_string())
    };
    match head.as_deref().and_then(|head| head.trim().strip_prefix("refs/heads/")) {
        Some(branch) if matches!(find_ref(git, &format!("refs/tags/{branch}")), Ok(Some(_))) => {
            format!("heads/{branch}")
        }
        Some(branch) => branch.to_owned(),
        None => "HEAD".to_owned(),
    }
}

/// Branches and tags, with a remote-tracking branch under the name that it has on its remote.
pub fn short_names(git: &Git) -> Vec<String> {
    let full_names: Vec<String> = if uses_reftable(git) {
        ask_git(git, &["for-each-ref", "--format=%(refname)"]).unwrap_or_default().lines().map(str::to_owned).collect()
    } else {
        let repository = git.repository();
        let references = repository.references().ok();
        let all = references.iter().filter_map(|references| references.all().ok()).flatten().flatten();
        all.map(|reference| reference.name().to_string()).collect()
    };
    let shorten = |full: &String| {
        let on_remote = || full.strip_prefix("refs/remotes/")?.split_once('/').map(|(_, branch)| branch);
        let name = full.strip_prefix("refs/heads/").or_else(|| full.strip_prefix("refs/tags/")).or_else(on_remote)?;
        (name != "HEAD").then(|| name.to_owned())
    };
    let mut names: Vec<_> = full_names.iter().filter_map(shorten).take(MAX_REF_NAMES).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn uses_reftable(git: &Git) -> bool {
    git.repository().config_snapshot().string("extensions.refStorage").is_some_and(|storage| storage == "reftable")
}

/// gix cannot read reftable. These commands run no hook, and the settings keep them off the network.
fn ask_git(git: &Git, arguments: &[&str]) -> Result<String, Fault> {
    let mut command = Command::new("git");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(name);
    }
    command.arg("--git-dir").arg(git.repository().git_dir()).args(["--no-pager", "-c", "core.fsmonitor=false"]);
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", "none")]);
    match command.args(arguments).stdin(Stdio::null()).output() {
        // 1 is a quiet "no such ref".
        Ok(output) if matches!(output.status.code(), Some(0 | 1)) => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        _ => Err(Fault::unsupported(
            "This repository keeps its refs in reftable, which needs git 2.45 or later on PATH.",
        )),
    }
}
