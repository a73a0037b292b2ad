//! A value with settings that take no room while they are the default.

use alloc::boxed::Box;
use core::ops::{Deref, DerefMut};

/// A `T` with settings of type `C`, for collections that come in millions. It dereferences to the `T`.
///
/// With the default settings it holds only the `T`, and is no larger than that if `T` has an enum
/// in it. With any others, both move to the heap. Every method is O(1).
///
/// ```
/// use pack::Configured;
///
/// let mut name = Configured::new(String::from("ann"), 0_u64);
/// name.push('a');
/// assert_eq!((name.as_str(), name.config(), name.boxed_bytes()), ("anna", 0, 0));
///
/// let limited = Configured::new(name.into_inner(), 10_u64);
/// assert_eq!((limited.config(), limited.boxed_bytes()), (10, size_of::<(String, u64)>()));
/// ```
#[derive(Clone, Debug)]
pub struct Configured<T, C>(Repr<T, C>);

#[derive(Clone, Debug)]
enum Repr<T, C> {
    Default(T),
    Custom(Box<(T, C)>),
}

impl<T, C: Copy + Default + PartialEq> Configured<T, C> {
    /// Allocates if `config` is not the default.
    #[inline]
    pub fn new(value: T, config: C) -> Self {
        Self(if config == C::default() {
            Repr::Default(value)
        } else {
            Repr::Custom(Box::new((value, config)))
        })
    }

    /// The settings.
    #[inline(always)]
    pub fn config(&self) -> C {
        match &self.0 {
            Repr::Default(_) => C::default(),
            Repr::Custom(custom) => custom.1,
        }
    }

    /// The value to change, and the settings to change it under.
    #[inline(always)]
    pub fn parts_mut(&mut self) -> (&mut T, C) {
        match &mut self.0 {
            Repr::Default(value) => (value, C::default()),
            Repr::Custom(custom) => {
                unlikely();
                (&mut custom.0, custom.1)
            }
        }
    }

    /// The value, without its settings.
    #[inline]
    pub fn into_inner(self) -> T {
        match self.0 {
            Repr::Default(value) => value,
            Repr::Custom(custom) => custom.0,
        }
    }

    /// The size of the allocation that custom settings take, or 0. What the value itself has
    /// allocated is not included.
    #[inline]
    pub fn boxed_bytes(&self) -> usize {
        if matches!(self.0, Repr::Custom(_)) { size_of::<(T, C)>() } else { 0 }
    }
}

/// Marks a branch as rare, so that the compiler keeps the default settings as constants in the other.
#[cold]
#[inline(always)]
fn unlikely() {}

impl<T: Default, C> Default for Configured<T, C> {
    fn default() -> Self {
        Self(Repr::Default(T::default()))
    }
}

impl<T, C> Deref for Configured<T, C> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match &self.0 {
            Repr::Default(value) => value,
            Repr::Custom(custom) => &custom.0,
        }
    }
}

impl<T, C> DerefMut for Configured<T, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        match &mut self.0 {
            Repr::Default(value) => value,
            Repr::Custom(custom) => &mut custom.0,
        }
    }
}
