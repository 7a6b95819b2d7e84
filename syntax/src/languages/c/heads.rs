//! Cuts each declaration down to what names it: `static inline T* A<B>::f(int x) const { .. }` to `a A< >::f() { }`.
//!
//! Macros and new syntax stand in types, parameters, values and bodies, and one that the grammar misreads can
//! cost the rest of the file. An outline needs none of those, and they are most of the parse. Each statement
//! still starts and ends where it did, and one of no known shape is left to the grammar.

use std::ops::Range;

use super::means_final;
use super::statement::{Code, Part, Statement};
use super::tokens::Tokens;
use crate::grammar::Simplified;
use crate::languages::is_upper_case;
use crate::limits::{self, Exceeded};

const TYPE_KEYWORDS: &[&str] = &["class", "struct", "union", "enum"];

/// These come before parentheses that hold no parameters.
const NOT_FUNCTIONS: &[&str] = &[
    "__attribute__",
    "__declspec",
    "alignas",
    "_Alignas",
    "asm",
    "catch",
    "decltype",
    "explicit",
    "noexcept",
    "requires",
    "sizeof",
    "static_assert",
    "_Static_assert",
    "throw",
    "typeof",
];

const BUILT_IN_TYPES: &[&str] = &["void", "bool", "char", "short", "int", "long", "float", "double", "unsigned"];

const AFTER_PARAMETERS: &[&str] =
    &["const", "volatile", "noexcept", "override", "final", "throw", "requires", "try", "asm"];

/// An open pair of braces.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    Namespace,
    Type,
    /// A function's body, with this many more braces open in it.
    Body(usize),
}

struct Cutter<'a> {
    text: &'a str,
    copy: &'a mut Simplified,
    code: Code<'a>,
    blocks: Vec<Block>,
}

/// `copy` is of `text`, and has its conditional directives hidden already, so that its braces pair up.
pub fn cut(text: &str, copy: &mut Simplified) -> Result<(), Exceeded> {
    let mut cutter = Cutter { text, copy, code: Code(Tokens::new(text)), blocks: Vec::new() };
    // What follows a type's members, as in `} name;`, belongs to that type's statement.
    let mut follows_type = false;
    loop {
        if !follows_type {
            cutter.blank_plain_statements();
        }
        let Statement { parts, last } = cutter.code.statement(cutter.copy);
        let whole = parts.first().map_or(last.start, |first| first.start)..last.range().end;
        match last.text {
            "" => return Ok(()),
            "{" => {
                let block = cutter.head(&parts, last.start);
                block.into_iter().try_for_each(|block| limits::push(&mut cutter.blocks, block))?;
            }
            ";" if !follows_type => cutter.declaration(&parts, whole),
            ":" => cutter.blank(whole),
            _ => {}
        }
        follows_type = last.text == "}" && cutter.blocks.pop() == Some(Block::Type);
    }
}

