//! Bounds the stack and work that a serde type's own `Deserialize` can be made to use.
//!
//! postcard follows any depth, and counts out any number of empty elements. Wrapping each object
//! that serde passes back and forth lets every nested value be counted as it is entered.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

/// Every struct, variant and option is a level here, so this is looser than the limit on boxes.
const LEVELS_MAX: u32 = 128;

/// Reads a value that takes up all of `bytes`.
pub(super) fn deserialise<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let values_left = Cell::new(16 * bytes.len() + 1024);
    let mut inner = postcard::Deserializer::from_bytes(bytes);
    let value = T::deserialize(Guard { inner: &mut inner, level: 0, values_left: &values_left });
    value.ok().filter(|_| inner.finalize().is_ok_and(<[u8]>::is_empty))
}

struct Guard<'a, T> {
    inner: T,
    level: u32,
    values_left: &'a Cell<usize>,
}

impl<'a, T> Guard<'a, T> {
    fn wrap<U>(&self, inner: U) -> Guard<'a, U> {
        Guard { inner, level: self.level, values_left: self.values_left }
    }

    /// Counts one more value, one level down.
    fn enter<V, E: Error>(&self, visitor: V) -> Result<Guard<'a, V>, E> {
        match self.values_left.get().checked_sub(1) {
            Some(left) if self.level < LEVELS_MAX => {
                self.values_left.set(left);
                Ok(Guard { level: self.level + 1, ..self.wrap(visitor) })
            }
            _ => Err(E::custom("too deep or too many values")),
        }
    }
}

macro_rules! enter {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(
            self,
            $($argument: $type,)*
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            let visitor = self.enter(visitor)?;
            self.inner.$method($($argument,)* visitor)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guard<'_, D> {
    type Error = D::Error;

    enter! {
        deserialize_any() deserialize_ignored_any() deserialize_identifier() deserialize_bool()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str()
        deserialize_string() deserialize_bytes() deserialize_byte_buf() deserialize_option()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! pass_leaves {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: Error>(self $(, $value: $type)?) -> Result<Self::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

macro_rules! wrap_parts {
    ($($method:ident($access:ident))*) => {$(
        fn $method<A: $access<'de>>(self, access: A) -> Result<Self::Value, A::Error> {
            let access = self.wrap(access);
            self.inner.$method(access)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Guard<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    pass_leaves! {
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_bool(v: bool) visit_f32(v: f32) visit_f64(v: f64) visit_char(v: char)
        visit_str(v: &str) visit_borrowed_str(v: &'de str)
        visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8]) visit_none() visit_unit()
    }

    wrap_parts! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guard<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<S::Value, D::Error> {
        let input = self.wrap(input);
        self.inner.deserialize(input)
    }
}

macro_rules! wrap_seeds {
    ($($method:ident -> $output:ty;)*) => {$(
        fn $method<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<$output, Self::Error> {
            let seed = self.wrap(seed);
            self.inner.$method(seed)
        }
    )*};
}

// Neither passes on a size hint, so a collection grows only as its elements are read.
impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Guard<'_, A> {
    type Error = A::Error;

    wrap_seeds! { next_element_seed -> Option<S::Value>; }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Guard<'_, A> {
    type Error = A::Error;

    wrap_seeds! { next_key_seed -> Option<S::Value>; next_value_seed -> S::Value; }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Guard<'a, A> {
    type Error = A::Error;
    type Variant = Guard<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let Self { inner, level, values_left } = self;
        let (tag, inner) = inner.variant_seed(seed)?;
        Ok((tag, Guard { inner, level, values_left }))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Guard<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let seed = self.wrap(seed);
        self.inner.newtype_variant_seed(seed)
    }

    enter! { tuple_variant(length: usize) struct_variant(fields: &'static [&'static str]) }
}
