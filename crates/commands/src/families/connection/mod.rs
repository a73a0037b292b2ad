//! The handshake, and a connection's own state.

mod client;

use kv::DatabaseId;

use super::prelude::*;
use crate::args::ANY;
use crate::context::Caller;
use crate::engine::Replies;
use crate::resp::Protocol;
use crate::table::Flag::{AllowBusy, AllowSubscribed, NoAuth, Unqueued};

pub(super) static FAMILY: Family = Family {
    group: "connection",
    commands: &[
        Command::new("hello", -1, hello).no_script().flag(AllowBusy).fast().flag(NoAuth).doc(
            "[protocol [AUTH username password] [SETNAME name]]",
            "Chooses RESP2 or RESP3, and describes the server.",
        ),
        Command::new("auth", -2, auth)
            .no_script()
            .flag(AllowBusy)
            .fast()
            .flag(NoAuth)
            .doc("[username] password", "Logs in. The only user is default."),
        Command::new("ping", -1, ping)
            .flag(AllowSubscribed)
            .fast()
            .doc("[message]", "Replies with PONG, or with the message."),
        Command::new("echo", 2, echo).fast().doc("message", "Replies with the message."),
        Command::new("select", 2, select)
            .fast()
            .doc("database", "Switches to one of the databases 0 to 15."),
        Command::new("reset", 1, reset)
            .no_script()
            .flag(AllowBusy)
            .flag(AllowSubscribed)
            .fast()
            .flag(NoAuth)
            .flag(Unqueued)
            .doc("", "Makes the connection as it was when it opened."),
        Command::new("quit", -1, quit)
            .no_script()
            .flag(AllowBusy)
            .flag(AllowSubscribed)
            .fast()
            .flag(NoAuth)
            .flag(Unqueued)
            .doc("", "Closes the connection."),
        Command::container("client", client::SUBCOMMANDS)
            .doc("", "Inspects and controls connections."),
    ],
    settings: &[Setting::password("requirepass")],
};

fn hello(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (mut protocol, mut login, mut name) = (cx.session.protocol, None, None);
    if !args.is_empty() {
        protocol =
            match args.int_or(ANY, "ERR Protocol version is not an integer or out of range")? {
                2 => Protocol::Resp2,
                3 => Protocol::Resp3,
                _ => return Err("NOPROTO unsupported protocol version".into()),
            };
    }
    while let Some(keyword) = args.keyword() {
        match (keyword.upper(), args.len()) {
            (b"AUTH", 2..) => login = Some(args.array()?),
            (b"SETNAME", 1..) => name = Some(client::parse_name(args.bytes()?)?),
            _ => {
                return Err(Error::join(&[
                    b"ERR Syntax error in HELLO option '",
                    keyword.original,
                    b"'",
                ]));
            }
        }
    }
    if let Some([user, password]) = login {
        log_in(cx, user, password)?;
    }
    if cx.needs_password() {
        return Err(Error::new(
            "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO \
             <proto> AUTH <user> <pass> option can be used to authenticate the client and select \
             the RESP protocol version at the same time",
        ));
    }
    if let Some(name) = name {
        cx.session.name = name.into();
    }
    (cx.session.protocol, cx.out.protocol) = (protocol, protocol);

    // Clients choose what to send by the server's name and version, so these are Redis's.
    cx.out.map(7);
    ["server", "redis", "version", crate::REDIS_VERSION, "proto"]
        .iter()
        .for_each(|word| cx.out.bulk(word));
    cx.out.int(protocol.version());
    cx.out.bulk("id");
    cx.out.int(cx.session.id);
    ["mode", "standalone", "role", "master", "modules"].iter().for_each(|word| cx.out.bulk(word));
    cx.out.array(0);
    Ok(())
}

fn auth(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    match *args.rest() {
        [_] if cx.engine.settings.password.is_none() => {
            return Err(Error::new(
                "ERR AUTH <password> called without any password configured for the default user. \
                 Are you sure your configuration is correct?",
            ));
        }
        [password] => log_in(cx, b"default", password)?,
        [user, password] => log_in(cx, user, password)?,
        _ => return Err(Error::SYNTAX),
    }
    cx.out.ok();
    Ok(())
}

fn log_in(cx: &mut Context<'_>, user: &[u8], password: &[u8]) -> Result {
    let is_right = |expected: &Vec<u8>| constant_time_eq::constant_time_eq(expected, password);
    if user != b"default" || !cx.engine.settings.password.as_ref().is_none_or(is_right) {
        return Err("WRONGPASS invalid username-password pair or user is disabled.".into());
    }
    cx.session.authenticated = true;
    Ok(())
}

fn ping(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    match args.rest() {
        words @ ([] | [_]) if cx.session.is_resp2_subscriber() && cx.caller != Caller::Script => {
            cx.out.bulks([b"pong", words.first().copied().unwrap_or_default()]);
        }
        [] => cx.out.simple("PONG"),
        [message] => cx.out.bulk(message),
        _ => return Err(cx.arity_error()),
    }
    Ok(())
}

fn echo(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.bulk(args.bytes()?);
    Ok(())
}

fn select(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.session.database = args.database()?;
    cx.ks.select(cx.session.database);
    cx.out.ok();
    Ok(())
}

fn reset(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.session.discard(cx.ks);
    cx.engine.stop_listening(cx.session);
    (cx.session.no_evict, cx.session.no_touch) = (false, false);
    cx.ks.set_touching(true);
    cx.session.protocol = Protocol::Resp2;
    cx.session.replies = Replies::On;
    cx.session.authenticated = cx.engine.settings.password.is_none();
    cx.session.name = "".into();
    cx.session.database = DatabaseId::default();
    cx.ks.select(cx.session.database);
    cx.out.simple("RESET");
    Ok(())
}

fn quit(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.session.closing = true;
    cx.out.ok();
    Ok(())
}
