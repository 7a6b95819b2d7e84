//! The `authors` output of a log.
//!
//! The counts come from a *stretch* of the log: the whole of it, unless time ran short. The host keeps
//! them for the stretch's later pages, and a cursor holds enough to count again.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use repo_reader_source::history::Date;
use serde::{Deserialize, Serialize};

use super::reader::Position;
use super::selection::Selector;
use super::{Page, Progress, Within};
use crate::error::Result;
use crate::git::Basis;
use crate::render::{Node, answer};
use crate::tools::paging::{End, Head, Results};
use crate::tools::revisions::{author_name, shown_date};

answer! {
    pub struct Authors<'a>("repository_authors", "==> authors @ {ref}\n{*}") {
        r#ref: &'a str = Attribute,
    }
}

impl<'a> Head for Authors<'a> {
    type Item = AuthorNode<'a>;
    const LIST: &'static str = "authors";
    const UNFINISHED: &'static str = "Authors not finished";
    const HAS_SHARES: bool = true;
}

answer! {
    pub struct AuthorNode<'a>("author", "{commits} {author} {first} {last}\n") {
        author: &'a str = Attribute,
        commits: u64 = Attribute,
        first: &'a str = Attribute,
        last: &'a str = Attribute,
    }
}

#[derive(Serialize, Deserialize)]
struct Tally {
    commits: u64,
    first: Date,
    last: Date,
}

#[derive(Serialize, Deserialize)]
struct Stretch {
    /// Most commits first, and then by name.
    authors: Vec<(String, Tally)>,
    examined: usize,
    next: Option<Position>,
    reached_time: Option<i64>,
    basis: Basis,
}

fn count(page: &Page<'_>, selector: &mut Selector<'_>) -> Result<Stretch> {
    let mut tallies = BTreeMap::new();
    while let Some(commit) = selector.next(usize::MAX)? {
        commit.files.iter().flat_map(|it| &it.files).for_each(|file| page.context.rely_on(&file.path));
        let date = commit.description.date;
        let name = author_name(&commit.description.author, page.format, page.budget);
        let tally = tallies.entry(name).or_insert(Tally { commits: 0, first: date, last: date });
        tally.commits += 1;
        tally.first = if date.seconds < tally.first.seconds { date } else { tally.first };
        tally.last = if date.seconds > tally.last.seconds { date } else { tally.last };
        selector.advance();
    }
    let mut authors = Vec::from_iter(tallies);
    authors.sort_by_key(|(_, tally)| Reverse(tally.commits));
    let (next, basis) = (selector.reader.close(page.budget)?, page.context.basis());
    Ok(Stretch { authors, examined: selector.examined, next, reached_time: selector.reader.reached_time, basis })
}

pub fn fill(
    page: &Page<'_>,
    mut selector: Selector<'_>,
    results: &mut Results<Authors<'_>, Progress>,
) -> Result<End<Progress>> {
    let start = selector.reader.position().clone();
    let key = |examined: usize| ("authors", &start, examined);
    let (kept, given) = match page.within {
        Within::Authors { examined, given } => {
            selector.limit = Some(examined);
            (page.kept.get::<Stretch>(&key(examined)), given)
        }
        _ => (None, 0),
    };
    let stretch = match kept {
        Some(stretch) => stretch,
        None => count(page, &mut selector).inspect(|stretch| page.kept.put(&key(stretch.examined), stretch))?,
    };
    page.context.resume(&stretch.basis)?;
    page.note_gaps(results);
    if stretch.authors.is_empty() && stretch.next.is_none() {
        page.note_empty(results);
    }
    if stretch.next.is_some() {
        page.note_reach(stretch.reached_time, " Later pages count older commits, so add up each author's.", results);
    }
    for ((author, tally), place) in stretch.authors.iter().zip(1..).skip(given) {
        if place - given > page.wanted {
            return Ok(End::PastLastItem);
        }
        let [first, last] = [tally.first, tally.last].map(|date| shown_date(date, page.format));
        let node = AuthorNode { author, commits: tally.commits, first: &first, last: &last };
        let past =
            Progress { position: start.clone(), within: Within::Authors { examined: stretch.examined, given: place } };
        if let Err(full) = results.add(&node.value(), past) {
            return Ok(End::Before(full, None));
        }
    }
    Ok(stretch.next.map_or(End::Last, |next| End::At(next.into())))
}
