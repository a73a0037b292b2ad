//! INFO. Every figure is measured; one that Redis has and this server lacks is left out.

use std::fmt::{Display, Write};

use kv::DatabaseId;

use crate::engine::{CommandStats, Topic};
use crate::families::prelude::*;
use crate::table;

/// Adds a section's figures.
type Fill = fn(&mut Context<'_>, &mut Report);

const SECTIONS: &[(&str, Fill)] = &[
    ("Server", server),
    ("Clients", clients),
    ("Memory", memory),
    ("Persistence", persistence),
    ("Stats", stats),
    ("Replication", replication),
    ("CPU", |_, _| {}),
    ("Commandstats", commandstats),
    ("Errorstats", errorstats),
    ("Cluster", |_, report| report.add("cluster_enabled", 0)),
    ("Keyspace", keyspace),
];

struct Report(String);

impl Report {
    fn add(&mut self, name: impl Display, value: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.0, "{name}:{value}\r\n");
    }

    fn add_bytes(&mut self, name: &str, bytes: usize) {
        self.add(name, bytes);
        let text = match bytes.checked_ilog(1024).unwrap_or(0) {
            0 => format!("{bytes}B"),
            power => {
                let unit = char::from(b"KMGTPE"[power as usize - 1]);
                format!("{:.2}{unit}", bytes as f64 / 1024f64.powi(power as i32))
            }
        };
        self.add(format_args!("{name}_human"), text);
    }
}

pub(super) fn info(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let wanted = args.rest();
    let asked = |name: &str| wanted.iter().any(|word| word.eq_ignore_ascii_case(name.as_bytes()));
    let (all, default) =
        (asked("all") || asked("everything"), wanted.is_empty() || asked("default"));
    let mut sections = Vec::new();
    for &(title, fill) in SECTIONS {
        if all || asked(title) || (default && title != "Commandstats") {
            let mut report = Report(format!("# {title}\r\n"));
            fill(cx, &mut report);
            for (name, value) in cx.engine.host.figures(title) {
                report.add(name, value);
            }
            sections.push(report.0);
        }
    }
    cx.out.verbatim(&sections.join("\r\n"));
    Ok(())
}

