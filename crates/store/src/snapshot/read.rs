//! Reading a snapshot file.
//!
//! Building the values takes about as long as putting their keys into the table, so the caller's
//! thread does the first and another one the second.

use std::sync::mpsc;
use std::{panic, thread};

use kv::{Change, DatabaseId, Effect, Keyspace, Loader, Timestamp, Value};

use crate::Result;
use crate::error::WithPath;
use crate::frame::{End, Reader};
use crate::record::{self, Record, Records};
use crate::replay::does_not_apply;

/// How many frames one thread may be ahead of the other.
const MAX_WAITING: usize = 8;

/// Loads the keys of a snapshot into `keyspace`, which has no log.
pub(crate) fn read(reader: &mut Reader, keyspace: &mut Keyspace) -> Result<End> {
    // The shortest record of a key has six bytes.
    let max_keys = reader.len() / 6;
    let (sender, batches) = mpsc::sync_channel::<Batch>(MAX_WAITING);
    let load = move || {
        let loaded = keyspace.load(|loader| {
            batches.into_iter().try_for_each(|batch| {
                let offset = batch.offset;
                batch.load(loader, max_keys).map_err(|error| (offset, error))
            })
        });
        loaded.expect("only a log can fail a load")
    };
    thread::scope(|threads| {
        let loading = thread::Builder::new().name("store-load".into()).spawn_scoped(threads, load);
        let loading = loading.at(reader.path())?;
        let end = record::for_each_frame(reader, move |offset, records| {
            // If the other thread has stopped, its error is the one to report.
            sender.send(Batch::decode(offset, records)?).map_err(|_| String::new())
        });
        match loading.join().unwrap_or_else(|panic| panic::resume_unwind(panic)) {
            Ok(()) => end,
            Err((offset, error)) => Err(reader.damaged(offset, does_not_apply(error))),
        }
    })
}

/// The records that end in one frame.
struct Batch {
    /// Where the frame starts.
    offset: u64,
    items: Vec<Item>,
    /// Their keys and short strings, one after another.
    bytes: Vec<u8>,
}

enum Item {
    Reserve(DatabaseId, u64),
    Key { database: DatabaseId, key_len: usize, content: Content, deadline: Option<Timestamp> },
}

enum Content {
    Text { len: usize },
    Value(Value),
}

impl Batch {
    fn decode(offset: u64, records: &mut Records<'_>) -> Result<Self, String> {
        let (mut items, mut bytes) =
            (Vec::new(), Vec::with_capacity(records.bytes_left().min(1 << 20)));
        while let Some(record) = records.next()? {
            let (database, key, text, content, deadline) = match record {
                Record::Reserve(database, len) => {
                    items.push(Item::Reserve(database, len));
                    continue;
                }
                Record::Apply(Effect::Key {
                    database,
                    key,
                    change: Change::Set { text, deadline },
                }) => (database, key, text, Content::Text { len: text.len() }, deadline),
                Record::Apply(Effect::Key {
                    database,
                    key,
                    change: Change::Put { value, deadline },
                }) => (database, key, &[][..], Content::Value(value), deadline),
                Record::Apply(_) => {
                    return Err("a snapshot has a record that only a log may have".into());
                }
            };
            bytes.extend_from_slice(key);
            bytes.extend_from_slice(text);
            items.push(Item::Key { database, key_len: key.len(), content, deadline });
        }
        Ok(Self { offset, items, bytes })
    }

    fn load(self, loader: &mut Loader<'_>, max_keys: u64) -> kv::Result<()> {
        let mut bytes = &self.bytes[..];
        let mut take = |len| bytes.split_off(..len).expect("the batch has each item's bytes");
        for item in self.items {
            match item {
                Item::Reserve(database, len) => {
                    loader.reserve(database, len.min(max_keys) as usize)
                }
                Item::Key { database, key_len, content, deadline } => {
                    let key = take(key_len);
                    let change = match content {
                        Content::Text { len } => Change::Set { text: take(len), deadline },
                        Content::Value(value) => Change::Put { value, deadline },
                    };
                    loader.apply(Effect::Key { database, key, change })?;
                }
            }
        }
        Ok(())
    }
}
