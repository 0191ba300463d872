//! Two small hash functions. The game's random numbers and the checksums in recordings come from
//! their exact output, so neither may ever change.

/// The state that [`hash`] starts from.
pub(crate) const OFFSET_BASIS: u64 = 0xCBF2_9CE4_8422_2325;

/// FNV-1a.
pub(crate) fn hash(state: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(state, |state, &byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// SplitMix64's finaliser: every bit of the input affects every bit of the output.
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}
