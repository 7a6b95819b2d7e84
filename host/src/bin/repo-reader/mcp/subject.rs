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
    let has_user = || text.split_once('/').is_some_and(|(host, _)| host.find('@').is_some_and(|at| at > 0));
    let Some(rest) = text.split_once("://").map(|(_, rest)| rest).or_else(|| has_user().then_some(text)) else {
        return text;
    };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    rest.rsplit('@').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_loses_its_secrets_with_or_without_a_scheme() {
        for url in ["https://user:token@host/a?token=x", "user:token@host/a", "token@host/a"] {
            assert_eq!(super::without_secrets(url), "host/a");
        }
        for path in ["@types/node", "node_modules/@types/node", "logo@2x.png"] {
            assert_eq!(super::without_secrets(path), path);
        }
    }
}
