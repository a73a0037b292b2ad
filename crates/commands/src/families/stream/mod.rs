//! Streams and their consumer groups.

mod groups;
mod info;
mod log;
mod pending;
mod read;
mod read_reply;
mod syntax;

use kv::stream_log;

use super::prelude::*;

pub(super) static FAMILY: Family =
    Family { group: "stream", commands: COMMANDS, settings: SETTINGS };

const COMMANDS: &[Command] = &[
    Command::write("xadd", -5, log::xadd).fast().grows().doc(
        "key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO producer | IDMP producer token] \
         [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]] <* | id> field value [field value ...]",
        "Appends an entry, and trims the stream if asked to.",
    ),
    Command::read("xlen", 2, read::xlen).fast().doc("key", "Counts the entries."),
    Command::read("xrange", -4, read::xrange)
        .doc("key start end [COUNT count]", "Returns the entries in a range of IDs."),
    Command::read("xrevrange", -4, read::xrevrange)
        .doc("key end start [COUNT count]", "Returns the entries in a range of IDs, newest first."),
    Command::read("xread", -4, read::xread).blocking().keys(&[Keys::Streams { from: 1 }]).doc(
        "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
        "Returns the entries after an ID in each stream, or waits for some.",
    ),
    Command::write("xdel", -3, log::xdel).fast().doc("key id [id ...]", "Deletes entries."),
    Command::write("xdelex", -5, log::xdelex).fast().doc(
        "key [KEEPREF | DELREF | ACKED] IDS numids id [id ...]",
        "Deletes entries, with a policy for groups that have not finished with them.",
    ),
    Command::write("xtrim", -4, log::xtrim).doc(
        "key <MAXLEN | MINID> [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
        "Removes the oldest entries.",
    ),
    Command::write("xsetid", -3, log::xsetid).fast().grows().doc(
        "key last-id [ENTRIESADDED count] [MAXDELETEDID id]",
        "Sets the last ID, and the counters from which lag is computed.",
    ),
    Command::write("xcfgset", -2, log::xcfgset).fast().doc(
        "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
        "Sets how long and how many idempotency tokens are remembered.",
    ),
    Command::write("xidmprecord", 5, log::xidmprecord)
        .fast()
        .grows()
        .doc("key producer token id", "Remembers an idempotency token for an existing entry."),
    Command::container("xgroup", XGROUP).doc("subcommand", "Manages groups and consumers."),
    Command::write("xreadgroup", -7, read::xreadgroup)
        .blocking()
        .keys(&[Keys::Streams { from: 4 }])
        .doc(
            "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle] [NOACK] \
             STREAMS key [key ...] id [id ...]",
            "Delivers new entries to a consumer or waits for some, or returns those that it holds.",
        ),
    Command::write("xack", -4, pending::xack)
        .fast()
        .doc("key group id [id ...]", "Acknowledges pending entries."),
    Command::write("xackdel", -6, pending::xackdel).fast().doc(
        "key group [KEEPREF | DELREF | ACKED] IDS numids id [id ...]",
        "Acknowledges pending entries and deletes them.",
    ),
    Command::write("xnack", -7, pending::xnack).fast().doc(
        "key group <SILENT | FAIL | FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]",
        "Hands pending entries back, for any consumer to claim at once.",
    ),
    Command::read("xpending", -3, pending::xpending).doc(
        "key group [[IDLE min-idle] start end count [consumer]]",
        "Sums up or lists a group's pending entries.",
    ),
    Command::write("xclaim", -6, pending::xclaim).fast().doc(
        "key group consumer min-idle id [id ...] [IDLE milliseconds] [TIME unix-milliseconds] \
         [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
        "Gives pending entries to another consumer.",
    ),
    Command::write("xautoclaim", -6, pending::xautoclaim).fast().doc(
        "key group consumer min-idle start [COUNT count] [JUSTID]",
        "Scans for idle pending entries and gives them to a consumer.",
    ),
    Command::container("xinfo", XINFO).doc("subcommand", "Describes streams and their groups."),
];

