//! The size and format of a chunk's buffer: when it grows, shrinks or is rewritten, and when its
//! items slide, which is to move them within it so that the free space is at the end that needs it.

use alloc::{boxed::Box, vec, vec::Vec};
use core::{mem, ops::Deref};

use pack::{Value, size_class};

use super::format::{FormatSizes, SLOT, Slot, read_int, write_payload};
use super::sizing::{ALLOCATION_STEP, SMALL};
use super::{Chunk, ChunkRef, Format, Role, State};
use crate::{Config, End};

impl Chunk {
    /// A chunk of one item, with no free space.
    pub(crate) fn new(value: Value<'_>, config: Config) -> Self {
        let (format, needed) = FormatSizes::of(value).best(config);
        match (value, format) {
            (Value::Bytes(bytes), _) if needed > config.max_bytes() => Self::whole(bytes),
            (Value::Bytes(bytes), Format::Text(end)) => {
                Self { end, top: end, format, ..Self::whole(bytes) }
            }
            _ => Self::encode((format, needed), [value].into_iter()),
        }
    }

    fn whole(bytes: &[u8]) -> Self {
        Self { buf: bytes.into(), len: 1, ..Self::default() }
    }

    /// A chunk of one item to go beside `neighbour` at `end` of a list, with its free space at that
    /// end. It takes the buffer of a spare chunk if that is of a useful size.
    pub(crate) fn open(
        value: Value<'_>,
        end: End,
        neighbour: ChunkRef<'_>,
        spare: Option<Self>,
        role: Role,
        config: Config,
    ) -> Self {
        let sizes = FormatSizes::of(value);
        let (mut format, mut needed) = sizes.best(config);
        // A reused buffer is not repacked when it is full, so it starts in the mixed format if its
        // neighbour needed that.
        if spare.is_some()
            && neighbour.format == Format::Mixed
            && neighbour.sizes().best(config).0 == Format::Mixed
            && sizes.slotted_bytes <= role.limit(Format::Mixed, needed, config)
        {
            (format, needed) = (Format::Mixed, sizes.slotted_bytes);
        }
        let limit = role.limit(format, needed, config);
        if let Value::Bytes(bytes) = value
            && needed > limit
        {
            return Self::whole(bytes);
        }
        let limit = limit.max(role.limit(format, neighbour.item_bytes(), config));
        let useful = needed..=format.max_capacity().min(4 * limit);
        let mut chunk = match spare.filter(|spare| useful.contains(&spare.capacity())) {
            Some(spare) => Self::blank(format, spare.buf),
            None => Self::blank(format, zeroed(role.capacity(needed, 1, config).min(limit))),
        };
        chunk.lay_out(chunk.capacity(), needed, end);
        chunk.push_into_room(end, value);
        chunk
    }

    fn blank(format: Format, buf: Box<[u8]>) -> Self {
        Self { top: buf.len() as u16, buf, format, ..Self::default() }
    }

