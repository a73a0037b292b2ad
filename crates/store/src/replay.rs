//! Applying the records of a log to a keyspace.

use kv::{Effect, Keyspace};

use crate::record::{Record, Records};

/// How many records are decoded before the first is applied, while their keys are prefetched.
const BATCH: usize = 16;

/// Applies a frame of a log.
pub(crate) fn log(records: &mut Records<'_>, keyspace: &mut Keyspace) -> Result<(), String> {
    let mut batch = Vec::with_capacity(BATCH);
    keyspace.hold_time(|keyspace| {
        while let Some(record) = records.next()? {
            let Record::Apply(effect) = record else { continue };
            if let Effect::Key { database, key, .. } = effect {
                keyspace.prefetch(database, key);
            }
            batch.push(effect);
            if batch.len() == BATCH {
                batch.drain(..).try_for_each(|it| keyspace.apply(it)).map_err(does_not_apply)?;
            }
        }
        batch.into_iter().try_for_each(|it| keyspace.apply(it)).map_err(does_not_apply)
    })
}

pub(crate) fn does_not_apply(error: kv::Error) -> String {
    format!("a record does not apply ({error})")
}
