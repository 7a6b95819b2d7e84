//! Hides from the grammar what only a preprocessor could make sense of.
//!
//! The grammar expects each branch of an `#if` to hold whole statements, and cannot know that a word
//! is a macro. One such place can cost it the rest of the file. So it is given a copy with those
//! places overwritten.

use super::means_final;
use super::tokens::{Token, Tokens};
use crate::grammar::Simplified;
use crate::languages::is_upper_case;
use crate::limits::Exceeded;

/// Conditionals nested deeper keep all their branches. The C standard promises no more levels.
const MAX_NESTING: usize = 63;

/// A longer list of arguments is not taken for an annotation's.
const MAX_ARGUMENT_TOKENS: usize = 64;

pub fn simplify(text: &str) -> Result<Simplified, Exceeded> {
    let mut copy = Simplified::new(text)?;
    hide_directives(text, &mut copy);
    hide_annotations(text, &mut copy)?;
    Ok(copy)
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    /// How many brackets were open at the `#if`.
    brackets: isize,
    branch_start: usize,
    /// How many were open after the branch that is kept, if that one ends inside a statement.
    brackets_after_partial: Option<isize>,
    is_disabled: bool,
}

/// Blanks conditional directives, so that their branches read as one after another. Where a branch
/// ends inside a statement, the later ones are alternatives to its words, and are blanked too.
fn hide_directives(text: &str, copy: &mut Simplified) {
    let mut open = Vec::<Conditional>::new();
    let (mut brackets, mut last_code) = (0, Token::default());
    for token in Tokens::new(text) {
        let Some(directive) = token.directive() else {
            brackets += isize::from(matches!(token.text, "{" | "(")) - isize::from(matches!(token.text, "}" | ")"));
            last_code = token;
            continue;
        };
        match directive {
            "define" => {
                simplify_macro(token, copy);
                continue;
            }
            "if" | "ifdef" | "ifndef" if open.len() < MAX_NESTING => {
                let is_disabled = token.text.split_whitespace().take(2).eq(["#if", "0"]);
                open.push(Conditional {
                    brackets,
                    branch_start: token.start,
                    brackets_after_partial: None,
                    is_disabled,
                });
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                if let Some(conditional) = open.last_mut() {
                    let is_whole = brackets == conditional.brackets
                        && (last_code.start < conditional.branch_start || matches!(last_code.text, ";" | "}" | ","));
                    if !is_whole && (conditional.is_disabled || conditional.brackets_after_partial.is_some()) {
                        copy.blank(conditional.branch_start..token.start);
                    } else if !is_whole {
                        conditional.brackets_after_partial = Some(brackets);
                    }
                    (conditional.branch_start, conditional.is_disabled) = (token.start, false);
                    brackets = conditional.brackets;
                }
                if directive == "endif" {
                    brackets = open.pop().and_then(|closed| closed.brackets_after_partial).unwrap_or(brackets);
                }
            }
            _ => {}
        }
        copy.blank(token.range());
    }
}

/// The grammar ends a macro at a comment in its body, so comments there are overwritten, and each
/// line break is escaped.
fn simplify_macro(directive: Token, copy: &mut Simplified) {
    let bytes = &mut copy.bytes[directive.range()];
    for index in 1..bytes.len() {
        match bytes[index] {
            b'/' => bytes[index] = b'+',
            b'\n' if bytes[index - 1] != b'\n' && !bytes[..index].ends_with(b"\\\r") => bytes[index - 1] = b'\\',
            _ => {}
        }
    }
}

