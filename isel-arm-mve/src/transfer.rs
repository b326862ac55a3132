//! The families of loads and stores: one operation for each way to form the address.

use lanec_arm_isa::{Op, Traits};
use lanec_ir::Type;

use crate::machine::{CORE, DOUBLE, PREDICATE, SINGLE};

/// A load or store of one size. Its operands are its registers, a base and an offset, and then any others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    /// With a constant offset.
    pub plain: Op,
    /// With a shifted index register.
    pub indexed: Option<Op>,
    /// Adding the offset to the base before the access, and after it.
    pub write_back: Option<[Op; 2]>,
    pub bytes: u32,
    /// The least and the greatest constant offset, and what it must be a multiple of.
    offsets: (i32, i32, i32),
}

const fn single(bytes: u32, [plain, indexed, before, after]: [Op; 4]) -> Transfer {
    Transfer { plain, indexed: Some(indexed), write_back: Some([before, after]), bytes, offsets: (-255, 4095, 1) }
}

pub(crate) const fn scaled(bytes: u32, plain: Op, steps: i32, scale: i32, write_back: Option<[Op; 2]>) -> Transfer {
    Transfer { plain, indexed: None, write_back, bytes, offsets: (-steps * scale, steps * scale, scale) }
}

const LDR: Transfer = single(4, [Op::LDR, Op::LDR_REG, Op::LDR_PRE, Op::LDR_POST]);
const LDRH: Transfer = single(2, [Op::LDRH, Op::LDRH_REG, Op::LDRH_PRE, Op::LDRH_POST]);
const LDRB: Transfer = single(1, [Op::LDRB, Op::LDRB_REG, Op::LDRB_PRE, Op::LDRB_POST]);
const LDRSH: Transfer = single(2, [Op::LDRSH, Op::LDRSH_REG, Op::LDRSH_PRE, Op::LDRSH_POST]);
const LDRSB: Transfer = single(1, [Op::LDRSB, Op::LDRSB_REG, Op::LDRSB_PRE, Op::LDRSB_POST]);
const STR: Transfer = single(4, [Op::STR, Op::STR_REG, Op::STR_PRE, Op::STR_POST]);
const STRH: Transfer = single(2, [Op::STRH, Op::STRH_REG, Op::STRH_PRE, Op::STRH_POST]);
const STRB: Transfer = single(1, [Op::STRB, Op::STRB_REG, Op::STRB_PRE, Op::STRB_POST]);
const LDRD: Transfer = scaled(8, Op::LDRD, 255, 4, Some([Op::LDRD_PRE, Op::LDRD_POST]));
const STRD: Transfer = scaled(8, Op::STRD, 255, 4, Some([Op::STRD_PRE, Op::STRD_POST]));
const VLDR_HALF: Transfer = scaled(2, Op::FLDR_HALF, 255, 2, None);
const VSTR_HALF: Transfer = scaled(2, Op::FSTR_HALF, 255, 2, None);
const VLDR_SINGLE: Transfer = scaled(4, Op::FLDR_SINGLE, 255, 4, None);
const VSTR_SINGLE: Transfer = scaled(4, Op::FSTR_SINGLE, 255, 4, None);
const VLDR_DOUBLE: Transfer = scaled(8, Op::FLDR_DOUBLE, 255, 4, None);
const VSTR_DOUBLE: Transfer = scaled(8, Op::FSTR_DOUBLE, 255, 4, None);
const VLDR_PREDICATE: Transfer = scaled(4, Op::VLDR_P0, 127, 4, None);
const VSTR_PREDICATE: Transfer = scaled(4, Op::VSTR_P0, 127, 4, None);

impl Transfer {
    /// The load of `bytes` bytes into a scalar register of `class`, or into two core registers.
    pub(crate) fn load(class: Type, bytes: u32, signed: bool) -> Transfer {
        match (class, bytes, signed) {
            (SINGLE, 2, _) => VLDR_HALF,
            (SINGLE, ..) => VLDR_SINGLE,
            (DOUBLE, ..) => VLDR_DOUBLE,
            (PREDICATE, ..) => VLDR_PREDICATE,
            (_, 1, false) => LDRB,
            (_, 1, true) => LDRSB,
            (_, 2, false) => LDRH,
            (_, 2, true) => LDRSH,
            (CORE, 8, _) => LDRD,
            _ => LDR,
        }
    }

    /// The store of `bytes` bytes from a scalar register of `class`, or from two core registers.
    pub(crate) fn store(class: Type, bytes: u32) -> Transfer {
        match (class, bytes) {
            (SINGLE, 2) => VSTR_HALF,
            (SINGLE, _) => VSTR_SINGLE,
            (DOUBLE, _) => VSTR_DOUBLE,
            (PREDICATE, _) => VSTR_PREDICATE,
            (_, 1) => STRB,
            (_, 2) => STRH,
            (CORE, 8) => STRD,
            _ => STR,
        }
    }

    /// The family whose operation with a constant offset is `op`.
    #[inline]
    pub(crate) fn of(op: Op) -> Option<Transfer> {
        Some(match op {
            Op::LDR => LDR,
            Op::LDRH => LDRH,
            Op::LDRB => LDRB,
            Op::LDRSH => LDRSH,
            Op::LDRSB => LDRSB,
            Op::LDRD => LDRD,
            Op::STR => STR,
            Op::STRH => STRH,
            Op::STRB => STRB,
            Op::STRD => STRD,
            Op::FLDR_HALF => VLDR_HALF,
            Op::FLDR_SINGLE => VLDR_SINGLE,
            Op::FLDR_DOUBLE => VLDR_DOUBLE,
            Op::FSTR_HALF => VSTR_HALF,
            Op::FSTR_SINGLE => VSTR_SINGLE,
            Op::FSTR_DOUBLE => VSTR_DOUBLE,
            Op::VLDR_P0 => VLDR_PREDICATE,
            Op::VSTR_P0 => VSTR_PREDICATE,
            _ => return crate::mve::transfer_of(op),
        })
    }

    pub(crate) fn is_load(self) -> bool {
        self.plain.traits().contains(Traits::LOAD)
    }

    /// The index of the base among the sources. The offset follows it.
    pub(crate) fn base_index(self) -> usize {
        match self.plain {
            Op::STRD => 2,
            Op::VSTR_P0 => 0,
            _ => usize::from(!self.is_load()),
        }
    }

    /// Whether the instruction can hold `offset`.
    #[inline]
    pub(crate) fn reaches(self, offset: i32) -> bool {
        let (least, most, scale) = self.offsets;
        (least..=most).contains(&offset) && offset % scale == 0
    }

    /// Whether a write-back can add `step`.
    pub(crate) fn steps_by(self, step: i32) -> bool {
        self.write_back.is_some() && self.reaches(step) && self.reaches(step.wrapping_neg())
    }
}
