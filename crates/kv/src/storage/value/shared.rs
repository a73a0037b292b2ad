//! A counted reference to any of the structures, in one word.
//!
//! The low three bits of the address say which structure it is. As an enum it would take two words, which
//! puts the entry of a typical key into the allocator's next size class.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use bitmap::Bitmap;
use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skiplist_zset::SortedSet;
use stream_log::Stream;
use triomphe::Arc;

use super::{Value, ValueRef};

pub(crate) const TAGS: usize = 0b111;

/// Leaves room for the tag on any target.
#[derive(Clone)]
#[repr(C, align(8))]
struct Aligned<T>(T);

/// One count of an `Arc<Aligned<T>>`, as its raw pointer plus `T::TAG`.
pub(super) struct Shared(NonNull<()>, PhantomData<Arc<Form<'static>>>);

// SAFETY: it is an `Arc` of one of the structures in `Form`, which are all `Send` and `Sync`.
unsafe impl Send for Shared where Form<'static>: Send + Sync {}
// SAFETY: as above.
unsafe impl Sync for Shared where Form<'static>: Send + Sync {}

/// A structure that [`Shared`] can point to.
///
/// # Safety
///
/// The tag is the one by which `Shared` knows this type.
pub(crate) unsafe trait Variant: Clone {
    const TAG: usize;

    /// The structure in `value`, if it is of this type.
    fn within(value: ValueRef<'_>) -> Option<&Self>;
}

impl Shared {
    fn from_arc<T: Variant>(arc: Arc<Aligned<T>>) -> Self {
        let tagged =
            Arc::into_raw(arc).cast::<()>().cast_mut().map_addr(|address| address | T::TAG);
        Self(NonNull::new(tagged).expect("an allocation has an address"), PhantomData)
    }

    #[inline]
    pub(super) fn tag(&self) -> usize {
        self.0.addr().get() & TAGS
    }

    /// The pointer that `Arc::into_raw` gave, if the tag is `T`'s.
    #[inline]
    fn raw<T>(&self) -> *mut Aligned<T> {
        self.0.as_ptr().map_addr(|address| address & !TAGS).cast()
    }

    /// Our count as an `Arc`, which must not be dropped while it is ours.
    #[inline]
    fn arc<T: Variant>(&self) -> Option<ManuallyDrop<Arc<Aligned<T>>>> {
        // SAFETY: the tag says that the pointer came from such an `Arc`, which our count keeps alive.
        (self.tag() == T::TAG).then(|| ManuallyDrop::new(unsafe { Arc::from_raw(self.raw()) }))
    }

    /// The structure, if it is a `T`, copied first if it has other owners.
    #[inline]
    pub(super) fn make_mut<T: Variant>(&mut self) -> Option<&mut T> {
        let arc = self.arc::<T>()?;
        if !arc.is_unique() {
            *self = Self::from_arc(Arc::new(Aligned::clone(&arc)));
        }
        // SAFETY: it is a `T`, we are its only owner, and the result borrows us exclusively.
        Some(unsafe { &mut (*self.raw::<T>()).0 })
    }

    /// The structure, if it is a `T`, copied if it has other owners.
    pub(super) fn into_structure<T: Variant>(self) -> Option<T> {
        let arc = self.arc::<T>()?;
        mem::forget(self);
        Some(Arc::unwrap_or_clone(ManuallyDrop::into_inner(arc)).0)
    }

    #[inline]
    pub(super) fn get(&self) -> ValueRef<'_> {
        // SAFETY: the tag gives the type, and our count keeps the structure alive and unchanged.
        unsafe { lend(self.tag(), self.raw::<()>().cast()) }
    }
}

/// Lists the structures by tag, each with its variant of `ValueRef`.
macro_rules! variants {
    ($($tag:literal $variant:ident($structure:ty),)*) => {
        /// The serde form, in which a variant is known by its position: new ones go last.
        #[derive(Serialize, Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "it lives only while one value is saved or loaded")]
        enum Form<'a> {
            $($variant(Cow<'a, $structure>),)*
        }

        /// # Safety
        ///
        /// `at` points to the structure that `tag` stands for, which stays unchanged for `'a`.
        #[inline]
        pub(crate) unsafe fn lend<'a>(tag: usize, at: *const ()) -> ValueRef<'a> {
            match tag {
                // SAFETY: the caller vouches for it.
                $($tag => ValueRef::$variant(unsafe { &*at.cast::<$structure>() }.into()),)*
                _ => unreachable!("every tag is that of a variant"),
            }
        }

        impl Shared {
            pub(super) fn is_unique(&self) -> bool {
                $(self.arc::<$structure>().is_some_and(|arc| arc.is_unique()))||*
            }
        }

        impl Clone for Shared {
            fn clone(&self) -> Self {
                $(mem::forget(self.arc::<$structure>().as_deref().cloned());)*
                Self(self.0, PhantomData)
            }
        }

        impl Drop for Shared {
            fn drop(&mut self) {
                $(drop(self.arc::<$structure>().map(ManuallyDrop::into_inner));)*
            }
        }

        impl Serialize for Shared {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self.get() {
                    $(ValueRef::$variant(structure) => Form::$variant(Cow::Borrowed(structure.into())),)*
                    ValueRef::Bytes(bytes) => Form::Bitmap(Cow::Owned(bytes.into())),
                }
                .serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for Shared {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(match Form::deserialize(deserializer)? {
                    $(Form::$variant(structure) => Value::from(structure.into_owned()).0,)*
                })
            }
        }

        $(
            // SAFETY: `lend` above reads this tag as this type.
            unsafe impl Variant for $structure {
                const TAG: usize = $tag;

                #[inline]
                fn within(value: ValueRef<'_>) -> Option<&Self> {
                    if let ValueRef::$variant(structure) = value { Some(structure.into()) } else { None }
                }
            }

            impl From<$structure> for Value {
                fn from(structure: $structure) -> Self {
                    Self(Shared::from_arc(Arc::new(Aligned(structure))))
                }
            }
        )*
    };
}

variants! {
    0 Bitmap(Bitmap),
    1 Sketch(RedisSketch),
    2 SortedSet(SortedSet),
    3 Hash(Hash),
    4 Set(Set),
    5 List(QuickList),
    6 Stream(Stream),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_shares_until_it_is_written_to_and_the_last_owner_frees() {
        let counted = allocation_counter::measure(|| {
            let mut ours = Value::from(QuickList::from(["a"]));
            let theirs = ours.clone();
            assert_eq!(ours.0.0, theirs.0.0);
            assert!(ours.0.make_mut::<Set>().is_none());

            ours.0.make_mut::<QuickList>().unwrap().push_back("b").unwrap();
            let copied = ours.0.0;
            ours.0.make_mut::<QuickList>().unwrap().push_back("c").unwrap();
            assert_eq!(ours.0.0, copied);
            assert_eq!(ours.get(), ValueRef::List(&["a", "b", "c"].into()));
            assert_eq!(theirs.get(), ValueRef::List(&["a"].into()));
        });
        assert_eq!((counted.bytes_current, size_of::<Option<Value>>()), (0, size_of::<usize>()));
    }
}
