//! Every kind of write, at random, on a few keys of each type.

use std::panic;
use std::time::Duration;

use kv::bitmap::{Field, FieldOp, Op, Overflow};
use kv::list::{End, Side};
use kv::rand::RngExt;
use kv::rand::rngs::SmallRng;
use kv::set::Operation as SetOperation;
use kv::sort::Sort;
use kv::stream::{
    Claim, GroupStart, Id, Position, ReadGroup, RefPolicy, Release, Token, TokenWindow, Trim,
};
use kv::zset::{self, Operation, When};
use kv::{Change, DatabaseId, Effect, ExpireIf, Expiry, IfExists, Keyspace, Result};

const KINDS: [&str; 7] = ["string", "sketch", "list", "zset", "hash", "set", "stream"];

/// The payload of a panic that is meant.
pub(super) struct Crash;

/// Panics without a message.
pub(super) fn crash() -> ! {
    panic::resume_unwind(Box::new(Crash))
}

pub(super) struct Writes {
    pub(super) rng: SmallRng,
    pub(super) size: Size,
}

/// How large the values start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Packed,
    /// In their large encodings, but small enough for a transaction to copy.
    Copied,
    /// Undone by inverse steps.
    ManyBlocks,
}

impl Writes {
    /// Gives the first key of each kind a new value, in the selected database.
    pub(super) fn fill(&mut self, db: &mut Keyspace) -> Result<()> {
        let items: Vec<_> = (0..self.len()).map(|n| self.nth_item(n)).collect();
        KINDS.iter().try_for_each(|kind| db.key(format!("{kind}0")).remove().map(drop))?;
        db.string("string0").set(items.concat())?;
        db.hll("sketch0").insert_many(&items)?;
        db.list("list0").push_many(End::Back, items.iter().chain(&items[..10]))?;
        db.zset("zset0").insert_many(items.iter().map(|it| (it, it.len() as f64)), When::Always)?;
        db.hash("hash0").insert_many(items.iter().zip(&items))?;
        for name in items.iter().step_by(3) {
            db.hash("hash0").expire(name, self.delay())?;
        }
        db.set("set0").insert_many(&items)?;
        for item in &items {
            db.stream("stream0").append([("item", item)])?;
        }
        db.stream("stream0").group_or_create("g0", Position::START)?.read("c0", 20).map(drop)
    }

    pub(super) fn any(&mut self, db: &mut Keyspace) -> Result<()> {
        match self.below(20) {
            0..2 => self.string(db),
            2 => self.sketch(db),
            3..6 => self.list(db),
            6..8 => self.zset(db),
            8..10 => self.hash(db),
            10..12 => self.set(db),
            12..14 => self.stream(db),
            14..17 => self.group(db),
            17..19 => self.whole_key(db),
            _ => self.keyspace(db),
        }
    }

    /// Panics in the caller's code that a write runs, if it can half way through that write.
    pub(super) fn crash_in_a_write(&mut self, db: &mut Keyspace) -> ! {
        let items = self.items();
        let items = items.iter().map(Some).chain([None]).map(|it| it.unwrap_or_else(|| crash()));
        let mut visits = 0..self.below(3);
        let mut visit = || _ = visits.next().unwrap_or_else(|| crash());
        let _ = match self.below(9) {
            0 => db.list("list0").push_many(End::Back, items).map(drop),
            1 => db.list("list0").pop_with(End::Front, |_| visit()).map(drop),
            2 => db.hash("hash0").insert_many(items.map(|it| (it, "new"))).map(drop),
            3 => db.hash("hash0").take_many_with(items, |_| visit()),
            4 => db.set("set0").remove_many(items).map(drop),
            5 => db.set("set0").pop_many_with(self.count(), |_| visit()).map(drop),
            6 => db.zset("zset0").remove_many(items).map(drop),
            7 => db.hll("sketch0").insert_many(items).map(drop),
            _ => db.stream("stream0").append(items.map(|it| (it, it))).map(drop),
        };
        crash()
    }

