//! One UltraLogLog register.
//!
//! ```text
//!  7                   2       1            0
//! |   highest rank, r   | r - 1 seen | r - 2 seen |
//! ```

#[inline]
pub(crate) fn top_rank(cell: u8) -> u8 {
    cell >> 2
}

/// The cell after an item of this rank.
#[inline]
pub(crate) fn observe(cell: u8, rank: u8) -> u8 {
    join(cell, rank << 2)
}

/// Whether an item of this rank would change the cell.
#[inline]
pub(crate) fn would_change(cell: u8, rank: u8) -> bool {
    // Bit `k` stands for rank `k - 2`. One test leaves one branch, and that is nearly always false.
    let missed = !u64::from(cell & 3 | 4) << top_rank(cell);
    missed >> (rank + 2) & 1 != 0
}

/// The cell that has seen the ranks of both. Free of variable shifts, so that it vectorises.
#[inline(always)]
pub(crate) fn join(a: u8, b: u8) -> u8 {
    let (high, low) = (a.max(b), a.min(b));
    let gap = (high & !3) - (low & !3);
    let only_if = |condition: bool, bits: u8| bits & u8::from(condition).wrapping_neg();
    let history =
        only_if(gap == 0, low & 3) | only_if(gap == 4, 2 | (low >> 1 & 1)) | only_if(gap == 8, 1);
    high | only_if(low != 0, history)
}

/// Whether `rank`, which must be the top rank or one of the two below, was seen.
#[inline]
pub(crate) fn has_seen(cell: u8, rank: u8) -> bool {
    (cell | 4) & (4 >> (top_rank(cell) - rank)) != 0
}

/// The ranks that the cell remembers.
pub(crate) fn ranks(cell: u8) -> impl Iterator<Item = u8> {
    let top = top_rank(cell);
    (top.saturating_sub(2).max(1)..top + 1).filter(move |&rank| has_seen(cell, rank))
}

/// Whether some items could lead to this cell.
pub(crate) fn is_possible(cell: u8, max_rank: u8) -> bool {
    // The smallest cells could claim a rank below 1.
    matches!(cell, 0 | 4 | 8 | 10 | 12..) && top_rank(cell) <= max_rank
}

/// The highest rank that has dropped out of a cell's history, or 0.
pub(crate) fn forgotten(cell: u8) -> u8 {
    top_rank(cell).saturating_sub(3)
}