impl Cutter<'_> {
    /// Comments and `#define` stay.
    fn blank(&mut self, range: Range<usize>) {
        let Some(text) = self.text.get(range.clone()) else { return };
        for token in Tokens::new(text).filter(|token| token.directive().is_none()) {
            self.copy.blank(range.start + token.start..range.start + token.range().end);
        }
    }

    /// Blanks a range but for one short word at its start.
    fn replace(&mut self, range: Range<usize>, word: &[u8]) {
        self.blank(range.clone());
        if range.len() >= word.len() {
            self.copy.bytes[range.start..range.start + word.len()].copy_from_slice(word);
        }
    }

    /// In a function's body, goes on to the next statement that may define a type, or past the body's end.
    fn blank_plain_statements(&mut self) {
        let mut previous = ";";
        while let Some(&Block::Body(depth)) = self.blocks.last() {
            let before = self.code.clone();
            let Some(token) = self.code.next(self.copy) else { return };
            let starts_type = TYPE_KEYWORDS.contains(&token.text) || matches!(token.text, "typedef" | "using");
            let follows_macro = token.is_first_on_line && (previous == ")" || is_upper_case(previous));
            if starts_type && (follows_macro || matches!(previous, ";" | "{" | "}")) {
                self.code = before;
                return;
            }
            self.blocks.pop();
            match token.text {
                // The handlers of `void f() try { .. } catch (..) { .. }` are part of the function.
                "}" if depth == 0 && self.code.clone().next(self.copy).is_some_and(|next| next.text == "catch") => {
                    let brace = self.code.statement(self.copy).last;
                    self.blank(token.start..brace.range().end);
                    self.blocks.push(Block::Body(0));
                }
                "}" if depth == 0 => continue,
                "}" => self.blocks.push(Block::Body(depth - 1)),
                _ => self.blocks.push(Block::Body(depth + usize::from(token.text == "{"))),
            }
            self.copy.blank(token.range());
            // These may stand before a type's definition, and also in a cast.
            if !matches!(token.text, "static" | "const") {
                previous = token.text;
            }
        }
    }

    /// Cuts the `parts` before the `{` at `brace`. None if that block has been dealt with.
    fn head(&mut self, parts: &[Part], brace: usize) -> Option<Block> {
        let position = |words: &[&str]| parts.iter().position(|part| words.contains(&part.text));
        let is_linkage = matches!(parts, [.., Part { text: "extern", .. }, last] if last.text.starts_with('"'));
        if let Some(keyword) = position(&["namespace"]).or(is_linkage.then(|| parts.len() - 2)) {
            self.blank(parts[0].start..parts[keyword].start);
            if let [_, _, extra, ..] = parts[keyword..]
                && extra.text != "::"
            {
                self.blank(extra.start..brace);
            }
            return Some(Block::Namespace);
        }
        let parts = self.without_preamble(parts);
        // Objective-C's `typedef NS_ENUM(NSInteger, Name)` is an enum of that name.
        if let [keyword @ Part { text: "typedef", .. }, kind, arguments @ Part { text: "(", .. }] = parts
            && (kind.text.ends_with("_ENUM") || kind.text.ends_with("_OPTIONS"))
            && let Some(comma) = self.text[arguments.inside()].rfind(',')
        {
            self.replace(keyword.start..arguments.inside().start + comma + 1, b"enum");
            self.blank(arguments.end - 1..brace);
            return Some(Block::Type);
        }
        let function = function_name(parts);
        let keyword = parts.iter().position(|part| TYPE_KEYWORDS.contains(&part.text));
        // In `class API(x) Name {` and `struct A : decltype(b) {`, the parentheses are no function's.
        let is_function = |keyword: usize| {
            function.as_ref().is_some_and(|name| {
                name.start > keyword + 1
                    && !parts[keyword..name.start].iter().any(|part| part.text == ":")
                    && (!is_upper_case(parts[name.start].text) || name.end + 1 == parts.len())
            })
        };
        if let Some(keyword) = keyword.filter(|&keyword| !is_function(keyword)) {
            return self.type_head(parts, keyword, brace);
        }
        match function {
            Some(name) => self.function(parts, name, brace),
            None if parts.is_empty() || parts[0].text != "alignas" && parts.iter().any(|part| part.text == "(") => {}
            None => {
                // `int count{0};` is a variable. Any other such block may hold declarations.
                let mut after = self.code.clone();
                let end = after
                    .close(self.copy)
                    .filter(|_| after.clone().next(self.copy).is_some_and(|next| next.text == ";"));
                let Some(end) = end else { return Some(Block::Namespace) };
                self.code = after;
                let is_constant = parts.iter().any(|part| part.text.starts_with("const"));
                self.blank(if is_constant { brace + 1..end - 1 } else { parts[0].start..end });
                let semicolon = self.code.next(self.copy)?;
                if !is_constant {
                    self.blank(semicolon.range());
                }
                return None;
            }
        }
        Some(Block::Body(0))
    }

    /// Blanks the macros on lines of their own above a declaration, and empties its `template <..>`.
    fn without_preamble<'p, 't>(&mut self, mut parts: &'p [Part<'t>]) -> &'p [Part<'t>] {
        loop {
            parts = match parts {
                [Part { text: "template", .. }, list @ Part { text: "<", .. }, rest @ ..] => {
                    self.blank(list.inside());
                    rest
                }
                [keyword @ Part { text: "requires", .. }, rest @ ..]
                    if let Some(length) =
                        (1..rest.len()).find(|&index| ends_constraint(&rest[index - 1], &rest[index])) =>
                {
                    self.blank(keyword.start..rest[length].start);
                    &rest[length..]
                }
                [name, arguments @ Part { text: "(", .. }, next, ..]
                    if is_upper_case(name.text)
                        && next.is_first_on_line
                        && (next.is_word() || next.text == "[")
                        && parts.len() > 3 =>
                {
                    self.blank(name.start..arguments.end);
                    &parts[2..]
                }
                [name, next, after, ..]
                    if is_upper_case(name.text)
                        && next.is_first_on_line
                        && next.is_word()
                        && (is_upper_case(next.text) || !matches!(after.text, "(" | "::")) =>
                {
                    self.blank(name.start..name.end);
                    &parts[1..]
                }
                _ => return parts,
            };
        }
    }

    fn type_head(&mut self, parts: &[Part], keyword: usize, brace: usize) -> Option<Block> {
        let is_enum = parts[keyword].text == "enum";
        let first =
            keyword + 1 + usize::from(parts.get(keyword + 1).is_some_and(|next| TYPE_KEYWORDS.contains(&next.text)));
        let bases = parts[first..].iter().position(|part| part.text == ":").map_or(parts.len(), |colon| first + colon);
        let is_name = |&index: &usize| {
            let is_called = parts.get(index + 1).is_some_and(|next| next.text == "(");
            parts[index].is_word() && !is_called && !means_final(parts[index].text)
        };
        let mut names = (first..bases).rev().filter(is_name);
        let last = names.clone().find(|&index| !is_upper_case(parts[index].text)).or_else(|| names.next());
        let name = last.map_or(brace..brace, |last| parts[start_of_path(parts, last)].start..parts[last].end);
        parts[first..bases].iter().filter(|part| part.text == "<").for_each(|list| self.blank(list.inside()));
        self.blank(parts[first - 1].end..name.start);
        self.blank(name.end..brace);
        if is_enum && let Some(end) = self.code.clone().close(self.copy) {
            self.blank(brace + 1..end - 1);
        }
        Some(Block::Type)
    }

    /// `end` is where its body or its `;` is.
    fn function(&mut self, parts: &[Part], name: Range<usize>, end: usize) {
        let (first, own, parameters) = (parts[0], &parts[name.clone()], parts[name.end]);
        // A macro that stands for a whole head is named by its arguments.
        if name.start == 0 && own.len() == 1 && is_upper_case(first.text) {
            return self.make_arguments_plain(parameters, end);
        }
        if name.start > 0 {
            self.replace(first.start..own[0].start, b"a");
        }
        // An operator or a destructor is shown as a plain name.
        let special = own.iter().position(|part| matches!(part.text, "operator" | "~"));
        own[..special.unwrap_or(own.len())]
            .iter()
            .filter(|part| part.text == "<")
            .for_each(|list| self.blank(list.inside()));
        let name_end = own[own.len() - 1].end;
        special.into_iter().for_each(|special| self.copy.bytes[own[special].start..name_end].fill(b'a'));
        self.blank(name_end..parameters.start);
        self.blank(parameters.inside());
        match parts[name.end..] {
            [.., equals @ Part { text: "=", .. }, Part { text: "default", .. }] => {
                self.blank(parameters.end..equals.start)
            }
            _ => self.blank(parameters.end..end),
        }
        // The signature ends where a constructor's initializers start, so the body is shown to start there.
        if let Some(colon) = parts[name.end..].iter().find(|part| part.text == ":")
            && self.copy.bytes[end] == b'{'
        {
            self.copy.bytes.swap(colon.start, end);
        }
    }

    /// Whatever a macro's arguments are, the grammar is shown plain names.
    fn make_arguments_plain(&mut self, arguments: Part, end: usize) {
        let (inside, text) = (arguments.inside(), self.text);
        if Tokens::new(&text[inside.clone()]).all(|token| token.is_word() || token.text == ",") {
            self.copy.bytes[inside].iter_mut().filter(|byte| byte.is_ascii_alphabetic()).for_each(|byte| *byte = b'a');
        } else {
            self.replace(inside, b"a,a");
        }
        self.blank(arguments.end..end);
    }

    /// Cuts the `parts` of a statement that ends in `;`.
    fn declaration(&mut self, all: &[Part], whole: Range<usize>) {
        let parts = self.without_preamble(all);
        let has = |word| parts.iter().any(|part| part.text == word);
        let (semicolon, value) = (whole.end - 1, parts.iter().position(|part| part.text == "="));
        // These only mention a function that is declared elsewhere.
        let is_elsewhere = has("template") || has("friend");
        if has("typedef") {
            // `(CALLBACK *name)` and `(Class::*name)` are pointers like any other.
            let declarator = parts
                .iter()
                .find(|part| part.text == "(")
                .map(Part::inside)
                .filter(|_| parts.iter().filter(|part| part.text == "(").count() > 1);
            if let Some(inside) = declarator
                && let Some(star) = self.text[inside.clone()].find('*')
            {
                self.blank(inside.start..inside.start + star);
            }
            return parts.iter().filter(|part| part.text == "<").for_each(|list| self.blank(list.inside()));
        }
        if let Some(keyword) = parts.iter().position(|part| matches!(part.text, "using" | "concept")) {
            let Some(value) = value.filter(|&value| value > keyword + 1) else { return self.blank(whole) };
            self.blank(parts[keyword + 1].end..parts[value].start);
            return self.replace(parts[value].start..semicolon, b"=a");
        }
        match function_name(parts).filter(|_| !is_elsewhere) {
            // An old-style definition declares its parameters between its head and its body.
            Some(name) if parts.get(name.end + 1).is_some_and(starts_declaration) => {}
            Some(name) if is_prototype(parts, &name, self.text) => self.function(parts, name, semicolon),
            _ => match value.filter(|&value| parts[..value].iter().any(|part| part.text.starts_with("const"))) {
                Some(value) => {
                    parts[..value].iter().filter(|part| part.text == "<").for_each(|list| self.blank(list.inside()));
                    self.replace(parts[value].start..semicolon, b"=0");
                }
                // The name may be inside the parentheses, as in `void (*signal(int))(int);`.
                None if value.is_none()
                    && parts.windows(2).any(|pair| pair[0].text == "(" && pair[1].text == "(")
                    && !has("operator") => {}
                None => self.blank(whole),
            },
        }
    }
}

