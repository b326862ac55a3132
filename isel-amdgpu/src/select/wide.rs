//! 64-bit integers and pointers, as pairs of dwords. Known bits decide how much of the high one is worked out.

use super::Selector;
use crate::code::{Code, ZERO, dword, is_vector, word};
use lanec_amdgpu_isa::Op;
use lanec_ir::{Inst, Opcode, Operand};

type Pair = [Operand; 2];

impl Selector<'_> {
    pub(super) fn wide(&mut self, inst: Inst) -> Option<()> {
        let (opcode, result) = (self.input.opcode(inst), self.input.results(inst).first()?.plain());
        let &[left, right] = self.input.sources(inst) else { return None };
        let is_narrow = self.bits.of(result).unsigned_bits() <= 32;
        let mut halves = match opcode {
            Opcode::ADD | Opcode::PTR_ADD if is_narrow => self.low_half(left, right, Code::add),
            Opcode::SUB if is_narrow => self.low_half(left, right, Code::sub),
            Opcode::MUL if is_narrow => [self.multiply(left, right), ZERO],
            Opcode::ADD | Opcode::PTR_ADD => self.sum(left, right),
            Opcode::SUB => {
                let sources = [self.halves(left), self.halves(right)];
                self.with_carries(sources, [Op::SSubU32, Op::SSubbU32, Op::SSubNcU64], [Op::VSubCoU32, Op::VSubCoCiU32])
            }
            Opcode::MUL => self.product(left, right),
            Opcode::UMULH => self.high_product(left, right),
            Opcode::AND => self.by_halves(left, right, Code::and),
            Opcode::OR => self.by_halves(left, right, Code::or),
            Opcode::XOR => self.by_halves(left, right, Code::xor),
            Opcode::SHL | Opcode::LSHR | Opcode::ASHR => self.shift(opcode, left, right, is_narrow),
            _ => return None,
        };
        if is_narrow {
            halves[1] = ZERO;
        }
        self.bind(result, &halves);
        Some(())
    }
}

