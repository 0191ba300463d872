//! The values that have no parts. Each is read out of its packed bytes as the Rust type that it
//! stands for, so that it rounds, encodes and interpolates by the very code of a derived field.

use crate::{
    id::Entity,
    schema::{Button, Net, Shape, shape::Kind, sum::Sum},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leaf {
    Bool,
    Char,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Entity,
    Button,
    #[cfg(feature = "glam")]
    Vec2,
    #[cfg(feature = "glam")]
    Vec3,
    #[cfg(feature = "glam")]
    Vec4,
    #[cfg(feature = "glam")]
    Quat,
}

/// Evaluates `$body` with `$type` as the name of a leaf's Rust type.
macro_rules! with_leaf {
    ($leaf:expr, $type:ident => $body:expr) => {
        with_leaf!(@arms $leaf, $type => $body;
            Bool: bool, Char: char, U8: u8, U16: u16, U32: u32, U64: u64,
            I8: i8, I16: i16, I32: i32, I64: i64, F32: f32, F64: f64,
            Entity: crate::id::Entity, Button: crate::schema::Button;
            Vec2, Vec3, Vec4, Quat)
    };
    (@arms $leaf:expr, $type:ident => $body:expr; $($name:ident: $rust:ty),*; $($vector:ident),*) => {
        match $leaf {
            $(Leaf::$name => {
                type $type = $rust;
                $body
            })*
            $(#[cfg(feature = "glam")]
            Leaf::$vector => {
                type $type = glam::$vector;
                $body
            })*
        }
    };
}
pub(super) use with_leaf;

impl Leaf {
    pub(super) fn of(shape: &Shape) -> Option<Self> {
        Some(match &shape.kind {
            Kind::Bool => Self::Bool,
            Kind::Char => Self::Char,
            Kind::Integer { signed: false, bits: 8 } => Self::U8,
            Kind::Integer { signed: false, bits: 16 } => Self::U16,
            Kind::Integer { signed: false, bits: 32 } => Self::U32,
            Kind::Integer { signed: false, bits: 64 } => Self::U64,
            Kind::Integer { signed: true, bits: 8 } => Self::I8,
            Kind::Integer { signed: true, bits: 16 } => Self::I16,
            Kind::Integer { signed: true, bits: 32 } => Self::I32,
            Kind::Integer { signed: true, bits: 64 } => Self::I64,
            Kind::F32 => Self::F32,
            Kind::F64 => Self::F64,
            Kind::Entity | Kind::Option { nullable: true, .. } => Self::Entity,
            Kind::Button => Self::Button,
            #[cfg(feature = "glam")]
            Kind::Array { element, axes, .. } if matches!(element.kind, Kind::F32) => {
                match axes.len() {
                    2 => Self::Vec2,
                    3 => Self::Vec3,
                    4 if shape.is_quaternion() => Self::Quat,
                    4 => Self::Vec4,
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    pub(super) fn size(self) -> usize {
        with_leaf!(self, T => T::SIZE)
    }

    /// Whether it is one `f32` or several.
    pub(super) fn is_floats(self) -> bool {
        match self {
            Self::F32 => true,
            #[cfg(feature = "glam")]
            Self::Vec2 | Self::Vec3 | Self::Vec4 | Self::Quat => true,
            _ => false,
        }
    }

    /// Whether some bytes of its size are no value.
    pub(super) fn has_invalid_bytes(self) -> bool {
        matches!(self, Self::Bool | Self::Char | Self::Entity | Self::Button)
    }

    pub(super) fn is_valid(self, bytes: &[u8]) -> bool {
        match self {
            Self::Bool | Self::Button => bytes[..self.size()].iter().all(|&flag| flag < 2),
            Self::Char => char::from_u32(u32::read(bytes)).is_some(),
            Self::Entity => Entity::from_bits(u64::read(bytes)).is_some(),
            _ => true,
        }
    }

    /// How `sum` works on it, if it can be summed.
    pub(super) fn summer(self) -> Option<fn(&mut [u8], Summing<'_>)> {
        Some(match self {
            Self::U8 => sum::<u8>,
            Self::U16 => sum::<u16>,
            Self::U32 => sum::<u32>,
            Self::U64 => sum::<u64>,
            Self::I8 => sum::<i8>,
            Self::I16 => sum::<i16>,
            Self::I32 => sum::<i32>,
            Self::I64 => sum::<i64>,
            Self::F32 => sum::<f32>,
            Self::F64 => sum::<f64>,
            #[cfg(feature = "glam")]
            Self::Vec2 => sum::<glam::Vec2>,
            #[cfg(feature = "glam")]
            Self::Vec3 => sum::<glam::Vec3>,
            #[cfg(feature = "glam")]
            Self::Vec4 => sum::<glam::Vec4>,
            _ => return None,
        })
    }
}

/// A method of [`Sum`], with its argument packed.
#[derive(Clone, Copy)]
pub(super) enum Summing<'a> {
    Add(&'a [u8]),
    Subtract(&'a [u8]),
    Clear,
}

fn sum<T: Plain + Sum>(bytes: &mut [u8], summing: Summing<'_>) {
    T::update(bytes, |value| match summing {
        Summing::Add(other) => value.add(&T::read(other)),
        Summing::Subtract(other) => value.subtract(&T::read(other)),
        Summing::Clear => value.clear(),
    });
}

/// A type with a packed form of a fixed size. Each method panics if `bytes` is shorter than that.
pub(super) trait Plain: Net {
    const SIZE: usize;

    fn read(bytes: &[u8]) -> Self;

    fn write(&self, bytes: &mut [u8]);

    #[inline(always)]
    fn update(bytes: &mut [u8], change: impl FnOnce(&mut Self)) {
        let mut value = Self::read(bytes);
        change(&mut value);
        value.write(bytes);
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Plain for $number {
            const SIZE: usize = size_of::<Self>();

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("the size has been checked"))
            }

            #[inline(always)]
            fn write(&self, bytes: &mut [u8]) {
                bytes[..Self::SIZE].copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

impl<T: Plain, const N: usize> Plain for [T; N] {
    const SIZE: usize = N * T::SIZE;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let bytes = &bytes[..Self::SIZE];
        std::array::from_fn(|index| T::read(&bytes[index * T::SIZE..]))
    }

    #[inline(always)]
    fn write(&self, bytes: &mut [u8]) {
        for (element, bytes) in self.iter().zip(bytes[..Self::SIZE].chunks_exact_mut(T::SIZE)) {
            element.write(bytes);
        }
    }
}

/// Implements a type by converting it to and from a plainer one.
macro_rules! packed_as {
    ($type:ty as $plain:ty, split: $split:expr, join: $join:expr) => {
        impl Plain for $type {
            const SIZE: usize = <$plain>::SIZE;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                $join(<$plain>::read(bytes))
            }

            #[inline(always)]
            fn write(&self, bytes: &mut [u8]) {
                <$plain>::write(&$split(*self), bytes);
            }
        }
    };
}

packed_as!(bool as u8, split: u8::from, join: |byte: u8| byte != 0);
packed_as!(char as u32, split: u32::from, join: |code| char::from_u32(code).unwrap_or_default());
packed_as!(
    Entity as u64,
    split: Entity::to_bits,
    join: |bits| Entity::from_bits(bits).unwrap_or_default()
);
packed_as!(
    Button as [bool; 2],
    split: |button: Button| [button.held(), button.pressed()],
    join: |[held, pressed]: [bool; 2]| Button::new(held, pressed)
);
#[cfg(feature = "glam")]
packed_as!(glam::Vec2 as [f32; 2], split: <[f32; 2]>::from, join: glam::Vec2::from_array);
#[cfg(feature = "glam")]
packed_as!(glam::Vec3 as [f32; 3], split: <[f32; 3]>::from, join: glam::Vec3::from_array);
#[cfg(feature = "glam")]
packed_as!(glam::Vec4 as [f32; 4], split: <[f32; 4]>::from, join: glam::Vec4::from_array);
#[cfg(feature = "glam")]
packed_as!(glam::Quat as [f32; 4], split: <[f32; 4]>::from, join: glam::Quat::from_array);
