//! The error for an unknown field, naming the one that was probably meant.

use super::{Field, Kind, same_name};
use crate::error::{Code, Error, echo};
use crate::near::nearest;

/// What other tools call our fields. These are not accepted, since their meanings vary.
const HABITS: &[(&str, &str)] = &[
    ("line_start", "offset start from line from_line first_line tail range view_range"),
    ("line_end", "end to to_line last_line"),
    ("max_lines", "limit lines count length head num_lines line_count"),
    ("column_start", "column col"),
    ("files", "file paths file_paths filenames"),
    ("path", "file file_path filename name dir directory folder"),
    ("ref", "branch tag commit sha rev revision"),
    ("project_path", "project project_id repo repository root"),
    ("find", "search query pattern grep"),
    ("pattern", "search query text find"),
    ("glob", "pattern include filter"),
    ("depth", "recursive max_depth"),
    ("max_results", "limit count max_count"),
    ("context_lines", "context"),
    ("ignore_case", "case_insensitive case_sensitive"),
    ("cursor", "offset page after"),
    ("max_bytes", "budget max_tokens max_chars"),
];

pub fn field(key: &str, known: &[Field]) -> Error {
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

fn meant(key: &str, known: &[Field]) -> Option<&'static str> {
    let names = || known.iter().map(|field| field.name);
    let by_habit = HABITS.iter().filter(|(_, habits)| habits.split(' ').any(|habit| same_name(habit, key)));
    let by_habit = by_habit.map(|(name, _)| *name).find(|name| names().any(|known| known == *name));
    by_habit.or_else(|| nearest(key, names()).first().copied())
}
