//! Appending, deleting and trimming.

use kv::stream::{Appended, Counters, Id, NewId, RefPolicy, Token, Trim, content_token};
use kv::stream_log::Error::ZeroId;

use super::syntax::{self, write_id};
use crate::args::{Keyword, saturating_usize};
use crate::families::prelude::*;

/// The options that XADD and XTRIM share.
#[derive(Default)]
struct TrimOptions {
    goal: Option<Trim>,
    approximate: bool,
    limit: Option<usize>,
    refs: Option<RefPolicy>,
}

impl TrimOptions {
    /// Reads the option that `keyword` starts, and says whether it is one.
    fn read(&mut self, keyword: &[u8], args: &mut Args<'_>) -> Result<bool> {
        match keyword {
            b"MAXLEN" | b"MINID" if !args.is_empty() => {
                if self.goal.is_some() {
                    return Err("ERR syntax error, MAXLEN and MINID options at the same time are \
                                not compatible"
                        .into());
                }
                self.approximate = args.len() > 1 && !args.eat("=") && args.eat("~");
                self.goal = Some(match keyword {
                    b"MINID" => Trim::min_id(syntax::id(args.bytes()?)?),
                    _ => Trim::max_len(size(args, "ERR The MAXLEN argument must be >= 0.")?),
                });
            }
            b"LIMIT" if !args.is_empty() => {
                self.limit = Some(size(args, "ERR The LIMIT argument must be >= 0.")?);
            }
            _ if self.refs.is_some() => return Ok(false),
            _ => {
                self.refs = syntax::ref_policy(keyword);
                return Ok(self.refs.is_some());
            }
        }
        Ok(true)
    }

    #[inline]
    fn finish(self, config: &kv::Config) -> Result<Option<Trim>> {
        if self.goal.is_none() && self.limit.is_some_and(|limit| limit > 0) {
            return Err("ERR syntax error, LIMIT cannot be used without specifying a trimming \
                        strategy"
                .into());
        }
        if self.limit.is_some() && !self.approximate {
            return Err(
                "ERR syntax error, LIMIT cannot be used without the special ~ option".into()
            );
        }
        Ok(self.goal.map(|trim| {
            let trim = trim.refs(self.refs.unwrap_or_default());
            let hundred_blocks = 100 * config.stream.max_block_entries().unwrap_or(100).min(10_000);
            match self.limit.unwrap_or(hundred_blocks) {
                _ if !self.approximate => trim,
                0 => trim.approximate(),
                limit => trim.approximate().limit(limit),
            }
        }))
    }
}

fn size(args: &mut Args<'_>, if_negative: &'static str) -> Result<usize> {
    Some(args.int()?).filter(|&size| size >= 0).map(saturating_usize).ok_or(if_negative.into())
}

/// The producer of an idempotent append, and its token unless that is a hash of the fields.
type Idempotence<'a> = (&'a [u8], Option<&'a [u8]>);

fn idempotence<'a>(has_token: bool, args: &mut Args<'a>) -> Result<Idempotence<'a>> {
    let (producer, token) = (args.bytes()?, has_token.then(|| args.bytes()).transpose()?);
    match (producer, token) {
        ([], None) => Err("ERR syntax error, IDMPAUTO requires a non-empty producer ID".into()),
        ([], _) => Err("ERR syntax error, IDMP requires a non-empty producer ID".into()),
        (_, Some([])) => Err("ERR syntax error, IDMP requires a non-empty idempotent ID".into()),
        given => Ok(given),
    }
}

fn new_id(text: &[u8]) -> Result<NewId> {
    match syntax::split_id(text)? {
        (ms, Some(b"*")) => Ok(NewId::NextIn(ms)),
        _ => syntax::id(text).map(NewId::Exact),
    }
}

pub(super) fn xadd(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let (mut trim, mut creates, mut once, mut id) = (TrimOptions::default(), true, None, None);
    while let Some(word) = args.optional().filter(|word| *word != b"*") {
        let keyword = Keyword::new(word);
        match (keyword.upper(), args.len()) {
            (b"NOMKSTREAM", _) => creates = false,
            (b"IDMP", 2..) | (b"IDMPAUTO", 1..) if once.is_some() => {
                return Err("ERR syntax error, IDMP/IDMPAUTO specified multiple times".into());
            }
            (b"IDMP", 2..) => once = Some(idempotence(true, args)?),
            (b"IDMPAUTO", 1..) => once = Some(idempotence(false, args)?),
            (option, _) if trim.read(option, args)? => {}
            _ => {
                id = Some(new_id(word)?);
                break;
            }
        }
    }
    if once.is_some() && id.is_some() {
        return Err(
            "ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs".into()
        );
    }
    let trim = trim.finish(cx.ks.config())?;
    let pairs = args.pairs().filter(|pairs| !pairs.is_empty()).ok_or_else(|| cx.arity_error())?;
    let fields = pairs.iter().map(|&[name, value]| (name, value));
    if id == Some(NewId::Exact(Id::MIN)) {
        return Err(ZeroId.into());
    }
    if !creates && cx.ks.stream(key).read()?.is_none() {
        cx.out.null();
        return Ok(());
    }

    let mut stream = cx.ks.stream(key);
    let outcome = match (once, id) {
        (Some((producer, Some(token))), _) => stream.append_once(producer, token, fields)?,
        (Some((producer, None)), _) => {
            stream.append_once(producer, content_token(fields.clone()), fields)?
        }
        (None, Some(id)) => Appended::New(stream.append_as(id, fields)?),
        (None, None) => Appended::New(stream.append(fields)?),
    };
    if let (Appended::New(_), Some(trim)) = (outcome, trim) {
        stream.trim(trim)?;
    }
    write_id(cx.out, outcome.id());
    Ok(())
}

