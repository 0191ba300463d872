//! Virtual time and a faulty network.
