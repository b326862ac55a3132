//! Compares of integers.

use lanec_arm_isa::{Condition, Op, is_modified_immediate};
use lanec_ir::{IntPredicate, Opcode, Operand, Type};

use super::Selector;
use super::bits::run_of_ones;
use super::conditions::Test;
use super::values::{Words, imm, number};
use crate::machine::CORE;

pub(super) fn int_condition(predicate: IntPredicate) -> Condition {
    match predicate {
        IntPredicate::Eq => Condition::Eq,
        IntPredicate::Ne => Condition::Ne,
        IntPredicate::Ugt => Condition::Hi,
        IntPredicate::Uge => Condition::Hs,
        IntPredicate::Ult => Condition::Lo,
        IntPredicate::Ule => Condition::Ls,
        IntPredicate::Sgt => Condition::Gt,
        IntPredicate::Sge => Condition::Ge,
        IntPredicate::Slt => Condition::Lt,
        IntPredicate::Sle => Condition::Le,
    }
}

/// The same compare with the constant that is one greater or less, unless that wraps.
fn neighbour(condition: Condition, constant: i32) -> Option<(Condition, i32)> {
    let unsigned = constant as u32;
    Some(match condition {
        Condition::Lt => (Condition::Le, constant.checked_sub(1)?),
        Condition::Ge => (Condition::Gt, constant.checked_sub(1)?),
        Condition::Le => (Condition::Lt, constant.checked_add(1)?),
        Condition::Gt => (Condition::Ge, constant.checked_add(1)?),
        Condition::Lo => (Condition::Ls, unsigned.checked_sub(1)? as i32),
        Condition::Hs => (Condition::Hi, unsigned.checked_sub(1)? as i32),
        Condition::Ls => (Condition::Lo, unsigned.checked_add(1)? as i32),
        Condition::Hi => (Condition::Hs, unsigned.checked_add(1)? as i32),
        _ => return None,
    })
}

