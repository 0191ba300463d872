//! Running a loop with the widest instructions that this processor has.

/// Calls `work`, which is compiled once for any processor of the target and once more for x86-64-v3.
/// NEON is part of every aarch64 target, and wasm cannot choose at run time.
///
/// Only what is inlined gains, so mark the closure and all that it calls `#[inline(always)]`. The result is
/// the same either way, since Rust never fuses or reorders arithmetic on floats.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(crate) fn vectorised<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}
