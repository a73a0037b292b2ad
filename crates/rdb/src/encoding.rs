//! The forms in which a file stores a value.

use std::fmt;

use crate::Version;

/// The form in which a file stores a value, which follows the form that it had in the server.
///
/// It displays as the name that `OBJECT ENCODING` gave that form, except that all strings are
/// `string`, and that a list which is one listpack in memory is a `quicklist` in a file.
///
/// ```
/// # use rdb::{Encoding, Part, Reader};
/// let file: &[u8] = b"REDIS0004\xfe\x00\x02\x04tags\x01\x04rust\xff";
/// let Part::Key(entry) = Reader::new(file)?.next().unwrap()? else { panic!() };
/// assert_eq!(entry.encoding, Encoding::Set);
/// assert_eq!(entry.encoding.to_string(), "hashtable");
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// A string: plain, compressed or an integer.
    String,
    /// A list, item by item.
    List,
    /// A list in one ziplist.
    ListZiplist,
    /// A list in nodes that are ziplists.
    ListZiplists,
    /// A list in nodes that are listpacks or single items.
    ListListpacks,
    /// A set, member by member.
    Set,
    /// A set of integers in an array.
    SetIntset,
    /// A set in a listpack.
    SetListpack,
    /// A sorted set, member by member, with scores as text.
    SortedSetText,
    /// A sorted set, member by member, with binary scores.
    SortedSet,
    /// A sorted set in a ziplist.
    SortedSetZiplist,
    /// A sorted set in a listpack.
    SortedSetListpack,
    /// A hash, field by field.
    Hash,
    /// A hash in a zipmap.
    HashZipmap,
    /// A hash in a ziplist.
    HashZiplist,
    /// A hash in a listpack.
    HashListpack,
    /// A hash with deadlines, field by field, from a release candidate of Redis 7.4.
    HashDeadlinesDraft,
    /// A hash with deadlines in a listpack, from a release candidate of Redis 7.4.
    HashListpackDeadlinesDraft,
    /// A hash with deadlines, field by field, as Redis writes it.
    HashDeadlines,
    /// A hash with deadlines in a listpack.
    HashListpackDeadlines,
    /// A hash with deadlines, field by field, as Valkey writes it.
    HashDeadlinesValkey,
    /// A stream of Redis 5.
    Stream1,
    /// A stream of Redis 7.0, which added the counters behind a group's lag.
    Stream2,
    /// A stream of Redis 7.2, which added the time at which a consumer was last active.
    Stream3,
    /// A stream of Redis 8.6, which added idempotent producers.
    Stream4,
    /// A stream of Redis 8.8, which added released entries.
    Stream5,
}

/// Both directions of the mapping, from one list.
macro_rules! type_bytes {
    ($($byte:literal => $variant:ident,)*) => {
        impl Encoding {
            /// The encoding that `byte` announces in a file of `version`.
            pub(crate) fn from_byte(byte: u8, version: Version) -> Option<Self> {
                // The two projects have numbered their new types separately since the fork.
                match (byte, version) {
                    (22, Version::Valkey(_)) => Some(Self::HashDeadlinesValkey),
                    (23.., Version::Valkey(_)) => None,
                    $(($byte, _) => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(crate) fn byte(self) -> u8 {
                match self {
                    Self::HashDeadlinesValkey => 22,
                    $(Self::$variant => $byte,)*
                }
            }
        }
    };
}

type_bytes! {
    0 => String,
    1 => List,
    2 => Set,
    3 => SortedSetText,
    4 => Hash,
    5 => SortedSet,
    9 => HashZipmap,
    10 => ListZiplist,
    11 => SetIntset,
    12 => SortedSetZiplist,
    13 => HashZiplist,
    14 => ListZiplists,
    15 => Stream1,
    16 => HashListpack,
    17 => SortedSetListpack,
    18 => ListListpacks,
    19 => Stream2,
    20 => SetListpack,
    21 => Stream3,
    22 => HashDeadlinesDraft,
    23 => HashListpackDeadlinesDraft,
    24 => HashDeadlines,
    25 => HashListpackDeadlines,
    26 => Stream4,
    27 => Stream5,
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Encoding::*;
        f.pad(match self {
            String => "string",
            List => "linkedlist",
            ListZiplists | ListListpacks => "quicklist",
            ListZiplist | SortedSetZiplist | HashZiplist => "ziplist",
            SetListpack | SortedSetListpack | HashListpack => "listpack",
            HashListpackDeadlinesDraft | HashListpackDeadlines => "listpackex",
            Set | Hash | HashDeadlinesDraft | HashDeadlines | HashDeadlinesValkey => "hashtable",
            SetIntset => "intset",
            SortedSetText | SortedSet => "skiplist",
            HashZipmap => "zipmap",
            Stream1 | Stream2 | Stream3 | Stream4 | Stream5 => "stream",
        })
    }
}
