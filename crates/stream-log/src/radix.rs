//! A path-compressed radix tree on IDs, which also sums the weights of its values.
//!
//! An ID is read as a 128-bit big-endian number in digits of six bits, so that a branch lists its
//! children in one word and finds one with a population count. A branch exists only where keys
//! differ, so the IDs of one clock, which share most of their bits, are three or four steps deep.
//!
//! ```text
//!  Branch { prefix 0x18bcf.., shift 72, digits 0b1010, weights [200, 100] }
//!    +- digit 1: Branch { shift 66, .. weights [100, 100] } - Leaf, Leaf
//!    +- digit 3: Leaf
//! ```

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::mem;

use crate::Id;
use crate::error::ensure;

const DIGIT_BITS: u32 = 6;

/// Children arrive once a block, so a branch can afford to grow in small steps.
const GROWTH: usize = 2;

pub(crate) trait Weighted {
    fn weight(&self) -> usize;
}

#[derive(Debug)]
pub(crate) struct RadixTree<V> {
    root: Option<Box<Node<V>>>,
    size: Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Size {
    leaves: usize,
    branches: usize,
    /// What the branches have allocated.
    bytes: usize,
}

#[derive(Clone, Debug)]
enum Node<V> {
    Leaf(Id, V),
    Branch(Branch<V>),
}

#[derive(Clone, Debug)]
struct Branch<V> {
    /// Any key that agrees with this branch's keys above its digit.
    prefix: Id,
    /// The number of key bits below its digit.
    shift: u32,
    /// A bit for each digit that has a child.
    digits: u64,
    children: Vec<Node<V>>,
    /// The weight under each child; apart from them, so that a sum reads few cache lines.
    weights: Vec<usize>,
}

/// Where a key falls in a branch.
enum Place {
    /// Under this child.
    In(usize),
    /// Under no child, after this many of them.
    After(usize),
}

impl<V: Weighted> RadixTree<V> {
    pub(crate) const fn new() -> Self {
        Self { root: None, size: Size { leaves: 0, branches: 0, bytes: 0 } }
    }

    pub(crate) fn len(&self) -> usize {
        self.size.leaves
    }

    pub(crate) fn branches(&self) -> usize {
        self.size.branches
    }

    /// The bytes of the nodes, without whatever the values have allocated.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.size.bytes + self.root.as_ref().map_or(0, |_| size_of::<Node<V>>())
    }

    pub(crate) fn first(&self) -> Option<(Id, &V)> {
        self.root.as_deref().map(Node::first)
    }

    /// The value with the smallest key at or above `key`.
    pub(crate) fn ceiling(&self, key: Id) -> Option<(Id, &V)> {
        let mut node = self.root.as_deref()?;
        let mut later = None;
        loop {
            let branch = match node {
                Node::Leaf(found, value) if *found >= key => return Some((*found, value)),
                Node::Leaf(..) => return later.map(Node::first),
                Node::Branch(branch) => branch,
            };
            match branch.place(key) {
                Place::In(at) => {
                    later = branch.children.get(at + 1).or(later);
                    node = &branch.children[at];
                }
                Place::After(count) => {
                    return branch.children.get(count).or(later).map(Node::first);
                }
            }
        }
    }

    /// The value with the greatest key at or below `key`.
    pub(crate) fn floor(&self, key: Id) -> Option<(Id, &V)> {
        let mut node = self.root.as_deref()?;
        let mut earlier = None;
        loop {
            let branch = match node {
                Node::Leaf(found, value) if *found <= key => return Some((*found, value)),
                Node::Leaf(..) => return earlier.map(Node::last),
                Node::Branch(branch) => branch,
            };
            match branch.place(key) {
                Place::In(at) => {
                    earlier = branch.children[..at].last().or(earlier);
                    node = &branch.children[at];
                }
                Place::After(count) => {
                    return branch.children[..count].last().or(earlier).map(Node::last);
                }
            }
        }
    }

