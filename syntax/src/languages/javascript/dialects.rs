//! Rewrites what the TypeScript grammar misreads, in TypeScript itself and in Flow.
//!
//! A rewrite inside a string or a comment does no harm, so there is no lexer. Where one does harm, the file's
//! other reading has fewer errors, and is the one that is kept.

use crate::grammar::Simplified;

/// A longer list of type parameters is left as it is.
const MAX_TYPE_PARAMETER_BYTES: usize = 4096;

pub fn simplify_typescript(copy: &mut Simplified, text: &str) {
    for (start, _) in text.match_indices("export type * ") {
        copy.blank(start + "export ".len()..start + "export type".len());
    }
    // Among a call's type arguments, as in Vitest's `importOriginal<typeof import("a")>()`.
    for (start, mark) in text.match_indices("typeof import(") {
        let module = start + mark.len() - 1;
        if let Some(length) = text[module..].bytes().take(200).position(|byte| byte == b')') {
            copy.bytes[module - 1] = b'_';
            copy.blank(module..module + length + 1);
        }
    }
    part_call_signatures(copy);
}

/// With no semicolon between them, the grammar takes a signature that starts with `<T>(` for more of the line above.
fn part_call_signatures(copy: &mut Simplified) {
    let bytes = &mut copy.bytes;
    let (mut start, mut last_code) = (0, b';');
    while start < bytes.len() {
        let length = bytes[start..].iter().position(|&byte| byte == b'\n').map_or(bytes.len() - start, |end| end + 1);
        let line = &bytes[start..start + length];
        let (first, code) = (start + line.len() - line.trim_ascii_start().len(), line.trim_ascii());
        if !code.is_empty() && ![b"//".as_slice(), b"/*", b"*"].iter().any(|mark| code.starts_with(mark)) {
            let comment = code.windows(3).position(|mark| mark == b" //").unwrap_or(code.len());
            let code = code[..comment].trim_ascii_end();
            let ends_in = if code.ends_with(b"=>") { b'=' } else { code[code.len() - 1] };
            if first > start && !b";,{([=:?|&<".contains(&last_code) && starts_signature(&bytes[first..]) {
                bytes[first - 1] = b';';
            }
            last_code = ends_in;
        }
        start += length;
    }
}

fn starts_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"<") && after_angles(bytes).is_some_and(|end| bytes[end..].starts_with(b"("))
}

/// The length of the `<..>` that `bytes` start with.
fn after_angles(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let close = bytes.windows(2).take(MAX_TYPE_PARAMETER_BYTES).position(|pair| {
        depth += i32::from(pair[1] == b'<') - i32::from(pair[1] == b'>' && pair[0] != b'=');
        depth < 0
    });
    close.map(|close| close + 2)
}

/// Turns the forms that only Flow has into the nearest that TypeScript has.
pub fn simplify_flow(copy: &mut Simplified) {
    let bytes = &mut copy.bytes;
    // The latest byte that is not white space, and whether a line break has followed it.
    let (mut previous, mut starts_line) = (b';', true);
    for index in 0..bytes.len() {
        let rest = &bytes[index..];
        let (byte, next) = (rest[0], rest.get(1).copied().unwrap_or(b' '));
        let starts_name = next.is_ascii_alphabetic() || b"_$[#".contains(&next);
        let after_word = |word: &[u8]| bytes[..index].ends_with(word);
        let after_name = index > 0 && bytes[index - 1].is_ascii_alphanumeric();
        let blanked = match byte {
            // `?T` may be null.
            b'?' if (starts_name || b"({'".contains(&next))
                && (b":<,=|&([".contains(&previous) || after_word(b"=> ")) =>
            {
                1
            }
            // `{| a: T |}` is exact.
            b'|' if after_word(b"{") || next == b'}' => 1,
            // `+a: T` can only be read.
            b'+' | b'-' if starts_name && (starts_line && starts_member(&rest[1..]) || b"{<".contains(&previous)) => 1,
            b'+' if starts_name && (previous == b',' || after_word(b"static ")) => 1,
            // `{a: T, ...}` may have more.
            b'.' if rest.starts_with(b"...") && rest[3..].trim_ascii_start().starts_with(b"}") => 3,
            // A type may spread another.
            b'.' if starts_line => spread_length(rest).unwrap_or(0),
            b'i' if rest.starts_with(b"interface {") && previous != b'.' => 9,
            // `T<>` takes its defaults.
            b'<' if next == b'>' && after_name => 2,
            b'c' if previous == b':' || previous == b'=' || after_word(b" as ") => component_type_rest(rest),
            b't' if rest.starts_with(b"type * ") => 4,
            b'd' if starts_line && rest.starts_with(b"declare export ") => 7,
            b':' => loop_annotation_length(&bytes[..index], rest).unwrap_or(0),
            b'o' if rest.starts_with(b"opaque type ") => 6,
            b't' if rest.starts_with(b"typeof ") && after_word(b"import ") => 6,
            b'%' if rest.starts_with(b"%checks") => 7,
            _ => 0,
        };
        let starts_statement = starts_line || after_word(b"export ") || after_word(b"default ");
        if starts_statement && rest.starts_with(b"component ") && rest.get(10).is_some_and(u8::is_ascii_uppercase) {
            bytes[index..index + 9].copy_from_slice(b"function ");
        }
        if bytes[index..].starts_with(b"@@") {
            bytes[index..index + 2].fill(b'$');
        }
        // The type `A => B` is shown as `A | B`.
        if bytes[index..].starts_with(b" => ") && is_arrow_of_a_type(&bytes[..index], &bytes[index + 4..]) {
            bytes[index + 1..index + 3].copy_from_slice(b"| ");
        }
        // A function's type need not name its parameters, and `void` is the one type that is no name.
        if bytes[index..].starts_with(b"void) =>") && previous == b'(' || bytes[index..].starts_with(b"void =>") {
            bytes[index] = b'V';
        }
        if bytes[index..].starts_with(b"export hook ") {
            bytes[index..index + 11].copy_from_slice(b"function   ");
        }
        // A component's type keeps its first letter, which then names a type.
        let start = index + usize::from(byte == b'c' && blanked > 0);
        bytes[start..start + blanked].fill(b' ');
        match bytes[index] {
            b'\n' => starts_line = true,
            b' ' | b'\t' | b'\r' => {}
            code => (previous, starts_line) = (code, false),
        }
    }
}

