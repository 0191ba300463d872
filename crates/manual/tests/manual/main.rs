//! The manual's code is code that compiles, and its links lead somewhere.

mod blocks;
mod links;
mod pages;
mod quotations;