impl<'a> Selector<'a> {
    fn low_half(&mut self, left: Operand, right: Operand, op: fn(&mut Code<'a>, Operand, Operand) -> Operand) -> Pair {
        let [left, right] = [self.get(left), self.get(right)];
        [op(&mut self.code, left, right), ZERO]
    }

    fn by_halves(&mut self, left: Operand, right: Operand, op: fn(&mut Code<'a>, Operand, Operand) -> Operand) -> Pair {
        let [left, right] = [self.halves(left), self.halves(right)];
        [0, 1].map(|half| op(&mut self.code, left[half], right[half]))
    }

    /// Whether all of `operands` are dwords extended with zeros (false) or all with signs (true).
    fn common_extension(&self, operands: &[Operand]) -> Option<bool> {
        let bits = || operands.iter().map(|&operand| self.bits.of(operand));
        if bits().all(|bits| bits.unsigned_bits() <= 32) {
            Some(false)
        } else {
            bits().all(|bits| bits.signed_bits() <= 32).then_some(true)
        }
    }

    /// The two factors of `number`, if it is a product or a shift by a constant.
    fn factors(&self, number: Operand) -> Option<Pair> {
        let scaled = self.made_by(number, Opcode::SHL).and_then(|(_, [index, count])| {
            Some([index, Operand::constant(index.ty(), 1 << count.as_const().filter(|&count| count < 31)?)])
        });
        scaled.or_else(|| self.made_by(number, Opcode::MUL).map(|(_, factors)| factors))
    }

    /// One multiply-add does the work of an extension, a shift or product, and two additions.
    fn sum(&mut self, left: Operand, right: Operand) -> Pair {
        let sources = [self.halves(left), self.halves(right)];
        let is_address = left.ty().is_pointer();
        let orders = [(left, right), (right, left)].into_iter().take(if is_address { 1 } else { 2 });
        for (addend, number) in orders.filter(|_| sources.as_flattened().iter().copied().any(is_vector)) {
            // What the scalar unit has worked out for other uses, or outside a loop, is better just added.
            let is_alone = self.uses.of(number) == 1 && self.is_local(number);
            let in_vector = self.halves(number).into_iter().any(is_vector);
            let product = self.factors(number).filter(|_| in_vector || is_alone);
            let itself = (is_address && in_vector).then_some([number, Operand::int(number.ty(), 1)]);
            let mut candidates = product.into_iter().chain(itself);
            if let Some((factors, signed)) =
                candidates.find_map(|factors| Some((factors, self.common_extension(&factors)?)))
            {
                let (factors, addend) = (factors.map(|factor| self.get(factor)), self.whole(addend));
                return self.multiply_add(factors, signed, addend);
            }
            if let Some(factors) = product.filter(|_| is_alone && in_vector) {
                let (factors, addend) = (factors.map(|factor| self.halves(factor)), self.whole(addend));
                let low = self.multiply_add(factors.map(|factor| factor[0]), false, addend);
                return self.with_cross_terms(low, factors);
            }
        }
        self.add_pairs(sources)
    }

    /// Completes the product of two pairs from that of their low halves.
    fn with_cross_terms(&mut self, [low, high]: Pair, [left, right]: [Pair; 2]) -> Pair {
        let crossed = [self.code.mul(left[0], right[1]), self.code.mul(left[1], right[0])];
        let crossed = self.code.add(crossed[0], crossed[1]);
        [low, self.code.add(high, crossed)]
    }

    pub(super) fn add_pairs(&mut self, [left, right]: [Pair; 2]) -> Pair {
        if left[0] == ZERO || right[0] == ZERO {
            return [0, 1].map(|half| self.code.add(left[half], right[half]));
        }
        self.with_carries([left, right], [Op::SAddU32, Op::SAddcU32, Op::SAddNcU64], [Op::VAddCoU32, Op::VAddCoCiU32])
    }

    /// Whether a pair is in neighbouring registers already, or is a constant that one literal can hold.
    fn is_joined([low, high]: Pair) -> bool {
        if low.is_value() {
            high == low.part(1, low.ty())
        } else {
            low.as_signed().is_some_and(|low| low >= 0) && high == ZERO
        }
    }

    fn joined(&mut self, op: Op, sources: &[Pair], count: Option<Operand>) -> Pair {
        let mut operands: super::values::Dwords = sources.iter().map(|pair| self.tuple(pair, false)).collect();
        operands.extend(count);
        let result = self.code.vector(op, &operands);
        [dword(result, 0), dword(result, 1)]
    }

    /// `scalar` is for the low halves, the high ones and both at once; `vector` for the low and the high ones.
    fn with_carries(&mut self, sources: [Pair; 2], scalar: [Op; 3], vector: [Op; 2]) -> Pair {
        let [left, right] = sources;
        let [first, second] = match sources.as_flattened().iter().copied().any(is_vector) {
            true => vector,
            false if self.code.has(scalar[2]) && sources.into_iter().all(Self::is_joined) => {
                return self.joined(scalar[2], &sources, None);
            }
            false => [scalar[0], scalar[1]],
        };
        let [low, carry] = self.code.run_with_flag(first, &[left[0], right[0]]);
        [low, self.code.run(second, &[left[1], right[1], carry])]
    }

    fn product(&mut self, left: Operand, right: Operand) -> Pair {
        let sources @ [[left_low, _], [right_low, _]] = [self.halves(left), self.halves(right)];
        if let Some(signed) = self.common_extension(&[left, right]) {
            return self.wide_product([left_low, right_low], signed);
        }
        if self.code.has(Op::SMulU64) && !sources.as_flattened().iter().copied().any(is_vector) {
            return self.joined(Op::SMulU64, &sources, None);
        }
        let low = self.wide_product([left_low, right_low], false);
        self.with_cross_terms(low, sources)
    }

    /// The upper half of an unsigned product. No partial sum can exceed 64 bits.
    fn high_product(&mut self, left: Operand, right: Operand) -> Pair {
        let [left, right] = [self.halves(left), self.halves(right)];
        let lowest = self.code.either(Op::SMulHiU32, Op::VMulHiU32, &[left[0], right[0]]);
        let first = self.product_plus([left[1], right[0]], lowest);
        let second = self.product_plus([left[0], right[1]], first[0]);
        let top = self.product_plus([left[1], right[1]], first[1]);
        self.add_pairs([top, [second[1], ZERO]])
    }

    /// The unsigned product of two dwords, plus a third.
    fn product_plus(&mut self, factors: Pair, addend: Operand) -> Pair {
        if factors.contains(&ZERO) {
            return [addend, ZERO];
        } else if factors.into_iter().chain([addend]).any(is_vector) {
            let addend = self.tuple(&[addend, ZERO], false);
            return self.multiply_add(factors, false, addend);
        }
        let product = self.wide_product(factors, false);
        self.add_pairs([product, [addend, ZERO]])
    }

    fn shift(&mut self, opcode: Opcode, source: Operand, count: Operand, is_narrow: bool) -> Pair {
        let (halves @ [low, high], count) = (self.halves(source), self.get(count));
        let in_vector = [low, high, count].into_iter().any(is_vector);
        let [scalar, vector] = match opcode {
            Opcode::SHL => [Op::SLshlB64, Op::VLshlrevB64],
            Opcode::LSHR => [Op::SLshrB64, Op::VLshrrevB64],
            _ => [Op::SAshrI64, Op::VAshrrevI64],
        };
        let code = &mut self.code;
        match (opcode, count.as_const().map(|count| count as u32 % 64)) {
            (_, Some(0)) => halves,
            (Opcode::SHL, Some(count @ 32..)) => [ZERO, code.shl(low, count - 32)],
            (Opcode::LSHR, Some(count @ 32..)) => [code.lshr(high, count - 32), ZERO],
            (Opcode::ASHR, Some(count @ 32..)) => [code.ashr(high, count - 32), code.ashr(high, 31)],
            (Opcode::SHL, Some(count)) if is_narrow || high == ZERO => {
                [code.shl(low, count), code.lshr(low, 32 - count)]
            }
            (Opcode::SHL, Some(count)) if self.bits.of(source).signed_bits() <= 32 => {
                [code.shl(low, count), code.ashr(low, 32 - count)]
            }
            (Opcode::LSHR | Opcode::ASHR, Some(count)) if high == ZERO => [code.lshr(low, count), ZERO],
            // Two instructions on halves cost less than moving those side by side, and often one goes unused.
            (_, Some(count)) if in_vector && (is_narrow || !Self::is_joined(halves)) => match opcode {
                Opcode::SHL => [code.shl(low, count), code.run(Op::VAlignbitB32, &[high, low, word(32 - count)])],
                _ => [
                    code.run(Op::VAlignbitB32, &[high, low, word(count)]),
                    code.field(high, count, 32, opcode == Opcode::ASHR),
                ],
            },
            _ => self.joined(if in_vector { vector } else { scalar }, &[halves], Some(count)),
        }
    }
}
