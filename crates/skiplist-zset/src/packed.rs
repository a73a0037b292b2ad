//! The encoding of small sets: three columns in one allocation of exactly their size.
//!
//! ```text
//! [ score | score | score ][ end | end | end ][ member member member ]
//! ```
//!
//! Columns make the entry of any rank O(1) and a search by score binary. Each number column is as
//! narrow as its widest value allows: whole scores take 0 to 7 bytes, and others the 8 of a word.

use alloc::boxed::Box;
use alloc::vec;
use core::hint::select_unpredictable;
use core::ops::Range;

use pack::short::{self, same};

use crate::Score;
use crate::error::ensure;
use crate::key::Key;
use crate::order::Cut;

/// The width of a score column that holds words instead of short codes.
const WORD: usize = size_of::<u64>();

#[derive(Clone, Default)]
pub(crate) struct Packed {
    bytes: Box<[u8]>,
    len: u32,
    score_width: u8,
    end_width: u8,
}

/// Little-endian numbers of one width, from an offset on.
#[derive(Clone, Copy)]
struct Column {
    offset: usize,
    width: usize,
}

impl Column {
    #[inline]
    fn at(self, index: usize) -> usize {
        self.offset + index * self.width
    }

    #[inline]
    fn get(self, bytes: &[u8], index: usize) -> u64 {
        let bytes = &bytes[self.at(index)..];
        match bytes.first_chunk() {
            Some(&wide) => {
                u64::from_le_bytes(wide) & !u64::MAX.unbounded_shl(8 * self.width as u32)
            }
            None => bytes[..self.width].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
        }
    }

    #[inline]
    fn set(self, bytes: &mut [u8], index: usize, value: u64) {
        let (bytes, value) = (&mut bytes[self.at(index)..], value.to_le_bytes());
        // The usual widths of the end column, which is written in loops, avoid a call to `memcpy`.
        match self.width {
            1 => bytes[0] = value[0],
            2 => bytes[..2].copy_from_slice(&value[..2]),
            width => short::copy(&mut bytes[..width], &value[..width]),
        }
    }
}

fn width_of(value: u64) -> usize {
    (u64::BITS - value.leading_zeros()).div_ceil(8) as usize
}

fn score_width<S: Score>(word: u64) -> usize {
    width_of(S::from_word(word).to_short())
}