/// Blanks macros that annotate a declaration: `API int f(void) NOTHROW;`. They are
/// told by their upper case, and by standing where the language has no place for a name.
fn hide_annotations(text: &str, copy: &mut Simplified) -> Result<(), Exceeded> {
    const SPECIFIERS: &[&str] =
        &["static", "extern", "inline", "virtual", "explicit", "friend", "constexpr", "typedef"];
    let mut tokens = Tokens::new(text);
    let mut previous = ";";
    // Whether the statement so far could be the start of a declaration.
    let mut is_head = true;
    // The latest classes. A constructor has no type, so a word before one is an annotation.
    let mut classes = [";"; 4];
    while let Some(token) = tokens.next() {
        if copy.hides(token.start) || token.directive().is_some() || SPECIFIERS.contains(&token.text) {
            continue;
        }
        // No function has a number for a parameter, so in `void printflike(1, 2) log(..)` that is a macro.
        if is_head
            && token.is_word()
            && !is_upper_case(token.text)
            && matches!(text.as_bytes()[token.range().end..], [b'(', b'0'..=b'9', ..])
        {
            let mut after = tokens.clone();
            if let Some(end) = skip_arguments(&mut after)
                && !matches!(previous, ";" | "{" | "}" | ")")
                && after.clone().next().is_some_and(|next| next.is_word())
            {
                copy.blank_attribute(token.start..end)?;
                tokens = after;
                continue;
            }
        }
        if is_head && (is_upper_case(token.text) || token.is_first_on_line && token.is_word()) {
            let mut after = tokens.clone();
            let arguments_end = skip_arguments(&mut after);
            let mut ahead = after.clone();
            let next = [(); 2].map(|()| ahead.next().unwrap_or_default());
            let whole = token.start..arguments_end.unwrap_or(token.range().end);
            let is_before_constructor = is_upper_case(token.text)
                && next[0].is_word()
                && classes.contains(&next[0].text)
                && next[1].text == "(";
            // A line that is not indented goes on from no line above.
            let starts_anew = previous == ")" && text[..token.start].ends_with('\n') && arguments_end.is_some();
            // In `API int (*name)(void)`, the word before the parentheses is the type.
            let is_before_pointer = is_upper_case(token.text)
                && next[0].is_word()
                && text[next[1].start..].starts_with("(*")
                && !next[0].is_first_on_line;
            if is_before_constructor
                || is_before_pointer
                || !starts_anew && is_annotation(previous, token, arguments_end.is_some(), next)
            {
                // One with a blank line below it is no part of what follows, as `CATCH_ALL()` after a body is not.
                let gap = text[whole.end..].bytes().take_while(u8::is_ascii_whitespace);
                if gap.filter(|&byte| byte == b'\n').count() > 1 {
                    copy.blank(whole);
                } else {
                    copy.blank_attribute(whole)?;
                }
                tokens = after;
                continue;
            }
            // `REGISTER(unsigned char, );` is a statement of its own, whose arguments need not be expressions.
            let is_statement = token.is_first_on_line && matches!(previous, ";" | "{" | "}") && next[0].text == ";";
            if is_statement && arguments_end.is_some() && is_upper_case(token.text) {
                copy.blank(token.start..next[0].range().end);
                continue;
            }
            // `EXPORT(int f(void)) {` holds the whole head.
            let head = text[whole.clone()]
                .strip_prefix(token.text)
                .filter(|rest| rest.starts_with('(') && rest.ends_with("))"));
            if head.is_some() && is_upper_case(token.text) && matches!(previous, ";" | "}") && next[0].text == "{" {
                copy.blank(token.start..token.range().end + 1);
                copy.bytes[whole.end - 1] = b' ';
            }
        }
        match token.text {
            ";" | "{" | "}" => is_head = true,
            "=" | "return" | "case" | "if" | "else" | "while" | "for" if previous != "operator" => is_head = false,
            _ => {}
        }
        if matches!(previous, "class" | "struct") && token.is_word() {
            classes.rotate_right(1);
            classes[0] = token.text;
        }
        previous = token.text;
    }
    Ok(())
}

/// If a short list in parentheses comes next, moves past it and returns its end.
fn skip_arguments(tokens: &mut Tokens) -> Option<usize> {
    let mut ahead = tokens.clone();
    ahead.next().filter(|token| token.text == "(")?;
    let mut depth = 1;
    let close = ahead.by_ref().take(MAX_ARGUMENT_TOKENS).find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    })?;
    *tokens = ahead;
    Some(close.range().end)
}

fn is_annotation(previous: &str, word: Token, has_arguments: bool, [next, second]: [Token; 2]) -> bool {
    let follows_word = Token { text: previous, ..Token::default() }.is_word();
    if !is_upper_case(word.text) {
        // Only on a line of its own, between a function's type and its name.
        let follows_type =
            previous == "*" || follows_word && !matches!(previous, "struct" | "union" | "enum" | "const");
        return follows_type
            && word.text.contains('_')
            && !has_arguments
            && next.is_first_on_line
            && next.is_word()
            && second.text == "(";
    }
    // Shorter words are mostly types, such as `T` and `ID`.
    if word.text.len() < 4 {
        return false;
    }
    match previous {
        // `class API Name {`
        "class" | "struct" | "union" | "enum" => {
            next.is_word() && !means_final(next.text) && matches!(second.text, "{" | ":" | "final")
        }
        // `f() LOCKED(mutex) {`
        ")" | "noexcept" | "override" => matches!(next.text, ";" | "{" | "=" | ":") || next.is_word(),
        "const" => matches!(next.text, ";" | "{") || next.is_word() && is_upper_case(next.text) && has_arguments,
        // `API type name`, or a macro on a line of its own. In `TYPE name(` it is the type.
        ";" | "{" | "}" | ":" | ">" => {
            let type_follows = next.is_word() && (second.is_word() || matches!(second.text, "*" | "&" | "<"));
            let opens_block = next.text == "{" && !has_arguments && previous != ":" && previous != ">";
            let is_alone = next.is_first_on_line
                && (matches!(next.text, "" | "}" | "public" | "protected" | "private")
                    || next.directive().is_some()
                    || is_upper_case(next.text) && second.is_first_on_line
                    || has_arguments && next.is_word());
            type_follows || is_alone || next.is_word() && second.text == "::" || next.text == "~" || opens_block
        }
        "unsigned" | "signed" | "volatile" | "new" | "namespace" => false,
        // `type CALLBACK name(`
        _ if follows_word || previous == "*" => next.is_word() && second.text == "(" && !has_arguments,
        _ => false,
    }
}
