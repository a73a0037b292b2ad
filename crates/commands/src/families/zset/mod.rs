//! Sorted sets.

mod combine;
mod member;
mod pop;
mod range;

use kv::zset;

use super::prelude::*;
use crate::args::saturating_usize;

const COUNTED: &[Keys] = &[Keys::counted(1)];
const DESTINATION_THEN_COUNTED: &[Keys] = &[Keys::range(1, 1), Keys::counted(2)];

pub(super) static FAMILY: Family = Family {
    group: "sorted-set",
    commands: &[
        Command::write("bzmpop", -5, pop::bzmpop).blocking().keys(&[Keys::counted(2)]).doc("timeout numkeys key [key ...] <MIN | MAX> [COUNT count]", "Pops from the first sorted set that has members, waiting until one does."),
        Command::write("bzpopmax", -3, pop::bzpopmax).blocking().fast().keys(Keys::ALL_BUT_LAST).doc("key [key ...] timeout", "Pops the highest member of the first sorted set that has any, waiting until one does."),
        Command::write("bzpopmin", -3, pop::bzpopmin).blocking().fast().keys(Keys::ALL_BUT_LAST).doc("key [key ...] timeout", "Pops the lowest member of the first sorted set that has any, waiting until one does."),
        Command::write("zadd", -4, member::zadd).fast().grows().doc("key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", "Adds members or sets their scores."),
        Command::read("zcard", 2, member::zcard).fast().doc("key", "Counts the members."),
        Command::read("zcount", 4, range::zcount).fast().doc("key min max", "Counts the members in a range of scores."),
        Command::read("zdiff", -3, combine::zdiff).keys(COUNTED).doc("numkeys key [key ...] [WITHSCORES]", "Lists the members of the first key that no other has."),
        Command::write("zdiffstore", -4, combine::zdiffstore).grows().keys(DESTINATION_THEN_COUNTED).doc("destination numkeys key [key ...]", "Stores the members of the first key that no other has."),
        Command::write("zincrby", 4, member::zincrby).fast().grows().doc("key increment member", "Adds to a member's score."),
        Command::read("zinter", -3, combine::zinter).keys(COUNTED).doc("numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>] [WITHSCORES]", "Lists the members that all the keys have."),
        Command::read("zintercard", -3, combine::zintercard).keys(COUNTED).doc("numkeys key [key ...] [LIMIT limit]", "Counts the members that all the keys have."),
        Command::write("zinterstore", -4, combine::zinterstore).grows().keys(DESTINATION_THEN_COUNTED).doc("destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]", "Stores the members that all the keys have."),
        Command::read("zlexcount", 4, range::zlexcount).fast().doc("key min max", "Counts the members in a lexical range."),
        Command::write("zmpop", -4, pop::zmpop).keys(COUNTED).doc("numkeys key [key ...] <MIN | MAX> [COUNT count]", "Pops from the first sorted set that has members."),
        Command::read("zmscore", -3, member::zmscore).fast().doc("key member [member ...]", "Gives the scores of several members."),
        Command::write("zpopmax", -2, pop::zpopmax).fast().doc("key [count]", "Pops the highest members."),
        Command::write("zpopmin", -2, pop::zpopmin).fast().doc("key [count]", "Pops the lowest members."),
        Command::read("zrandmember", -2, member::zrandmember).doc("key [count [WITHSCORES]]", "Picks members at random, with repeats if the count is negative."),
        Command::read("zrange", -4, range::zrange).doc("key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]", "Lists a range by rank, score or member."),
        Command::read("zrangebylex", -4, range::zrangebylex).doc("key min max [LIMIT offset count]", "Lists a lexical range, lowest first."),
        Command::read("zrangebyscore", -4, range::zrangebyscore).doc("key min max [WITHSCORES] [LIMIT offset count]", "Lists a range of scores, lowest first."),
        Command::write("zrangestore", -5, range::zrangestore).grows().keys(Keys::FIRST_TWO).doc("destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]", "Stores a range by rank, score or member."),
        Command::read("zrank", -3, member::zrank).fast().doc("key member [WITHSCORE]", "Counts the members below one."),
        Command::write("zrem", -3, member::zrem).fast().doc("key member [member ...]", "Removes members."),
        Command::write("zremrangebylex", 4, range::zremrangebylex).doc("key min max", "Removes a lexical range."),
        Command::write("zremrangebyrank", 4, range::zremrangebyrank).doc("key start stop", "Removes a range of ranks."),
        Command::write("zremrangebyscore", 4, range::zremrangebyscore).doc("key min max", "Removes a range of scores."),
        Command::read("zrevrange", -4, range::zrevrange).doc("key start stop [WITHSCORES]", "Lists a range of ranks, counted from the highest."),
        Command::read("zrevrangebylex", -4, range::zrevrangebylex).doc("key max min [LIMIT offset count]", "Lists a lexical range, highest first."),
        Command::read("zrevrangebyscore", -4, range::zrevrangebyscore).doc("key max min [WITHSCORES] [LIMIT offset count]", "Lists a range of scores, highest first."),
        Command::read("zrevrank", -3, member::zrevrank).fast().doc("key member [WITHSCORE]", "Counts the members above one."),
        Command::read("zscan", -3, member::zscan).doc("key cursor [MATCH pattern] [COUNT count]", "Lists members and scores, a few at a time."),
        Command::read("zscore", 3, member::zscore).fast().doc("key member", "Gives a member's score."),
        Command::read("zunion", -3, combine::zunion).keys(COUNTED).doc("numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>] [WITHSCORES]", "Lists the members that any of the keys has."),
        Command::write("zunionstore", -4, combine::zunionstore).grows().keys(DESTINATION_THEN_COUNTED).doc("destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]", "Stores the members that any of the keys has."),
    ],
    settings: &[
        Setting::keyspace(
            "zset-max-listpack-entries",
            |config| config.sorted_set.max_packed_len() as i64,
            |config, len| config.sorted_set = config.sorted_set.with_max_packed_len(saturating_usize(len)),
        )
        .alias("zset-max-ziplist-entries"),
        Setting::keyspace(
            "zset-max-listpack-value",
            |config| config.sorted_set.max_packed_member_bytes() as i64,
            |config, bytes| config.sorted_set = config.sorted_set.with_max_packed_member_bytes(saturating_usize(bytes)),
        )
        .alias("zset-max-ziplist-value")
        .bytes(),
    ],
};

impl From<zset::Error> for Error {
    fn from(error: zset::Error) -> Self {
        match error {
            // No argument parses as NaN, so it can only have been computed.
            zset::Error::NotANumber => Self::new("ERR resulting score is not a number (NaN)"),
            other => format!("ERR {other}").into(),
        }
    }
}

/// Writes the first `len` entries as an array of members or, `with_scores`, of pairs.
fn write_entries<'a>(
    out: &mut Reply,
    len: usize,
    entries: impl Iterator<Item = (&'a [u8], f64)>,
    with_scores: bool,
) {
    if with_scores {
        out.pairs(len)
    } else {
        out.array(len)
    }
    for (member, score) in entries.take(len) {
        if with_scores {
            out.pair();
            write_entry(out, member, score);
        } else {
            out.bulk(member);
        }
        if out.overflowed() {
            break;
        }
    }
}

#[inline]
fn write_entry(out: &mut Reply, member: &[u8], score: f64) {
    out.bulk(member);
    out.double(score);
}
