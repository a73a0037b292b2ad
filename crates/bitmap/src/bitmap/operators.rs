//! `&`, `|`, `^`, `-` and `!`.

use core::borrow::Borrow;
use core::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Sub, SubAssign,
};

use crate::{Bitmap, BitmapRef, Op, PortableRef};

macro_rules! operator {
    ($op:ident, $Trait:ident, $method:ident, $Assign:ident, $assign:ident) => {
        #[doc = concat!("[`Op::", stringify!($op), "`], into a new bitmap.")]
        impl $Trait<&Bitmap> for &Bitmap {
            type Output = Bitmap;

            fn $method(self, other: &Bitmap) -> Bitmap {
                Bitmap::combine(Op::$op, [self, other])
            }
        }

        #[doc = concat!("[`Op::", stringify!($op), "`], reusing the left side.")]
        impl<T> $Trait<T> for Bitmap
        where
            Self: $Assign<T>,
        {
            type Output = Bitmap;

            fn $method(mut self, other: T) -> Bitmap {
                self.$assign(other);
                self
            }
        }

        #[doc = concat!("[`Op::", stringify!($op), "`], in place.")]
        impl<T: Borrow<Bitmap>> $Assign<T> for Bitmap {
            fn $assign(&mut self, other: T) {
                self.combine_in_place(Op::$op, [other.borrow()]);
            }
        }

        operator!(BitmapRef, $op, $Trait, $method, $Assign, $assign);
        operator!(PortableRef, $op, $Trait, $method, $Assign, $assign);
    };
    ($Ref:ident, $op:ident, $Trait:ident, $method:ident, $Assign:ident, $assign:ident) => {
        #[doc = concat!("[`Op::", stringify!($op), "`], into a new bitmap.")]
        impl<'a, T: Into<BitmapRef<'a>>> $Trait<T> for $Ref<'a> {
            type Output = Bitmap;

            fn $method(self, other: T) -> Bitmap {
                Bitmap::combine(Op::$op, [BitmapRef::from(self), other.into()])
            }
        }

        #[doc = concat!("[`Op::", stringify!($op), "`], in place.")]
        impl $Assign<$Ref<'_>> for Bitmap {
            fn $assign(&mut self, other: $Ref<'_>) {
                self.combine_in_place(Op::$op, [other]);
            }
        }
    };
}

operator!(And, BitAnd, bitand, BitAndAssign, bitand_assign);
operator!(Or, BitOr, bitor, BitOrAssign, bitor_assign);
operator!(Xor, BitXor, bitxor, BitXorAssign, bitxor_assign);
operator!(Diff, Sub, sub, SubAssign, sub_assign);

/// Inverts every bit before the end, into a new bitmap.
impl Not for &Bitmap {
    type Output = Bitmap;

    fn not(self) -> Bitmap {
        Bitmap::combine(Op::Not, [self])
    }
}

/// Inverts every bit before the end, in place.
impl Not for Bitmap {
    type Output = Bitmap;

    fn not(mut self) -> Bitmap {
        self.combine_in_place(Op::Not, None::<BitmapRef<'_>>);
        self
    }
}
