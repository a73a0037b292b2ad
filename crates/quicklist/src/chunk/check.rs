//! The invariants of one chunk.

use pack::Value;

use super::{ChunkRef, Format};
use crate::inspect::require;
use crate::{Config, Packing};

impl ChunkRef<'_> {
    pub(crate) fn check(&self, config: Config) -> Result<(), &'static str> {
        if self.is_compressed() {
            return self.decompressed().view().check(config);
        }
        if self.is_empty() {
            return require(self.buf.is_empty(), "an empty chunk holds a buffer");
        }
        require(self.len() <= config.max_items(), "a chunk holds too many items")?;
        if self.format == Format::Whole {
            require(self.len() == 1, "a whole item shares its chunk")?;
        } else {
            self.check_buffer(config)?;
        }
        let is_canonical = |value| match value {
            Value::Bytes(bytes) => Value::new(bytes) == value,
            Value::Int(_) => true,
        };
        require(self.values(0..self.len()).all(is_canonical), "an integer is stored as text")
    }

    fn check_buffer(&self, config: Config) -> Result<(), &'static str> {
        let slotted = self.format.slot_len() > 0;
        require(slotted || config.packing() != Packing::Slotted, "a chunk ignores the packing")?;
        let max_bytes = if config.grows_with_items() { usize::MAX } else { config.max_bytes() };
        require(
            self.capacity() <= max_bytes.min(self.format.max_capacity()),
            "a chunk is too large",
        )?;
        require(self.start <= self.end, "a chunk ends before it starts")?;
        require(usize::from(self.top) <= self.capacity(), "slots lie outside their buffer")?;
        let reach = usize::from(self.start) + self.used();
        require(reach <= self.top.into(), "payloads and slots overlap")?;
        if slotted {
            let ends = (0..self.len()).map(|index| self.slot(index)).filter_map(|slot| {
                if self.format == Format::Varied { Some(slot.text_end()) } else { slot.end() }
            });
            let offsets = [self.start.into()].into_iter().chain(ends);
            require(offsets.is_sorted(), "slots are out of order")?;
        }
        require(self.offset(self.len()) == self.end.into(), "payloads do not fill their span")
    }
}
