//! The conditions and deadlines that the string commands share.

use kv::number::parse_int;
use kv::string::{Condition, Digest};
use kv::{Expiry, Kind, Timestamp};

use crate::families::prelude::*;

/// An option about the deadline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExpiryOption {
    Seconds,
    Millis,
    AtSeconds,
    AtMillis,
    Keep,
    Persist,
}

/// An option about what the key must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConditionOption {
    Missing,
    Present,
    Equals,
    Differs,
    DigestEquals,
    DigestDiffers,
}

/// One of several options that exclude each other, with its argument if it has one. Redis checks
/// the argument only after the syntax of the whole command.
#[derive(Clone, Copy)]
pub(super) struct OneOf<'a, T>(pub(super) Option<(T, &'a [u8])>);

impl<'a, T: Copy + PartialEq> OneOf<'a, T> {
    /// An option may be repeated, and then the last one counts.
    fn choose(&mut self, option: T, argument: &'a [u8]) -> Result {
        match self.0.replace((option, argument)) {
            Some((earlier, _)) if earlier != option => Err(Error::SYNTAX),
            _ => Ok(()),
        }
    }

    pub(super) fn option(&self) -> Option<T> {
        self.0.map(|(option, _)| option)
    }
}

impl<'a> OneOf<'a, ExpiryOption> {
    /// Reads the option `keyword`. Any but a deadline's is a syntax error.
    pub(super) fn read(&mut self, keyword: &[u8], args: &mut Args<'a>) -> Result {
        match keyword {
            b"EX" => self.choose(ExpiryOption::Seconds, args.bytes()?),
            b"PX" => self.choose(ExpiryOption::Millis, args.bytes()?),
            b"EXAT" => self.choose(ExpiryOption::AtSeconds, args.bytes()?),
            b"PXAT" => self.choose(ExpiryOption::AtMillis, args.bytes()?),
            b"KEEPTTL" => self.choose(ExpiryOption::Keep, b""),
            b"PERSIST" => self.choose(ExpiryOption::Persist, b""),
            _ => Err(Error::SYNTAX),
        }
    }

    /// The deadline that was asked for, if one was.
    pub(super) fn expiry(self, cx: &mut Context<'_>) -> Result<Option<Expiry>> {
        let Some((option, argument)) = self.0 else { return Ok(None) };
        let now = cx.ks.now().as_millis();
        let (unit, origin) = match option {
            ExpiryOption::Seconds => (1000, now),
            ExpiryOption::Millis => (1, now),
            ExpiryOption::AtSeconds => (1000, 0),
            ExpiryOption::AtMillis => (1, 0),
            ExpiryOption::Keep => return Ok(Some(Expiry::Keep)),
            ExpiryOption::Persist => return Ok(Some(Expiry::Never)),
        };
        let amount = parse_int(argument).ok_or(Error::NOT_AN_INTEGER)?;
        let millis =
            amount.checked_mul(unit).and_then(|millis| millis.checked_add_unsigned(origin));
        match millis {
            Some(millis) if amount > 0 => Ok(Some(Timestamp::from_millis(millis as u64).into())),
            _ => Err(Error::invalid_expire_time(cx.name())),
        }
    }
}

impl<'a> OneOf<'a, ConditionOption> {
    /// Reads the option `keyword` if it is `NX` or `XX`, and says whether it was.
    pub(super) fn read_existence(&mut self, keyword: &[u8]) -> Result<bool> {
        match keyword {
            b"NX" => self.choose(ConditionOption::Missing, b"").map(|()| true),
            b"XX" => self.choose(ConditionOption::Present, b"").map(|()| true),
            _ => Ok(false),
        }
    }

    /// Reads the option `keyword` if it is a comparison, and says whether it was.
    pub(super) fn read_comparison(&mut self, keyword: &[u8], args: &mut Args<'a>) -> Result<bool> {
        let test = match keyword {
            b"IFEQ" => ConditionOption::Equals,
            b"IFNE" => ConditionOption::Differs,
            b"IFDEQ" => ConditionOption::DigestEquals,
            b"IFDNE" => ConditionOption::DigestDiffers,
            _ => return Ok(false),
        };
        self.choose(test, args.bytes()?).map(|()| true)
    }

    /// The condition on `key`.
    pub(super) fn condition(self, cx: &mut Context<'_>, key: &[u8]) -> Result<Condition<'a>> {
        let Some((test, argument)) = self.0 else { return Ok(Condition::Always) };
        // Redis looks at a digest only when there is a string to compare it with.
        let mut digest = || match cx.ks.key(key).kind() {
            Some(Kind::String) if argument.len() != 16 => {
                Err(Error::new("ERR must be exactly 16 hexadecimal characters"))
            }
            Some(Kind::String) | None => Ok(parse_digest(argument)),
            Some(_) => Err(Error::WRONG_TYPE),
        };
        Ok(match test {
            ConditionOption::Missing => Condition::Missing,
            ConditionOption::Present => Condition::Present,
            ConditionOption::Equals => Condition::Equals(argument),
            ConditionOption::Differs => Condition::Differs(argument),
            ConditionOption::DigestEquals => match digest()? {
                Some(digest) => Condition::DigestEquals(digest),
                // What is not hexadecimal is no string's digest, so nothing may meet the condition.
                None if cx.ks.key(key).exists() => Condition::Missing,
                None => Condition::Present,
            },
            ConditionOption::DigestDiffers => {
                digest()?.map_or(Condition::Always, Condition::DigestDiffers)
            }
        })
    }
}

fn parse_digest(text: &[u8]) -> Option<Digest> {
    let push = |value: u64, &byte| Some(value << 4 | u64::from(char::from(byte).to_digit(16)?));
    text.iter().try_fold(0, push).map(Digest)
}
