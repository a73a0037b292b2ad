//! A command's reply as a Lua value.

use std::str::FromStr;

use crate::lua::{Raise, Result, Scalar, Stack};

/// Pushes the first reply in `input`, and takes it off.
pub(crate) fn push_reply(stack: &mut Stack<'_>, input: &mut &[u8]) -> Result {
    let end = input.iter().position(|&byte| byte == b'\r').ok_or_else(malformed)?;
    let (&marker, line) = take(input, end)?.split_first().ok_or_else(malformed)?;
    match marker {
        b'$' | b'*' if line == b"-1" => stack.push(false),
        b'$' => stack.push(take(input, parse(line)?)?),
        b':' => stack.push(parse::<i64>(line)? as f64),
        b'+' => stack.push_wrapped("ok", line),
        b'-' => stack.push_wrapped("err", line),
        b'_' => stack.push(Scalar::Nil),
        b'#' => stack.push(line == b"t"),
        b',' => stack.push_wrapped("double", parse::<f64>(line)?),
        b'(' => stack.push_wrapped("big_number", line),
        b'=' => push_verbatim(stack, take(input, parse(line)?)?),
        b'*' => {
            stack.check_depth()?;
            let len = parse(line)?;
            let array = stack.push_table(len)?;
            (1..=len).try_for_each(|index| {
                push_reply(stack, input)?;
                stack.set_element(array, index)
            })
        }
        b'%' | b'~' => {
            stack.check_depth()?;
            let (wrapper, table) = (stack.push_table(0)?, stack.push_table(0)?);
            for _ in 0..parse::<usize>(line)? {
                push_reply(stack, input)?;
                if marker == b'%' { push_reply(stack, input) } else { stack.push(true) }?;
                stack.set(table)?;
            }
            stack.set_field(wrapper, if marker == b'%' { "map" } else { "set" })
        }
        _ => Err(malformed()),
    }
}

fn push_verbatim(stack: &mut Stack<'_>, body: &[u8]) -> Result {
    let (format, text) = body.split_at_checked(b"txt:".len()).ok_or_else(malformed)?;
    let wrapper = stack.push_table(0)?;
    stack.push_wrapped("string", text)?;
    let fields = stack.top();
    stack.push(&format[..3])?;
    stack.set_field(fields, "format")?;
    stack.set_field(wrapper, "verbatim_string")
}

/// Takes `len` bytes, and the line end after them.
fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    let bytes = input.split_off(..len).ok_or_else(malformed)?;
    *input = input.strip_prefix(b"\r\n").ok_or_else(malformed)?;
    Ok(bytes)
}

fn parse<T: FromStr>(text: &[u8]) -> Result<T> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or_else(malformed)
}

fn malformed() -> Raise {
    Raise::reply("ERR the host's reply is not RESP")
}
