//! SLOWLOG.

use crate::families::prelude::*;
use crate::table::Flag::Admin;

pub(super) const SUBCOMMANDS: &[Command] = &[
    Command::new("get", -2, get)
        .flag(Admin)
        .doc("[count]", "Returns the latest entries: 10, or all for -1."),
    Command::new("len", 2, len).flag(Admin).doc("", "Counts the entries."),
    Command::new("reset", 2, reset).flag(Admin).doc("", "Removes all entries."),
    Command::HELP,
];

fn get(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let count = match args.len() {
        0 => 10,
        1 => args.int_or(-1..=i64::MAX, "ERR count should be greater than or equal to -1")?,
        _ => return Err(args.subcommand_error()),
    };
    let entries = cx.engine.slow_log.entries.iter().take(count.try_into().unwrap_or(usize::MAX));
    cx.out.array(entries.len());
    for entry in entries {
        cx.out.array(6);
        cx.out.int(entry.id);
        cx.out.int(entry.at.as_millis() / 1000);
        cx.out.int(entry.took.as_micros() as u64);
        cx.out.bulks(&entry.words);
        cx.out.bulk(&entry.address);
        cx.out.bulk(&*entry.client_name);
    }
    Ok(())
}

fn len(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.int(cx.engine.slow_log.entries.len());
    Ok(())
}

fn reset(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.engine.slow_log.entries.clear();
    cx.out.ok();
    Ok(())
}
