//! One directory's entries from a forge's tree API, through all its pages.

use std::fmt;
use std::io::BufReader;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::future::join_all;
use repo_reader_source::{EntryKind, Fault};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::api::Api;
use super::routes::Directory;
use crate::Kind;
use crate::net::{Purpose, Response};
use crate::object_id::ObjectId;

/// An entry takes about 130 bytes, so these keep a call's listings within 25 MiB.
const MAX_HELD_ENTRIES: usize = 190_000;
pub const MAX_LISTING_ENTRIES: usize = 120_000;

#[derive(Clone)]
pub struct Entry {
    /// The path from the repository's top, with a `/` after a directory's.
    pub key: Box<str>,
    pub kind: EntryKind,
    pub id: ObjectId,
    pub size: Option<u64>,
}

impl Entry {
    pub fn path(&self) -> &str {
        self.key.strip_suffix('/').unwrap_or(&self.key)
    }
}

pub struct Listing {
    /// In git order.
    pub entries: Vec<Entry>,
    /// It holds all that is below the directory, not only its own entries.
    pub is_deep: bool,
}

impl Listing {
    pub fn find(&self, path: &str) -> Option<&Entry> {
        let with_key = |key: &str| self.entries.binary_search_by(|entry| (*entry.key).cmp(key)).ok();
        with_key(path).or_else(|| with_key(&format!("{path}/"))).map(|index| &self.entries[index])
    }
}

/// How much to ask for.
#[derive(Clone, Copy)]
pub struct ListOptions {
    pub deep: bool,
    pub max_pages: usize,
    pub purpose: Purpose,
}

/// A listing, or word that it is too long: the number of pages that it would take, if it can be had at all.
pub type Listed<L = Listing> = Result<L, Option<usize>>;

/// How many entries the next listing may have, when a call already holds this many.
pub fn room(held: &AtomicUsize) -> usize {
    MAX_HELD_ENTRIES.saturating_sub(held.load(Relaxed)).min(MAX_LISTING_ENTRIES)
}

/// The listing of one directory.
pub struct Lister<'a> {
    pub api: &'a Api,
    pub directory: &'a Directory,
    pub options: ListOptions,
    /// The entries that the call holds. Each page adds to it, so listings that run together share the limit.
    pub held: &'a AtomicUsize,
}