fn ends_constraint(last: &Part, next: &Part) -> bool {
    (last.is_word() || matches!(last.text, "(" | "<")) && next.is_word()
}

fn starts_declaration(part: &Part) -> bool {
    part.is_word() && !is_upper_case(part.text) && !part.text.starts_with('_') && !AFTER_PARAMETERS.contains(&part.text)
}

/// Unlike a macro's call, `int size GUARDED_BY(lock);` and `Timer timer(10);`.
fn is_prototype(parts: &[Part], name: &Range<usize>, text: &str) -> bool {
    let first_argument = text[parts[name.end].inside()].trim_start();
    let follows_type = || match parts[..name.start] {
        [] => false,
        [.., before, last] => {
            !last.is_word()
                || BUILT_IN_TYPES.contains(&last.text)
                || matches!(before.text, "static" | "extern" | "virtual" | "::")
        }
        [_] => true,
    };
    // `static INT_FLAG(size, 1);` has no type, so it is a macro that defines a variable.
    let is_flag = matches!(parts[..name.start], [Part { text: "static" | "extern", .. }])
        && parts[name.start].text.rsplit('_').next().is_some_and(is_upper_case);
    !is_flag
        && !first_argument.starts_with(|first: char| first.is_ascii_digit() || "\"'&{".contains(first))
        && (!is_upper_case(parts[name.start].text) || name.len() > 1 || follows_type())
}

