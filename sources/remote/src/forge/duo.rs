//! GitLab's Duo context exclusions.

use repo_reader_source::Fault;
use serde::Deserialize;
use serde_json::Value;

use super::api::Api;
use super::routes::Routes;
use crate::Kind;

/// What GraphQL said about a project's rules.
enum Reply {
    Rules(Vec<String>),
    /// GraphQL gives null for an object that the token may not see. A project without rules has
    /// settings all the same, with null in them.
    Withheld,
}

/// The lines for `Project::exclusion_rules`. An edition without the feature has none. Any other
/// reply that does not show the rules is a fault.
pub async fn exclusion_rules(api: &Api, is_wanted: bool) -> Result<Vec<String>, Fault> {
    let Api { client, routes } = api;
    if !is_wanted || routes.kind != Kind::GitLab {
        return Ok(Vec::new());
    }
    let parse = |body: &[u8]| read_reply(&serde_json::from_slice(body).ok()?);
    let mut reply = client.document(&routes.duo_exclusions(), parse).await;
    // GraphQL knows a project only by its present name, while git serves it under former ones too.
    if matches!(reply, Ok(Some((Reply::Withheld, _))))
        && let Some(about) = api.about().await.ok().filter(|about| about.full_name != routes.path)
    {
        let renamed = Routes::new(&client.forge, routes.kind, &about.full_name);
        reply = client.document(&renamed.duo_exclusions(), parse).await;
    }
    let fault = match reply {
        Ok(Some((Reply::Rules(rules), _))) => return Ok(as_lines(&rules)),
        Ok(Some((Reply::Withheld, _))) => {
            client.unavailable(&format!("does not show them to this caller. {}", client.token_advice))
        }
        Ok(None) => client.unavailable("has no GraphQL API."),
        Err(fault) if fault.is_out_of_time() => return Err(fault),
        Err(fault) => fault,
    };
    let message = format!(
        "The project's Duo context exclusions could not be read: {fault} The operator can do without them by setting \
         REPO_READER_DUO_EXCLUSIONS=false."
    );
    Err(Fault::new(fault.kind, message))
}

/// None for a reply that is malformed or reports an error, which a retry may cure.
fn read_reply(reply: &Value) -> Option<Reply> {
    if let Some(errors) = reply["errors"].as_array().filter(|errors| !errors.is_empty()) {
        let lacks_field = |error: &Value| {
            error["extensions"]["code"] == "undefinedField"
                && error["extensions"]["fieldName"] == "duoContextExclusionSettings"
        };
        return errors.iter().all(lacks_field).then(|| Reply::Rules(Vec::new()));
    }
    match reply.get("data")?["project"]["duoContextExclusionSettings"].get("exclusionRules") {
        None => Some(Reply::Withheld),
        Some(rules) => Some(Reply::Rules(Option::deserialize(rules).ok()?.unwrap_or_default())),
    }
}

/// GitLab's own `fnmatch` knows no comments, so there a line that starts with `#` names a file. Escaping
/// the `#` makes it do so in gitignore syntax too.
fn as_lines(rules: &[String]) -> Vec<String> {
    let lines = rules.iter().flat_map(|rule| rule.split(['\r', '\n']));
    lines.map(|line| if line.starts_with('#') { format!("\\{line}") } else { line.to_owned() }).collect()
}
