//! The latest outlines by content id, so that an outline and then a read of one file parse it once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use repo_reader_syntax::{Definition, Doubt};

/// For each of the two generations.
const GENERATION_BYTES: usize = 2 << 20;

/// A file's definitions in the order of its text, each before those that it encloses.
pub struct Outline {
    pub definitions: Vec<Definition>,
    pub doubts: Vec<Doubt>,
    pub package: Option<String>,
    pub total_lines: u64,
}

/// When the newer generation is full it replaces the older, so what was not used meanwhile is dropped.
#[derive(Default)]
struct Cache {
    newer: BTreeMap<String, Rc<Outline>>,
    newer_bytes: usize,
    older: BTreeMap<String, Rc<Outline>>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

pub fn get(key: &str) -> Option<Rc<Outline>> {
    CACHE.with_borrow(|cache| cache.newer.get(key).cloned()).or_else(|| {
        CACHE.with_borrow_mut(|cache| cache.older.remove(key)).inspect(|outline| keep(key.to_owned(), outline.clone()))
    })
}

pub fn keep(key: String, outline: Rc<Outline>) {
    let size =
        |each: &Definition| 2 * size_of::<Definition>() + each.symbol.len() + each.name.len() + each.signature.len();
    let bytes = 128 + key.len() + outline.definitions.iter().map(size).sum::<usize>();
    CACHE.with_borrow_mut(|cache| {
        if bytes > GENERATION_BYTES {
            return;
        }
        if cache.newer_bytes + bytes > GENERATION_BYTES {
            (cache.older, cache.newer_bytes) = (std::mem::take(&mut cache.newer), 0);
        }
        cache.newer_bytes += bytes;
        cache.newer.insert(key, outline);
    });
}