    /// The total weight of the values whose keys are below `key`.
    pub(crate) fn weight_below(&self, key: Id) -> usize {
        let Some(mut node) = self.root.as_deref() else { return 0 };
        let mut total = 0;
        loop {
            let branch = match node {
                Node::Leaf(found, value) if *found < key => return total + value.weight(),
                Node::Leaf(..) => return total,
                Node::Branch(branch) => branch,
            };
            let place = branch.place(key);
            let (Place::In(count) | Place::After(count)) = place;
            total += branch.weights[..count].iter().sum::<usize>();
            match place {
                Place::In(at) => node = &branch.children[at],
                Place::After(_) => return total,
            }
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Id, &V)> {
        core::iter::successors(self.first(), |(key, _)| self.ceiling(key.successor()?))
    }

    /// Adds a value under a key that is not in the tree.
    pub(crate) fn insert(&mut self, key: Id, value: V) {
        self.size.leaves += 1;
        match &mut self.root {
            Some(root) => root.insert(key, value, &mut self.size),
            None => self.root = Some(Box::new(Node::Leaf(key, value))),
        }
    }

    /// Changes the value under `key`, and possibly its weight.
    pub(crate) fn update<T>(&mut self, key: Id, change: impl FnOnce(&mut V) -> T) -> Option<T> {
        Some(self.root.as_mut()?.update(key, change)?.0)
    }

    pub(crate) fn remove(&mut self, key: Id) -> Option<V> {
        let value = match self.root.take_if(|root| root.is_leaf_of(key)) {
            Some(root) => root.into_value(),
            None => self.root.as_mut()?.remove(key, &mut self.size),
        }?;
        self.size.leaves -= 1;
        Some(value)
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        ensure(self.size == self.measure(), "the radix tree's size is miscounted")?;
        self.root.as_deref().map_or(Ok(()), Node::check_invariants)
    }
}

impl<V> RadixTree<V> {
    fn measure(&self) -> Size {
        let mut size = Size::default();
        let mut unvisited = Vec::from_iter(self.root.as_deref());
        while let Some(node) = unvisited.pop() {
            match node {
                Node::Leaf(..) => size.leaves += 1,
                Node::Branch(branch) => {
                    size.branches += 1;
                    size.bytes += branch.heap_bytes();
                    unvisited.extend(&branch.children);
                }
            }
        }
        size
    }
}

impl<V: Clone> Clone for RadixTree<V> {
    fn clone(&self) -> Self {
        // A cloned vector has no spare room, so the copy is measured afresh.
        let mut copy = Self { root: self.root.clone(), size: self.size };
        copy.size = copy.measure();
        copy
    }
}

impl<V: Weighted> Node<V> {
    fn first(mut self: &Self) -> (Id, &V) {
        loop {
            match self {
                Self::Leaf(key, value) => return (*key, value),
                Self::Branch(branch) => self = &branch.children[0],
            }
        }
    }

    fn last(mut self: &Self) -> (Id, &V) {
        loop {
            match self {
                Self::Leaf(key, value) => return (*key, value),
                Self::Branch(branch) => self = &branch.children[branch.children.len() - 1],
            }
        }
    }

    fn weight(&self) -> usize {
        match self {
            Self::Leaf(_, value) => value.weight(),
            Self::Branch(branch) => branch.weights.iter().sum(),
        }
    }

    fn is_leaf_of(&self, key: Id) -> bool {
        matches!(self, Self::Leaf(found, _) if *found == key)
    }

    fn into_value(self) -> Option<V> {
        match self {
            Self::Leaf(_, value) => Some(value),
            Self::Branch(_) => None,
        }
    }

    fn insert(&mut self, key: Id, value: V, size: &mut Size) {
        let branch = match self {
            Self::Branch(branch) if branch.compare_prefix(key).is_eq() => branch,
            _ => return self.fork(key, value, size),
        };
        match branch.place(key) {
            Place::In(at) => {
                branch.weights[at] += value.weight();
                branch.children[at].insert(key, value, size);
            }
            Place::After(at) => {
                size.bytes -= branch.heap_bytes();
                if branch.children.len() == branch.children.capacity() {
                    branch.children.reserve_exact(GROWTH);
                }
                branch.digits |= branch.digit(key);
                branch.weights.insert(at, value.weight());
                branch.children.insert(at, Self::Leaf(key, value));
                size.bytes += branch.heap_bytes();
            }
        }
    }

    /// Puts a branch above this node, at the highest digit in which `key` differs from it.
    fn fork(&mut self, key: Id, value: V, size: &mut Size) {
        let (Self::Leaf(prefix, _) | Self::Branch(Branch { prefix, .. })) = *self;
        let shift = (u128::from(prefix) ^ u128::from(key)).ilog2() / DIGIT_BITS * DIGIT_BITS;
        let bare = || Branch { prefix, shift, digits: 0, children: vec![], weights: vec![] };
        let old = mem::replace(self, Self::Branch(bare()));
        let mut branch = bare();
        branch.digits = branch.digit(prefix) | branch.digit(key);
        branch.weights = vec![old.weight(), value.weight()];
        branch.children = vec![old, Self::Leaf(key, value)];
        if key < prefix {
            branch.children.reverse();
            branch.weights.reverse();
        }
        size.branches += 1;
        size.bytes += branch.heap_bytes();
        *self = Self::Branch(branch);
    }

    /// Returns the result of `change`, and the value's weight before and after it.
    fn update<T>(
        &mut self,
        key: Id,
        change: impl FnOnce(&mut V) -> T,
    ) -> Option<(T, usize, usize)> {
        match self {
            Self::Leaf(found, value) => (*found == key).then(|| {
                let before = value.weight();
                (change(value), before, value.weight())
            }),
            Self::Branch(branch) => {
                let Place::In(at) = branch.place(key) else { return None };
                let (result, before, after) = branch.children[at].update(key, change)?;
                branch.weights[at] = branch.weights[at] - before + after;
                Some((result, before, after))
            }
        }
    }

