//! Replaying the effects of writes to a stream.

use stream_log::GroupMut;

use super::{Pending, Stream, Token, TokenWindow, Trim};
use crate::base::Result;
use crate::storage::Key;
use crate::write::Keyspace;
use crate::write::effect::{GroupChange, StreamChange};

impl StreamChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        keyspace.write(key, |stream: &mut Stream, edit| {
            self.apply_to(stream)?;
            edit.record(|| self);
            Ok(())
        })
    }

    fn apply_to(&self, stream: &mut Stream) -> Result<(), stream_log::Error> {
        match *self {
            Self::Append(ref entry) => _ = stream.append(entry.id(), entry.fields())?,
            Self::Delete { id, refs } => _ = stream.delete_with_policy(id, refs),
            Self::Trim { len, refs } => _ = stream.trim(Trim::max_len(len).refs(refs)),
            Self::Counters(counters) => stream.set_counters(counters)?,
            Self::CreateGroup { name, position } => _ = stream.create_group(name, position)?,
            Self::RemoveGroup(name) => _ = stream.remove_group(name),
            Self::Group { name, change } => change.apply_to(stream.group_mut(name)?),
            Self::Token { producer, token, id } => {
                stream.restore_token(Token { producer, token, id })
            }
            Self::ExpireTokens(now) => stream.expire_tokens(now),
            Self::TokenWindow { seconds, tokens } => {
                let window = TokenWindow::default().with_seconds(seconds)?.with_tokens(tokens)?;
                stream.set_token_window(window);
            }
            Self::TokenCounters(counters) => stream.set_token_counters(counters),
        }
        Ok(())
    }
}

impl GroupChange<'_> {
    fn apply_to(self, mut group: GroupMut<'_>) {
        match self {
            Self::Position(position) => group.set_position(position),
            Self::Read { consumer, count, at, no_ack: false } => {
                _ = group.read(consumer, count, at)
            }
            Self::Read { consumer, count, at, .. } => _ = group.read_no_ack(consumer, count, at),
            Self::Pending { id, consumer, delivered_at, deliveries } => {
                group.restore_pending(Pending { id, consumer, delivered_at, deliveries });
            }
            Self::Ack(id) => _ = group.ack(id),
            Self::Consumer { name, seen_at, active_at } => {
                group.restore_consumer(name, seen_at, active_at);
            }
            Self::RemoveConsumer(name) => _ = group.remove_consumer(name),
        }
    }
}
