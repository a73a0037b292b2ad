//! Redis's conversions between replies and Lua values.

mod from_reply;
mod to_reply;

pub(crate) use from_reply::push_reply;
pub(crate) use to_reply::send_result;

/// The bytes before the first NUL, where Redis reads a Lua string as a C string.
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
