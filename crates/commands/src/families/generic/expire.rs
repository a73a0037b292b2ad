//! Deadlines.

use kv::{ExpireIf, Timestamp};

use crate::families::prelude::*;

/// The unit of a time argument or reply, in milliseconds.
const SECONDS: u32 = 1000;
const MILLIS: u32 = 1;

/// What a time argument or reply counts from.
#[derive(Clone, Copy)]
enum Origin {
    Now,
    Epoch,
}

impl Origin {
    fn millis(self, cx: &mut Context<'_>) -> u64 {
        match self {
            Self::Now => cx.ks.now().as_millis(),
            Self::Epoch => 0,
        }
    }
}

pub(super) fn expire(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_deadline(cx, args, SECONDS, Origin::Now)
}

pub(super) fn pexpire(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_deadline(cx, args, MILLIS, Origin::Now)
}

pub(super) fn expireat(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_deadline(cx, args, SECONDS, Origin::Epoch)
}

pub(super) fn pexpireat(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_deadline(cx, args, MILLIS, Origin::Epoch)
}

fn set_deadline(cx: &mut Context<'_>, args: &mut Args<'_>, unit: u32, origin: Origin) -> Result {
    let (key, mut amount) = (args.bytes()?, args.split(1)?);
    let condition = condition(args)?;
    let millis = amount.int()?.checked_mul(unit.into());
    let millis = millis.and_then(|millis| millis.checked_add_unsigned(origin.millis(cx)));
    let millis = millis.ok_or_else(|| Error::invalid_expire_time(cx.name()))?;
    let deadline = Timestamp::from_millis(millis.try_into().unwrap_or(0));
    cx.out.int(cx.ks.key(key).expire_if(deadline, condition)?);
    Ok(())
}

fn condition(args: &mut Args<'_>) -> Result<ExpireIf> {
    let (mut unset, mut set, mut later, mut sooner) = (false, false, false, false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"NX" => unset = true,
            b"XX" => set = true,
            b"GT" => later = true,
            b"LT" => sooner = true,
            _ => return Err(Error::join(&[b"ERR Unsupported option ", keyword.original])),
        }
    }
    match (unset, set, later, sooner) {
        (false, false, false, false) => Ok(ExpireIf::Always),
        (true, false, false, false) => Ok(ExpireIf::Unset),
        (false, true, false, false) => Ok(ExpireIf::Set),
        (false, _, true, false) => Ok(ExpireIf::Later),
        (false, false, false, true) => Ok(ExpireIf::Sooner),
        (false, true, false, true) => Ok(ExpireIf::SetAndSooner),
        (true, ..) => {
            Err("ERR NX and XX, GT or LT options at the same time are not compatible".into())
        }
        (false, _, true, true) => {
            Err("ERR GT and LT options at the same time are not compatible".into())
        }
    }
}

pub(super) fn persist(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.key(args.bytes()?).persist()?);
    Ok(())
}

pub(super) fn ttl(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_deadline(cx, args, SECONDS, Origin::Now)
}

pub(super) fn pttl(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_deadline(cx, args, MILLIS, Origin::Now)
}

pub(super) fn expiretime(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_deadline(cx, args, SECONDS, Origin::Epoch)
}

pub(super) fn pexpiretime(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_deadline(cx, args, MILLIS, Origin::Epoch)
}

fn write_deadline(cx: &mut Context<'_>, args: &mut Args<'_>, unit: u32, origin: Origin) -> Result {
    let (origin, unit) = (origin.millis(cx), u64::from(unit));
    let key = cx.ks.key(args.bytes()?);
    match key.deadline() {
        Some(deadline) => {
            let millis = deadline.as_millis().saturating_sub(origin).min(i64::MAX as u64);
            cx.out.int((millis + unit / 2) / unit);
        }
        None => cx.out.int(if key.exists() { -1 } else { -2 }),
    }
    Ok(())
}
