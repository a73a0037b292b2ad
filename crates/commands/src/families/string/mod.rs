//! Strings and counters.

mod counter;
mod get;
mod options;
mod set;

pub(super) use get::write_string;

use super::prelude::*;

const PAIRS: &[Keys] = &[Keys::Range { first: 1, last: -1, step: 2 }];

pub(super) static FAMILY: Family = Family {
    group: "string",
    commands: &[
        Command::read("get", 2, get::get).fast().doc("key", "Returns a string."),
        Command::read("mget", -2, get::mget)
            .fast()
            .keys(Keys::ALL)
            .doc("key [key ...]", "Returns several strings, with null for any other key."),
        Command::read("getrange", 4, get::getrange)
            .doc("key start end", "Returns the bytes between two offsets, both included."),
        Command::read("substr", 4, get::getrange).doc("key start end", "An older name of GETRANGE."),
        Command::read("strlen", 2, get::strlen).fast().doc("key", "Returns a string's length in bytes."),
        Command::read("digest", 2, get::digest).fast().doc("key", "Returns a string's XXH3 hash in hexadecimal."),
        Command::read("lcs", -3, get::lcs).keys(Keys::FIRST_TWO).doc(
            "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
            "Finds the longest common subsequence of two strings.",
        ),
        Command::write("getdel", 2, get::getdel).fast().doc("key", "Returns a string and removes it."),
        Command::write("getex", -2, get::getex).fast().doc(
            "key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST]",
            "Returns a string and changes its deadline.",
        ),
        Command::write("set", -3, set::set).grows().cheap().doc(
            "key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] \
             [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
            "Stores a string in place of whatever the key holds.",
        ),
        Command::write("setnx", 3, set::setnx)
            .fast()
            .grows()
            .doc("key value", "Stores a string if the key does not exist."),
        Command::write("setex", 4, set::setex)
            .grows()
            .doc("key seconds value", "Stores a string that lives for some seconds."),
        Command::write("psetex", 4, set::psetex)
            .grows()
            .doc("key milliseconds value", "Stores a string that lives for some milliseconds."),
        Command::write("getset", 3, set::getset)
            .fast()
            .grows()
            .doc("key value", "Stores a string and returns the old one."),
        Command::write("mset", -3, set::mset)
            .grows()
            .keys(PAIRS)
            .doc("key value [key value ...]", "Stores several strings in one step."),
        Command::write("msetnx", -3, set::msetnx)
            .grows()
            .keys(PAIRS)
            .doc("key value [key value ...]", "Stores several strings if none of the keys exists."),
        Command::write("msetex", -4, set::msetex).grows().keys(&[Keys::Counted { at: 1, step: 2 }]).doc(
            "numkeys key value [key value ...] [NX | XX] \
             [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
            "Stores several strings with one deadline.",
        ),
        Command::write("append", 3, set::append).fast().grows().doc("key value", "Adds bytes to the end of a string."),
        Command::write("setrange", 4, set::setrange)
            .grows()
            .doc("key offset value", "Overwrites part of a string, padding it with zeros if need be."),
        Command::write("delex", -2, set::delex).fast().doc(
            "key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]",
            "Removes a key, or a string that meets a condition.",
        ),
        Command::write("incr", 2, counter::incr).fast().grows().doc("key", "Adds one to an integer."),
        Command::write("decr", 2, counter::decr).fast().grows().doc("key", "Takes one from an integer."),
        Command::write("incrby", 3, counter::incrby).fast().grows().doc("key increment", "Adds to an integer."),
        Command::write("decrby", 3, counter::decrby).fast().grows().doc("key decrement", "Takes from an integer."),
        Command::write("incrbyfloat", 3, counter::incrbyfloat)
            .fast()
            .grows()
            .doc("key increment", "Adds to a number that may have a fraction."),
        Command::write("increx", -2, counter::increx).fast().grows().doc(
            "key [BYINT increment | BYFLOAT increment] [LBOUND lowest] [UBOUND highest] [SATURATE] \
             [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST] [ENX]",
            "Adds to a number within bounds, and changes its deadline.",
        ),
    ],
    settings: &[],
};