    fn string(&mut self, db: &mut Keyspace) -> Result<()> {
        let (key, item) = (self.key("string"), self.item());
        let offset = if self.below(30) == 0 { 90_000 } else { self.below(self.len() * 50) };
        let (field, overflow) = (Field::signed(13)?, Overflow::Wrap);
        let add = |offset| FieldOp::Increment { field, offset: offset as u64, by: 77, overflow };
        match self.below(16) {
            0 => db.string(key).set_expiring(item, self.expiry()),
            1 => db.string_set_many([(key, "1"), (self.key("string"), "2")], Expiry::Keep),
            2 => db.string(key).increment(3).map(drop),
            3..6 => db.string(key).append(item).map(drop),
            6..9 => db.string(key).write_at(offset, item).map(drop),
            9..12 => db.bitmap(key).set(offset as u64 * 8, self.rng.random()).map(drop),
            12..15 => {
                db.bitmap(key).apply_fields(&[add(offset * 8), add(offset * 8 + 5)]).map(drop)
            }
            _ => db.bitmap(key).combine(Op::Xor, &["string0", "string1"]).map(drop),
        }
    }

    fn sketch(&mut self, db: &mut Keyspace) -> Result<()> {
        let key = self.key("sketch");
        match self.below(5) {
            0 => db.hll(key).count().map(drop),
            1 => db.hll(key).merge(&["sketch0", "sketch1"]),
            2 => db.string(key).append("").map(drop),
            _ => db.hll(key).insert_many(self.items()).map(drop),
        }
    }

    fn list(&mut self, db: &mut Keyspace) -> Result<()> {
        let (key, item, index) = (self.key("list"), self.item(), self.below(self.len() + 20));
        let [end, other_end] = [(); 2].map(|()| self.pick([End::Front, End::Back]));
        let len = db.list(&key).len()?;
        let mut list = db.list(key);
        match self.below(13) {
            0 => list.push_many(end, self.items()).map(drop),
            1 => list.push_many(end, [&item].repeat(self.count().min(20))).map(drop),
            2 => list.push_bounded(end, item, len.saturating_sub(self.count())).map(drop),
            3 => list.pop(end).map(drop),
            4 => list.pop_many(end, self.count()).map(drop),
            5 => list.move_to(end, self.key("list"), other_end).map(drop),
            6 => list.set(index, item),
            7 => list.insert(index, item).map(drop),
            8 => list.insert_beside(Side::After, self.item(), item).map(drop),
            9 => list.remove_matches(item, end, self.count()).map(drop),
            10 => {
                let Some(last) = list.as_shared().get(len.saturating_sub(1))? else {
                    return Ok(());
                };
                let last = last.into_vec();
                list.remove_matches(last, end, self.count()).map(drop)
            }
            11 => list.trim(self.count()..len.saturating_sub(self.count())).map(drop),
            _ => db
                .list("list1")
                .store_sorted(self.key("list"), &Sort::new().alphabetical())
                .map(drop),
        }
    }

    fn zset(&mut self, db: &mut Keyspace) -> Result<()> {
        let (item, score, rank) = (self.item(), self.below(60) as f64, self.below(self.len()));
        let mut set = db.zset(self.key("zset"));
        match self.below(10) {
            0 => set.insert(item, score).map(drop),
            1 => {
                set.insert_many(self.items().iter().map(|it| (it, score)), When::Greater).map(drop)
            }
            2 | 3 => set.increment(item, score).map(drop),
            4 => set.remove(item).map(drop),
            5 => set.remove_many(self.items()).map(drop),
            6 => set.remove_range(rank..rank + self.count()).map(drop),
            7 => set.remove_range_by_score(score..=score).map(drop),
            8 => {
                let end = self.pick([zset::End::Lowest, zset::End::Highest]);
                set.pop_many(end, self.count()).map(drop)
            }
            _ => set.combine(Operation::UNION, &["zset0", "zset1"]).map(drop),
        }
    }

