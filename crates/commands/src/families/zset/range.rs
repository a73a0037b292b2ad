//! Commands on ranges by rank, score and member.

use std::ops::Bound;

use kv::number::parse_score_bound;
use kv::zset::{self, Iter, SortedSet};

use super::write_entries;
use crate::args::{index_range, saturating_usize};
use crate::families::prelude::*;

type Selected<'s> = std::result::Result<Iter<'s>, zset::Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum By {
    Rank,
    Score,
    Member,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Ascending,
    Descending,
}

/// The two ends of a range.
#[derive(Clone, Copy)]
enum Span<'a> {
    /// Inclusive; a negative one counts from the end.
    Ranks(i64, i64),
    Scores(Bound<f64>, Bound<f64>),
    Members(Bound<&'a [u8]>, Bound<&'a [u8]>),
    /// A lexical range that starts at `+` or ends at `-`.
    Nothing,
}

impl<'a> Span<'a> {
    fn parse(by: By, ends: [&'a [u8]; 2]) -> Result<Self> {
        Ok(match by {
            By::Rank => {
                let mut ends = Args::new(&ends);
                Self::Ranks(ends.int()?, ends.int()?)
            }
            By::Score => Self::Scores(score_bound(ends[0])?, score_bound(ends[1])?),
            By::Member => match (member_bound(ends[0])?, member_bound(ends[1])?) {
                _ if ends[0][0] == b'+' || ends[1][0] == b'-' => Self::Nothing,
                (start, end) => Self::Members(start, end),
            },
        })
    }

    fn select(self, set: &SortedSet) -> Selected<'_> {
        Ok(match self {
            Self::Ranks(start, stop) => set.range(index_range(start, stop, set.len())),
            Self::Scores(start, end) => set.range_by_score((start, end))?,
            Self::Members(start, end) => set.range_by_member((start, end)),
            Self::Nothing => set.range(..0),
        })
    }
}

fn score_bound(text: &[u8]) -> Result<Bound<f64>> {
    let bound = match text {
        [b'(', number @ ..] => parse_score_bound(number).map(Bound::Excluded),
        number => parse_score_bound(number).map(Bound::Included),
    };
    bound.ok_or(Error::new("ERR min or max is not a float"))
}

fn member_bound(text: &[u8]) -> Result<Bound<&[u8]>> {
    match text {
        [b'[', member @ ..] => Ok(Bound::Included(member)),
        [b'(', member @ ..] => Ok(Bound::Excluded(member)),
        [b'-' | b'+'] | [b'-' | b'+', 0, ..] => Ok(Bound::Unbounded),
        _ => Err("ERR min or max not valid string range item".into()),
    }
}

/// A range with the options of `ZRANGE`.
struct Query<'a> {
    span: Span<'a>,
    direction: Direction,
    /// How many members to skip, and how many to take then.
    limit: (usize, usize),
    with_scores: bool,
}

/// Which options a command takes. The name of one such as `ZREVRANGEBYSCORE` fixes the order.
#[derive(Clone, Copy)]
enum Form {
    Open,
    Store,
    Fixed(By, Direction),
}

