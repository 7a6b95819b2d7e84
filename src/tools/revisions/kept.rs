//! What one page of an answer leaves in the host's cache for the next.
//!
//! Such values depend on the exclusion rules. So a first page never reads one, and a later page finds
//! only those that were left for the same request to the same project. Since a rule may be added between
//! two pages, a value that the rules bear on holds its [`Basis`](crate::git::Basis), to be checked again.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache;
use crate::request::Fields;

const TOPIC: &str = "pages of history";

pub struct Kept(Vec<String>);

impl Kept {
    /// `directories` are the project's, which a request need not name.
    pub fn new(fields: &Fields<'_>, directories: &[String]) -> Self {
        let given =
            fields.given().filter(|(name, _)| !matches!(*name, "cursor" | "format" | "max_bytes" | "max_results"));
        let mut scope = Vec::from_iter(given.map(|(name, value)| format!("{name}={value}")));
        scope.sort_unstable();
        Self([&scope, directories].concat())
    }

    pub fn get<V: DeserializeOwned>(&self, key: &impl Serialize) -> Option<V> {
        cache::get(TOPIC, &(&self.0, key))
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) {
        cache::put(TOPIC, &(&self.0, key), value);
    }
}

/// A key in a form that can itself be kept.
pub type Name = Vec<u8>;

pub fn name(key: &impl Serialize) -> Name {
    postcard::to_allocvec(key).unwrap_or_default()
}
