//! Heads that are too long for an outline's signature. A change to a late parameter must show all the same.

use repo_reader_syntax::Definition;

use crate::error::shorten;
use crate::git::Comparison;

/// The most that the parser gives of a signature.
const SIGNATURE_BYTES: usize = 200;
const MAX_SHOWN_CHARS: usize = 400;

/// A definition's signature or, if the parser cut that, its `lines` from the head's start to where its
/// brackets close.
pub fn whole(definition: &Definition, lines: &[&[u8]]) -> String {
    let signature = &definition.signature;
    let opening = signature.split_inclusive('(').next().unwrap_or_default();
    if !signature.ends_with('…') || !definition.kind.is_callable() {
        return signature.clone();
    }
    let lines = lines.iter().map(|line| String::from_utf8_lossy(line));
    let (mut head, mut depth) = (String::new(), 0);
    for line in lines.skip_while(|line| !line.trim_start().starts_with(opening)) {
        head.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        depth += line.matches('(').count() as isize - line.matches(')').count() as isize;
        if depth <= 0 {
            let head = head.replace("( ", "(").replace(", )", ")").replace(" )", ")");
            return head.trim_end_matches([' ', ':', '{', ';']).to_owned();
        }
    }
    signature.clone()
}

/// Two heads that differ. Of long ones, each run of parameters that they share becomes `…`.
pub fn shown(old: &str, new: &str) -> [String; 2] {
    if old.len().max(new.len()) <= SIGNATURE_BYTES {
        return [old, new].map(str::to_owned);
    }
    let [old, new] = [old, new].map(|head| head.replace(", ", "\n") + "\n");
    let edits = Comparison::new(old.as_bytes(), new.as_bytes()).edits;
    [(&old, false), (&new, true)].map(|(head, is_new)| {
        let differs = |at| edits.iter().any(|edit| if is_new { &edit.after } else { &edit.before }.contains(&at));
        let mut parts =
            Vec::from_iter((0..).zip(head.lines()).map(|(at, part)| if at == 0 || differs(at) { part } else { "…" }));
        parts.dedup_by(|later, earlier| *later == "…" && later == earlier);
        shorten(&parts.join(", "), MAX_SHOWN_CHARS)
    })
}
