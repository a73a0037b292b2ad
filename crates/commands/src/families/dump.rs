//! DUMP and RESTORE.

use std::time::Duration;

use kv::{Expiry, Timestamp};

use super::prelude::*;

pub(super) static FAMILY: Family = Family {
    group: "generic",
    commands: &[
        Command::read("dump", 2, dump)
            .doc("key", "Returns a value in the form that RESTORE takes."),
        Command::write("restore", -4, restore).grows().doc(
            "key milliseconds payload [REPLACE] [ABSTTL] [IDLETIME seconds | FREQ frequency]",
            "Creates a key from what DUMP returned here, on Redis or on Valkey.",
        ),
    ],
    settings: &[],
};

/// What a key's past use is said to be.
#[derive(Clone, Copy, Default)]
enum Usage {
    #[default]
    Unknown,
    Idle(Duration),
    Frequency(u8),
}

#[derive(Default)]
struct Options {
    replace: bool,
    absolute: bool,
    usage: Usage,
}

impl Options {
    fn parse(args: &mut Args<'_>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(keyword) = args.keyword() {
            match (keyword.upper(), options.usage) {
                (b"REPLACE", _) => options.replace = true,
                (b"ABSTTL", _) => options.absolute = true,
                (b"IDLETIME", Usage::Unknown | Usage::Idle(_)) => {
                    let seconds = u64::try_from(args.int()?);
                    let seconds = seconds.or(Err("ERR Invalid IDLETIME value, must be >= 0"))?;
                    options.usage = Usage::Idle(Duration::from_secs(seconds));
                }
                (b"FREQ", Usage::Unknown | Usage::Frequency(_)) => {
                    let frequency = u8::try_from(args.int()?);
                    let frequency =
                        frequency.or(Err("ERR Invalid FREQ value, must be >= 0 and <= 255"))?;
                    options.usage = Usage::Frequency(frequency);
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(options)
    }

    fn expiry(&self, millis: i64, now: Timestamp) -> Result<Expiry> {
        let base = if self.absolute { 0 } else { now.as_millis() };
        match millis {
            ..0 => Err("ERR Invalid TTL value, must be >= 0".into()),
            0 => Ok(Expiry::Never),
            _ => match millis.checked_add_unsigned(base) {
                Some(deadline) => Ok(Timestamp::from_millis(deadline.unsigned_abs()).into()),
                // Redis lets the sum wrap round, replies OK and drops the key.
                None => Err(Error::invalid_expire_time("restore")),
            },
        }
    }
}

fn dump(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let value = cx.ks.key(args.bytes()?).get();
    let payload = value.map(|value| rdb::dump(value, rdb::Version::REDIS)).transpose();
    cx.out.bulk_or_null(payload.map_err(|error| format!("ERR {error}"))?);
    Ok(())
}

fn restore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, mut millis, payload) = (args.bytes()?, args.split(1)?, args.bytes()?);
    let options = Options::parse(args)?;
    if !options.replace && cx.ks.key(key).touch() {
        return Err("BUSYKEY Target key name already exists.".into());
    }
    let expiry = options.expiry(millis.int()?, cx.ks.now())?;
    let value = rdb::restore(payload, cx.ks.config()).map_err(|error| match error {
        rdb::Error::Checksum => Error::new("ERR DUMP payload version or checksum are wrong"),
        // In a version that Redis 8.8 reads, an unknown type is damage, and gets Redis's reply.
        rdb::Error::Unknown(unknown) if unknown.version.is_later() => {
            format!("ERR {unknown}").into()
        }
        rdb::Error::Unsupported(_) => format!("ERR {error}").into(),
        _ => Error::new("ERR Bad data format"),
    })?;

    let is_lfu = cx.ks.config().eviction.is_lfu();
    let mut key = cx.ks.key(key);
    key.set(value, expiry)?;
    // As in Redis, only the figure that the policy goes by is kept.
    match options.usage {
        Usage::Idle(idle) if !is_lfu => _ = key.set_idle_time(idle),
        Usage::Frequency(frequency) if is_lfu => _ = key.set_frequency(frequency),
        _ => {}
    }
    cx.out.ok();
    Ok(())
}
