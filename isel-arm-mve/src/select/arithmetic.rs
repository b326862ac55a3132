//! Integer addition, subtraction and multiplication, and the flexible second operand that they share with logic.

use lanec_arm_isa::{Condition, Op, Shift, is_modified_immediate};
use lanec_ir::{Inst, Opcode, Operand, OperandKind};

use super::Selector;
use super::values::{NO_SHIFT, imm, number};
use crate::machine::{CORE, addend};
use crate::subtarget::{Features, Goal};

/// A shift with more users than this is computed once, not folded into each.
const MOST_SHIFT_USERS: u32 = 3;

/// The low byte or halfword of a rotated register, extended.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub source: Operand,
    pub signed: bool,
    pub bits: i32,
    pub rotation: i32,
}

impl Selector<'_> {
    /// The two sources of a commutative instruction, a constant last.
    pub(super) fn commuted(&self, inst: Inst) -> [Operand; 2] {
        let [left, right] = self.input.args(inst);
        if left.is_const() { [right, left] } else { [left, right] }
    }

    /// The constant shift that makes `operand`, if it is worth folding into a user.
    pub(super) fn foldable_shift(&self, operand: Operand) -> Option<(Operand, Shift)> {
        let producer = self.input.producer(operand)?;
        let (source, count) = match (self.input.opcode(producer), self.input.sources(producer)) {
            (Opcode::SHL | Opcode::LSHR | Opcode::ASHR, &[source, count]) => (source, count),
            (Opcode::FSHL | Opcode::FSHR, &[high, low, count]) if high == low => (high, count),
            _ => return None,
        };
        let count = number(count).filter(|count| (1..32).contains(count))? as u8;
        let most_users = if self.subtarget.goal == Goal::Speed { MOST_SHIFT_USERS } else { 1 };
        if self.uses(operand) > most_users
            || self.has_home(operand)
            || self.feeds_phi(operand)
            || self.bit_field(operand).is_some()
        {
            return None;
        }
        Some((
            source,
            match self.input.opcode(producer) {
                Opcode::SHL => Shift::Lsl(count),
                Opcode::LSHR => Shift::Lsr(count),
                Opcode::ASHR => Shift::Asr(count),
                Opcode::FSHL => Shift::Ror(32 - count),
                _ => Shift::Ror(count),
            },
        ))
    }

    /// `operand` as a register and a shift.
    pub(super) fn shifted(&mut self, operand: Operand) -> [Operand; 2] {
        match self.foldable_shift(operand) {
            Some((source, shift)) => [self.register(source), imm(shift.operand())],
            None => [self.register(operand), NO_SHIFT],
        }
    }

    /// The sources of an operation on `left` and the shifted `right`.
    pub(super) fn with_shifted(&mut self, left: Operand, right: Operand) -> [Operand; 3] {
        let (left, [right, shift]) = (self.register(left), self.shifted(right));
        [left, right, shift]
    }

    /// Whether only `left` has a shift to fold, so that the sources would best change places.
    pub(super) fn prefers_swap(&self, left: Operand, right: Operand) -> bool {
        self.foldable_shift(left).is_some() && self.foldable_shift(right).is_none()
    }

    /// The sources of a commutative operation, with a shift folded from either side.
    pub(super) fn with_either_shifted(&mut self, left: Operand, right: Operand) -> [Operand; 3] {
        if self.prefers_swap(left, right) { self.with_shifted(right, left) } else { self.with_shifted(left, right) }
    }

    /// Defines `result` as the machine value `base` plus `amount`.
    pub(crate) fn add_constant(&mut self, result: Operand, base: Operand, amount: i32) {
        if let Some((op, amount)) = addend(amount) {
            self.define(result, op, &[base, amount]);
        } else {
            let amount = self.register(imm(amount));
            self.define(result, Op::ADD, &[base, amount, NO_SHIFT]);
        }
    }

    pub(super) fn add(&mut self, inst: Inst) {
        let (result, [left, right]) = (self.home(self.input.result(inst)), self.commuted(inst));
        if let Some(amount) = number(right) {
            if matches!(left.kind(), OperandKind::Slot | OperandKind::Symbol) {
                let address = self.register(left.with_offset(left.offset().wrapping_add(amount)));
                return self.alias(result, address);
            }
            if addend(amount).is_some() && self.single_compare(left).is_none() {
                let base = self.register(left);
                return self.add_constant(result, base, amount);
            }
        }
        if self.accumulate(result, left, right).or_else(|| self.accumulate(result, right, left)).is_none() {
            let sources = self.with_either_shifted(left, right);
            self.define(result, Op::ADD, &sources);
        }
    }

    /// The condition that `operand` is the zero extension of, if this is the only use of both.
    fn single_compare(&self, operand: Operand) -> Option<Operand> {
        self.solely_made_by(operand, Opcode::ZEXT)
            .map(|[condition]| condition)
            .filter(|&condition| self.is_sole_compare(condition))
    }

    /// Adds to `sum` a `term` that the same instruction can compute.
    fn accumulate(&mut self, result: Operand, sum: Operand, term: Operand) -> Option<()> {
        if self.uses(term) != 1 {
            return None;
        }
        if let Some([left, right]) = self.foldable_product(term) {
            let (op, [left, right]) = self
                .halfword_product(left, right, [Op::SMLABB, Op::SMLABT, Op::SMLATB, Op::SMLATT])
                .unwrap_or((Op::MLA, [left, right]));
            let sources = [left, right, sum].map(|source| self.register(source));
            self.define(result, op, &sources);
        } else if let Some(condition) = self.single_compare(term) {
            let sum = self.register(sum);
            let test = self.condition(condition);
            self.conditional(result, Op::CSINC, sum, sum, test.inverse());
        } else if !self.subtarget.has(Features::DSP) {
            return None;
        } else if let Some([left, right]) = self.solely_made_by(term, Opcode::SMULH) {
            let sources = [left, right, sum].map(|source| self.register(source));
            self.define(result, Op::SMMLA, &sources);
        } else {
            let Extension { source, signed, bits, rotation } = self.extension(term).filter(|_| self.is_local(term))?;
            let op = [[Op::UXTAB, Op::UXTAH], [Op::SXTAB, Op::SXTAH]][usize::from(signed)][usize::from(bits == 16)];
            let sources = [self.register(sum), self.register(source), imm(rotation)];
            self.define(result, op, &sources);
        }
        Some(())
    }

    /// The factors of `operand`, if it is a product that needs a multiplier.
    fn foldable_product(&self, operand: Operand) -> Option<[Operand; 2]> {
        self.solely_made_by(operand, Opcode::MUL).filter(|&[_, right]| number(right).and_then(shift_and_add).is_none())
    }

    /// What extends a byte or halfword to give `operand`.
    pub(super) fn extension(&self, operand: Operand) -> Option<Extension> {
        let field = self.bit_field(operand).filter(|field| matches!(field.width, 8 | 16) && field.start % 8 == 0)?;
        Some(Extension { source: field.source, signed: field.signed, bits: field.width, rotation: field.start })
    }

    /// The one of `ops` that multiplies the right halves of two registers, if that saves extending a factor.
    fn halfword_product(&self, left: Operand, right: Operand, ops: [Op; 4]) -> Option<(Op, [Operand; 2])> {
        let half = |factor: Operand| match (self.extension(factor), self.made_with_constant(factor, Opcode::ASHR)) {
            (Some(Extension { source, signed: true, bits: 16, rotation: 0 }), _) => Some((source, 0)),
            (_, Some((source, 16))) => Some((source, 1)),
            _ if self.made_by(factor, Opcode::SEXT).is_some_and(|[narrow]| narrow.ty().bits() <= 16) => {
                Some((factor, 0))
            }
            _ => number(factor).filter(|&constant| i16::try_from(constant).is_ok()).map(|_| (factor, 0)),
        };
        let (first, second) = (half(left)?, half(right)?);
        let saves = [first.0, second.0] != [left, right];
        (saves && self.subtarget.has(Features::DSP)).then(|| (ops[first.1 * 2 + second.1], [first.0, second.0]))
    }

    pub(super) fn subtract(&mut self, inst: Inst) {
        let (result, [left, right]) = (self.home(self.input.result(inst)), self.input.args(inst));
        let reversible = number(left).filter(|&minuend| is_modified_immediate(minuend as u32));
        if let Some(amount) = number(right) {
            let base = self.register(left);
            self.add_constant(result, base, amount.wrapping_neg());
        } else if let Some(minuend) = reversible {
            let sources = [self.register(right), imm(minuend)];
            self.define(result, Op::RSB_IMM, &sources);
        } else if let Some([first, second]) = self.foldable_product(right) {
            let sources = [first, second, left].map(|source| self.register(source));
            self.define(result, Op::MLS, &sources);
        } else if self.prefers_swap(left, right) {
            let sources = self.with_shifted(right, left);
            self.define(result, Op::RSB, &sources);
        } else {
            let sources = self.with_shifted(left, right);
            self.define(result, Op::SUB, &sources);
        }
    }

    pub(super) fn multiply(&mut self, inst: Inst) {
        let (result, [left, right]) = (self.home(self.input.result(inst)), self.commuted(inst));
        let factor = number(right).unwrap_or(0);
        let zeros = factor.trailing_zeros() as i32;
        if let Some((op, shift)) = shift_and_add(factor) {
            let source = self.register(left);
            self.define(result, op, &[source, source, imm(shift.operand())]);
        } else if let Some((op, shift)) =
            shift_and_add(factor >> (zeros % 32)).filter(|_| !self.is_hot() && self.subtarget.goal == Goal::Speed)
        {
            let source = self.register(left);
            let odd = self.temporary(op, &[source, source, imm(shift.operand())]);
            self.define(result, Op::LSL_IMM, &[odd, imm(zeros)]);
        } else {
            let (op, factors) = self
                .halfword_product(left, right, [Op::SMULBB, Op::SMULBT, Op::SMULTB, Op::SMULTT])
                .unwrap_or((Op::MUL, [left, right]));
            let sources = factors.map(|factor| self.register(factor));
            self.define(result, op, &sources);
        }
    }

    /// Whether the block at hand runs often enough that its constants will be made ahead of a loop.
    pub(super) fn is_hot(&self) -> bool {
        self.input[self.block].frequency > 1.0
    }

    pub(super) fn multiply_wide(&mut self, inst: Inst) {
        let sources = self.input.args::<2>(inst).map(|source| self.register(source));
        let signed = matches!(self.input.opcode(inst), Opcode::SMULH | Opcode::SMUL_WIDE);
        let (low, high) = match *self.input.results(inst) {
            [low, high] => (Some(low).filter(|&low| self.is_wanted(low)), high),
            ref results => (None, results[0]),
        };
        let high = self.is_wanted(high).then(|| self.home(high));
        match (low.map(|low| self.home(low)), high) {
            (Some(low), None) => self.define(low, Op::MUL, &sources),
            (None, Some(high)) if signed && self.subtarget.has(Features::DSP) => self.define(high, Op::SMMUL, &sources),
            (low, high) => {
                let results = [low, high].map(|half| half.unwrap_or_else(|| self.output.new_value(CORE)));
                self.emit(crate::machine::opcode(if signed { Op::SMULL } else { Op::UMULL }), &results, &sources);
            }
        }
    }

    /// The operations that have one way to be selected.
    pub(super) fn simple_integer(&mut self, inst: Inst) {
        let result = self.home(self.input.result(inst));
        let mut sources: super::values::Words =
            self.input.sources(inst).iter().map(|&source| self.register(source)).collect();
        let op = match self.input.opcode(inst) {
            Opcode::UDIV => Op::UDIV,
            Opcode::SDIV => Op::SDIV,
            Opcode::SADD_SAT => Op::QADD,
            Opcode::SSUB_SAT => Op::QSUB,
            Opcode::BSWAP => Op::REV,
            Opcode::BITREVERSE => Op::RBIT,
            Opcode::CTLZ => Op::CLZ,
            Opcode::CTTZ => {
                sources[0] = self.temporary(Op::RBIT, &sources);
                Op::CLZ
            }
            _ => {
                let flags = self.set_flags(None, Op::CMP_IMM, &[sources[0], imm(0)]);
                sources.extend([sources[0], imm(Condition::Pl as i32), flags]);
                Op::CSNEG
            }
        };
        self.define(result, op, &sources);
    }
}

/// The operation on a number and a shifted copy of it that multiplies it by `factor`.
fn shift_and_add(factor: i32) -> Option<(Op, Shift)> {
    let candidates =
        [(Op::ADD, factor.wrapping_sub(1)), (Op::RSB, factor.wrapping_add(1)), (Op::SUB, 1i32.wrapping_sub(factor))];
    let (op, power) = candidates.into_iter().find(|&(_, power)| power > 1 && power.count_ones() == 1)?;
    Some((op, Shift::Lsl(power.trailing_zeros() as u8)))
}
