//! Random operations on a stream and on plain maps, which must agree. Some steps clone the stream,
//! and the later ones go to either copy.

use core::ops::Bound::{self, Excluded, Included, Unbounded};
use core::ops::RangeBounds;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::vec;

use proptest::prelude::*;

use super::seeded;
use crate::{
    Claim, Config, Deletion, Entry, Id, NewId, Pending, PendingFilter, Position, RefPolicy,
    Release, Stream, Trim,
};

const CONSUMERS: u8 = 5;

type Fields = Vec<(Vec<u8>, Vec<u8>)>;

/// Picks an ID relative to those used so far.
#[derive(Clone, Copy, Debug)]
struct Pick(prop::sample::Index, i8);

#[derive(Clone, Debug)]
enum Op {
    Append(u64, u64, Fields),
    Delete(Pick, RefPolicy),
    MaxLen(usize, RefPolicy),
    MinId(Pick, RefPolicy),
    Range(Bound<Pick>, Bound<Pick>, u64),
    Read(u8, usize),
    History(u8, Pick, usize),
    Ack(Pick),
    Claim(u8, Pick, u64),
    Reclaim(u8, u64, usize),
    Release(Pick),
    Move(Pick),
    RemoveConsumer(u8),
    Tick(u64),
    ShrinkToFit,
    /// Replaces the other copy with a clone of this one.
    Fork,
    /// Goes on with the other copy.
    Swap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Held {
    id: Id,
    owner: Option<u8>,
    time: u64,
    count: u64,
}

#[derive(Clone, Default)]
struct Model {
    entries: BTreeMap<Id, Fields>,
    used: Vec<Id>,
    delivered: Id,
    /// In the order of delivery.
    pending: Vec<Held>,
    now: u64,
}

impl Model {
    fn id(&self, Pick(index, step): Pick) -> Id {
        let id = if self.used.is_empty() { Id::MIN } else { *index.get(&self.used) };
        u128::from(id).saturating_add_signed(step.into()).into()
    }

    fn take(&mut self, id: Id) -> Option<Held> {
        self.pending.iter().position(|held| held.id == id).map(|at| self.pending.remove(at))
    }

    fn give(&mut self, id: Id, owner: u8) {
        let count = self.take(id).map_or(0, |held| held.count) + 1;
        self.pending.push(Held { id, owner: Some(owner), time: self.now, count });
    }

    fn by_id(&self) -> Vec<Held> {
        let mut pending = self.pending.clone();
        pending.sort_by_key(|held| held.id);
        pending
    }

    fn delete(&mut self, id: Id, policy: RefPolicy) -> Deletion {
        let is_pending = self.pending.iter().any(|held| held.id == id);
        if policy == RefPolicy::OnlyAcked && (is_pending || id > self.delivered) {
            return Deletion::StillReferenced;
        }
        if policy == RefPolicy::DeleteRefs {
            self.take(id);
        }
        self.entries.remove(&id).map_or(Deletion::NotFound, |_| Deletion::Deleted)
    }

