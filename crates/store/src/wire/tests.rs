//! The bytes of every variant. Stored data depends on them, so a line here is never changed.

use std::fmt::Debug;

use kv::bitmap::{self, Bitmap};
use kv::bits::BitsChange;
use kv::dict::{Hash, Set};
use kv::hash::HashChange;
use kv::hll::RedisSketch;
use kv::list::{End, ListChange};
use kv::quicklist::{self, ChunkSize, Packing, QuickList};
use kv::set::SetChange;
use kv::sketch::SketchChange;
use kv::skiplist_zset::SortedSet;
use kv::stream::{GroupChange, StreamChange};
use kv::stream_log::{
    Counters, EntryBuf, Id, Pending, Position, RefPolicy, Stream, Token, TokenCounters,
};
use kv::zset::Aggregate;
use kv::zset::SortedSetChange;
use kv::{Change, DatabaseId, Effect, Formula, SortKey, Timestamp, Value, ValueRef};

use super::Wire;
use crate::frame::{HEADER_LEN, Part};
use crate::record::{Decoder, Encoder, Record};

const DATABASE: DatabaseId = DatabaseId::new(3).unwrap();
const DEADLINE: Option<Timestamp> = Some(Timestamp::from_millis(300));
const ID: Id = Id::new(5, 6);
const POSITION: Position = Position { last_delivered_id: ID, entries_read: Some(7) };

/// Reads bytes in hexadecimal, and text after a `'`.
fn bytes(words: &str) -> Vec<u8> {
    let word = |word: &str| match word.strip_prefix('\'') {
        Some(text) => text.as_bytes().to_vec(),
        None => vec![u8::from_str_radix(word, 16).unwrap()],
    };
    words.split_whitespace().flat_map(word).collect()
}

#[track_caller]
fn pin<T: Wire<'static> + PartialEq + Debug>(thing: T, expected: &str) {
    let (mut out, expected) = (Vec::new(), &*bytes(expected).leak());
    thing.put(&mut out).unwrap();
    assert_eq!(out, expected);
    let mut input = expected;
    assert_eq!((T::take(&mut input).unwrap(), input), (thing, &[][..]));
    assert!((0..expected.len()).all(|len| T::take(&mut &expected[..len]).is_err()));
}

#[track_caller]
fn pin_change(change: impl Into<Change<'static>>, expected: &str) {
    pin(change.into(), expected);
}

