//! Each released version of the protocol is pinned by traffic that was captured from it.

mod one;
mod traffic;
mod two;
