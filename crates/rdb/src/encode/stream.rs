//! Streams.
//!
//! ```text
//! stream     blocks, length, last ID, first ID, greatest deleted ID, entries added, groups,
//!            and from the fourth encoding on: IDMP window, producers with tokens, two counters
//! block      base ID, then a listpack: live count, deleted count, names, 0, entries
//! entry      flags, ID less the base, values or else names with values, number of elements so far
//! group      name, last delivered ID, entries read, pending entries, consumers,
//!            and in the fifth encoding: released IDs, oldest first
//! consumer   name, time seen, time active, the IDs that it holds
//! ```

use std::io::{Result, Write};

use kv::stream_log::{Entry, Group, Id, Pending, PendingFilter, Stream};

use super::{Encoder, runs};
use crate::Encoding;
use crate::format::entry_flag;
use crate::format::output::Output;

/// Redis's default limits for a block.
const BLOCK_ENTRIES: usize = 100;
const BLOCK_BYTES: usize = 4096;

impl Encoder {
    pub(super) fn stream(
        &mut self,
        output: &mut Output<impl Write>,
        stream: &Stream,
        encoding: Encoding,
    ) -> Result<()> {
        let size = |entry: Entry<'_>| {
            entry.fields().map(|(name, value)| name.len() + value.len()).sum::<usize>()
        };
        let blocks = runs(stream.iter().map(size), BLOCK_ENTRIES, BLOCK_BYTES);
        output.count(blocks.len())?;
        let (mut entries, mut block) = (stream.iter(), Vec::new());
        for len in blocks {
            block.clear();
            block.extend(entries.by_ref().take(len));
            self.block(output, &block)?;
        }

        let counters = stream.counters();
        output.count(stream.len())?;
        write_id(output, counters.last_id)?;
        write_id(output, stream.first().map_or(Id::MIN, |entry| entry.id()))?;
        write_id(output, counters.max_deleted_id)?;
        output.number(counters.entries_added)?;

        output.count(stream.groups().len())?;
        for (name, group) in stream.groups() {
            output.string(name)?;
            write_group(output, group, encoding)?;
        }
        if encoding >= Encoding::Stream4 {
            write_producers(output, stream)?;
        }
        Ok(())
    }

    fn block(&mut self, output: &mut Output<impl Write>, entries: &[Entry<'_>]) -> Result<()> {
        fn names<'a>(entry: &Entry<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
            entry.fields().map(|(name, _)| name)
        }

        let (first, pack) = (&entries[0], &mut self.listpack);
        let shared: Vec<_> = names(first).collect();
        pack.start();
        for number in [entries.len(), 0, shared.len()] {
            pack.push_int(number as i64);
        }
        shared.iter().for_each(|name| pack.push(name));
        pack.push_int(0);

        for entry in entries {
            let shares = names(entry).eq(shared.iter().copied());
            let fields = entry.fields().len() as i64;
            pack.push_int(if shares { entry_flag::SHARES_NAMES } else { 0 });
            pack.push_int(entry.id().ms.wrapping_sub(first.id().ms).cast_signed());
            pack.push_int(entry.id().seq.wrapping_sub(first.id().seq).cast_signed());
            if !shares {
                pack.push_int(fields);
            }
            for (name, value) in entry.fields() {
                if !shares {
                    pack.push(name);
                }
                pack.push(&value);
            }
            pack.push_int(if shares { 3 + fields } else { 4 + 2 * fields });
        }
        output.string(&id_bytes(first.id()))?;
        output.string(pack.finish()?)
    }
}

fn id_bytes(id: Id) -> [u8; 16] {
    (u128::from(id.ms) << 64 | u128::from(id.seq)).to_be_bytes()
}

/// An ID as two lengths.
fn write_id(output: &mut Output<impl Write>, id: Id) -> Result<()> {
    output.number(id.ms)?;
    output.number(id.seq)
}

fn write_group(
    output: &mut Output<impl Write>,
    group: Group<'_>,
    encoding: Encoding,
) -> Result<()> {
    write_id(output, group.position().last_delivered_id)?;
    output.number(group.position().entries_read.unwrap_or(u64::MAX))?;
    output.count(group.pending_len())?;
    for Pending { id, delivered_at, deliveries, .. } in group.pending(..) {
        output.raw(&id_bytes(id))?;
        output.millis(Some(delivered_at))?;
        output.number(deliveries)?;
    }

    // Before the fifth encoding every pending entry needs a consumer. Released ones get the one with
    // an empty name, which is how XPENDING shows them anyway.
    let released = if encoding < Encoding::Stream5 { group.released_len() } else { 0 };
    let needs_nameless = released > 0 && group.consumer("").is_none();
    let added = needs_nameless.then_some((&[][..], 0, None, 0));
    let consumers =
        group.consumers().map(|it| (it.name(), it.seen_at(), it.active_at(), it.pending_len()));
    output.count(consumers.len() + usize::from(needs_nameless))?;
    for (name, seen_at, active_at, held) in added.into_iter().chain(consumers) {
        output.string(name)?;
        output.millis(Some(seen_at))?;
        output.millis(active_at)?;
        if name.is_empty() && released > 0 {
            let nameless = group.pending(..).filter(|it| it.consumer.is_none_or(<[u8]>::is_empty));
            write_ids(output, held + released, nameless)?;
        } else {
            write_ids(
                output,
                held,
                group.pending_where(.., PendingFilter::default().consumer(name)),
            )?;
        }
    }

    if encoding >= Encoding::Stream5 {
        let released = group.pending_by_age().filter(|pending| pending.consumer.is_none());
        write_ids(output, group.released_len(), released)?;
    }
    Ok(())
}

fn write_ids<'a>(
    output: &mut Output<impl Write>,
    count: usize,
    pending: impl Iterator<Item = Pending<'a>>,
) -> Result<()> {
    output.count(count)?;
    pending.take(count).try_for_each(|pending| output.raw(&id_bytes(pending.id)))
}

fn write_producers(output: &mut Output<impl Write>, stream: &Stream) -> Result<()> {
    output.number(stream.token_window().seconds())?;
    output.number(stream.token_window().tokens())?;
    let tokens: Vec<_> = stream.tokens(0).collect();
    let producers = tokens.chunk_by(|a, b| a.producer == b.producer);
    output.count(producers.clone().count())?;
    for tokens in producers {
        output.string(tokens[0].producer)?;
        output.count(tokens.len())?;
        for token in tokens {
            output.string(token.token)?;
            write_id(output, token.id)?;
        }
    }
    output.number(stream.token_counters().added)?;
    output.number(stream.token_counters().duplicates)
}
