//! Hashes, and the four ways in which their fields' deadlines have been written.

use std::io::BufRead;

use kv::dict::Hash;

use super::Decoder;
use crate::Encoding::{
    self, HashDeadlines, HashDeadlinesDraft, HashDeadlinesValkey, HashListpack,
    HashListpackDeadlines, HashListpackDeadlinesDraft, HashZiplist, HashZipmap,
};
use crate::error::{ParseError, Parsed, ensure};
use crate::format::Elements;
use crate::format::input::Input;
use crate::format::listpack::Listpack;
use crate::format::ziplist::Ziplist;
use crate::format::zipmap::Zipmap;

const BAD_DEADLINE: ParseError = ParseError::Damaged("a field's deadline is out of range");

impl Decoder {
    pub(super) fn hash(
        &mut self,
        input: &mut Input<impl BufRead>,
        encoding: Encoding,
    ) -> Parsed<Hash> {
        let mut hash = Hash::with_config(self.config.hash);
        let has_earliest = matches!(encoding, HashDeadlines | HashListpackDeadlines);
        let earliest = if has_earliest { input.millis()? } else { 0 };
        let buffer = &mut self.buffer;
        match encoding {
            HashZipmap => unpack(Zipmap::new(input.string_into(buffer)?)?, false, &mut hash)?,
            HashZiplist => unpack(Ziplist::new(input.string_into(buffer)?)?, false, &mut hash)?,
            HashListpack | HashListpackDeadlinesDraft | HashListpackDeadlines => {
                let fields = Listpack::new(input.string_into(buffer)?)?;
                unpack(fields, encoding != HashListpack, &mut hash)?;
            }
            _ => {
                let mut value = Vec::new();
                for _ in 0..input.length()? {
                    let before = deadline_before(input, encoding, earliest)?;
                    let (name, value) =
                        (input.string_into(buffer)?, input.string_into(&mut value)?);
                    insert(&mut hash, name, value, before.or(deadline_after(input, encoding)?))?;
                }
            }
        }
        Ok(hash)
    }
}

/// Redis writes a deadline before its field, where 0 is none and 1 the hash's earliest.
fn deadline_before(
    input: &mut Input<impl BufRead>,
    encoding: Encoding,
    earliest: i64,
) -> Parsed<Option<i64>> {
    let base = match encoding {
        HashDeadlines => earliest,
        HashDeadlinesDraft => 1,
        _ => return Ok(None),
    };
    let later_by = input.length()?.checked_sub(1);
    later_by.map(|millis| base.checked_add_unsigned(millis).ok_or(BAD_DEADLINE)).transpose()
}

/// Valkey writes it after the field.
fn deadline_after(input: &mut Input<impl BufRead>, encoding: Encoding) -> Parsed<Option<i64>> {
    let millis = if encoding == HashDeadlinesValkey { input.millis()? } else { -1 };
    Ok((millis != -1).then_some(millis))
}

fn unpack<'a>(mut fields: impl Elements<'a>, has_deadlines: bool, hash: &mut Hash) -> Parsed<()> {
    while let Some(name) = fields.next()? {
        let value = fields.require()?;
        let millis = if has_deadlines { fields.require()?.int()? } else { 0 };
        insert(hash, &name.item(), &value.item(), (millis != 0).then_some(millis))?;
    }
    Ok(())
}

fn insert(hash: &mut Hash, name: &[u8], value: &[u8], deadline: Option<i64>) -> Parsed<()> {
    let deadline = deadline.map(u64::try_from).transpose().map_err(|_| BAD_DEADLINE)?;
    ensure(hash.insert_with_expiry(name, value, deadline.into()), "a hash repeats a field")
}
