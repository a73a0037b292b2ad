//! IDs, entries and groups as the stream commands read and write them.

use kv::Keyspace;
use kv::number::parse_u64;
use kv::stream::{Deletion, Entry, Group, Id, RefPolicy};
use kv::stream_log::Error::MalformedId;

use crate::families::prelude::*;

/// Redis reads no longer ID than this, however many of its digits are leading zeros.
const MAX_ID_LEN: usize = 127;

/// The time in an ID, and the text of its sequence number if it has one.
#[inline]
pub(super) fn split_id(text: &[u8]) -> Result<(u64, Option<&[u8]>)> {
    let (ms, seq) = match text.iter().position(|&byte| byte == b'-') {
        Some(dash) => (&text[..dash], Some(&text[dash + 1..])),
        None => (text, None),
    };
    Ok((parse_u64(ms).filter(|_| text.len() <= MAX_ID_LEN).ok_or(MalformedId)?, seq))
}

#[inline]
fn id_or(text: &[u8], missing_seq: u64) -> Result<Id> {
    let (ms, seq) = split_id(text)?;
    Ok(Id::new(ms, seq.map_or(Some(missing_seq), parse_u64).ok_or(MalformedId)?))
}

/// `MS-SEQ`, or `MS` for `MS-0`.
#[inline]
pub(super) fn id(text: &[u8]) -> Result<Id> {
    id_or(text, 0)
}

/// All of the IDs, so that a bad one is found before any is acted on.
pub(super) fn ids(texts: &[&[u8]]) -> Result<Vec<Id>> {
    texts.iter().map(|text| id(text)).collect()
}

/// An ID, or `-` or `+` for the extremes.
pub(super) fn id_or_extreme(text: &[u8], missing_seq: u64) -> Result<Id> {
    match text {
        b"-" => Ok(Id::MIN),
        b"+" => Ok(Id::MAX),
        _ => id_or(text, missing_seq),
    }
}

/// The first ID of a range. A `(` before it leaves it out.
pub(super) fn range_start(text: &[u8]) -> Result<Id> {
    let Some(text) = text.strip_prefix(b"(") else { return id_or_extreme(text, 0) };
    id(text)?.successor().ok_or("ERR invalid start ID for the interval".into())
}

/// The last ID of a range, where a bare time takes in its whole millisecond.
pub(super) fn range_end(text: &[u8]) -> Result<Id> {
    let Some(text) = text.strip_prefix(b"(") else { return id_or_extreme(text, u64::MAX) };
    id_or(text, u64::MAX)?.predecessor().ok_or("ERR invalid end ID for the interval".into())
}

pub(super) fn ref_policy(keyword: &[u8]) -> Option<RefPolicy> {
    match keyword {
        b"KEEPREF" => Some(RefPolicy::KeepRefs),
        b"DELREF" => Some(RefPolicy::DeleteRefs),
        b"ACKED" => Some(RefPolicy::OnlyAcked),
        _ => None,
    }
}

/// The arguments of XDELEX and XACKDEL: a policy, and IDs that have yet to be parsed.
pub(super) fn policy_and_ids<'a>(args: &mut Args<'a>) -> Result<(RefPolicy, &'a [&'a [u8]])> {
    let (mut policy, mut ids) = (None, None);
    while let Some(keyword) = args.keyword() {
        match (keyword.upper(), ref_policy(keyword.upper())) {
            (_, Some(named)) if policy.is_none() => policy = Some(named),
            (b"IDS", _) if !args.is_empty() => {
                let count = args.count_or(1, "ERR Number of IDs must be a positive integer")?;
                let mismatch = "ERR The `numids` parameter must match the number of arguments";
                ids = Some(args.take(count).map_err(|_| mismatch)?);
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    Ok((policy.unwrap_or_default(), ids.ok_or("ERR IDS option is required")?))
}

/// The group, unless it or its key is missing.
pub(super) fn find_group<'a>(
    ks: &'a mut Keyspace,
    key: &'a [u8],
    name: &[u8],
) -> Result<Option<Group<'a>>> {
    Ok(ks.stream(key).read()?.and_then(|stream| stream.group(name).ok()))
}

pub(super) fn no_key_or_group(key: &[u8], group: &[u8], suffix: &str) -> Error {
    let start = b"NOGROUP No such key '";
    Error::join(&[start, key, b"' or consumer group '", group, b"'", suffix.as_bytes()])
}

pub(super) fn no_group(key: &[u8], group: &[u8]) -> Error {
    Error::join(&[b"NOGROUP No such consumer group '", group, b"' for key name '", key, b"'"])
}

#[inline]
pub(super) fn write_id(out: &mut Reply, id: Id) {
    // Two numbers of up to 20 digits, and a dash.
    let mut text = [b'-'; 41];
    let mut digits = itoa::Buffer::new();
    let ms = digits.format(id.ms).as_bytes();
    let seq_at = ms.len() + 1;
    text[..ms.len()].copy_from_slice(ms);
    let len = if id.seq < 10 {
        text[seq_at] = b'0' + id.seq as u8;
        seq_at + 1
    } else {
        let seq = digits.format(id.seq).as_bytes();
        text[seq_at..][..seq.len()].copy_from_slice(seq);
        seq_at + seq.len()
    };
    out.bulk(&text[..len]);
}

#[inline]
pub(super) fn write_fields(out: &mut Reply, entry: Entry<'_>) {
    out.array(2 * entry.fields().len());
    for (name, value) in entry.fields() {
        out.bulk(name);
        out.bulk(value);
    }
}

#[inline]
pub(super) fn write_entry(out: &mut Reply, entry: Entry<'_>) {
    out.array(2);
    write_id(out, entry.id());
    write_fields(out, entry);
}

pub(super) fn write_entries<'a>(
    out: &mut Reply,
    entries: impl ExactSizeIterator<Item = Entry<'a>>,
) {
    out.array(entries.len());
    for entry in entries {
        write_entry(out, entry);
        if out.overflowed() {
            break;
        }
    }
}

pub(super) fn write_deletion(out: &mut Reply, deletion: Deletion) {
    out.int(match deletion {
        Deletion::NotFound => -1,
        Deletion::Deleted => 1,
        Deletion::StillReferenced => 2,
    });
}

/// What XDELEX and XACKDEL reply when there is nothing to look in.
pub(super) fn write_none_found(out: &mut Reply, count: usize) {
    out.array(count);
    (0..count).for_each(|_| write_deletion(out, Deletion::NotFound));
}
