//! Bit fields and lane masks.

/// The `width` bits of `word` from bit `start`.
pub(crate) const fn field(word: u32, start: u32, width: u32) -> u32 {
    word >> start & low_bits(width) as u32
}

/// A mask of `count` bits, up to 64.
pub(crate) const fn low_bits(count: u32) -> u64 {
    if count >= u64::BITS { u64::MAX } else { (1 << count) - 1 }
}

/// The low `width` bits of `bits` as a signed number; no bits are 0.
pub(crate) const fn sign_extend(bits: u64, width: u32) -> i64 {
    if width == 0 {
        return 0;
    }
    let unused = u64::BITS.saturating_sub(width);
    (bits << unused) as i64 >> unused
}

/// Whether `mask` holds `lane`.
pub(crate) const fn has_lane(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}