    /// A chunk of `values`, which take `bytes` in `format`.
    pub(super) fn encode<'a>(
        (format, bytes): (Format, usize),
        values: impl Iterator<Item = Value<'a>>,
    ) -> Self {
        let mut chunk = Self::blank(format, zeroed(bytes));
        values.for_each(|value| chunk.push_into_room(End::Back, value));
        chunk
    }

    /// Makes room for `value` at `end`. Returns false if the chunk is full.
    pub(crate) fn make_room(
        &mut self,
        end: End,
        value: Value<'_>,
        role: Role,
        config: Config,
    ) -> bool {
        let (len, capacity) = (self.len(), self.capacity());
        if self.format == Format::Whole || len >= config.max_items() {
            return false;
        }
        if self.state == State::Sealed
            && self.used() > role.limit(self.format, self.item_bytes(), config) / 2
        {
            return false;
        }
        let steady =
            role == Role::Only && self.len <= mem::replace(&mut self.last_full_len, self.len);
        let needed_as_is = self
            .format
            .payload_len(value)
            .map(|width| self.used() + width + self.format.slot_len());
        let (format, needed) = match needed_as_is {
            Some(needed) if steady || role != Role::Only => (self.format, needed),
            Some(needed) if needed + needed / 8 <= capacity => (self.format, needed),
            _ => self.sizes().join(FormatSizes::of(value)).best(config),
        };

        let Some(resized) = self.capacity_for((format, needed), role, steady, config) else {
            return false;
        };
        if format != self.format {
            self.convert(format, resized);
        }
        self.lay_out(resized, needed, end);
        if steady {
            self.state = State::Steady;
        }
        true
    }

    /// The size of buffer in which to lay out one more item, when all will take `needed` bytes in
    /// `format`. `None` if the chunk is full.
    fn capacity_for(
        &self,
        (format, needed): (Format, usize),
        role: Role,
        steady: bool,
        config: Config,
    ) -> Option<usize> {
        if needed > format.max_capacity() {
            return None;
        }
        let (len, capacity) = (self.len() + 1, self.capacity().min(format.max_capacity()));
        let mut limit = role.limit(format, needed / len, config);
        let (roomy, wanted) = if steady {
            // A steady queue slides each time that it has used its free space, so it gets more,
            // which does not count against the limit unless the size is fixed.
            if config.grows_with_items() && needed <= limit {
                limit *= 2;
            }
            (needed + needed / 4..=SMALL.max(32 * needed), needed + needed / 2 + 2 * needed / len)
        } else if role == Role::Only && needed > capacity {
            // Short lists come in millions, so one takes only the room that the allocator adds
            // anyway.
            (needed..=usize::MAX, size_class(needed))
        } else {
            (needed + needed / 8..=usize::MAX, role.capacity(needed, len, config))
        };
        if roomy.contains(&capacity) {
            return Some(capacity);
        }
        let resized = if role.keeps(self.capacity(), limit) { capacity } else { wanted.min(limit) };
        let only_slides = format == self.format && resized <= capacity;
        let margin = if only_slides { role.min_free_to_slide(resized) } else { 0 };
        (needed + margin <= resized).then_some(resized)
    }

    /// Changes to a `format` in which the items fit `capacity`. A format that takes more kinds of
    /// item is reached in place, so that a reused buffer stays in use.
    fn convert(&mut self, format: Format, capacity: usize) {
        let (len, old) = (self.len(), self.format);
        let in_place = match (old, format) {
            (Format::Text(_), Format::Varied | Format::Mixed) => true,
            (Format::Varied, Format::Mixed) => true,
            (Format::Ints(narrow), Format::Ints(wide)) => narrow < wide,
            (Format::Ints(_), Format::Mixed) => self.used() + len * SLOT <= capacity,
            _ => false,
        };
        if !in_place {
            let converted = Self::encode((format, capacity), self.values(0..len));
            return *self = Self { last_full_len: self.last_full_len, ..converted };
        }
        self.relocate(capacity, 0, capacity);
        self.format = format;
        let number_at = |buf: &[u8], index: usize, width: u16| {
            Value::Int(read_int(&buf[index * usize::from(width)..][..width.into()]))
        };
        match (old, format) {
            (Format::Text(width), _) => (0..len).for_each(|index| {
                self.set_slot(index, Slot::of_text((index + 1) * usize::from(width)));
            }),
            // The integers move up, so the last goes first.
            (Format::Ints(narrow), Format::Ints(wide)) => {
                for index in (0..len).rev() {
                    let number = number_at(&self.buf, index, narrow);
                    write_payload(
                        &mut self.buf[index * usize::from(wide)..][..wide.into()],
                        number,
                    );
                }
                self.end = self.len * wide;
            }
            // No payload grows, so none is written over one that is still to be read.
            (Format::Ints(width), _) => {
                (self.len, self.end) = (0, 0);
                for index in 0..len {
                    self.push_into_room(End::Back, number_at(&self.buf, index, width));
                }
            }
            // The slots of text are the same in both slotted formats.
            _ => {}
        }
    }

    /// Lays the chunk out in `capacity` bytes, of which it will use `needed` once an item has been
    /// pushed at `end`.
    fn lay_out(&mut self, capacity: usize, needed: usize, end: End) {
        let spare = capacity - needed;
        // A chunk that grows at both ends would otherwise slide on every push.
        let both_ends = self.grew_at.replace(end) == Some(end.opposite());
        let outer = match end {
            _ if both_ends => spare / 2,
            End::Front => spare,
            End::Back => 0,
        };
        // The outer space is in two parts, one for payloads and one for slots, so estimate how many
        // items will come. Err on the high side: once the slots run out, the rest is unusable until
        // a slide.
        let slot_len = self.format.slot_len();
        let slots = (outer * (self.len() + 1)).checked_div(needed).unwrap_or(0) * slot_len;
        let mut slots = outer.min(slots + slots.min(outer / 128));
        let mut payloads = outer - slots;
        if end == End::Front {
            slots += slot_len;
            payloads += needed - self.used() - slot_len;
        }
        self.relocate(capacity, payloads, capacity - slots);
        self.reopen();
    }

    /// Resizes the buffer, and moves the payloads and the slots to a new `start` and `top`.
    fn relocate(&mut self, capacity: usize, start: usize, top: usize) {
        let payloads = usize::from(self.start)..usize::from(self.end);
        let slots = self.slot_range(0..self.len());
        let bottom = top - slots.len();

        let mut buf = Vec::from(mem::take(&mut self.buf));
        buf.reserve_exact(capacity.saturating_sub(buf.len()));
        buf.resize(capacity.max(buf.len()), 0);
        // Whichever part moves towards the other goes second.
        if start > payloads.start {
            buf.copy_within(slots, bottom);
            buf.copy_within(payloads, start);
        } else {
            if start < payloads.start {
                buf.copy_within(payloads, start);
            }
            buf.copy_within(slots, bottom);
        }
        buf.truncate(capacity);
        self.buf = buf.into();

        let distance = (start as u16).wrapping_sub(self.start);
        self.start = start as u16;
        self.end = self.end.wrapping_add(distance);
        self.top = top as u16;
        self.move_slots(0..self.len(), distance);
    }

    /// Gives a chunk that will take no more pushes its smallest form, unless its buffer is one of
    /// those that a queue keeps reusing.
    pub(crate) fn seal(&mut self, role: Role, config: Config) {
        if self.format == Format::Whole {
            return;
        }
        let was_sealed = mem::replace(&mut self.state, State::Sealed) == State::Sealed;
        if let Role::End { has_spare: true, .. } = role {
            return self.shrink_if_over(SMALL.max(4 * self.used()));
        }
        if !was_sealed {
            let best @ (format, bytes) = self.sizes().best(config);
            if bytes < self.used() && bytes <= format.max_capacity() {
                let repacked = Self::encode(best, self.values(0..self.len()));
                *self = Self { state: State::Sealed, ..repacked };
            }
        }
        self.shrink_if_over(self.used() + self.used() / 128 + ALLOCATION_STEP);
    }

    /// Frees the room that removals have left.
    pub(crate) fn shrink(&mut self, role: Role) {
        if self.is_sparse(role) {
            self.shrink_to_fit();
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.shrink_if_over(self.used());
    }

    fn shrink_if_over(&mut self, tolerated: usize) {
        if self.capacity() > tolerated && !self.is_compressed() {
            self.relocate(self.used(), 0, self.used());
            if self.state == State::Steady {
                self.state = State::Open;
            }
        }
    }
}

