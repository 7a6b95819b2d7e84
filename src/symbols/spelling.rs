//! One spelling for the many ways in which a symbol's name is written.

use memchr::memmem;

const SEPARATORS: [char; 3] = ['.', '#', '\\'];

/// With dots for separators, and without arguments at the end or type arguments within.
pub fn dotted(name: &str) -> String {
    let name = name.trim();
    // Arguments follow a name directly, unlike a remark in a heading.
    let called = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let called = called.filter(|(called, arguments)| arguments.is_empty() || called.ends_with(is_word_character));
    let name = called.map_or(name, |(called, _)| called).replace("::<", "<").replace("::", ".").replace("->", ".");
    // Kotlin and Swift quote a name that would be no identifier otherwise.
    let name = without_type_arguments(&name.replace('`', ""));
    // Go writes a method of a pointer as `(*Server).Start`.
    let part = |part| str::strip_prefix(part, "(*").and_then(|part| part.strip_suffix(')')).unwrap_or(part);
    let parts = name.split(SEPARATORS).map(str::trim).map(part);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

/// `Map.get` for `Map<K, Vec<V>>.get`. Those of the last part stay, since they may be part of a heading.
fn without_type_arguments(name: &str) -> String {
    // `start` is where in `kept` the outermost open bracket is.
    let (mut kept, mut start, mut depth) = (String::new(), 0, 0);
    for (at, character) in name.char_indices() {
        kept.push(character);
        match character {
            '<' | '[' if depth > 0 => depth += 1,
            '<' | '[' if name[..at].ends_with(is_word_character) => (start, depth) = (kept.len() - 1, 1),
            '>' | ']' if depth > 0 => {
                depth -= 1;
                if depth == 0 && name[at + 1..].trim_start_matches(')').starts_with(SEPARATORS) {
                    kept.truncate(start);
                }
            }
            _ => {}
        }
    }
    kept
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

/// The whole word around each place where `text` holds `part`. A very long word is cut.
pub fn words_around<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = &'a str> {
    memmem::find_iter(text.as_bytes(), part).map(move |start| {
        let in_word = |characters: &mut dyn Iterator<Item = char>| {
            characters.take(256).take_while(|&each| is_word_character(each)).count()
        };
        let end = start + part.len();
        &text[start - in_word(&mut text[..start].chars().rev())..end + in_word(&mut text[end..].chars())]
    })
}
