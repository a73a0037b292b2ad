//! A model test of a large PEL, with the block sizes that ship. The crate's own uses tiny ones.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stream_log::{Claim, Config, PendingFilter, Position, Stream};

use crate::{id, numbered};

/// The consumer and the time of each pending entry, by its ID's millisecond.
type Model = BTreeMap<u64, (u8, u64)>;

fn check(stream: &Stream, model: &Model) {
    assert_eq!(stream.check_invariants(), Ok(()));
    let group = stream.group("g").unwrap();
    let pending =
        group.pending(..).map(|it| (it.id.ms, (it.consumer.unwrap()[0], it.delivered_at)));
    assert!(pending.eq(model.clone()));
    let held = group.pending_where(.., PendingFilter::default().consumer(&[0]));
    let expected = model.iter().filter(|(_, (owner, _))| *owner == 0);
    assert!(held.rev().map(|it| it.id.ms).eq(expected.rev().map(|(ms, _)| *ms)));
    assert!(group.pending_by_age().map(|it| it.delivered_at).is_sorted());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_backlog_and_its_clone_behave_as_a_plain_map_does(
        steps in prop::collection::vec((0..40, 0..4u8, 1..200usize, 1..9usize, 0.0..1.0), 300),
    ) {
        let mut stream = numbered(20_000, Config::new());
        stream.create_group("g", Position::START).unwrap().read([3], 5000, 0);
        let mut this = (stream, (1..=5000).map(|ms| (ms, (3, 0))).collect::<Model>());
        let mut other = this.clone();
        for ((action, who, count, step, place), now) in steps.into_iter().zip(1..) {
            let (mut group, model) = (this.0.group_mut("g").unwrap(), &mut this.1);
            let first = (place * group.as_group().position().last_delivered_id.ms as f64) as u64;
            let picks = (first + 1..).step_by(step).take(count);
            match action {
                0..12 => model.extend(group.read([who], count, now).map(|it| (it.id().ms, (who, now)))),
                12..26 => picks.for_each(|ms| assert_eq!(group.ack(id(ms)), model.remove(&ms).is_some())),
                26..36 => {
                    let claims = group.claim([who], picks.take(20).map(id), Claim::default().force(), now);
                    model.extend(claims.claimed.iter().map(|it| (it.entry.id().ms, (who, now))));
                }
                36 if who < 3 => {
                    let held = model.extract_if(.., |_, (owner, _)| *owner == who).count();
                    assert_eq!(group.remove_consumer([who]).unwrap_or(0), held);
                }
                37 => other = this.clone(),
                _ => {
                    std::mem::swap(&mut this, &mut other);
                    check(&this.0, &this.1);
                }
            }
        }
        check(&this.0, &this.1);
        check(&other.0, &other.1);
    }
}
