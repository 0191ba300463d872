//! Revenant for C and C++. `include/revenant.h` is made from this crate, and states the rules.
//!
//! Each exported function runs inside `failure::guard`, so no panic leaves it. It checks every
//! argument before it changes anything.
//!
//! # Safety
//!
//! Every `unsafe` function here has the one obligation that the header gives: a pointer that is not
//! null, and is no handle, points to as much memory as its type or its size says. The reads and writes are in
//! `pointers`, `native` and `lent`.

#![allow(unsafe_code, reason = "this is the foreign interface")]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "stated once, above")]
#![allow(non_camel_case_types, reason = "the names are the header's")]
#![allow(unreachable_pub, reason = "C reaches what is exported")]

#[cfg(target_endian = "big")]
compile_error!("numbers are packed by copying them, so they must be little-endian");

// Each module imports only those above it. The header lists their functions in this order.
mod boundary;

mod values;

mod game;

mod worlds;

mod save;

mod links;

mod ends;

mod frame;

pub use links::transport::{rv_transport, transport_handle};
pub use values::native::rv_button;
