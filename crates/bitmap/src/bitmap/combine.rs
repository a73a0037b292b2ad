//! Bitwise operations: into a new bitmap, in place, and as a count. This file picks the method.

use alloc::vec;
use alloc::vec::Vec;

use super::{MAX_SPARSE_BYTES, Repr};
use crate::combine::{many, pair};
use crate::kernel::Backend;
use crate::op::{Inputs, Op};
use crate::page::PAGE_BYTES;
use crate::page::pair::PairOp;
use crate::{Bitmap, BitmapRef, Config};

impl Bitmap {
    /// The result of `op` on any number of bitmaps, byte slices or [`PortableRef`](crate::PortableRef)s.
    ///
    /// It is as long as the longest input, and empty if there are none. Dense inputs are read once,
    /// together, in O(their total length). Sparse inputs are not expanded: a union, or any
    /// operation on two, takes O(their total pages), and the rest O(inputs × pages that any has).
    ///
    /// ```
    /// use bitmap::{Bitmap, Op};
    ///
    /// let exactly_one = Bitmap::combine(Op::One, [&[0b1110], &[0b0110], &[0b0011]]);
    /// assert_eq!(exactly_one.as_bytes(), Some(&[0b1001][..]));
    /// ```
    #[must_use]
    #[inline]
    pub fn combine<'a>(op: Op, inputs: impl IntoIterator<Item: Into<BitmapRef<'a>>>) -> Self {
        let mut many = Inputs::new();
        match two_or_gather(inputs, &mut many) {
            Some(two) => combine_two(op, two, Config::new()),
            None => combine_many(op, &many, Config::new()),
        }
    }

    /// The number of ones that [`combine`](Self::combine) would give, without storing them.
    ///
    /// ```
    /// use bitmap::{Bitmap, Op};
    ///
    /// let days = [[1, 2], [2, 3]].map(Bitmap::from_iter);
    /// assert_eq!(Bitmap::combine_count(Op::Or, &days), 3);
    /// ```
    #[inline]
    pub fn combine_count<'a>(op: Op, inputs: impl IntoIterator<Item: Into<BitmapRef<'a>>>) -> u64 {
        let mut many = Inputs::new();
        match two_or_gather(inputs, &mut many) {
            Some([a, b]) => match as_pair_op(op, a, b) {
                Some((op, a, b)) => pair::count(op, a, b),
                None => count_many(op, &[a, b]),
            },
            None => count_many(op, &many),
        }
    }

    /// Replaces the bitmap by the result of `op`, with itself as the first input. The cost is at
    /// most that of [`combine`](Self::combine). Dense bitmaps need no second buffer, and OR, XOR or
    /// DIFF with a much smaller bitmap touches only the pages that the smaller one has.
    ///
    /// ```
    /// use bitmap::{Bitmap, Op};
    ///
    /// let mut missing = Bitmap::from_iter([1, 2, 3]);
    /// missing.combine_in_place(Op::Diff, &[[1], [3]].map(Bitmap::from_iter));
    /// assert!(missing.ones().eq([2]));
    /// ```
    pub fn combine_in_place<'a>(
        &mut self,
        op: Op,
        others: impl IntoIterator<Item: Into<BitmapRef<'a>>>,
    ) {
        self.apply(op, &others.into_iter().map(Into::into).collect::<Inputs<_>>());
    }

    fn apply(&mut self, op: Op, others: &[BitmapRef<'_>]) {
        let (len, config) = (longest(others).max(self.byte_len()), self.config());
        if let Repr::Dense { bytes, .. } = &mut self.repr {
            if let Some(others) = all_dense(others) {
                pad(bytes, len);
                return Backend::best().combine_in_place(op, bytes, &others);
            }
            if let Some(op) = patch_op(op).filter(|_| bytes.len() > len / 2) {
                pad(bytes, len);
                return others.iter().for_each(|&other| pair::patch(bytes, op, other));
            }
        }
        if let Repr::Sparse { sparse, byte_len, .. } = &mut self.repr
            && let (Some(op), [other]) = (patch_op(op), others)
            && len <= MAX_SPARSE_BYTES
            && sparse.try_apply(op, other.pages())
        {
            *byte_len = len as u32;
            return self.update_encoding();
        }
        let inputs: Inputs<_> = [self.view()].into_iter().chain(others.iter().copied()).collect();
        let result = match inputs[..] {
            [a, b] => combine_two(op, [a, b], config),
            _ => combine_many(op, &inputs, config),
        };
        drop(inputs);
        *self = result;
    }
}

fn pad(bytes: &mut Vec<u8>, len: usize) {
    bytes.reserve_exact(len - bytes.len());
    bytes.resize(len, 0);
}

