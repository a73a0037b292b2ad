//! Calls between Rust and Lua, in both directions.

use std::ffi::{c_int, c_void};

use mlua_sys as ffi;

use super::state::raise_stop;
use super::{Raise, Result, Slot, Stack, Value};

/// The longest source, in bytes. The lexer counts the `=` signs of a long bracket in an `int`, which
/// a far longer one overflows (CVE-2025-46819).
const MAX_SOURCE: usize = 64 << 20;

/// The first byte of compiled code, which Lua would load without checking it.
const BYTECODE_MARK: u8 = 0x1b;

/// A function for scripts to call. It pushes its results, and returns how many there are.
pub(crate) type Native = fn(&mut Stack<'_>) -> Result<usize>;

/// Checks or changes the arguments of a stock function before that runs.
pub(crate) type Guard = fn(&mut Stack<'_>) -> Result;

const CODE: c_int = ffi::lua_upvalueindex(1);
/// A native's tag, or the stock function behind a guard.
const EXTRA: c_int = ffi::lua_upvalueindex(2);

impl Stack<'_> {
    /// Pushes a function, which can read `tag` with [`tag`](Self::tag).
    pub(crate) fn push_native(&self, native: Native, tag: usize) -> Result {
        self.push(tag as f64)?;
        self.close_over_top(call_native, native as *mut c_void)
    }

    /// The tag of the native function that is running.
    pub(crate) fn tag(&self) -> usize {
        self.to_number(Slot(EXTRA)).unwrap_or_default() as usize
    }

    /// Replaces the stock function on top with one that runs `guard` first. The stock function
    /// must have no upvalues.
    pub(crate) fn guard_top(&mut self, guard: Guard) -> Result {
        // SAFETY: any slot may be read.
        if unsafe { ffi::lua_iscfunction(self.raw, self.top().0) } == 0 {
            return Err(Raise::message("stock function expected"));
        }
        self.close_over_top(call_guarded, guard as *mut c_void)
    }

    /// Replaces the top value with a closure whose upvalues are `code` and that value.
    fn close_over_top(&self, entry: ffi::lua_CFunction, code: *mut c_void) -> Result {
        self.reserve(0)?;
        // SAFETY: there is room, and both callers have a value on top.
        unsafe {
            ffi::lua_pushlightuserdata(self.raw, code);
            ffi::lua_insert(self.raw, -2);
            ffi::lua_pushcclosure(self.raw, entry, 2);
        }
        Ok(())
    }

    /// Fills the globals with the stock libraries `base`, `coroutine`, `table`, `string` and `math`.
    pub(crate) fn open_libraries(&mut self) -> Result {
        let openers: [ffi::lua_CFunction; 4] =
            [ffi::luaopen_base, ffi::luaopen_table, ffi::luaopen_string, ffi::luaopen_math];
        for opener in openers {
            let len = self.len();
            self.reserve(0)?;
            // SAFETY: there is room.
            unsafe { ffi::lua_pushcclosure(self.raw, opener, 0) };
            self.call(self.top(), None)?;
            self.truncate(len);
        }
        Ok(())
    }

    /// Calls the value in `function` with all those above it, and leaves its results in their place.
    /// If it raises an error, this returns `false` and leaves what `handler` has made of the error.
    pub(crate) fn call(&mut self, function: Slot, handler: Option<Slot>) -> Result<bool> {
        let handler = handler.map_or(0, |handler| handler.0);
        let arguments = self.len() as c_int - function.0;
        if arguments < 0 || !(0..function.0).contains(&handler) {
            return Err(Raise::message("function expected"));
        }
        // SAFETY: the function, its arguments and the handler are on the stack.
        self.protected(|| unsafe { ffi::lua_pcall(self.raw, arguments, ffi::LUA_MULTRET, handler) })
    }

    /// Pushes `name`, and then `source` as a function. If it is not Lua, this returns `false` and
    /// pushes a message instead of the function.
    ///
    /// The parser does not keep the chunk's name from the collector (CVE-2025-49844). Here the name
    /// is on the stack, and no Lua code runs during the parse.
    pub(crate) fn compile(&self, source: &[u8], name: &[u8]) -> Result<bool> {
        self.push(name.split(|&byte| byte == 0).next().unwrap_or_default())?;
        if source.len() > MAX_SOURCE {
            let text = format!("the source is longer than the limit of {MAX_SOURCE} bytes");
            return self.push(text.as_str()).map(|()| false);
        }
        // After a space the mark is an unexpected symbol, as it is in Redis.
        let source =
            if source.first() == Some(&BYTECODE_MARK) { &[b' ', BYTECODE_MARK] } else { source };
        self.reserve(0)?;
        let Value::String(name) = self.get(self.top()) else { return Ok(false) };
        // SAFETY: there is room, and a Lua string ends with a NUL.
        self.protected(|| unsafe {
            ffi::luaL_loadbuffer(
                self.raw,
                source.as_ptr().cast(),
                source.len(),
                name.as_ptr().cast(),
            )
        })
    }

    /// Runs one of Lua's functions that catch every error, and says whether there was none.
    #[inline]
    fn protected(&self, work: impl FnOnce() -> c_int) -> Result<bool> {
        self.shared.may_raise.set(true);
        let status = work();
        self.shared.may_raise.set(false);
        self.check_memory(0).map(|()| status == ffi::LUA_OK)
    }
}

/// Runs `work` for a call from Lua, and raises its error if it has one.
///
/// # Safety
///
/// Lua must have called the caller with `raw`, and the caller must have nothing to drop.
#[inline]
unsafe fn run_for_lua<T: Copy>(
    raw: *mut ffi::lua_State,
    work: impl FnOnce(&mut Stack<'_>) -> Result<T> + Copy,
) -> T {
    // SAFETY: Lua runs only while its state is entered, and this is a new call.
    let mut stack = unsafe { Stack::from_raw(raw) };
    stack.shared.may_raise.set(false);
    let has_error_value = match stack.check_memory(0).and_then(|()| work(&mut stack)) {
        Ok(result) => {
            stack.shared.may_raise.set(true);
            return result;
        }
        Err(raise) => {
            stack.truncate(0);
            raise.push(&mut stack).is_ok()
        }
    };
    stack.shared.may_raise.set(true);
    // SAFETY: nothing is left to drop. An empty stack takes an error value unless there is a stop.
    unsafe { if has_error_value { ffi::lua_error(raw) } else { raise_stop(&stack) } }
}

unsafe extern "C-unwind" fn call_native(raw: *mut ffi::lua_State) -> c_int {
    // SAFETY: Lua calls this as a closure from `push_native`, whose first upvalue is a `Native`.
    // No more results are claimed than there are values.
    unsafe {
        let native = std::mem::transmute::<*mut c_void, Native>(ffi::lua_touserdata(raw, CODE));
        run_for_lua(raw, |stack| Ok(native(stack)?.min(stack.len()) as c_int))
    }
}

unsafe extern "C-unwind" fn call_guarded(raw: *mut ffi::lua_State) -> c_int {
    // SAFETY: Lua calls this as a closure from `guard_top`, whose upvalues are a `Guard` and a C
    // function. That runs as this same call, so that its errors name the function and the line as
    // they would unguarded, and this frame has nothing to drop if it raises one.
    unsafe {
        let guard = std::mem::transmute::<*mut c_void, Guard>(ffi::lua_touserdata(raw, CODE));
        run_for_lua(raw, guard);
        ffi::lua_tocfunction(raw, EXTRA).map_or(0, |stock| stock(raw))
    }
}
