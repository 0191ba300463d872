//! All that an Authority can send an Owner, from the welcome on, with updates and reads of the view.

#![no_main]

use revenant_fuzz::{sow, traffic};

libfuzzer_sys::fuzz_target!(init: sow(traffic::owner_seeds), |bytes: &[u8]| traffic::to_owner(bytes));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, size_max: usize, seed: u32| {
    traffic::mutate(data, size, size_max, seed)
});