    fn hash(&mut self, db: &mut Keyspace) -> Result<()> {
        let (name, names, expiry) = (self.item(), self.items(), self.expiry());
        let fields = names.iter().zip(["7", "x"].into_iter().cycle());
        let mut hash = db.hash(self.key("hash"));
        match self.below(9) {
            0 => hash.insert_many(fields).map(drop),
            1 => hash.insert_many_if(fields, kv::hash::Condition::Always, expiry).map(drop),
            2 => hash.increment(name, 5).map(drop),
            3 => hash.increment_float(name, 0.5).map(drop),
            4 => hash.remove_many(names).map(drop),
            5 => hash.take(name).map(drop),
            6 => hash.persist(name).map(drop),
            7 => hash.expire_many_with(names, expiry, ExpireIf::Always, |_, _| ()),
            _ => hash.remove_many((0..self.count()).map(|n| self.nth_item(n))).map(drop),
        }
    }

    fn set(&mut self, db: &mut Keyspace) -> Result<()> {
        let mut set = db.set(self.key("set"));
        match self.below(8) {
            0..3 => set.insert_many(self.items()).map(drop),
            3 => set.remove_many(self.items()).map(drop),
            4 => set.remove_many((0..self.count()).map(|n| self.nth_item(n))).map(drop),
            5 => set.pop_many(self.count()).map(drop),
            6 => set.move_to(self.item(), self.key("set")).map(drop),
            _ => set.combine(SetOperation::Union, &["set0", "set1"]).map(drop),
        }
    }

    fn stream(&mut self, db: &mut Keyspace) -> Result<()> {
        let (key, item, group) = (self.key("stream"), self.item(), self.name("g"));
        let (id, refs, token) = (self.id(db, &key)?, self.refs(), self.name("t"));
        let stored = db.stream(&key).read()?.map(|it| (it.len(), it.counters()));
        let (len, mut counters) = stored.unwrap_or_default();
        counters.entries_added += 1;
        let mut stream = db.stream(key);
        match self.below(12) {
            0..3 => stream.append([("item", item)]).map(drop),
            3 => stream.append_once(self.name("p"), token, [("item", item)]).map(drop),
            4 => {
                stream.record_token(Token { producer: b"p0", token: item.as_bytes(), id }).map(drop)
            }
            5 => stream.set_token_window(TokenWindow::default().with_tokens(1 + len as u64 % 3)?),
            6 => stream.set_counters(counters),
            7 => stream.delete_with_policy(id, refs).map(drop),
            8 => stream.trim(Trim::max_len(len.saturating_sub(self.count())).refs(refs)).map(drop),
            9 | 10 => stream.create_group(group, Position::START),
            _ => stream.remove_group(group).map(drop),
        }
    }

    fn group(&mut self, db: &mut Keyspace) -> Result<()> {
        let (key, name, consumer) = (self.key("stream"), self.name("g"), self.name("c"));
        let (id, count) = (self.id(db, &key)?, self.count());
        let mut group = db.stream(&key).group(&name);
        match self.below(15) {
            0 | 1 => group.read(consumer, count).map(drop),
            2 => group.read_history(consumer, .., count).map(drop),
            3 => group.ack([id]).map(drop),
            4 => group.ack_and_delete(id, self.refs()).map(drop),
            5 => group.claim(consumer, [id], Claim::default().force()).map(drop),
            6 => group.auto_claim(consumer, id, count, Claim::default()).map(drop),
            7 => group.reclaim(consumer, Duration::from_millis(300), count).map(drop),
            8 => group.release([id], Release::Fail).map(drop),
            9 => group.force_release([id], Release::Fatal).map(drop),
            10 => group.take_dead_letters(1, count).map(drop),
            11 => group.set_position(Position::after(id)),
            12 => group.create_consumer(consumer).map(drop),
            13 => group.remove_consumer(consumer).map(drop),
            _ => {
                let read = ReadGroup::new(&name, consumer).stream(&key, GroupStart::New);
                db.try_request(&mut read.limit(count).no_ack()).map(drop)
            }
        }
    }

