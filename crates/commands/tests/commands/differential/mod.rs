//! Seeded random commands, valid and invalid, go both to `commands` and to a real Redis 8.8. Every
//! reply and the final state must agree, and a failure is shrunk to a short script.
//!
//! ```sh
//! REDIS_SERVER=/path/to/redis-server cargo test -p redwork-commands -- --ignored
//! ```
//!
//! `DIFFERENTIAL_ROUNDS` sets how many scripts each test runs, and `DIFFERENTIAL_SEED` the seed of
//! the first.

mod comparison;
mod eviction;
mod families;
mod generator;
mod listeners;
mod lua;
mod metadata;
mod random;
mod redis;
mod replay;
mod rule;
mod sketches;
mod template;

use commands::{Line, table};
use comparison::{Comparison, Mismatch, Setup};
use families::{FAMILIES, Family};
use generator::{Generator, Step};
use random::Random;

const STEPS: usize = 400;

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// A script drawn from `focus`, with a few commands of other families to bring in other types,
/// deadlines and transactions.
fn script(focus: &[&'static Family], seed: u64) -> (Setup, Vec<Step>) {
    let pool = |families: &[&'static Family]| -> Vec<(&'static Family, &'static Generator)> {
        let weighted = |&family: &&'static Family| {
            let copies =
                move |generator: &'static Generator| vec![(family, generator); generator.weight];
            family.generators.iter().flat_map(copies)
        };
        families.iter().flat_map(weighted).collect()
    };
    let (focused, all) = (pool(focus), pool(FAMILIES));
    let mut random = Random::new(seed);
    let mut steps = Vec::new();
    while steps.len() < STEPS {
        let in_transaction = random.one_in(40);
        steps.extend(in_transaction.then(|| Step::plain("MULTI")));
        for _ in 0..if in_transaction { 3 } else { 1 } {
            let pool = if random.one_in(10) { &all } else { &focused };
            let (family, generator) = random.pick(pool);
            steps.extend(generator.steps(family, &mut random));
        }
        steps.extend(in_transaction.then(|| Step::plain("EXEC")));
    }
    (Setup { resp3: seed % 2 == 1, small_encodings: seed % 4 >= 2 }, steps)
}

fn seeds(default_rounds: u64) -> std::ops::Range<u64> {
    let first = variable("DIFFERENTIAL_SEED", 0);
    first..first + variable("DIFFERENTIAL_ROUNDS", default_rounds)
}

fn compare(focus: &[&'static Family], default_rounds: u64) {
    let mut comparison = Comparison::start();
    for seed in seeds(default_rounds) {
        let (setup, steps) = script(focus, seed);
        if let Err(mismatch) = comparison.run(setup, &steps) {
            let (steps, mismatch) = shrink(&mut comparison, setup, steps, mismatch);
            let setup = setup.commands().into_iter();
            let lines = setup.chain(steps.into_iter().map(|step| step.words));
            let script: Vec<_> = lines.map(|words| Line::from(words).to_string()).collect();
            panic!("seed {seed} differs after\n\n{}\n\n{mismatch}", script.join("\n"));
        }
    }
}

/// Drops ever smaller runs of steps, for as long as some mismatch remains.
fn shrink(
    comparison: &mut Comparison,
    setup: Setup,
    mut steps: Vec<Step>,
    mut mismatch: Mismatch,
) -> (Vec<Step>, Mismatch) {
    steps.truncate(mismatch.steps_run);
    let mut run_len = steps.len().div_ceil(2);
    while run_len > 0 {
        let (mut start, len_before) = (0, steps.len());
        while start < steps.len() {
            let mut fewer = steps.clone();
            fewer.drain(start..steps.len().min(start + run_len));
            match comparison.run(setup, &fewer) {
                Ok(()) => start += run_len,
                Err(found) => {
                    fewer.truncate(found.steps_run);
                    (steps, mismatch) = (fewer, found);
                }
            }
        }
        if run_len > 1 || steps.len() == len_before {
            run_len /= 2;
        }
    }
    (steps, mismatch)
}

macro_rules! family_tests {
    ($($test:ident: $family:ident,)*) => {$(
        #[test]
        #[ignore = "needs redis-server 8.8"]
        fn $test() {
            compare(&[&families::$family::FAMILY], 24);
        }
    )*};
}

family_tests! {
    bitmap_replies_match_redis: bitmap,
    dump_replies_match_redis: dump,
    generic_replies_match_redis: generic,
    hash_replies_match_redis: hash,
    hll_replies_match_redis: hll,
    list_replies_match_redis: list,
    scripting_replies_match_redis: scripting,
    server_replies_match_redis: server,
    set_replies_match_redis: set,
    stream_replies_match_redis: stream,
    string_replies_match_redis: string,
    zset_replies_match_redis: zset,
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn mixed_replies_match_redis() {
    compare(FAMILIES, 60);
}

#[test]
fn every_command_has_a_generator() {
    let all = FAMILIES.iter().copied().chain([&families::pubsub::FAMILY]);
    let generators = all.flat_map(|family| family.generators);
    let covered: Vec<String> = generators.flat_map(Generator::names).collect();
    let missing: Vec<&str> = table::entries()
        .filter(|entry| entry.subcommands().is_empty() && !entry.name().ends_with("|help"))
        .map(table::Entry::name)
        .filter(|name| !covered.iter().any(|covered| covered == name))
        .filter(|name| !FAMILIES.iter().any(|family| family.exempt.contains(name)))
        .collect();
    assert!(missing.is_empty(), "no generator for {missing:?}");
}
