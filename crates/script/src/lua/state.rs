//! A Lua state, its memory, and the hook that stops it.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::rc::Rc;

use mlua_sys as ffi;

use super::Stack;
use crate::run::Run;

/// How many instructions run between two polls of the host.
const POLL_INSTRUCTIONS: c_int = 1000;

/// Below this no table can reach 2^26 slots, where Lua would raise "table overflow", and no string
/// is too long for the `int`s of the string library.
const MAX_MEMORY: usize = 1 << 30;

/// The alignment of Lua's widest fields: doubles and pointers.
const ALIGN: usize = 8;

/// The collector's stock pause and step, in percent.
const COLLECTOR_DEFAULT: c_int = 200;

/// Why a run has to end. No `pcall` can undo this, and the state is of no more use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    OutOfMemory,
    Host,
}

/// What the allocator, the hook and native functions share. Lua keeps a pointer to it.
pub(super) struct Shared {
    pub(super) used: Cell<usize>,
    pub(super) limit: usize,
    pub(super) stop: Cell<Option<StopReason>>,
    /// Lua's own code is running, so the allocator may refuse a block.
    pub(super) may_raise: Cell<bool>,
    /// The current [`Run`], or null.
    pub(super) run: Cell<*const ()>,
    /// Where the thread's stack stood when the state was entered.
    pub(super) entered_at: Cell<usize>,
}

pub(crate) struct State {
    raw: NonNull<ffi::lua_State>,
    /// Never cloned. Unlike a `Box`, it does not claim to be the only pointer.
    shared: Rc<Shared>,
}

// SAFETY: Lua ties a state to no thread, and every pointer to it or to `shared` moves with it.
unsafe impl Send for State {}
// SAFETY: the methods that take `&self` only read, and all that write take `&mut self`.
unsafe impl Sync for State {}

impl State {
    /// A state with no libraries, whose blocks may take up to `limit` bytes.
    pub(crate) fn new(limit: usize) -> Option<Self> {
        let shared = Rc::new(Shared {
            used: Cell::new(0),
            limit: limit.min(MAX_MEMORY),
            stop: Cell::new(None),
            may_raise: Cell::new(false),
            run: Cell::new(ptr::null()),
            entered_at: Cell::new(0),
        });
        // SAFETY: `allocate` expects a pointer to `Shared`, which lives until the state is closed.
        let raw = unsafe { ffi::lua_newstate(allocate, Rc::as_ptr(&shared).cast_mut().cast()) };
        let raw = NonNull::new(raw)?;
        // SAFETY: the state is open. Its coroutines inherit the hook.
        unsafe {
            ffi::lua_sethook(raw.as_ptr(), Some(hook), ffi::LUA_MASKCOUNT, POLL_INSTRUCTIONS)
        };
        Some(Self { raw, shared })
    }

    /// Lends `work` the main stack. What it leaves there is there the next time.
    pub(crate) fn enter<T>(
        &mut self,
        run: Option<&Run<'_>>,
        work: impl FnOnce(&mut Stack<'_>) -> T,
    ) -> T {
        self.shared.run.set(run.map_or(ptr::null(), |run| ptr::from_ref(run).cast()));
        self.shared.entered_at.set(stack_address());
        self.shared.may_raise.set(false);
        // SAFETY: the state is ours, and `run` outlives the stack. Nothing reads the pointer to it
        // again before the next call of this method has replaced it.
        work(&mut unsafe { Stack::from_raw(self.raw.as_ptr()) })
    }

    /// The bytes in Lua's blocks, garbage included.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.shared.used.get()
    }

    pub(crate) fn stop(&self) -> Option<StopReason> {
        self.shared.stop.get()
    }

    /// Frees all garbage.
    pub(crate) fn collect(&mut self) {
        self.control_collector(ffi::LUA_GCCOLLECT, 0);
    }

    /// Undoes what a script has done with `collectgarbage`.
    pub(crate) fn reset_collector(&mut self) {
        self.control_collector(ffi::LUA_GCSETPAUSE, COLLECTOR_DEFAULT);
        self.control_collector(ffi::LUA_GCSETSTEPMUL, COLLECTOR_DEFAULT);
        self.control_collector(ffi::LUA_GCRESTART, 0);
    }

    fn control_collector(&mut self, option: c_int, value: c_int) {
        self.shared.may_raise.set(false);
        // SAFETY: the state is open, no block is refused and there are no finalizers.
        unsafe { ffi::lua_gc(self.raw.as_ptr(), option, value) };
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: the state is open, and is not used again.
        unsafe { ffi::lua_close(self.raw.as_ptr()) }
    }
}

/// About where the thread's stack stands.
#[inline(never)]
pub(super) fn stack_address() -> usize {
    let marker = 0_u8;
    ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Lua's `realloc` and `free`, on Rust's global allocator.
unsafe extern "C" fn allocate(
    shared: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: this is the pointer that `State::new` gave to Lua.
    let shared = unsafe { &*shared.cast::<Shared>() };
    let used = (shared.used.get() - old_size).saturating_add(new_size);
    let may_refuse = new_size > old_size && shared.may_raise.get();
    if new_size > old_size && used > shared.limit && shared.stop.get().is_none() {
        shared.stop.set(Some(StopReason::OutOfMemory));
    }
    if may_refuse && shared.stop.get().is_some() {
        return ptr::null_mut();
    }
    let Ok(layout) = Layout::from_size_align(new_size, ALIGN) else { return ptr::null_mut() };
    // SAFETY: Lua passes null and 0, or else a block from this function and the size that it asked
    // for. No block of 0 bytes is ever allocated.
    let moved = unsafe {
        let old_layout = Layout::from_size_align_unchecked(old_size, ALIGN);
        match (old_size, new_size) {
            (0, 0) => ptr::null_mut(),
            (0, _) => alloc::alloc(layout),
            (_, 0) => {
                alloc::dealloc(block.cast(), old_layout);
                ptr::null_mut()
            }
            _ => alloc::realloc(block.cast(), old_layout, new_size),
        }
    };
    if !moved.is_null() || new_size == 0 {
        shared.used.set(used);
    } else if may_refuse {
        shared.stop.set(Some(StopReason::OutOfMemory));
    } else {
        alloc::handle_alloc_error(layout);
    }
    moved.cast()
}

unsafe extern "C-unwind" fn hook(raw: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: Lua calls this with a thread of a state that has been entered, and this frame has
    // nothing to drop when the error is raised.
    unsafe {
        let stack = Stack::from_raw(raw);
        if stack.poll().is_err() {
            raise_stop(&stack);
        }
    }
}

/// Raises an error that ends a run which has a [`StopReason`].
///
/// It is raised as a failed allocation, for which Lua calls no handler: one given to `xpcall` would
/// run with hooks off, and could loop for ever. If a `pcall` catches it, the next instruction raises
/// it again.
///
/// # Safety
///
/// Lua must have called the caller, and no frame in between may have anything to drop.
pub(super) unsafe fn raise_stop(stack: &Stack<'_>) -> ! {
    stack.shared.may_raise.set(true);
    // SAFETY: the caller allows an error. The allocator refuses the table, so nothing is pushed.
    unsafe {
        ffi::lua_sethook(stack.raw, Some(hook), ffi::LUA_MASKCOUNT, 1);
        ffi::lua_createtable(stack.raw, 0, 0);
        ffi::lua_error(stack.raw)
    }
}
