//! The types of a `#[net(sum)]` field, which adds up over the inputs between two frames.

/// A value that adds up. A result that is not finite is zero, so that it cannot linger.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be marked `sum`",
    label = "not a number, or an array or vector of numbers",
    note = "for a type of your own, put `sum` on that type's fields"
)]
pub trait Sum {
    /// Adds another value to this one.
    fn add(&mut self, other: &Self);
    /// Takes another value away from this one.
    fn subtract(&mut self, other: &Self);
    /// Makes it zero.
    fn clear(&mut self);
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Sum for $integer {
            fn add(&mut self, other: &Self) {
                *self = self.saturating_add(*other);
            }

            fn subtract(&mut self, other: &Self) {
                *self = self.saturating_sub(*other);
            }

            fn clear(&mut self) {
                *self = 0;
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! floats {
    ($($float:ty),+) => {$(
        impl Sum for $float {
            fn add(&mut self, other: &Self) {
                let sum = *self + other;
                *self = if sum.is_finite() { sum } else { 0.0 };
            }

            fn subtract(&mut self, other: &Self) {
                Sum::add(self, &-other);
            }

            fn clear(&mut self) {
                *self = 0.0;
            }
        }
    )+};
}

floats!(f32, f64);

impl<T: Sum, const N: usize> Sum for [T; N] {
    fn add(&mut self, other: &Self) {
        for (element, other) in self.iter_mut().zip(other) {
            element.add(other);
        }
    }

    fn subtract(&mut self, other: &Self) {
        for (element, other) in self.iter_mut().zip(other) {
            element.subtract(other);
        }
    }

    fn clear(&mut self) {
        self.iter_mut().for_each(T::clear);
    }
}

#[cfg(feature = "glam")]
macro_rules! vectors {
    ($($vector:ident),+) => {$(
        impl Sum for glam::$vector {
            fn add(&mut self, other: &Self) {
                Sum::add(self.as_mut(), other.as_ref());
            }

            fn subtract(&mut self, other: &Self) {
                Sum::subtract(self.as_mut(), other.as_ref());
            }

            fn clear(&mut self) {
                *self = Self::ZERO;
            }
        }
    )+};
}

#[cfg(feature = "glam")]
vectors!(Vec2, Vec3, Vec3A, Vec4, IVec2, IVec3, IVec4);
