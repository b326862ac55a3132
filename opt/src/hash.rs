//! A hash of words that is the same on every run, unlike the standard hashers.

/// Adds `word` to `hash`. The high bits of the result are the well mixed ones.
#[inline(always)]
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (hash.rotate_left(23) ^ word).wrapping_mul(GOLDEN_RATIO)
}
