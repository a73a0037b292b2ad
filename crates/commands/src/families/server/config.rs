//! CONFIG, and the settings that belong to no data type.

use std::time::Duration;

use kv::Pattern;

use crate::args::saturating_usize as size;
use crate::engine::Stats;
use crate::families::prelude::*;
use crate::table::Flag::Admin;

pub(super) const SUBCOMMANDS: &[Command] = &[
    Command::new("get", -3, get)
        .no_script()
        .flag(Admin)
        .doc("pattern [pattern ...]", "Returns the settings whose names match."),
    Command::new("set", -4, set)
        .no_script()
        .flag(Admin)
        .doc("name value [name value ...]", "Changes settings: all of them, or none."),
    Command::new("resetstat", 2, resetstat)
        .no_script()
        .flag(Admin)
        .doc("", "Sets INFO's counts to zero."),
    Command::HELP,
];

const MIB: i64 = 1 << 20;

pub(super) const SETTINGS: &[Setting] = &[
    Setting::keyspace(
        "maxmemory",
        |c| c.max_memory.unwrap_or(0) as i64,
        |c, v| c.max_memory = (v > 0).then(|| size(v)),
    )
    .bytes(),
    Setting::text("maxmemory-policy", |c, _| c.eviction.name().into(), set_eviction_policy),
    Setting::engine("maxclients", |s| s.max_clients as i64, |s, v| s.max_clients = size(v))
        .range(1..=u32::MAX as i64),
    Setting::keyspace(
        "proto-max-bulk-len",
        |c| c.max_string_len as i64,
        |c, v| c.max_string_len = size(v),
    )
    .range(MIB..=512 * MIB)
    .bytes(),
    Setting::engine(
        "client-query-buffer-limit",
        |s| s.max_pending_input as i64,
        |s, v| s.max_pending_input = size(v),
    )
    .range(MIB..=i64::MAX)
    .bytes(),
    Setting::engine(
        "slowlog-log-slower-than",
        |s| s.slow_threshold.map_or(-1, |threshold| threshold.as_micros() as i64),
        |s, v| s.slow_threshold = v.try_into().ok().map(Duration::from_micros),
    )
    .range(-1..=i64::MAX),
    Setting::engine("slowlog-max-len", |s| s.slow_log_len as i64, |s, v| s.slow_log_len = size(v)),
    Setting::fixed("databases", |_| "16"),
    Setting::fixed("timeout", |_| "0"),
    Setting::fixed("save", |_| ""),
    Setting::fixed("appendonly", |s| if s.sync_policy.is_some() { "yes" } else { "no" }),
    Setting::fixed("appendfsync", |s| s.sync_policy.unwrap_or("everysec")),
];

fn set_eviction_policy(
    config: &mut kv::Config,
    _: &mut crate::Settings,
    name: &[u8],
) -> std::result::Result<(), String> {
    config.eviction = kv::EvictionPolicy::from_name(name).ok_or_else(|| {
        let names: Vec<_> = kv::EvictionPolicy::ALL.iter().map(|policy| policy.name()).collect();
        format!("argument(s) must be one of the following: {}", names.join(", "))
    })?;
    Ok(())
}

fn get(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut found: Vec<(&[u8], &Setting)> = Vec::new();
    for &wanted in args.rest() {
        let lower = wanted.to_ascii_lowercase();
        for setting in Setting::all() {
            for name in setting.names().map(str::as_bytes) {
                let is_new = || !found.iter().any(|(seen, _)| seen.eq_ignore_ascii_case(name));
                if Pattern::new(&lower).matches(name) && is_new() {
                    // A name that is spelled out is echoed in the client's own case.
                    found.push((if lower == name { wanted } else { name }, setting));
                }
            }
        }
    }
    cx.out.map(found.len());
    for (name, setting) in found {
        cx.out.bulk(name);
        cx.out.bulk(setting.get(cx.ks.config(), &cx.engine.settings));
    }
    Ok(())
}

fn set(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let failed = |name: &[u8], why: &str| {
        let start = b"ERR CONFIG SET failed (possibly related to argument '";
        Error::join(&[start, name, b"') - ", why.as_bytes()])
    };
    let mut changes: Vec<(&[u8], &Setting, &[u8])> = Vec::new();
    for &[name, value] in args.pairs().ok_or(Error::SYNTAX)? {
        let Some(setting) = Setting::find(name) else {
            let start = b"ERR Unknown option or number of arguments for CONFIG SET - '";
            return Err(Error::join(&[start, name, b"'"]));
        };
        if changes.iter().any(|(earlier, ..)| earlier.eq_ignore_ascii_case(name)) {
            return Err(failed(name, "duplicate parameter"));
        }
        changes.push((name, setting, value));
    }

    let (mut config, mut settings) = (cx.ks.config().clone(), cx.engine.settings.clone());
    for (name, setting, value) in changes {
        let result = setting.set(&mut config, &mut settings, value);
        result.map_err(|why| failed(&name.to_ascii_lowercase(), &why))?;
    }
    (*cx.ks.config_mut(), cx.engine.settings) = (config, settings);
    cx.out.ok();
    Ok(())
}

fn resetstat(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.engine.stats = Stats::default();
    cx.ks.reset_stats();
    cx.out.ok();
    Ok(())
}
