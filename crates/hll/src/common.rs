//! The methods and traits that several kinds of sketch have, written once.

/// The methods that follow from a sketch's `estimate` and `standard_error`. For use inside an
/// `impl` block.
macro_rules! counting_methods {
    () => {
        /// The estimated number of distinct items: [`estimate`](Self::estimate), rounded.
        #[inline]
        pub fn count(&self) -> u64 {
            $crate::estimators::round(self.estimate())
        }

        /// [`count`](Self::count) under the name and type that collections use.
        pub fn len(&self) -> usize {
            usize::try_from(self.count()).unwrap_or(usize::MAX)
        }

        /// A range that contains the true number of distinct items about as often as `confidence`
        /// says, and more often for small counts. Costs what [`estimate`](Self::estimate) does.
        ///
        /// The chance is over the hash function, so it does not hold for items chosen against it.
        pub fn count_bounds(
            &self,
            confidence: $crate::Confidence,
        ) -> core::ops::RangeInclusive<u64> {
            confidence.bounds(self.estimate(), self.standard_error())
        }
    };
}

/// The other shared methods and traits, for a `$sketch<H>` with the fields `registers` and
/// `hasher`.
macro_rules! hashing_sketch {
    ($sketch:ident, $encoding:ty) => {
        impl<H> $sketch<H> {
            $crate::common::counting_methods!();

            /// Whether nothing was inserted. Unlike a count, this is exact. It costs no more.
            pub fn is_empty(&self) -> bool {
                self.registers.is_empty()
            }

            /// Inserts an item by its 64-bit hash, and says whether the sketch changed.
            ///
            /// The sketch cannot tell where a hash came from: to keep merges meaningful, it must be
            /// one that [`hasher`](Self::hasher) gives, or all sketches must use the same other
            /// source. Costs what [`insert`](Self::insert) does.
            #[inline(always)]
            pub fn insert_hash(&mut self, hash: u64) -> bool {
                self.registers.insert(hash)
            }

            /// Whether [`insert_hash`](Self::insert_hash) would change the sketch. O(1), or at most
            /// O(log `s`) while sparse.
            #[inline]
            pub fn would_change_hash(&self, hash: u64) -> bool {
                self.registers.would_change(hash)
            }

            /// The estimator that is in use now. O(1).
            pub fn estimator(&self) -> $crate::Estimator {
                self.registers.estimator()
            }

            /// Falls back on the ordinary estimator, as a merge does, so that the count no longer
            /// depends on the order of the items. O(1).
            pub fn drop_martingale(&mut self) {
                self.registers.drop_martingale();
            }

            /// The relative standard error of a large count, under the estimator that is in use
            /// now. O(1).
            pub fn standard_error(&self) -> f64 {
                self.registers.standard_error()
            }

            /// Turns the sketch dense now, if it is not. O(`m`).
            pub fn make_dense(&mut self) {
                self.registers.make_dense();
            }

            /// The hasher. O(1).
            pub fn hasher(&self) -> &H {
                &self.hasher
            }

            /// How the registers are stored now. O(1).
            pub fn encoding(&self) -> $encoding {
                self.registers.encoding()
            }

            /// The bytes that the sketch has allocated, without any that its hasher has. O(1).
            pub fn heap_bytes(&self) -> usize {
                self.registers.heap_bytes()
            }

            /// Checks the structure from scratch, for tests. O(`m`).
            ///
            /// # Errors
            ///
            /// Names the first broken invariant, which would be a bug in this crate.
            pub fn check_invariants(&self) -> Result<(), &'static str> {
                self.registers.check_invariants()
            }
        }

        impl<H: core::hash::BuildHasher> $sketch<H> {
            /// Inserts a byte string, as `PFADD` does, and says whether the sketch changed.
            ///
            /// `true` means that the item is certainly new; `false` says nothing. Amortized O(1).
            /// While the sketch is sparse, at most O(log `s`) and a move of up to 2`s` bytes.
            #[inline(always)]
            pub fn insert(&mut self, item: impl AsRef<[u8]>) -> bool {
                self.insert_hash($crate::hash::hash_bytes(&self.hasher, item.as_ref()))
            }

            /// Inserts many byte strings, and says whether the sketch changed. Costs about an
            /// [`insert`](Self::insert) each, or less in a long batch.
            #[inline]
            pub fn insert_many(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
                let hash = |item: &[u8]| $crate::hash::hash_bytes(&self.hasher, item);
                self.registers.insert_many(items.into_iter().map(|item| hash(item.as_ref())))
            }

            /// Inserts any value through its [`Hash`](core::hash::Hash) implementation, and says
            /// whether the sketch changed. Costs what [`insert`](Self::insert) does.
            ///
            /// `Hash` adds framing, so `insert_value("a")` and `insert("a")` count as two items. It
            /// may also differ between platforms and Rust releases: insert bytes into sketches that
            /// are saved or sent elsewhere.
            #[inline(always)]
            pub fn insert_value<T: core::hash::Hash + ?Sized>(&mut self, value: &T) -> bool {
                self.insert_hash(self.hasher.hash_one(value))
            }

            /// Whether [`insert`](Self::insert) would change the sketch. O(1), or at most
            /// O(log `s`) while sparse.
            #[inline]
            pub fn would_change(&self, item: impl AsRef<[u8]>) -> bool {
                self.would_change_hash($crate::hash::hash_bytes(&self.hasher, item.as_ref()))
            }

            /// Whether [`insert_value`](Self::insert_value) would change the sketch. O(1), or at
            /// most O(log `s`) while sparse.
            #[inline]
            pub fn would_change_value<T: core::hash::Hash + ?Sized>(&self, value: &T) -> bool {
                self.would_change_hash(self.hasher.hash_one(value))
            }
        }

        impl<H: Default> Default for $sketch<H> {
            #[inline]
            fn default() -> Self {
                Self::with_hasher(H::default())
            }
        }

        impl<H> core::fmt::Debug for $sketch<H> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($sketch))
                    .field("count", &self.count())
                    .field("precision", &self.precision().bits())
                    .field("encoding", &self.encoding())
                    .finish_non_exhaustive()
            }
        }

        impl<H: core::hash::BuildHasher> PartialEq for $sketch<H> {
            fn eq(&self, other: &Self) -> bool {
                self.registers == other.registers
                    && $crate::hash::check_same(&self.hasher, &other.hasher).is_ok()
            }
        }

        impl<H: core::hash::BuildHasher> Eq for $sketch<H> {}

        /// Hashes the registers, whatever their encoding. O(`m`).
        impl<H> core::hash::Hash for $sketch<H> {
            fn hash<S: core::hash::Hasher>(&self, state: &mut S) {
                core::hash::Hash::hash(&self.registers, state);
            }
        }

        impl<T: AsRef<[u8]>, const N: usize> From<[T; N]> for $sketch {
            fn from(items: [T; N]) -> Self {
                Self::from_iter(items)
            }
        }

        impl<H: core::hash::BuildHasher, T: AsRef<[u8]>> Extend<T> for $sketch<H> {
            fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
                self.insert_many(items);
            }
        }

        impl<H: core::hash::BuildHasher + Default, T: AsRef<[u8]>> FromIterator<T> for $sketch<H> {
            fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
                let mut sketch = Self::default();
                sketch.insert_many(items);
                sketch
            }
        }
    };
}

pub(crate) use {counting_methods, hashing_sketch};