    fn whole_key(&mut self, db: &mut Keyspace) -> Result<()> {
        let kind = self.pick(KINDS);
        let (other, there) = (self.key(kind), self.database());
        let mut key = db.key(self.key(kind));
        match self.below(10) {
            0..3 => key.expire(self.expiry()).map(drop),
            3 => key.persist().map(drop),
            4 | 5 => key.rename(other, IfExists::Replace).map(drop),
            6 => key.move_to(there, other, IfExists::Keep).map(drop),
            7 => key.copy_to(there, other, IfExists::Replace).map(drop),
            8 => key.set(kv::list::QuickList::from(["put"]), self.expiry()),
            _ => key.remove().map(drop),
        }
    }

    fn keyspace(&mut self, db: &mut Keyspace) -> Result<()> {
        let (database, keys) = (self.database(), self.items());
        match self.below(24) {
            0 => db.clear(),
            1 => db.clear_all(),
            2..4 => db.swap(database, self.database()),
            4..7 => {
                db.select(database);
                Ok(())
            }
            7..12 => {
                db.maintain(self.count());
                Ok(())
            }
            12..15 => db.load(|loader| {
                loader.reserve(database, 100);
                keys.iter().map(String::as_bytes).try_for_each(|key| {
                    let change = Change::Set { text: key, deadline: None };
                    loader.apply(Effect::Key { database, key, change })
                })
            })?,
            15..18 => db.batch(|db| self.any(db))?,
            // Enough keys come and go to resize the table.
            18..21 => db.string_set_many((0..40).map(|n| ([n], "many")), self.expiry()),
            _ => (0..40).try_for_each(|n| db.key([n]).remove().map(drop)),
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.rng.random_range(0..end)
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    fn len(&self) -> usize {
        match self.size {
            Size::Packed => 12,
            Size::Copied => 200,
            Size::ManyBlocks => 1500,
        }
    }

    /// Mostly a few, but at times many or all.
    fn count(&mut self) -> usize {
        if self.below(10) == 0 { self.pick([70, 1000]) } else { self.below(12) }
    }

    fn name(&mut self, stem: &str) -> String {
        format!("{stem}{}", self.pick([0, 0, 0, 1]))
    }

    /// Mostly a key of this kind.
    fn key(&mut self, kind: &str) -> String {
        let kind = if self.below(40) == 0 { self.pick(KINDS) } else { kind };
        self.name(kind)
    }

    fn nth_item(&self, n: usize) -> String {
        let padding = match self.size {
            Size::Copied if !n.is_multiple_of(4) => n % 90,
            Size::ManyBlocks if !n.is_multiple_of(4) => n % 90 * 18,
            _ => 0,
        };
        format!("{n}{}", "x".repeat(padding))
    }

    fn item(&mut self) -> String {
        let n = self.below(self.len() * 3 / 2);
        self.nth_item(n)
    }

    fn items(&mut self) -> Vec<String> {
        (0..self.below(6)).map(|_| self.item()).collect()
    }

    fn database(&mut self) -> DatabaseId {
        DatabaseId::new(self.pick([0, 0, 1])).unwrap()
    }

    fn delay(&mut self) -> Duration {
        Duration::from_millis(self.below(2000) as u64)
    }

    fn expiry(&mut self) -> Expiry {
        let delay = self.delay().into();
        self.pick([Expiry::Never, Expiry::Keep, Duration::ZERO.into(), delay, delay, delay])
    }

    fn refs(&mut self) -> RefPolicy {
        self.pick([RefPolicy::KeepRefs, RefPolicy::DeleteRefs, RefPolicy::OnlyAcked])
    }

    /// One of the first entries, which are the ones that tend to be pending.
    fn id(&mut self, db: &mut Keyspace, key: &str) -> Result<Id> {
        let entry = db.stream(key).read()?.and_then(|stream| stream.iter().nth(self.below(30)));
        Ok(entry.map_or(Id::MIN, |entry| entry.id()))
    }
}
