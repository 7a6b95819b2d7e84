//! Bash, and the shells whose syntax it includes.

use super::{Input, Parsed};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Rule, Site, grammar, rule};

const GRAMMAR: Grammar = Grammar { wrappers: &["declaration_command"], ..grammar(tree_sitter_bash::LANGUAGE, RULES) };

const RULES: &[Rule] = &[rule("function_definition", Function), rule("variable_assignment", Constant).with(constant)];

pub fn parse(input: Input) -> Parsed {
    GRAMMAR.read(input)
}

fn constant<'a>(site: &Site<'a>) -> Option<Found<'a>> {
    let command = site.text(site.ancestor(1).filter(|parent| parent.kind() == "declaration_command")?);
    site.named_by("name").filter(|_| command.starts_with("readonly") || command.starts_with("declare -r"))
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_definitions() {
        let text = "\
#!/bin/sh
usage() {
  readonly LOCAL=1
}
readonly LIMIT=10

# Builds it.
function build::all {
  cat <<END
not_one() {
END
}
";
        let outline = "\
2-4 function usage: usage()
5-5 constant LIMIT: readonly LIMIT=10
7-12 function build::all: function build::all
";
        check("deploy", text, outline);
    }
}
