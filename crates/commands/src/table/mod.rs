//! The table of commands, from which dispatch, `COMMAND`, help and the manual all come.

mod command;
mod help;
mod keys;
pub(crate) mod syntax;

use std::sync::LazyLock;

pub use command::Flag;
pub(crate) use command::{Command, Handler};
pub(crate) use keys::Keys;

use crate::families::FAMILIES;
use crate::setting::Setting;

/// The commands and settings of one data type or topic.
#[derive(Debug)]
pub(crate) struct Family {
    /// The group's name in Redis's `COMMAND DOCS`.
    pub(crate) group: &'static str,
    pub(crate) commands: &'static [Command],
    pub(crate) settings: &'static [Setting],
}

/// A command or a subcommand.
///
/// ```
/// let get = commands::table::find(b"get").unwrap();
/// assert_eq!((get.usage().as_str(), get.arity(), get.group()), ("GET key", 2, "string"));
///
/// let encoding = commands::table::find(b"OBJECT").unwrap().subcommand(b"ENCODING").unwrap();
/// assert_eq!(encoding.name(), "object|encoding");
/// ```
#[derive(Debug)]
pub struct Entry {
    command: Command,
    name: String,
    group: &'static str,
    /// Its place in per-command statistics.
    pub(crate) id: usize,
    subcommands: Vec<Entry>,
}

/// Every command, family by family. Subcommands are under their [container](Entry::subcommands).
pub fn commands() -> &'static [Entry] {
    &TABLE.entries
}

/// Every command, each followed by its subcommands.
pub fn entries() -> impl Iterator<Item = &'static Entry> {
    commands().iter().flat_map(|entry| [entry].into_iter().chain(entry.subcommands()))
}

/// The command called `name`, in any case.
#[inline]
pub fn find(name: &[u8]) -> Option<&'static Entry> {
    let table = &*TABLE;
    let packed = pack(name)?;
    let mut slot = first_slot(packed);
    loop {
        let index = usize::from(table.slots[slot]);
        if *table.names.get(index)? == packed {
            return Some(&table.entries[index]).filter(|entry| entry.name.len() == name.len());
        }
        slot = (slot + 1) % SLOTS;
    }
}

impl Entry {
    /// Its name in lower case, with `|` before a subcommand's own.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The data type or topic that it belongs to, such as `sorted-set`.
    pub fn group(&self) -> &'static str {
        self.group
    }

    /// How many words it takes, names included; `-n` means at least `n`.
    pub fn arity(&self) -> i32 {
        self.command.arity
    }

    /// Whether it has `flag`.
    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.command.flags & 1 << flag as u16 != 0
    }

    /// Whether a call is too quick to be worth timing alone.
    #[inline]
    pub(crate) fn is_cheap(&self) -> bool {
        self.command.cheap
    }

    /// What follows its name, such as `key [count]`.
    pub fn syntax(&self) -> &'static str {
        self.command.syntax
    }

    /// Its name as people type it, then its syntax.
    pub fn usage(&self) -> String {
        let name = self.name.to_uppercase().replace('|', " ");
        format!("{name} {}", self.syntax()).trim_end().to_owned()
    }

    /// What it does, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.command.summary
    }

    /// Its subcommands, if it is a container such as `OBJECT`.
    #[inline]
    pub fn subcommands(&self) -> &[Entry] {
        &self.subcommands
    }

    /// The subcommand called `name`, in any case.
    pub fn subcommand(&self, name: &[u8]) -> Option<&Entry> {
        self.subcommands.iter().find(|sub| sub.command.name.as_bytes().eq_ignore_ascii_case(name))
    }

    #[inline]
    pub(crate) fn accepts(&self, words: usize) -> bool {
        let required = self.arity().unsigned_abs() as usize;
        words == required || (words > required && self.arity() < 0)
    }

    /// How many words its name takes.
    #[inline]
    pub(crate) fn depth(&self) -> usize {
        1 + usize::from(self.name.len() != self.command.name.len())
    }

    #[inline]
    pub(crate) fn handler(&self) -> Handler {
        self.command.handler
    }

    pub(crate) fn keys(&self) -> &'static [Keys] {
        self.command.keys
    }

    fn new(command: &Command, name: String, group: &'static str, next_id: &mut usize) -> Self {
        let id = *next_id;
        *next_id += 1;
        let nested = |sub: &Command| Self::new(sub, format!("{name}|{}", sub.name), group, next_id);
        let subcommands = command.subcommands.iter().map(nested).collect();
        Self { command: *command, name, group, id, subcommands }
    }
}

const SLOTS: usize = 1024;

/// A hash table with linear probing, keyed by each name in lower case, packed into one integer.
///
/// A lookup takes 11 ns on Zen 5, against 23 ns for a binary search and 31 ns for std's `HashMap`
/// (eight common names among 230). Every request makes one, and so does every call from a script.
struct Table {
    entries: Vec<Entry>,
    names: Vec<u128>,
    slots: [u16; SLOTS],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { entries: Vec::new(), names: Vec::new(), slots: [u16::MAX; SLOTS] };
    let mut next_id = 0;
    for family in FAMILIES {
        for command in family.commands {
            let packed = pack(command.name.as_bytes()).expect("names have at most 16 letters");
            let mut slot = first_slot(packed);
            while table.slots[slot] != u16::MAX {
                slot = (slot + 1) % SLOTS;
            }
            table.slots[slot] = table.entries.len() as u16;
            table.names.push(packed);
            table.entries.push(Entry::new(
                command,
                command.name.into(),
                family.group,
                &mut next_id,
            ));
        }
    }
    table
});

#[inline]
fn pack(name: &[u8]) -> Option<u128> {
    let fold = |packed: u128, byte: &u8| packed << 8 | u128::from(byte.to_ascii_lowercase());
    (name.len() <= 16).then(|| name.iter().fold(0, fold))
}

#[inline]
fn first_slot(packed: u128) -> usize {
    let folded = packed as u64 ^ (packed >> 64) as u64;
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_found_in_any_case_and_by_no_other_name() {
        for entry in commands() {
            assert_eq!(find(entry.name().to_uppercase().as_bytes()).map(|e| e.id), Some(entry.id));
            assert!(find(format!("\0{}", entry.name()).as_bytes()).is_none());
        }
        assert!(find(b"").is_none() && find(b"a-name-of-more-than-16-bytes").is_none());
    }

    #[test]
    fn every_command_has_a_sentence_of_help() {
        for entry in entries() {
            assert!(entry.summary().ends_with('.'), "{}", entry.name());
            assert_eq!(entry.name(), entry.name().to_lowercase());
        }
    }
}
