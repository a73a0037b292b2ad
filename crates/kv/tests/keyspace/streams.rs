//! Streams: their effects, and reads that wait.

use std::task::Waker;
use std::time::Duration;

use kv::stream::{
    Claim, Counters, GroupStart, Id, Origin, Position, Read, ReadGroup, RefPolicy, Release, Start,
    Token, TokenWindow, Trim,
};
use kv::{Error, Keyspace, Request, Ticket, Wait};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, SECOND, START, keyspace};

const FIELDS: [(&str, &str); 1] = [("f", "v")];

fn queued<R: Request>(keyspace: &mut Keyspace, request: R) -> Ticket<R> {
    match keyspace.wait(request, Waker::noop()) {
        Ok(Wait::Queued(ticket)) => ticket,
        _ => panic!("the request did not wait"),
    }
}

fn new_entries(consumer: &str) -> ReadGroup {
    ReadGroup::new("g", consumer).stream("s", GroupStart::New)
}

fn idle_entries(consumer: &str, min_idle: Duration) -> ReadGroup {
    ReadGroup::new("g", consumer).stream("s", GroupStart::IdleOrNew(min_idle))
}

/// Makes one write, which may well be refused.
fn random_write(keyspace: &mut Keyspace, rng: &mut SmallRng) -> kv::Result<()> {
    let known: Vec<_> = keyspace.stream("s").range(..)?.map(|entry| entry.id()).collect();
    let mut any_id =
        || known.get(rng.random_range(0..=known.len())).copied().unwrap_or(Id::new(7, 0));
    let ids = [any_id(), any_id(), any_id()];
    let refs =
        [RefPolicy::KeepRefs, RefPolicy::DeleteRefs, RefPolicy::OnlyAcked][rng.random_range(0..3)];
    let (name, who) = (["g", "g", "h"][rng.random_range(0..3)], [rng.random_range(0..3u8)]);
    let (few, idle) = (rng.random_range(0..4), rng.random_range(0..3) * 500);
    let mut stream = keyspace.stream("s");
    match rng.random_range(0..200) {
        0..50 => stream.append([("n", few.to_string())]).map(drop),
        50..65 => stream.append_once(who, [few as u8], FIELDS).map(drop),
        65..68 => stream.record_token(Token { producer: &who, token: b"t", id: ids[0] }).map(drop),
        68..76 => stream.delete_with_policy(ids[0], refs).map(drop),
        76..80 => stream.trim(Trim::max_len(8).approximate().refs(refs)).map(drop),
        80..82 => stream.trim(Trim::max_bytes(600).refs(refs)).map(drop),
        82..90 => stream.create_group(name, Position::after(ids[0])),
        90 => stream.remove_group(name).map(drop),
        91 => stream
            .set_token_window(TokenWindow::default().with_seconds(2)?.with_tokens(few as u64)?),
        92..94 => stream.set_counters(Counters {
            last_id: ids[0],
            entries_added: 99,
            max_deleted_id: ids[1],
        }),
        94 => keyspace.key("s").remove().map(drop),
        95..115 => stream.group(name).read(who, few).map(drop),
        115..125 => {
            let start = GroupStart::IdleOrNew(Duration::from_millis(idle));
            let request = ReadGroup::new(name, who).stream("s", start).limit(few);
            keyspace.try_request(&mut request.no_ack()).map(drop)
        }
        125..135 => stream.group(name).read_history(who, .., few).map(drop),
        135..143 => stream.group(name).ack(ids).map(drop),
        143..150 => stream.group(name).ack_and_delete(ids[0], refs).map(drop),
        150..160 => stream.group(name).claim(who, ids, Claim::idle_for(idle).force()).map(drop),
        160..170 => {
            stream.group(name).auto_claim(who, Id::MIN, few, Claim::idle_for(idle)).map(drop)
        }
        170..178 => stream.group(name).release(ids, Release::Silent).map(drop),
        178..184 => stream.group(name).force_release(ids, Release::Fail).map(drop),
        184..190 => stream.group(name).take_dead_letters(2, few).map(drop),
        190..194 => stream.group(name).set_position(Position::after(ids[0])),
        194..197 => stream.group(name).create_consumer(who).map(drop),
        _ => stream.group(name).remove_consumer(who).map(drop),
    }
}

