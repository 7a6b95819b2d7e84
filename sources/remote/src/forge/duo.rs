//! GitLab's Duo context exclusions.

use repo_reader_source::Fault;
use serde_json::Value;

use super::routes::Routes;
use crate::net::Client;

/// The project's rules. An edition without the feature has none; any other failure is a fault.
pub async fn exclusion_rules(client: &Client, routes: &Routes) -> Result<Vec<String>, Fault> {
    let parse = |body: &[u8]| read_rules(&serde_json::from_slice(body).ok()?);
    let answer = client.document(&routes.duo_exclusions(), parse).await;
    let rules = answer.and_then(|answer| Ok(answer.ok_or_else(|| client.unavailable("has no GraphQL API."))?.0));
    rules.map_err(|fault| {
        let message = format!(
            "The project's Duo context exclusions could not be read: {fault} The operator can do without them by \
             setting REPO_READER_DUO_EXCLUSIONS=false."
        );
        Fault::new(fault.kind, message)
    })
}

fn read_rules(answer: &Value) -> Option<Vec<String>> {
    if let Some(errors) = answer["errors"].as_array().filter(|errors| !errors.is_empty()) {
        let lacks_field = |error: &Value| {
            error["extensions"]["code"] == "undefinedField"
                && error["extensions"]["fieldName"] == "duoContextExclusionSettings"
        };
        return errors.iter().all(lacks_field).then(Vec::new);
    }
    let project = answer["data"]["project"].as_object()?;
    // For a field newer than itself, GitLab may answer null or leave it out.
    match project.get("duoContextExclusionSettings").map_or(&Value::Null, |settings| &settings["exclusionRules"]) {
        Value::Null => Some(Vec::new()),
        rules => rules.as_array()?.iter().map(|rule| rule.as_str().map(str::to_owned)).collect(),
    }
}
