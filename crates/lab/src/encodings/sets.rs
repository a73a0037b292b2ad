//! Sets of integers: Redwork's bitmaps, and two baselines.

use bitmap::Op;
use roaring::{MultiOps, RoaringBitmap};

use super::Bitmap;
use crate::{SetEncoding, SetOp};

/// A set is saved in its serde form, by `postcard`.
impl SetEncoding for Bitmap {
    type Set = bitmap::Bitmap;

    fn name(&self) -> String {
        self.label()
    }

    fn least_bytes(&self, values: &[u32]) -> u64 {
        let highest = values.last().filter(|_| *self == Self::DENSE);
        highest.map_or(0, |&highest| u64::from(highest) / 8 + 1)
    }

    fn build(&self, values: &[u32]) -> Self::Set {
        let mut set: Self::Set = values.iter().copied().collect();
        if *self != Self::AUTOMATIC {
            set.set_config(self.0);
        }
        set
    }

    fn shrink(&self, set: &mut Self::Set) {
        set.shrink_to_fit();
    }

    fn heap_bytes(&self, set: &Self::Set) -> usize {
        set.heap_bytes()
    }

    fn saved_bytes(&self, set: &Self::Set) -> usize {
        postcard::experimental::serialized_size(set).expect("a bitmap knows its lengths")
    }

    #[inline]
    fn contains(&self, set: &Self::Set, value: u32) -> bool {
        set.get(value.into())
    }

    fn values(&self, set: &Self::Set) -> impl Iterator<Item = u32> {
        set.ones().map(|offset| offset as u32)
    }

    fn combine(&self, op: SetOp, a: &Self::Set, b: &Self::Set) -> Self::Set {
        match op {
            SetOp::And => a & b,
            SetOp::Or => a | b,
            SetOp::Xor => a ^ b,
            SetOp::Diff => a - b,
        }
    }

    fn combine_count(&self, op: SetOp, a: &Self::Set, b: &Self::Set) -> u64 {
        let op = match op {
            SetOp::And => Op::And,
            SetOp::Or => Op::Or,
            SetOp::Xor => Op::Xor,
            SetOp::Diff => Op::Diff,
        };
        Self::Set::combine_count(op, [a, b])
    }

    fn union(&self, sets: &[Self::Set]) -> Self::Set {
        Self::Set::combine(Op::Or, sets)
    }
}

/// The `roaring` crate's bitmap, with runs compressed. A set is saved in Roaring's portable format.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([0..1000, 500..3000]);
/// let report = lab::SetsStudy::empty().with(lab::encodings::Roaring).without_timing().run(&sets)?;
/// assert_eq!(report.rows()[0].encoding, "roaring");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roaring;

impl SetEncoding for Roaring {
    type Set = RoaringBitmap;

    fn name(&self) -> String {
        "roaring".to_owned()
    }

    fn build(&self, values: &[u32]) -> RoaringBitmap {
        let sorted = RoaringBitmap::from_sorted_iter(values.iter().copied());
        let mut set = sorted.unwrap_or_else(|_| values.iter().collect());
        set.optimize();
        set
    }

    /// A clone has no spare room.
    fn shrink(&self, set: &mut RoaringBitmap) {
        *set = set.clone();
    }

    fn heap_bytes(&self, set: &RoaringBitmap) -> usize {
        // A container is a key, a tag and a vector.
        const CONTAINER: usize = 4 * size_of::<usize>();
        let it = set.statistics();
        let arrays = 2 * it.n_values_array_containers as usize;
        let bitsets = 8192 * it.n_bitset_containers as usize;
        CONTAINER * it.n_containers as usize + arrays + bitsets + it.n_bytes_run_containers as usize
    }

    fn saved_bytes(&self, set: &RoaringBitmap) -> usize {
        set.serialized_size()
    }

    #[inline]
    fn contains(&self, set: &RoaringBitmap, value: u32) -> bool {
        set.contains(value)
    }

    fn values(&self, set: &RoaringBitmap) -> impl Iterator<Item = u32> {
        set.iter()
    }

