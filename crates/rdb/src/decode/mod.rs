//! From the bytes of a value to the structure that a keyspace holds.

mod hash;
mod sorted_set;
mod stream;

use std::io::BufRead;

use kv::bitmap::Bitmap;
use kv::dict::Set;
use kv::quicklist::QuickList;
use kv::{Config, Value};

use crate::error::{ParseError, Parsed, ensure};
use crate::format::input::Input;
use crate::format::intset::Intset;
use crate::format::listpack::Listpack;
use crate::format::ziplist::Ziplist;
use crate::format::{Elements, node};
use crate::unsupported::UnsupportedType;
use crate::{Content, Encoding, Repair, Version};

/// What a value turned out to be.
pub(crate) enum Decoded {
    Value(Value, Encoding),
    /// A collection with nothing in it, which no key may hold.
    Empty,
    Unsupported(Content),
}

pub(crate) struct Decoder {
    version: Version,
    config: Config,
    /// Holds an item, or a packed container, while it is being added to a structure.
    buffer: Vec<u8>,
    repairs: Vec<Repair>,
}

impl Decoder {
    pub(crate) fn new(version: Version, config: Config) -> Self {
        Self { version, config, buffer: Vec::new(), repairs: Vec::new() }
    }

    /// Whether a value whose type is `byte` can be read, or read past.
    pub(crate) fn knows(&self, byte: u8) -> bool {
        Encoding::from_byte(byte, self.version).is_some()
            || UnsupportedType::from_byte(byte, self.version).is_some()
    }

    /// What has been corrected in the values read since the last call.
    pub(crate) fn take_repairs(&mut self) -> Vec<Repair> {
        std::mem::take(&mut self.repairs)
    }

    /// Reads a value whose type is `byte`, which stood at the offset `start`.
    pub(crate) fn value(
        &mut self,
        input: &mut Input<impl BufRead>,
        byte: u8,
        start: u64,
    ) -> Parsed<Decoded> {
        use Encoding::*;

        let Some(encoding) = Encoding::from_byte(byte, self.version) else {
            let unsupported = UnsupportedType::from_byte(byte, self.version);
            let unsupported = unsupported.ok_or(ParseError::Unknown(byte, start, self.version))?;
            return unsupported.skip(input).map(Decoded::Unsupported);
        };
        let (is_empty, value) = match encoding {
            String => return self.string(input),
            List | ListZiplist | ListZiplists | ListListpacks => {
                self.list(input, encoding).map(|list| (list.is_empty(), list.into()))?
            }
            Set | SetIntset | SetListpack => {
                self.set(input, encoding).map(|set| (set.is_empty(), set.into()))?
            }
            SortedSetText | SortedSet | SortedSetZiplist | SortedSetListpack => {
                self.sorted_set(input, encoding).map(|set| (set.is_empty(), set.into()))?
            }
            Hash
            | HashZipmap
            | HashZiplist
            | HashListpack
            | HashDeadlinesDraft
            | HashListpackDeadlinesDraft
            | HashDeadlines
            | HashListpackDeadlines
            | HashDeadlinesValkey => {
                self.hash(input, encoding).map(|hash| (hash.is_empty(), hash.into()))?
            }
            Stream1 | Stream2 | Stream3 | Stream4 | Stream5 => {
                (false, self.stream(input, encoding)?.into())
            }
        };
        Ok(if is_empty { Decoded::Empty } else { Decoded::Value(value, encoding) })
    }

    fn string(&self, input: &mut Input<impl BufRead>) -> Parsed<Decoded> {
        let bytes = input.string()?;
        // A bit field that starts within the limit may end past it.
        if bytes.len().saturating_sub(size_of::<u64>()) > self.config.max_string_len {
            return Ok(Decoded::Unsupported(Content::LongString));
        }
        let mut string = Bitmap::from(bytes);
        // This is where a bitmap with few bits set takes its sparse form.
        string.shrink_to_fit();
        Ok(Decoded::Value(string.into(), Encoding::String))
    }

    fn list(&mut self, input: &mut Input<impl BufRead>, encoding: Encoding) -> Parsed<QuickList> {
        let mut list = QuickList::with_config(self.config.list);
        let mut push = |item: &[u8]| {
            list.push_back(item).map_err(|_| ParseError::Damaged("a list's item is too long"))
        };
        let nodes = if encoding == Encoding::ListZiplist { 1 } else { input.length()? };
        for _ in 0..nodes {
            let form =
                if encoding == Encoding::ListListpacks { input.length()? } else { node::PLAIN };
            let bytes = input.string_into(&mut self.buffer)?;
            match (encoding, form) {
                (Encoding::ListZiplist | Encoding::ListZiplists, _) => {
                    for_each_item(Ziplist::new(bytes)?, &mut push)?;
                }
                (_, node::PLAIN) => push(bytes)?,
                (_, node::PACKED) => for_each_item(Listpack::new(bytes)?, &mut push)?,
                _ => return Err(ParseError::Damaged("a list's node has an unknown form")),
            }
        }
        Ok(list)
    }

    fn set(&mut self, input: &mut Input<impl BufRead>, encoding: Encoding) -> Parsed<Set> {
        let mut set = Set::with_config(self.config.set);
        let mut insert = |member: &[u8]| ensure(set.insert(member), "a set repeats a member");
        let buffer = &mut self.buffer;
        match encoding {
            Encoding::SetIntset => for_each_item(Intset::new(input.string_into(buffer)?)?, insert),
            Encoding::SetListpack => {
                for_each_item(Listpack::new(input.string_into(buffer)?)?, insert)
            }
            _ => (0..input.length()?).try_for_each(|_| insert(input.string_into(buffer)?)),
        }?;
        Ok(set)
    }
}

fn for_each_item<'a>(
    mut elements: impl Elements<'a>,
    mut take: impl FnMut(&[u8]) -> Parsed<()>,
) -> Parsed<()> {
    while let Some(element) = elements.next()? {
        take(&element.item())?;
    }
    Ok(())
}
