//! The syntax of [`Revision::Named`](crate::Revision::Named).

/// One `~N` or `^N`.
pub struct Step {
    /// How many commits to go back.
    pub generations: usize,
    /// Which parent to take each time, from 0.
    pub parent: usize,
}

/// A revision's name, and the `~` and `^` steps after it.
pub fn split(revision: &str) -> (&str, &str) {
    revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()))
}

/// The steps that [`split`] gave. A count that is not a number goes past the start of any history.
pub fn steps(steps: &str) -> impl Iterator<Item = Step> {
    steps.matches(['~', '^']).zip(steps.split(['~', '^']).skip(1)).map(|(sign, digits)| {
        let number = if digits.is_empty() { 1 } else { digits.parse().unwrap_or(usize::MAX) };
        match sign {
            "~" => Step { generations: number, parent: 0 },
            _ => Step { generations: number.min(1), parent: number.saturating_sub(1) },
        }
    })
}

/// The rules of git-check-ref-format, and no leading dash. They keep a name from meaning a path,
/// a range or an option.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.split('/').all(is_part)
        && !name.starts_with('-')
        && !name.ends_with('.')
        && !name.contains("..")
        && !name.contains("@{")
        && !name.contains(|character: char| character.is_ascii_control() || " ~^:?*[\\".contains(character))
}
