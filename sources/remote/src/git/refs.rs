//! The refs that a call has asked the server about.

use std::collections::BTreeMap;

use gix_hash::ObjectId;
use repo_reader_source::history::MAX_REFS;
use repo_reader_source::{Fault, FaultKind};

use super::packets::{Packets, ReplyError};
use super::server::Server;
use crate::net::MaxAge;

pub const HEAD: &str = "HEAD";
const BRANCHES_AND_TAGS: [&str; 2] = ["refs/heads/", "refs/tags/"];
const MAX_NAME_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Ref {
    pub target: ObjectId,
    /// What an annotated tag leads to. For any other ref, its target.
    pub peeled: ObjectId,
}

/// A name keeps its first answer for the whole call.
#[derive(Default)]
pub struct Refs {
    /// None for a name that the server does not have.
    by_name: BTreeMap<String, Option<Ref>>,
    /// The full name of the branch that `HEAD` is on.
    pub head_branch: Option<String>,
    has_branches_and_tags: bool,
    /// What is known of `HEAD` came from a cache, and is good only for finding exclusion rules.
    is_head_stale: bool,
}

#[derive(Default)]
struct Listed {
    refs: Vec<(String, Ref)>,
    head_branch: Option<String>,
    is_too_long: bool,
    was_cached: bool,
}

impl Refs {
    pub fn get(&self, name: &str) -> Option<Ref> {
        *self.by_name.get(name)?
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Ref)> {
        self.by_name
            .iter()
            .filter_map(|(name, found)| Some((name.as_str(), (*found)?)))
            .filter(|(name, _)| *name != HEAD)
    }

    /// The refs that are known so far, with `HEAD` first.
    pub fn tips(&self) -> impl Iterator<Item = Ref> {
        self.by_name.values().flatten().copied()
    }

    pub fn is_tip(&self, id: ObjectId) -> bool {
        self.tips().any(|tip| id == tip.target || id == tip.peeled)
    }

    /// Whether it is known, with no further request, if the server has this full name.
    pub fn knows(&self, name: &str) -> bool {
        (self.has_branches_and_tags && is_branch_or_tag(name)) || self.by_name.contains_key(name)
    }

    /// Learns these full names in one request, along with `HEAD`, which every call needs for its rules.
    pub fn look_up(&mut self, server: &Server, names: &[String], max_age: MaxAge) -> Result<(), Fault> {
        if self.is_head_stale && max_age == MaxAge::Fresh && names.iter().any(|name| name == HEAD) {
            self.by_name.remove(HEAD);
        }
        let is_unknown = |name: &&String| !self.knows(name);
        if !names.iter().any(|name| is_unknown(&name)) {
            return Ok(());
        }
        let head = HEAD.to_owned();
        let asked: Vec<_> =
            names.iter().filter(|name| **name != head).chain([&head]).filter(is_unknown).cloned().collect();
        let listed = list(server, &asked, max_age, |name| asked.iter().any(|asked| asked == name))?;
        self.learn(listed);
        asked.into_iter().for_each(|name| _ = self.by_name.entry(name).or_default());
        Ok(())
    }

    pub fn list_branches_and_tags(&mut self, server: &Server) -> Result<(), Fault> {
        if self.has_branches_and_tags {
            return Ok(());
        }
        let prefixes: Vec<_> = BRANCHES_AND_TAGS.into_iter().chain([HEAD]).map(str::to_owned).collect();
        let listed = list(server, &prefixes, MaxAge::Fresh, |name| name == HEAD || is_branch_or_tag(name))?;
        if listed.is_too_long {
            let message = "There are too many refs to list. Each still works as a ref.";
            return Err(Fault::new(FaultKind::TooLarge, message));
        }
        self.learn(listed);
        self.has_branches_and_tags = true;
        Ok(())
    }

    fn learn(&mut self, listed: Listed) {
        if !self.by_name.contains_key(HEAD) {
            (self.head_branch, self.is_head_stale) = (listed.head_branch, listed.was_cached);
        }
        listed.refs.into_iter().for_each(|(name, found)| _ = self.by_name.entry(name).or_insert(Some(found)));
    }
}

fn is_branch_or_tag(name: &str) -> bool {
    BRANCHES_AND_TAGS.iter().any(|place| name.starts_with(place))
}

/// A prefix matches longer names too, and a server may ignore it, so `is_wanted` chooses what is kept.
fn list(
    server: &Server,
    prefixes: &[String],
    max_age: MaxAge,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Listed, Fault> {
    server.send(&server.ls_refs(prefixes, max_age)?, |packets, was_cached| {
        let listed = read(packets, server.hash_kind, &is_wanted).map_err(|error| error.into_failure(&server.client))?;
        Ok(Listed { was_cached, ..listed })
    })
}

fn read(
    mut packets: Packets,
    hash_kind: gix_hash::Kind,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Listed, ReplyError> {
    let id = |hex: &str| ObjectId::from_hex(hex.as_bytes()).ok().filter(|id| id.kind() == hash_kind);
    let (mut listed, mut name_bytes) = (Listed::default(), 0);
    let text = |line: &[u8]| String::from_utf8_lossy(line).into_owned();
    let mut next = packets.first_line()?.map(text);
    while let Some(line) = next {
        next = packets.line()?.map(text);
        // Version 0 ends with the edges of a shallow repository.
        if line.starts_with("shallow ") {
            continue;
        }
        let mut words = line.split([' ', '\0']);
        let (target, name) = words.next().and_then(id).zip(words.next()).ok_or(ReplyError::Malformed)?;
        let attribute = |key: &str| words.clone().find_map(|word| word.strip_prefix(key));
        // Version 0 peels a tag on a line of its own, after the tag's.
        if let Some(tag) = name.strip_suffix("^{}") {
            listed.refs.last_mut().into_iter().filter(|(last, _)| last == tag).for_each(|(_, it)| it.peeled = target);
            continue;
        }
        if !is_wanted(name) {
            continue;
        }
        if name == HEAD {
            listed.head_branch = attribute("symref-target:").or(attribute("symref=HEAD:")).map(str::to_owned);
        }
        let peeled = attribute("peeled:").map_or(Some(target), id).ok_or(ReplyError::Malformed)?;
        listed.refs.push((name.to_owned(), Ref { target, peeled }));
        name_bytes += name.len();
        if listed.refs.len() > MAX_REFS || name_bytes > MAX_NAME_BYTES {
            return Ok(Listed { is_too_long: true, ..Listed::default() });
        }
    }
    packets.finish().map(|()| listed)
}
