//! The refs that a request selects, in the order of the answer.

use std::collections::HashSet;

use repo_reader_source::history::{History, ObjectId, Peeled, Reference};
use repo_reader_source::refs;
use serde::{Deserialize, Serialize};

use crate::error::Result;

#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub place: Place,
    /// Where in the full name the name starts that works as a ref.
    name_start: usize,
    pub target: ObjectId,
    /// None if there was no time to look.
    pub peeled: Option<Peeled>,
}

impl Listed {
    pub fn name(&self) -> &str {
        &self.place.full_name[self.name_start..]
    }
}

/// Where a ref stands in the answer. Without a date, it is placed by its version.
#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub seconds: Option<i64>,
    pub full_name: String,
}

impl Place {
    /// Rises with the date or the version.
    fn rank(&self) -> (Option<i64>, String) {
        (self.seconds, if self.seconds.is_some() { String::new() } else { version_key(short_name(&self.full_name)) })
    }
}

pub struct Listing<'a> {
    pub is_wanted: &'a dyn Fn(&str) -> bool,
    pub is_oldest_first: bool,
    /// The last ref of the page before.
    pub after: Option<&'a Place>,
    /// Whether to give up on the dates.
    pub is_short: &'a dyn Fn() -> bool,
}

impl Listing<'_> {
    pub fn list(&self, history: &dyn History) -> Result<Vec<Listed>> {
        let all = history.refs()?;
        let full_names: HashSet<_> = all.iter().map(|each| each.name.as_str()).collect();
        let (mut listed, mut has_dates) = (Vec::new(), self.after.is_none_or(|after| after.seconds.is_some()));
        for Reference { name, target } in all.iter().filter(|each| (self.is_wanted)(&each.name)) {
            let peeled = if (self.is_short)() { None } else { Some(history.peel(*target)?) };
            // Some tags lead to no commit.
            if peeled != Some(None) {
                let (peeled, name_start) = (peeled.flatten(), name.len() - working_name(name, &full_names).len());
                let seconds = peeled.and_then(|peeled| peeled.date).map(|date| date.seconds);
                has_dates &= seconds.is_some();
                listed.push(Listed {
                    place: Place { seconds, full_name: name.clone() },
                    name_start,
                    target: *target,
                    peeled,
                });
            }
        }
        listed.iter_mut().for_each(|each| each.place.seconds = each.place.seconds.filter(|_| has_dates));

        let compare = |(rank, name): (&(Option<i64>, String), &String), (other_rank, other_name): (&_, &_)| {
            let by_rank = rank.cmp(other_rank);
            if self.is_oldest_first { by_rank } else { by_rank.reverse() }.then_with(|| name.cmp(other_name))
        };
        let mut ranked = Vec::from_iter(listed.into_iter().map(|each| (each.place.rank(), each)));
        if let Some((after_rank, after)) = self.after.map(|after| (after.rank(), &after.full_name)) {
            ranked.retain(|(rank, each)| compare((rank, &each.place.full_name), (&after_rank, after)).is_gt());
        }
        ranked.sort_unstable_by(|left, right| {
            compare((&left.0, &left.1.place.full_name), (&right.0, &right.1.place.full_name))
        });
        Ok(ranked.into_iter().map(|(_, each)| each).collect())
    }
}

pub fn kind_of(full_name: &str) -> &'static str {
    if full_name.starts_with("refs/tags/") { "tag" } else { "branch" }
}

pub fn short_name(full_name: &str) -> &str {
    full_name.splitn(3, '/').nth(2).unwrap_or(full_name)
}

/// The shortest name that resolves to this ref, and not to one that git tries before it.
fn working_name<'a>(full_name: &'a str, all: &HashSet<&str>) -> &'a str {
    let leads_here = |name: &&str| {
        let tried = ["refs/", "refs/tags/", "refs/heads/", "refs/remotes/"].map(|place| format!("{place}{name}"));
        let is_special =
            *name == "@" || name.ends_with("HEAD") || name.starts_with("refs/") || ObjectId::from_hex(name).is_some();
        refs::is_name(name)
            && !is_special
            && tried.iter().find(|name| all.contains(name.as_str())).is_some_and(|first| first == full_name)
    };
    [short_name(full_name), full_name.trim_start_matches("refs/")].into_iter().find(leads_here).unwrap_or(full_name)
}

/// A text whose order is that of versions: `v1.9` before `v1.10`, and `v2.0-rc1` before `v2.0`.
fn version_key(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let keyed =
        runs.map(String::from_utf8_lossy).map(|run| match run.starts_with(|first: char| first.is_ascii_digit()) {
            true => format!("{run:0>20}"),
            false => run.replace('-', "\0"),
        });
    keyed.chain(["\u{1}".to_owned()]).collect()
}