    fn trim(&mut self, policy: RefPolicy, is_excess: impl Fn(Id, usize) -> bool) -> usize {
        let before = self.entries.len();
        for id in self.entries.keys().copied().collect::<Vec<_>>() {
            if is_excess(id, self.entries.len()) {
                self.delete(id, policy);
            }
        }
        before - self.entries.len()
    }
}

fn owned(entry: Entry<'_>) -> (Id, Fields) {
    (entry.id(), entry.fields().map(|(name, value)| (name.to_vec(), value.to_vec())).collect())
}

/// Takes from the end that each bit of `ends` picks, and a little further than there is.
fn check_both_ends<T: PartialEq + core::fmt::Debug>(
    mut found: impl DoubleEndedIterator<Item = T>,
    expected: impl IntoIterator<Item = T, IntoIter: DoubleEndedIterator + ExactSizeIterator>,
    ends: u64,
) {
    let mut expected = expected.into_iter();
    for step in 0..expected.len() as u32 + 2 {
        match ends.rotate_left(step) & 1 {
            0 => assert_eq!(found.next(), expected.next()),
            _ => assert_eq!(found.next_back(), expected.next_back()),
        }
    }
}

fn held(it: Pending<'_>) -> Held {
    let owner = it.consumer.map(|name| name[0]);
    Held { id: it.id, owner, time: it.delivered_at, count: it.deliveries }
}

fn check_range(stream: &Stream, model: &Model, ids: (Bound<Id>, Bound<Id>), mut ends: u64) {
    let inside = model.entries.iter().filter(|(id, _)| ids.contains(id));
    let expected: Vec<_> = inside.map(|(id, fields)| (*id, fields.clone())).collect();
    let limit = ends as usize % 12;
    let (oldest, newest) = (stream.range(ids).oldest(limit), stream.range(ids).newest(limit));
    assert_eq!((oldest.len(), newest.len()), (limit.min(expected.len()), oldest.len()));
    if let Some((entry, (_, fields))) = oldest.clone().next().zip(expected.first()) {
        let pairs = || entry.fields().map(|(name, value)| (name.to_vec(), value.to_vec()));
        check_both_ends(pairs(), fields.clone(), ends);
        let (mut rest, mut folded) = (pairs(), Vec::new());
        let last = rest.next_back();
        rest.for_each(|pair| folded.push(pair));
        assert_eq!(
            (folded.as_slice(), last.as_ref()),
            (&fields[..fields.len() - 1], fields.last())
        );
    }
    check_both_ends(oldest.map(owned), expected.iter().take(limit).cloned(), ends);
    check_both_ends(newest.map(owned), expected.iter().rev().take(limit).cloned(), ends);
    assert_eq!(stream.range(ids).nth(limit).map(owned).as_ref(), expected.get(limit));
    assert_eq!(
        stream.range(ids).nth_back(limit).map(owned).as_ref(),
        expected.iter().nth_back(limit)
    );

    let (mut range, mut expected) = (stream.range(ids), expected.into_iter());
    for _ in 0..expected.len() + 2 {
        assert_eq!(range.clone().count(), expected.len());
        ends = ends.rotate_left(1);
        if ends & 1 == 0 {
            assert_eq!(range.next().map(owned), expected.next());
        } else {
            assert_eq!(range.next_back().map(owned), expected.next_back());
        }
    }
}

fn apply(stream: &mut Stream, model: &mut Model, op: Op) {
    let now = model.now;
    let mut group = stream.group_mut("g").unwrap();
    match op {
        Op::Append(ms, seq, fields) => {
            let last = stream.last_id();
            let seq = if ms == 0 { last.seq.saturating_add(seq).saturating_add(1) } else { seq };
            let id = Id::new(last.ms.saturating_add(ms), seq);
            let outcome = stream.append(NewId::Exact(id), fields.iter().map(|(n, v)| (n, v)));
            assert_eq!(outcome.is_ok(), id > last);
            if id > last {
                model.used.push(id);
                model.entries.insert(id, fields);
            }
        }
        Op::Delete(pick, policy) => {
            let id = model.id(pick);
            assert_eq!(stream.get(id).map(|entry| owned(entry).1).as_ref(), model.entries.get(&id));
            assert_eq!(stream.delete_with_policy(id, policy), model.delete(id, policy));
        }
        Op::MaxLen(max, policy) => {
            let expected = model.trim(policy, |_, len| len > max);
            assert_eq!(stream.trim(Trim::max_len(max).refs(policy)), expected);
        }
        Op::MinId(pick, policy) => {
            let min = model.id(pick);
            let expected = model.trim(policy, |id, _| id < min);
            assert_eq!(stream.trim(Trim::min_id(min).refs(policy)), expected);
        }
        Op::Range(from, to, ends) => {
            let ids = (from.map(|pick| model.id(pick)), to.map(|pick| model.id(pick)));
            let filter = PendingFilter::default().consumer(&[1]).idle(2, now);
            let found = group.as_group().pending_where(ids, filter).map(|it| it.id);
            let mut expected = model.by_id();
            expected.retain(|it| ids.contains(&it.id) && it.owner == Some(1) && now - it.time >= 2);
            check_both_ends(found, expected.iter().map(|held| held.id), ends);
            let mut expected = model.by_id();
            expected.retain(|it| ids.contains(&it.id));
            check_both_ends(group.as_group().pending(ids).map(held), expected, ends);
            let mut by_age = model.pending.clone();
            by_age.sort_by_key(|it| it.time);
            check_both_ends(group.as_group().pending_by_age().map(held), by_age, ends);
            check_range(stream, model, ids, ends);
        }
        Op::Read(who, limit) => {
            let new = model.entries.range((Excluded(model.delivered), Unbounded));
            let ids: Vec<_> = new.take(limit).map(|(id, _)| *id).collect();
            assert!(group.read([who], limit, now).map(|entry| entry.id()).eq(ids.clone()));
            for id in ids {
                model.take(id);
                model.give(id, who);
                model.delivered = id;
            }
        }
        Op::History(who, pick, limit) => {
            let from = model.id(pick);
            let held =
                model.by_id().into_iter().filter(|it| it.owner == Some(who) && it.id >= from);
            let expected: Vec<_> =
                held.take(limit).map(|it| (it.id, model.entries.contains_key(&it.id))).collect();
            let history = group.read_history([who], from.., limit, now);
            assert!(history.iter().map(|(id, entry)| (*id, entry.is_some())).eq(expected.clone()));
            expected.iter().filter(|(_, live)| *live).for_each(|&(id, _)| model.give(id, who));
        }
        Op::Ack(pick) => {
            let id = model.id(pick);
            assert_eq!(group.ack(id), model.take(id).is_some());
        }
        Op::Claim(who, pick, min_idle) => {
            let id = model.id(pick);
            if !model.entries.contains_key(&id) {
                model.take(id);
            }
            let is_idle = |it: &Held| it.owner.is_none() || now - it.time >= min_idle;
            let is_due = model.pending.iter().any(|it| it.id == id && is_idle(it));
            assert_eq!(
                group.claim([who], [id], Claim::idle_for(min_idle), now).claimed.len(),
                usize::from(is_due)
            );
            if is_due {
                model.give(id, who);
            }
        }
        Op::Reclaim(who, min_idle, limit) => {
            let mut due = model.pending.clone();
            due.sort_by_key(|held| held.time);
            due.retain(|it| it.time + min_idle <= now && model.entries.contains_key(&it.id));
            due.truncate(limit);
            let claimed = group.reclaim([who], min_idle, limit, now);
            let claimed = claimed.iter().map(|it| (it.entry.id(), it.idle, it.earlier_deliveries));
            assert!(claimed.eq(due.iter().map(|it| (it.id, now - it.time, it.count))));
            due.iter().for_each(|held| model.give(held.id, who));
        }
        Op::Release(pick) => {
            let id = model.id(pick);
            let released = model.take(id).map(|held| Held { owner: None, time: 0, ..held });
            assert_eq!(group.release(id, Release::Fail), released.is_some());
            model.pending.extend(released);
        }
        Op::Move(pick) => {
            model.delivered = model.id(pick);
            group.set_position(Position::after(model.delivered));
        }
        Op::RemoveConsumer(who) => {
            let removed = model.pending.extract_if(.., |held| held.owner == Some(who)).count();
            assert_eq!(group.remove_consumer([who]).unwrap_or(0), removed);
        }
        Op::Tick(ms) => model.now += ms,
        Op::ShrinkToFit => stream.shrink_to_fit(),
        Op::Fork | Op::Swap => {}
    }
}

fn any_op() -> impl Strategy<Value = Op> {
    let pick = || {
        (any::<prop::sample::Index>(), prop::sample::select(&[0, 0, 0, 0, 1, -1][..]))
            .prop_map(|(at, step)| Pick(at, step))
    };
    let bound =
        || prop_oneof![pick().prop_map(Included), pick().prop_map(Excluded), Just(Unbounded)];
    let policy = || {
        prop::sample::select(
            &[RefPolicy::KeepRefs, RefPolicy::DeleteRefs, RefPolicy::OnlyAcked][..],
        )
    };
    let gap = || prop_oneof![20 => 0..2u64, 2 => 0..100_000u64, 1 => any::<u64>().prop_map(|gap| gap >> 4)];
    let value = || {
        prop_oneof![
            8 => prop::collection::vec(any::<u8>(), 0..4),
            4 => (any::<i64>(), 0..64u32).prop_map(|(number, shift)| (number >> shift).to_string().into_bytes()),
            1 => (80..3000usize).prop_map(|len| vec![b'x'; len]),
        ]
    };
    let name = prop::sample::select(&["a", "b", ""][..]).prop_map(Vec::from);
    let fields = prop_oneof![
        4 => (value(), value()).prop_map(|(a, b)| vec![(b"a".to_vec(), a), (b"b".to_vec(), b)]),
        1 => prop::collection::vec((name, value()), 1..4),
    ];
    prop_oneof![
        50 => (gap(), gap(), fields).prop_map(|(ms, seq, fields)| Op::Append(ms, seq, fields)),
        22 => (pick(), policy()).prop_map(|(pick, policy)| Op::Delete(pick, policy)),
        1 => (0..80usize, policy()).prop_map(|(len, policy)| Op::MaxLen(len, policy)),
        1 => (pick(), policy()).prop_map(|(pick, policy)| Op::MinId(pick, policy)),
        8 => (bound(), bound(), any::<u64>()).prop_map(|(from, to, ends)| Op::Range(from, to, ends)),
        6 => (0..CONSUMERS, 0..12usize).prop_map(|(who, limit)| Op::Read(who, limit)),
        2 => (0..CONSUMERS, pick(), 0..5usize).prop_map(|(who, pick, limit)| Op::History(who, pick, limit)),
        6 => pick().prop_map(Op::Ack),
        4 => (0..CONSUMERS, pick(), 0..4u64).prop_map(|(who, pick, idle)| Op::Claim(who, pick, idle)),
        3 => (0..CONSUMERS, 0..4u64, 0..5usize).prop_map(|(who, idle, limit)| Op::Reclaim(who, idle, limit)),
        3 => pick().prop_map(Op::Release),
        1 => pick().prop_map(Op::Move),
        3 => (0..CONSUMERS).prop_map(Op::RemoveConsumer),
        4 => (1..3u64).prop_map(Op::Tick),
        2 => Just(Op::ShrinkToFit),
        2 => Just(Op::Fork),
        4 => Just(Op::Swap),
    ]
}

fn check(stream: &Stream, model: &Model) {
    assert_eq!(stream.check_invariants(), Ok(()));
    assert_eq!(stream.len(), model.entries.len());
    let group = stream.group("g").unwrap();
    assert_eq!(
        group.backlog(),
        model.entries.range((Excluded(model.delivered), Unbounded)).count()
    );
    assert_eq!(group.pending(..).map(held).collect::<Vec<_>>(), model.by_id());
}

/// A write to what the model leaves out: tokens, and other groups, which hold back no deletion.
fn write_beside_the_model(stream: &mut Stream, pick: u8, now: u64) {
    let name = [pick % 3];
    match pick {
        0..3 => {
            stream.group_or_create(name, Position::after(Id::MAX)).create_consumer("idle", now);
        }
        3..6 => _ = stream.remove_group(name),
        6..24 => {
            let id = Id::new(u64::from(pick) * 100, 0);
            stream.restore_token(crate::Token { producer: &name, token: &[pick / 3], id });
        }
        24..27 => stream.expire_tokens(100_000 + u64::from(pick % 3) * 900),
        27..29 => {
            let window = crate::TokenWindow::default().with_tokens(u64::from(pick) - 25);
            stream.set_token_window(window.unwrap());
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn a_stream_and_its_clone_behave_as_plain_maps_do(
        entries in prop::sample::select(&[1, 2, 3, 12, 20, 100][..]),
        bytes in prop::sample::select(&[0, 40, 4096][..]),
        ops in prop::collection::vec(any_op(), 0..500),
    ) {
        let mut stream = Stream::with_config(Config::new().with_max_block_entries(entries).with_max_block_bytes(bytes));
        stream.create_group("g", Position::START).unwrap();
        let mut this = (stream, Model { now: 1000, ..Model::default() });
        let mut other = this.clone();
        for op in ops {
            if matches!(op, Op::Fork | Op::Swap) {
                // Whatever was written to this copy must not show in the other.
                check(&other.0, &other.1);
                assert!(other.0.iter().map(owned).eq(other.1.entries.clone()));
            }
            match op {
                Op::Fork => other = this.clone(),
                Op::Swap => core::mem::swap(&mut this, &mut other),
                op => apply(&mut this.0, &mut this.1, op),
            }
            check(&this.0, &this.1);
        }
        for (stream, model) in [this, other] {
            check(&stream, &model);
            check_range(&stream, &model, (Unbounded, Unbounded), 0);
            assert_eq!(stream.clone(), stream);
        }
    }

    #[test]
    fn undoing_recordings_gives_back_the_stream_and_its_blocks(
        entries in prop::sample::select(&[1, 2, 3, 12, 100][..]),
        rounds in prop::collection::vec(
            (prop::collection::vec((any_op(), 0..60u8), 0..60), 1..20usize, prop::bool::weighted(0.4)),
            0..14,
        ),
    ) {
        let mut stream = Stream::with_config(Config::new().with_max_block_entries(entries));
        stream.create_group("g", Position::START).unwrap();
        let mut model = Model { now: 1000, ..Model::default() };
        for (ops, per_recording, is_undone) in rounds {
            let (before, mut changed, mut recordings) = (stream.clone(), model.clone(), Vec::new());
            for ops in ops.chunks(per_recording) {
                stream.start_recording();
                for (op, other) in ops {
                    if !matches!(op, Op::Fork | Op::Swap) {
                        apply(&mut stream, &mut changed, op.clone());
                    }
                    write_beside_the_model(&mut stream, *other, changed.now);
                }
                recordings.extend(stream.stop_recording());
            }
            if is_undone {
                stream.start_recording();
                if per_recording % 4 == 0 {
                    stream.clear();
                }
                recordings.extend(stream.stop_recording());
                recordings.into_iter().rev().for_each(|undo| stream.undo(*undo).unwrap());
                assert_eq!(stream, before);
                let seen = |it: &Stream| {
                    let consumers = it.groups().flat_map(|(_, group)| group.consumers());
                    let times: Vec<_> = consumers.map(|consumer| consumer.seen_at()).collect();
                    (times, it.encoding(), it.entry_bytes(), it.tokens_expired_at())
                };
                assert_eq!(seen(&stream), seen(&before));
            } else {
                model = changed;
            }
            check(&stream, &model);
        }
    }

    #[test]
    fn deleting_respects_every_one_of_many_groups(
        steps in prop::collection::vec((0..16, 0..24u8, 1..40u64), 0..300),
    ) {
        let mut stream: Stream = (1..40).map(|ms| (ms, [("f", "v")])).collect();
        let half = steps.len() / 2;
        for (step, (action, name, ms)) in steps.into_iter().enumerate() {
            let (name, id) = ([name], Id::new(ms, 0));
            let is_pending = |stream: &Stream| stream.groups().any(|(_, it)| it.get_pending(id).is_some());
            let is_unread = stream.groups().any(|(_, it)| it.position().last_delivered_id < id);
            prop_assert_eq!(stream.is_pending(id), is_pending(&stream));
            match action {
                0..6 if step > half => _ = stream.remove_group(name),
                0..6 => _ = stream.group_or_create(name, Position::after(id)).read("c", 2, 0),
                6..8 => _ = stream.group_mut(name).map(|mut group| group.read_no_ack("c", 99, 0).len()),
                8..10 => _ = stream.group_mut(name).map(|mut group| group.ack(id)),
                10 => stream = stream.clone(),
                11 => {
                    stream.delete_with_policy(id, RefPolicy::DeleteRefs);
                    prop_assert!(!is_pending(&stream));
                }
                _ => {
                    let is_referenced = is_unread || is_pending(&stream);
                    let outcome = stream.delete_with_policy(id, RefPolicy::OnlyAcked);
                    prop_assert_eq!(outcome == Deletion::StillReferenced, is_referenced);
                }
            }
            prop_assert_eq!(stream.check_invariants(), Ok(()));
        }
    }
}
