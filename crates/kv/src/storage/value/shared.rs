//! A copy-on-write reference to any of the structures.

use std::borrow::Cow;

use bitmap::Bitmap;
use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skiplist_zset::SortedSet;
use stream_log::Stream;
use triomphe::Arc;

use super::{Value, ValueRef};

/// One of the structures that a [`Value`] can hold.
pub(crate) trait Variant: Clone {
    /// The structure in `value`, if it is of this type.
    fn within(value: ValueRef<'_>) -> Option<&Self>;

    /// The same for writing. It is copied first if it has other owners.
    fn within_mut(value: &mut Value) -> Option<&mut Self>;

    fn as_value_ref(&self) -> ValueRef<'_>;
}

/// Lists the structures, each with its variant of `ValueRef`.
macro_rules! variants {
    ($($variant:ident($structure:ty),)*) => {
        #[derive(Clone)]
        pub(in crate::storage) enum Shared {
            $($variant(Arc<$structure>),)*
        }

        /// The serde form, in which a variant is known by its position: new ones go last.
        #[derive(Serialize, Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "it lives only while one value is saved or loaded")]
        enum Form<'a> {
            $($variant(Cow<'a, $structure>),)*
        }

        impl Shared {
            #[inline]
            pub(super) fn get(&self) -> ValueRef<'_> {
                match self {
                    $(Self::$variant(structure) => structure.as_value_ref(),)*
                }
            }

            pub(super) fn is_unique(&self) -> bool {
                match self {
                    $(Self::$variant(structure) => structure.is_unique(),)*
                }
            }

            /// The size of the reference count, the structure and all that it has allocated.
            #[inline]
            pub(super) fn heap_bytes(&self) -> usize {
                size_of::<usize>() + match self {
                    $(Self::$variant(structure) => size_of::<$structure>() + structure.heap_bytes(),)*
                }
            }
        }

        impl Serialize for Shared {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(structure) => Form::$variant(Cow::Borrowed(&**structure)),)*
                }
                .serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for Shared {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(match Form::deserialize(deserializer)? {
                    $(Form::$variant(structure) => Self::$variant(Arc::new(structure.into_owned())),)*
                })
            }
        }

        $(
            impl Variant for $structure {
                #[inline]
                fn within(value: ValueRef<'_>) -> Option<&Self> {
                    if let ValueRef::$variant(structure) = value { Some(structure.into()) } else { None }
                }

                #[inline]
                fn within_mut(value: &mut Value) -> Option<&mut Self> {
                    if let Shared::$variant(structure) = &mut value.0 { Some(Arc::make_mut(structure)) } else { None }
                }

                #[inline]
                fn as_value_ref(&self) -> ValueRef<'_> {
                    ValueRef::$variant(self.into())
                }
            }

            impl From<$structure> for Value {
                fn from(structure: $structure) -> Self {
                    Self(Shared::$variant(Arc::new(structure)))
                }
            }
        )*
    };
}

variants! {
    Bitmap(Bitmap),
    Sketch(RedisSketch),
    SortedSet(SortedSet),
    Hash(Hash),
    Set(Set),
    List(QuickList),
    Stream(Stream),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_shares_until_it_is_written_to() {
        let mut ours = Value::from(QuickList::from(["a"]));
        let theirs = ours.clone();
        assert!(ours.make_mut::<Set>().is_none());
        assert!(!theirs.0.is_unique());

        ours.make_mut::<QuickList>().unwrap().push_back("b").unwrap();
        assert!(theirs.0.is_unique());
        assert_eq!(ours.get(), ValueRef::List(&["a", "b"].into()));
        assert_eq!(theirs.get(), ValueRef::List(&["a"].into()));
    }
}