pub(super) fn xtrim(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, mut options) = (args.bytes()?, TrimOptions::default());
    while let Some(keyword) = args.keyword() {
        if !options.read(keyword.upper(), args)? {
            return Err(Error::SYNTAX);
        }
    }
    // A missing strategy is reported ahead of a misplaced `LIMIT 0`.
    options.limit = options.limit.filter(|&limit| limit > 0 || options.goal.is_some());
    let trim = options.finish(cx.ks.config())?;
    let trim = trim.ok_or("ERR syntax error, XTRIM must be called with a trimming strategy")?;
    cx.out.int(cx.ks.stream(key).trim(trim)?);
    Ok(())
}

pub(super) fn xdel(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, mut deleted) = (args.bytes()?, 0);
    if cx.ks.stream(key).read()?.is_some() {
        let mut stream = cx.ks.stream(key);
        for id in syntax::ids(args.rest())? {
            deleted += usize::from(stream.delete(id)?);
        }
    }
    cx.out.int(deleted);
    Ok(())
}

pub(super) fn xdelex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let exists = cx.ks.stream(key).read()?.is_some();
    let (policy, ids) = syntax::policy_and_ids(args)?;
    if !exists {
        syntax::write_none_found(cx.out, ids.len());
        return Ok(());
    }
    let mut stream = cx.ks.stream(key);
    cx.out.array(ids.len());
    for id in syntax::ids(ids)? {
        syntax::write_deletion(cx.out, stream.delete_with_policy(id, policy)?);
    }
    Ok(())
}

pub(super) fn xsetid(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, last_id) = (args.bytes()?, syntax::id(args.bytes()?)?);
    let (mut entries_added, mut max_deleted_id) = (None, Id::MIN);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"ENTRIESADDED" => {
                let count = u64::try_from(args.int()?);
                entries_added = Some(count.map_err(|_| "ERR entries_added must be positive")?);
            }
            b"MAXDELETEDID" => {
                max_deleted_id = syntax::id(args.bytes()?)?;
                if last_id < max_deleted_id {
                    return Err("ERR The ID specified in XSETID is smaller than the provided \
                                max_deleted_entry_id"
                        .into());
                }
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    let old = cx.ks.stream(key).read()?.ok_or(Error::NO_SUCH_KEY)?.counters();
    // The old greatest deleted ID bounds the last ID even when it is about to be replaced.
    if max_deleted_id == Id::MIN || last_id < old.max_deleted_id {
        max_deleted_id = old.max_deleted_id;
    }
    let entries_added = entries_added.unwrap_or(old.entries_added);
    cx.ks.stream(key).set_counters(Counters { last_id, entries_added, max_deleted_id })?;
    cx.out.ok();
    Ok(())
}

pub(super) fn xcfgset(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let mut window = cx.ks.stream(key).read()?.ok_or(Error::NO_SUCH_KEY)?.token_window();
    if args.is_empty() {
        return Err("ERR At least one parameter must be specified".into());
    }
    let (mut has_seconds, mut has_tokens) = (false, false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            _ if args.is_empty() => return Err(Error::SYNTAX),
            b"IDMP-DURATION" if has_seconds => {
                return Err("ERR IDMP-DURATION specified multiple times".into());
            }
            b"IDMP-MAXSIZE" if has_tokens => {
                return Err("ERR IDMP-MAXSIZE specified multiple times".into());
            }
            b"IDMP-DURATION" => {
                (window, has_seconds) = (window.with_seconds(args.int()? as u64)?, true)
            }
            b"IDMP-MAXSIZE" => {
                (window, has_tokens) = (window.with_tokens(args.int()? as u64)?, true)
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    cx.ks.stream(key).set_token_window(window)?;
    cx.out.ok();
    Ok(())
}

pub(super) fn xidmprecord(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, producer, token, id] = args.array()?;
    let id = syntax::id(id)?;
    if producer.is_empty() {
        return Err("ERR producer ID must be non-empty".into());
    }
    if token.is_empty() {
        return Err("ERR idempotent ID must be non-empty".into());
    }
    cx.ks.stream(key).record_token(Token { producer, token, id })?;
    cx.out.ok();
    Ok(())
}
