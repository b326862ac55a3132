//! Integer operations of up to 32 bits that are more than one instruction, or have a cheaper one at times.

use super::{Selector, table, values::Dwords};
use crate::code::{ZERO, dword, is_vector, word};
use lanec_amdgpu_isa::{Modifiers, Op};
use lanec_ir::{Flags, Inst, Opcode, Operand, Type};

/// The `v_perm_b32` selector that reverses the bytes of source 1.
const REVERSE_BYTES: u32 = 0x0001_0203;
/// The widest factors of the multiplies that run at full rate.
const FAST_FACTOR_BITS: u32 = 24;

impl Selector<'_> {
    pub(super) fn integer(&mut self, inst: Inst) -> Option<()> {
        let input = self.input;
        let (opcode, flags) = (input.opcode(inst), input[inst].flags);
        let result = match (opcode, input.sources(inst)) {
            (_, [first, ..]) if first.ty().is_vector() => return None,
            (Opcode::PTR_ADD, &[base, offset]) => {
                let [base, offset] = [self.get(base), self.get(offset)];
                self.code.add(base, offset)
            }
            (Opcode::XOR, &[left, right]) => {
                let [left, right] = [self.get(left), self.get(right)];
                self.code.xor(left, right)
            }
            (Opcode::MUL, &[left, right]) if left.ty() == Type::I32 => self.multiply(left, right),
            (Opcode::UMULH, &[left, right]) if self.are_fast_factors([left, right], false) => {
                let sources = [self.get(left), self.get(right)];
                self.code.either(Op::SMulHiU32, Op::VMulHiU32U24, &sources)
            }
            (Opcode::FSHR, &[high, low, count]) if count.is_const() => {
                let sources = [self.get(high), self.get(low), word(count.as_const()? as u32 % 32)];
                self.funnel_right(sources)
            }
            (Opcode::FSHL, &[high, low, count]) => self.funnel_left(high, low, count),
            (Opcode::ABS, &[source]) => match self.get(source) {
                source if is_vector(source) => {
                    let negative = self.code.sub(ZERO, source);
                    self.code.run(Op::VMaxI32, &[source, negative])
                }
                source => self.code.run(Op::SAbsI32, &[source]),
            },
            (Opcode::CTPOP, &[source]) => match self.get(source) {
                source if is_vector(source) => self.code.run(Op::VBcntU32B32, &[source, ZERO]),
                source => self.code.run(Op::SBcnt1I32B32, &[source]),
            },
            (Opcode::CTLZ, &[source]) => self.count_zeros(Op::SClzI32U32, Op::VClzI32U32, source, flags),
            (Opcode::CTTZ, &[source]) => self.count_zeros(Op::SCtzI32B32, Op::VCtzI32B32, source, flags),
            (Opcode::BSWAP, &[source]) => {
                let source = self.get(source);
                self.code.run(Op::VPermB32, &[ZERO, source, word(REVERSE_BYTES)])
            }
            (Opcode::SDOT4, &[left, right, sum]) => {
                let [left, right, sum] = [left, right, sum].map(|source| self.get(source));
                let signed = |factor: Operand| factor.with_mods(Modifiers::NEG.into());
                match self.code.has(Op::VDot4I32I8) {
                    true => self.code.run(Op::VDot4I32I8, &[left, right, sum]),
                    false => self.code.run(Op::VDot4I32Iu8, &[signed(left), signed(right), sum]),
                }
            }
            (Opcode::UMUL_WIDE | Opcode::SMUL_WIDE, &[left, right]) => {
                let factors = [self.get(left), self.get(right)];
                let halves = self.wide_product(factors, opcode == Opcode::SMUL_WIDE);
                return self.define_two(inst, halves);
            }
            (Opcode::UADD_OVERFLOW, _) => return self.with_carry(inst, Op::VAddCoU32),
            (Opcode::USUB_OVERFLOW, _) => return self.with_carry(inst, Op::VSubCoU32),
            (Opcode::ADD_CARRY, _) => return self.with_carry(inst, Op::VAddCoCiU32),
            (Opcode::SUB_BORROW, _) => return self.with_carry(inst, Op::VSubCoCiU32),
            _ => return None,
        };
        self.define(inst, result)
    }

    pub(super) fn define_two(&mut self, inst: Inst, results: [Operand; 2]) -> Option<()> {
        for (&result, whole) in self.input.results(inst).iter().zip(results) {
            self.bind_whole(result, whole);
        }
        Some(())
    }

    fn with_carry(&mut self, inst: Inst, op: Op) -> Option<()> {
        let sources: Dwords = self.input.sources(inst).iter().map(|&source| self.source(source)).collect();
        let results = self.code.run_with_flag(op, &sources);
        self.define_two(inst, results)
    }

    pub(super) fn are_fast_factors(&self, factors: [Operand; 2], signed: bool) -> bool {
        let bits = factors.map(|factor| self.bits.of(factor));
        bits.iter().all(|bits| if signed { bits.signed_bits() } else { bits.unsigned_bits() } <= FAST_FACTOR_BITS)
    }

    /// The low dword of a product.
    pub(super) fn multiply(&mut self, left: Operand, right: Operand) -> Operand {
        let sources = [self.get(left), self.get(right)];
        if self.are_fast_factors([left, right], false) {
            self.code.either(Op::SMulI32, Op::VMulU32U24, &sources)
        } else if self.are_fast_factors([left, right], true) {
            self.code.either(Op::SMulI32, Op::VMulI32I24, &sources)
        } else {
            self.code.mul(sources[0], sources[1])
        }
    }

    /// Both halves of the product of two dwords.
    pub(super) fn wide_product(&mut self, factors: [Operand; 2], signed: bool) -> [Operand; 2] {
        if factors.into_iter().any(is_vector) {
            return self.multiply_add(factors, signed, Operand::int(Type::I64, 0));
        }
        let high = if signed { Op::SMulHiI32 } else { Op::SMulHiU32 };
        [self.code.run(Op::SMulI32, &factors), self.code.run(high, &factors)]
    }

    /// The product of two dwords plus a 64-bit number, in vector registers.
    pub(super) fn multiply_add(&mut self, [left, right]: [Operand; 2], signed: bool, addend: Operand) -> [Operand; 2] {
        let sum = self.code.run(if signed { Op::VMadI64I32 } else { Op::VMadU64U32 }, &[left, right, addend]);
        [dword(sum, 0), dword(sum, 1)]
    }

    /// The hardware only shifts pairs to the right.
    fn funnel_left(&mut self, high: Operand, low: Operand, count: Operand) -> Operand {
        let [high, low, count] = [high, low, count].map(|source| self.get(source));
        let sources = match count.as_const().map(|count| count as u32 % 32) {
            Some(0) => return high,
            Some(count) => [high, low, word(32 - count)],
            None if high == low => [high, low, self.code.sub(ZERO, count)],
            // A first shift by one lets the second be by `31 - count`, which is never 32.
            None => {
                let shifted = self.code.run(Op::VAlignbitB32, &[high, low, word(1)]);
                [self.code.lshr(high, 1), shifted, self.code.xor(count, word(u32::MAX))]
            }
        };
        self.funnel_right(sources)
    }

    /// Three scalar instructions keep all that follows from a uniform rotation out of the vector unit.
    fn funnel_right(&mut self, sources @ [high, low, count]: [Operand; 3]) -> Operand {
        match count.as_const().filter(|_| !is_vector(high) && !is_vector(low)) {
            Some(0) => low,
            Some(count) => {
                let parts = [self.code.shl(high, 32 - count as u32), self.code.lshr(low, count as u32)];
                self.code.or(parts[0], parts[1])
            }
            None => self.code.run(Op::VAlignbitB32, &sources),
        }
    }

    /// The instructions give -1 for zero.
    fn count_zeros(&mut self, scalar: Op, vector: Op, source: Operand, flags: Flags) -> Operand {
        let is_nonzero = flags.contains(Flags::NONZERO) || self.bits.of(source).min() > 0;
        let source = self.get(source);
        let count = self.code.either(scalar, vector, &[source]);
        if is_nonzero { count } else { self.code.either(Op::SMinU32, Op::VMinU32, &[count, word(32)]) }
    }

    /// An integer of up to 32 bits, extended to a dword.
    pub(super) fn extended(&mut self, source: Operand, signed: bool) -> Operand {
        if source.ty() == Type::I1 {
            return self.choose_dwords(source, &[word(if signed { u32::MAX } else { 1 })], &[ZERO])[0];
        }
        if let Some(number) = if signed { source.as_signed() } else { source.as_const().map(|bits| bits as i64) } {
            return word(number as u32);
        }
        let (narrow, width) = (self.get(source), source.ty().bits());
        let loaded = self.made_by(source, Opcode::LOAD).map(|(_, [address])| address.ty().space());
        let is_load = |&inst: &Inst| {
            let op = Op::of(self.code.func.opcode(inst));
            is_vector(narrow) || matches!(op, Some(Op::SLoadU8 | Op::SLoadU16 | Op::SLoadI8 | Op::SLoadI16))
        };
        let load = self.code.func.producer(narrow).filter(|_| width < 32).filter(is_load);
        match (loaded, load) {
            // A narrow load brings zeros with it, or the sign if nothing else needs those.
            (Some(_), _) if !signed => narrow,
            (Some(space), Some(load)) if self.uses.of(source) == 1 => {
                let ops =
                    if is_vector(narrow) { table::accessors(space).signed_loads } else { [Op::SLoadI8, Op::SLoadI16] };
                self.code.func[load].opcode = ops[width as usize / 16].opcode();
                narrow
            }
            _ => match self.made_by(source, Opcode::TRUNC).map(|(_, [wide])| self.bits.of(wide)) {
                Some(bits) if if signed { bits.signed_bits() } else { bits.unsigned_bits() } <= width => narrow,
                _ => self.code.field(narrow, 0, width, signed),
            },
        }
    }

    /// Selects `trunc`, `zext` or `sext`.
    pub(super) fn resize(&mut self, inst: Inst) -> Option<()> {
        let ([source], result) = (self.input.args(inst), self.input.result(inst));
        let (opcode, from, to) = (self.input.opcode(inst), source.ty(), result.ty());
        if from.is_vector() {
            return None;
        }
        let mut dwords: Dwords = (0..from.words().min(to.words())).map(|index| self.dword(source, index)).collect();
        if to == Type::I1 {
            // Above a narrow value, a register may hold anything.
            let is_bit = from.bits() >= 32 && self.bits.of(source).max() <= 1;
            let bit = if is_bit { dwords[0] } else { self.code.and(dwords[0], word(1)) };
            dwords[0] = self.dwords_equal([bit, ZERO], false);
        } else if opcode != Opcode::TRUNC {
            let signed = opcode == Opcode::SEXT && (from == Type::I1 || !self.bits.of(source).is_non_negative());
            let top = dwords.last_mut()?;
            *top = match from.bits() {
                ..32 => self.extended(source, signed),
                bits => self.code.field(*top, 0, (bits - 1) % 32 + 1, signed),
            };
            if to.words() > from.words() {
                let fill = if signed { self.code.ashr(dwords[dwords.len() - 1], 31) } else { ZERO };
                dwords.resize(to.words() as usize, fill);
            }
        }
        self.bind(result, &dwords);
        Some(())
    }
}