/// The parts that name the function which a statement declares, with its qualifiers. Its parameters follow them.
fn function_name(parts: &[Part]) -> Option<Range<usize>> {
    if let Some(keyword) = parts.iter().take_while(|part| part.text != "=").position(|part| part.text == "operator") {
        let parameters = (keyword + 2..parts.len()).find(|&index| parts[index].text == "(")?;
        return Some(start_of_path(parts, keyword)..parameters);
    }
    let head = &parts[..parts.iter().position(|part| matches!(part.text, "=" | ":" | "-")).unwrap_or(parts.len())];
    let names = (1..head.len()).filter(|&index| head[index].text == "(").filter_map(|parameters| {
        let own = parameters.checked_sub(1 + usize::from(head[parameters - 1].text == "<"))?;
        let is_declarator = head
            .get(parameters + 1)
            .is_some_and(|next| next.text == "(" || next.text == "[" && next.start == head[parameters].end);
        let is_keyword = NOT_FUNCTIONS.contains(&head[own].text) || BUILT_IN_TYPES.contains(&head[own].text);
        let is_call = own > 0 && head[own - 1].text == ".";
        (head[own].is_word() && !is_call && !is_keyword && !is_declarator)
            .then(|| (head[own].text, start_of_path(head, own)..parameters))
    });
    // Macros with arguments may stand before the name and after the parameters.
    let follows_type = |name: &Range<usize>| {
        head[..name.start].last().is_some_and(|last| starts_declaration(last) || matches!(last.text, "*" | "&" | "<"))
    };
    let rank = |(own, name): &(&str, Range<usize>)| (is_upper_case(own), own.starts_with("__"), !follows_type(name));
    names.min_by_key(rank).map(|(_, name)| name)
}

/// Where `A<T>::~A` starts, given the index of its last word.
fn start_of_path(parts: &[Part], mut start: usize) -> usize {
    start -= usize::from(start > 0 && parts[start - 1].text == "~");
    loop {
        start = match parts[..start] {
            [.., word, Part { text: "<", .. }, Part { text: "::", .. }] if word.is_word() => start - 3,
            [.., word, colons @ Part { text: "::", .. }] if word.is_word() && word.end == colons.start => start - 2,
            _ => return start,
        };
    }
}
