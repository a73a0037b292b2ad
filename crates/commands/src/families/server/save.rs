//! Snapshots. The log and its snapshot are one mechanism here, so BGSAVE and BGREWRITEAOF do the
//! same.

use kv::Keyspace;

use crate::engine::{Engine, Storage};
use crate::families::prelude::*;

const BUSY: &str = "ERR Background save already in progress";

fn storage(engine: &Engine) -> Result<&dyn Storage> {
    engine.host.storage().ok_or("ERR there is nowhere to save to; start with --dir".into())
}

pub(super) fn save_now(engine: &Engine, ks: &mut Keyspace) -> Result {
    let saved = storage(engine)?.save(ks).map_err(|cause| format!("ERR {cause}"))?;
    if saved { Ok(()) } else { Err(BUSY.into()) }
}

pub(super) fn save(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    save_now(cx.engine, cx.ks)?;
    cx.out.ok();
    Ok(())
}

pub(super) fn bgsave(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let schedule = args.eat("SCHEDULE");
    args.finish()?;
    let storage = storage(cx.engine)?;
    let status = match (storage.is_saving(), schedule) {
        (false, _) => "Background saving started",
        (true, true) => "Background saving scheduled",
        (true, false) => return Err(BUSY.into()),
    };
    storage.save_in_background();
    cx.out.simple(status);
    Ok(())
}

pub(super) fn bgrewriteaof(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    let storage = storage(cx.engine)?;
    if storage.is_saving() {
        return Err("ERR Background append only file rewriting already in progress".into());
    }
    storage.save_in_background();
    cx.out.simple("Background append only file rewriting started");
    Ok(())
}

/// The Unix time of the latest snapshot. As in Redis, the start counts as one.
pub(super) fn last_save_time(cx: &mut Context<'_>) -> u64 {
    let started = cx.ks.now().saturating_sub(cx.engine.started_at.elapsed());
    let time = cx.engine.host.storage().map_or(started, |storage| storage.last_save().time);
    time.as_millis() / 1000
}

pub(super) fn lastsave(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    let time = last_save_time(cx);
    cx.out.int(time);
    Ok(())
}
