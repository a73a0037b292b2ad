//! Consumer groups.

use stream_log::{
    Claim, Claimed, Config, Deletion, Error, Id, MAX_DELIVERIES, PendingFilter, Position,
    RefPolicy, Release, Stream, Trim,
};

use crate::{id, numbered, times};

/// Entries 1 to `len`, of which consumer `a` of group `g` took `held` at time 100.
fn holding(len: u64, held: usize) -> Stream {
    let mut stream = numbered(len, Config::new());
    stream.create_group("g", Position::START).unwrap().read("a", held, 100);
    stream
}

fn claimed(claims: &[Claimed<'_>]) -> Vec<u64> {
    times(claims.iter().map(|claimed| claimed.entry))
}

#[test]
fn missing_and_repeated_groups_are_errors() {
    let mut stream = holding(1, 0);
    assert_eq!(stream.group("h").err(), Some(Error::NoSuchGroup));
    assert_eq!(stream.create_group("g", Position::START).err(), Some(Error::GroupExists));
    assert!(stream.remove_group("g") && !stream.remove_group("g"));
}

#[test]
fn a_group_that_exists_is_not_moved_by_asking_to_create_it() {
    let mut stream = holding(5, 2);
    assert_eq!(times(stream.group_or_create("g", Position::START).read("a", 1, 0)), [3]);
    assert_eq!(times(stream.group_or_create("h", Position::after(id(4))).read("a", 9, 0)), [5]);
}

#[test]
fn a_group_keeps_its_place_while_blocks_come_and_go() {
    let mut stream = Stream::with_config(Config::new().with_max_block_entries(3));
    for ms in 1..1000 {
        stream.append(id(ms), [("f", "v")]).unwrap();
        stream.trim(Trim::max_len(400));
        if ms > 300 {
            let batch = stream.group_or_create("g", Position::START).read("a", 1, ms);
            assert_eq!(times(batch), [ms - 300]);
        }
    }
    assert_eq!(stream.group("g").unwrap().position().entries_read, Some(699));
}

#[test]
fn a_consumers_old_and_recent_entries_come_in_order() {
    let mut stream = numbered(10_000, Config::new());
    let mut group = stream.create_group("g", Position::START).unwrap();
    (0..10_000).for_each(|turn| _ = group.read([turn as u8 % 2], 1, turn));
    (1..=10_000).step_by(4).for_each(|ms| assert!(group.ack(id(ms))));
    let history = group.read_history([0], .., usize::MAX, 20_000);
    assert!(history.iter().map(|(id, _)| id.ms).eq((3..10_000).step_by(4)));
    assert_eq!(stream.check_invariants(), Ok(()));
}

#[test]
fn reclaiming_passes_over_a_long_run_of_trimmed_entries() {
    let mut stream = holding(40_000, 40_000);
    stream.trim(Trim::max_len(2));
    let mut group = stream.group_mut("g").unwrap();
    assert_eq!(group.as_group().next_reclaim_at(50), Some(150));
    assert_eq!(claimed(&group.reclaim("b", 50, 10, 200)), [39_999, 40_000]);
    assert_eq!(group.as_group().pending_len(), 40_000);
}

#[test]
fn backlog_stays_exact_where_redis_loses_its_lag() {
    let mut stream = holding(1000, 10);
    assert_eq!(stream.group("g").unwrap().lag(), Some(990));
    stream.delete(id(500));
    let group = stream.group("g").unwrap();
    assert_eq!((group.lag(), group.backlog()), (None, 989));
    stream.group_mut("g").unwrap().read_no_ack("a", usize::MAX, 0);
    let group = stream.group("g").unwrap();
    assert_eq!((group.lag(), group.position().entries_read), (Some(0), Some(1000)));
}

#[test]
fn a_deleted_entry_stays_pending_until_it_is_claimed() {
    let mut stream = holding(3, 3);
    stream.delete(id(1));
    let mut group = stream.group_mut("g").unwrap();
    assert_eq!(group.read_history("a", .., 1, 200), [(id(1), None)]);
    assert_eq!(claimed(&group.reclaim("b", 0, 1, 200)), [2]);
    let (outcome, next) = group.auto_claim("c", Id::MIN, 2, Claim::idle_for(0), 300);
    assert_eq!((claimed(&outcome.claimed), outcome.deleted), (vec![2], vec![id(1)]));
    assert_eq!((next, group.as_group().pending_len()), (Some(id(3)), 2));
}

#[test]
fn auto_claim_looks_at_ten_entries_for_each_that_it_may_return() {
    let mut stream = holding(50, 50);
    let mut group = stream.group_mut("g").unwrap();
    let (outcome, next) = group.auto_claim("b", Id::MIN, 2, Claim::idle_for(1000), 200);
    assert_eq!((outcome.claimed.len(), next), (0, Some(id(21))));
}

#[test]
fn released_entries_are_reclaimed_first_in_the_order_of_their_release() {
    let mut stream = holding(5, 5);
    let mut group = stream.group_mut("g").unwrap();
    for (ms, why) in [(4, Release::Fail), (2, Release::Silent), (3, Release::Fatal)] {
        assert!(group.release(id(ms), why));
    }
    assert_eq!(group.as_group().released_len(), 3);
    assert_eq!(group.as_group().next_reclaim_at(50), Some(50));
    let claims = group.reclaim("b", 50, 10, 120);
    assert_eq!(claimed(&claims), [4, 2, 3]);
    let counts: Vec<_> = claims.iter().map(|claimed| claimed.earlier_deliveries).collect();
    assert_eq!(counts, [1, 0, MAX_DELIVERIES]);
    assert_eq!(group.as_group().next_reclaim_at(50), Some(150));
    assert_eq!(claimed(&group.reclaim("c", 0, 10, 150)), [1, 5, 4, 2, 3]);
}

#[test]
fn the_terms_of_a_claim_set_its_time_and_count() {
    let mut stream = holding(3, 2);
    let mut group = stream.group_mut("g").unwrap();
    assert!(group.claim("b", [id(1), id(3)], Claim::idle_for(51), 150).claimed.is_empty());
    group.claim("b", [id(1)], Claim::idle_for(50).uncounted().delivered_at(999), 150);
    group.claim("b", [id(2)], Claim::default().deliveries(7).delivered_at(20), 150);
    group.claim("b", [id(3), id(4)], Claim::idle_for(5000).force(), 150);
    let group = group.as_group();
    let pending = group.pending_where(.., PendingFilter::default().consumer("b"));
    let facts: Vec<_> = pending.map(|it| (it.delivered_at, it.deliveries)).collect();
    assert_eq!(facts, [(150, 1), (20, 7), (150, 2)]);
}

#[test]
fn dead_letters_are_found_among_many_pending_entries() {
    let mut stream = holding(1000, 1000);
    stream.group_mut("g").unwrap().claim(
        "b",
        [300, 300, 700, 999, 999].map(id),
        Claim::default(),
        200,
    );
    stream.delete(id(999));
    let mut group = stream.group_mut("g").unwrap();
    let letters = group.take_dead_letters(2, 10);
    let found: Vec<_> =
        letters.iter().map(|it| (it.id.ms, it.entry.is_some(), it.deliveries)).collect();
    assert_eq!(found, [(300, true, 3), (999, false, 3)]);
    assert_eq!(group.as_group().pending_len(), 998);
}

#[test]
fn only_acked_spares_what_any_group_has_not_finished() {
    let mut stream = holding(4, 3);
    stream.create_group("h", Position::after(id(2))).unwrap();
    let mut finish = |ms| stream.ack_and_delete("g", id(ms), RefPolicy::OnlyAcked).unwrap();
    assert_eq!(
        [2, 3, 4].map(&mut finish),
        [Deletion::Deleted, Deletion::StillReferenced, Deletion::NotFound]
    );
    stream.remove_group("h");
    assert_eq!(stream.trim(Trim::max_len(0).refs(RefPolicy::OnlyAcked)), 1);
    assert_eq!(times(&stream), [1, 4]);
}

#[test]
fn a_consumer_is_active_only_once_it_holds_something() {
    let mut stream = holding(2, 0);
    let mut group = stream.group_mut("g").unwrap();
    group.read_no_ack("a", 1, 200);
    group.read("b", 1, 300);
    group.read("b", 1, 400);
    let group = group.as_group();
    let consumers: Vec<_> = group.consumers().map(|it| (it.seen_at(), it.active_at())).collect();
    assert_eq!(consumers, [(200, None), (400, Some(300))]);
}
