//! Saves, keyframes, both ends of a standby's link, and both ends of a link between two versions of a game.

#![no_main]

use revenant_fuzz::{sow, succession, traffic};

libfuzzer_sys::fuzz_target!(init: sow(succession::seeds), |bytes: &[u8]| succession::read(bytes));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, size_max: usize, seed: u32| {
    traffic::mutate(data, size, size_max, seed)
});