/// The payloads of the frames that `effects` fill.
fn encode(effects: &[Effect<'_>], frame_bytes: usize) -> Vec<Vec<u8>> {
    let (mut encoder, mut frames) = (Encoder::new(frame_bytes), Vec::new());
    let mut flush = |encoder: &mut Encoder| {
        encoder.flush(0, Part::Last, |frame| frames.push(frame[HEADER_LEN..].to_vec()));
        Ok(())
    };
    effects.iter().for_each(|effect| encoder.push(effect, &mut flush).unwrap());
    flush(&mut encoder).unwrap();
    frames
}

/// Shows `visit` each effect in `frames`.
fn decode(frames: &[Vec<u8>], mut visit: impl FnMut(Effect<'_>)) -> Result<(), String> {
    let mut decoder = Decoder::new(crate::FORMAT_VERSION);
    frames.iter().try_for_each(|payload| {
        decoder.frame(payload, |records| {
            while let Some(Record::Apply(effect)) = records.next()? {
                visit(effect);
            }
            Ok::<_, String>(())
        })
    })?;
    if decoder.is_inside_value() { Err("unfinished".into()) } else { Ok(()) }
}

#[track_caller]
fn assert_decodes(frames: &[Vec<u8>], effects: &[Effect<'_>]) {
    let mut expected = effects.iter();
    decode(frames, |effect| assert!(Some(&effect) == expected.next(), "{effect:?}")).unwrap();
    assert_eq!(expected.len(), 0);
}

fn put(value: impl Into<Value>) -> Effect<'static> {
    let change = Change::Put { value: value.into(), deadline: DEADLINE };
    Effect::Key { database: DATABASE, key: b"k", change }
}

/// Also checks that the value survives being split at any element, and that damage never panics.
#[track_caller]
fn pin_value(value: impl Into<Value>, expected: &str) {
    let effects = [put(value)];
    let frames = encode(&effects, usize::MAX);
    assert_eq!(frames, [bytes(&format!("00 03 01 'k 01 01 ac 02 {expected}"))]);
    let twice = [effects[0].clone(), effects[0].clone()];
    for frame_bytes in 1..2 * frames[0].len() {
        assert_decodes(&encode(&twice, frame_bytes), &twice);
    }
    for at in 1..frames[0].len() {
        assert!(decode(&[frames[0][..at].to_vec()], |_| ()).is_err());
        for byte in [0, 1, 2, 5, 0x7F, 0xFF] {
            let mut damaged = frames.clone();
            damaged[0][at] = byte;
            let _ = decode(&damaged, |_| ());
        }
    }
}

#[test]
fn records() {
    let remove = |key| Effect::Key { database: DATABASE, key, change: Change::Remove };
    let effects = [
        remove(b"a"),
        remove(b"a"),
        remove(b"b"),
        Effect::Clear { database: DATABASE },
        Effect::Swap { first: DATABASE, second: DatabaseId::default() },
    ];
    let frames = encode(&effects, usize::MAX);
    assert_eq!(frames, [bytes("00 03 01 'a 02  01 02  00 03 01 'b 02  02 03  03 03 00")]);
    assert_decodes(&frames, &effects);

    let mut encoder = Encoder::new(usize::MAX);
    encoder.reserve(DATABASE, 300).unwrap();
    encoder.flush(0, Part::Last, |frame| assert_eq!(frame[HEADER_LEN..], bytes("04 03 ac 02")));
}

#[test]
fn numbers() {
    pin(u64::MAX, "ff ff ff ff ff ff ff ff ff 01");
    pin(i64::MIN, "ff ff ff ff ff ff ff ff ff 01");
    pin((-1_i64, 64_i64), "01 80 01");
    assert!(u64::take(&mut &bytes("ff ff ff ff ff ff ff ff ff 02")[..]).is_err());
    assert!(DatabaseId::take(&mut &[16][..]).is_err() && bool::take(&mut &[2][..]).is_err());
}

#[test]
fn changes_to_keys_and_strings() {
    pin(Change::Set { text: b"hi", deadline: DEADLINE }, "00 02 'hi 01 ac 02");
    pin(Change::Remove, "02");
    pin(Change::Deadline(None), "03 00");
    pin(Change::Move { database: DATABASE, key: b"to" }, "04 03 02 'to");
    pin_change(SketchChange::Create, "05 00");
    pin_change(SketchChange::Insert { hash: 300 }, "05 01 ac 02");
    pin_change(SketchChange::CacheCount, "05 02");
    pin_change(SketchChange::MakeDense, "05 03");
    pin(Change::Splice { offset: 9, bytes: b"x" }, "06 09 01 'x");
    pin_change(BitsChange::Bit { offset: 9, bit: true }, "0b 00 09 01");
    pin_change(BitsChange::Field { offset: 9, width: 13, value: -2 }, "0b 01 09 0d 03");
}

#[test]
fn changes_to_collections() {
    let (name, member, item) = (b"n", b"m", b"i");
    pin_change(HashChange::Set { name, value: b"v", deadline: None }, "07 00 01 'n 01 'v 00");
    pin_change(HashChange::Deadline { name, deadline: DEADLINE }, "07 01 01 'n 01 ac 02");
    pin_change(HashChange::Remove { name }, "07 02 01 'n");
    pin_change(SetChange::Insert(member), "08 00 01 'm");
    pin_change(SetChange::Remove(member), "08 01 01 'm");
    let insert = SortedSetChange::Insert { member, score: 1.5 };
    pin_change(insert, "09 00 01 'm 00 00 00 00 00 00 f8 3f");
    pin_change(SortedSetChange::Remove(member), "09 01 01 'm");
    pin_change(SortedSetChange::RemoveRanks { start: 4, end: 5 }, "09 02 04 05");
    pin_change(ListChange::Push { end: End::Front, item }, "0a 00 00 01 'i");
    pin_change(ListChange::Pop { end: End::Back, count: 4 }, "0a 01 01 04");
    pin_change(ListChange::Set { index: 4, item }, "0a 02 04 01 'i");
    pin_change(ListChange::Insert { index: 4, item }, "0a 03 04 01 'i");
    pin_change(ListChange::RemoveMatches { item, from: End::Back, count: 4 }, "0a 04 01 'i 01 04");
    pin_change(ListChange::Trim { start: 4, len: 5 }, "0a 05 04 05");
}

#[test]
fn changes_that_name_other_keys() {
    pin(Change::Copy { database: DATABASE, key: b"from" }, "0d 03 04 'from");
    let sources = vec![b"a".into(), b"bc".into()];
    pin(Change::Computed { formula: Formula::SetUnion, sources }, "0e 02  02 01 'a 02 'bc");

    use bitmap::Op::{And, AndOr, Diff, Diff1, Not, One, Or, Xor};
    let ops = [And, Or, Xor, Not, Diff, Diff1, AndOr, One];
    assert_eq!(ops.len(), bitmap::Op::ALL.len());
    pin(Vec::from(ops), "08  00 01 02 03 04 05 06 07");
    pin(Formula::Bits(Xor), "00 02");
    pin(Formula::MergeSketches { sparse_max_bytes: 300 }, "01 ac 02");
    pin((Formula::SetIntersection, Formula::SetDifference), "03 04");
    let union = Formula::SortedUnion { weights: vec![1.5], aggregate: Aggregate::Sum };
    pin(union, "05 01 00 00 00 00 00 00 f8 3f 00");
    pin(Formula::SortedIntersection { weights: vec![], aggregate: Aggregate::Min }, "06 00 01");
    pin((Aggregate::Max, Aggregate::Count), "02 03");
    pin(Formula::SortedDifference, "07");
    pin(Formula::SortedRanks { start: 4, end: 5 }, "08 04 05");
    pin(
        Formula::Sort { by: SortKey::Number, descending: true, skip: 4, take: 5 },
        "09 00 01 04 05",
    );
    pin((SortKey::Bytes, SortKey::Position), "01 02");
}

#[test]
fn changes_to_streams() {
    let entry = EntryBuf::new(ID, [("a", "12"), ("b", "x")]).unwrap();
    pin_change(StreamChange::Append(entry), "0c 00 05 06 02 01 'a 02 '12 01 'b 01 'x");
    pin_change(StreamChange::Delete { id: ID, refs: RefPolicy::KeepRefs }, "0c 01 05 06 00");
    pin_change(StreamChange::Trim { len: 4, refs: RefPolicy::DeleteRefs }, "0c 02 04 01");
    pin(RefPolicy::OnlyAcked, "02");
    let counters = Counters { last_id: ID, entries_added: 7, max_deleted_id: Id::new(1, 2) };
    pin_change(StreamChange::Counters(counters), "0c 03 05 06 07 01 02");
    let create = StreamChange::CreateGroup { name: b"g", position: POSITION };
    pin_change(create, "0c 04 01 'g 05 06 01 07");
    pin_change(StreamChange::RemoveGroup(b"g"), "0c 05 01 'g");
    let ack = StreamChange::Group { name: b"g", change: GroupChange::Ack(ID) };
    pin_change(ack, "0c 06 01 'g 03 05 06");
    let token = StreamChange::Token { producer: b"p", token: b"t", id: ID };
    pin_change(token, "0c 07 01 'p 01 't 05 06");
    pin_change(StreamChange::ExpireTokens(4), "0c 08 04");
    pin_change(StreamChange::TokenWindow { seconds: 4, tokens: 5 }, "0c 09 04 05");
    let counters = TokenCounters { added: 4, duplicates: 5 };
    pin_change(StreamChange::TokenCounters(counters), "0c 0a 04 05");

    pin(GroupChange::Position(Position::after(ID)), "00 05 06 00");
    pin(GroupChange::Read { consumer: b"c", count: 4, at: 5, no_ack: true }, "01 01 'c 04 05 01");
    let pending =
        GroupChange::Pending { id: ID, consumer: Some(b"c"), delivered_at: 7, deliveries: 8 };
    pin(pending, "02 05 06 01 01 'c 07 08");
    pin(GroupChange::Consumer { name: b"c", seen_at: 4, active_at: Some(5) }, "04 01 'c 04 01 05");
    pin(GroupChange::RemoveConsumer(b"c"), "05 01 'c");
}

#[test]
fn values() {
    pin_value(b"text".to_vec(), "00 01 00 04  04 'text");
    pin_value(Vec::new(), "00 00 00 00");
    let pinned = |encoding| {
        let mut bitmap = Bitmap::with_config(bitmap::Config::pinned(encoding));
        bitmap.set(9, true).unwrap();
        bitmap
    };
    pin_value(pinned(bitmap::Encoding::Dense), "00 01 01 02  02 00 40");
    pin_value(pinned(bitmap::Encoding::Sparse), "01 01  07 02 01 02 03 00 09 00");
    let sketch = "02 01  12 'HYLL 01 00 00 00 00 00 00 00 00 00 00 00 7f ff";
    pin_value(RedisSketch::from_redis_bytes(&bytes(sketch)[3..]).unwrap(), sketch);

    pin_value(QuickList::from(["a", "12"]), "03 02 02 00 00  01 'a  02 '12");
    let config = quicklist::Config::new().with_compress_depth(2).with_packing(Packing::Slotted);
    pin(config.with_chunk_size(ChunkSize::Items(9)), "00 09 02 01");
    pin(ChunkSize::Bytes(300), "01 ac 02");
    pin(ChunkSize::AlwaysChunked, "03");

    pin_value(Set::from_iter(["1", "2"]), "04 02  01 '1  01 '2");
    let scores = [("a", f64::NEG_INFINITY), ("b", -2.0), ("c", 1.5), ("d", 3.0)];
    pin_value(
        SortedSet::try_from_iter(scores).unwrap(),
        "05 04  01 'a 01 00 00 00 00 00 00 f0 ff  01 'b 06  01 'c 01 00 00 00 00 00 00 f8 3f  01 'd 0c",
    );
    let mut hash = Hash::from_iter([("a", "x"), ("b", "y")]);
    pin_value(hash.clone(), "06 02  01 'a 01 'x  01 'b 01 'y");
    hash.set_deadline("b", Some(300));
    pin_value(hash, "07 02  01 'a 01 'x 00  01 'b 01 'y 01 ac 02");
}

#[test]
fn a_stream() {
    let mut stream = Stream::new();
    for (id, name) in [(Id::new(2, 1), "a"), (Id::new(4, 0), "a"), (ID, "b")] {
        stream.append(id, [(name, "x")]).unwrap();
    }
    let mut group = stream.create_group("g", POSITION).unwrap();
    group.restore_consumer("c", 8, None);
    group.restore_consumer("d", 9, Some(8));
    group.restore_pending(Pending { id: ID, consumer: Some(b"d"), delivered_at: 8, deliveries: 2 });
    let id = Id::new(4, 0);
    group.restore_pending(Pending { id, consumer: None, delivered_at: 0, deliveries: 1 });
    stream.restore_token(Token { producer: b"p", token: b"t", id: ID });
    stream.set_token_counters(TokenCounters { added: 4, duplicates: 5 });
    pin_value(
        stream,
        "08 0c  00 02 01 01 01 'a 01 'x  01 02 00 01 'x  00 01 06 01 01 'b 01 'x  02 05 06 03 00 00
         03 01 'g 05 06 01 07  04 01 'c 08 00  04 01 'd 09 01 08
         05 04 00 00 00 01  05 05 06 01 01 08 02
         06 64 64  07 01 'p 01 't 05 06  08 04 05",
    );
}

#[test]
fn a_large_value_of_any_type_is_written_in_frames_of_bounded_size() {
    let members = || (0..20_000_u32).map(|n| format!("member:{n}"));
    let mut stream = Stream::new();
    for (ms, member) in (1..).zip(members()) {
        stream.append(Id::new(ms, 0), [("name", member)]).unwrap();
    }
    stream.create_group("g", Position::START).unwrap().read("c", usize::MAX, 1);
    let scores = members().zip(0..).map(|(member, n)| (member, f64::from(n) / 4.0));
    let effects = [
        put(String::from_iter(members()).into_bytes()),
        put(Bitmap::from_iter((0..100_000_u32).map(|n| n * 1000))),
        put(QuickList::from_iter(members())),
        put(Set::from_iter(members())),
        put(Hash::from_iter(members().zip(members()))),
        put(SortedSet::try_from_iter(scores).unwrap()),
        put(stream),
    ];
    let frames = encode(&effects, 4 << 10);
    assert!(frames.iter().all(|frame| frame.len() < 69 << 10));
    assert_decodes(&frames, &effects);
}

#[test]
fn a_value_keeps_its_settings() {
    let config = quicklist::Config::new().with_compress_depth(2);
    let mut list = QuickList::with_config(config);
    list.push_back("a").unwrap();
    let pinned = bitmap::Config::pinned(bitmap::Encoding::Dense);
    let frames = encode(&[put(list), put(Bitmap::with_config(pinned))], usize::MAX);
    let mut kept = 0;
    let check = |effect: Effect<'_>| {
        let Effect::Key { change: Change::Put { value, .. }, .. } = effect else { panic!() };
        kept += usize::from(match value.get() {
            ValueRef::List(list) => list.config() == config,
            ValueRef::Bitmap(bitmap) => bitmap.config() == pinned,
            _ => false,
        });
    };
    decode(&frames, check).unwrap();
    assert_eq!(kept, 2);
}

#[test]
fn a_repeated_member_is_refused() {
    for value in ["04 02 01 'a 01 'a", "05 02 01 'a 00 01 'a 04", "06 02 01 'a 00 01 'a 00"] {
        assert!(decode(&[bytes(&format!("00 03 01 'k 01 00 {value}"))], |_| ()).is_err());
    }
}
