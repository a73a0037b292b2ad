//! Subscribing and publishing.

use std::time::Duration;

use kv::number::parse_int;

use super::prelude::*;
use crate::args::saturating_usize;
use crate::context::Caller;
use crate::engine::Topic::{self, Channel, ShardChannel};
use crate::engine::{MessageKind, OutputLimit, Replies, Settings, matches};
use crate::setting::parse_bytes;
use crate::table::Flag::{self, AllowSubscribed, Publishes};
use crate::table::Handler;

pub(super) static FAMILY: Family = Family {
    group: "pubsub",
    commands: &[
        subscription("subscribe", -2, |cx, args| subscribe(cx, args, Channel))
            .grows()
            .doc("channel [channel ...]", "Listens for messages on channels."),
        subscription("psubscribe", -2, |cx, args| subscribe(cx, args, Topic::Pattern))
            .grows()
            .doc("pattern [pattern ...]", "Listens for messages on every channel that matches."),
        subscription("ssubscribe", -2, |cx, args| subscribe(cx, args, ShardChannel))
            .grows()
            .keys(Keys::ALL)
            .doc("channel [channel ...]", "Listens for messages on shard channels."),
        subscription("unsubscribe", -1, |cx, args| unsubscribe(cx, args, Channel))
            .doc("[channel [channel ...]]", "Stops listening on these channels, or on all."),
        subscription("punsubscribe", -1, |cx, args| unsubscribe(cx, args, Topic::Pattern))
            .doc("[pattern [pattern ...]]", "Stops listening on these patterns, or on all."),
        subscription("sunsubscribe", -1, |cx, args| unsubscribe(cx, args, ShardChannel))
            .keys(Keys::ALL)
            .doc("[channel [channel ...]]", "Stops listening on these shard channels, or on all."),
        // These are not cheap: their time grows with the number of subscribers and patterns.
        Command::new("publish", 3, |cx, args| publish(cx, args, Channel))
            .flag(Flag::Fast)
            .flag(Publishes)
            .doc("channel message", "Sends a message, and counts the subscriptions that match."),
        Command::new("spublish", 3, |cx, args| publish(cx, args, ShardChannel))
            .flag(Flag::Fast)
            .flag(Publishes)
            .keys(Keys::FIRST)
            .doc(
                "channel message",
                "Sends a message on a shard channel, and counts its subscribers.",
            ),
        Command::container("pubsub", PUBSUB).doc("", "Inspects subscriptions."),
    ],
    settings: &[Setting::text(
        "client-output-buffer-limit",
        |_, settings| describe_limit(settings.subscriber_limit),
        |_, settings, text| set_limit(settings, text).map_err(String::from),
    )],
};

const PUBSUB: &[Command] = &[
    Command::new("channels", -2, |cx, args| channels(cx, args, Channel))
        .doc("[pattern]", "Returns the channels that have subscribers."),
    Command::new("numsub", -2, |cx, args| numsub(cx, args, Channel))
        .doc("[channel [channel ...]]", "Counts the subscribers of each channel."),
    Command::new("numpat", 2, numpat).doc("", "Counts the patterns that have subscribers."),
    Command::new("shardchannels", -2, |cx, args| channels(cx, args, ShardChannel))
        .doc("[pattern]", "Returns the shard channels that have subscribers."),
    Command::new("shardnumsub", -2, |cx, args| numsub(cx, args, ShardChannel))
        .doc("[channel [channel ...]]", "Counts the subscribers of each shard channel."),
    Command::HELP,
];

const fn subscription(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler).no_script().flag(AllowSubscribed)
}

fn subscribe(cx: &mut Context<'_>, args: &mut Args<'_>, topic: Topic) -> Result {
    if topic == ShardChannel && cx.caller != Caller::Client {
        return Err("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client".into());
    }
    cx.check_has_other_clients()?;
    cx.out.lift_limit()?;
    for name in args.rest() {
        cx.engine.subscribers.add(cx.session, topic, name);
        confirm(cx, topic, Some(name));
    }
    Ok(())
}