impl Lister<'_> {
    /// Fetches every page. Gitea numbers its pages, so they are fetched together; each of GitLab's
    /// names the next; GitHub has none, and truncates. A directory that does not exist has no entries.
    pub async fn list(&self) -> Result<Listed, Fault> {
        let Self { api, options, .. } = self;
        let mut first = self.page(None).await?;
        let mut entries = std::mem::take(&mut first.entries);
        let mut pages = vec![first];
        match api.routes.kind {
            Kind::GitHub if pages[0].truncated => return Ok(Err(None)),
            Kind::Gitea if pages[0].truncated && !pages[0].overflowed => {
                let count = pages[0].total_count.div_ceil(entries.len().max(1));
                if count > options.max_pages {
                    return Ok(Err(Some(count)));
                }
                let page = async |number| self.page(Some(&format!("page={number}"))).await;
                pages.extend(join_all((2..=count).map(page)).await.into_iter().collect::<Result<Vec<_>, _>>()?);
            }
            Kind::GitLab => {
                while let Some(next) = pages.last().and_then(|page| page.next.clone()) {
                    if pages.len() >= options.max_pages {
                        return Ok(Err(None));
                    }
                    if pages.iter().rev().skip(1).any(|page| page.next.as_ref() == Some(&next)) {
                        return Err(api.client.unavailable("sends the pages of this directory in a circle."));
                    }
                    pages.push(self.page(Some(&next)).await?);
                }
            }
            _ => {}
        }
        if pages.iter().any(|page| page.overflowed) {
            return Ok(Err(None));
        }
        let promised = pages[0].total_count;
        entries.extend(pages.into_iter().flat_map(|page| page.entries));
        if entries.len() < promised {
            return Err(api.client.unavailable("left entries out of a directory's listing. Try again."));
        }
        entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        entries.dedup_by(|a, b| a.key == b.key && a.id == b.id);
        entries.shrink_to_fit();
        Ok(Ok(Listing { entries, is_deep: options.deep }))
    }

    async fn page(&self, page: Option<&str>) -> Result<Page, Fault> {
        let Self { api, directory, options, held } = self;
        let is_gitlab = api.routes.kind == Kind::GitLab;
        let request = api.routes.tree(directory, options.deep, page).for_purpose(options.purpose);
        let read = async |mut response: Response| {
            let status = response.status;
            if status != 200 {
                response.discard().await;
                return Ok(match status {
                    // An old GitLab has no unpaged form.
                    400 if is_gitlab && options.deep => Some(Page { overflowed: true, ..Page::default() }),
                    404 if is_gitlab && page.is_none() && !directory.path.is_empty() => Some(Page::default()),
                    _ => None,
                });
            }
            // GitLab's paths start at the top, and the others' at the directory.
            let prefix =
                if is_gitlab || directory.path.is_empty() { String::new() } else { format!("{}/", directory.path) };
            let mut page = Page { next: next_page(&response), ..Page::default() };
            // Streamed, since a large tree's JSON is several times the size of its entries.
            let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, &mut response));
            match (PageReader { page: &mut page, prefix: &prefix, room: room(held) }).deserialize(&mut json) {
                Ok(()) => json.end().ok().filter(|()| page.has_entry_list),
                Err(_) if page.overflowed => Some(()),
                Err(error) if error.is_io() => return Err(api.client.broken(std::io::Error::from(error).kind())),
                Err(_) => None,
            }
            .ok_or_else(|| api.client.unexpected_body(&response))?;
            if page.overflowed || (page.truncated && api.routes.kind == Kind::GitHub) {
                page.entries = Vec::new();
            }
            held.fetch_add(page.entries.len(), Relaxed);
            Ok(Some(page))
        };
        api.client.fetch(&request, read).await?.ok_or_else(|| api.missing_object())
    }
}

/// The parameter that names GitLab's next page. The rest of its link is not to be trusted: behind
/// a proxy it names another host.
fn next_page(response: &Response) -> Option<String> {
    let link = response.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
    let parameters = || link.split('>').take(1).flat_map(|url| url.split(['?', '&']).skip(1));
    let parameter = |name| parameters().find(|parameter| parameter.starts_with(name));
    parameter("page_token=").or_else(|| parameter("page=")).map(str::to_owned)
}

#[derive(Default)]
struct Page {
    entries: Vec<Entry>,
    has_entry_list: bool,
    /// On GitHub, entries were left out. On Gitea, pages follow.
    truncated: bool,
    total_count: usize,
    next: Option<String>,
    /// There was no room for it.
    overflowed: bool,
}

#[derive(Deserialize)]
struct WireEntry {
    path: String,
    mode: String,
    #[serde(alias = "id")]
    sha: ObjectId,
    size: Option<u64>,
}

/// Reads GitLab's bare list, or the others' object around one.
struct PageReader<'a> {
    page: &'a mut Page,
    prefix: &'a str,
    room: usize,
}

impl<'de> DeserializeSeed<'de> for PageReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for PageReader<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a tree")
    }

    /// Gitea's empty list.
    fn visit_unit<E>(self) -> Result<(), E> {
        self.page.has_entry_list = true;
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.page.has_entry_list = true;
        while let Some(WireEntry { path, mode, sha, size }) = list.next_element()? {
            if self.page.entries.len() >= self.room {
                self.page.overflowed = true;
                return Err(de::Error::custom("no room"));
            }
            let (kind, slash) = match mode.trim_start_matches('0') {
                "40000" => (EntryKind::Directory, "/"),
                "120000" => (EntryKind::Symlink, ""),
                "160000" => (EntryKind::Submodule, ""),
                _ => (EntryKind::File, ""),
            };
            self.page.entries.push(Entry { key: [self.prefix, &path, slash].concat().into(), kind, id: sha, size });
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "tree" => {
                    fields.next_value_seed(PageReader { page: self.page, prefix: self.prefix, room: self.room })?
                }
                "truncated" => self.page.truncated = fields.next_value()?,
                "total_count" => self.page.total_count = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
