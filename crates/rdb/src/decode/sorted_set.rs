//! Sorted sets, and their scores.

use std::io::BufRead;
use std::iter;

use kv::skiplist_zset::{Error, SortedSet};

use super::Decoder;
use crate::Encoding;
use crate::error::{ParseError, Parsed};
use crate::format::input::Input;
use crate::format::listpack::Listpack;
use crate::format::ziplist::Ziplist;
use crate::format::{Element, Elements};

const BAD_SCORE: ParseError = ParseError::Damaged("a score is not a number");

impl Decoder {
    pub(super) fn sorted_set(
        &mut self,
        input: &mut Input<impl BufRead>,
        encoding: Encoding,
    ) -> Parsed<SortedSet> {
        let (set, buffer) = (SortedSet::with_config(self.config.sorted_set), &mut self.buffer);
        match encoding {
            Encoding::SortedSetZiplist => unpack(set, Ziplist::new(input.string_into(buffer)?)?),
            Encoding::SortedSetListpack => unpack(set, Listpack::new(input.string_into(buffer)?)?),
            _ => {
                let mut members = 0..input.length()?;
                load(set, || {
                    let Some(_) = members.next() else { return Ok(None) };
                    let member = input.string()?;
                    let score = match encoding {
                        Encoding::SortedSetText => read_text_score(input, buffer)?,
                        _ => f64::from_le_bytes(input.array()?),
                    };
                    Ok(Some((member, score)))
                })
            }
        }
    }
}

fn unpack<'a>(set: SortedSet, mut elements: impl Elements<'a>) -> Parsed<SortedSet> {
    load(set, || {
        let Some(member) = elements.next()? else { return Ok(None) };
        let score = match elements.require()? {
            Element::Int(score) => score as f64,
            Element::Bytes(text) => parse_score(text)?,
        };
        Ok(Some((member.item(), score)))
    })
}

/// Fills `set` in one go, which sorts once, from what `next` yields.
fn load<M: AsRef<[u8]>>(
    mut set: SortedSet,
    mut next: impl FnMut() -> Parsed<Option<(M, f64)>>,
) -> Parsed<SortedSet> {
    let mut failure = None;
    let entries = iter::from_fn(|| next().map_err(|error| failure = Some(error)).ok()?);
    match (set.load(entries.fuse()), failure) {
        (_, Some(error)) => Err(error),
        (Ok(()), None) => Ok(set),
        (Err(Error::DuplicateMember { .. }), None) => {
            Err(ParseError::Damaged("a sorted set repeats a member"))
        }
        (Err(Error::NotANumber), None) => Err(BAD_SCORE),
        (Err(_), None) => Err(ParseError::Damaged("a sorted set is larger than can be held")),
    }
}

fn read_text_score(input: &mut Input<impl BufRead>, text: &mut Vec<u8>) -> Parsed<f64> {
    match input.byte()? {
        253 => Err(BAD_SCORE),
        254 => Ok(f64::INFINITY),
        255 => Ok(f64::NEG_INFINITY),
        len => {
            text.clear();
            input.pieces(len.into(), |piece| text.extend_from_slice(piece))?;
            parse_score(text)
        }
    }
}

fn parse_score(text: &[u8]) -> Parsed<f64> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or(BAD_SCORE)
}