impl Selector<'_> {
    /// The operation and sources that leave the flags of `left - right`.
    pub(super) fn plain_compare(&mut self, left: Operand, right: Operand) -> (Op, Words) {
        let (op, constant) = match number(right) {
            Some(constant) if is_modified_immediate(constant as u32) => (Op::CMP_IMM, constant),
            Some(constant) if is_modified_immediate(constant.wrapping_neg() as u32) => {
                (Op::CMN_IMM, constant.wrapping_neg())
            }
            _ => return (Op::CMP, Words::from_slice(&self.with_shifted(left, right))),
        };
        (op, Words::from_slice(&[self.register(left), imm(constant)]))
    }

    pub(crate) fn compare_integers(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Test {
        let swaps = left.is_const() || !right.is_const() && self.prefers_swap(left, right);
        let (predicate, left, mut right) =
            if swaps { (predicate.swapped(), right, left) } else { (predicate, left, right) };
        let mut condition = int_condition(predicate);
        if left.ty() == Type::I64 {
            return self.compare_long(condition, left, right);
        }
        if let Some(constant) = number(right) {
            let cost = |constant: i32| match constant {
                0 => 0,
                1..=0xff => 1,
                _ if is_modified_immediate(constant as u32)
                    || is_modified_immediate(constant.wrapping_neg() as u32) =>
                {
                    2
                }
                _ => 3,
            };
            if let Some(better) = neighbour(condition, constant).filter(|better| cost(better.1) < cost(constant)) {
                (condition, right) = (better.0, imm(better.1));
            }
        }
        if number(right) == Some(0) {
            condition = match condition {
                Condition::Lt => Condition::Mi,
                Condition::Ge => Condition::Pl,
                Condition::Hi => Condition::Ne,
                Condition::Ls => Condition::Eq,
                other => other,
            };
            if let Some(test) = self.test_bits(condition, left) {
                return test;
            }
        }
        let (op, sources) = self.plain_compare(left, right);
        // `cmn` has no narrow form with an immediate, but `adds` has.
        if op == Op::CMN_IMM && matches!(number(sources[1]), Some(1..=0xff)) && self.uses(left) == 1 {
            let scratch = self.output.new_value(CORE);
            return Test { condition, flags: self.set_flags(Some(scratch), Op::ADD_IMM, &sources) };
        }
        Test { condition, flags: self.set_flags(None, op, &sources) }
    }

    /// Compares with zero a mask whose value nothing else needs.
    fn test_bits(&mut self, condition: Condition, masked: Operand) -> Option<Test> {
        let [source, mask] =
            self.solely_made_by(masked, Opcode::AND).filter(|_| matches!(condition, Condition::Eq | Condition::Ne))?;
        let shift_out = |selector: &mut Self, op, count: i32| {
            let (source, scratch) = (selector.register(source), selector.output.new_value(CORE));
            selector.set_flags(Some(scratch), op, &[source, imm(count)])
        };
        let flags = match (number(mask), number(mask).and_then(run_of_ones)) {
            // A shift is half the size of `tst`, but needs a register.
            (_, Some((0, width @ ..32))) if !self.is_hot() || width > 8 => shift_out(self, Op::LSL_IMM, 32 - width),
            (_, Some((start @ 1.., width))) if start + width == 32 => shift_out(self, Op::LSR_IMM, start),
            (_, Some((start @ ..31, 1))) if !self.is_hot() => {
                let condition = if condition == Condition::Eq { Condition::Pl } else { Condition::Mi };
                return Some(Test { condition, flags: shift_out(self, Op::LSL_IMM, 31 - start) });
            }
            (Some(mask), _) if is_modified_immediate(mask as u32) => {
                let source = self.register(source);
                self.set_flags(None, Op::TST_IMM, &[source, imm(mask)])
            }
            (Some(mask), _) if is_modified_immediate(!mask as u32) => return None,
            _ => {
                let sources = self.with_either_shifted(source, mask);
                self.set_flags(None, Op::TST, &sources)
            }
        };
        Some(Test { condition, flags })
    }

    /// Orders two `i64` by a subtraction whose result is dropped. That leaves no usable Z flag.
    fn compare_long(&mut self, condition: Condition, left: Operand, right: Operand) -> Test {
        if matches!(condition, Condition::Eq | Condition::Ne) {
            let [low, high] = [0, 1].map(|half| {
                let sources = [self.word(left, half), self.word(right, half), imm(0)];
                self.temporary(Op::EOR, &sources)
            });
            let scratch = self.output.new_value(CORE);
            return Test { condition, flags: self.set_flags(Some(scratch), Op::ORR, &[low, high, imm(0)]) };
        }
        if matches!(condition, Condition::Gt | Condition::Le | Condition::Hi | Condition::Ls) {
            let greatest = if matches!(condition, Condition::Gt | Condition::Le) { i64::MAX as u64 } else { u64::MAX };
            let halves = [0, 1].map(|half| self.piece(right, half).and_then(Operand::as_const));
            return match (halves[0].zip(halves[1]).map(|(low, high)| high << 32 | low), neighbour(condition, 0)) {
                (Some(constant), Some((condition, _))) if constant != greatest => {
                    self.compare_long(condition, left, Operand::constant(Type::I64, constant.wrapping_add(1)))
                }
                _ => self.compare_long(condition.swapped(), right, left),
            };
        }
        let [low, high] = [0, 1].map(|half| {
            let immediate = self.piece(right, half).and_then(number).filter(|&constant| {
                is_modified_immediate(constant as u32) || half == 1 && is_modified_immediate(!constant as u32)
            });
            let left = self.word(left, half);
            immediate.map_or_else(
                || Words::from_slice(&[left, self.word(right, half), imm(0)]),
                |constant| Words::from_slice(&[left, imm(constant)]),
            )
        });
        let borrow = self.set_flags(None, if low.len() == 2 { Op::CMP_IMM } else { Op::CMP }, &low);
        let (op, mut sources) = match number(high[1]) {
            Some(constant) if is_modified_immediate(constant as u32) => (Op::SBC_IMM, high),
            Some(constant) => (Op::ADC_IMM, Words::from_slice(&[high[0], imm(!constant)])),
            None => (Op::SBC, high),
        };
        sources.push(borrow);
        let scratch = self.output.new_value(CORE);
        Test { condition, flags: self.set_flags(Some(scratch), op, &sources) }
    }
}
