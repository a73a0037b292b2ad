//! Lists.

mod ends;
mod middle;

use kv::list::{ChunkSize, End, Error as ListError};

use super::prelude::*;

pub(super) static FAMILY: Family = Family {
    group: "list",
    commands: &[
        Command::write("lpush", -3, |cx, args| ends::push(cx, args, End::Front))
            .fast()
            .grows()
            .doc("key item [item ...]", "Adds items at the front of a list, one after another."),
        Command::write("rpush", -3, |cx, args| ends::push(cx, args, End::Back))
            .fast()
            .grows()
            .doc("key item [item ...]", "Adds items at the back of a list."),
        Command::write("lpushx", -3, |cx, args| ends::push_existing(cx, args, End::Front))
            .fast()
            .grows()
            .doc("key item [item ...]", "As LPUSH, but only if the list exists."),
        Command::write("rpushx", -3, |cx, args| ends::push_existing(cx, args, End::Back))
            .fast()
            .grows()
            .doc("key item [item ...]", "As RPUSH, but only if the list exists."),
        Command::write("lpop", -2, |cx, args| ends::pop(cx, args, End::Front))
            .fast()
            .doc("key [count]", "Takes items from the front of a list."),
        Command::write("rpop", -2, |cx, args| ends::pop(cx, args, End::Back))
            .fast()
            .doc("key [count]", "Takes items from the back of a list."),
        Command::write("lmpop", -4, ends::lmpop).keys(&[Keys::counted(1)]).doc(
            "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
            "Takes items from the first of several lists that has any.",
        ),
        Command::write("lmove", 5, ends::lmove).grows().keys(Keys::FIRST_TWO).doc(
            "source destination <LEFT | RIGHT> <LEFT | RIGHT>",
            "Moves an item from an end of one list to an end of another, or of the same.",
        ),
        Command::write("rpoplpush", 3, ends::rpoplpush)
            .grows()
            .keys(Keys::FIRST_TWO)
            .doc("source destination", "The same as LMOVE with RIGHT LEFT."),
        Command::write("blpop", -3, |cx, args| ends::blocking_pop(cx, args, End::Front))
            .blocking()
            .keys(Keys::ALL_BUT_LAST)
            .doc("key [key ...] timeout", "Waits for one of the lists, and takes its first item."),
        Command::write("brpop", -3, |cx, args| ends::blocking_pop(cx, args, End::Back))
            .blocking()
            .keys(Keys::ALL_BUT_LAST)
            .doc("key [key ...] timeout", "Waits for one of the lists, and takes its last item."),
        Command::write("blmpop", -5, ends::blmpop).blocking().keys(&[Keys::counted(2)]).doc(
            "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
            "As LMPOP, but waits for an item.",
        ),
        Command::write("blmove", 6, ends::blmove).grows().blocking().keys(Keys::FIRST_TWO).doc(
            "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
            "As LMOVE, but waits for an item.",
        ),
        Command::write("brpoplpush", 4, ends::brpoplpush)
            .grows()
            .blocking()
            .keys(Keys::FIRST_TWO)
            .doc("source destination timeout", "The same as BLMOVE with RIGHT LEFT."),
        Command::read("llen", 2, middle::llen).fast().doc("key", "Counts the items of a list."),
        Command::read("lindex", 3, middle::lindex)
            .cheap()
            .doc("key index", "Reads the item at an index; -1 is the last."),
        Command::read("lrange", 4, middle::lrange)
            .doc("key start stop", "Reads the items from one index to another, inclusive."),
        Command::read("lpos", -3, middle::lpos).doc(
            "key item [RANK rank] [COUNT count] [MAXLEN length]",
            "Finds the indexes at which a list has an item.",
        ),
        Command::write("lset", 4, middle::lset)
            .grows()
            .doc("key index item", "Replaces the item at an index."),
        Command::write("linsert", 5, middle::linsert).grows().doc(
            "key <BEFORE | AFTER> pivot item",
            "Adds an item beside the first that equals pivot.",
        ),
        Command::write("lrem", 4, middle::lrem).doc(
            "key count item",
            "Removes copies of an item: from the back if count is negative, and all if it is 0.",
        ),
        Command::write("ltrim", 4, middle::ltrim)
            .doc("key start stop", "Keeps only the items from one index to another, inclusive."),
    ],
    settings: &[
        Setting::keyspace(
            "list-max-listpack-size",
            |config| fill(config.list.chunk_size()),
            |config, fill| config.list = config.list.with_chunk_size(chunk_size(fill)),
        )
        .alias("list-max-ziplist-size")
        .range(i32::MIN as i64..=i32::MAX as i64),
        Setting::keyspace(
            "list-compress-depth",
            |config| config.list.compress_depth().into(),
            |config, depth| {
                config.list = config.list.with_compress_depth(depth.try_into().unwrap_or(u16::MAX));
            },
        )
        .range(0..=i32::MAX as i64),
    ],
};

/// Redis's setting is a count of items, or -1 to -5 for 4 KiB to 64 KiB. Its default, -2, is ours.
fn chunk_size(fill: i64) -> ChunkSize {
    match usize::try_from(fill) {
        Ok(count) => ChunkSize::Items(count),
        Err(_) if fill == -2 => ChunkSize::Auto,
        Err(_) => ChunkSize::Bytes(2048 << fill.unsigned_abs().min(5)),
    }
}

fn fill(size: ChunkSize) -> i64 {
    match size {
        ChunkSize::Items(count) => count as i64,
        ChunkSize::Bytes(bytes) => -i64::from(bytes.next_power_of_two().ilog2().max(12) - 11),
        _ => fill(ChunkSize::Bytes(8192)),
    }
}

impl From<ListError> for Error {
    fn from(error: ListError) -> Self {
        match error {
            ListError::IndexOutOfRange { .. } => "ERR index out of range".into(),
            ListError::ItemTooLong { .. } => Self::STRING_TOO_LONG,
            other => format!("ERR {other}").into(),
        }
    }
}
