//! Constant vectors and predicates, and scalars in every lane.

use lanec_arm_isa::{Element, Instruction, Op, float_immediate};
use lanec_ir::{Opcode, Operand, Type};

use super::rows::{Recipe, named};
use crate::machine::{CORE, DOUBLE, PREDICATE, VECTOR};
use crate::mve::lanes::{ALL_LANES, Sign, element, is_zero};
use crate::select::Selector;

/// The 64 bits that a constant repeats.
fn pattern_of(constant: Operand) -> Option<u64> {
    let (lane, bits) = (constant.as_const()?, constant.ty().lane_bits());
    Some((0..u64::BITS).step_by(bits as usize).fold(0, |pattern, shift| pattern | lane << shift))
}

/// The narrowest lane that `pattern` repeats.
fn narrowest_lane(pattern: u64) -> Operand {
    let bits = [8, 16, 32].into_iter().find(|&bits| pattern.rotate_left(bits) == pattern).unwrap_or(u64::BITS);
    Operand::constant(Type::int(bits), pattern)
}

/// The immediate and the element with which `op` holds `constant`.
pub(super) fn immediate_form(op: Op, constant: Operand) -> Option<[Operand; 2]> {
    let pattern = pattern_of(constant)?;
    let widths = [(32, Element::I32), (16, Element::I16), (8, Element::I8)];
    widths.into_iter().filter(|&(bits, _)| pattern.rotate_left(bits) == pattern).find_map(|(bits, element)| {
        let lane = (pattern & Type::int(bits).lane_mask()) as i32;
        Instruction::new(op, &[0, lane, element as i32]).encode().map(|_| [Operand::i32(lane), named(element)])
    })
}

/// The one instruction that makes a vector of `pattern`, which repeats within a word.
fn repeat(pattern: u64) -> Recipe {
    let lane = narrowest_lane(pattern);
    let immediate =
        |op, pattern| immediate_form(op, Operand::constant(Type::I64, pattern)).map(|form| Recipe::new(op, &form));
    let float = || float_immediate(f32::from_bits(pattern as u32).into());
    immediate(Op::VMOV_IMM, pattern)
        .or_else(|| immediate(Op::VMVN_IMM, !pattern))
        .or_else(|| Some(Recipe::new(Op::VMOV_FLOAT, &[Operand::i32(float()?.into())])))
        .unwrap_or_else(|| Recipe::new(Op::VDUP, &[lane, element(lane.ty(), Sign::Bits)]))
}

impl Selector<'_> {
    /// A register of `class`, which is a vector or a predicate, with the constant or address `value` in every lane.
    pub(crate) fn vector_constant(&mut self, value: Operand, class: Type) -> Operand {
        if class == PREDICATE {
            return self.constant_predicate(if is_zero(value) { 0 } else { ALL_LANES });
        }
        let made = match pattern_of(value) {
            Some(pattern) => self.constant_halves([pattern; 2]),
            None => self.row(Op::VDUP, &[value.with_ty(value.ty().lane()), named(Element::Bits32)]),
        };
        made.expect("integer MVE can make any constant")
    }

    pub(super) fn constant_predicate(&mut self, bits: i32) -> Operand {
        let bits = self.constant(Operand::i32(bits), CORE, false);
        self.copy(PREDICATE, bits)
    }

    fn constant_halves(&mut self, halves: [u64; 2]) -> Option<Operand> {
        if halves[0] == halves[1] && narrowest_lane(halves[0]).ty() != Type::I64 {
            return Some(self.cook(repeat(halves[0]), None)?[0]);
        }
        let halves = halves.map(|half| self.constant(Operand::constant(Type::I64, half), DOUBLE, true));
        Some(self.join(&halves))
    }

    /// The vector whose lanes are `lanes`, each a constant or undef.
    pub(super) fn constant_lanes(&mut self, lanes: &[Operand]) -> Option<Operand> {
        let (ty, first) = (lanes[0].ty(), lanes[0].as_const().unwrap_or(0));
        for (op, direction) in [(Op::VIDUP, 1), (Op::VDDUP, -1)].into_iter().filter(|_| ty.bits() <= 32) {
            for step in [1, 2, 4, 8] {
                let expected = |index: i64| first.wrapping_add_signed(index * step * direction) & ty.lane_mask();
                if (0..).zip(lanes).all(|(index, lane)| lane.as_const().is_none_or(|lane| lane == expected(index))) {
                    let start = self.constant(Operand::i32(first as i32), CORE, true);
                    return self.row(op, &[start, Operand::i32(step as i32), element(ty.as_int(), Sign::Unsigned)]);
                }
            }
        }
        let bits =
            lanes.iter().rev().fold(0u128, |bits, lane| bits << ty.bits() | u128::from(lane.as_const().unwrap_or(0)));
        self.constant_halves([bits as u64, (bits >> u64::BITS) as u64])
    }

    pub(super) fn splat(&mut self, ty: Type, lane: Operand) -> Option<Recipe> {
        if ty.lane_bits() <= 32 {
            return Some(Recipe::new(Op::VDUP, &[lane, element(ty, Sign::Bits)]));
        }
        let half = self.register_of(lane, DOUBLE);
        let whole = self.join(&[half, half]);
        Some(Recipe::new(Op::VORR, &[whole, whole]))
    }

    /// The Q register that is these S or D registers.
    pub(super) fn join(&mut self, parts: &[Operand]) -> Operand {
        let result = self.output.new_value(VECTOR);
        self.emit(Opcode::BUILD, &[result], parts);
        result
    }
}
