//! The `#!lua flags=` line.

use crate::error::{Error, ErrorKind};

/// What a script's `#!lua` line declares. It is for the [host](crate::Host) to enforce.
///
/// `allow-stale`, `no-cluster` and `allow-cross-slot-keys` are read too, but concern only replicas
/// and clusters.
///
/// ```
/// let mut lua = script::Interpreter::new();
/// let sha = lua.load(b"#!lua flags=allow-oom\nreturn 1", script::Retention::Recent)?;
/// let flags = lua.flags(sha).unwrap();
/// assert!(flags.declared && flags.allow_oom && !flags.no_writes);
/// # Ok::<(), script::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flags {
    /// The script has the line, with or without flags, so it can be refused before it starts.
    pub declared: bool,
    /// `no-writes`: it only reads.
    pub no_writes: bool,
    /// `allow-oom`: it may add data when memory is full.
    pub allow_oom: bool,
}

/// The flags of `source`, and its Lua. That keeps the first line's end, so that line numbers hold.
pub(crate) fn split(source: &[u8]) -> Result<(Flags, &[u8]), Error> {
    if !source.starts_with(b"#!") {
        return Ok((Flags::default(), source));
    }
    let error = |why: &str, word: &[u8]| Error::new(ErrorKind::Shebang, &[why.as_bytes(), word]);
    let end = source.iter().position(|&byte| byte == b'\n');
    let (line, lua) = source.split_at(end.ok_or_else(|| error("ERR Invalid script shebang", b""))?);
    if line.iter().any(|byte| b"\"'".contains(byte)) {
        return Err(error("ERR Invalid engine in script shebang", b""));
    }
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    if let Some(engine) = words.next().filter(|engine| engine != b"#!lua") {
        return Err(error("ERR Unexpected engine in script shebang: ", engine));
    }
    let mut flags = Flags { declared: true, ..Flags::default() };
    for word in words {
        let list = word.strip_prefix(b"flags=");
        let list = list.ok_or_else(|| error("ERR Unknown lua shebang option: ", word))?;
        for flag in list.split(|&byte| byte == b',').filter(|_| !list.is_empty()) {
            match flag {
                b"no-writes" => flags.no_writes = true,
                b"allow-oom" => flags.allow_oom = true,
                b"allow-stale" | b"no-cluster" | b"allow-cross-slot-keys" => {}
                _ => return Err(error("ERR Unexpected flag in script shebang: ", flag)),
            }
        }
    }
    Ok((flags, lua))
}
