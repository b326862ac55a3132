//! Registers and constants.

use crate::Type;

/// A result or source of an [`Instruction`](crate::Instruction). A tuple is named by its first register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    /// Nothing: `off` for an address, else `null`, which reads as 0 and drops what is written to it.
    #[default]
    None,
    /// A scalar register, general or special, by its gfx11 number on every processor.
    Scalar(u8),
    /// A vector register.
    Vector(u8),
    /// The bits that the instruction reads, at the width of the slot's type and zero-extended. The encoder chooses
    /// between an inline constant and a literal.
    Constant(u64),
}

/// The numbers of the special scalar registers.
pub mod scalar {
    /// `flat_scratch` on gfx9; later these are general registers.
    pub const FLAT_SCRATCH: u8 = 102;
    /// `xnack_mask` on gfx9; later these are general registers.
    pub const XNACK_MASK: u8 = 104;
    /// `vcc`, or its low half.
    pub const VCC: u8 = 106;
    /// The high half of `vcc`.
    pub const VCC_HI: u8 = 107;
    /// `ttmp0`, the first of the 16 trap registers. On gfx12 some hold the group's ids.
    pub const TTMP: u8 = 108;
    /// `m0`.
    pub const M0: u8 = 125;
    /// `exec`, or its low half.
    pub const EXEC: u8 = 126;
    /// The high half of `exec`.
    pub const EXEC_HI: u8 = 127;
    /// `src_shared_base`: the flat address of work-group memory.
    pub const SHARED_BASE: u8 = 235;
    /// `src_shared_limit`.
    pub const SHARED_LIMIT: u8 = 236;
    /// `src_private_base`: the flat address of private memory.
    pub const PRIVATE_BASE: u8 = 237;
    /// `src_private_limit`.
    pub const PRIVATE_LIMIT: u8 = 238;
    /// `scc`.
    pub const SCC: u8 = 253;
}

/// The source code of the inline constant 0; 1 to 64 follow it, then -1 to -16.
const INLINE_ZERO: u8 = 128;
const INLINE_64: u8 = INLINE_ZERO + 64;
/// The source code of the first inline float.
pub(crate) const INLINE_FLOATS: u8 = 240;

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π at each width (H17).
const F16_FLOATS: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const F32_FLOATS: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const F64_FLOATS: [u64; 9] = [
    0.5f64.to_bits(),
    (-0.5f64).to_bits(),
    1f64.to_bits(),
    (-1f64).to_bits(),
    2f64.to_bits(),
    (-2f64).to_bits(),
    4f64.to_bits(),
    (-4f64).to_bits(),
    0x3fc4_5f30_6dc9_c882,
];

impl Type {
    /// The bits in a constant of this type.
    #[inline]
    pub const fn constant_bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 => 16,
            Self::B64 | Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }

    /// The part of `bits` that a source of this type reads.
    #[inline]
    pub const fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.constant_bits())
    }

    #[inline]
    const fn inline_floats(self) -> &'static [u64; 9] {
        match self {
            Self::F16 | Self::PackedF16 | Self::Sum16 => &F16_FLOATS,
            Self::B64 | Self::I64 | Self::F64 => &F64_FLOATS,
            _ => &F32_FLOATS,
        }
    }

    /// Whether a source of this type can be `bits` at no cost. A packed source reads the 32 bits given here, so the
    /// same constant in both halves is a small one with [`LOW_TWICE`](crate::Modifiers::LOW_TWICE).
    #[inline]
    pub fn is_inline(self, bits: u64) -> bool {
        self.inline_code(bits).is_some()
    }

    /// The source code of an inline constant.
    #[inline]
    pub(crate) fn inline_code(self, bits: u64) -> Option<u8> {
        let unused = 64 - self.constant_bits();
        match (bits << unused) as i64 >> unused {
            small @ 0..=64 => Some(INLINE_ZERO + small as u8),
            small @ -16..0 => Some(INLINE_64 + small.unsigned_abs() as u8),
            // An inline float is not the same at 16 bits on every processor, unless it is read as one.
            _ if self == Self::B16 => None,
            _ => {
                let bits = self.truncate(bits);
                self.inline_floats().iter().position(|&float| float == bits).map(|index| INLINE_FLOATS + index as u8)
            }
        }
    }

    /// The inline constant of a source code.
    pub(crate) fn inline_value(self, code: u8) -> Option<u64> {
        let bits = match code.checked_sub(INLINE_ZERO)? {
            small @ 0..=64 => u64::from(small),
            negative @ 65..=80 => u64::from(negative - 64).wrapping_neg(),
            _ => *self.inline_floats().get(usize::from(code.checked_sub(INLINE_FLOATS)?))?,
        };
        Some(self.truncate(bits))
    }

    /// The literal word that a source of this type reads as `bits`, if there is one (H16).
    #[inline]
    pub fn literal(self, bits: u64) -> Option<u32> {
        let word = if self == Self::F64 { bits >> 32 } else { self.truncate(bits) } as u32;
        (self.literal_value(word) == self.truncate(bits)).then_some(word)
    }

    /// What a source of this type reads from a literal word.
    #[inline]
    pub(crate) fn literal_value(self, word: u32) -> u64 {
        match self {
            Self::F64 => u64::from(word) << 32,
            Self::I64 => word as i32 as u64,
            _ => self.truncate(u64::from(word)),
        }
    }
}
