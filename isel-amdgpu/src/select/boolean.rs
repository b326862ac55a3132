//! Comparisons, logic on `i1`, and selects.

use super::{Selector, values::Dwords};
use crate::code::{MaskOp, ZERO, constant_mask, is_vector, modifiers, one_bit_at, word};
use lanec_amdgpu_isa::{Condition, Op, WaveSize};
use lanec_ir::{FloatPredicate, Head, Inst, IntPredicate, Opcode, Operand, Type};
use std::cmp::Ordering;

/// How many tests of one index, among how many instructions, repay decoding it.
const MIN_TESTS: usize = 5;
const TEST_WINDOW: usize = 24;
/// The bit of a decoded index that stands for all larger numbers.
const LAST_BIT: u32 = u64::BITS - 1;

/// A comparison that is ready to emit.
struct Comparison {
    vector: Op,
    scalar: Option<Op>,
    sources: [Operand; 2],
}

fn condition(holds: impl Fn(Ordering) -> bool, if_unordered: bool) -> Condition {
    let outcomes =
        [(Ordering::Less, Condition::LT), (Ordering::Equal, Condition::EQ), (Ordering::Greater, Condition::GT)];
    let ordered: Condition = outcomes.into_iter().filter(|&(order, _)| holds(order)).map(|(_, bit)| bit).collect();
    if if_unordered { ordered | Condition::U } else { ordered }
}

