//! A script's result as the items of a reply.

use super::until_nul;
use crate::host::{Item, Protocol};
use crate::lua::{Raise, Result, Slot, Stack, Value, number};

/// How deep the tables of a result may nest. One that holds itself goes past this.
const MAX_DEPTH: usize = 200;

/// Hands the value in `slot` to the host. Fails if it nests too deep, or the host refuses an item.
pub(crate) fn send_result(stack: &mut Stack<'_>, slot: Slot) -> Result {
    send_value(stack, slot, 0)
}

fn send(stack: &Stack<'_>, item: Item<'_>) -> Result {
    if stack.run()?.host().reply(item).is_break() {
        return Err(Raise::bare("the script's result is too large"));
    }
    Ok(())
}

fn send_value(stack: &mut Stack<'_>, slot: Slot, depth: usize) -> Result {
    let item = match stack.get(slot) {
        Value::String(bytes) => Item::Bulk(bytes),
        Value::Number(value) => Item::Integer(number::truncate(value)),
        Value::Boolean(value) if stack.run()?.protocol.get() == Protocol::Resp3 => {
            Item::Boolean(value)
        }
        Value::Boolean(true) => Item::Integer(1),
        Value::Table if depth == MAX_DEPTH => return Err(Raise::bare("reached lua stack limit")),
        Value::Table => {
            let len = stack.len();
            send_table(stack, slot, depth + 1)?;
            stack.truncate(len);
            return Ok(());
        }
        _ => Item::Null,
    };
    send(stack, item)
}

fn send_table(stack: &mut Stack<'_>, table: Slot, depth: usize) -> Result {
    if has_named_field(stack, table)? {
        if send_scalar(stack, table)? {
            return Ok(());
        }
        for (name, header) in [("map", Item::Map as fn(_) -> _), ("set", Item::Set)] {
            let pairs = stack.push_field(table, name)?;
            if stack.get(pairs) == Value::Table {
                return send_pairs(stack, pairs, header, depth);
            }
        }
    }
    let mut len = 0;
    while !stack.get(stack.push_element(table, len + 1)?).is_nil() {
        stack.pop();
        len += 1;
    }
    send(stack, Item::Array(len as usize))?;
    for index in 1..=len {
        send_value(stack, stack.push_element(table, index)?, depth)?;
        stack.pop();
    }
    Ok(())
}

/// Whether `table` may have a string as a key. For a short array, a look at each key takes less
/// time than a search for each of the seven special names.
fn has_named_field(stack: &mut Stack<'_>, table: Slot) -> Result<bool> {
    let (len, mut cursor) = (stack.len(), None);
    for _ in 0..8 {
        match stack.next_pair(table, &mut cursor)? {
            None => return Ok(false),
            Some((key, _)) if matches!(stack.get(key), Value::String(_)) => break,
            Some(_) => {}
        }
    }
    stack.truncate(len);
    Ok(true)
}

/// Sends the single item that `table` stands for, if it stands for one.
fn send_scalar(stack: &mut Stack<'_>, table: Slot) -> Result<bool> {
    for name in ["err", "ok", "double", "big_number", "verbatim_string"] {
        let field = stack.push_field(table, name)?;
        let item = match (name, stack.get(field)) {
            ("err", Value::String(text)) => Item::Error(until_nul(text)),
            ("ok", Value::String(text)) => Item::Status(until_nul(text)),
            ("double", Value::Number(value)) => Item::Double(value),
            ("big_number", Value::String(text)) => Item::BigNumber(text),
            ("verbatim_string", Value::Table) => {
                let slots =
                    (stack.push_field(field, "format")?, stack.push_field(field, "string")?);
                let (Value::String(name), Value::String(text)) =
                    (stack.get(slots.0), stack.get(slots.1))
                else {
                    continue;
                };
                let format = std::array::from_fn(|at| *until_nul(name).get(at).unwrap_or(&b' '));
                Item::Verbatim { format, text }
            }
            _ => {
                stack.pop();
                continue;
            }
        };
        return send(stack, item).map(|()| true);
    }
    Ok(false)
}

fn send_pairs(
    stack: &mut Stack<'_>,
    table: Slot,
    header: fn(usize) -> Item<'static>,
    depth: usize,
) -> Result {
    let (mut len, mut cursor) = (0, None);
    while stack.next_pair(table, &mut cursor)?.is_some() {
        len += 1;
    }
    let (header, mut cursor) = (header(len), None);
    send(stack, header)?;
    while let Some((key, value)) = stack.next_pair(table, &mut cursor)? {
        send_value(stack, key, depth)?;
        if let Item::Map(_) = header {
            send_value(stack, value, depth)?;
        }
    }
    Ok(())
}