impl Packed {
    /// Packs keys that ascend and have distinct members.
    pub(crate) fn build<'a, S: Score>(keys: impl Iterator<Item = Key<'a>> + Clone) -> Self {
        let (mut len, mut member_bytes, mut widest) = (0, 0, 0);
        for key in keys.clone() {
            len += 1;
            member_bytes += key.member.len();
            widest = widest.max(score_width::<S>(key.word));
        }
        let end_width = width_of(member_bytes as u64);
        let mut packed = Self {
            bytes: vec![0; len * (widest + end_width) + member_bytes].into(),
            len: len as u32,
            score_width: widest as u8,
            end_width: end_width as u8,
        };
        let mut start = 0;
        for (rank, key) in keys.enumerate() {
            packed.write::<S>(rank, start, key);
            start += key.member.len();
        }
        packed
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn member(&self, rank: usize) -> &[u8] {
        &self.bytes[self.members_offset()..][self.start(rank)..self.start(rank + 1)]
    }

    #[inline]
    pub(crate) fn word<S: Score>(&self, rank: usize) -> u64 {
        let stored = self.scores().get(&self.bytes, rank);
        match self.scores().width {
            WORD => stored,
            _ => S::from_short(stored).to_word().unwrap_or_default(),
        }
    }

    #[inline]
    pub(crate) fn key<S: Score>(&self, rank: usize) -> Key<'_> {
        Key { word: self.word::<S>(rank), member: self.member(rank) }
    }

    pub(crate) fn keys<S: Score>(
        &self,
        ranks: Range<usize>,
    ) -> impl Iterator<Item = Key<'_>> + Clone {
        ranks.map(|rank| self.key::<S>(rank))
    }

    pub(crate) fn rank(&self, member: &[u8]) -> Option<usize> {
        let (members, ends) = (&self.bytes[self.members_offset()..], self.ends());
        let mut start = 0;
        (0..self.len()).position(|rank| {
            let end = ends.get(&self.bytes, rank) as usize;
            same(&members[core::mem::replace(&mut start, end)..end], member)
        })
    }

    pub(crate) fn count_before<S: Score>(&self, cut: Cut<'_>) -> usize {
        let is_before = |rank| match (self.word::<S>(rank), cut.word()) {
            (word, Some(own)) if word != own => word < own,
            (word, _) => cut.follows(Key { word, member: self.member(rank) }),
        };
        let (mut low, mut left) = (0, self.len());
        while left > 0 {
            let half = left / 2;
            low = select_unpredictable(is_before(low + half), low + left - half, low);
            left = half;
        }
        low
    }

    /// Adds a member that is not there.
    pub(crate) fn insert<S: Score>(&mut self, key: Key<'_>) {
        let (rank, len) = (self.count_before::<S>(Cut::Before(key)), self.len());
        let (scores, ends, added) = (self.scores(), self.ends(), key.member.len());
        if score_width::<S>(key.word) > scores.width
            || width_of((self.start(len) + added) as u64) > ends.width
        {
            let keys = self.keys::<S>(0..rank).chain([key]).chain(self.keys::<S>(rank..len));
            *self = Self::build::<S>(keys);
            return;
        }
        let (start, size) = (self.start(rank), self.bytes.len());
        let gaps = [scores.at(rank), ends.at(rank), self.members_offset() + start];
        let shifts = [scores.width, scores.width + ends.width, scores.width + ends.width + added];
        let mut bytes = core::mem::take(&mut self.bytes).into_vec();
        bytes.reserve_exact(shifts[2]);
        bytes.resize(size + shifts[2], 0);
        bytes.copy_within(gaps[2]..size, gaps[2] + shifts[2]);
        bytes.copy_within(gaps[1]..gaps[2], gaps[1] + shifts[1]);
        bytes.copy_within(gaps[0]..gaps[1], gaps[0] + shifts[0]);
        self.bytes = bytes.into();
        self.len += 1;
        self.write::<S>(rank, start, key);
        self.shift_ends(rank + 1..len + 1, added as i64);
    }

    pub(crate) fn remove(&mut self, ranks: Range<usize>) {
        let (scores, ends, members) = (self.scores(), self.ends(), self.members_offset());
        let (start, end) = (self.start(ranks.start), self.start(ranks.end));
        let kept = [
            scores.at(ranks.end)..ends.at(ranks.start),
            ends.at(ranks.end)..members + start,
            members + end..self.bytes.len(),
        ];
        let mut bytes = core::mem::take(&mut self.bytes).into_vec();
        let mut size = scores.at(ranks.start);
        for stretch in kept {
            bytes.copy_within(stretch.clone(), size);
            size += stretch.len();
        }
        bytes.truncate(size);
        self.bytes = bytes.into();
        self.len -= ranks.len() as u32;
        self.shift_ends(ranks.start..self.len(), -((end - start) as i64));
    }

    /// Gives the member at `from`, which is `key`'s, the score of `key`. Moves only what lies
    /// between its old place and its new one.
    pub(crate) fn rescore<S: Score>(&mut self, from: usize, key: Key<'_>) {
        let (scores, ends, members) = (self.scores(), self.ends(), self.members_offset());
        if score_width::<S>(key.word) > scores.width {
            self.remove(from..from + 1);
            return self.insert::<S>(key);
        }
        let (cut, len) = (self.count_before::<S>(Cut::Before(key)), key.member.len());
        let (passed, landing, shift, to, start) = if cut > from {
            (from + 1..cut, from, -(len as isize), cut - 1, self.start(cut) - len)
        } else {
            (cut..from, cut + 1, len as isize, cut, self.start(cut))
        };
        let stretch = members + self.start(passed.start)..members + self.start(passed.end);
        self.bytes.copy_within(stretch.clone(), stretch.start.wrapping_add_signed(shift));
        for column in [scores, ends] {
            self.bytes
                .copy_within(column.at(passed.start)..column.at(passed.end), column.at(landing));
        }
        self.shift_ends(landing..landing + passed.len(), shift as i64);
        self.write::<S>(to, start, key);
    }

    #[inline]
    fn scores(&self) -> Column {
        Column { offset: 0, width: self.score_width.into() }
    }

    #[inline]
    fn ends(&self) -> Column {
        Column { offset: self.scores().at(self.len()), width: self.end_width.into() }
    }

    #[inline]
    fn members_offset(&self) -> usize {
        self.ends().at(self.len())
    }

    /// Where the member of `rank` starts among the members, which is where the one before ends.
    #[inline]
    fn start(&self, rank: usize) -> usize {
        rank.checked_sub(1).map_or(0, |before| self.ends().get(&self.bytes, before) as usize)
    }

    fn write<S: Score>(&mut self, rank: usize, start: usize, Key { word, member }: Key<'_>) {
        let (scores, ends, members) = (self.scores(), self.ends(), self.members_offset());
        let stored = if scores.width == WORD { word } else { S::from_word(word).to_short() };
        scores.set(&mut self.bytes, rank, stored);
        ends.set(&mut self.bytes, rank, (start + member.len()) as u64);
        short::copy(&mut self.bytes[members + start..][..member.len()], member);
    }

    fn shift_ends(&mut self, ranks: Range<usize>, by: i64) {
        let ends = self.ends();
        // The usual width gets a loop that vectorizes.
        if ends.width == 2 {
            let (pairs, _) = self.bytes[ends.at(ranks.start)..ends.at(ranks.end)].as_chunks_mut();
            for end in pairs {
                *end = u16::from_le_bytes(*end).wrapping_add(by as u16).to_le_bytes();
            }
            return;
        }
        for rank in ranks {
            let end = ends.get(&self.bytes, rank).wrapping_add_signed(by);
            ends.set(&mut self.bytes, rank, end);
        }
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        ensure(self.members_offset() <= self.bytes.len(), "the number columns are cut short")?;
        ensure((0..=self.len()).map(|rank| self.start(rank)).is_sorted(), "member ends descend")?;
        let size = self.members_offset() + self.start(self.len());
        ensure(size == self.bytes.len(), "the members do not fill the allocation")?;
        let found = (0..self.len()).all(|rank| self.rank(self.member(rank)) == Some(rank));
        ensure(found, "a member is there twice")
    }
}
