//! Sorting for short lists. The standard library compiles some 5 kB of code for each type that is
//! sorted, which the Worker has no room for, so here only positions are.

use std::cmp::Ordering;

/// Items with equal keys keep their order.
pub fn sorted_by_key<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| (key(&item), Some(item))).collect();
    let positions = sorted_positions(keyed.len(), &|left, right| keyed[left].0.cmp(&keyed[right].0));
    positions.into_iter().filter_map(|position| keyed[position].1.take()).collect()
}

fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..count).collect();
    positions.sort_unstable_by(|&left, &right| compare(left, right).then(left.cmp(&right)));
    positions
}
