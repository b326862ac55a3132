//! Where the fields of each encoding lie. The encoder and the decoder both read these.

use crate::{CachePolicy, Format, Generation, scalar};

/// A run of bits in an instruction of up to three dwords. A field of width 0 is absent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    shift: u8,
    pub width: u8,
    /// How many low bits of the value are left out, being zero.
    dropped: u8,
}

const ABSENT: Field = at(0, 0);

const fn at(shift: u8, width: u8) -> Field {
    Field { shift, width, dropped: 0 }
}

impl Field {
    const fn dropping(self, dropped: u8) -> Self {
        Self { dropped, ..self }
    }

    #[inline]
    pub const fn put(self, value: u32) -> u128 {
        ((value >> self.dropped & ((1 << self.width) - 1)) as u128) << self.shift
    }

    #[inline]
    pub const fn get(self, bits: u128) -> u32 {
        ((bits >> self.shift) as u32 & ((1 << self.width) - 1)) << self.dropped
    }
}

/// The source code that says a literal word follows.
pub(crate) const LITERAL: u32 = 255;
/// The source code of `v0`.
pub(crate) const VGPRS: u32 = 256;
/// The gfx11 source code of `null`.
pub(crate) const NULL: u8 = 124;
/// Before gfx11, a scalar address that is not there.
pub(crate) const OFF: u32 = 0x7f;

/// Translates a scalar source code to or from gfx11's, which exchanged `m0` and `null`.
#[inline]
pub(crate) fn renumber(code: u8, generation: Generation) -> u8 {
    if generation < Generation::Gfx11 && matches!(code, NULL | scalar::M0) { code ^ 1 } else { code }
}

/// The fields of a scalar or memory encoding.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The bits that mark the encoding, and their mask.
    pub tag: (u32, u32),
    /// Other bits that are always set.
    pub fixed: u128,
    pub dwords: usize,
    pub op: Field,
    pub result: Field,
    /// The scalar sources, in order.
    pub scalars: [Field; 2],
    /// The address, then the data.
    pub vectors: [Field; 3],
    pub immediate: Field,
    pub offset: Field,
    /// Set when the optional address register is there.
    pub has_address: Field,
    /// The place of each bit of a `CachePolicy`.
    cache: &'static [u8],
}

const fn tag(top: u32, width: u32) -> (u32, u32) {
    (top << (32 - width), u32::MAX << (32 - width))
}

const SCALAR: Layout = Layout {
    tag: (1, 0),
    fixed: 0,
    dwords: 1,
    op: ABSENT,
    result: at(16, 7),
    scalars: [at(0, 8), at(8, 8)],
    vectors: [ABSENT; 3],
    immediate: at(0, 16),
    offset: ABSENT,
    has_address: ABSENT,
    cache: &[],
};
const SOP1: Layout = Layout { tag: tag(0b1_0111_1101, 9), op: at(8, 8), ..SCALAR };
const SOP2: Layout = Layout { tag: tag(0b10, 2), op: at(23, 7), ..SCALAR };
const SOPC: Layout = Layout { tag: tag(0b1_0111_1110, 9), op: at(16, 7), immediate: at(8, 8), ..SCALAR };
const SOPK: Layout = Layout { tag: tag(0b1011, 4), op: at(23, 5), scalars: [at(16, 7), ABSENT], ..SCALAR };
const SOPP: Layout = Layout { tag: tag(0b1_0111_1111, 9), op: at(16, 7), ..SCALAR };

/// On gfx9, the bit that says a scalar load's offset field is a number rather than a register.
pub(crate) const SMEM_IMMEDIATE: u128 = 1 << 17;

const SMEM_10: Layout = Layout {
    tag: tag(0b11_1101, 6),
    dwords: 2,
    op: at(18, 8),
    result: at(6, 7),
    scalars: [at(0, 6).dropping(1), at(57, 7)],
    offset: at(32, 21),
    cache: &[16],
    ..SCALAR
};
const SMEM_9: Layout = Layout { tag: tag(0b11_0000, 6), fixed: SMEM_IMMEDIATE, has_address: at(14, 1), ..SMEM_10 };
const SMEM_11: Layout = Layout { cache: &[14], ..SMEM_10 };
const SMEM_12: Layout = Layout { op: at(13, 6), offset: at(32, 24), cache: &[], ..SMEM_10 };

const DS_10: Layout = Layout {
    tag: (0b11_0110 << 26, 0b11_1111 << 26 | 1 << 17),
    dwords: 2,
    op: at(18, 8),
    result: at(56, 8),
    vectors: [at(32, 8), at(40, 8), at(48, 8)],
    offset: at(0, 16),
    ..SCALAR
};
const DS_9: Layout = Layout { tag: (DS_10.tag.0, 0b11_1111 << 26 | 1 << 16), op: at(17, 8), ..DS_10 };

