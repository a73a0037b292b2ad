//! What a script cannot do, and that the interpreter works on after each attempt.

use std::ops::ControlFlow;

use script::{Argument, ErrorKind, Host, Interpreter, Item, Protocol, Retention, Sha};

const MEMORY: usize = 4 << 20;

/// Counts commands, prints the result, and stops the script after so many polls.
struct Recorder {
    printed: Vec<String>,
    calls_after_stop: usize,
    polls_left: Option<usize>,
}

impl Host for Recorder {
    fn call(&mut self, _: &[Argument<'_>], _: Protocol) -> &[u8] {
        self.calls_after_stop += usize::from(self.polls_left.is_none());
        b"+OK\r\n"
    }

    fn reply(&mut self, item: Item<'_>) -> ControlFlow<()> {
        self.printed.push(match item {
            Item::Bulk(bytes) => String::from_utf8_lossy(bytes).into(),
            Item::Integer(value) => value.to_string(),
            other => format!("{other:?}"),
        });
        ControlFlow::Continue(())
    }

    fn poll(&mut self) -> ControlFlow<()> {
        self.polls_left = self.polls_left.and_then(|left| left.checked_sub(1));
        self.polls_left.map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    }
}

fn run(lua: &mut Interpreter, source: &str, polls: usize) -> Result<String, script::Error> {
    let mut host = Recorder { printed: Vec::new(), calls_after_stop: 0, polls_left: Some(polls) };
    let sha = lua.load(source.as_bytes(), Retention::Recent)?;
    let outcome = lua.run(sha, &[], &[], &mut host);
    assert_eq!(host.calls_after_stop, 0, "{source}");
    outcome.map(|()| host.printed.join(" "))
}

/// The result or the error of a script.
fn eval(lua: &mut Interpreter, source: &str) -> String {
    run(lua, source, usize::MAX).unwrap_or_else(|error| error.to_string())
}

#[track_caller]
fn assert_says(lua: &mut Interpreter, source: &str, expected: &str) {
    let found = eval(lua, source);
    assert!(found.contains(expected), "{source:.200}\ngave {found:.200}");
    assert_eq!(
        eval(lua, "return cjson.encode{redis.call('PING').ok, ('a'):rep(2)}"),
        r#"["OK","aa"]"#
    );
}

#[test]
fn the_globals_are_just_these() {
    let list = "local o = {} for k in pairs(_G) do o[#o + 1] = k end table.sort(o) \
                return table.concat(o, ' ') .. ' ' .. next(os) .. ' ' .. type(string.dump)";
    assert_eq!(
        eval(&mut Interpreter::new(), list),
        "ARGV KEYS _G _VERSION assert bit cjson cmsgpack collectgarbage coroutine error gcinfo \
         getmetatable ipairs load loadstring math next os pairs pcall rawequal rawget rawset redis \
         select setmetatable string struct table tonumber tostring type unpack xpcall clock nil"
    );
}

#[test]
fn no_table_that_a_script_can_reach_is_writable_but_its_arguments() {
    let walk = "
        local seen, count = {[KEYS] = true, [ARGV] = true}, 0
        local function visit(value)
            if type(value) ~= 'table' or seen[value] then return end
            seen[value], count = true, count + 1
            assert(not pcall(function() value.added = 1 end))
            assert(not pcall(rawset, value, 'added', 1))
            assert(not pcall(table.insert, value, 1))
            assert(not pcall(setmetatable, value, {}))
            visit(getmetatable(value))
            visit(select(2, pairs(value)))
            for key, field in pairs(value) do
                assert(not pcall(function() value[key] = 1 end))
                visit(field) visit(value[key]) visit(rawget(value, key))
            end
        end
        visit(_G) visit(getmetatable(''))
        return count";
    assert_eq!(eval(&mut Interpreter::new(), walk), "12");
}

#[test]
fn settings_last_only_to_the_end_of_a_script() {
    let mut lua = Interpreter::new();
    let change = "cjson.encode_number_precision(2) collectgarbage('setpause', 900) redis.setresp(3) \
                  KEYS[1] = 'left' return cjson.encode(1.2345)";
    assert_eq!(eval(&mut lua, change), "1.2");
    let look = "return {cjson.encode(1.2345), collectgarbage('setpause', 200), #KEYS, false}";
    assert_eq!(eval(&mut lua, look), "Array(4) 1.2345 200 0 Null");
}

#[test]
fn bytecode_is_never_loaded() {
    let mut lua = Interpreter::new();
    for source in [
        "\x1bLuaQ",
        "#!lua\n\x1bLuaQ",
        r"return select(2, loadstring('\27LuaQ'))",
        r"local piece = '\27LuaQ' return select(2, load(function() local it = piece piece = nil return it end))",
    ] {
        assert_says(&mut lua, source, "unexpected symbol near 'char(27)'");
    }
}

/// CVE-2025-49844
#[test]
fn a_chunk_keeps_its_name_through_collections_while_it_is_read() {
    let source = "
        local pieces, at = {'local a = 1\\n', 'error(\"raised\")'}, 0
        local chunk = load(function()
            collectgarbage()
            for i = 1, 100 do local filler = ('%07d'):format(i) end
            at = at + 1
            return pieces[at]
        end)
        collectgarbage()
        return select(2, pcall(chunk))";
    assert_says(&mut Interpreter::new(), source, "(load):2: raised");
}

/// CVE-2025-46817
#[test]
fn unpack_refuses_a_range_whose_length_overflows() {
    let mut lua = Interpreter::new();
    for range in ["0, 2147483647", "-2, 2147483647", "-2147483648, 2147483647", "-2147483648, -1"] {
        assert_says(&mut lua, &format!("unpack({{1}}, {range})"), "too many results to unpack");
    }
    let ends = "return {unpack({[2^31 - 1] = 7}, 2^31 - 1, 2^31 - 1), unpack({[-2^31] = 8}, -2^31, -2^31)}";
    assert_says(&mut lua, ends, "Array(2) 7 8");
}

/// CVE-2025-46819
#[test]
fn no_source_is_long_enough_to_overflow_a_long_bracket() {
    let mut lua = Interpreter::new();
    let signs = "=".repeat(100_000);
    assert_says(&mut lua, &format!("return [{signs}[text]{signs}]"), "text");
    let refusal = "the source is longer than the limit of 67108864 bytes";
    let signs = "local s = '=' for i = 1, 26 do s = s .. s end s = 'return [' .. s";
    assert_says(&mut lua, &format!("{signs} return select(2, loadstring(s, ''))"), refusal);
    let reader = "function() local it = s s = nil return it end";
    assert_says(&mut lua, &format!("{signs} return select(2, load({reader}))"), refusal);
    assert_says(&mut lua, &format!("return [{}", "=".repeat(64 << 20)), refusal);
}

#[test]
fn recursion_of_every_kind_ends_in_an_error() {
    let mut lua = Interpreter::new();
    for (source, expected) in [
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("local function f() return assert(pcall(f)) end f()", "C stack overflow"),
        ("local function f() return ('a'):gsub('a', f) end f()", "C stack overflow"),
        ("local function f() coroutine.wrap(f)() end f()", "C stack overflow"),
        ("local function f() table.sort({1, 2}, f) end f()", "C stack overflow"),
        ("local function f() assert(load(f)) end f()", "C stack overflow"),
        ("return select(2, loadstring('return ' .. ('('):rep(1000)))", "too many syntax levels"),
        ("return ('a'):rep(3e5):find(('a?'):rep(3e5))", "pattern too complex"),
        ("return ('a'):gmatch(('a*'):rep(3e5))()", "pattern too complex"),
        ("return #('a'):rep(1000):match(('a?'):rep(1000))", "1000"),
        ("local t = {} t[1], t[2] = t, t return t", "reached lua stack limit"),
        ("local t = {} t.map = {t} return t", "reached lua stack limit"),
        ("cmsgpack.unpack(('\\145'):rep(1e5))", "stack overflow"),
        ("cmsgpack.unpack(('\\1'):rep(1e5))", "stack overflow"),
        ("struct.unpack(('b'):rep(1e5), ('a'):rep(1e5))", "stack overflow"),
        ("cjson.decode_max_depth(1e9) cjson.decode(('['):rep(1e5))", "stack overflow"),
        ("cjson.encode_max_depth(1e9) local t = {} t.t = t cjson.encode(t)", "stack overflow"),
    ] {
        assert_says(&mut lua, source, expected);
    }
}

#[test]
fn a_script_past_the_memory_limit_ends_and_its_memory_is_freed() {
    let mut lua = Interpreter::with_memory_limit(MEMORY);
    let kept = lua.load(b"return 1", Retention::UntilFlushed).unwrap();
    let shared = "local t = ('x'):rep(1000) for i = 1, 15 do t = {t, t, t, t} end";
    for source in [
        "local s = 'x' while true do s = s .. s end",
        "local t = {} while true do pcall(function() t[#t + 1] = {} end) end",
        "pcall(string.rep, 'x', 1e7) return 'caught'",
        "local t = {} while true do t[#t + 1] = redis.call('PING') end",
        "cjson.decode('[' .. ('[],'):rep(2e5) .. '1]')",
        "cmsgpack.unpack('\\221\\255\\255\\255\\255' .. ('\\144'):rep(2e5))",
        "local s = ('x'):rep(1e5) load(function() return s end)",
        "local s, t = ('x'):rep(1e5), {} for i = 1, 999 do t[i] = s end struct.pack(('s'):rep(999), unpack(t))",
        &format!("{shared} cjson.encode(t)"),
        &format!("{shared} cmsgpack.pack(t)"),
    ] {
        assert_eq!(
            run(&mut lua, source, usize::MAX).unwrap_err().kind(),
            ErrorKind::OutOfMemory,
            "{source}"
        );
        assert_eq!(lua.heap_bytes(), 0);
    }
    let mut host = Recorder { printed: Vec::new(), calls_after_stop: 0, polls_left: Some(9) };
    lua.run(kept, &[], &[], &mut host).unwrap();
    assert_eq!(host.printed, ["1"]);
    let error = lua.run(kept, &[], &[&vec![0; MEMORY]], &mut host).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
}

#[test]
fn every_limit_gives_the_result_or_an_error() {
    let source = "local co = coroutine.wrap(function() \
                  return cjson.decode(cjson.encode{cmsgpack.unpack(cmsgpack.pack(('x'):rep(9000)))}) end) \
                  return #select(2, pcall(co))[1]";
    let outcomes = Vec::from_iter((0..150_000).step_by(487).map(|limit| {
        run(&mut Interpreter::with_memory_limit(limit), source, usize::MAX).map_err(|it| it.kind())
    }));
    let (done, refused) = (Ok("9000".to_owned()), Err(ErrorKind::OutOfMemory));
    assert!(outcomes.iter().all(|it| [&done, &refused].contains(&it)), "{outcomes:?}");
    assert!(outcomes.contains(&done) && outcomes.contains(&refused));
}

#[test]
fn garbage_is_not_kept_between_runs() {
    let mut lua = Interpreter::with_memory_limit(MEMORY);
    for _ in 0..8 {
        assert_eq!(eval(&mut lua, "collectgarbage('stop') ARGV[1] = ('x'):rep(3e5) return 1"), "1");
        assert!(lua.heap_bytes() < MEMORY / 4);
    }
}

#[test]
fn no_script_can_ignore_a_stop() {
    let mut lua = Interpreter::new();
    let spin = "local function spin() while true do end end";
    for source in [
        "spin()",
        "while true do pcall(spin) redis.pcall('SET') end",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "while true do coroutine.resume(coroutine.create(spin)) redis.call('SET') end",
        "local function tree(n) for i = 1, n > 0 and 2 or 0 do coroutine.wrap(tree)(n - 1) end end tree(90)",
        "load(math.random)",
        "local t = {} for i = 1, 60 do t = {t, t} end cjson.encode(t)",
    ] {
        let error = run(&mut lua, &format!("{spin} {source}"), 20).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Stopped, "{source}");
        assert!(error.text().ends_with(b", on @user_script:1."), "{error}");
    }
}

