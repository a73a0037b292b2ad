//! The values of one call, and the tables that they reach.

use std::ffi::{CStr, c_char, c_int};
use std::{ptr, slice};

use mlua_sys as ffi;

use super::state::{Shared, StopReason, stack_address};
use super::{Raise, Result};
use crate::run::Run;

/// How much of the thread's stack a script may have used when it goes one level deeper.
const MAX_THREAD_STACK: usize = 768 << 10;

/// The bytes that a slot of an array takes.
const SLOT_BYTES: usize = 16;

/// The stack of the current call. A method that may drop a value takes `&mut self`, so a string
/// that is borrowed from the stack cannot be collected.
pub(crate) struct Stack<'a> {
    pub(super) raw: *mut ffi::lua_State,
    pub(super) shared: &'a Shared,
}

/// A place on the stack, counted from 1 at the bottom. A function's arguments come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub(super) c_int);

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    /// The slot is above the top, as for an argument that was left out.
    Missing,
    Nil,
    Boolean(bool),
    Number(f64),
    String(&'a [u8]),
    /// `cjson.null`, the only userdata that a script can get.
    Null,
    Table,
    Function,
    Thread,
}

/// A value that can be pushed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scalar<'a> {
    Nil,
    Boolean(bool),
    Number(f64),
    String(&'a [u8]),
    Null,
}

/// A function that is running.
pub(super) struct Frame {
    /// The name by which it was called, or `?`.
    pub(super) name: Vec<u8>,
    pub(super) is_method: bool,
    pub(super) source: Vec<u8>,
    /// The source as error messages name it.
    pub(super) short_source: Vec<u8>,
    /// `None` unless it is written in Lua.
    pub(super) line: Option<c_int>,
}

impl Slot {
    /// A table that scripts cannot reach.
    pub(crate) const REGISTRY: Self = Self(ffi::LUA_REGISTRYINDEX);
    pub(crate) const GLOBALS: Self = Self(ffi::LUA_GLOBALSINDEX);

    /// Slot `number`, which counts from 1.
    pub(crate) const fn at(number: usize) -> Self {
        Self(if number == 0 { 1 } else { number as c_int & c_int::MAX })
    }
}

impl<'a> Stack<'a> {
    /// # Safety
    ///
    /// `raw` must be a thread of a [`State`](super::State) that stays entered during `'a`, and no
    /// other `Stack` may be used for the same call meanwhile.
    #[inline]
    pub(super) unsafe fn from_raw(raw: *mut ffi::lua_State) -> Self {
        let mut shared = ptr::null_mut();
        // SAFETY: the allocator of such a state has a pointer to its `Shared`.
        unsafe {
            ffi::lua_getallocf(raw, &mut shared);
            Self { raw, shared: &*shared.cast::<Shared>() }
        }
    }

    /// The run that the state was entered for.
    #[inline]
    pub(crate) fn run(&self) -> Result<&'a Run<'a>> {
        // SAFETY: `State::enter` set this to null, or to a run that outlives `'a`. A `Run` lets
        // nothing borrowed be stored in it, so its lifetime may be shortened.
        let run = unsafe { self.shared.run.get().cast::<Run<'a>>().as_ref() };
        run.ok_or_else(|| Raise::message("no script is running"))
    }

    /// Fails if the run has to end, and otherwise asks the host whether it may go on.
    pub(crate) fn poll(&self) -> Result {
        self.check_memory(0)?;
        if self.run()?.host().poll().is_break() {
            self.record_error_position();
            return Err(self.stop(StopReason::Host));
        }
        Ok(())
    }

    /// Fails, and ends the run, unless `bytes` more fit the limit.
    #[inline]
    pub(crate) fn check_memory(&self, bytes: usize) -> Result {
        match self.shared.stop.get() {
            Some(why) => Err(self.stop(why)),
            None if self.shared.used.get().saturating_add(bytes) > self.shared.limit => {
                Err(self.stop(StopReason::OutOfMemory))
            }
            None => Ok(()),
        }
    }

    #[cold]
    fn stop(&self, why: StopReason) -> Raise {
        self.shared.stop.set(Some(why));
        Raise::stop()
    }

    /// Fails if the thread's stack has no room for another level of recursion.
    pub(crate) fn check_depth(&self) -> Result {
        if self.shared.entered_at.get().abs_diff(stack_address()) > MAX_THREAD_STACK {
            return Err(Raise::message("C stack overflow"));
        }
        Ok(())
    }

    /// Whether `count` more values fit. A call has at most 8,000.
    #[inline]
    pub(crate) fn has_room(&self, count: usize) -> bool {
        // SAFETY: the thread is open, and this only ever returns.
        c_int::try_from(count)
            .is_ok_and(|count| unsafe { ffi::lua_checkstack(self.raw, count) } != 0)
    }

    /// Makes sure that a value which allocates `bytes` can be pushed.
    #[inline]
    pub(super) fn reserve(&self, bytes: usize) -> Result {
        self.check_memory(bytes)?;
        if self.has_room(1) { Ok(()) } else { Err(Raise::message("stack overflow")) }
    }

    /// The number of values.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        // SAFETY: the thread is open.
        unsafe { ffi::lua_gettop(self.raw) as usize }
    }