const fn flat(generation: Generation, segment: u32) -> Layout {
    const SCRATCH: u32 = 1;
    let segment_shift = if matches!(generation, Generation::Gfx11) { 16 } else { 14 };
    let old = Layout {
        tag: (0b11_0111 << 26 | segment << segment_shift, 0b11_1111 << 26 | 3 << segment_shift),
        op: at(18, 7),
        scalars: [at(48, 7), ABSENT],
        offset: at(0, 13),
        ..DS_10
    };
    let is_scratch = (segment == SCRATCH) as u8;
    match generation {
        Generation::Gfx9 => Layout { cache: &[16, 17], ..old },
        Generation::Gfx10 => Layout { offset: at(0, 12), cache: &[16, 17, 12], ..old },
        Generation::Gfx11 => Layout { has_address: at(55, is_scratch), cache: &[14, 15, 13], ..old },
        Generation::Gfx12 => Layout {
            tag: tag(0b1110_1100 | segment, 8),
            scalars: [at(0, 7), ABSENT],
            vectors: [at(64, 8), at(55, 8), ABSENT],
            has_address: at(49, is_scratch),
            fixed: 0,
            ..BUFFER_12
        },
    }
}

const BUFFER_9: Layout = Layout {
    tag: (0b11_1000 << 26, 0b11_1111 << 26 | 1 << 13),
    op: at(18, 7),
    result: at(40, 8),
    scalars: [at(48, 5).dropping(2), at(56, 8)],
    offset: at(0, 12),
    has_address: at(12, 1),
    cache: &[14, 17],
    ..DS_10
};
const BUFFER_10: Layout = Layout { op: at(18, 8), cache: &[14, 54, 15], ..BUFFER_9 };
const BUFFER_11: Layout = Layout { tag: tag(0b11_1000, 6), has_address: at(54, 1), cache: &[14, 12, 13], ..BUFFER_10 };
const BUFFER_12: Layout = Layout {
    tag: tag(0b11_0001, 6),
    fixed: 1 << 55,
    dwords: 3,
    op: at(14, 8),
    result: at(32, 8),
    scalars: [at(41, 7), at(0, 7)],
    vectors: [at(64, 8), at(32, 8), ABSENT],
    offset: at(72, 24),
    has_address: at(62, 1),
    cache: &[52, 53, 54, 50, 51],
    ..SCALAR
};

const fn layouts(generation: Generation, smem: Layout, ds: Layout, buffer: Layout) -> [Layout; Layout::FORMATS.len()] {
    [SOP1, SOP2, SOPC, SOPK, SOPP, smem, ds, flat(generation, 0), flat(generation, 1), flat(generation, 2), buffer]
}

/// By generation, then by the discriminant of the format.
static LAYOUTS: [[Layout; Layout::FORMATS.len()]; Generation::ALL.len()] = [
    layouts(Generation::Gfx9, SMEM_9, DS_9, BUFFER_9),
    layouts(Generation::Gfx10, SMEM_10, DS_10, BUFFER_10),
    layouts(Generation::Gfx11, SMEM_11, DS_10, BUFFER_11),
    layouts(Generation::Gfx12, SMEM_12, DS_10, BUFFER_12),
];

impl Layout {
    /// The formats that have a layout, each before those whose tag is a prefix of its own.
    pub const FORMATS: [Format; 11] = {
        use Format::*;
        [Sop1, Sopc, Sopp, Sopk, Sop2, Smem, Ds, Global, Flat, Scratch, Buffer]
    };

    #[inline]
    pub fn of(format: Format, generation: Generation) -> &'static Self {
        &LAYOUTS[generation as usize][format as usize]
    }

    pub fn holds(&self, policy: CachePolicy) -> bool {
        policy.bits() >> self.cache.len() == 0
    }

    pub fn put_cache(&self, policy: CachePolicy) -> u128 {
        let places = self.cache.iter().enumerate();
        places.fold(0, |bits, (bit, place)| bits | u128::from(policy.bits() >> bit & 1) << place)
    }

    pub fn get_cache(&self, bits: u128) -> CachePolicy {
        let places = self.cache.iter().enumerate();
        CachePolicy::from_bits_retain(
            places.fold(0, |policy, (bit, place)| policy | ((bits >> place) as u8 & 1) << bit),
        )
    }
}

/// VOP1, VOP2 and VOPC.
pub(crate) mod short {
    use super::{Field, at};

