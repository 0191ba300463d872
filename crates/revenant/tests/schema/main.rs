//! The derives, and the binary form, lanes and JSON that they give.

mod derive;
mod lanes;
mod values;
