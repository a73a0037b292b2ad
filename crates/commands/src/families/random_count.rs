//! The count of HRANDFIELD, SRANDMEMBER and ZRANDMEMBER, whose sign says whether picks may repeat.

use std::iter::Peekable;

use super::prelude::*;
use crate::args::saturating_usize;

#[derive(Clone, Copy)]
pub(super) struct RandomCount {
    pub(super) count: usize,
    pub(super) may_repeat: bool,
}

impl RandomCount {
    pub(super) fn parse(args: &mut Args<'_>) -> Result<Self> {
        let count = args.int_in(-i64::MAX..=i64::MAX)?;
        Ok(Self { count: saturating_usize(count.abs()), may_repeat: count < 0 })
    }

    /// The count, and whether the last word is `flag`, which makes each pick a pair.
    pub(super) fn parse_with(args: &mut Args<'_>, flag: &str) -> Result<(Self, bool)> {
        let (picks, paired) = (Self::parse(args)?, args.eat(flag));
        args.finish()?;
        if paired && picks.count as u64 > i64::MAX as u64 / 2 {
            return Err("ERR value is out of range".into());
        }
        Ok((picks, paired))
    }

    /// How many to take of `choices`, which is either empty or endless.
    pub(super) fn repeating_len(
        self,
        out: &Reply,
        choices: &mut Peekable<impl Iterator>,
    ) -> Result<usize> {
        let count = if choices.peek().is_some() { self.count } else { 0 };
        out.check_count(count).map(|()| count)
    }

    /// Replies with `count` of `choices`, which is either empty or endless.
    pub(super) fn write_repeating<T>(
        self,
        out: &mut Reply,
        choices: impl Iterator<Item = T>,
        header: fn(&mut Reply, usize),
        write: impl Fn(&mut Reply, T),
    ) -> Result {
        let mut choices = choices.peekable();
        let count = self.repeating_len(out, &mut choices)?;
        header(out, count);
        for choice in choices.take(count) {
            write(out, choice);
            if out.overflowed() {
                break;
            }
        }
        Ok(())
    }
}