/// The inputs, if there are two. Any other number of them go to `many`.
#[inline(always)]
fn two_or_gather<'a>(
    inputs: impl IntoIterator<Item: Into<BitmapRef<'a>>>,
    many: &mut Inputs<BitmapRef<'a>>,
) -> Option<[BitmapRef<'a>; 2]> {
    let mut inputs = inputs.into_iter();
    let first = inputs.next()?;
    let Some(second) = inputs.next() else {
        many.push(first.into());
        return None;
    };
    let Some(third) = inputs.next() else { return Some([first.into(), second.into()]) };
    many.extend([first, second, third].into_iter().chain(inputs).map(Into::into));
    None
}

/// As [`PairOp::as_pair_op`], unless both inputs are dense and so go straight to the kernel.
#[inline(always)]
fn as_pair_op<'a>(
    op: Op,
    a: BitmapRef<'a>,
    b: BitmapRef<'a>,
) -> Option<(PairOp, BitmapRef<'a>, BitmapRef<'a>)> {
    if a.as_bytes().is_some() && b.as_bytes().is_some() {
        None
    } else {
        PairOp::as_pair_op(op, a, b)
    }
}

/// The operation, if it can be applied one input at a time and zeros in those change nothing.
fn patch_op(op: Op) -> Option<PairOp> {
    match op {
        Op::Or => Some(PairOp::Or),
        Op::Xor => Some(PairOp::Xor),
        Op::Diff => Some(PairOp::Diff),
        _ => None,
    }
}

#[inline]
fn longest(inputs: &[BitmapRef<'_>]) -> usize {
    inputs.iter().map(|input| input.byte_len()).max().unwrap_or(0)
}

#[inline]
fn all_dense<'a>(inputs: &[BitmapRef<'a>]) -> Option<Inputs<&'a [u8]>> {
    let dense = inputs.iter().map(|input| input.as_bytes());
    dense
        .clone()
        .all(|bytes| bytes.is_some())
        .then(|| dense.map(Option::unwrap_or_default).collect())
}

#[inline(always)]
fn combine_two(op: Op, [a, b]: [BitmapRef<'_>; 2], config: Config) -> Bitmap {
    let has_dense = a.as_bytes().is_some() || b.as_bytes().is_some();
    match as_pair_op(op, a, b) {
        Some((pair_op, x, y)) if !has_dense || !is_likely_dense(op, &[a, b]) => {
            let len = a.byte_len().max(b.byte_len());
            Bitmap::from_sparse_with(pair::combine(pair_op, x, y), len, config)
        }
        _ => combine_many(op, &[a, b], config),
    }
}

fn combine_many(op: Op, inputs: &[BitmapRef<'_>], config: Config) -> Bitmap {
    let (len, mut bytes) = (longest(inputs), Vec::new());
    if let Some(inputs) = all_dense(inputs) {
        Backend::best().combine(op, &inputs, &mut bytes);
    } else if !is_likely_dense(op, inputs) {
        return Bitmap::from_sparse_with(many::combine(op, inputs), len, config);
    } else if op == Op::Not {
        bytes = combine_many(Op::Or, inputs, Config::new()).into_bytes();
        Backend::best().combine_in_place(op, &mut bytes, &[]);
    } else if let Some(patch_op) = patch_op(op)
        && (op != Op::Diff || inputs[0].as_bytes().is_some())
    {
        // The order does not matter, but for the first input of DIFF.
        let dense: Inputs<_> = inputs.iter().filter_map(|input| input.as_bytes()).collect();
        bytes.reserve_exact(len);
        Backend::best().combine(op, &dense, &mut bytes);
        bytes.resize(len, 0);
        let sparse = inputs.iter().filter(|input| input.as_bytes().is_none());
        sparse.for_each(|&input| pair::patch(&mut bytes, patch_op, input));
    } else {
        bytes = vec![0; len];
        many::for_each_page(op, inputs, |pages, page| {
            let end = len.min(pages.end as usize * PAGE_BYTES);
            page.read_into(0, &mut bytes[pages.start as usize * PAGE_BYTES..end]);
        });
    }
    Bitmap::from_dense_with(bytes, config)
}

/// Whether a dense input covers most of the result, and no sparse one limits it. Building pages
/// would then be wasted work. A result that is too long for the sparse form is dense in any case.
#[inline]
fn is_likely_dense(op: Op, inputs: &[BitmapRef<'_>]) -> bool {
    let len = longest(inputs);
    let is_large = |input: &BitmapRef<'_>| input.as_bytes().is_some_and(|all| all.len() > len / 2);
    len > MAX_SPARSE_BYTES
        || inputs.iter().any(is_large)
            && inputs
                .iter()
                .enumerate()
                .all(|(index, input)| is_large(input) || !op.requires(index))
}

fn count_many(op: Op, inputs: &[BitmapRef<'_>]) -> u64 {
    match all_dense(inputs) {
        Some(inputs) => Backend::best().combine_count(op, &inputs),
        None if op == Op::Not => longest(inputs) as u64 * 8 - many::count(Op::Or, inputs),
        None => many::count(op, inputs),
    }
}
