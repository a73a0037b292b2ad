//! The encodings under which a workload runs.

use std::collections::BTreeSet;

use kv::{Config, Expiry, Keyspace, ValueRef};

use crate::encodings::{Bitmap, QuickList, Set, SortedSet, Spec, Stream};
use crate::{Encoding, Error, SetEncoding};

/// A packed value takes time in proportion to its length, so none is tried beyond this.
const LONG_PACKED: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Variant {
    pub(super) name: String,
    pub(super) config: Config,
    /// A keyspace has no setting for bitmaps, so each is [pinned](Self::pin) after its first write.
    pub(super) bitmap: Bitmap,
    /// The group of the commands that it affects, or `None` for all.
    pub(super) group: Option<&'static str>,
}

impl Variant {
    pub(super) fn new(name: String, config: Config) -> Self {
        Self { name, config, bitmap: Bitmap::AUTOMATIC, group: None }
    }

    /// The default settings, with one type in this encoding.
    pub(super) fn of(spec: Spec) -> Result<Self, Error> {
        let (group, name) = match spec {
            Spec::QuickList(list) => ("list", list.name()),
            Spec::SortedSet(set) => ("sorted-set", set.name()),
            Spec::Stream(stream) => ("stream", stream.name()),
            Spec::Bitmap(bitmap) => ("bitmap", SetEncoding::name(&bitmap).replace(" bitmap", "")),
            Spec::Hash(hash) => match (hash.max_packed_len(), hash.max_packed_item_bytes()) {
                (0, _) => ("hash", "table".to_owned()),
                (len, bytes) => ("hash", format!("packed to {len} of {bytes} bytes")),
            },
            Spec::Set(set) if set == Set::table() => ("set", "table".to_owned()),
            Spec::Set(set) => ("set", set.name().replace("set, ", "")),
            _ => return Err(Error::WrongEncoding(spec.family())),
        };
        let mut variant = Self::new(format!("{}: {name}", spec.family()), Config::default());
        variant.group = Some(group);
        match spec {
            Spec::Bitmap(bitmap) => variant.bitmap = bitmap,
            _ => spec.configure(&mut variant.config)?,
        }
        Ok(variant)
    }

    /// The other encodings of the types whose commands are in `groups`.
    pub(super) fn built_in(groups: &BTreeSet<&str>) -> Vec<Self> {
        use quicklist::ChunkSize::Bytes;
        use skiplist_zset::Encoding::{Blocked, Classic};

        let Config { list, sorted_set, hash, set, stream, .. } = Config::default();
        let lists = [
            list.with_chunk_size(Bytes(1 << 10)),
            list.with_chunk_size(Bytes(64 << 10)),
            list.with_compress_depth(1),
        ];
        let sorted_sets = [
            skiplist_zset::Config::pinned(Blocked),
            skiplist_zset::Config::pinned(Classic),
            sorted_set.with_max_packed_len(LONG_PACKED),
        ];
        let hashes = [
            hash.with_max_packed_len(0),
            hash.with_max_packed_len(LONG_PACKED).with_max_packed_item_bytes(256),
        ];
        let sets =
            [0, LONG_PACKED].map(|len| set.with_max_integers_len(len).with_max_packed_len(len));
        let streams =
            [10, 1000].map(|len| stream.with_max_block_entries(len).with_max_block_bytes(0));
        let specs = [
            &lists.map(QuickList).map(Spec::QuickList)[..],
            &sorted_sets.map(SortedSet).map(Spec::SortedSet),
            &hashes.map(Spec::Hash),
            &sets.map(Set).map(Spec::Set),
            &streams.map(Stream).map(Spec::Stream),
            &[Bitmap::DENSE, Bitmap::SPARSE].map(Spec::Bitmap),
        ];
        let mut dense_sketches = Self::new("hll: dense".to_owned(), Config::default());
        (dense_sketches.config.hll_sparse_max_bytes, dense_sketches.group) =
            (0, Some("hyperloglog"));
        let all = specs.concat().into_iter().flat_map(Self::of).chain([dense_sketches]);
        all.filter(|it| it.group.is_some_and(|group| groups.contains(group))).collect()
    }

    /// Gives the bitmap at `key`, if there is one, this variant's form.
    pub(super) fn pin(&self, keyspace: &mut Keyspace, key: &[u8]) {
        if let Some(ValueRef::Bitmap(bitmap)) = keyspace.key(key).peek()
            && bitmap.config() != self.bitmap.0
        {
            let mut pinned = bitmap.clone();
            pinned.set_config(self.bitmap.0);
            // If it is refused, the key stays as it was.
            _ = keyspace.key(key).set(pinned, Expiry::Keep);
        }
    }
}
