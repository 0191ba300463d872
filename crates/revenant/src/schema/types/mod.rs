//! `Net` for the types that fields are made of.

mod array;
mod float;
mod id;
mod integer;
mod map;
#[cfg(feature = "glam")]
mod quaternion;
mod scalar;
mod sequence;
mod tuple;
#[cfg(feature = "glam")]
mod vector;
mod wrapper;
