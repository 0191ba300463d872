//! The calls that need raw pointers: flecs' reflection, and values whose Rust type is unknown.
//!
//! All of the crate's `unsafe` is here. It trusts a type's reflection to describe its memory, as
//! flecs' own JSON does, and trusts nothing about the bytes that it is asked to write.

#![allow(unsafe_code)]

mod layout;
mod value;
mod world;

pub(crate) use layout::{Layout, Node, Number};
pub(crate) use world::{alive_entities, child_named, copy_component, data_type, type_of};
