//! Which field a key means, and the error when it means none.

use super::field::{Declared, Kind};
use crate::error::{Code, Error, echo};
use crate::near::nearest;

/// Whether two names differ only as snake_case, kebab-case and camelCase do.
pub fn same_name(declared: &str, given: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-')).map(|byte| byte.to_ascii_lowercase())
    }
    letters(declared).eq(letters(given))
}

pub fn unknown_field(key: &str, known: &[Declared]) -> Error {
    let nested = known.iter().find_map(|field| match field.kind {
        Kind::List(inner) => Some((field.name, inner)),
        _ => None,
    });
    let advice = match (meant(key, known), nested.and_then(|(list, inner)| Some((list, meant(key, inner)?)))) {
        (_, Some((list, name))) if same_name(name, key) => format!("{name} belongs in each entry of {list}."),
        (Some("line_start"), _) => "Did you mean line_start? It counts from 1, and -N is the last N lines.".to_owned(),
        (Some(name), _) => format!("Did you mean {name}?"),
        (None, Some((list, name))) => format!("Did you mean {name}, in each entry of {list}?"),
        (None, None) => {
            format!("The fields here are {}.", known.iter().map(|field| field.name).collect::<Vec<_>>().join(", "))
        }
    };
    Code::InvalidRequest.error(format!("Unknown field '{}'. {advice}", echo(key)))
}

fn meant(key: &str, known: &[Declared]) -> Option<&'static str> {
    let mistaken = |field: &&Declared| field.mistaken_names.split_whitespace().any(|name| same_name(name, key));
    let nearest_name = || nearest(key, known.iter().map(|field| field.name)).first().copied();
    known.iter().find(mistaken).map(|field| field.name).or_else(nearest_name)
}
