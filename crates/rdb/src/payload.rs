//! One value on its own, as `DUMP` returns it and `RESTORE` takes it.
//!
//! ```text
//! type: u8 | the value, as in a file | version: u16 | CRC-64 of all that: u64
//! ```

use kv::{Config, Value, ValueRef};

use crate::decode::{Decoded, Decoder};
use crate::encode::Encoder;
use crate::error::{ParseError, Parsed};
use crate::format::input::Input;
use crate::format::output::Output;
use crate::format::{checksum, opcode};
use crate::unsupported::skip_key_metadata;
use crate::{Content, Dialect, Error, Loss, Repair, Result, Unsupported, Version};

/// The payload of `value`, for a `server` given as its newest [`Version`] or its [`Dialect`]. It is
/// stamped with the oldest version that holds the value, which for most is [`Version::COMMON`].
///
/// Fails with [`Error::Loss`] if the value uses a [`Feature`](crate::Feature) that the server cannot
/// hold, and with [`Error::DisputedLength`] if it is a stream that might crash the server.
///
/// ```
/// let value = kv::Value::from(b"hello".to_vec());
/// let payload = rdb::dump(value.get(), rdb::Version::COMMON)?;
/// assert!(payload.starts_with(b"\x00\x05hello"));
/// assert_eq!(rdb::restore(&payload, &kv::Config::default())?, value);
/// # Ok::<(), rdb::Error>(())
/// ```
pub fn dump(value: ValueRef<'_>, server: impl Into<Dialect>) -> Result<Vec<u8>> {
    let dialect = server.into();
    match dialect.newest().loses(value).next() {
        Some(feature) => Err(Error::Loss(Loss { key: None, feature, version: dialect.newest() })),
        None => dump_lossy(value, dialect),
    }
}

/// Like [`dump`], but leaves out what the server's newest version [loses](Version::loses).
pub fn dump_lossy(value: ValueRef<'_>, server: impl Into<Dialect>) -> Result<Vec<u8>> {
    let dialect = server.into();
    dialect.newest().check_writable()?;
    dialect.check(value, || None)?;
    let mut output = Output::new(Vec::with_capacity(64));
    let version = Encoder::new(dialect).value(&mut output, None, value)?;
    let mut payload = output.into_sink();
    payload.extend(version.number().to_le_bytes());
    payload.extend(checksum::of(&payload).to_le_bytes());
    Ok(payload)
}

/// The value in a payload from Redis, Valkey or [`dump`], built with the settings of `config`.
///
/// [`Error::Checksum`] is about the payload's last ten bytes, and the other errors about the value
/// before them. A stream's counters get each [`Repair`] but [`Repair::Length`]: as in Redis, a wrong
/// length is refused.
pub fn restore(payload: &[u8], config: &Config) -> Result<Value> {
    let (summed, stored) = payload.split_last_chunk().ok_or(Error::Checksum)?;
    let (body, number) = summed.split_last_chunk().ok_or(Error::Checksum)?;
    if !checksum::accepts(u64::from_le_bytes(*stored), checksum::of(summed)) {
        return Err(Error::Checksum);
    }
    let version = Version::numbered(u16::from_le_bytes(*number));

    let mut input = Input::new(body);
    let mut decoder = Decoder::new(version, config.clone());
    let decoded = decode(&mut input, &mut decoder, version);
    let is_miscounted = decoder.take_repairs().iter().any(|it| matches!(it, Repair::Length { .. }));
    let error = match decoded {
        Ok(Decoded::Value(..)) if is_miscounted => {
            ParseError::Damaged("a stream miscounts its entries")
        }
        // Servers ignore such bytes, but a later one may have put part of the value in them.
        Ok(Decoded::Value(..)) if version.is_later() && input.offset() < body.len() as u64 => {
            ParseError::Damaged("unknown data follows the value")
        }
        Ok(Decoded::Value(value, _)) => return Ok(value),
        Ok(Decoded::Unsupported(content)) => {
            return Err(Error::Unsupported(Unsupported {
                content,
                key: None,
                size: input.offset(),
            }));
        }
        Ok(Decoded::Empty) => ParseError::Damaged("a collection is empty"),
        Err(error) => error,
    };
    Err(error.at(input.offset(), None))
}

fn decode(input: &mut Input<&[u8]>, decoder: &mut Decoder, version: Version) -> Parsed<Decoded> {
    let mut byte = input.byte()?;
    if byte == opcode::KEY_METADATA && matches!(version, Version::Redis(_)) {
        if skip_key_metadata(input)? {
            return Ok(Decoded::Unsupported(Content::KeyMetadata));
        }
        byte = input.byte()?;
    }
    let start = input.offset() - 1;
    decoder.value(input, byte, start)
}