const XGROUP: &[Command] = &[
    Command::write("create", -5, groups::create)
        .grows()
        .keys(Keys::SECOND)
        .doc("key group <id | $> [MKSTREAM] [ENTRIESREAD count]", "Adds a consumer group."),
    Command::write("setid", -5, groups::setid)
        .keys(Keys::SECOND)
        .doc("key group <id | $> [ENTRIESREAD count]", "Moves a group to just after an ID."),
    Command::write("destroy", 4, groups::destroy)
        .keys(Keys::SECOND)
        .doc("key group", "Removes a group with its consumers and pending entries."),
    Command::write("createconsumer", 5, groups::createconsumer)
        .grows()
        .keys(Keys::SECOND)
        .doc("key group consumer", "Adds a consumer to a group."),
    Command::write("delconsumer", 5, groups::delconsumer)
        .keys(Keys::SECOND)
        .doc("key group consumer", "Removes a consumer with its pending entries."),
    Command::HELP,
];

const XINFO: &[Command] = &[
    Command::read("stream", -3, info::stream)
        .keys(Keys::SECOND)
        .doc("key [FULL [COUNT count]]", "Describes a stream."),
    Command::read("groups", 3, info::groups)
        .keys(Keys::SECOND)
        .doc("key", "Describes a stream's consumer groups."),
    Command::read("consumers", 4, info::consumers)
        .keys(Keys::SECOND)
        .doc("key group", "Describes a group's consumers."),
    Command::HELP,
];

const MAX_BLOCK_LIMIT: i64 = u32::MAX as i64 - 1;

const SETTINGS: &[Setting] = &[
    Setting::keyspace(
        "stream-node-max-entries",
        |config| config.stream.max_block_entries().unwrap_or(0) as i64,
        |config, entries| config.stream = config.stream.with_max_block_entries(entries as usize),
    )
    .range(0..=MAX_BLOCK_LIMIT),
    Setting::keyspace(
        "stream-node-max-bytes",
        |config| config.stream.max_block_bytes().unwrap_or(0) as i64,
        |config, bytes| config.stream = config.stream.with_max_block_bytes(bytes as usize),
    )
    .range(0..=MAX_BLOCK_LIMIT)
    .bytes(),
    Setting::keyspace(
        "stream-idmp-duration",
        |config| config.token_window.seconds() as i64,
        |kv::Config { token_window: window, .. }, seconds| {
            *window = window.with_seconds(seconds as u64).unwrap_or(*window);
        },
    )
    .range(1..=86_400),
    Setting::keyspace(
        "stream-idmp-maxsize",
        |config| config.token_window.tokens() as i64,
        |kv::Config { token_window: window, .. }, tokens| {
            *window = window.with_tokens(tokens as u64).unwrap_or(*window);
        },
    )
    .range(1..=10_000),
];

impl From<stream_log::Error> for Error {
    fn from(error: stream_log::Error) -> Self {
        use stream_log::Error::*;
        Self::new(match error {
            MalformedId => "ERR Invalid stream ID specified as stream command argument",
            ZeroId => "ERR The ID specified in XADD must be greater than 0-0",
            IdTooSmall => {
                "ERR The ID specified in XADD is equal or smaller than the target stream top item"
            }
            IdsExhausted => {
                "ERR The stream has exhausted the last possible ID, unable to add more items"
            }
            NoSuchEntry => "ERR No such message in stream",
            GroupExists => "BUSYGROUP Consumer Group name already exists",
            LastIdBelowEntry => {
                "ERR The ID specified in XSETID is smaller than the target stream top item"
            }
            LastIdBelowDeleted => {
                "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"
            }
            EntriesAddedBelowLen => {
                "ERR The entries_added specified in XSETID is smaller than the target stream length"
            }
            TokenInUse => "ERR IID already exists for this producer with a different stream ID",
            WindowDuration => "ERR IDMP-DURATION must be between 1 and 86400 seconds",
            WindowSize => "ERR IDMP-MAXSIZE must be between 1 and 10000 entries",
            other => return format!("ERR {other}").into(),
        })
    }
}