fn server(cx: &mut Context<'_>, report: &mut Report) {
    let uptime = cx.engine.started_at.elapsed().as_secs();
    report.add("redis_version", crate::REDIS_VERSION);
    report.add("redwork_version", env!("CARGO_PKG_VERSION"));
    report.add("redis_mode", "standalone");
    report.add("os", format_args!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    report.add("arch_bits", usize::BITS);
    report.add("process_id", std::process::id());
    report.add("run_id", &cx.engine.run_id);
    report.add("tcp_port", cx.engine.tcp_port);
    report.add("uptime_in_seconds", uptime);
    report.add("uptime_in_days", uptime / 86_400);
}

fn clients(cx: &mut Context<'_>, report: &mut Report) {
    report.add("connected_clients", cx.sessions().count());
    report.add("maxclients", cx.engine.settings.max_clients);
    report.add("blocked_clients", cx.ks.waiting());
    let waited = cx.ks.waited_keys();
    report.add("total_blocking_keys", waited.total);
    report.add("total_blocking_keys_on_nokey", waited.waking_on_removal);
    report.add("pubsub_clients", cx.sessions().filter(|s| !s.subscriptions.is_empty()).count());
    report
        .add("watching_clients", cx.sessions().filter(|session| !session.watch.is_empty()).count());
}

fn memory(cx: &mut Context<'_>, report: &mut Report) {
    let buffers =
        cx.sessions().map(|session| session.traffic.pending_input + session.traffic.pending_output);
    let used = cx.ks.heap_bytes();
    report.add_bytes("used_memory", used);
    report.add_bytes("used_memory_peak", used.max(cx.engine.peak_memory));
    if let Some(resident) = cx.engine.host.resident_bytes() {
        report.add_bytes("used_memory_rss", resident);
        if let allocated @ 1.. = cx.engine.host.allocated_bytes().unwrap_or(used) {
            let ratio = resident as f64 / allocated as f64;
            report.add("mem_fragmentation_ratio", format_args!("{ratio:.2}"));
            report.add("mem_fragmentation_bytes", resident as i64 - allocated as i64);
        }
    }
    report.add_bytes("maxmemory", cx.ks.config().max_memory.unwrap_or(0));
    report.add("maxmemory_policy", cx.ks.config().eviction);
    report.add("mem_clients_normal", buffers.sum::<usize>());
}

fn persistence(cx: &mut Context<'_>, report: &mut Report) {
    report.add("loading", 0);
    let saved = cx.engine.host.storage().map(|storage| storage.last_save().changes);
    report.add("rdb_changes_since_last_save", cx.ks.changes() - saved.unwrap_or(0));
    report.add("rdb_last_save_time", super::save::last_save_time(cx));
    report.add("aof_enabled", u8::from(saved.is_some()));
}

fn stats(cx: &mut Context<'_>, report: &mut Report) {
    let (engine, keyspace) = (&cx.engine.stats, cx.ks.stats());
    let commands = engine.commands.iter().map(|command| command.calls);
    report.add("total_connections_received", engine.connections);
    report.add("total_commands_processed", commands.sum::<u64>());
    report.add("instantaneous_ops_per_sec", engine.throughput.per_second(cx.ks.now()));
    report.add("total_net_input_bytes", engine.received);
    report.add("total_net_output_bytes", engine.sent);
    report.add("rejected_connections", engine.rejected_connections);
    report.add("expired_keys", keyspace.expired_keys);
    report.add("expired_subkeys", keyspace.expired_fields);
    report.add("evicted_keys", keyspace.evicted_keys);
    report.add("keyspace_hits", keyspace.hits);
    report.add("keyspace_misses", keyspace.misses);
    report.add("pubsub_channels", cx.engine.subscribers[Topic::Channel].len());
    report.add("pubsub_patterns", cx.engine.subscribers[Topic::Pattern].len());
    report.add("pubsubshard_channels", cx.engine.subscribers[Topic::ShardChannel].len());
    report.add("client_output_buffer_limit_disconnections", engine.output_limit_disconnections);
    report.add("total_error_replies", engine.errors.values().sum::<u64>());
}

fn replication(_: &mut Context<'_>, report: &mut Report) {
    report.add("role", "master");
    report.add("connected_slaves", 0);
}

fn commandstats(cx: &mut Context<'_>, report: &mut Report) {
    for entry in table::entries() {
        let CommandStats { calls, time, rejected, failed } = cx.engine.stats.commands[entry.id];
        if calls + rejected + failed > 0 {
            let (usec, each) = (time.as_micros(), time.as_secs_f64() * 1e6 / calls.max(1) as f64);
            report.add(
                format_args!("cmdstat_{}", entry.name()),
                format_args!(
                    "calls={calls},usec={usec},usec_per_call={each:.2},\
                     rejected_calls={rejected},failed_calls={failed}"
                ),
            );
        }
    }
}

fn errorstats(cx: &mut Context<'_>, report: &mut Report) {
    for (code, count) in &cx.engine.stats.errors {
        report
            .add(format_args!("errorstat_{}", code.escape_ascii()), format_args!("count={count}"));
    }
}

fn keyspace(cx: &mut Context<'_>, report: &mut Report) {
    for database in DatabaseId::all() {
        cx.ks.in_database(database, |ks| {
            let (keys, expires) = (ks.len(), ks.expiring_len());
            let ttl = ks.mean_time_to_live().unwrap_or_default().as_millis();
            if keys > 0 {
                report.add(
                    format_args!("db{database}"),
                    format_args!("keys={keys},expires={expires},avg_ttl={ttl}"),
                );
            }
        });
    }
}
