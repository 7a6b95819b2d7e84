//! What a pattern that found nothing probably meant.

pub fn about_pattern(pattern: &str, is_regex: bool) -> Option<&'static str> {
    let holds = |pieces: &[&str]| pieces.iter().any(|piece| pattern.contains(piece));
    if !is_regex {
        let has_escape =
            pattern.split('\\').skip(1).any(|rest| rest.starts_with(|next| "()[]{}.*+?$^|bdswBDSW".contains(next)));
        let is_anchored = pattern.len() > 1 && (pattern.starts_with('^') || pattern.ends_with('$'));
        let has_syntax = holds(&["|", ".*", ".+", ".?", "(?", "[^", "]+", "]*", "]{", "a-z", "A-Z", "0-9"]);
        (has_escape || is_anchored || has_syntax)
            .then_some("pattern looks like a regex, but was searched for literally. Set regex to true.")
    } else if holds(&[r"\|"]) {
        Some(
            r"In this regex syntax \| is a literal bar. For alternatives, write a|b in pattern, and group them as (a|b).",
        )
    } else {
        holds(&[r"\n", r"\r", "(?s", r"[\s\S]", r"[\S\s]", r"[\w\W]", r"[\d\D]"]).then_some(
            "A match lies within one line. Search for one of the lines, and set context_lines to see the others.",
        )
    }
}