#[test]
fn replayed_effects_rebuild_the_stream_and_its_groups() {
    let (mut keyspace, clock) = keyspace();
    let replica = Replica::follow(&mut keyspace);
    // The replica keeps the default settings.
    let config = keyspace.config_mut();
    config.stream = config.stream.with_max_block_entries(3);
    config.token_window = config.token_window.with_seconds(3).unwrap();
    let mut rng = SmallRng::seed_from_u64(7);
    let mut accepted = 0;
    for _ in 0..3000 {
        clock.advance(Duration::from_millis(rng.random_range(0..2) * 150));
        accepted += usize::from(random_write(&mut keyspace, &mut rng).is_ok());
        replica.assert_matches(&keyspace);
    }
    assert!(accepted > 2000);
}

#[test]
fn a_refused_append_creates_no_key_and_an_emptied_stream_keeps_its_own() {
    let (mut keyspace, _) = keyspace();
    assert!(keyspace.stream("s").append_as(Id::MIN, FIELDS).is_err());
    assert!(keyspace.is_empty());
    let id = keyspace.stream("s").append(FIELDS).unwrap();
    assert_eq!(id, Id::new(START.as_millis(), 0));
    assert_eq!(keyspace.stream("s").delete(id), Ok(true));
    assert_eq!(keyspace.len(), 1);
}

#[test]
fn an_append_reaches_every_reader_and_one_consumer_of_a_group() {
    let (mut keyspace, _) = keyspace();
    keyspace.stream("s").append(FIELDS).unwrap();
    keyspace.stream("s").create_group("g", Position::START).unwrap();
    keyspace.stream("s").group("g").read("early", 1).unwrap();
    let mut too_late = queued(&mut keyspace, Read::new().stream("s", Start::After(Id::MAX)));
    let mut consumers = ["a", "b"].map(|name| queued(&mut keyspace, new_entries(name)));
    let mut reader = queued(&mut keyspace, Read::new().stream("s", Start::New));

    let id = keyspace.stream("s").append(FIELDS).unwrap();
    let found = reader.take().unwrap().unwrap();
    assert_eq!(found[0].1.iter().map(|entry| entry.id()).collect::<Vec<_>>(), [id]);
    assert_eq!(consumers[0].take().unwrap().unwrap()[0].1[0].id, id);
    assert!(consumers[1].take().is_none() && too_late.take().is_none());
}

#[test]
fn a_waiting_group_read_fails_when_its_key_or_group_goes() {
    let removals: [fn(&mut Keyspace); 3] = [
        |keyspace| assert_eq!(keyspace.stream("s").remove_group("g"), Ok(true)),
        |keyspace| assert_eq!(keyspace.key("s").remove(), Ok(true)),
        |keyspace| keyspace.clear().unwrap(),
    ];
    for remove in removals {
        let (mut keyspace, _) = keyspace();
        keyspace.stream("s").create_group("g", Position::START).unwrap();
        let mut ticket = queued(&mut keyspace, new_entries("a"));
        remove(&mut keyspace);
        assert_eq!(ticket.take(), Some(Err(Error::NoGroupToRead { stream: 0 })));
    }
}

#[test]
fn a_reclaiming_read_wakes_when_an_entry_has_been_idle_long_enough_or_is_released() {
    let (mut keyspace, clock) = keyspace();
    let id = keyspace.stream("s").append(FIELDS).unwrap();
    keyspace.stream("s").create_group("g", Position::START).unwrap();
    keyspace.stream("s").group("g").read("dead", 1).unwrap();
    let mut ticket = queued(&mut keyspace, idle_entries("a", 5 * SECOND));
    assert_eq!(keyspace.next_maintenance(), Some(START.saturating_add(5 * SECOND)));
    clock.advance(5 * SECOND);
    keyspace.maintain(10);
    let origin = ticket.take().unwrap().unwrap()[0].1[0].origin;
    assert!(matches!(origin, Origin::Reclaimed { idle, deliveries: 1, .. } if idle == 5 * SECOND));

    let mut ticket = queued(&mut keyspace, idle_entries("b", 5 * SECOND));
    keyspace.stream("s").group("g").release([id], Release::Fail).unwrap();
    assert_eq!(ticket.take().unwrap().unwrap()[0].1[0].id, id);
}

#[test]
fn polling_an_idle_group_has_no_effect() {
    let (mut keyspace, _) = keyspace();
    keyspace.stream("s").create_group("g", Position::START).unwrap();
    keyspace.stream("s").group("g").create_consumer("a").unwrap();
    let changes = keyspace.changes();
    assert_eq!(keyspace.try_request(&mut idle_entries("a", SECOND)), Ok(None));
    assert_eq!(keyspace.changes(), changes);
}
