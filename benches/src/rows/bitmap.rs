//! The rows of `bitmap`.

mod dense;
mod sparse;

use crate::{Board, Score};

pub(super) fn run(board: &mut Board) -> anyhow::Result<()> {
    board.section("Real sets and dense bits", [Score::mean(1.1).floor(0.7)]);
    sparse::real_sets(board)?;
    dense::single_bits(board, "dense 32 KiB", 32 << 10)?;
    dense::single_bits(board, "dense 128 MiB", 128 << 20)?;

    board.section("Rank and select", [Score::mean(0.8)]);
    dense::rank_and_select(board)?;

    board.section("Counting and scanning dense bits", [Score::default()]);
    dense::scans(board)?;
    dense::week(board)?;

    board.section("Random sets", []);
    sparse::random_sets(board)
}
