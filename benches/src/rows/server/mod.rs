//! `redwork serve` beside Redis and Valkey, each started afresh on loopback.
//!
//! The variables `REDIS_SERVER`, `VALKEY_SERVER` and `REDIS_BENCHMARK` name the programs, which are
//! otherwise looked for on the `PATH`. `REDWORK` names a build to measure instead of this checkout's.

mod blocked;
mod data;
mod durability;
#[cfg(feature = "eviction")]
pub(super) mod eviction;
mod large;
mod memory;
mod pauses;
mod process;
mod readers;
mod records;
mod release;
mod soak;
mod speed;

use process::{Product, Programs};

use crate::{Board, Score, Target, Unit};

pub(super) fn run(board: &mut Board) -> anyhow::Result<()> {
    board.section("Processor time for each command", [Score::default()]);
    let programs = Programs::find()?;
    speed::run(board, &programs)?;
    readers::run_publish(board, &programs)?;
    board.section("Beside blocked clients", []);
    blocked::run(board, &programs)
}

pub(super) fn run_growth(board: &mut Board) -> anyhow::Result<()> {
    let programs = Programs::find()?;
    board.section("Resident memory for each element", []);
    memory::run(board, &programs)?;
    board.section("Slow readers", []);
    readers::run_slow_readers(board, &programs)?;
    board.section("Pauses", []);
    pauses::run(board, &programs)
}

pub(super) fn run_durability(board: &mut Board) -> anyhow::Result<()> {
    board.section("With a data folder", [Score::default()]);
    durability::run(board, &Programs::find()?)
}

pub(super) fn run_memory(board: &mut Board) -> anyhow::Result<()> {
    let programs = Programs::find()?;
    board.section("Bytes for each key, in the worst shape", []);
    records::run(board, &programs)?;
    board.section("Memory that comes back", []);
    release::run(board, &programs)
}

pub(super) fn run_large(board: &mut Board) -> anyhow::Result<()> {
    board.section("Snapshots of large values", []);
    large::run(board, &Programs::find()?)
}

pub(super) fn run_soak(board: &mut Board) -> anyhow::Result<()> {
    board.section("Soak", []);
    soak::run(board, &Programs::find()?)
}

/// Records a row whose `figures` are in the order of [`Product::ALL`], which may stop short of Valkey.
fn record(board: &mut Board, workload: &str, unit: Unit, figures: &[f64], target: Target) {
    let names = Product::ALL.map(Product::name);
    board.record(workload, unit, names.into_iter().zip(figures.iter().copied()), Some(target));
}
