//! One spelling for the many ways in which a symbol's name is written.

use memchr::memmem;

/// With dots for separators, and without arguments at the end.
pub fn dotted(name: &str) -> String {
    let name = name.trim();
    // Arguments follow a name directly, unlike a remark in a heading.
    let called = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let called = called.filter(|(called, arguments)| arguments.is_empty() || called.ends_with(is_word_character));
    let name = called.map_or(name, |(called, _)| called).replace("::", ".").replace("->", ".");
    // Kotlin and Swift quote a name that would be no identifier otherwise.
    let name = name.replace('`', "");
    name.split(['.', '#', '\\']).map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

pub fn is_word_character(character: char) -> bool {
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

/// Whether `text` holds `word` as no part of a longer one.
pub fn holds_word(text: &str, word: &str) -> bool {
    memmem::find_iter(text.as_bytes(), word).any(|start| {
        let goes_on = word.ends_with(is_word_character) && text[start + word.len()..].starts_with(is_word_character);
        !goes_on && !text[..start].ends_with(is_word_character)
    })
}
