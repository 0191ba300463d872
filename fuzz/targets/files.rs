//! Values, recordings, motion traces, join URLs and WebTransport's framing.

#![no_main]

use revenant_fuzz::{files, sow};

libfuzzer_sys::fuzz_target!(init: sow(files::seeds), |bytes: &[u8]| files::read(bytes));