fn unsubscribe(cx: &mut Context<'_>, args: &mut Args<'_>, topic: Topic) -> Result {
    cx.out.lift_limit()?;
    if args.is_empty() {
        if cx.session.subscriptions[topic].is_empty() {
            confirm(cx, topic, None);
        }
        while let Some(name) = cx.session.subscriptions[topic].first().cloned() {
            cx.engine.subscribers.remove(cx.session, topic, &name);
            confirm(cx, topic, Some(&name));
        }
    }
    for name in args.rest() {
        cx.engine.subscribers.remove(cx.session, topic, name);
        confirm(cx, topic, Some(name));
    }
    Ok(())
}

/// Tells the client of one change, and how many subscriptions it has left.
fn confirm(cx: &mut Context<'_>, topic: Topic, name: Option<&[u8]>) {
    let (command, subscriptions) = (cx.name(), &cx.session.subscriptions);
    let count = match topic {
        ShardChannel => subscriptions[ShardChannel].len(),
        _ => subscriptions[Channel].len() + subscriptions[Topic::Pattern].len(),
    };
    let write = |out: &mut Reply| {
        out.bulk(command);
        out.bulk_or_null(name);
        out.int(count);
    };
    if cx.session.replies == Replies::On {
        cx.out.push(3);
        return write(cx.out);
    }
    // CLIENT REPLY silences replies, and this is a message.
    let mut body = cx.out.detached();
    write(&mut body);
    let (limit, now) = (cx.engine.settings.subscriber_limit, cx.ks.now());
    cx.session.post(
        MessageKind::Confirmation,
        &body.as_bytes().into(),
        limit,
        now,
        &mut cx.engine.stats,
    );
}

fn publish(cx: &mut Context<'_>, args: &mut Args<'_>, topic: Topic) -> Result {
    let [channel, message] = args.array()?;
    let count = cx.publish(topic, channel, message);
    cx.out.int(count);
    Ok(())
}

fn channels(cx: &mut Context<'_>, args: &mut Args<'_>, topic: Topic) -> Result {
    if args.len() > 1 {
        return Err(args.subcommand_error());
    }
    let pattern = args.optional();
    let names = cx.engine.subscribers[topic].keys();
    let matching = names.filter(|name| pattern.is_none_or(|pattern| matches(pattern, name)));
    cx.out.bulks(Vec::from_iter(matching));
    Ok(())
}

fn numsub(cx: &mut Context<'_>, args: &mut Args<'_>, topic: Topic) -> Result {
    cx.out.array(2 * args.len());
    for &name in args.rest() {
        cx.out.bulk(name);
        cx.out.int(cx.engine.subscribers[topic].get(name).map_or(0, |slots| slots.len()));
    }
    Ok(())
}

fn numpat(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.int(cx.engine.subscribers[Topic::Pattern].len());
    Ok(())
}

fn describe_limit(OutputLimit { hard, soft, grace }: OutputLimit) -> String {
    format!("normal 0 0 0 pubsub {hard} {soft} {}", grace.as_secs())
}

/// Reads groups of a class, a hard limit, a soft limit and seconds.
fn set_limit(settings: &mut Settings, text: &[u8]) -> std::result::Result<(), &'static str> {
    let words: Vec<&[u8]> = text.split(u8::is_ascii_whitespace).filter(|w| !w.is_empty()).collect();
    let (groups @ [_, ..], []) = words.as_chunks() else {
        return Err("Wrong number of arguments in buffer limit configuration.");
    };
    let mut limit = settings.subscriber_limit;
    for &[class, hard, soft, seconds] in groups {
        let size = |text| parse_bytes(text).map(saturating_usize);
        let seconds = parse_int(seconds).and_then(|seconds| u64::try_from(seconds).ok());
        let (Some(hard), Some(soft), Some(seconds)) = (size(hard), size(soft), seconds) else {
            return Err(
                "Error in hard, soft or soft_seconds setting in buffer limit configuration.",
            );
        };
        match &class.to_ascii_lowercase()[..] {
            b"pubsub" => limit = OutputLimit { hard, soft, grace: Duration::from_secs(seconds) },
            b"normal" if (hard, soft, seconds) == (0, 0, 0) => {}
            b"normal" | b"replica" | b"slave" => return Err("only the pubsub class has a limit"),
            _ => return Err("Invalid client class specified in buffer limit configuration."),
        }
    }
    settings.subscriber_limit = limit;
    Ok(())
}
