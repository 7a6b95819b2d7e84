//! Which names a mistaken one may have meant.

/// Edit distance is quadratic, and nobody mistypes a name this long.
const MAX_COMPARED_BYTES: usize = 256;

/// The candidates that differ from `wanted` by case, a typo or the extension, nearest first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let rank = |name: &'a str| Some((distance(&wanted, &name.to_lowercase())?, name));
    let ranked: std::collections::BTreeSet<_> = candidates.into_iter().filter_map(rank).collect();
    ranked.into_iter().map(|(_, name)| name).collect()
}

/// How far apart two lower-case names are, if they are near.
pub fn distance(wanted: &str, name: &str) -> Option<usize> {
    let allowed = if stem(wanted).len() > 4 { 2 } else { 1 };
    let comparable = wanted.len() <= MAX_COMPARED_BYTES && wanted.len().abs_diff(name.len()) <= 2 * allowed;
    let edits = comparable.then(|| strsim::osa_distance(wanted, name)).filter(|&edits| edits <= allowed);
    edits.or_else(|| (stem(wanted) == stem(name)).then_some(allowed + 1))
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
