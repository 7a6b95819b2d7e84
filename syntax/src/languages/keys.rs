//! The keys of JSON, YAML and TOML. A list adds nothing to the names of the keys in its items.

use tree_sitter::Node;

use super::{Input, Parsed};
use crate::definition::Kind::Key;
use crate::grammar::{Found, Grammar, Site, grammar, rule};

const JSON: Grammar = grammar(tree_sitter_json::LANGUAGE, &[rule("pair", Key).with(pair)]);

const YAML: Grammar = grammar(
    tree_sitter_yaml::LANGUAGE,
    &[rule("block_mapping_pair", Key).with(pair), rule("flow_pair", Key).with(pair)],
);

const TOML: Grammar = grammar(
    tree_sitter_toml_ng::LANGUAGE,
    &[rule("table", Key).with(dotted), rule("table_array_element", Key).with(dotted), rule("pair", Key).with(dotted)],
);

pub fn parse_json(input: Input) -> Parsed {
    // Files of settings often have a comma after the last item, which the grammar refuses.
    let mut copy = crate::grammar::Simplified::new(input.text)?;
    for (comma, _) in input.text.match_indices(',') {
        if input.text[comma + 1..].trim_start().starts_with(['}', ']']) {
            copy.blank(comma..comma + 1);
        }
    }
    JSON.read_through(&copy, input)
}

pub fn parse_yaml(input: Input) -> Parsed {
    YAML.read(input)
}

pub fn parse_toml(input: Input) -> Parsed {
    TOML.read(input)
}

fn unquoted<'a>(site: &Site<'a>, key: Node) -> &'a str {
    site.text(key).trim_matches(['"', '\''])
}

fn pair<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    Some(site.named(unquoted(site, site.field("key")?)))
}

/// `[tool.ruff]` and `tool.ruff = 1` both define `ruff` in `tool`.
fn dotted<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let (mut key, mut parts) = (site.node.named_child(0)?, Vec::new());
    while key.kind() == "dotted_key" {
        parts.push(unquoted(site, key.named_child(1)?));
        key = key.named_child(0)?;
    }
    parts.push(unquoted(site, key));
    parts.reverse();
    let found = site.named(parts.pop()?);
    Some(Found { qualifiers: parts, ..found })
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_json_keys() {
        let text = r#"{
  // What to run.
  "scripts": {
    "test:unit": "jest",
  },
  "files": [{ "from": "a" }]
}
"#;
        let outline = r#"2-5 key scripts: "scripts"
  4-4 key scripts.test:unit: "test:unit": "jest"
6-6 key files: "files": [{ "from": "a" }]
  6-6 key files.from: "from": "a"
"#;
        check("tsconfig.json", text, outline);
    }

    #[test]
    fn finds_yaml_keys() {
        let text = "\
on: push
jobs:
  test:
    steps:
      - run: |
          make
          make check

  # Only for tags.
  'release': {if: tag}
---
kind: Pod
";
        let outline = "\
1-1 key on: on: push
2-10 key jobs: jobs
  3-7 key jobs.test: test
    4-7 key jobs.test.steps: steps
      5-7 key jobs.test.steps.run: run: |
  9-10 key jobs.release: 'release': {if: tag}
    10-10 key jobs.release.if: if: tag
12-12 key kind: kind: Pod
";
        check("ci.yml", text, outline);
    }

    #[test]
    fn finds_toml_keys() {
        let text = r#"[dependencies]
serde.workspace = true

# Only there.
[target.'cfg(unix)'.dependencies]
libc = [
  1,
]
[[bin]]
"#;
        let outline = "\
1-2 key dependencies: [dependencies]
  2-2 key dependencies.serde.workspace: serde.workspace = true
4-8 key target.cfg(unix).dependencies: [target.'cfg(unix)'.dependencies]
  6-8 key target.cfg(unix).dependencies.libc: libc = [
9-9 key bin: [[bin]]
";
        check("Cargo.toml", text, outline);
    }
}
