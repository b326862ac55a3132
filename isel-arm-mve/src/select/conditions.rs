//! Compares, and the truth values that they leave in the flags.

use lanec_arm_isa::{Condition, Op, is_modified_immediate};
use lanec_ir::{FloatPredicate, Inst, IntPredicate, Opcode, Operand, Type};

use super::Selector;
use super::bits::run_of_ones;
use super::values::{Words, imm, number};
use crate::machine::{CORE, FLAGS, FLOAT_COMPARE, ZR, when};

/// How many negations and copies are looked through to find a compare.
const LOOK_THROUGH: usize = 4;

/// A truth value that is in the flags.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub condition: Condition,
    pub flags: Operand,
}

impl Test {
    pub(crate) fn inverse(self) -> Test {
        Test { condition: self.condition.inverse(), ..self }
    }
}

fn int_condition(predicate: IntPredicate) -> Condition {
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

/// The condition for `predicate` after a floating-point compare, if one is enough.
pub(crate) fn float_condition(predicate: FloatPredicate) -> Option<Condition> {
    use FloatPredicate::*;
    let direct = |predicate| match predicate {
        Oeq => Some(Condition::Eq),
        Ogt => Some(Condition::Gt),
        Oge => Some(Condition::Ge),
        Olt => Some(Condition::Mi),
        Ole => Some(Condition::Ls),
        Uno => Some(Condition::Vs),
        _ => None,
    };
    direct(predicate).or_else(|| Some(direct(predicate.inverse())?.inverse()))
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
    /// Whether `operand` is a compare that nothing else needs.
    pub(super) fn is_sole_compare(&self, operand: Operand) -> bool {
        self.solely_made_by::<2>(operand, Opcode::ICMP).or_else(|| self.solely_made_by(operand, Opcode::FCMP)).is_some()
    }

    /// Puts the truth value `operand` in the flags. The next instruction that touches them must be its user.
    pub(crate) fn condition(&mut self, mut operand: Operand) -> Test {
        let mut inverted = false;
        for _ in 0..LOOK_THROUGH {
            if let Some([inner, Operand::TRUE]) = self.made_by(operand, Opcode::XOR) {
                (operand, inverted) = (inner, !inverted);
            } else if let Some([inner]) = self.made_by(operand, Opcode::FREEZE).filter(|_| self.uses(operand) == 1) {
                operand = inner;
            } else {
                break;
            }
        }
        let test = self.recomputed(operand).or_else(|| self.lasting_flags(operand)).unwrap_or_else(|| {
            let truth = self.register(operand);
            Test { condition: Condition::Ne, flags: self.set_flags(None, Op::CMP_IMM, &[truth, imm(0)]) }
        });
        if inverted { test.inverse() } else { test }
    }

    /// Runs the compare that makes `operand` here, unless that takes more than testing its result.
    fn recomputed(&mut self, operand: Operand) -> Option<Test> {
        let producer = self.input.producer(operand)?;
        let is_near = self.is_local(operand)
            || self.uses(operand) == 1
                && self.input[self.usage_mut(operand).block].frequency >= self.input[self.block].frequency;
        match (self.input.opcode(producer), self.input.sources(producer)) {
            (Opcode::ICMP, &[left, right]) if is_near || left.ty().bits() <= 32 => {
                Some(self.compare_integers(self.input[producer].int_predicate(), left, right))
            }
            (Opcode::FCMP, &[left, right]) if is_near => {
                let condition = float_condition(self.float_predicate(producer))?;
                Some(Test { condition, flags: self.compare_floats(left, right) })
            }
            (Opcode::TRUNC, &[source]) => {
                let source = self.word(source, 0);
                Some(Test { condition: Condition::Ne, flags: self.set_flags(None, Op::TST_IMM, &[source, imm(1)]) })
            }
            (Opcode::AND, &[left, right]) if is_near && !self.is_sole_compare(left) && !self.is_sole_compare(right) => {
                let sources = self.with_shifted(left, right);
                Some(Test { condition: Condition::Ne, flags: self.set_flags(None, Op::TST, &sources) })
            }
            (operation @ (Opcode::AND | Opcode::OR), &[left, right]) if is_near && self.uses(operand) == 1 => {
                self.chained_compares(operation == Opcode::AND, left, right)
            }
            _ => None,
        }
    }

    /// Two compares under one condition need one test: the second runs only if the first leaves the answer open.
    fn chained_compares(&mut self, both: bool, first: Operand, second: Operand) -> Option<Test> {
        let parts = [first, second].map(|compare| {
            let [left, right] =
                self.solely_made_by(compare, Opcode::ICMP).filter(|[left, _]| left.ty().bits() == 32)?;
            Some((int_condition(self.input[self.input.producer(compare)?].int_predicate()), left, right))
        });
        let ((condition, left, right), (other, next_left, next_right)) = (parts[0]?, parts[1]?);
        let (next_left, next_right) = if other == condition {
            (next_left, next_right)
        } else {
            (other.swapped() == condition).then_some((next_right, next_left))?
        };
        let ((op, sources), (next_op, mut next_sources)) =
            (self.plain_compare(left, right), self.plain_compare(next_left, next_right));
        let flags = self.set_flags(None, op, &sources);
        let result = self.output.new_value(FLAGS);
        let tie = next_sources.len() as u8;
        next_sources.push(when(if both { condition } else { condition.inverse() }, flags));
        self.define(result.tied(tie), next_op, &next_sources);
        Some(Test { condition, flags: result })
    }

    /// The operation and sources that leave the flags of `left - right`.
    fn plain_compare(&mut self, left: Operand, right: Operand) -> (Op, Words) {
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

    /// The predicate of an `fcmp`; if NaN is ruled out, one that a single condition tests.
    pub(super) fn float_predicate(&self, compare: Inst) -> FloatPredicate {
        match (self.input[compare].float_predicate(), self.input[compare].flags.contains(lanec_ir::Flags::NNAN)) {
            (FloatPredicate::One, true) => FloatPredicate::Une,
            (FloatPredicate::Ueq, true) => FloatPredicate::Oeq,
            (predicate, _) => predicate,
        }
    }

    pub(super) fn compare_floats(&mut self, left: Operand, right: Operand) -> Operand {
        let element = super::float::element_of(left.ty());
        let sources =
            [self.register(left), if right.as_float() == Some(0.0) { imm(0) } else { self.register(right) }, element];
        let flags = self.output.new_value(FLAGS);
        self.emit(FLOAT_COMPARE, &[flags], &sources);
        flags
    }

    /// Emits one of the conditional selects: `then` if the test holds, else what `op` makes of `otherwise`.
    pub(crate) fn conditional(&mut self, result: Operand, op: Op, then: Operand, otherwise: Operand, test: Test) {
        self.define(result, op, &[then, otherwise, imm(test.condition as i32), test.flags]);
    }

    /// A compare whose result is wanted in a register.
    pub(super) fn compare(&mut self, inst: Inst) {
        let (result, [left, right]) = (self.home(self.input.result(inst)), self.input.args(inst));
        if self.input.opcode(inst) == Opcode::FCMP {
            return self.float_truth(result, self.float_predicate(inst), left, right);
        }
        let predicate = self.input[inst].int_predicate();
        if predicate == IntPredicate::Slt && left.ty() == Type::I32 && number(right) == Some(0) {
            let source = self.register(left);
            return self.define(result, Op::LSR_IMM, &[source, imm(31)]);
        }
        let test = self.compare_integers(predicate, left, right);
        self.conditional(result, Op::CSINC, ZR, ZR, test.inverse());
    }

    fn float_truth(&mut self, result: Operand, predicate: FloatPredicate, left: Operand, right: Operand) {
        let either = match predicate {
            FloatPredicate::One => [Condition::Mi, Condition::Gt],
            FloatPredicate::Ueq => [Condition::Eq, Condition::Vs],
            _ => match float_condition(predicate) {
                Some(condition) => [condition; 2],
                None => {
                    let constant = self.register(imm(predicate.holds(None).into()));
                    return self.alias(result, constant);
                }
            },
        };
        let (flags, mut known) = (self.compare_floats(left, right), ZR);
        if either[0] != either[1] {
            known = self.output.new_value(CORE);
            self.conditional(known, Op::CSINC, ZR, ZR, Test { condition: either[0], flags }.inverse());
        }
        self.conditional(result, Op::CSINC, known, ZR, Test { condition: either[1], flags }.inverse());
    }
}
