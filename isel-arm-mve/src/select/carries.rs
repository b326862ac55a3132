//! Arithmetic with a carry or an overflow, which stays in the flags when its user is near.

use lanec_arm_isa::{Condition, Op, is_modified_immediate};
use lanec_ir::{Flags, Inst, Opcode, Operand, Type};

use super::Selector;
use super::conditions::Test;
use super::values::{Words, imm, number};
use crate::machine::{CORE, FLAGS, ZR, opcode};
use crate::subtarget::Features;

/// How many generic instructions may lie between the maker of a carry and a user that takes it from the flags.
const REACH: usize = 12;

/// The condition that holds after the instruction for `opcode` when its second result is true.
fn overflow_condition(opcode: Opcode) -> Option<Condition> {
    match opcode {
        Opcode::UADD_OVERFLOW | Opcode::ADD_CARRY => Some(Condition::Hs),
        Opcode::USUB_OVERFLOW | Opcode::SUB_BORROW => Some(Condition::Lo),
        Opcode::SADD_OVERFLOW | Opcode::SSUB_OVERFLOW => Some(Condition::Vs),
        _ => None,
    }
}

impl Selector<'_> {
    /// The test of the flags that `carry` was made in, if they last until the instruction at hand.
    pub(super) fn lasting_flags(&mut self, carry: Operand) -> Option<Test> {
        let input = self.input;
        let producer = input.producer(carry)?;
        let condition = overflow_condition(input.opcode(producer))?;
        let mut between = input[self.block].insts[..self.position].iter().rev().take(REACH);
        between.find(|&&inst| inst == producer || !self.keeps_flags(inst)).filter(|&&inst| inst == producer)?;
        let flags = match self.usage_mut(carry).flags.expand() {
            Some(flags) => Operand::value(flags, FLAGS),
            None => self.output.new_value(FLAGS),
        };
        self.usage_mut(carry).flags = flags.as_value().into();
        Some(Test { condition, flags })
    }

    /// Whether `inst` is sure to be selected without a compare.
    fn keeps_flags(&self, inst: Inst) -> bool {
        use Opcode as O;
        let is_plain = |operand: &Operand| {
            operand.ty() != Type::I1 && self.made_by(*operand, O::ZEXT).is_none_or(|[narrow]| narrow.ty() != Type::I1)
        };
        let is_simple = matches!(
            self.input.opcode(inst),
            O::ADD
                | O::PTR_ADD
                | O::SUB
                | O::MUL
                | O::AND
                | O::OR
                | O::XOR
                | O::SHL
                | O::LSHR
                | O::ASHR
                | O::LOAD
                | O::STORE
                | O::ZEXT
                | O::SEXT
                | O::TRUNC
                | O::BUILD
                | O::SPLIT
                | O::BITCAST
                | O::UMUL_WIDE
                | O::SMUL_WIDE
                | O::UMULH
        );
        is_simple && self.input.operands(inst).iter().all(is_plain)
    }

    /// Flags in which `wanted`, which is `hs` or `lo`, holds exactly if `carry` is true.
    fn carry_flags(&mut self, carry: Operand, wanted: Condition) -> Operand {
        let is_alike = self.input.producer(carry).and_then(|producer| overflow_condition(self.input.opcode(producer)))
            == Some(wanted);
        if let Some(test) = is_alike.then(|| self.lasting_flags(carry)).flatten() {
            return test.flags;
        }
        let carry = self.register(carry);
        if wanted == Condition::Hs {
            return self.set_flags(None, Op::CMP_IMM, &[carry, imm(1)]);
        }
        let scratch = self.output.new_value(CORE);
        self.set_flags(Some(scratch), Op::RSB_IMM, &[carry, imm(0)])
    }

    pub(super) fn with_carry(&mut self, inst: Inst) {
        let (operation, results) = (self.input.opcode(inst), self.input.results(inst));
        let (sum, overflow) = (results[0].plain(), results[1].plain());
        if operation == Opcode::ADD_CARRY && !self.is_wanted(overflow) && self.multiply_accumulate(inst).is_some() {
            return;
        }
        let adds = matches!(operation, Opcode::UADD_OVERFLOW | Opcode::SADD_OVERFLOW | Opcode::ADD_CARRY);
        let [left, right] = if adds { self.commuted(inst) } else { self.input.args(inst) };
        let carry = self.input.sources(inst).get(2).copied();
        let (op, mut sources) = self.carrying(adds, carry.is_some(), left, right);
        if let Some(carry) = carry {
            sources.push(self.carry_flags(carry, if adds { Condition::Hs } else { Condition::Lo }));
        }
        let sum = self.home_or_scratch(sum);
        if !self.is_wanted(overflow) {
            return self.define(sum, op, &sources);
        }
        let flags = match self.usage_mut(overflow).flags.expand() {
            Some(flags) => Operand::value(flags, FLAGS),
            None => self.output.new_value(FLAGS),
        };
        self.emit(opcode(op), &[sum, flags], &sources);
        if let Some(condition) = overflow_condition(operation).filter(|_| self.has_home(overflow)) {
            let home = self.home(overflow);
            self.conditional(home, Op::CSINC, ZR, ZR, Test { condition, flags }.inverse());
        }
    }

    /// The operation and sources, but for the carry, that add or subtract and leave true flags.
    pub(super) fn carrying(&mut self, adds: bool, takes_carry: bool, left: Operand, right: Operand) -> (Op, Words) {
        let [direct, opposite, by_register] = match (adds, takes_carry) {
            (true, false) => [Op::ADD_IMM, Op::SUB_IMM, Op::ADD],
            (false, false) => [Op::SUB_IMM, Op::ADD_IMM, Op::SUB],
            (true, true) => [Op::ADC_IMM, Op::SBC_IMM, Op::ADC],
            (false, true) => [Op::SBC_IMM, Op::ADC_IMM, Op::SBC],
        };
        let fits = |&amount: &i32| is_modified_immediate(amount as u32);
        // The opposite operation leaves the same flags, since its constant is never 0 or the least number.
        let inverse =
            number(right).map(|amount| if takes_carry { !amount } else { amount.wrapping_neg() }).filter(fits);
        let small_inverse = inverse.filter(|inverse| (1..=0xff).contains(inverse)).map(|inverse| (opposite, inverse));
        let immediate = small_inverse
            .or(number(right).filter(fits).map(|amount| (direct, amount)))
            .or(inverse.map(|inverse| (opposite, inverse)));
        match (immediate, number(left).filter(fits)) {
            (Some((op, amount)), _) => (op, Words::from_slice(&[self.register(left), imm(amount)])),
            (_, Some(minuend)) if by_register == Op::SUB => {
                (Op::RSB_IMM, Words::from_slice(&[self.register(right), imm(minuend)]))
            }
            _ if adds => (by_register, Words::from_slice(&self.with_either_shifted(left, right))),
            _ => (by_register, Words::from_slice(&self.with_shifted(left, right))),
        }
    }

    /// Selects the two halves of a 64-bit sum, of which `inst` is the upper, if one term is a widening product.
    fn multiply_accumulate(&mut self, inst: Inst) -> Option<()> {
        let (input, [first, second, carry]) = (self.input, self.input.args(inst));
        let lower = *input[self.block].insts[..self.position].last()?;
        if input.opcode(lower) != Opcode::UADD_OVERFLOW || input.producer(carry) != Some(lower) || self.uses(carry) != 1
        {
            return None;
        }
        let [low_first, low_second] = input.args(lower);
        let pairings = [(first, second), (second, first)]
            .into_iter()
            .flat_map(|high| [(low_first, low_second), (low_second, low_first)].map(|low| (low, high)));
        let (product, addend) = pairings.into_iter().find_map(|(low, high)| {
            let product = self.wide_product(low.0, high.0)?;
            (input.producer(high.1) != Some(lower)).then_some((product, [low.1, high.1]))
        })?;
        let [left, right] = input.args(product);
        let is_signed = input.opcode(product) != Opcode::UMUL_WIDE;
        let needs_low = self.is_wanted(input.result(lower));
        let high_only = match number(addend[0]) {
            _ if needs_low || !is_signed || !self.subtarget.has(Features::DSP) => None,
            Some(0) => Some(Op::SMMLA),
            // Half of the upper word's unit rounds it.
            Some(i32::MIN) => Some(Op::SMMLAR),
            _ => None,
        };
        if let Some(op) = high_only {
            let sources = [left, right, addend[1]].map(|source| self.register(source));
            let sum = self.home_or_scratch(input.result(inst));
            self.define(sum, op, &sources);
        } else {
            let sources = [addend[0], addend[1], left, right].map(|source| self.register(source));
            let results =
                [self.home_or_scratch(input.result(lower)).tied(0), self.home_or_scratch(input.result(inst)).tied(1)];
            self.emit(opcode(if is_signed { Op::SMLAL } else { Op::UMLAL }), &results, &sources);
        }
        self.position -= 1;
        Some(())
    }

    /// The multiplication whose whole product `low` and `high` are, if they serve nothing but one sum.
    fn wide_product(&self, low: Operand, high: Operand) -> Option<Inst> {
        let (input, product) = (self.input, self.input.producer(low)?);
        let is_whole = match input.opcode(product) {
            Opcode::UMUL_WIDE | Opcode::SMUL_WIDE => {
                input.results(product).iter().map(|half| half.plain()).eq([low, high]) && self.uses(low) == 1
            }
            // A product that does not wrap is whole once its sign is extended.
            Opcode::MUL if input[product].flags.contains(Flags::NSW) && !input.sources(product)[1].is_const() => {
                self.made_with_constant(high, Opcode::ASHR) == Some((low, i32::BITS as i32 - 1)) && self.uses(low) == 2
            }
            _ => false,
        };
        (is_whole && self.uses(high) == 1 && self.is_local(low)).then_some(product)
    }
}
