//! CLIENT.

use kv::Timestamp;

use crate::args::ANY;
use crate::engine::{Interruption, Peer, Replies, Session, Topic};
use crate::families::prelude::*;
use crate::table::Flag::Admin;

pub(super) const SUBCOMMANDS: &[Command] = &[
    Command::new("id", 2, id).no_script().doc("", "Returns the connection's number."),
    Command::new("setname", 3, setname).no_script().doc("name", "Names the connection."),
    Command::new("getname", 2, getname).no_script().doc("", "Returns the connection's name."),
    Command::new("setinfo", 4, setinfo).no_script().doc("<LIB-NAME name | LIB-VER version>", "Says which client library is in use."),
    Command::new("info", 2, info).no_script().doc("", "Describes the connection."),
    Command::new("list", -2, list).no_script().flag(Admin).doc("[TYPE type | ID id [id ...]]", "Describes all connections."),
    Command::new("kill", -3, kill).no_script().flag(Admin).doc(
        "<address | [ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [MAXAGE seconds] [SKIPME <YES | NO>]>",
        "Closes connections.",
    ),
    Command::new("unblock", -3, unblock).no_script().flag(Admin).doc("id [TIMEOUT | ERROR]", "Ends another connection's wait."),
    Command::new("reply", 3, reply).no_script().doc("<ON | OFF | SKIP>", "Turns replies on or off, or skips the next one."),
    Command::new("no-evict", 3, no_evict).no_script().flag(Admin).doc("<ON | OFF>", "Marks the connection as one that is never closed to free memory, as none is."),
    Command::new("no-touch", 3, no_touch).no_script().doc("<ON | OFF>", "Keeps the connection's commands, other than TOUCH, from counting as uses of keys."),
    Command::HELP,
];

fn id(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.int(cx.session.id);
    Ok(())
}

/// Text that can stand in a line of `CLIENT LIST`.
fn label(text: &[u8]) -> Option<String> {
    text.iter().all(u8::is_ascii_graphic).then(|| String::from_utf8_lossy(text).into())
}

pub(super) fn parse_name(text: &[u8]) -> Result<String> {
    label(text)
        .ok_or("ERR Client names cannot contain spaces, newlines or special characters.".into())
}

fn setname(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.session.name = parse_name(args.bytes()?)?.into();
    cx.out.ok();
    Ok(())
}

fn getname(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.bulk_or_null(Some(&*cx.session.name).filter(|name| !name.is_empty()));
    Ok(())
}

fn setinfo(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let attribute = args.keyword().ok_or(Error::SYNTAX)?;
    let place = match attribute.upper() {
        b"LIB-NAME" => &mut cx.session.library_name,
        b"LIB-VER" => &mut cx.session.library_version,
        _ => return Err(Error::join(&[b"ERR Unrecognized option '", attribute.original, b"'"])),
    };
    let complaint = b" cannot contain spaces, newlines or special characters.";
    *place = label(args.bytes()?)
        .ok_or_else(|| Error::join(&[b"ERR ", attribute.original, complaint]))?;
    cx.out.ok();
    Ok(())
}

fn info(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    let now = cx.ks.now();
    cx.session.active_at = now;
    cx.out.verbatim(&describe(cx.session, now));
    Ok(())
}

fn list(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let now = cx.ks.now();
    cx.session.active_at = now;
    let mut sessions: Vec<&Session> = cx.engine.others().chain([&*cx.session]).collect();
    sessions.sort_by_key(|session| session.id);
    if args.len() == 2 && args.eat("TYPE") {
        let class = Class::parse(args)?;
        sessions.retain(|session| Class::of(session) == class);
    } else if args.len() >= 2 && args.eat("ID") {
        let all = std::mem::take(&mut sessions);
        while !args.is_empty() {
            let id = args.int_or(ANY, "ERR Invalid client ID")?.cast_unsigned();
            sessions.extend(all.binary_search_by_key(&id, |session| session.id).map(|at| all[at]));
        }
    }
    args.finish()?;
    cx.out.verbatim_lines(sessions.iter().map(|session| describe(session, now)));
    Ok(())
}

/// A type of client.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Normal,
    Subscriber,
    /// A master or a replica, of which there are none.
    Replication,
}

impl Class {
    fn of(session: &Session) -> Self {
        if session.subscriptions.is_empty() { Self::Normal } else { Self::Subscriber }
    }

    fn parse(args: &mut Args<'_>) -> Result<Self> {
        let name = args.keyword().ok_or(Error::SYNTAX)?;
        match name.upper() {
            b"NORMAL" => Ok(Self::Normal),
            b"PUBSUB" => Ok(Self::Subscriber),
            b"MASTER" | b"REPLICA" | b"SLAVE" => Ok(Self::Replication),
            _ => Err(Error::join(&[b"ERR Unknown client type '", name.original, b"'"])),
        }
    }
}

fn addresses(session: &Session) -> [String; 2] {
    [session.remote_address(), session.local_address()]
}

fn flags(session: &Session) -> String {
    let flags = [
        ('O', session.is_monitor),
        ('P', !session.subscriptions.is_empty()),
        ('x', session.queue.is_some()),
        ('b', session.blocked.is_some()),
        ('U', matches!(session.peer, Some(Peer::Unix(_)))),
        ('e', session.no_evict),
        ('T', session.no_touch),
    ];
    let set = String::from_iter(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag));
    if set.is_empty() { "N".into() } else { set }
}

