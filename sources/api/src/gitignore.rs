//! Lists of gitignore patterns, matched in a time that hardly grows with their length.
//!
//! Nearly every pattern has some literal text that a matching path must hold: `*.log` needs `.log`.
//! Each rule is filed in a hash table under a few such bytes, its *key*. To match a path, every run of
//! bytes in it is looked up, and only the rules filed there are tried in full. The invariant is that a
//! rule can match only a path that holds its key.
//!
//! Keys are in lower case, so one table serves both kinds of [`Case`]. Patterns and paths alike are
//! read with a `/` before and a NUL after, so that a key can also say where a name starts or ends.

use gix_glob::Pattern;
pub use gix_glob::pattern::Case;
use gix_glob::pattern::Mode;
use gix_glob::wildmatch;

/// Masks for the last four, two and no bytes read. A rule takes the longest key that it has.
const KEY_MASKS: [u32; 3] = [u32::MAX, 0xFFFF, 0];

/// One list of gitignore patterns, in which the last match wins.
#[derive(Clone)]
pub struct Rules {
    rules: Vec<Rule>,
    /// The last rule in each slot. Its length is a power of two.
    slots: Vec<Option<u32>>,
    /// Whether some rule looks at more than a path's last name.
    has_paths: bool,
}

/// One line of a [`Rules`].
#[derive(Clone)]
pub struct Rule {
    pattern: Pattern,
    position: u32,
    key: u32,
    /// The rule before this one in its slot.
    earlier: Option<u32>,
}

impl Rules {
    /// Reads lines exactly as git does.
    pub fn parse(lines: &[u8]) -> Self {
        let patterns: Vec<_> = gix_ignore::parse(lines, false).map(|(pattern, ..)| pattern).collect();
        let size = (patterns.len() * 8).next_power_of_two();
        // The key that the fewest rules could have is likely the rarest in paths too.
        let mut counts = vec![0_u32; size];
        for pattern in &patterns {
            for_each_key(pattern, |_, key| counts[slot(key, size)] += 1);
        }
        let mut list = Self { rules: Vec::with_capacity(patterns.len()), slots: vec![None; size], has_paths: false };
        for (pattern, position) in patterns.into_iter().zip(0..) {
            let mut best = (usize::MAX, 0, 0);
            for_each_key(&pattern, |rank, key| best = best.min((rank, counts[slot(key, size)], key)));
            let earlier = list.slots[slot(best.2, size)].replace(position);
            let rule = Rule { pattern, position, key: best.2, earlier };
            list.has_paths |= !rule.is_for_names();
            list.rules.push(rule);
        }
        list
    }

    /// The rules, first to last.
    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    /// The rule that decides about `path` itself, leaving aside the directories above it. The path is
    /// from the directory that the list rules.
    pub fn last_match(&self, path: &str, is_directory: bool, case: Case) -> Option<&Rule> {
        self.last_match_among(path, is_directory, case, &|_| true)
    }

    /// As [`last_match`](Self::last_match), among the rules that `counts` accepts.
    pub fn last_match_among(
        &self,
        path: &str,
        is_directory: bool,
        case: Case,
        counts: &dyn Fn(&Rule) -> bool,
    ) -> Option<&Rule> {
        let (name, mut last) = (crate::split(path).1, None);
        let mut try_key = |key: u32| {
            let mut next = self.slots[slot(key, self.slots.len())];
            while let Some(position) = next.filter(|_| next > last) {
                let rule = &self.rules[position as usize];
                if rule.key == key && counts(rule) && rule.matches_named(path, name, is_directory, case) {
                    last = next;
                }
                next = rule.earlier;
            }
        };
        let mut recent = u32::from(b'/');
        for byte in if self.has_paths { path } else { name }.bytes().chain([0]) {
            recent = recent << 8 | u32::from(byte.to_ascii_lowercase());
            try_key(recent & KEY_MASKS[0]);
            try_key(recent & KEY_MASKS[1]);
        }
        try_key(KEY_MASKS[2]);
        last.map(|position| &self.rules[position as usize])
    }
}

impl Rule {
    /// Whether the line starts with `!`.
    pub fn is_negative(&self) -> bool {
        self.pattern.is_negative()
    }

    /// Its place in [`Rules::all`].
    pub fn position(&self) -> usize {
        self.position as usize
    }

    /// The pattern, less a leading `!` and a `/` at either end.
    pub fn text(&self) -> &[u8] {
        &self.pattern.text
    }

    fn is_for_names(&self) -> bool {
        self.pattern.mode.contains(Mode::NO_SUB_DIR) && !self.pattern.mode.contains(Mode::ABSOLUTE)
    }

    /// Whether it matches `path` itself.
    pub fn matches(&self, path: &str, is_directory: bool, case: Case) -> bool {
        self.matches_named(path, crate::split(path).1, is_directory, case)
    }

    /// Like git 2.47, this compares the text before the first wildcard by itself. A `**` right after
    /// that text then starts what is left of the pattern, and so crosses directories: `a**/b` matches `a/x/b`.
    fn matches_named(&self, path: &str, name: &str, is_directory: bool, case: Case) -> bool {
        let (literal, rest) = self.text().split_at(self.pattern.first_wildcard_pos.unwrap_or(self.text().len()));
        let subject = if self.is_for_names() { name } else { path };
        let Some((start, end)) = subject.as_bytes().split_at_checked(literal.len()) else { return false };
        let mut mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        mode.set(wildmatch::Mode::IGNORE_CASE, case == Case::Fold);
        (is_directory || !self.pattern.mode.contains(Mode::MUST_BE_DIR))
            && if case == Case::Fold { start.eq_ignore_ascii_case(literal) } else { start == literal }
            && wildmatch(rest.into(), end.into(), mode)
    }
}

/// Visits each key that the pattern could be filed under, with its mask's place in [`KEY_MASKS`].
fn for_each_key(pattern: &Pattern, mut visit: impl FnMut(usize, u32)) {
    let text = pattern.text.as_slice();
    // Where a class ends is hard to tell, so all from the first `[` to the last `]` counts as a wildcard.
    let end_of_classes = text.iter().rposition(|&byte| byte == b']').unwrap_or(0);
    let classes = text.iter().position(|&byte| byte == b'[').unwrap_or(usize::MAX)..=end_of_classes;
    let (mut recent, mut literal_bytes) = (u32::from(b'/'), 1);
    for (at, &byte) in text.iter().chain(&[0]).enumerate() {
        // `**/` may match nothing at all, slash included.
        let is_optional = byte == b'/' && text[..at].ends_with(b"**");
        let is_wild = is_optional || b"*?[\\".contains(&byte) || classes.contains(&at);
        literal_bytes = if is_wild { 0 } else { literal_bytes + 1 };
        recent = recent << 8 | u32::from(byte.to_ascii_lowercase());
        let rank = KEY_MASKS.iter().position(|mask| mask.count_ones() / 8 <= literal_bytes).unwrap_or_default();
        visit(rank, recent & KEY_MASKS[rank]);
    }
}

/// Fibonacci hashing. `size` is a power of two.
fn slot(key: u32, size: usize) -> usize {
    ((u64::from(key.wrapping_mul(0x9E37_79B1)) * size as u64) >> 32) as usize
}
