//! OBJECT.

use crate::families::prelude::*;

pub(super) const SUBCOMMANDS: &[Command] = &[
    Command::read("encoding", 3, encoding)
        .keys(Keys::SECOND)
        .doc("key", "Returns the name of the form that a value is stored in."),
    Command::read("idletime", 3, idletime)
        .keys(Keys::SECOND)
        .doc("key", "Returns the seconds since a key was last used."),
    Command::read("refcount", 3, refcount)
        .keys(Keys::SECOND)
        .doc("key", "Returns 1 for a key that exists."),
    Command::read("freq", 3, freq)
        .keys(Keys::SECOND)
        .doc("key", "Returns how often a key is used, under an LFU policy."),
    Command::HELP,
];

fn encoding(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.bulk_or_null(cx.ks.read().key(args.bytes()?).peek().map(kv::ValueRef::encoding_name));
    Ok(())
}

fn idletime(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let idle = cx.ks.key(args.bytes()?).idle_time();
    if idle.is_some() && cx.ks.config().eviction.is_lfu() {
        return Err(untracked("selected, idle time"));
    }
    cx.out.int_or_null(idle.map(|idle| idle.as_secs()));
    Ok(())
}

fn refcount(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int_or_null(cx.ks.key(args.bytes()?).exists().then_some(1));
    Ok(())
}

fn freq(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let frequency = cx.ks.key(args.bytes()?).frequency();
    if frequency.is_some() && !cx.ks.config().eviction.is_lfu() {
        return Err(untracked("not selected, access frequency"));
    }
    cx.out.int_or_null(frequency.map(u64::from));
    Ok(())
}

fn untracked(what: &str) -> Error {
    Error::from(format!(
        "ERR An LFU maxmemory policy is {what} not tracked. Please note that when switching between \
         policies at runtime LRU and LFU data will take some time to adjust."
    ))
}
