//! The encoding of small sets: four columns in one allocation.
//!
//! ```text
//! [ member member member ][ score | score | score ][ len | len | len ][ tag | tag | tag ][ slack ]
//! ```
//!
//! A search by score is binary. A search by member scans the tags, which are one-byte hashes, and
//! compares only members whose tag matches. Each number column is as narrow as its widest value
//! allows: whole scores take 0 to 7 bytes, and others the 8 of a word.

use alloc::boxed::Box;
use alloc::vec;
use core::ops::Range;

use pack::short::{self, same};

use super::{Boundary, Key};
use crate::Score;
use crate::error::ensure;
use crate::skiplist::{search_binary, search_wide, skip_ties};

/// The width of a score column that holds words instead of short codes.
const WORD: usize = size_of::<u64>();

#[derive(Clone, Default)]
pub(crate) struct Packed {
    bytes: Box<[u8]>,
    len: u32,
    /// The unused bytes at the end.
    slack: u16,
    score_width: u8,
    len_width: LenWidth,
}

/// The bytes of each member's length. As an enum it has unused values, in which the enums around a
/// `Packed` keep their tags, so a whole set is three words.
#[derive(Clone, Copy, Default)]
enum LenWidth {
    #[default]
    Zero = 0,
    One = 1,
    Two = 2,
    Word = WORD as isize,
}

impl LenWidth {
    fn holding(len: usize) -> Self {
        match len {
            0 => Self::Zero,
            1..=0xFF => Self::One,
            0x100..=0xFFFF => Self::Two,
            _ => Self::Word,
        }
    }
}

/// Where an entry, or the gap before it, is: its rank, and the offset of its member.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub(crate) rank: usize,
    offset: usize,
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

    #[inline(always)]
    fn set(self, bytes: &mut [u8], index: usize, value: u64) {
        let (bytes, value) = (&mut bytes[self.at(index)..], value.to_le_bytes());
        match self.width {
            1 => bytes[0] = value[0],
            2 => bytes[..2].copy_from_slice(&value[..2]),
            WORD => bytes[..WORD].copy_from_slice(&value),
            width => short::copy(&mut bytes[..width], &value[..width]),
        }
    }

    #[inline]
    fn sum(self, bytes: &[u8], indexes: Range<usize>) -> usize {
        if self.width != 1 {
            return indexes.map(|index| self.get(bytes, index) as usize).sum();
        }
        // Eight at a time: add them in pairs, and let a multiplication add the pairs.
        let eight = |word: u64| {
            const LOW: u64 = 0x00FF_00FF_00FF_00FF;
            (((word & LOW) + (word >> 8 & LOW)).wrapping_mul(0x0001_0001_0001_0001) >> 48) as usize
        };
        let (words, rest) = bytes[self.at(indexes.start)..self.at(indexes.end)].as_chunks();
        let rest = Self { offset: self.at(indexes.end) - rest.len(), width: rest.len() };
        words.iter().fold(eight(rest.get(bytes, 0)), |sum, &it| sum + eight(u64::from_le_bytes(it)))
    }
}

#[inline]
fn width_of(value: u64) -> usize {
    (u64::BITS - value.leading_zeros()).div_ceil(8) as usize
}

#[inline]
fn score_width<S: Score>(word: u64) -> usize {
    width_of(S::from_word(word).to_short())
}