fn name_length(bytes: &[u8]) -> usize {
    bytes.iter().take(200).take_while(|byte| byte.is_ascii_alphanumeric() || b"._$#".contains(byte)).count()
}

/// The bytes without the name that they end in, and that name.
fn split_last_name(bytes: &[u8]) -> (&[u8], &[u8]) {
    let length = bytes.iter().rev().take(200).take_while(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte));
    bytes.split_at(bytes.len() - length.count())
}

/// Whether an arrow between these is a type's, unlike those in `f: a => b`, `f: View => props => b` and `(): A => b`.
fn is_arrow_of_a_type(before: &[u8], after: &[u8]) -> bool {
    let is_built_in =
        |name: &[u8]| matches!(name, b"string" | b"number" | b"boolean" | b"any" | b"mixed" | b"unknown" | b"void");
    let is_type = |name: &[u8]| is_built_in(name) || name.first().is_some_and(u8::is_ascii_uppercase);
    let (before, parameter) = split_last_name(before);
    (is_built_in(parameter) || is_type(parameter) && is_type(&after[..name_length(after)]))
        && (before.ends_with(b": ") && !before.ends_with(b"): ") || before.ends_with(b"| ("))
}

/// The length of `: T` in `for (const a: T of b)`.
fn loop_annotation_length(before: &[u8], rest: &[u8]) -> Option<usize> {
    let (head, _) = split_last_name(before);
    ["for (const ", "for (let ", "for (var "].iter().find(|start| head.ends_with(start.as_bytes()))?;
    let line = rest[..rest.len().min(200)].split(|byte| b"=;\n".contains(byte)).next()?;
    line.windows(4).position(|word| word == b" in " || word == b" of ")
}

fn starts_member(bytes: &[u8]) -> bool {
    let rest = &bytes[name_length(bytes)..];
    rest.starts_with(b":") || rest.starts_with(b"?:") || bytes.starts_with(b"[")
}

/// The length of `...Props<T>,`, if the bytes start with such a line.
fn spread_length(bytes: &[u8]) -> Option<usize> {
    let name = bytes.strip_prefix(b"...typeof ");
    let name = name.or_else(|| bytes.strip_prefix(b"...").filter(|name| matches!(name, [b'A'..=b'Z' | b'$', ..])))?;
    let mut length = bytes.len() - name.len() + name_length(name);
    if bytes[length..].starts_with(b"<") {
        length += after_angles(&bytes[length..])?;
    }
    bytes[length..].starts_with(b",").then_some(length + 1)
}

/// The length of `component<T>(props: P)` after its first letter, or 0 if the bytes start otherwise.
fn component_type_rest(bytes: &[u8]) -> usize {
    let length = || {
        let mut rest = bytes.strip_prefix(b"component")?;
        if rest.starts_with(b"<") {
            rest = &rest[after_angles(rest)?..];
        }
        let mut depth = 0;
        let close = rest.iter().take(MAX_TYPE_PARAMETER_BYTES).position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        close.filter(|&close| close > 0).map(|close| bytes.len() - rest.len() + close)
    };
    length().unwrap_or(0)
}
