//! Writing a snapshot file.

use std::io;
use std::sync::Arc;

use kv::{DatabaseId, Snapshot};

use crate::Result;
use crate::folder::{File, Folder};
use crate::frame::{self, FILE_HEADER_LEN, Part};
use crate::layout::{Generation, Name};
use crate::record::Encoder;

/// About the size of a frame, and so of all the memory that writing takes.
const FRAME_BYTES: usize = 256 << 10;

/// Syncing as the file grows keeps the log's syncs from queueing behind one huge flush.
const SYNC_BYTES: u64 = 4 << 20;

/// Stores `snapshot` as the start of `generation`, whose log exists.
pub(crate) fn write(
    folder: &dyn Folder,
    generation: Generation,
    snapshot: Snapshot,
) -> Result<Arc<dyn File>> {
    Name::Snapshot(generation).create(folder, move |file| fill(file, &snapshot))
}

fn fill(file: &dyn File, snapshot: &Snapshot) -> io::Result<()> {
    let mut encoder = Encoder::new(FRAME_BYTES);
    let mut offset = FILE_HEADER_LEN as u64;
    let mut flush = |encoder: &mut Encoder| {
        encoder.flush(offset, Part::Last, |bytes| {
            let start = offset;
            offset += bytes.len() as u64;
            file.write_all_at(start, bytes)?;
            if start / SYNC_BYTES == offset / SYNC_BYTES { Ok(()) } else { file.sync() }
        })
    };
    for database in DatabaseId::all() {
        let effects = snapshot.effects(database);
        encoder.reserve(database, effects.len())?;
        for effect in effects {
            encoder.push(&effect, &mut flush)?;
        }
    }
    flush(&mut encoder)?;
    file.write_all_at(offset, &frame::seal(offset))
}