    fn combine(&self, op: SetOp, a: &RoaringBitmap, b: &RoaringBitmap) -> RoaringBitmap {
        match op {
            SetOp::And => a & b,
            SetOp::Or => a | b,
            SetOp::Xor => a ^ b,
            SetOp::Diff => a - b,
        }
    }

    fn combine_count(&self, op: SetOp, a: &RoaringBitmap, b: &RoaringBitmap) -> u64 {
        match op {
            SetOp::And => a.intersection_len(b),
            SetOp::Or => a.union_len(b),
            SetOp::Xor => a.symmetric_difference_len(b),
            SetOp::Diff => a.difference_len(b),
        }
    }

    fn union(&self, sets: &[RoaringBitmap]) -> RoaringBitmap {
        sets.union()
    }
}

/// A sorted `Vec<u32>`, searched by bisection and combined by a linear merge. It is saved as it is.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([0..1000, 500..3000]);
/// let report = lab::SetsStudy::empty().with(lab::encodings::SortedArray).without_timing().run(&sets)?;
/// assert_eq!(report.rows()[0].result.as_ref().unwrap().saved_bytes, 4 * 3500);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortedArray;

/// Gives `keep` the runs of values in the result of `op`, in order.
#[inline]
fn merge(op: SetOp, mut a: &[u32], mut b: &[u32], mut keep: impl FnMut(&[u32])) {
    let only_a = op != SetOp::And;
    let (only_b, both) =
        (matches!(op, SetOp::Or | SetOp::Xor), matches!(op, SetOp::And | SetOp::Or));
    while let (Some(&x), Some(&y)) = (a.first(), b.first()) {
        let below = |values: &[u32], limit| values.iter().take_while(|&&it| it < limit).count();
        let (run, is_kept);
        if x < y {
            ((run, a), is_kept) = (a.split_at(below(a, y)), only_a);
        } else if y < x {
            ((run, b), is_kept) = (b.split_at(below(b, x)), only_b);
        } else {
            (run, a, b, is_kept) = (&a[..1], &a[1..], &b[1..], both);
        }
        if is_kept {
            keep(run);
        }
    }
    keep(if only_a { a } else { &[] });
    keep(if only_b { b } else { &[] });
}

impl SetEncoding for SortedArray {
    type Set = Vec<u32>;

    fn name(&self) -> String {
        "sorted array".to_owned()
    }

    fn least_bytes(&self, values: &[u32]) -> u64 {
        size_of_val(values) as u64
    }

    fn build(&self, values: &[u32]) -> Vec<u32> {
        values.to_vec()
    }

    fn heap_bytes(&self, set: &Vec<u32>) -> usize {
        set.capacity() * size_of::<u32>()
    }

    fn saved_bytes(&self, set: &Vec<u32>) -> usize {
        size_of_val(&set[..])
    }

    #[inline]
    fn contains(&self, set: &Vec<u32>, value: u32) -> bool {
        set.binary_search(&value).is_ok()
    }

    fn values(&self, set: &Vec<u32>) -> impl Iterator<Item = u32> {
        set.iter().copied()
    }

    fn combine(&self, op: SetOp, a: &Vec<u32>, b: &Vec<u32>) -> Vec<u32> {
        let mut result = Vec::with_capacity(match op {
            SetOp::And => a.len().min(b.len()),
            SetOp::Or | SetOp::Xor => a.len() + b.len(),
            SetOp::Diff => a.len(),
        });
        merge(op, a, b, |run| match run {
            [one] => result.push(*one),
            run => result.extend_from_slice(run),
        });
        result
    }

    fn combine_count(&self, op: SetOp, a: &Vec<u32>, b: &Vec<u32>) -> u64 {
        let mut count = 0;
        merge(op, a, b, |run| count += run.len() as u64);
        count
    }

    /// Merges halves, so that each value is moved only about log n times.
    fn union(&self, sets: &[Vec<u32>]) -> Vec<u32> {
        match sets {
            [] | [_] => sets.concat(),
            [a, b] => self.combine(SetOp::Or, a, b),
            _ => {
                let (left, right) = sets.split_at(sets.len() / 2);
                self.combine(SetOp::Or, &self.union(left), &self.union(right))
            }
        }
    }
}