/// At one of these depths, Lua has to say that `last` is too deep when it can allocate no more.
#[test]
fn a_coroutine_that_is_too_deep_after_a_stop_does_not_end_the_process() {
    let down = "
        collectgarbage('stop')
        local resume, create = coroutine.resume, coroutine.create
        local function spin() while true do end end
        local function down(n)
            if n > 0 then return resume(create(down), n - 1) end
            local last = create(spin)
            local before = create(function() resume(last) end)
            resume(create(spin))
            resume(before)
        end";
    let outcomes = Vec::from_iter((190..=205).map(|depth| {
        run(&mut Interpreter::new(), &format!("{down} down({depth})"), 1000).map_err(|it| it.kind())
    }));
    // Past the limit on depth, nothing spins.
    let (done, stopped) = (Ok("Null".to_owned()), Err(ErrorKind::Stopped));
    assert!(outcomes.iter().all(|it| [&done, &stopped].contains(&it)), "{outcomes:?}");
    assert!(outcomes.contains(&done) && outcomes.contains(&stopped));
}

#[test]
fn only_the_latest_500_scripts_of_eval_are_kept() {
    let mut lua = Interpreter::new();
    let is_loaded =
        |lua: &Interpreter, n| lua.flags(Sha::of(format!("return {n}").as_bytes())).is_some();
    lua.load(b"return 0", Retention::UntilFlushed).unwrap();
    for n in 0..600 {
        assert_eq!(eval(&mut lua, &format!("return {n}")), n.to_string());
        eval(&mut lua, "return 1");
    }
    assert_eq!(lua.len(), 501);
    assert_eq!([0, 1, 2, 100, 101].map(|n| is_loaded(&lua, n)), [true, true, false, false, true]);
}
