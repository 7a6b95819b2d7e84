//! `@{u}` and `BRANCH@{upstream}`.

use repo_reader_source::history::History;

use crate::error::{Code, Result, echo};

/// A ref with any such suffix replaced by the full name of the branch that is followed.
pub fn expand(given: &str, history: impl FnOnce() -> Result<Box<dyn History>>) -> Result<String> {
    let parts = given.split_once("@{").and_then(|(branch, rest)| Some((branch, rest.split_once('}')?)));
    let is_upstream = |word: &str| matches!(&*word.to_ascii_lowercase(), "u" | "upstream");
    let Some((branch, (_, steps))) = parts.filter(|(_, (word, _))| is_upstream(word)) else {
        return Ok(given.to_owned());
    };
    let history = history()?;
    let branch = match branch {
        "" | "@" | "HEAD" => history.overview()?.current_branch,
        named => named.to_owned(),
    };
    let short = branch.strip_prefix("heads/").unwrap_or(&branch);
    match history.upstream(short)? {
        Some(upstream) => Ok(upstream + steps),
        None if branch == "HEAD" => {
            Code::RefNotFound.fail("HEAD is on no branch, so it has no upstream. Give BRANCH@{u}.")
        }
        None => Code::RefNotFound.fail(format!(
            "No local branch '{}' with an upstream is known here. Name the other branch itself, such as origin/main.",
            echo(short)
        )),
    }
}