    pub const SOURCE0: Field = at(0, 9);
    pub const SOURCE1: Field = at(9, 8);
    pub const RESULT: Field = at(17, 8);
    /// A VOP2 opcode, or one of the two tags below.
    pub const VOP2_OP: Field = at(25, 6);
    pub const VOPC_TAG: u32 = 0x3e;
    pub const VOP1_TAG: u32 = 0x3f;
    pub const VOPC_OP: Field = at(17, 8);
    pub const VOP1_OP: Field = at(9, 8);
}

/// VOP3 and VOP3P. The modifier fields have a bit for each source.
pub(crate) mod long {
    use super::{Field, at, tag};
    use crate::Generation;

    pub const RESULT: Field = at(0, 8);
    pub const CARRY: Field = at(8, 7);
    pub const ABS: Field = at(8, 3);
    pub const OP_SEL: Field = at(11, 3);
    pub const HIGH_RESULT: Field = at(14, 1);
    pub const CLAMP: Field = at(15, 1);
    pub const OP: Field = at(16, 10);
    pub const PACKED_OP: Field = at(16, 7);
    pub const SOURCES: [Field; 3] = [at(32, 9), at(41, 9), at(50, 9)];
    pub const SCALE: Field = at(59, 2);
    pub const NEG: Field = at(61, 3);
    pub const OP_SEL_HI: [Field; 3] = [at(59, 1), at(60, 1), at(14, 1)];

    pub const fn vop3_tag(generation: Generation) -> (u32, u32) {
        tag(if matches!(generation, Generation::Gfx9) { 0b11_0100 } else { 0b11_0101 }, 6)
    }

    pub const fn vop3p_tag(generation: Generation) -> (u32, u32) {
        tag(if matches!(generation, Generation::Gfx9) { 0b1_1010_0111 } else { 0b1_1001_1000 }, 9)
    }
}

/// The SDWA word.
pub(crate) mod sdwa {
    use super::{Field, at};

    /// The code in source 0 that says the word follows.
    pub const MARK: u32 = 0xf9;
    pub const SOURCE0: Field = at(0, 8);
    pub const RESULT_SELECT: Field = at(8, 3);
    pub const UNUSED: Field = at(11, 2);
    pub const CLAMP: Field = at(13, 1);
    pub const SCALE: Field = at(14, 2);
    pub const MASK: Field = at(8, 7);
    pub const HAS_MASK: Field = at(15, 1);
    pub const SELECT: [Field; 2] = [at(16, 3), at(24, 3)];
    pub const SIGN_EXTEND: [Field; 2] = [at(19, 1), at(27, 1)];
    /// `neg`, then `abs`.
    pub const SIGNS: [Field; 2] = [at(20, 2), at(28, 2)];
    pub const IS_SCALAR: [Field; 2] = [at(23, 1), at(31, 1)];
}

/// The DPP word.
pub(crate) mod dpp {
    use super::{Field, at};

    /// The codes in source 0 that say the word follows.
    pub const MARK16: u32 = 0xfa;
    pub const MARK8: u32 = 0xe9;
    pub const MARK8_INACTIVE: u32 = 0xea;
    pub const SOURCE0: Field = at(0, 8);
    pub const LANES: Field = at(8, 24);
    pub const SHUFFLE: Field = at(8, 9);
    pub const FETCH_INACTIVE: Field = at(18, 1);
    pub const BOUND_CONTROL: Field = at(19, 1);
    /// `neg`, then `abs`.
    pub const SIGNS: [Field; 2] = [at(20, 2), at(22, 2)];
    pub const BANK_MASK: Field = at(24, 4);
    pub const ROW_MASK: Field = at(28, 4);
}

/// VOPD, with the fields of X and then of Y.
pub(crate) mod dual {
    use super::{Field, at, tag};

    pub const TAG: (u32, u32) = tag(0b11_0010, 6);
    pub const OP: [Field; 2] = [at(22, 4), at(17, 5)];
    pub const SOURCE0: [Field; 2] = [at(0, 9), at(32, 9)];
    pub const SOURCE1: [Field; 2] = [at(9, 8), at(41, 8)];
    /// The lowest bit of Y's is the opposite of X's.
    pub const RESULT: [Field; 2] = [at(56, 8), at(49, 7).dropping(1)];

    /// The fields of X (side 0) or Y (side 1), if `op` can stand there.
    #[inline]
    pub fn half(side: usize, op: crate::Op, result: u32, [first, second]: [u32; 2]) -> Option<u128> {
        let number = op.dual_number().map(u32::from).filter(|number| number >> OP[side].width == 0)?;
        Some(OP[side].put(number) | RESULT[side].put(result) | SOURCE0[side].put(first) | SOURCE1[side].put(second))
    }
}