    /// The slot of the value that was pushed last.
    #[inline]
    pub(crate) fn top(&self) -> Slot {
        Slot::at(self.len())
    }

    /// Drops all values but the first `len`.
    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        if len < self.len() {
            // SAFETY: the top only moves down, and not below the bottom.
            unsafe { ffi::lua_settop(self.raw, len as c_int) }
        }
    }

    #[inline]
    pub(crate) fn pop(&mut self) {
        self.truncate(self.len().saturating_sub(1));
    }

    /// Moves the top value to `slot`, and those from there on up by one.
    pub(crate) fn move_top_to(&mut self, slot: Slot) {
        if (1..=self.len() as c_int).contains(&slot.0) {
            // SAFETY: the slot is on the stack.
            unsafe { ffi::lua_insert(self.raw, slot.0) }
        }
    }

    /// Pops the top value into `slot`, in place of what it held.
    pub(crate) fn replace(&mut self, slot: Slot) {
        let is_globals = slot == Slot::GLOBALS && self.get(self.top()) == Value::Table;
        if is_globals || (1..self.len() as c_int).contains(&slot.0) {
            // SAFETY: there is a top value, and the slot may take it.
            unsafe { ffi::lua_replace(self.raw, slot.0) }
        }
    }

    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> Value<'_> {
        // SAFETY: any slot may be read, and each is read as its own type, which converts nothing.
        // A string lives while it is in its slot, and so as long as `self` is borrowed.
        unsafe {
            match ffi::lua_type(self.raw, slot.0) {
                ffi::LUA_TNONE => Value::Missing,
                ffi::LUA_TNIL => Value::Nil,
                ffi::LUA_TBOOLEAN => Value::Boolean(ffi::lua_toboolean(self.raw, slot.0) != 0),
                ffi::LUA_TNUMBER => Value::Number(ffi::lua_tonumber(self.raw, slot.0)),
                ffi::LUA_TSTRING => {
                    let mut len = 0;
                    let start = ffi::lua_tolstring(self.raw, slot.0, &mut len);
                    Value::String(slice::from_raw_parts(start.cast(), len))
                }
                ffi::LUA_TTABLE => Value::Table,
                ffi::LUA_TFUNCTION => Value::Function,
                ffi::LUA_TTHREAD => Value::Thread,
                _ => Value::Null,
            }
        }
    }

    /// A number, or a string that spells one.
    #[inline]
    pub(crate) fn to_number(&self, slot: Slot) -> Option<f64> {
        // SAFETY: any slot may be read, and these leave it as it is.
        unsafe {
            (ffi::lua_isnumber(self.raw, slot.0) != 0).then(|| ffi::lua_tonumber(self.raw, slot.0))
        }
    }

    #[inline]
    pub(crate) fn push<'s>(&self, value: impl Into<Scalar<'s>>) -> Result {
        let value = value.into();
        self.reserve(if let Scalar::String(bytes) = value { bytes.len() } else { 0 })?;
        // SAFETY: there is room, and Lua copies a string.
        unsafe {
            match value {
                Scalar::Nil => ffi::lua_pushnil(self.raw),
                Scalar::Boolean(value) => ffi::lua_pushboolean(self.raw, value.into()),
                Scalar::Number(value) => ffi::lua_pushnumber(self.raw, value),
                Scalar::String(bytes) => {
                    ffi::lua_pushlstring_(self.raw, bytes.as_ptr().cast(), bytes.len());
                }
                Scalar::Null => ffi::lua_pushlightuserdata(self.raw, ptr::null_mut()),
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn push_copy(&self, slot: Slot) -> Result {
        self.reserve(0)?;
        // SAFETY: there is room, and any slot may be read.
        unsafe { ffi::lua_pushvalue(self.raw, slot.0) };
        Ok(())
    }

    /// Pushes an empty table with room for an array of `len` values.
    #[inline]
    pub(crate) fn push_table(&self, len: usize) -> Result<Slot> {
        self.reserve(len.saturating_mul(SLOT_BYTES))?;
        // SAFETY: there is room, and an array within the limit on memory is not too long for Lua.
        unsafe { ffi::lua_createtable(self.raw, len as c_int, 0) };
        Ok(self.top())
    }

    /// Fails unless `table` holds one, and there are `operands` values on top that are not it.
    #[inline]
    fn check_table(&self, table: Slot, operands: c_int) -> Result {
        // SAFETY: any slot may be read.
        let is_table = unsafe { ffi::lua_type(self.raw, table.0) == ffi::LUA_TTABLE };
        if is_table && self.len() as c_int - operands >= table.0.max(0) {
            return Ok(());
        }
        Err(Raise::message("table expected"))
    }

    /// Pushes `table[index]`.
    #[inline]
    pub(crate) fn push_element(&self, table: Slot, index: i32) -> Result<Slot> {
        self.check_table(table, 0)?;
        self.reserve(0)?;
        // SAFETY: it is a table, and there is room.
        unsafe { ffi::lua_rawgeti_(self.raw, table.0, index) };
        Ok(self.top())
    }

    /// Pops a value into `table[index]`.
    #[inline]
    pub(crate) fn set_element(&mut self, table: Slot, index: usize) -> Result {
        self.check_table(table, 1)?;
        // SAFETY: it is a table, and there is a value.
        unsafe { ffi::lua_rawseti_(self.raw, table.0, index as c_int) };
        Ok(())
    }

    /// Replaces the key on top with its value in `table`.
    #[inline]
    pub(crate) fn look_up(&mut self, table: Slot) -> Result<Slot> {
        self.check_table(table, 1)?;
        // SAFETY: it is a table, and there is a key.
        unsafe { ffi::lua_rawget_(self.raw, table.0) };
        Ok(self.top())
    }

    /// Pops a value and the key below it into `table`.
    #[inline]
    pub(crate) fn set(&mut self, table: Slot) -> Result {
        self.check_table(table, 2)?;
        match self.get(Slot::at(self.len() - 1)) {
            Value::Nil => return Err(Raise::bare("table index is nil")),
            Value::Number(key) if key.is_nan() => return Err(Raise::bare("table index is NaN")),
            _ => {}
        }
        // SAFETY: it is a table, and there are a value and a key that Lua allows.
        unsafe { ffi::lua_rawset(self.raw, table.0) };
        Ok(())
    }

    /// `#table`.
    pub(crate) fn length_of(&self, table: Slot) -> Result<usize> {
        self.check_table(table, 0)?;
        // SAFETY: it is a table.
        Ok(unsafe { ffi::lua_objlen(self.raw, table.0) })
    }

    /// Pushes the first key of `table` and its value, unless it is empty. Then, given the same
    /// `cursor`, drops all from that key up and pushes the next pair.
    ///
    /// The table, and the slot of the key, must stay as they are in between.
    pub(crate) fn next_pair(
        &mut self,
        table: Slot,
        cursor: &mut Option<Slot>,
    ) -> Result<Option<(Slot, Slot)>> {
        match *cursor {
            Some(key) => self.truncate(key.0 as usize),
            None => self.push(Scalar::Nil)?,
        }
        let key = *cursor.insert(self.top());
        self.check_table(table, 1)?;
        self.reserve(0)?;
        // SAFETY: it is a table, the key on top is nil or came from it, and there is room.
        let found = unsafe { ffi::lua_next(self.raw, table.0) != 0 };
        Ok(found.then_some((key, Slot(key.0 + 1))))
    }

    /// Pushes the metatable of the value in `slot`, if it has one.
    #[inline]
    pub(crate) fn push_metatable(&self, slot: Slot) -> Result<Option<Slot>> {
        self.reserve(0)?;
        // SAFETY: there is room, and any slot may be read.
        Ok(unsafe { ffi::lua_getmetatable(self.raw, slot.0) != 0 }.then(|| self.top()))
    }

    /// Pops a table, and makes it the metatable of `table`.
    pub(crate) fn set_metatable(&mut self, table: Slot) -> Result {
        self.check_table(table, 1)?;
        self.check_table(self.top(), 0)?;
        // SAFETY: both are tables.
        unsafe { ffi::lua_setmetatable(self.raw, table.0) };
        Ok(())
    }

    /// The function that is `level` calls out from the current one.
    pub(super) fn frame(&self, level: c_int) -> Option<Frame> {
        // SAFETY: `lua_Debug` is plain data, which `lua_getstack` prepares for `lua_getinfo`. That
        // allocates nothing for these options, and leaves C strings or null.
        unsafe {
            let mut info: ffi::lua_Debug = std::mem::zeroed();
            if ffi::lua_getstack(self.raw, level, &mut info) == 0 {
                return None;
            }
            ffi::lua_getinfo(self.raw, c"nSl".as_ptr(), &mut info);
            let text = |start: *const c_char| {
                if start.is_null() { c"?" } else { CStr::from_ptr(start) }.to_bytes().to_vec()
            };
            Some(Frame {
                name: text(info.name),
                is_method: text(info.namewhat) == b"method",
                source: text(info.source),
                short_source: text(info.short_src.as_ptr()),
                line: (info.currentline > 0).then_some(info.currentline),
            })
        }
    }
}

impl From<bool> for Scalar<'_> {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<f64> for Scalar<'_> {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl<'a> From<&'a [u8]> for Scalar<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::String(bytes)
    }
}

impl<'a> From<&'a str> for Scalar<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}
