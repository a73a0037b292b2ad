-- A script on each line, in which <LF> stands for a line end. They run in order on one keyspace.

-- The sandbox, errors, the redis table and the #! line.
x=1
return x
return _G[1]
return _G[{}]
redis.call=1
rawset(_G,'a',1)
setmetatable(_G,{})
getmetatable(_G).__index=1
getmetatable('').__index=1
table.insert(redis,1)
KEYS[1]='a' return KEYS
KEYS={}
setfenv(1,{}) return 1
return type(getfenv)
return (
error('x')
error('ERR x',0)
error({})
error({err='MY x'})
error({err=1})
error()
error(12)
error(true)
assert(false)
return redis.call()
return redis.pcall()
return redis.call({})
return redis.call('nope')
return redis.call('config','nope')
return redis.call('get')
return redis.call('multi')
return redis.call('incr','a','b')
redis.call('set','a','x') return redis.call('incr','a')
return redis.pcall('incr','a')
return redis.pcall('lpush','a',1)
local a,b=pcall(redis.call,'incr','a') return {type(b),b}
local a,b=pcall(error,{err='x'}) return {type(b),b}
local a,b=pcall(error,{1}) return {type(b),b}
local a,b=xpcall(function() redis.call('incr','a') end,function(e) return e end) return {type(b),b}
return redis.error_reply('x')
return redis.error_reply('x y')
return redis.error_reply('-x y')
return redis.error_reply('-x')
return redis.error_reply('')
return redis.error_reply('x y\r\n')
return redis.error_reply(1)
return redis.status_reply()
return redis.status_reply('a\nb')
return {err='x'}
return {err=''}
return {err='-x'}
return {err='a\0b'}
return {ok='a\0b'}
return {1,{err='x y'},{ok='z'},true,false,2.9,-2.9,nil,3}
return {{double=1.5},{big_number='12\n3'},{map={a=1}},{set={a=1}},{verbatim_string={format='md',string='x'}},{double='1'},type}
return setmetatable({},{__index=function() return 'x' end})
redis.setresp(3) return {true,false}
redis.setresp(4)
redis.setresp()
return redis.sha1hex()
return {redis.sha1hex(1),redis.sha1hex({})}
redis.log(1)
redis.log('a','b')
redis.log(9,'b')
redis.set_repl()
redis.set_repl(9)
return {redis.replicate_commands(),redis.breakpoint(),redis.debug()}
return redis.acl_check_cmd('get','a')
return redis.acl_check_cmd('nope')
return redis.acl_check_cmd('get')
return redis.acl_check_cmd()
local o={} for i,v in ipairs{0.1,1e15,1e17,2^53,2^62,2^63,1e21,1/0,-0,1/3,1e-7} do o[i]=redis.call('echo',v) end return o
return {math.random(100),math.random(100),tostring(math.random())}
return {math.random(100),math.random(100),tostring(math.random())}
math.randomseed(1) return {math.random(100),math.random(5,100),tostring(math.random())}
return math.random(0)
return math.random(1,2,3)
return loadstring('return 1')()
local function f() return 1+f() end return f()
return {unpack({},0,2147483647)}
#!lua flags=no-writes<LF>return redis.call('set','a',1)
#!lua flags=x<LF>return 1
#!lua flags=<LF>return 1
#!lua flags=no-writes,<LF>return 1
#!lua name=x<LF>return 1
#!js<LF>return 1
#!<LF>return 1
#!lua
#!lua "<LF>
#!LUA<LF>return 1
#!lua  flags=allow-oom,allow-stale,no-cluster,allow-cross-slot-keys <LF>error('x')
return redis.call('blpop','nol',0)
return redis.call('xread','block',0,'streams','s','$')
return redis.call('eval','return 1',0)
return {true,false,{double=1.5},{big_number='123'},{map={a=1}},{set={a=1}},{verbatim_string={format='md',string='x'}}}
redis.setresp(3) return {true,false,redis.call('get','no')}

-- The libraries.
return cjson.encode({1,2.5,'a/b\0\127\200"\\\n\8\12\r\t',true,cjson.null,{},{a=1},1e15,123456789012345678,1/3})
return cjson.encode({[1]=1,[3]=3})
return cjson.encode({[1]=1,[11]=3})
return cjson.encode({[1.5]=1})
return cjson.encode({[true]=1})
return cjson.encode(type)
return cjson.encode(0/0)
return cjson.encode(nil)
return cjson.encode()
local t={} t[1]=t return cjson.encode(t)
return cjson.decode()
return cjson.decode(1)
return cjson.decode({})
return cjson.decode('')
return cjson.decode('[1,]')
return cjson.decode('[1 2]')
return cjson.decode('{1:2}')
return cjson.decode('{"a" 2}')
return cjson.decode('{"a":2]')
return cjson.decode('1 "a"')
return cjson.decode('"abc')
return cjson.decode('"a\\x"')
return cjson.decode('"a\\u12"')
return cjson.decode('"a\\ud800"')
return cjson.decode('"a\\ud83d\\ude00\\u0000\200\n"')
return cjson.decode('tru')
return cjson.decode('-')
return cjson.decode('[:')
return cjson.decode('[null null')
return cjson.decode('[true false')
return cjson.decode('a\0')
return cjson.decode('[1]\0x')
return cjson.encode(cjson.decode('[0x10,+1,01,1.,1e2,-0]'))
local t=cjson.decode('[inf,-Infinity,nan,NaN]') return {tostring(t[1]),tostring(t[2]),tostring(t[3])}
return cjson.decode(string.rep('[',1001))
return {type(cjson.null),cjson.decode('[null,1]')}
return {cjson.encode_sparse_array()}
return {cjson.encode_max_depth(),cjson.decode_max_depth(),cjson.encode_number_precision(),cjson.encode_keep_buffer(),cjson.encode_invalid_numbers(),cjson.decode_invalid_numbers(),cjson.decode_array_with_array_mt()}
return cjson.encode_number_precision(15)
return cjson.encode_max_depth(0)
return cjson.encode_max_depth(1,2)
return cjson.encode_keep_buffer('x')
local c=cjson.new() c.encode_invalid_numbers('null') local a=c.encode(1/0) c.encode_invalid_numbers(true) return {a,c.encode({1/0,0/0,-1/0}),c.encode_invalid_numbers('null')}
local c=cjson.new() c.decode_array_with_array_mt(true) local t=c.decode('[]') local o={c.encode(t),cjson.encode(t)} for k,v in pairs(getmetatable(t)) do o[#o+1]=k..tostring(v) end return o
return cmsgpack.pack(1,-1,200,-200,70000,2^32,-2^31-1,1.5,0.1,2^63,2^64,1/0,'a',true,nil,{},{1,2},{a=1},{[2]=1},type,cjson.null)
return cmsgpack.pack()
local t={} t[1]=t return cmsgpack.pack(t)
return cmsgpack.pack(string.rep('a',32)):sub(1,3)
return {cmsgpack.unpack('\1\2\161a')}
return {cmsgpack.unpack('')}
return {cmsgpack.unpack('\146\1')}
return {cmsgpack.unpack('\193')}
return {cmsgpack.unpack('\196\1a')}
return {cmsgpack.unpack('\212\0\0')}
return {cmsgpack.unpack('\129\192\1')}
return {tostring(cmsgpack.unpack('\207\255\255\255\255\255\255\255\255'))}
return {cmsgpack.unpack()}
return {cmsgpack.unpack_one('\1\2\3')}
return {cmsgpack.unpack_one('\1\2\3',2)}
return {cmsgpack.unpack_one('\1\2\3',3)}
return {cmsgpack.unpack_one('\1\2\3',4)}
return {cmsgpack.unpack_one('\1\2\3',-1)}
return {cmsgpack.unpack_limit('\1\2\3',2)}
return {cmsgpack.unpack_limit('\1\2\3',0)}
return {cmsgpack.unpack_limit('\1\2\3',0,1)}
return struct.pack('>bBhHi3I2lLTfdsc3c0x',-1,2,3,4,5,6,7,8,9,1.5,2.5,'ab','abcd','xy')
return {struct.pack('!bi',1,2),struct.pack('!2bd',1,2),struct.size('!bl'),struct.pack('i12',-2)}
return {struct.unpack('>bHs c2 Bc0','\255\1\2ab\0cd\2xyz')}
return {struct.unpack('b','ab',2)}
return {struct.unpack('b','ab',0)}
return {struct.unpack('b','ab',9)}
return {struct.unpack('i','ab')}
return {struct.unpack('s','ab')}
return {struct.unpack('c0','ab')}
return struct.pack('z',1)
return struct.pack('i33',1)
return struct.pack('i99999999999',1)
return struct.pack('!3',1)
return struct.pack('c3','a')
return struct.pack('i')
return struct.size('s')
return struct.size('c0')
return {bit.tobit(2^32+5),bit.tobit(2.5),bit.tobit(3.5),bit.tobit(-1.5),bit.bnot(0),bit.band(7,3,'2'),bit.lshift(1,33),bit.rshift(-1,28),bit.arshift(-256,4),bit.rol(1,-1),bit.bswap(1),bit.tohex(255),bit.tohex(255,-4),bit.tohex(1,0),bit.tohex(1,-2147483648),bit.tobit(2^53),bit.tobit(1/0)}
return bit.band()
return bit.band(1,'x')
return {os.clock()>=0}
return os.time()
return {collectgarbage('count')>0,gcinfo()>0}
return type(newproxy)
return load(function() return nil end)
return table.concat({1,{}})
return ('x'):rep(3):bad()
local c=coroutine.wrap(function() return redis.call('incr','a') end) return c()
local c=coroutine.create(function() return redis.call('incr','a') end) return {coroutine.resume(c)}
coroutine.yield()
local t={} t[1]=t return #cmsgpack.pack(t)

-- The stock functions that are replaced or guarded.
return {select(2, loadstring('\27Lua'))}
return {select(2, loadstring('return (', '=name'))}
local parts, at = {'return ', 4, '2'}, 0 return load(function() at = at + 1 return parts[at] end)()
return load(function() return {} end) == nil
return load(function() error('reader', 0) end) == nil
return load('return 1')
return {unpack({1, 2, 3}, 2)}
return {select('#', unpack({}, -2, 2)), select('#', unpack({}, 3, 1)), select('#', unpack({}, 2147483647, 2147483647))}
return select('#', unpack({}, 1, 7997))
return select('#', unpack({}, 1, 7998))
return unpack({}, -2147483648, 2147483647)
return unpack(1)
local t = {} for i = 1, 7990 do t[i] = i end redis.call('del', 'l') return redis.call('rpush', 'l', unpack(t))
return {pcall(function(...) return ... end, 1, 2)}
return {select(2, pcall(error))}
return pairs(1)
return next({}, 'absent')
local n = 0 for _ in pairs(bit) do n = n + 1 end return {n, type(rawget(_G, 'redis')), rawget(_G, 'absent') == nil, next(struct) ~= nil}
return getmetatable('').__index == string
string.rep = nil
rawset(math, 'pi', 3)
loadstring('y = 1')()
local t = setmetatable({}, {}) table.insert(t, 'a') rawset(t, 2, 'b') return {t, rawget(t, 1)}
return {string.find('a.b', '.', 1, true), ('a-b'):match('(%a)-(%a)'), ('abc'):gsub('%a', string.upper)}
local o = {} for w in ('a b'):gmatch('%a') do o[#o + 1] = w end return o
return ('a'):find({})
return string.gsub('a', '(')
table.insert(1)
return table.unpack or 'absent'
local c = coroutine.wrap(function(a) return coroutine.yield(a + 1) * 2 end) return {c(1), c(5)}
local function inner()<LF>return redis.call('incr', 'a')<LF>end<LF>return {inner()}
return loadstring('error("inner")', '=chunk')()
return 1, 2

-- Replies in RESP3.
redis.call('del', 'h', 's', 'z') redis.call('hset', 'h', 'f', 'v') redis.call('sadd', 's', 'm') return redis.call('zadd', 'z', 1.5, 'm')
redis.setresp(3) return {redis.call('hgetall', 'h'), redis.call('smembers', 's'), redis.call('zrange', 'z', 0, -1, 'withscores')}
redis.setresp(3) local info = redis.call('info', 'nosuch').verbatim_string return {info.format, info.string}
return {redis.call('hgetall', 'h'), redis.call('zscore', 'z', 'm'), redis.call('ping'), redis.call('mget', 'none', 'a')}
return {1, 2, 3, 4, 5, 6, 7, 8, 9, ok = 'wins'}
return redis.call('publish', 'channel', 'message')
return {redis.REDIS_VERSION, redis.REDIS_VERSION_NUM, redis.LOG_WARNING, redis.REPL_ALL, _VERSION}
return cjson.encode({a = 1, b = 2, c = 3, name = 4, id = 5})
return #cjson.encode(cjson.decode(('['):rep(999) .. '1' .. (']'):rep(999)))
