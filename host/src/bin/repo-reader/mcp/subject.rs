//! What a call asked for, in words that are safe to log.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

const MAX_FILES: usize = 20;
const MAX_CHARACTERS: usize = 200;

/// Shows the project, refs and paths in a call's arguments. A search pattern may be a secret that
/// someone is looking for, so it is left out.
pub struct Subject<'a>(pub &'a [u8]);

impl Display for Subject<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Ok(arguments) = serde_json::from_slice::<Value>(self.0) else { return Ok(()) };
        field(out, "project", &arguments["project_path"])?;
        place(out, &arguments)?;
        let files = match &arguments["files"] {
            Value::Array(files) => files.as_slice(),
            file => std::slice::from_ref(file),
        };
        files.iter().take(MAX_FILES).try_for_each(|file| place(out, file))?;
        if files.len() > MAX_FILES { write!(out, " more_files={}", files.len() - MAX_FILES) } else { Ok(()) }
    }
}

fn place(out: &mut Formatter, entry: &Value) -> fmt::Result {
    field(out, "path", entry.get("path").unwrap_or(entry))?;
    field(out, "ref", &entry["ref"])
}

fn field(out: &mut Formatter, name: &str, value: &Value) -> fmt::Result {
    let Some(text) = value.as_str() else { return Ok(()) };
    // Debug quoting keeps a name from forging a line or steering a terminal.
    write!(out, " {name}={:?}", without_secrets(text).chars().take(MAX_CHARACTERS).collect::<String>())
}

/// A pasted URL may carry a token before its host or in its query.
fn without_secrets(text: &str) -> &str {
    let Some((_, rest)) = text.split_once("://") else { return text };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    rest.rsplit('@').next().unwrap_or_default()
}
