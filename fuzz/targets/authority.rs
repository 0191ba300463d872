//! All that Owners can send an Authority, from the hello on.

#![no_main]

use revenant_fuzz::{sow, traffic};

libfuzzer_sys::fuzz_target!(init: sow(traffic::authority_seeds), |bytes: &[u8]| traffic::to_authority(bytes));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, size_max: usize, seed: u32| {
    traffic::mutate(data, size, size_max, seed)
});
