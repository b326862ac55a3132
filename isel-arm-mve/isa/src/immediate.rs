//! The constants that fit inside an instruction.

/// The multipliers that spread a byte over a word, in the order of their encoding.
const SPREADS: [u32; 4] = [0x0000_0001, 0x0001_0001, 0x0100_0100, 0x0101_0101];

/// Whether a data-processing instruction can hold `value`: a byte shifted anywhere, or repeated in a regular pattern.
pub fn is_modified_immediate(value: u32) -> bool {
    encode_modified(value).is_some()
}

pub(crate) fn encode_modified(value: u32) -> Option<u32> {
    if value <= 0xff {
        return Some(value);
    }
    let rotation = value.leading_zeros() + 8;
    let byte = value.rotate_left(rotation);
    if byte <= 0xff {
        return Some(rotation << 7 | byte & 0x7f);
    }
    let byte = (value | value >> 8) & 0xff;
    (1..).zip(&SPREADS[1..]).find(|&(_, spread)| byte * spread == value).map(|(index, _)| index << 8 | byte)
}

pub(crate) fn decode_modified(field: u32) -> u32 {
    match SPREADS.get(field as usize >> 8) {
        Some(spread) => (field & 0xff) * spread,
        None => (field & 0x7f | 0x80).rotate_right(field >> 7),
    }
}

/// The eight bits that stand for `value` in `vmov`, if it is ±n/16 × 2^e with n in 16..=31 and e in -3..=4.
pub fn float_immediate(value: f64) -> Option<u8> {
    let bits = value.to_bits();
    let field = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u8;
    (decode_float(field) == value).then_some(field)
}

pub(crate) fn decode_float(field: u8) -> f64 {
    let exponent = i32::from(field >> 4 & 7 ^ 4) - 3;
    let magnitude = f64::from(16 + (field & 15)) / 16.0 * 2f64.powi(exponent);
    if field & 0x80 == 0 { magnitude } else { -magnitude }
}

/// The number with a byte of ones for each bit of `mask`.
pub(crate) fn spread_bytes(mask: u8) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| (mask >> byte & 1) * u8::MAX))
}
