//! Truth values in the flags, and the compares of floats that leave them there.

use lanec_arm_isa::{Condition, Op};
use lanec_ir::{FloatPredicate, Inst, IntPredicate, Opcode, Operand, Type};

use super::Selector;
use super::compares::int_condition;
use super::values::{imm, number};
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
