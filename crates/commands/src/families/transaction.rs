//! MULTI, EXEC and WATCH.

use std::time::Instant;

use super::prelude::*;
use crate::context::Caller;
use crate::engine::Queue;
use crate::table::Flag::{AllowBusy, Unqueued};

pub(super) static FAMILY: Family = Family {
    group: "transactions",
    commands: &[
        Command::new("multi", 1, multi)
            .no_script()
            .flag(AllowBusy)
            .fast()
            .flag(Unqueued)
            .doc("", "Starts to queue commands for EXEC."),
        Command::new("exec", 1, exec)
            .no_script()
            .flag(Unqueued)
            .doc("", "Runs the queued commands as one step, unless a watched key has changed."),
        Command::new("discard", 1, discard)
            .no_script()
            .flag(AllowBusy)
            .fast()
            .flag(Unqueued)
            .doc("", "Drops the queued commands and the watches."),
        Command::new("watch", -2, watch)
            .no_script()
            .flag(AllowBusy)
            .fast()
            .flag(Unqueued)
            .keys(Keys::ALL)
            .doc("key [key ...]", "Makes the next EXEC fail if one of the keys changes first."),
        Command::new("unwatch", 1, unwatch)
            .no_script()
            .flag(AllowBusy)
            .fast()
            .doc("", "Stops watching all keys."),
    ],
    settings: &[],
};

fn multi(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    if cx.session.queue.is_some() {
        return Err("ERR MULTI calls can not be nested".into());
    }
    cx.session.queue = Some(Queue::default());
    cx.out.ok();
    Ok(())
}

fn exec(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    let queue = cx.session.queue.take().ok_or("ERR EXEC without MULTI")?;
    let changed = cx.ks.unwatch(&mut cx.session.watch);
    if queue.aborted {
        return Err("EXECABORT Transaction discarded because of previous errors.".into());
    }
    if changed {
        cx.out.null_array();
        return Ok(());
    }
    cx.out.array(queue.commands.len());
    cx.atomically_long(|cx| {
        cx.caller = Caller::Exec;
        let (mut argv, mut start) = (Vec::new(), Instant::now());
        for (entry, words) in &queue.commands {
            argv.clear();
            argv.extend(words.iter().map(|word| &**word));
            cx.out.open_nested();
            cx.call(entry, &argv);
            let took = start.elapsed();
            start += took;
            cx.engine.stats.commands[entry.id].time += took;
            cx.log_if_slow(&argv, took);
        }
        Ok(())
    })
}

fn discard(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    if cx.session.queue.is_none() {
        return Err("ERR DISCARD without MULTI".into());
    }
    cx.session.discard(cx.ks);
    cx.out.ok();
    Ok(())
}

fn watch(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    if cx.session.queue.is_some() {
        return Err("ERR WATCH inside MULTI is not allowed".into());
    }
    args.rest().iter().for_each(|key| cx.ks.watch(&mut cx.session.watch, key));
    cx.out.ok();
    Ok(())
}

fn unwatch(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.ks.unwatch(&mut cx.session.watch);
    cx.out.ok();
    Ok(())
}
