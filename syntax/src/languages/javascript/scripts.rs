//! The `<script>` elements of Vue and Svelte components.

use crate::grammar::Simplified;
use crate::limits::Exceeded;

/// A copy of a component with only its scripts left, and whether one of them may hold JSX.
pub fn scripts_alone(text: &str) -> Result<(Simplified, bool), Exceeded> {
    let (mut copy, mut may_hold_jsx) = (Simplified::new(text)?, false);
    let (mut shown_to, mut position) = (0, 0);
    while let Some(start) = text[position..].find('<').map(|offset| position + offset) {
        let rest = &text[start..];
        position = start + 1;
        if rest.starts_with("<!--") {
            position = rest.find("-->").map_or(text.len(), |end| start + end);
        } else if rest.strip_prefix("<script").is_some_and(|after| after.starts_with(['>', ' ', '\t', '\r', '\n'])) {
            let Some(tag) = opening_tag(rest) else { break };
            position = start + tag.len();
            if tag.ends_with("/>") || tag.contains("json") {
                continue;
            }
            may_hold_jsx |= !["lang=\"ts\"", "lang='ts'", "lang=ts"].iter().any(|plain| tag.contains(plain));
            copy.blank(shown_to..position);
            // The scripts are read as one, so the last statement of the first must end.
            copy.bytes[position - 1] = b'\n';
            position = text[position..].find("</script").map_or(text.len(), |end| position + end);
            shown_to = position;
        }
    }
    copy.blank(shown_to..text.len());
    Ok((copy, may_hold_jsx))
}

/// An attribute may hold `>`, as `generic="T extends A<B>"` does.
fn opening_tag(text: &str) -> Option<&str> {
    let mut quote = None;
    let end = text.find(|character| {
        match quote {
            None if matches!(character, '"' | '\'') => quote = Some(character),
            Some(open) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && character == '>'
    })?;
    Some(&text[..=end])
}