/// One line of `CLIENT LIST`. A client has no spare room for input and no copy of its arguments,
/// so `qbuf-free` and `argv-mem` are 0.
fn describe(session: &Session, now: Timestamp) -> String {
    let Session { id, name, database, library_name, library_version, commands, traffic, .. } =
        session;
    let [remote, local] = addresses(session);
    let [channels, patterns, shard_channels] =
        [Topic::Channel, Topic::Pattern, Topic::ShardChannel]
            .map(|topic| session.subscriptions[topic].len());
    let queued_bytes = session.queue.as_ref().map_or(0, |queue| queue.bytes);
    let (input, output) = (traffic.pending_input, traffic.pending_output + session.mailbox.bytes());
    format!(
        "id={id} addr={remote} laddr={local} name={name} age={age} idle={idle} flags={flags} \
         db={database} sub={channels} psub={patterns} ssub={shard_channels} multi={queued} \
         watch={watched} qbuf={input} qbuf-free=0 argv-mem=0 multi-mem={queued_bytes} \
         obl={unsent} oll={messages} omem={output} tot-mem={memory} cmd={command} user=default \
         resp={protocol} lib-name={library_name} lib-ver={library_version} \
         tot-net-in={received} tot-net-out={sent} tot-cmds={commands}\n",
        age = now.saturating_duration_since(session.opened_at).as_secs(),
        idle = now.saturating_duration_since(session.active_at).as_secs(),
        flags = flags(session),
        queued = session.queue.as_ref().map_or(-1, |queue| queue.commands.len() as i64),
        watched = session.watch.len(),
        unsent = traffic.pending_output,
        messages = session.mailbox.len(),
        memory = size_of::<Session>() + input + queued_bytes + output,
        command = session.last_command.map_or("NULL", |entry| entry.name()),
        protocol = session.protocol.version(),
        received = traffic.received,
        sent = traffic.sent,
    )
}

/// Which clients `CLIENT KILL` closes.
#[derive(Default)]
struct Targets<'a> {
    id: Option<u64>,
    /// Remote, then local.
    addresses: [Option<&'a [u8]>; 2],
    min_age: u64,
    class: Option<Class>,
    include_self: bool,
}

impl<'a> Targets<'a> {
    fn parse(args: &mut Args<'a>) -> Result<Self> {
        let mut targets = Self::default();
        while let Some(keyword) = args.keyword() {
            match keyword.upper() {
                b"ID" => {
                    let id = args.int_or(1..=i64::MAX, "ERR client-id should be greater than 0")?;
                    targets.id = Some(id.cast_unsigned());
                }
                b"ADDR" => targets.addresses[0] = Some(args.bytes()?),
                b"LADDR" => targets.addresses[1] = Some(args.bytes()?),
                b"TYPE" => targets.class = Some(Class::parse(args)?),
                b"USER" => match args.bytes()? {
                    b"default" => {}
                    user => return Err(Error::join(&[b"ERR No such user '", user, b"'"])),
                },
                b"MAXAGE" => {
                    match args.int_or(ANY, "ERR maxage is not an integer or out of range")? {
                        ..1 => return Err("ERR maxage should be greater than 0".into()),
                        seconds => targets.min_age = seconds.cast_unsigned(),
                    }
                }
                b"SKIPME" => targets.include_self = args.one_of(&[("YES", false), ("NO", true)])?,
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(targets)
    }

    fn include(&self, session: &Session, now: Timestamp) -> bool {
        let mut addresses = self.addresses.iter().zip(addresses(session));
        self.class.is_none_or(|class| class == Class::of(session))
            && self.id.is_none_or(|id| id == session.id)
            && now.saturating_duration_since(session.opened_at).as_secs() >= self.min_age
            && addresses
                .all(|(wanted, actual)| wanted.is_none_or(|wanted| wanted == actual.as_bytes()))
    }
}

fn kill(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let by_address = args.len() == 1;
    let targets = if by_address {
        Targets { addresses: [args.optional(), None], include_self: true, ..Targets::default() }
    } else {
        Targets::parse(args)?
    };
    let now = cx.ks.now();
    cx.session.closing |= targets.include_self && targets.include(cx.session, now);
    let others = cx.engine.kill(cx.ks, |session| targets.include(session, now));
    let killed = others + usize::from(cx.session.closing);
    match killed {
        0 if by_address => return Err("ERR No such client".into()),
        _ if by_address => cx.out.ok(),
        _ => cx.out.int(killed),
    }
    Ok(())
}

fn unblock(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut id = args.split(1)?;
    if args.len() > 1 {
        return Err(args.subcommand_error());
    }
    let how = if args.is_empty() || args.eat("TIMEOUT") {
        Interruption::Timeout
    } else if args.eat("ERROR") {
        Interruption::Error("UNBLOCKED client unblocked via CLIENT UNBLOCK".into())
    } else {
        return Err("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR".into());
    };
    let id = id.int()?.cast_unsigned();
    let unblocked =
        cx.engine.others_mut().find(|session| session.id == id).is_some_and(|session| {
            let ended =
                session.blocked.as_mut().is_some_and(|blocked| blocked.interrupt(cx.ks, how));
            session.waker.wake_by_ref();
            ended
        });
    cx.out.int(unblocked);
    Ok(())
}

fn reply(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let modes = [("ON", Replies::On), ("OFF", Replies::Off), ("SKIP", Replies::SkipNext)];
    let mode = args.one_of(&modes)?;
    if (cx.session.replies, mode) != (Replies::Off, Replies::SkipNext) {
        cx.session.replies = mode;
    }
    cx.out.ok();
    Ok(())
}

const SWITCH: &[(&str, bool)] = &[("ON", true), ("OFF", false)];

fn no_evict(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.session.no_evict = args.one_of(SWITCH)?;
    cx.out.ok();
    Ok(())
}

fn no_touch(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.session.no_touch = args.one_of(SWITCH)?;
    cx.ks.set_touching(!cx.session.no_touch);
    cx.out.ok();
    Ok(())
}
