//! What choosing kernels at run time is worth, in a build for any processor.

use anyhow::{Result, ensure};
use bitmap::Bitmap;
use fixedbitset::FixedBitSet;
use rand::RngExt;

use crate::data::seeded;
use crate::{Board, Race};

pub(super) fn run(board: &mut Board) -> Result<()> {
    ensure!(!cfg!(target_feature = "popcnt"), "this row needs a build with no `target-cpu` flag");
    let words: Vec<usize> =
        seeded(1).random_iter::<u64>().take(16 << 10).map(|it| it as _).collect();
    let ours = Bitmap::from(words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>());
    let fixed = FixedBitSet::with_capacity_and_blocks(words.len() * 64, words);
    board.section("In a default build", []);
    Race::new("popcount of 128 KiB", 20)
        .ours(|watch| watch.repeat(500, &ours, Bitmap::count_ones))
        .peer("fixedbitset", |watch| watch.repeat(500, &fixed, |set| set.count_ones(..) as u64))
        .run(board)
}
