//! How a view reaches its key: [`Exclusive`] access reads and writes, and [`Shared`] access reads.
//!
//! Each read is written once, for both. A read that returns borrowed data consumes the view, so
//! that the data can outlive it. A shared view is `Copy`, so it stays usable; to keep an exclusive
//! one, read through its `as_shared`.

use std::borrow::Cow;
use std::fmt;

use crate::base::Result;
use crate::storage::{Entry, Key, Stored, ValueRef};
use crate::write::{Keyspace, Reader};

/// A key for a view that writes: a reference to anything that is `AsRef<[u8]>`, or an owned string,
/// vector or array.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("user:7").set("ann")?;
/// assert!(db.key(format!("user:{}", 7)).exists() && db.key(b"user:7").exists());
/// # Ok::<(), kv::Error>(())
/// ```
pub trait IntoKey<'a> {
    /// The key's bytes.
    fn into_key(self) -> Cow<'a, [u8]>;
}

impl<'a, T: AsRef<[u8]> + ?Sized> IntoKey<'a> for &'a T {
    #[inline]
    fn into_key(self) -> Cow<'a, [u8]> {
        Cow::Borrowed(self.as_ref())
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> IntoKey<'a> for &'a mut T {
    #[inline]
    fn into_key(self) -> Cow<'a, [u8]> {
        <&T>::into_key(self)
    }
}

impl<'a> IntoKey<'a> for Cow<'a, [u8]> {
    #[inline]
    fn into_key(self) -> Self {
        self
    }
}

impl<'a> IntoKey<'a> for Cow<'a, str> {
    #[inline]
    fn into_key(self) -> Cow<'a, [u8]> {
        match self {
            Cow::Borrowed(key) => key.into_key(),
            Cow::Owned(key) => key.into_key(),
        }
    }
}

macro_rules! owned_keys {
    ($($key:ty $(where const $len:ident)?),*) => {$(
        impl<'a $(, const $len: usize)?> IntoKey<'a> for $key {
            #[inline]
            fn into_key(self) -> Cow<'a, [u8]> {
                Cow::Owned(self.into())
            }
        }
    )*};
}

owned_keys!(String, Vec<u8>, Box<[u8]>, [u8; N] where const N);

/// Either [`Exclusive`] or [`Shared`] access, for a function that only reads and takes both.
///
/// ```
/// use kv::{Access, list::ListView};
/// # let mut db = kv::Keyspace::new();
/// fn is_busy<'a>(queue: ListView<'a, impl Access<'a>>) -> kv::Result<bool> {
///     Ok(queue.len()? > 100)
/// }
/// assert!(!is_busy(db.list("jobs"))? && !is_busy(db.read().list("jobs"))?);
/// # Ok::<(), kv::Error>(())
/// ```
pub trait Access<'a>: sealed::Sealed<'a> {}

impl<'a> Access<'a> for Exclusive<'a> {}
impl<'a> Access<'a> for Shared<'a> {}

pub(super) mod sealed {
    use super::Shared;

    pub trait Sealed<'a> {
        fn shared(&self) -> Shared<'_>;

        fn into_shared(self) -> Shared<'a>;
    }
}

/// Marks a view that reads and writes, as those of a [`Keyspace`] do. It is each view's default.
///
/// ```
/// use kv::{Exclusive, string::StringView};
/// # let mut db = kv::Keyspace::new();
/// let mut visits: StringView<'_, Exclusive<'_>> = db.string("visits");
/// assert_eq!(visits.increment(1)?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct Exclusive<'a> {
    pub(super) keyspace: &'a mut Keyspace,
    pub(super) key: HeldKey<'a>,
}

/// A [`Key`] that may own its bytes.
#[derive(Debug)]
pub(super) struct HeldKey<'a> {
    bytes: Cow<'a, [u8]>,
    hash: u64,
}

impl HeldKey<'_> {
    #[inline(always)]
    pub(super) fn get(&self) -> Key<'_> {
        Key { bytes: &self.bytes, hash: self.hash }
    }
}

impl<'a> Exclusive<'a> {
    #[inline(always)]
    pub(super) fn new(keyspace: &'a mut Keyspace, key: impl IntoKey<'a>) -> Self {
        let bytes = key.into_key();
        Self { key: HeldKey { hash: keyspace.hashed(&bytes).hash, bytes }, keyspace }
    }

    #[inline(always)]
    pub(super) fn hashed(keyspace: &'a mut Keyspace, Key { bytes, hash }: Key<'a>) -> Self {
        Self { keyspace, key: HeldKey { bytes: Cow::Borrowed(bytes), hash } }
    }
}