impl<'a> Query<'a> {
    fn parse(args: &mut Args<'a>, form: Form) -> Result<Self> {
        let mut ends = args.array()?;
        let (mut by, mut direction) = match form {
            Form::Open | Form::Store => (None, None),
            Form::Fixed(by, direction) => (Some(by), Some(direction)),
        };
        let (mut offset, mut count, mut with_scores) = (0, -1, false);
        while let Some(keyword) = args.keyword() {
            match keyword.upper() {
                b"WITHSCORES" if !matches!(form, Form::Store) => with_scores = true,
                b"LIMIT" if args.len() >= 2 => (offset, count) = (args.int()?, args.int()?),
                b"REV" if direction.is_none() => direction = Some(Direction::Descending),
                b"BYSCORE" if by.is_none() => by = Some(By::Score),
                b"BYLEX" if by.is_none() => by = Some(By::Member),
                _ => return Err(Error::SYNTAX),
            }
        }
        let (by, direction) = (by.unwrap_or(By::Rank), direction.unwrap_or(Direction::Ascending));
        if by == By::Rank && count != -1 {
            return Err("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX".into());
        }
        if by == By::Member && with_scores {
            return Err(
                "ERR syntax error, WITHSCORES not supported in combination with BYLEX".into()
            );
        }
        if direction == Direction::Descending {
            ends.reverse();
        }
        let span = match (Span::parse(by, ends)?, direction) {
            // Index `i` from the highest is `-1 - i` from the lowest.
            (Span::Ranks(start, stop), Direction::Descending) => Span::Ranks(!start, !stop),
            (span, _) => span,
        };
        let all_if_negative = |n: i64| if n < 0 { usize::MAX } else { saturating_usize(n) };
        let skipped = if by == By::Rank { 0 } else { all_if_negative(offset) };
        Ok(Self { span, direction, limit: (skipped, all_if_negative(count)), with_scores })
    }

    /// The members asked for, in ascending order whatever the direction.
    fn select<'s>(&self, set: &'s SortedSet) -> Selected<'s> {
        let ranks = self.span.select(set)?.ranks();
        let skipped = self.limit.0.min(ranks.len());
        let len = self.limit.1.min(ranks.len() - skipped);
        let start = match self.direction {
            Direction::Ascending => ranks.start + skipped,
            Direction::Descending => ranks.end - skipped - len,
        };
        Ok(set.range(start..start + len))
    }
}

fn list(cx: &mut Context<'_>, args: &mut Args<'_>, form: Form) -> Result {
    let (key, query) = (args.bytes()?, Query::parse(args, form)?);
    let entries = query.select(cx.ks.zset(key).read_or_empty()?)?;
    let len = entries.len();
    match query.direction {
        Direction::Ascending => write_entries(cx.out, len, entries, query.with_scores),
        Direction::Descending => write_entries(cx.out, len, entries.rev(), query.with_scores),
    }
    Ok(())
}

fn count(cx: &mut Context<'_>, args: &mut Args<'_>, by: By) -> Result {
    let (key, span) = (args.bytes()?, Span::parse(by, args.array()?)?);
    cx.out.int(span.select(cx.ks.zset(key).read_or_empty()?)?.len());
    Ok(())
}

fn remove(cx: &mut Context<'_>, args: &mut Args<'_>, by: By) -> Result {
    let (key, span) = (args.bytes()?, Span::parse(by, args.array()?)?);
    cx.out.int(cx.ks.zset(key).remove_selected(|set| span.select(set))?);
    Ok(())
}

pub(super) fn zrangestore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let ([destination, source], query) = (args.array()?, Query::parse(args, Form::Store)?);
    cx.out.int(cx.ks.zset(destination).store_selected(source, |set| query.select(set))?);
    Ok(())
}

pub(super) fn zrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Open)
}

pub(super) fn zrevrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Fixed(By::Rank, Direction::Descending))
}

pub(super) fn zrangebyscore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Fixed(By::Score, Direction::Ascending))
}

pub(super) fn zrevrangebyscore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Fixed(By::Score, Direction::Descending))
}

pub(super) fn zrangebylex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Fixed(By::Member, Direction::Ascending))
}

pub(super) fn zrevrangebylex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    list(cx, args, Form::Fixed(By::Member, Direction::Descending))
}

pub(super) fn zcount(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    count(cx, args, By::Score)
}

pub(super) fn zlexcount(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    count(cx, args, By::Member)
}

pub(super) fn zremrangebyrank(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    remove(cx, args, By::Rank)
}

pub(super) fn zremrangebyscore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    remove(cx, args, By::Score)
}

pub(super) fn zremrangebylex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    remove(cx, args, By::Member)
}
