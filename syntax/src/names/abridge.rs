//! Cuts what cannot tell anything about the wanted names, since parsing takes nearly all the time of a search.
//!
//! A block of statements binds nothing that is seen outside it, so one that lacks the names can go, and so can the
//! words of Rust's doc comments. Blocks are told by their indentation, and one that is laid out otherwise stays.
//! Every line keeps its number.

use super::collect::is_in_name;
use super::tables::{Calls, Table};
use crate::usage::Modules;

/// A deeper block is not looked at by itself, which bounds how often a line is read.
const MAX_INDENT: usize = 16;

/// After one of these, a block may define members.
const DEFINING: [&str; 11] =
    ["class", "constructor", "enum", "impl", "interface", "mod", "namespace", "object", "record", "struct", "trait"];

/// None for a language whose blocks are not in braces.
pub fn abridge(table: &Table, text: &str, wanted: &[String]) -> Option<String> {
    if table.calls == Calls::Bare || table.modules == Modules::DottedFiles {
        return None;
    }
    let can_go = |part: &str| !wanted.iter().any(|name| part.contains(name)) && is_balanced(part);
    let (mut short, mut rest) = (String::new(), text);
    while let Some(line) = rest.split_inclusive('\n').next() {
        rest = &rest[line.len()..];
        let code = line.trim_ascii();
        if matches!(code.get(..4), Some("/// " | "//! ")) && table.modules == Modules::Crates && can_go(code) {
            short.extend([&line[..indent(line) + 3], "\n"]);
            continue;
        }
        short.push_str(line);
        if let Some(block) = block_after(line, rest).filter(|block| can_go(block)) {
            short.extend(block.matches('\n'));
            rest = &rest[block.len()..];
        }
    }
    Some(short)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The lines between a `head` such as `fn f() {` and the brace that stands right below its start.
fn block_after<'a>(head: &str, rest: &'a str) -> Option<&'a str> {
    let opens_code = head.trim_ascii_end().ends_with('{') && head.contains(')') && indent(head) <= MAX_INDENT;
    if !opens_code || head.split(|each| !is_in_name(each)).any(|word| DEFINING.contains(&word)) {
        return None;
    }
    let inner = rest.split_inclusive('\n').take_while(|line| indent(line) > indent(head) || indent(line) == line.len());
    let (block, after) = rest.split_at(inner.map(str::len).sum());
    (indent(after) == indent(head) && after.trim_ascii_start().starts_with('}')).then_some(block)
}

/// Whether it seems to close every brace, string and comment that it opens, and no other.
fn is_balanced(part: &str) -> bool {
    let count = |mark: u8| part.bytes().filter(|&byte| byte == mark).count();
    count(b'{') == count(b'}')
        && count(b'"') % 2 == 0
        && count(b'`') % 2 == 0
        && part.matches("/*").count() == part.matches("*/").count()
}

#[cfg(test)]
mod tests {
    use super::super::table;
    use super::abridge;

    #[test]
    fn only_whole_blocks_of_code_without_the_name_are_cut() {
        let short = |text: &str| abridge(table("rust").unwrap(), text, &["add".to_owned()]).unwrap();
        let text =
            "/// One.\r\nfn a() {\r\n\tb();\r\n\r\n}\r\n/// add\nfn c() {\n  if d() {\n    e();\n  }\n  add();\n}";
        assert_eq!(short(text), "///\nfn a() {\r\n\n\n}\r\n/// add\nfn c() {\n  if d() {\n\n  }\n  add();\n}");
        for kept in [
            "pub(crate) struct A {\n  b: B,\n}\n",
            "fn a() {\n  b(\"\n}\n\");\n}\n",
            "fn a() {\n  /*\n}\n*/\n}\n",
            "fn a() {\n  b();",
        ] {
            assert_eq!(short(kept), kept);
        }
    }
}