impl<'a> sealed::Sealed<'a> for Exclusive<'a> {
    #[inline(always)]
    fn shared(&self) -> Shared<'_> {
        Shared::hashed(self.keyspace.read(), self.key.get())
    }

    #[inline(always)]
    fn into_shared(self) -> Shared<'a> {
        Shared::hashed(Keyspace::read(self.keyspace), self.key.get())
    }
}

/// Marks a view that only reads, as those of a [`Reader`] do. It is `Copy`, and its key is looked up
/// once, when the view is made.
///
/// ```
/// use kv::{Shared, hash::HashView};
/// # let mut db = kv::Keyspace::new();
/// db.hash("user").insert_many([("first", "Ada"), ("last", "Lovelace")])?;
/// let user: HashView<'_, Shared<'_>> = db.read().hash("user");
/// assert_eq!([user.get("first")?.unwrap(), user.get("last")?.unwrap()], ["Ada", "Lovelace"]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub(super) reader: &'a Reader,
    /// Looking at this does not count as a use of the key.
    pub(super) entry: Option<&'a Entry>,
}

impl<'a> Shared<'a> {
    #[inline(always)]
    pub(super) fn new(reader: &'a Reader, key: impl AsRef<[u8]>) -> Self {
        Self::hashed(reader, reader.keyspace.hashed(&key))
    }

    #[inline(always)]
    fn hashed(reader: &'a Reader, key: Key<'_>) -> Self {
        Self { reader, entry: reader.find(key) }
    }

    /// The value as it is stored, so a hash still has its expired fields.
    #[inline(always)]
    pub(super) fn value(self) -> Option<ValueRef<'a>> {
        self.reader.visit(self.entry)
    }

    /// Makes a hash in `value` skip its expired fields. Reads the clock only if it has deadlines.
    /// Returns `None` if the last field has expired since the key was looked up.
    #[inline(always)]
    pub(super) fn hide_expired(self, value: ValueRef<'a>) -> Option<ValueRef<'a>> {
        if value.next_deadline().is_none() {
            return Some(value);
        }
        let live = value.as_of(self.reader.expiry_time());
        (!matches!(live, ValueRef::Hash(hash) if hash.is_empty())).then_some(live)
    }

    /// The value, which has to be a `T`.
    #[inline]
    pub(super) fn read<T: Stored>(self) -> Result<Option<&'a T>> {
        self.value().map(T::expect).transpose()
    }
}

impl<'a> sealed::Sealed<'a> for Shared<'a> {
    #[inline(always)]
    fn shared(&self) -> Shared<'_> {
        *self
    }

    #[inline(always)]
    fn into_shared(self) -> Self {
        self
    }
}

impl fmt::Debug for Shared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").field("value", &self.entry.map(Entry::get)).finish()
    }
}

/// Declares a view, and the methods of [`Keyspace`] and [`Reader`] that make it.
macro_rules! view {
    ($(#[$doc:meta])* struct $view:ident; $(#[$method_doc:meta])* fn $method:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $view<'a, A = $crate::views::Exclusive<'a>> {
            pub(in crate::views) at: A,
            lifetime: std::marker::PhantomData<&'a ()>,
        }

        impl $crate::write::Keyspace {
            $(#[$method_doc])*
            #[inline(always)]
            pub fn $method<'a>(&'a mut self, key: impl $crate::views::IntoKey<'a>) -> $view<'a> {
                $view::new($crate::views::Exclusive::new(self, key))
            }
        }

        impl $crate::write::Reader {
            #[doc = concat!("The reads of [`Keyspace::", stringify!($method), "`](crate::Keyspace::", stringify!($method), ").")]
            #[inline(always)]
            pub fn $method(&self, key: impl AsRef<[u8]>) -> $view<'_, $crate::views::Shared<'_>> {
                $view::new($crate::views::Shared::new(self, key))
            }
        }

        impl<'a, A: $crate::views::Access<'a>> $view<'a, A> {
            #[inline(always)]
            fn new(at: A) -> Self {
                Self { at, lifetime: std::marker::PhantomData }
            }

            /// A read-only copy of the view, through which data can be borrowed without consuming
            /// this one.
            #[inline]
            pub fn as_shared(&self) -> $view<'_, $crate::views::Shared<'_>> {
                $view::new(self.at.shared())
            }
        }
    };
}

pub(super) use view;
