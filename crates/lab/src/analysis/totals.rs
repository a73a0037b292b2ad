//! Sums and rankings that take bounded memory, however many keys there are.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::Share;

/// Keys whose prefix comes after this many others are counted together.
const MAX_NAMES: usize = 100_000;

/// Keys, bytes and memory.
type Sums = [u64; 3];

#[derive(Default)]
pub(super) struct GroupTotals {
    named: HashMap<String, Sums>,
    others: Sums,
}

fn plus(sums: Sums, more: Sums) -> Sums {
    std::array::from_fn(|at| sums[at] + more[at])
}

impl GroupTotals {
    pub(super) fn add(&mut self, name: String, more: Sums) {
        let has_room = self.named.len() < MAX_NAMES || self.named.contains_key(&name);
        let sums = if has_room { self.named.entry(name).or_default() } else { &mut self.others };
        *sums = plus(*sums, more);
    }

    /// The `top` biggest, and then the others together.
    pub(super) fn into_shares(self, top: usize) -> Vec<Share> {
        let mut all = Vec::from_iter(self.named);
        all.sort_by(|a, b| b.1[1].cmp(&a.1[1]).then_with(|| a.0.cmp(&b.0)));
        let others = all.drain(top.min(all.len())..).map(|it| it.1).fold(self.others, plus);
        all.extend((others[0] > 0).then(|| ("(others)".to_owned(), others)));
        let share = |(name, [keys, bytes, memory_bytes]): (_, Sums)| Share {
            name,
            keys,
            bytes,
            memory_bytes,
        };
        all.into_iter().map(share).collect()
    }
}

/// The greatest few of the items that it is given.
pub(super) struct TopN<T> {
    len: usize,
    items: BinaryHeap<Reverse<T>>,
}

impl<T: Ord> TopN<T> {
    pub(super) fn new(len: usize) -> Self {
        Self { len, items: BinaryHeap::new() }
    }

    pub(super) fn push(&mut self, item: T) {
        self.items.push(Reverse(item));
        if self.items.len() > self.len {
            self.items.pop();
        }
    }

    pub(super) fn into_descending(self) -> Vec<T> {
        self.items.into_sorted_vec().into_iter().map(|Reverse(item)| item).collect()
    }
}
