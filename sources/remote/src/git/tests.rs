//! Git's protocol against `git upload-pack`: what is asked, and how its replies and damaged copies of them are read.

use std::cell::RefCell;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use gix_hash::{ObjectId, Prefix};
use repo_reader_fixtures::repository::{Repository, git_command};
use repo_reader_git::ObjectStore;
use repo_reader_git::paged::Decoder;
use repo_reader_source::Unlimited;

use super::pack::{self, End};
use super::packets::{Packets, ReplyError, command};
use super::refs::Refs;
use super::store::RemoteStore;
use super::{ScopedCache, Server};
use crate::Address;
use crate::net::tests::{client, response};

thread_local! {
    /// The bodies of this test's requests.
    static ASKED: RefCell<String> = RefCell::default();
}

fn upload_pack(repository: &std::path::Path, version: u8, flags: &[&str], request: &[u8]) -> Vec<u8> {
    let mut command = git_command(repository);
    command
        .env("GIT_PROTOCOL", format!("version={version}"))
        .args(["upload-pack", "--stateless-rpc"])
        .args(flags)
        .arg(".");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(request).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// A server that is git itself, but for what `change` does to each reply.
fn connect(repository: &Repository, version: u8, change: fn(Vec<u8>) -> Vec<u8>) -> Option<Server> {
    let path = repository.path.clone();
    wasip2::serve(move |sent| {
        ASKED.with_borrow_mut(|asked| *asked += &String::from_utf8_lossy(&sent.body));
        let (flags, kind) =
            if sent.body.is_empty() { (&["--advertise-refs"][..], "advertisement") } else { (&[][..], "result") };
        let headers = vec![("content-type".into(), format!("application/x-git-upload-pack-{kind}").into())];
        wasip2::Reply { status: 200, headers, body: change(upload_pack(&path, version, flags, &sent.body)) }
    });
    Server::connect(client(), "group/project").ok()
}

fn with_history(flags: &[&str]) -> Repository {
    let repository = Repository::init(flags);
    (1..4).for_each(|version| _ = repository.write("a", "a line of text\n".repeat(20 * version)).commit());
    repository.git(&["tag", "--message=Release", "v1", "HEAD~"]);
    repository
}

#[test]
fn capabilities_and_refs_are_read_as_git_gives_them() {
    for (format, version) in [("sha1", 2), ("sha256", 2), ("sha1", 0), ("sha256", 0)] {
        let repository = with_history(&[&format!("--object-format={format}")]);
        let (server, mut refs) = (connect(&repository, version, |reply| reply).unwrap(), Refs::default());
        assert_eq!((server.hash_kind.to_string(), server.has_filters()), (format.to_owned(), false));
        refs.list_branches_and_tags(&server).unwrap();
        let ours = refs.iter().map(|(name, found)| {
            let peeled =
                if found.peeled == found.target { String::new() } else { format!("{} {name}^{{}}\n", found.peeled) };
            format!("{} {name}\n{peeled}", found.target)
        });
        assert_eq!(String::from_iter(ours), repository.git(&["show-ref", "--dereference"]));
        assert_eq!(refs.head_branch.as_deref(), Some("refs/heads/main"));
    }
}

#[test]
fn an_advertisement_may_name_the_service_and_must_be_whole() {
    let repository = with_history(&[]);
    let named = |reply: Vec<u8>| [&b"001e# service=git-upload-pack\n0000"[..], &reply].concat();
    assert!([0, 2].iter().all(|version| connect(&repository, *version, named).is_some()));
    let cut = connect(&repository, 0, |reply| reply[..reply.len() - 4].to_vec()).unwrap();
    assert!(Refs::default().list_branches_and_tags(&cut).is_err());
    assert!(connect(&repository, 2, |reply| [&b"000eversion 1\n"[..], &reply[14..]].concat()).is_none());
    assert!(connect(&repository, 2, |reply| reply[..reply.len() - 4].to_vec()).is_none());
    assert!(connect(&repository, 2, |reply| [&reply, &b"0000"[..]].concat()).is_none());
}

#[test]
fn a_servers_error_is_declining_only_if_it_says_so() {
    let first_line =
        |body: &str| Packets::new(response(200, &[], body.as_bytes())).line().map(|line| line.map(<[u8]>::to_vec));
    assert!(matches!(first_line("0008one\n"), Ok(Some(line)) if line == b"one"));
    assert!(matches!(first_line("0000"), Ok(None)));
    assert!(matches!(first_line("0013ERR not our ref"), Err(ReplyError::Declined)));
    assert!(matches!(first_line("0012ERR rate limit"), Err(ReplyError::Throttled)));
    assert!(matches!(first_line("0011ERR disk full"), Err(ReplyError::GaveUp)));
    assert!(matches!(first_line("<html>"), Err(ReplyError::Malformed)));
    assert!(matches!(first_line("0009one"), Err(ReplyError::Broken(_))));
}

#[test]
fn a_pack_gives_gits_objects_and_a_cut_one_is_never_complete() {
    let repository = with_history(&[]);
    let wants = [format!("want {}", repository.git(&["rev-parse", "HEAD"]).trim()), "ofs-delta".into(), "done".into()];
    let reply = upload_pack(&repository.path, 2, &[], command("fetch", &[], &wants).unwrap().as_bytes());
    let receive = |reply: &[u8]| {
        let (kind, address) = (gix_hash::Kind::Sha1, Address::parse("https://forge.test/").unwrap());
        let (packets, cache) = (Packets::new(response(200, &[], reply)), ScopedCache::new(None, &address, None));
        let received =
            pack::receive(packets, 0, kind, &mut Decoder::new(kind, 1 << 20, Arc::new(Unlimited)), &cache, false);
        let (pack, _) = received.ok().filter(|(_, end)| matches!(end, End::Complete))?;
        Some(std::collections::BTreeSet::from_iter(pack.index.into_keys()))
    };
    let expected = repository.git(&["rev-list", "--objects", "--no-object-names", "HEAD"]);
    assert_eq!(receive(&reply), Some(expected.lines().map(|id| id.parse::<ObjectId>().unwrap()).collect()));
    assert!((0..reply.len()).step_by(7).all(|length| receive(&reply[..length]).is_none()));
}

fn store(repository: &Repository, version: u8) -> RemoteStore {
    let cache = ScopedCache::new(None, &Address::parse("https://forge.test/").unwrap(), None);
    RemoteStore::new(connect(repository, version, |reply| reply).unwrap(), cache)
}

fn id(repository: &Repository, name: &str) -> ObjectId {
    repository.git(&["rev-parse", name]).trim().parse().unwrap()
}

#[test]
fn a_server_that_allows_hidden_tips_is_asked_for_files_by_id_as_git_asks() {
    let repository = with_history(&[]);
    for setting in ["uploadpack.allowFilter", "uploadpack.allowTipSHA1InWant"] {
        repository.git(&["config", setting, "true"]);
    }
    let (store, blob) = (store(&repository, 0), id(&repository, "HEAD:a"));
    store.object(store.find_ref("HEAD").unwrap().unwrap()).unwrap();
    assert_eq!(store.object(blob).unwrap().unwrap().1, repository.git(&["show", "HEAD:a"]).as_bytes());
    assert!(ASKED.take().contains(&format!("want {blob}")));
}

#[test]
fn a_short_id_is_looked_for_on_the_default_branch_before_the_other_refs() {
    let repository = with_history(&[]);
    repository.git(&["switch", "--quiet", "--create", "side"]);
    (0..2).for_each(|_| _ = repository.commit());
    repository.git(&["switch", "--quiet", "main"]);
    for (name, needs_others) in [("main~2", false), ("side~", true), ("v1", false)] {
        let commit = id(&repository, name);
        assert_eq!(store(&repository, 2).ids_with_prefix(Prefix::new(&commit, 7).unwrap()).unwrap(), [commit]);
        assert_eq!(ASKED.take().contains(&format!("want {}", id(&repository, "side"))), needs_others, "{name}");
    }
}
