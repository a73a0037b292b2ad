//! An append-only log with one consumer group: Redwork's, and one made of two `VecDeque`s.

use std::collections::VecDeque;

use hashbrown::HashMap;
use stream_log::{Entry, Id, NewId, Position, Stream, Trim};

use crate::data::{digest, mix};

type Fields<'a> = [(&'a [u8], &'a [u8])];

/// Reads return a digest of each ID, name and value.
pub(super) trait Log: Default {
    fn add(&mut self, now: u64, fields: &Fields<'_>) -> Id;
    fn cap(&mut self, len: usize, exact: bool);
    fn find(&self, id: Id) -> u64;
    fn read(&self, from: Id, count: usize) -> u64;
    fn newest(&self, count: usize) -> u64;
    fn new_group(&mut self);
    fn deliver(&mut self, consumer: &[u8], count: usize, now: u64, ids: &mut Vec<Id>) -> u64;
    fn ack(&mut self, ids: &[Id]) -> u64;
}

#[inline(always)]
fn our_entry(entry: Entry<'_>) -> u64 {
    let id = entry.id();
    entry.fields().fold(id.ms + id.seq, |sum, (name, value)| sum + digest(name) + digest(&value))
}

impl Log for Stream {
    #[inline(always)]
    fn add(&mut self, now: u64, fields: &Fields<'_>) -> Id {
        self.append(NewId::Auto(now), fields.iter().copied()).unwrap()
    }
    #[inline(always)]
    fn cap(&mut self, len: usize, exact: bool) {
        self.trim(if exact { Trim::max_len(len) } else { Trim::max_len(len).approximate() });
    }
    fn find(&self, id: Id) -> u64 {
        our_entry(self.get(id).unwrap())
    }
    fn read(&self, from: Id, count: usize) -> u64 {
        self.range(from..).take(count).map(our_entry).fold(0, mix)
    }
    fn newest(&self, count: usize) -> u64 {
        self.iter().rev().take(count).map(our_entry).fold(0, mix)
    }
    fn new_group(&mut self) {
        self.remove_group("workers");
        self.create_group("workers", Position::START).unwrap();
    }
    fn deliver(&mut self, consumer: &[u8], count: usize, now: u64, ids: &mut Vec<Id>) -> u64 {
        let batch = self.group_mut("workers").unwrap().read(consumer, count, now);
        batch.inspect(|entry| ids.push(entry.id())).map(our_entry).fold(0, mix)
    }
    fn ack(&mut self, ids: &[Id]) -> u64 {
        let mut group = self.group_mut("workers").unwrap();
        ids.iter().filter(|&&id| group.ack(id)).count() as u64
    }
}

/// Each entry is one box, with a two-byte length before each name and value. The pending list is
/// in ID order; an ack marks its entry, and marked ones leave from the front. It counts each
/// consumer's entries but keeps no list of them, and has no index by idle time.
#[derive(Default)]
pub(super) struct Deque {
    entries: VecDeque<(Id, Box<[u8]>)>,
    delivered: usize,
    pending: VecDeque<Pending>,
    consumers: HashMap<Vec<u8>, u32>,
    held: Vec<usize>,
}

struct Pending {
    id: Id,
    _at: u64,
    consumer: u32,
    /// 0 once acknowledged.
    deliveries: u32,
}

#[inline(always)]
fn their_entry((id, packed): &(Id, Box<[u8]>)) -> u64 {
    let (mut sum, mut packed) = (id.ms + id.seq, &packed[..]);
    while let Some((len, rest)) = packed.split_first_chunk() {
        let (text, rest) = rest.split_at(u16::from_le_bytes(*len).into());
        (sum, packed) = (sum + digest(text), rest);
    }
    sum
}

impl Deque {
    fn seek(&self, id: Id) -> usize {
        self.entries.partition_point(|entry| u128::from(entry.0) < u128::from(id))
    }
}

impl Log for Deque {
    #[inline(always)]
    fn add(&mut self, now: u64, fields: &Fields<'_>) -> Id {
        let id = match self.entries.back() {
            Some((last, _)) if last.ms >= now => Id::new(last.ms, last.seq + 1),
            _ => Id::new(now, 0),
        };
        let mut packed =
            Vec::with_capacity(fields.iter().map(|(n, v)| 4 + n.len() + v.len()).sum());
        for &(name, value) in fields {
            for text in [name, value] {
                packed.extend_from_slice(&(text.len() as u16).to_le_bytes());
                packed.extend_from_slice(text);
            }
        }
        self.entries.push_back((id, packed.into()));
        id
    }
    #[inline(always)]
    fn cap(&mut self, len: usize, _: bool) {
        while self.entries.len() > len {
            self.entries.pop_front();
            self.delivered = self.delivered.saturating_sub(1);
        }
    }
    fn find(&self, id: Id) -> u64 {
        their_entry(self.entries.get(self.seek(id)).filter(|entry| entry.0 == id).unwrap())
    }
    fn read(&self, from: Id, count: usize) -> u64 {
        self.entries.range(self.seek(from)..).take(count).map(their_entry).fold(0, mix)
    }
    fn newest(&self, count: usize) -> u64 {
        self.entries.iter().rev().take(count).map(their_entry).fold(0, mix)
    }
    fn new_group(&mut self) {
        *self = Self { entries: std::mem::take(&mut self.entries), ..Self::default() };
    }
    fn deliver(&mut self, name: &[u8], count: usize, now: u64, ids: &mut Vec<Id>) -> u64 {
        let consumer = *self.consumers.entry_ref(name).or_insert_with(|| {
            self.held.push(0);
            self.held.len() as u32 - 1
        });
        let batch = self.entries.range(self.delivered..).take(count);
        self.delivered += batch.len();
        self.held[consumer as usize] += batch.len();
        let hand_over = |entry: &(Id, _)| {
            self.pending.push_back(Pending { id: entry.0, _at: now, consumer, deliveries: 1 });
            ids.push(entry.0);
            their_entry(entry)
        };
        batch.map(hand_over).fold(0, mix)
    }
    fn ack(&mut self, ids: &[Id]) -> u64 {
        let ack = |id: Id| {
            let at = self.pending.partition_point(|held| u128::from(held.id) < u128::from(id));
            let held =
                self.pending.get_mut(at).filter(|held| held.id == id && held.deliveries > 0)?;
            held.deliveries = 0;
            self.held[held.consumer as usize] -= 1;
            while self.pending.pop_front_if(|held| held.deliveries == 0).is_some() {}
            Some(())
        };
        ids.iter().copied().filter_map(ack).count() as u64
    }
}
