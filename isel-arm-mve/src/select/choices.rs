//! Selects, minima and maxima.

use lanec_arm_isa::{Condition, Op};
use lanec_ir::{Inst, IntPredicate, Opcode, Operand, Type};

use super::Selector;
use super::bits::run_of_ones;
use super::conditions::{Test, float_condition};
use super::values::{imm, number};
use crate::machine::{CORE, ZR, opcode, when};

impl Selector<'_> {
    pub(super) fn choose(&mut self, inst: Inst) {
        let (result, [condition, then, otherwise]) = (self.home(self.input.result(inst)), self.input.args(inst));
        if result.ty() == CORE {
            self.choose_integer(result, then, otherwise, |selector| selector.condition(condition));
        } else {
            self.choose_float(result, condition, then, otherwise);
        }
    }

    /// The conditional select that gives `operand` on its "else" side for free, and what it makes it from. `other` is
    /// the operand on the other side.
    fn derived(&self, operand: Operand, other: Operand) -> Option<(Op, Operand)> {
        match (number(operand), number(other)) {
            (Some(1), _) => Some((Op::CSINC, imm(0))),
            (Some(-1), _) => Some((Op::CSINV, imm(0))),
            (Some(constant), Some(base)) if constant == base.wrapping_add(1) => Some((Op::CSINC, other)),
            (Some(constant), Some(base)) if constant == !base => Some((Op::CSINV, other)),
            (Some(constant), Some(base)) if constant == base.wrapping_neg() => Some((Op::CSNEG, other)),
            _ if self.uses(operand) != 1 || operand.ty() == Type::I1 => None,
            _ => match (self
                .input
                .producer(operand)
                .map(|producer| (self.input.opcode(producer), self.input.sources(producer))))?
            {
                (Opcode::ADD | Opcode::PTR_ADD, &[source, one]) if number(one) == Some(1) => Some((Op::CSINC, source)),
                (Opcode::XOR, &[source, ones]) if number(ones) == Some(-1) => Some((Op::CSINV, source)),
                (Opcode::SUB, &[zero, source]) if number(zero) == Some(0) => Some((Op::CSNEG, source)),
                _ => None,
            },
        }
    }

    fn choose_integer(
        &mut self,
        result: Operand,
        then: Operand,
        otherwise: Operand,
        test: impl FnOnce(&mut Self) -> Test,
    ) {
        let (op, kept, base, inverts) = match (self.derived(otherwise, then), self.derived(then, otherwise)) {
            (Some((op, base)), _)
                if number(then).is_none_or(|then| then.unsigned_abs() != 1) || number(otherwise).is_some() =>
            {
                (op, then, base, false)
            }
            (_, Some((op, base))) => (op, otherwise, base, true),
            _ if number(then).is_some_and(|constant| constant != 0) => (Op::CSEL, otherwise, then, true),
            _ => (Op::CSEL, then, otherwise, false),
        };
        let oriented = |test: Test| if inverts { test.inverse() } else { test };
        // Outside loops a conditional move of a small constant is shorter than loading it for a select.
        let overwrites =
            op == Op::CSEL && !self.is_hot() && number(kept) != Some(0) && (!kept.is_value() || self.uses(kept) == 1);
        if let Some(constant @ 2..=0xff) = number(base).filter(|_| overwrites) {
            let kept = if kept.is_value() { self.register(kept) } else { self.constant(kept, CORE, true) };
            let test = oriented(test(self)).inverse();
            return self.define(result.tied(1), Op::MOV_IMM, &[imm(constant), kept, when(test.condition, test.flags)]);
        }
        let mut source = |operand| if number(operand) == Some(0) { ZR } else { self.register(operand) };
        let first = source(kept);
        let second = if base == kept { first } else { source(base) };
        let test = oriented(test(self));
        self.conditional(result, op, first, second, test);
    }

    fn choose_float(&mut self, result: Operand, condition: Operand, then: Operand, otherwise: Operand) {
        let element = super::float::element_of(then.ty());
        let [then, otherwise] = [then, otherwise].map(|arm| self.register(arm));
        let is_selectable =
            |condition| matches!(condition, Condition::Eq | Condition::Vs | Condition::Ge | Condition::Gt);
        let mirrored = self
            .input
            .producer(condition)
            .filter(|&compare| self.input.opcode(compare) == Opcode::FCMP && self.is_local(condition))
            .and_then(|compare| {
                let ([left, right], predicate) = (self.input.args(compare), self.float_predicate(compare));
                let needs_mirror = matches!(
                    float_condition(predicate)?,
                    Condition::Mi | Condition::Pl | Condition::Ls | Condition::Hi
                );
                (needs_mirror && right.as_float() != Some(0.0)).then_some((
                    float_condition(predicate.swapped())?,
                    right,
                    left,
                ))
            });
        let test = match mirrored {
            Some((condition, left, right)) => Test { condition, flags: self.compare_floats(left, right) },
            None => self.condition(condition),
        };
        if let Some((test, first, second)) = [(test, then, otherwise), (test.inverse(), otherwise, then)]
            .into_iter()
            .find(|way| is_selectable(way.0.condition))
        {
            return self.define(result, Op::FSEL, &[first, second, imm(test.condition as i32), element, test.flags]);
        }
        let whole = super::float::element_of(if result.ty() == crate::machine::DOUBLE { Type::F64 } else { Type::F32 });
        self.emit(opcode(Op::FMOV), &[result.tied(2)], &[then, whole, otherwise, when(test.condition, test.flags)]);
    }

    /// A minimum or maximum, which may be half of a saturation.
    pub(super) fn extreme(&mut self, inst: Inst) {
        let (result, [left, right]) = (self.home(self.input.result(inst)), self.commuted(inst));
        let operation = self.input.opcode(inst);
        if self.saturate(result, operation, left, right).is_some() {
            return;
        }
        let predicate = match (operation, number(right)) {
            (Opcode::SMIN | Opcode::SMAX, Some(0)) => {
                let (source, sign) = (self.register(left), lanec_arm_isa::Shift::Asr(31).operand());
                return self.define(
                    result,
                    if operation == Opcode::SMIN { Op::AND } else { Op::BIC },
                    &[source, source, imm(sign)],
                );
            }
            (Opcode::SMIN, _) => IntPredicate::Slt,
            (Opcode::SMAX, _) => IntPredicate::Sgt,
            (Opcode::UMIN, _) => IntPredicate::Ult,
            _ => IntPredicate::Ugt,
        };
        self.choose_integer(result, left, right, |selector| selector.compare_integers(predicate, left, right));
    }

    /// A clamp to the range of a narrower integer is `ssat` or `usat`.
    fn saturate(&mut self, result: Operand, outer: Opcode, inner: Operand, bound: Operand) -> Option<()> {
        let (source, least, most) = match outer {
            Opcode::SMAX => self.solely_made_by(inner, Opcode::SMIN).map(|[source, most]| (source, bound, most))?,
            Opcode::SMIN | Opcode::UMIN => {
                self.solely_made_by(inner, Opcode::SMAX).map(|[source, least]| (source, least, bound))?
            }
            _ => return None,
        };
        let (least, (0, width @ ..32)) = (number(least)?, run_of_ones(number(most)?)?) else { return None };
        let (plain, shifting, width) = match least {
            0 => (Op::USAT, Op::USAT_ASR, width),
            _ if least == -1 << width && outer != Opcode::UMIN => (Op::SSAT, Op::SSAT_ASR, width + 1),
            _ => return None,
        };
        let (op, source, count) = match self.foldable_shift(source) {
            Some((source, lanec_arm_isa::Shift::Asr(count))) => (shifting, source, count),
            Some((source, lanec_arm_isa::Shift::Lsl(count))) => (plain, source, count),
            _ => (plain, source, 0),
        };
        let sources = [self.register(source), imm(width), imm(count.into())];
        self.define(result, op, &sources);
        Some(())
    }
}