impl Selector<'_> {
    /// The lane mask of an `i1`.
    pub(super) fn mask(&mut self, operand: Operand) -> Operand {
        if operand.is_value() { self.get(operand) } else { constant_mask(self.code.target, operand == Operand::TRUE) }
    }

    /// What `condition` is the negation of, or itself, and which of the two.
    fn without_not(&self, condition: Operand) -> (Operand, bool) {
        match self.made_by(condition, Opcode::XOR) {
            Some((_, [inner, Operand::TRUE])) => (inner, true),
            _ => (condition, false),
        }
    }

    /// The mask of `condition` or of its negation, and whether it is the negation (C29).
    pub(super) fn mask_or_inverse(&mut self, condition: Operand) -> (Operand, bool) {
        let (condition, is_inverted) = self.without_not(condition);
        (self.mask(condition), is_inverted)
    }

    /// A uniform `condition` or its negation in `scc`, and whether it is the negation. A comparison is made
    /// again where it is needed, so that `scc` never has to be kept (C28).
    pub(super) fn scc(&mut self, condition: Operand) -> (Operand, bool) {
        let (condition, is_inverted) = self.without_not(condition);
        let scc = self.scalar_comparison(condition).unwrap_or_else(|| {
            let (mask, exec) = (self.mask(condition), self.code.exec());
            self.code.run_with_flag(MaskOp::AND.on(self.code.target), &[mask, exec])[1]
        });
        (scc, is_inverted)
    }

    /// Whether the scalar unit made the mask of the uniform `condition`.
    fn is_scalar_condition(&self, condition: Operand) -> bool {
        let producer = self.selected(condition).and_then(|mask| self.code.func.producer(mask));
        let op = producer.and_then(|producer| Op::of(self.code.func.opcode(producer)));
        !self.uniformity.is_divergent(condition) && op.is_none_or(|op| !op.is_valu())
    }

    /// `scc` for `condition`, if that is a comparison which the scalar unit can make.
    fn scalar_comparison(&mut self, condition: Operand) -> Option<Operand> {
        let producer = self.input.producer(condition).filter(|_| self.is_scalar_condition(condition))?;
        let comparison = self.comparison(producer)?;
        Some(self.code.run(comparison.scalar?, &comparison.sources))
    }

    fn comparison(&mut self, inst: Inst) -> Option<Comparison> {
        let (condition, vector, scalar, sources) = match self.input.opcode(inst) {
            Opcode::ICMP => self.int_comparison(self.input[inst].int_predicate(), self.input.args(inst))?,
            Opcode::FCMP => {
                let (predicate, sources) = (self.input[inst].float_predicate(), self.input.args(inst));
                let (vector, scalar) = match sources[0].ty() {
                    Type::F16 => (Op::VCmpEqF16, Some(Op::SCmpEqF16)),
                    Type::F32 => (Op::VCmpEqF32, Some(Op::SCmpEqF32)),
                    Type::F64 => (Op::VCmpEqF64, None),
                    _ => return None,
                };
                let condition = condition(|order| predicate.holds(Some(order)), predicate.holds(None));
                (condition, vector, scalar, sources.map(|source| self.source(source)))
            }
            _ => return None,
        };
        let is_plain = sources.iter().all(|&source| !is_vector(source) && modifiers(source).is_empty());
        let scalar = scalar.filter(|&op| is_plain && self.code.has(op)).and_then(|op| op.with_condition(condition));
        Some(Comparison { vector: vector.with_condition(condition)?, scalar, sources })
    }

    /// The condition, the vector and scalar tests for equality of the right type, and the sources.
    fn int_comparison(
        &mut self,
        predicate: IntPredicate,
        sources: [Operand; 2],
    ) -> Option<(Condition, Op, Option<Op>, [Operand; 2])> {
        let condition = condition(|order| predicate.holds(order), false);
        let bits = sources.map(|source| self.bits.of(source));
        let (width, mut signed) = (sources[0].ty().bits(), predicate.is_signed());
        let dwords = match width {
            16 if sources.iter().any(|&source| is_vector(self.get(source))) => {
                let op = if signed { Op::VCmpEqI16 } else { Op::VCmpEqU16 };
                return Some((condition, op, None, sources.map(|source| self.get(source))));
            }
            16 => sources.map(|source| self.extended(source, signed)),
            32 => sources.map(|source| self.get(source)),
            64 if bits.iter().all(|bits| bits.unsigned_bits() <= 32) => {
                signed = false;
                sources.map(|source| self.get(source))
            }
            // Sign extension keeps both the signed and the unsigned order.
            64 if bits.iter().all(|bits| bits.signed_bits() <= 32) => sources.map(|source| self.get(source)),
            // Only the sign counts.
            64 if sources[1].as_signed() == Some(0) && matches!(predicate, IntPredicate::Slt | IntPredicate::Sge) => {
                sources.map(|source| self.dword(source, 1))
            }
            64 => {
                let op = if signed { Op::VCmpEqI64 } else { Op::VCmpEqU64 };
                let scalar = predicate.is_equality().then_some(Op::SCmpEqU64);
                return Some((condition, op, scalar, sources.map(|source| self.whole(source))));
            }
            _ => return None,
        };
        let (vector, scalar) = if signed { (Op::VCmpEqI32, Op::SCmpEqI32) } else { (Op::VCmpEqU32, Op::SCmpEqU32) };
        Some((condition, vector, Some(scalar), dwords))
    }

    /// The mask of a test for equality of two dwords, or of its opposite.
    pub(super) fn dwords_equal(&mut self, sources: [Operand; 2], equal: bool) -> Operand {
        let (vector, scalar) = if equal { (Op::VCmpEqU32, Op::SCmpEqU32) } else { (Op::VCmpNeU32, Op::SCmpLgU32) };
        let scalar = (!sources.into_iter().any(is_vector)).then_some(scalar);
        self.compare(Comparison { vector, scalar, sources }, Head::from(vector))
    }

    /// The mask of the lanes in which `dword` is odd.
    pub(super) fn lowest_bit(&mut self, dword: Operand) -> Operand {
        let bit = self.code.and(dword, word(1));
        self.dwords_equal([bit, ZERO], false)
    }

    fn compare(&mut self, comparison: Comparison, like: Head) -> Operand {
        let Some(scalar) = comparison.scalar else {
            return self.code.run(Head::from(comparison.vector).with_flags(like.flags), &comparison.sources);
        };
        let scc = self.code.run(scalar, &comparison.sources);
        let [yes, no] = [true, false].map(|truth| constant_mask(self.code.target, truth));
        self.code.mask(MaskOp::SELECT, &[yes, no, scc])
    }

    pub(super) fn boolean(&mut self, inst: Inst) -> Option<()> {
        let input = self.input;
        let mask = match (input.opcode(inst), input.sources(inst)) {
            (Opcode::FCMP, _)
                if matches!(input[inst].float_predicate(), FloatPredicate::False | FloatPredicate::True) =>
            {
                constant_mask(self.code.target, input[inst].float_predicate().holds(None))
            }
            (Opcode::ICMP, _) if let Some(mask) = self.decoded_index(inst) => mask,
            (Opcode::ICMP | Opcode::FCMP, _) => {
                let comparison = self.comparison(inst)?;
                self.compare(comparison, input[inst].head())
            }
            (Opcode::AND, &[left, right]) => self.choose_masks(left, right, Operand::FALSE),
            (Opcode::OR, &[left, right]) => self.choose_masks(left, Operand::TRUE, right),
            (Opcode::XOR, &[source, Operand::TRUE]) => {
                let source = self.mask(source);
                self.code.mask(MaskOp::NOT, &[source])
            }
            (Opcode::XOR, &[left, right]) => {
                let sources = [self.mask(left), self.mask(right)];
                self.code.mask(MaskOp::XOR, &sources)
            }
            (Opcode::SELECT, &[condition, then, otherwise]) if then.ty() == Type::I1 => {
                self.choose_masks(condition, then, otherwise)
            }
            (Opcode::SELECT, &[condition, then, otherwise]) if condition.ty() == Type::I1 => {
                let arms = [then, otherwise].map(|arm| self.arm(arm));
                let dwords = self.choose_dwords(condition, &arms[0], &arms[1]);
                self.bind(input.result(inst), &dwords);
                return Some(());
            }
            _ => return None,
        };
        self.define(inst, mask)
    }

    /// The index and the small number that `inst` tests for equality.
    fn index_test(&self, inst: Inst) -> Option<(Operand, u32)> {
        let (Opcode::ICMP, &[index, number]) = (self.input.opcode(inst), self.input.sources(inst)) else { return None };
        let is_test = index.ty() == Type::I32 && self.input[inst].int_predicate() == IntPredicate::Eq;
        Some((index, number.as_const().filter(|&number| is_test && number < LAST_BIT.into())? as u32))
    }

    /// The mask for one of many tests of a uniform index, as a store into an array in registers makes them. In wave64
    /// each would take two instructions, but it takes one from a number that has only the bit of the index set.
    fn decoded_index(&mut self, inst: Inst) -> Option<Operand> {
        let (index, number) = (self.code.target.wave == WaveSize::Wave64).then(|| self.index_test(inst))??;
        if self.decoded.is_none_or(|(decoded, _)| decoded != index) {
            let scalar =
                self.selected(index).filter(|&it| !is_vector(it) && self.uses.of(index) as usize >= MIN_TESTS)?;
            let is_alike = |&&later: &&Inst| self.index_test(later).is_some_and(|(tested, _)| tested == index);
            self.ahead.iter().take(TEST_WINDOW).filter(is_alike).nth(MIN_TESTS - 2)?;
            let bit = self.code.run(Op::SMinU32, &[scalar, word(LAST_BIT)]);
            self.decoded = Some((index, self.code.run(Op::SLshlB64, &[Operand::int(Type::I64, 1), bit])));
        }
        let mask = self.code.run(Op::SBfeI64, &[self.decoded?.1, one_bit_at(number)]);
        Some(mask)
    }

    fn arm(&mut self, arm: Operand) -> Dwords {
        (0..arm.ty().words()).map(|index| self.dword(arm, index)).collect()
    }

    /// The mask of `condition ? then : otherwise`.
    fn choose_masks(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        let [yes, no] = [then, otherwise].map(|arm| self.mask(arm));
        if self.uses.of(condition) == 1
            && let Some(scc) = self.scalar_comparison(condition)
        {
            return self.code.mask(MaskOp::SELECT, &[yes, no, scc]);
        }
        let condition = self.mask(condition);
        match (then, otherwise) {
            (_, Operand::FALSE) => self.code.mask(MaskOp::AND, &[condition, yes]),
            (Operand::TRUE, _) => self.code.mask(MaskOp::OR, &[condition, no]),
            (Operand::FALSE, _) => self.code.mask(MaskOp::AND_NOT, &[no, condition]),
            (_, Operand::TRUE) => self.code.mask(MaskOp::OR_NOT, &[yes, condition]),
            _ => {
                let parts =
                    [self.code.mask(MaskOp::AND, &[yes, condition]), self.code.mask(MaskOp::AND_NOT, &[no, condition])];
                self.code.mask(MaskOp::OR, &parts)
            }
        }
    }

    /// `condition ? then : otherwise`, dword by dword.
    pub(super) fn choose_dwords(&mut self, condition: Operand, then: &[Operand], otherwise: &[Operand]) -> Dwords {
        let is_scalar = self.is_scalar_condition(condition) && !then.iter().chain(otherwise).copied().any(is_vector);
        let (condition, is_inverted) = if is_scalar { self.scc(condition) } else { self.mask_or_inverse(condition) };
        let arms = if is_inverted { otherwise.iter().zip(then) } else { then.iter().zip(otherwise) };
        let choose = |(&yes, &no)| match is_scalar {
            _ if yes == no => yes,
            true => self.code.run(Op::SCselectB32, &[yes, no, condition]),
            false => self.code.run(Op::VCndmaskB32, &[no, yes, condition]),
        };
        arms.map(choose).collect()
    }
}