    /// Removes a leaf from below this node.
    fn remove(&mut self, key: Id, size: &mut Size) -> Option<V> {
        let Self::Branch(branch) = self else { return None };
        let Place::In(at) = branch.place(key) else { return None };
        if !branch.children[at].is_leaf_of(key) {
            let value = branch.children[at].remove(key, size)?;
            branch.weights[at] -= value.weight();
            return Some(value);
        }
        size.bytes -= branch.heap_bytes();
        branch.digits ^= branch.digit(key);
        branch.weights.remove(at);
        let leaf = branch.children.remove(at);
        if branch.children.len() == 1 {
            size.branches -= 1;
            *self = branch.children.remove(0);
        } else {
            if branch.children.len() * 2 <= branch.children.capacity() {
                branch.children.shrink_to_fit();
                branch.weights.shrink_to_fit();
            }
            size.bytes += branch.heap_bytes();
        }
        leaf.into_value()
    }

    fn check_invariants(&self) -> Result<(), &'static str> {
        let Self::Branch(branch) = self else { return Ok(()) };
        let len = branch.children.len();
        ensure(len >= 2, "a radix branch does not branch")?;
        ensure(
            len == branch.digits.count_ones() as usize && len == branch.weights.len(),
            "a radix branch miscounts its children",
        )?;
        for (at, child) in branch.children.iter().enumerate() {
            child.check_invariants()?;
            ensure(child.weight() == branch.weights[at], "a radix branch has a wrong weight")?;
            for (key, _) in [child.first(), child.last()] {
                let placed = matches!(branch.place(key), Place::In(found) if found == at);
                ensure(placed, "a key is under the wrong radix branch")?;
            }
        }
        Ok(())
    }
}

impl<V> Branch<V> {
    #[inline]
    fn compare_prefix(&self, key: Id) -> Ordering {
        (self.through_digit(key) >> DIGIT_BITS)
            .cmp(&(self.through_digit(self.prefix) >> DIGIT_BITS))
    }

    /// `key` without the bits below this branch's digit.
    #[inline(always)]
    fn through_digit(&self, key: Id) -> u128 {
        // Most branches are within the time, where a 64-bit shift will do.
        match self.shift.checked_sub(u64::BITS) {
            Some(shift) => (key.ms >> shift).into(),
            None => u128::from(key) >> self.shift,
        }
    }

    /// The bit of `digits` that stands for `key`.
    #[inline]
    fn digit(&self, key: Id) -> u64 {
        1 << (self.through_digit(key) as u32 % (1 << DIGIT_BITS))
    }

    #[inline]
    fn place(&self, key: Id) -> Place {
        match self.compare_prefix(key) {
            Ordering::Less => Place::After(0),
            Ordering::Greater => Place::After(self.children.len()),
            Ordering::Equal => {
                let digit = self.digit(key);
                let before = (self.digits & (digit - 1)).count_ones() as usize;
                if self.digits & digit == 0 { Place::After(before) } else { Place::In(before) }
            }
        }
    }

    fn heap_bytes(&self) -> usize {
        self.children.capacity() * size_of::<Node<V>>()
            + self.weights.capacity() * size_of::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_id, seeded};

    impl Weighted for usize {
        fn weight(&self) -> usize {
            *self
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_tree_answers_as_a_sorted_map_does(
            steps in prop::collection::vec((0..5, any_id(), 0..100usize), 0..150),
        ) {
            let mut tree = RadixTree::new();
            let mut model = BTreeMap::new();
            let copied = |(key, weight): (&Id, &usize)| (*key, *weight);
            let found = |(key, weight): (Id, &usize)| (key, *weight);
            for (action, id, weight) in steps {
                let near = model.range(id..).next().map_or(id, |(key, _)| *key);
                match action {
                    0 => prop_assert_eq!(tree.remove(near), model.remove(&near)),
                    1 => prop_assert_eq!(
                        tree.update(near, |old| mem::replace(old, weight)),
                        model.get_mut(&near).map(|old| mem::replace(old, weight))
                    ),
                    _ if model.contains_key(&id) => {}
                    _ => {
                        prop_assert_eq!(tree.remove(id), None);
                        tree.insert(id, weight);
                        model.insert(id, weight);
                    }
                }
                prop_assert_eq!(tree.check_invariants(), Ok(()));
                for key in [Some(id), id.successor(), near.predecessor()].into_iter().flatten() {
                    prop_assert_eq!(tree.ceiling(key).map(found), model.range(key..).next().map(copied));
                    prop_assert_eq!(tree.floor(key).map(found), model.range(..=key).next_back().map(copied));
                    prop_assert_eq!(tree.weight_below(key), model.range(..key).map(|(_, w)| w).sum());
                }
            }
            prop_assert!(tree.iter().map(found).eq(model.iter().map(copied)));
            prop_assert_eq!(tree.clone().check_invariants(), Ok(()));
        }
    }
}
