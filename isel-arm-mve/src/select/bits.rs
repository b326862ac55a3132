//! Logic, shifts, bit fields and extensions.

use lanec_arm_isa::{Op, Shift, is_modified_immediate};
use lanec_ir::{Flags, Inst, Opcode, Operand, ParamFlags, Type};

use super::Selector;
use super::values::{NO_SHIFT, imm, number};
use crate::machine::{CORE, EVEN, ODD, ZR, opcode};

/// Neighbouring bits of a register, moved to the bottom and extended.
#[derive(Clone, Copy)]
pub(super) struct BitField {
    pub source: Operand,
    pub start: i32,
    pub width: i32,
    pub signed: bool,
}

/// The start and width of the ones in `mask`, if they are all neighbours.
pub(super) fn run_of_ones(mask: i32) -> Option<(i32, i32)> {
    let (start, width) = (mask.trailing_zeros(), mask.count_ones());
    (mask != 0 && start + width + mask.leading_zeros() == 32).then_some((start as i32, width as i32))
}

impl Selector<'_> {
    /// The bit field that `operand` is, if one instruction extracts it from what two operations or a mask are given.
    pub(super) fn bit_field(&self, operand: Operand) -> Option<BitField> {
        let producer = self.input.producer(operand).filter(|_| operand.ty() == Type::I32)?;
        let &[source, constant] = self.input.sources(producer) else { return None };
        let constant = number(constant)?;
        let field = |source, start, width, signed| {
            (start >= 0 && width > 0 && width < 32 && start + width <= 32).then_some(BitField {
                source,
                start,
                width,
                signed,
            })
        };
        match self.input.opcode(producer) {
            Opcode::AND => {
                let (0, width) = run_of_ones(constant)? else { return None };
                let shifted = self
                    .made_with_constant(source, Opcode::LSHR)
                    .or_else(|| self.made_with_constant(source, Opcode::ASHR));
                shifted
                    .and_then(|(source, start)| field(source, start, width, false))
                    .or_else(|| field(source, 0, width, false))
            }
            shift @ (Opcode::LSHR | Opcode::ASHR) if (1..32).contains(&constant) => {
                if let Some((source, left @ 1..32)) = self.made_with_constant(source, Opcode::SHL) {
                    let below =
                        self.made_with_constant(source, Opcode::LSHR).filter(|&(_, right)| right > 0 && right <= left);
                    let (source, right) = below.filter(|_| constant >= left).unwrap_or((source, 0));
                    return field(source, constant - left + right, 32 - constant, shift == Opcode::ASHR);
                }
                let (source, mask) = self.made_with_constant(source, Opcode::AND).filter(|&(_, mask)| mask > 0)?;
                let (0, width) = run_of_ones(mask >> constant)? else { return None };
                field(source, constant, width, false)
            }
            _ => None,
        }
    }

    fn extract(&mut self, result: Operand, field: BitField) {
        let source = self.word(field.source, 0);
        match (field.start, field.width, field.signed) {
            (0, 8, false) => self.define(result, Op::UXTB, &[source, NO_SHIFT]),
            (0, 8, true) => self.define(result, Op::SXTB, &[source, NO_SHIFT]),
            (0, 16, false) => self.define(result, Op::UXTH, &[source, NO_SHIFT]),
            (0, 16, true) => self.define(result, Op::SXTH, &[source, NO_SHIFT]),
            (0, width @ ..8, false) => self.define(result, Op::AND_IMM, &[source, imm((1 << width) - 1)]),
            (start, width, signed) => {
                self.define(result, if signed { Op::SBFX } else { Op::UBFX }, &[source, imm(start), imm(width)])
            }
        }
    }

    pub(super) fn logic(&mut self, inst: Inst) {
        let (generic, [left, right]) = (self.input.result(inst), self.commuted(inst));
        let (result, operation) = (self.home(generic), self.input.opcode(inst));
        if generic.ty() == Type::I1 && self.logic_on_conditions(result, operation, left, right).is_some() {
            return;
        }
        if let Some(field) = self.bit_field(generic) {
            return self.extract(result, field);
        }
        // Where no bits overlap, `add` does the same and has more narrow forms.
        let may_add = operation == Opcode::OR && self.input[inst].flags.contains(Flags::DISJOINT);
        if may_add && matches!(number(right), Some(1..=0xff)) {
            return self.add(inst);
        }
        if number(right).and_then(|mask| self.logic_with_constant(result, operation, left, mask)).is_some() {
            return;
        }
        if operation == Opcode::OR
            && self.insert(result, left, right).or_else(|| self.insert(result, right, left)).is_some()
        {
            return;
        }
        let inverted = |operand| {
            self.made_with_constant(operand, Opcode::XOR).filter(|&(_, mask)| mask == -1).map(|(source, _)| source)
        };
        let with_inverse = inverted(right).map(|right| (left, right)).or_else(|| Some((right, inverted(left)?)));
        let (op, sources) = match (operation, with_inverse) {
            (Opcode::AND, Some((left, right))) => (Op::BIC, self.with_shifted(left, right)),
            (Opcode::OR, Some((left, right))) => (Op::ORN, self.with_shifted(left, right)),
            (Opcode::AND, None) => (Op::AND, self.with_either_shifted(left, right)),
            (Opcode::OR, None) if may_add => (Op::ADD, self.with_either_shifted(left, right)),
            (Opcode::OR, None) => (Op::ORR, self.with_either_shifted(left, right)),
            _ => (Op::EOR, self.with_either_shifted(left, right)),
        };
        self.define(result, op, &sources);
    }

    /// Combines a truth value with a compare that is never put in a register.
    fn logic_on_conditions(&mut self, result: Operand, operation: Opcode, left: Operand, right: Operand) -> Option<()> {
        let (other, compare) =
            [(left, right), (right, left)].into_iter().find(|&(_, compare)| self.is_sole_compare(compare))?;
        if operation == Opcode::XOR {
            let test = (other == Operand::TRUE).then(|| self.condition(compare))?;
            self.conditional(result, Op::CSINC, ZR, ZR, test);
            return Some(());
        }
        let (other, test) = (self.register(other), self.condition(compare));
        match operation {
            Opcode::AND => self.conditional(result, Op::CSEL, other, ZR, test),
            _ => self.conditional(result, Op::CSINC, other, ZR, test.inverse()),
        }
        Some(())
    }

    fn logic_with_constant(&mut self, result: Operand, operation: Opcode, source: Operand, mask: i32) -> Option<()> {
        let (fits, inverse_fits) = (is_modified_immediate(mask as u32), is_modified_immediate(!mask as u32));
        let (op, mask) = match operation {
            Opcode::XOR if mask == -1 => {
                let sources = self.shifted(source);
                self.define(result, Op::MVN, &sources);
                return Some(());
            }
            Opcode::AND if fits => (Op::AND_IMM, mask),
            Opcode::AND if inverse_fits => (Op::BIC_IMM, !mask),
            Opcode::AND => {
                let (start, width) = run_of_ones(!mask)?;
                let source = self.register(source);
                self.update(result, Op::BFC, &[source, imm(start), imm(width)]);
                return Some(());
            }
            Opcode::OR if fits => (Op::ORR_IMM, mask),
            Opcode::OR if inverse_fits => (Op::ORN_IMM, !mask),
            Opcode::XOR if fits => (Op::EOR_IMM, mask),
            _ => return None,
        };
        let source = self.register(source);
        self.define(result, op, &[source, imm(mask)]);
        Some(())
    }

    /// `(base & !mask) | (field << start & mask)` is one `bfi`.
    fn insert(&mut self, result: Operand, cleared: Operand, placed: Operand) -> Option<()> {
        let [base, keep] = self.solely_made_by(cleared, Opcode::AND)?;
        let keep = number(keep)?;
        let (start, width) = run_of_ones(!keep).filter(|&(_, width)| width < 32)?;
        let unshifted = |operand| match self.made_with_constant(operand, Opcode::SHL) {
            _ if start == 0 => Some(operand),
            Some((field, count)) if count == start => Some(field),
            _ => None,
        };
        let unmasked = |operand, wanted: i32| {
            self.made_with_constant(operand, Opcode::AND).filter(|&(_, mask)| mask == wanted).map(|(field, _)| field)
        };
        let field = (unmasked(placed, !keep).and_then(unshifted))
            .or_else(|| unmasked(unshifted(placed)?, (!keep as u32 >> start) as i32))
            .or_else(|| unshifted(placed).filter(|_| start + width == 32))
            .or_else(|| {
                unshifted(placed).filter(|&field| {
                    self.made_by(field, Opcode::ZEXT).is_some_and(|[narrow]| narrow.ty().bits() <= width as u32)
                })
            })?;
        let sources = [self.register(base), self.register(field), imm(start), imm(width)];
        self.update(result, Op::BFI, &sources);
        Some(())
    }

    pub(super) fn shift(&mut self, inst: Inst) {
        let (generic, [source, count]) = (self.input.result(inst), self.input.args(inst));
        if generic.ty() == Type::I64 {
            return self.long_shift(inst);
        }
        let result = self.home(generic);
        if let Some(field) = self.bit_field(generic) {
            return self.extract(result, field);
        }
        let (by_constant, by_register) = match self.input.opcode(inst) {
            Opcode::SHL => (Op::LSL_IMM, Op::LSL),
            Opcode::LSHR => (Op::LSR_IMM, Op::LSR),
            _ => (Op::ASR_IMM, Op::ASR),
        };
        if let (Op::ASR_IMM, Some(16), Some([swapped])) =
            (by_constant, number(count), self.solely_made_by(source, Opcode::BSWAP))
        {
            let swapped = self.register(swapped);
            return self.define(result, Op::REVSH, &[swapped]);
        }
        let source = self.register(source);
        match number(count) {
            Some(count @ 1..32) => self.define(result, by_constant, &[source, imm(count)]),
            // Any other constant count is 0 or gives poison.
            Some(_) => self.alias(result, source),
            None => {
                let count = self.shift_count(count, 0xff);
                self.define(result, by_register, &[source, count]);
            }
        }
    }

    /// The register for a count of which the instruction reads only the bits of `read`.
    fn shift_count(&mut self, count: Operand, read: i32) -> Operand {
        let unmasked = self.made_with_constant(count, Opcode::AND).filter(|&(_, mask)| mask & read == read);
        self.word(unmasked.map_or(count, |(count, _)| count), 0)
    }

    /// A funnel shift of one value with itself, or by a constant.
    pub(super) fn rotate(&mut self, inst: Inst) {
        let (result, [high, low, count]) = (self.home(self.input.result(inst)), self.input.args(inst));
        let is_left = self.input.opcode(inst) == Opcode::FSHL;
        let Some(count) = number(count) else {
            let (source, count) = (self.register(high), self.shift_count(count, 31));
            let count = if is_left { self.temporary(Op::RSB_IMM, &[count, imm(0)]) } else { count };
            return self.define(result, Op::ROR, &[source, count]);
        };
        match if is_left { 32 - (count & 31) } else { count & 31 } {
            right @ 1..32 if high == low => {
                let source = self.register(high);
                self.define(result, Op::ROR_IMM, &[source, imm(right)]);
            }
            right @ 1..32 => {
                let [high, low] = [high, low].map(|half| self.register(half));
                self.funnel(result, high, low, right);
            }
            right => {
                let source = self.register(if right == 0 { low } else { high });
                self.alias(result, source);
            }
        }
    }

    /// The low word of `high:low` shifted right by 1 to 31.
    fn funnel(&mut self, result: Operand, high: Operand, low: Operand, count: i32) {
        let bottom = self.temporary(Op::LSR_IMM, &[low, imm(count)]);
        self.define(result, Op::ORR, &[bottom, high, imm(Shift::Lsl(32 - count as u8).operand())]);
    }

    /// A shift of an `i64` by 1 to 31 or by a register.
    fn long_shift(&mut self, inst: Inst) {
        let (result, [source, count], operation) =
            (self.input.result(inst), self.input.args(inst), self.input.opcode(inst));
        let constant = number(count).filter(|count| (1..32).contains(count));
        if let (Some(count), Some(only)) = (constant, (0..2).find(|&half| !self.is_word_wanted(result, 1 - half))) {
            let home = self.word_home(result, only);
            let own = self.word(source, only);
            return match (operation, only) {
                (Opcode::SHL, 0) => self.define(home, Op::LSL_IMM, &[own, imm(count)]),
                (Opcode::LSHR, 1) => self.define(home, Op::LSR_IMM, &[own, imm(count)]),
                (Opcode::ASHR, 1) => self.define(home, Op::ASR_IMM, &[own, imm(count)]),
                (_, _) => {
                    let other = self.word(source, 1 - only);
                    if only == 1 {
                        self.funnel(home, own, other, 32 - count)
                    } else {
                        self.funnel(home, other, own, count)
                    }
                }
            };
        }
        let (op, count) = match (operation, constant) {
            (Opcode::SHL, Some(count)) => (Op::LSLL_IMM, imm(count)),
            (Opcode::LSHR, Some(count)) => (Op::LSRL_IMM, imm(count)),
            (_, Some(count)) => (Op::ASRL_IMM, imm(count)),
            (Opcode::SHL, None) => (Op::LSLL, self.word(count, 0)),
            (Opcode::ASHR, None) => (Op::ASRL, self.word(count, 0)),
            (_, None) => {
                let count = self.word(count, 0);
                (Op::LSLL, self.temporary(Op::RSB_IMM, &[count, imm(0)]))
            }
        };
        let [low, high] = [0, 1].map(|half| self.word(source, half));
        let halves = self.update_pair(op, low, high, &[count]);
        self.bind_words(result, &halves);
    }

    /// Emits `op`, which updates an even and an odd register and then reads `rest`, and gives the new halves.
    pub(crate) fn update_pair(&mut self, op: Op, low: Operand, high: Operand, rest: &[Operand]) -> [Operand; 2] {
        let results = [EVEN, ODD].map(|class| self.output.new_value(class));
        let late = |&source: &Operand| {
            if source.is_value() { source.constrained(lanec_ir::Constraints::LATE) } else { source }
        };
        let sources: super::values::Words =
            [low.with_ty(EVEN), high.with_ty(ODD)].into_iter().chain(rest.iter().map(late)).collect();
        self.emit(opcode(op), &[results[0].tied(0), results[1].tied(1)], &sources);
        results
    }

    /// `trunc`, `zext` and `sext`.
    pub(super) fn resize(&mut self, inst: Inst) {
        let (result, [source]) = (self.input.result(inst), self.input.args(inst));
        let signed = self.input.opcode(inst) == Opcode::SEXT;
        if result.ty() == Type::I1 {
            let (home, source) = (self.home(result), self.word(source, 0));
            self.define(home, Op::AND_IMM, &[source, imm(1)]);
        } else if self.input.opcode(inst) == Opcode::TRUNC {
            self.bind_to(result, source);
        } else if source.ty() == Type::I1 && signed && self.is_sole_compare(source) {
            let (home, test) = (self.home(result), self.condition(source));
            self.conditional(home, Op::CSINV, ZR, ZR, test.inverse());
        } else {
            let words = self.extended_words(source, signed, super::values::word_count(result.ty()));
            self.bind_words(result, &words);
        }
    }

    /// The integer `source`, extended to `count` words.
    pub(super) fn extended_words(&mut self, source: Operand, signed: bool, count: usize) -> super::values::Words {
        let mut words = super::values::Words::new();
        if source.ty().bits() < 32 {
            words.push(self.extended(source, signed));
        } else {
            words = self.words(source);
        }
        let (last, width) = (words.len() - 1, source.ty().bits() as i32 % 32);
        if last > 0 && width > 0 {
            words[last] = self.temporary(if signed { Op::SBFX } else { Op::UBFX }, &[words[last], imm(0), imm(width)]);
        }
        if words.len() < count {
            let fill =
                if signed { self.temporary(Op::ASR_IMM, &[words[last], imm(31)]) } else { self.register(imm(0)) };
            words.resize(count, fill);
        }
        words
    }

    /// The integer `narrow`, of under 32 bits, extended to a word.
    pub(super) fn extended(&mut self, narrow: Operand, signed: bool) -> Operand {
        if let (Some(zero_extended), Some(sign_extended)) = (narrow.as_const(), narrow.as_signed()) {
            return self.register(imm(if signed { sign_extended as i32 } else { zero_extended as i32 }));
        }
        let width = narrow.ty().bits();
        if self.is_extended(narrow, signed) {
            return self.register(narrow);
        }
        let result = self.output.new_value(CORE);
        if width == 1 {
            let truth = self.register(narrow);
            self.define(result, Op::RSB_IMM, &[truth, imm(0)]);
        } else {
            self.extract(result, BitField { source: narrow, start: 0, width: width as i32, signed });
        }
        result
    }

    /// Whether the register of `narrow` holds its extension already. A load is told which one to make.
    fn is_extended(&mut self, narrow: Operand, signed: bool) -> bool {
        let (input, width) = (self.input, narrow.ty().bits());
        let Some(producer) = input.producer(narrow).filter(|_| width > 1) else { return !signed || narrow.is_undef() };
        let promised = if signed { ParamFlags::SEXT } else { ParamFlags::ZEXT };
        let index = input.results(producer).iter().position(|result| result.plain() == narrow).unwrap_or(0);
        match input.opcode(producer) {
            Opcode::LOAD
                if signed
                    && self.uses(narrow) == 1
                    && input[input[producer].access()].ordering == lanec_ir::Ordering::NotAtomic =>
            {
                self.usage_mut(narrow).wants_sign = true;
                true
            }
            Opcode::LOAD => !signed,
            Opcode::PARAMS => self.signature().params.get(index).is_some_and(|param| param.flags.contains(promised)),
            Opcode::CALL => input[input[producer].call()].signature.results[index].flags.contains(promised),
            Opcode::TRUNC if input.args::<1>(producer)[0].ty() == Type::I32 => {
                let bits = self.known_bits(input.args::<1>(producer)[0]);
                width >= if signed { bits.signed_bits() } else { bits.unsigned_bits() }
            }
            _ => false,
        }
    }
}