impl<B: Deref<Target = [u8]>> Chunk<B> {
    /// The average size of an item.
    fn item_bytes(&self) -> usize {
        self.used() / self.len().max(1)
    }

    pub(super) fn sizes(&self) -> FormatSizes {
        let (len, has_ints) = (self.len(), self.format == Format::Mixed);
        match self.format {
            Format::Text(_) => {
                let slotted_bytes = self.used() + len * SLOT;
                FormatSizes { len, uniform: Some(self.format), slotted_bytes, has_ints }
            }
            Format::Ints(width) => {
                let payloads = &self.buf[self.start.into()..self.end.into()];
                FormatSizes::of_ints(payloads.chunks_exact(width.into()).map(read_int))
            }
            Format::Varied | Format::Mixed | Format::Whole => {
                let uniform =
                    self.values(0..len).try_fold(FormatSizes::default(), |sizes, value| {
                        Some(sizes.join(FormatSizes::of(value)))
                            .filter(|sizes| sizes.uniform.is_some())
                    });
                uniform.unwrap_or(FormatSizes {
                    len,
                    uniform: None,
                    slotted_bytes: self.used(),
                    has_ints,
                })
            }
        }
    }

    /// Whether this is the only chunk of a queue whose length has not fallen far. Its bytes may
    /// swing widely all the same, as long and short items pass through.
    #[inline(always)]
    pub(crate) fn is_steady(&self) -> bool {
        self.state == State::Steady && self.len >= self.last_full_len / 2
    }

    /// Whether removals have left so much room that the buffer should shrink.
    #[inline(always)]
    pub(crate) fn is_sparse(&self, role: Role) -> bool {
        let tolerated = match role {
            Role::Only | Role::End { .. } => SMALL.max(self.used().saturating_mul(4)),
            Role::Interior => self.used() + self.used() / 8 + ALLOCATION_STEP,
        };
        self.capacity() > tolerated && !(role == Role::Only && self.is_steady())
    }

    /// Whether the items take at most `1 / parts` of the chunk size in `config`.
    pub(crate) fn fits(&self, parts: usize, config: Config) -> bool {
        self.len() <= config.max_items() / parts && self.used() <= config.max_bytes() / parts
    }
}

fn zeroed(capacity: usize) -> Box<[u8]> {
    vec![0; capacity].into()
}
