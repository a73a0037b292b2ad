//! Union, intersection and difference.

use kv::zset::{Aggregate, Operation};

use super::write_entries;
use crate::args::saturating_usize;
use crate::families::prelude::*;

const AGGREGATES: &[(&str, Aggregate)] = &[
    ("SUM", Aggregate::Sum),
    ("MIN", Aggregate::Min),
    ("MAX", Aggregate::Max),
    ("COUNT", Aggregate::Count),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum SetOperation {
    Union,
    Intersection,
    Difference,
}

/// What is done with the result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal<'a> {
    List,
    Store(&'a [u8]),
    Count,
}

#[derive(Default)]
struct Options {
    weights: Vec<f64>,
    aggregate: Aggregate,
    with_scores: bool,
    /// 0 is no limit.
    limit: usize,
}

impl Options {
    fn parse(
        args: &mut Args<'_>,
        key_count: usize,
        set_operation: SetOperation,
        goal: Goal<'_>,
    ) -> Result<Self> {
        let mut options = Self::default();
        let has_arithmetic = set_operation != SetOperation::Difference && goal != Goal::Count;
        while let Some(keyword) = args.keyword() {
            match keyword.upper() {
                b"WEIGHTS" if has_arithmetic && args.len() >= key_count => {
                    let weight = |_| args.float_or("ERR weight value is not a float");
                    options.weights = (0..key_count).map(weight).collect::<Result<_>>()?;
                }
                b"AGGREGATE" if has_arithmetic => options.aggregate = args.one_of(AGGREGATES)?,
                b"WITHSCORES" if goal == Goal::List => options.with_scores = true,
                b"LIMIT" if goal == Goal::Count && !args.is_empty() => {
                    options.limit = args.count_or(0, "ERR LIMIT can't be negative")?;
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(options)
    }
}

fn combine(
    cx: &mut Context<'_>,
    goal: Goal<'_>,
    args: &mut Args<'_>,
    set_operation: SetOperation,
) -> Result {
    let key_count = saturating_usize(args.int()?);
    if key_count == 0 {
        return Err(
            format!("ERR at least 1 input key is needed for '{}' command", cx.name()).into()
        );
    }
    let keys = args.take(key_count)?;
    let options = Options::parse(args, key_count, set_operation, goal).or_else(|error| {
        // Redis reports a key of the wrong type before a bad option.
        cx.ks.zset_intersection_len(keys, 0)?;
        Err(error)
    })?;
    let (weights, aggregate) = (&options.weights[..], options.aggregate);
    let operation = match set_operation {
        SetOperation::Union => Operation::Union { weights, aggregate },
        SetOperation::Intersection => Operation::Intersection { weights, aggregate },
        SetOperation::Difference => Operation::Difference,
    };
    match goal {
        Goal::List => {
            let set = cx.ks.zset_combine(operation, keys)?;
            write_entries(cx.out, set.len(), set.iter(), options.with_scores);
        }
        Goal::Store(destination) => cx.out.int(cx.ks.zset(destination).combine(operation, keys)?),
        Goal::Count => {
            let limit = if options.limit == 0 { usize::MAX } else { options.limit };
            cx.out.int(cx.ks.zset_intersection_len(keys, limit)?);
        }
    }
    Ok(())
}

pub(super) fn zunion(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::List, args, SetOperation::Union)
}

pub(super) fn zunionstore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::Store(args.bytes()?), args, SetOperation::Union)
}

pub(super) fn zinter(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::List, args, SetOperation::Intersection)
}

pub(super) fn zinterstore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::Store(args.bytes()?), args, SetOperation::Intersection)
}

pub(super) fn zdiff(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::List, args, SetOperation::Difference)
}

pub(super) fn zdiffstore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::Store(args.bytes()?), args, SetOperation::Difference)
}

pub(super) fn zintercard(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    combine(cx, Goal::Count, args, SetOperation::Intersection)
}
