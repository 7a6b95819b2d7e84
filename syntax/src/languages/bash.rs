//! Bash, and the shells whose syntax it includes.

use super::{Input, Parsed};
use crate::definition::Kind::*;
use crate::grammar::{Found, Grammar, Rule, Simplified, Site, better_of, grammar, rule};
use crate::limits::Exceeded;

const GRAMMAR: Grammar = Grammar { wrappers: &["declaration_command"], ..grammar(tree_sitter_bash::LANGUAGE, RULES) };

const RULES: &[Rule] = &[rule("function_definition", Function), rule("variable_assignment", Constant).with(constant)];

pub fn parse(input: Input) -> Parsed {
    Ok(better_of(GRAMMAR.read(input)?, || GRAMMAR.read_through(&with_plain_expansions(input.text)?, input)))
}

/// In `${list:+$list;}` an operator is plain text, but the grammar ends the command there.
fn with_plain_expansions(text: &str) -> Result<Simplified, Exceeded> {
    let mut copy = Simplified::new(text)?;
    let (mut depth, mut previous) = (0_usize, b'\n');
    for byte in &mut copy.bytes {
        match (std::mem::replace(&mut previous, *byte), *byte) {
            (_, b'\n') => depth = 0,
            (b'$', b'{') => depth += 1,
            (_, b'}') => depth = depth.saturating_sub(1),
            (_, b';' | b'&' | b'|') if depth > 0 => *byte = b'_',
            _ => {}
        }
    }
    Ok(copy)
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

    #[test]
    fn an_expansion_may_hold_an_operator() {
        let text = "a() {\n  echo \"${out:+${out};}1\"\n}\nb() {\n  echo \"${out:+${out};}2\"\n}\n";
        check("a.sh", text, "1-3 function a: a()\n4-6 function b: b()\n");
    }

    #[test]
    fn a_definition_that_an_error_turned_into_a_string_is_in_doubt() {
        let text = "function a() {\n  echo \"1\n}\nfunction b() {\n  echo 2\n}\nfunction c() {\n  echo \"3\"\n}\n";
        let outline = crate::parse("a.sh", text).unwrap();
        for line in [4, 7] {
            let is_found = outline.definitions.iter().any(|found| found.line_start == line);
            let is_told = outline.doubts.iter().any(|doubt| (doubt.line_start..=doubt.line_end).contains(&line));
            assert!(is_found || is_told, "{line}: {outline:?}");
        }
    }
}
