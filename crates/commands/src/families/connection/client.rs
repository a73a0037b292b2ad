//! CLIENT.

use std::net::SocketAddr;

use kv::Timestamp;

use crate::args::ANY;
use crate::engine::{Interruption, Replies, Session};
use crate::families::prelude::*;
use crate::table::Flag::Admin;

pub(super) const SUBCOMMANDS: &[Command] = &[
    Command::new("id", 2, id).doc("", "Returns the connection's number."),
    Command::new("setname", 3, setname).doc("name", "Names the connection."),
    Command::new("getname", 2, getname).doc("", "Returns the connection's name."),
    Command::new("setinfo", 4, setinfo).doc("<LIB-NAME name | LIB-VER version>", "Says which client library is in use."),
    Command::new("info", 2, info).doc("", "Describes the connection."),
    Command::new("list", -2, list).flag(Admin).doc("[TYPE type | ID id [id ...]]", "Describes all connections."),
    Command::new("kill", -3, kill).flag(Admin).doc(
        "<address | [ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [MAXAGE seconds] [SKIPME <YES | NO>]>",
        "Closes connections.",
    ),
    Command::new("unblock", -3, unblock).flag(Admin).doc("id [TIMEOUT | ERROR]", "Ends another connection's wait."),
    Command::new("reply", 3, reply).doc("<ON | OFF | SKIP>", "Turns replies on or off, or skips the next one."),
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
        let is_normal = is_normal(args)?;
        sessions.retain(|_| is_normal);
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

/// Reads a type of client. Every client here is a normal one.
fn is_normal(args: &mut Args<'_>) -> Result<bool> {
    let name = args.keyword().ok_or(Error::SYNTAX)?;
    match name.upper() {
        b"NORMAL" => Ok(true),
        b"MASTER" | b"REPLICA" | b"SLAVE" | b"PUBSUB" => Ok(false),
        _ => Err(Error::join(&[b"ERR Unknown client type '", name.original, b"'"])),
    }
}

fn addresses(session: &Session) -> [String; 2] {
    let text = |address: Option<SocketAddr>| address.map(|a| a.to_string()).unwrap_or_default();
    [text(session.peer.map(|peer| peer.remote)), text(session.peer.map(|peer| peer.local))]
}

/// One line of `CLIENT LIST`.
fn describe(session: &Session, now: Timestamp) -> String {
    let Session { id, name, database, library_name, library_version, commands, traffic, .. } =
        session;
    let [remote, local] = addresses(session);
    let flags = match (&session.queue, &session.blocked) {
        (Some(_), _) => 'x',
        (None, Some(_)) => 'b',
        (None, None) => 'N',
    };
    format!(
        "id={id} addr={remote} laddr={local} name={name} age={age} idle={idle} flags={flags} \
         db={database} sub=0 psub=0 ssub=0 multi={queued} watch={watched} qbuf={input} \
         multi-mem={queued_bytes} omem={output} cmd={command} user=default resp={protocol} \
         lib-name={library_name} lib-ver={library_version} tot-net-in={received} \
         tot-net-out={sent} tot-cmds={commands}\n",
        age = now.saturating_duration_since(session.opened_at).as_secs(),
        idle = now.saturating_duration_since(session.active_at).as_secs(),
        queued = session.queue.as_ref().map_or(-1, |queue| queue.commands.len() as i64),
        queued_bytes = session.queue.as_ref().map_or(0, |queue| queue.bytes),
        watched = session.watch.len(),
        command = session.last_command.map_or("NULL", |entry| entry.name()),
        protocol = session.protocol.version(),
        input = traffic.pending_input,
        output = traffic.pending_output,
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
    other_type: bool,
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
                b"TYPE" => targets.other_type = !is_normal(args)?,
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
        !self.other_type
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
    let mut killed = usize::from(cx.session.closing);
    for session in cx.engine.others_mut().filter(|session| targets.include(session, now)) {
        session.killed = true;
        session.release(cx.ks);
        session.waker.wake_by_ref();
        killed += 1;
    }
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
