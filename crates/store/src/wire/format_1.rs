//! Where format 1 differs: a whole value is a tag and its structure's serde form, in postcard's
//! encoding, and the key's deadline follows it.

use kv::bitmap::Bitmap;
use kv::dict::{Hash, Set};
use kv::hll::RedisSketch;
use kv::quicklist::QuickList;
use kv::skiplist_zset::SortedSet;
use kv::stream_log::Stream;
use kv::{Change, Value};

use super::value::take_serde_form as form;
use super::{Error, Result, Wire};

/// Reads what follows the tag of a change that puts a value.
pub(crate) fn take_put(input: &mut &[u8]) -> Result<Change<'static>> {
    let value: Value = match u8::take(input)? {
        0 => form::<Bitmap>(input)?.into(),
        1 => form::<RedisSketch>(input)?.into(),
        2 => form::<SortedSet>(input)?.into(),
        3 => form::<Hash>(input)?.into(),
        4 => form::<Set>(input)?.into(),
        5 => form::<QuickList>(input)?.into(),
        6 => form::<Stream>(input)?.into(),
        tag => return Err(Error::unknown_tag(tag, "value")),
    };
    Ok(Change::Put { value, deadline: Wire::take(input)? })
}