/// It needs no secret key: at worst all tags are equal, and a search compares every member.
#[inline]
fn tag(member: &[u8]) -> u8 {
    let mix = |hash: u64, word: u64| hash.wrapping_add(word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let len = member.len();
    let hash = match len.checked_sub(WORD) {
        // Four words, which may overlap, so that the usual lengths take one path.
        Some(last) => {
            let word = |step: usize| member[last.min(step * WORD)..].first_chunk();
            let fold = |hash, step| mix(hash, word(step).map_or(0, |&it| u64::from_le_bytes(it)));
            (4..len.div_ceil(WORD)).fold((0..4).fold(len as u64, fold), fold)
        }
        None => mix(0, member.iter().fold(1, |all, &byte| all << 8 | u64::from(byte))),
    };
    (hash >> 56) as u8
}

/// The allocation for `size` bytes that were just edited. Its steps, of an eighth at most, spare
/// most edits a reallocation, and are no coarser than an allocator's own size classes.
fn capacity_for(size: usize) -> usize {
    size.next_multiple_of(1 << (size | 8).ilog2().min(15) >> 3)
}

impl Packed {
    /// Packs keys that ascend and have distinct members, with no slack.
    pub(crate) fn build<'a, S: Score>(keys: impl Iterator<Item = Key<'a>> + Clone) -> Self {
        let (mut len, mut member_bytes, mut longest, mut widest) = (0, 0, 0, 0);
        for key in keys.clone() {
            len += 1;
            member_bytes += key.member.len();
            longest = longest.max(key.member.len());
            widest = widest.max(S::from_word(key.word).to_short());
        }
        let (score_width, len_width) = (width_of(widest), LenWidth::holding(longest));
        let mut packed = Self {
            bytes: vec![0; member_bytes + len * (score_width + len_width as usize + 1)].into(),
            len: len as u32,
            slack: 0,
            score_width: score_width as u8,
            len_width,
        };
        let mut offset = 0;
        for (rank, key) in keys.enumerate() {
            packed.write::<S>(Position { rank, offset }, key, tag(key.member));
            offset += key.member.len();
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

    /// The position of `rank`, which may be the length, counted from the nearer end.
    #[inline]
    pub(crate) fn position(&self, rank: usize) -> Position {
        let [scores, lens, _] = self.columns();
        let offset = match rank {
            0 => 0,
            _ if rank == self.len() => scores.offset,
            _ if rank <= self.len() / 2 => lens.sum(&self.bytes, 0..rank),
            _ => scores.offset - lens.sum(&self.bytes, rank..self.len()),
        };
        Position { rank, offset }
    }

    /// The positions at both ends of `ranks`.
    #[inline]
    pub(crate) fn span(&self, ranks: Range<usize>) -> Range<Position> {
        self.position(ranks.start)..self.position(ranks.end)
    }

    #[inline(always)]
    pub(crate) fn word<S: Score>(&self, rank: usize) -> u64 {
        let [scores, ..] = self.columns();
        let stored = scores.get(&self.bytes, rank);
        match scores.width {
            WORD => stored,
            _ => S::from_short(stored).to_word().unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(crate) fn key<S: Score>(&self, at: Position) -> Key<'_> {
        Key { word: self.word::<S>(at.rank), member: self.member(at) }
    }

    /// Takes the first entry off `span`.
    #[inline(always)]
    pub(crate) fn next<S: Score>(&self, span: &mut Range<Position>) -> Option<Key<'_>> {
        let at = span.start;
        if at.rank >= span.end.rank {
            return None;
        }
        let key = self.key::<S>(at);
        span.start = Position { rank: at.rank + 1, offset: at.offset + key.member.len() };
        Some(key)
    }

    /// Takes the last entry off `span`.
    #[inline(always)]
    pub(crate) fn next_back<S: Score>(&self, span: &mut Range<Position>) -> Option<Key<'_>> {
        if span.start.rank >= span.end.rank {
            return None;
        }
        let rank = span.end.rank - 1;
        span.end = Position { rank, offset: span.end.offset - self.member_len(rank) };
        Some(self.key::<S>(span.end))
    }

    pub(crate) fn keys<S: Score>(
        &self,
        ranks: Range<usize>,
    ) -> impl Iterator<Item = Key<'_>> + Clone {
        let mut span = self.span(ranks.clone());
        ranks.map(move |_| self.next::<S>(&mut span).expect("the span has these ranks"))
    }

    pub(crate) fn find(&self, member: &[u8]) -> Option<Position> {
        let [_, lens, tags] = self.columns();
        let mut at = Position::default();
        for rank in memchr::memchr_iter(tag(member), &self.bytes[tags.offset..][..self.len()]) {
            if self.member_len(rank) == member.len() {
                at = Position { rank, offset: at.offset + lens.sum(&self.bytes, at.rank..rank) };
                if same(member, &self.bytes[at.offset..][..member.len()]) {
                    return Some(at);
                }
            }
        }
        None
    }

    pub(crate) fn count_before<S: Score>(&self, boundary: Boundary<'_>) -> usize {
        let Some(word) = boundary.word() else {
            return self.break_tie::<S>(0..self.len(), boundary);
        };
        let below = self.count_below::<S>(word);
        if matches!(boundary, Boundary::Before(Key { member: [], .. })) {
            return below;
        }
        match skip_ties(below, self.len(), |rank| self.word::<S>(rank) == word) {
            end if end == below => below,
            end => self.break_tie::<S>(below..end, boundary),
        }
    }

    /// Adds a member that is not there.
    pub(crate) fn insert<S: Score>(&mut self, key: Key<'_>) {
        let (rank, len) = (self.count_before::<S>(Boundary::Before(key)), self.len());
        let [scores, lens, tags] = self.columns();
        if score_width::<S>(key.word) > scores.width
            || width_of(key.member.len() as u64) > lens.width
        {
            let keys = self.keys::<S>(0..rank).chain([key]).chain(self.keys::<S>(rank..len));
            *self = Self::build::<S>(keys);
            return;
        }
        let (at, mut end) = (self.position(rank), self.size());
        let mut shift = key.member.len() + scores.width + lens.width + tags.width;
        self.resize(end + shift);
        for column in [tags, lens, scores] {
            self.bytes.copy_within(column.at(rank)..end, column.at(rank) + shift);
            (end, shift) = (column.at(rank), shift - column.width);
        }
        self.bytes.copy_within(at.offset..end, at.offset + shift);
        self.len += 1;
        self.write::<S>(at, key, tag(key.member));
    }

    pub(crate) fn remove(&mut self, ranks: Range<usize>) {
        let Range { start, end } = self.span(ranks.clone());
        let (mut size, mut from) = (start.offset, end.offset);
        for column in self.columns() {
            self.bytes.copy_within(from..column.at(start.rank), size);
            (size, from) = (size + column.at(start.rank) - from, column.at(end.rank));
        }
        let rest = from..self.size();
        self.bytes.copy_within(rest.clone(), size);
        self.len -= ranks.len() as u32;
        self.resize(size + rest.len());
    }

    /// Gives the member at `from`, which is `key`'s, the score of `key`. Moves only what lies
    /// between its old place and its new one.
    pub(crate) fn rescore<S: Score>(&mut self, from: Position, key: Key<'_>) {
        let columns @ [scores, lens, tags] = self.columns();
        if score_width::<S>(key.word) > scores.width {
            self.remove(from.rank..from.rank + 1);
            return self.insert::<S>(key);
        }
        let (boundary, len) = (self.count_before::<S>(Boundary::Before(key)), key.member.len());
        let tag = self.bytes[tags.at(from.rank)];
        let (passed, landing, to) = if boundary > from.rank {
            let passed = from.rank + 1..boundary;
            let offset = from.offset + lens.sum(&self.bytes, passed.clone());
            self.bytes.copy_within(from.offset + len..offset + len, from.offset);
            (passed, from.rank, Position { rank: boundary - 1, offset })
        } else {
            let offset = from.offset - lens.sum(&self.bytes, boundary..from.rank);
            self.bytes.copy_within(offset..from.offset, offset + len);
            (boundary..from.rank, boundary + 1, Position { rank: boundary, offset })
        };
        for column in columns {
            self.bytes
                .copy_within(column.at(passed.start)..column.at(passed.end), column.at(landing));
        }
        self.write::<S>(to, key, tag);
    }

    #[inline]
    fn size(&self) -> usize {
        self.bytes.len() - usize::from(self.slack)
    }

    /// The scores, the members' lengths and the tags.
    #[inline(always)]
    fn columns(&self) -> [Column; 3] {
        let before = |end, width| Column { offset: end - self.len() * width, width };
        let tags = before(self.size(), 1);
        let lens = before(tags.offset, self.len_width as usize);
        [before(lens.offset, self.score_width.into()), lens, tags]
    }

    #[inline(always)]
    fn member_len(&self, rank: usize) -> usize {
        match self.columns() {
            [_, lens @ Column { width: 1, .. }, _] => self.bytes[lens.offset + rank].into(),
            [_, lens, _] => lens.get(&self.bytes, rank) as usize,
        }
    }

    #[inline(always)]
    fn member(&self, at: Position) -> &[u8] {
        &self.bytes[at.offset..][..self.member_len(at.rank)]
    }

    #[inline]
    fn count_below<S: Score>(&self, word: u64) -> usize {
        let [scores, ..] = self.columns();
        let short = S::from_word(word).to_short();
        // A word just above a score's, as an exclusive bound has, may not be that of any score.
        let is_short = width_of(short) < WORD && S::from_short(short).to_word() == Ok(word);
        // With this many tags behind them, all scores can be read as whole words.
        if self.len() >= WORD && (is_short || scores.width == WORD) {
            let bytes = &self.bytes[scores.offset..];
            let wide = |at: usize| {
                u64::from_le_bytes(*bytes[at..at + WORD].as_array().expect("eight bytes"))
            };
            if scores.width == WORD {
                return search_wide::<128>(self.len(), |rank| wide(rank * WORD) < word);
            }
            let (mask, bound) = (!(u64::MAX << (8 * scores.width)), S::short_order(short));
            return search_wide::<128>(self.len(), |rank| {
                S::short_order(wide(rank * scores.width) & mask) < bound
            });
        }
        search_binary(self.len(), |rank| self.word::<S>(rank) < word)
    }

    /// The rank of `boundary`, which lies within `tied`, where members decide.
    fn break_tie<S: Score>(&self, tied: Range<usize>, boundary: Boundary<'_>) -> usize {
        let [_, lens, _] = self.columns();
        let (mut low, mut end) = (self.position(tied.start), tied.end);
        while low.rank < end {
            let rank = low.rank.midpoint(end);
            let offset = low.offset + lens.sum(&self.bytes, low.rank..rank);
            let key = self.key::<S>(Position { rank, offset });
            if boundary.is_after(key) {
                low = Position { rank: rank + 1, offset: offset + key.member.len() };
            } else {
                end = rank;
            }
        }
        end
    }

    #[inline]
    fn resize(&mut self, size: usize) {
        let capacity = capacity_for(size);
        if !(size..=capacity).contains(&self.bytes.len()) {
            let mut bytes = core::mem::take(&mut self.bytes).into_vec();
            bytes.reserve_exact(capacity.saturating_sub(bytes.len()));
            bytes.resize(capacity, 0);
            self.bytes = bytes.into();
        }
        self.slack = (self.bytes.len() - size) as u16;
    }

    #[inline(always)]
    fn write<S: Score>(&mut self, at: Position, Key { word, member }: Key<'_>, tag: u8) {
        let [scores, lens, tags] = self.columns();
        let stored = if scores.width == WORD { word } else { S::from_word(word).to_short() };
        short::copy(&mut self.bytes[at.offset..][..member.len()], member);
        scores.set(&mut self.bytes, at.rank, stored);
        lens.set(&mut self.bytes, at.rank, member.len() as u64);
        self.bytes[tags.at(at.rank)] = tag;
    }

    pub(crate) fn check<S: Score>(&self) -> Result<(), &'static str> {
        let [scores, lens, _] = self.columns();
        let member_bytes = lens.sum(&self.bytes, 0..self.len());
        ensure(member_bytes == scores.offset, "the members do not fill their column")?;
        ensure(self.bytes.len() <= capacity_for(self.size()), "there is too much slack")?;
        let ranks = self.keys::<S>(0..self.len()).map(|key| Some(self.find(key.member)?.rank));
        ensure(ranks.eq((0..self.len()).map(Some)), "a member is there twice, or its tag is wrong")
    }
}
