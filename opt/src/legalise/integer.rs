//! Integer operations in terms of simpler ones of the same type.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, WORD},
};
use lanec_ir::{Head, IntPredicate, Opcode, Operand, Type};
use smallvec::smallvec;

const BYTE: u32 = 8;

/// The word in which runs of `length` ones and zeros alternate, ones lowest.
fn alternating(length: u32) -> u32 {
    u32::MAX / ((1 << length) + 1)
}

impl Lowering<'_> {
    /// An operation on integers that is not native.
    pub fn integer(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        let ty = sources[0].ty();
        if let Some(results) = self.call_helper(head.opcode, ty, types, sources) {
            return results;
        }
        let special = if ty == Type::I1
            && let Some(result) = self.truth(head, sources)
        {
            Some(smallvec![result])
        } else if self.promoted_type(ty) != ty && (!ty.is_vector() || !self.rules.is_legal(ty)) {
            self.narrow(head, sources).map(|result| smallvec![result])
        } else if ty.bits() > WORD && !ty.is_vector() {
            self.wide(head, sources)
        } else {
            None
        };
        special.unwrap_or_else(|| match types {
            [_, _] => Operands::from_slice(&self.integer_pair(head.opcode, sources)),
            _ => smallvec![self.integer_formula(head, types[0], sources)],
        })
    }

    fn truth(&mut self, head: Head, sources: &[Operand]) -> Option<Operand> {
        let opcode = match head.opcode {
            Opcode::ADD | Opcode::SUB => Opcode::XOR,
            Opcode::MUL | Opcode::UMIN | Opcode::SMAX => Opcode::AND,
            Opcode::UMAX | Opcode::SMIN => Opcode::OR,
            Opcode::ICMP if IntPredicate::from_aux(head.aux).is_equality() => {
                let differ = self.xor(sources[0], sources[1]);
                return Some(if head.aux == IntPredicate::Eq as u32 { self.not(differ) } else { differ });
            }
            _ => return None,
        };
        Some(self.binary(opcode, sources[0], sources[1]))
    }

    fn integer_formula(&mut self, head: Head, result: Type, sources: &[Operand]) -> Operand {
        use {IntPredicate::*, Opcode as O};
        let (opcode, left, right) = (head.opcode, sources[0], sources[sources.len().min(2) - 1]);
        let ty = left.ty();
        match opcode {
            O::SMIN | O::SMAX | O::UMIN | O::UMAX => {
                let pairs = [(O::SMIN, Slt), (O::SMAX, Sgt), (O::UMIN, Ult)];
                let predicate = pairs.iter().find(|pair| pair.0 == opcode).map_or(Ugt, |pair| pair.1);
                let left_wins = self.icmp(predicate, left, right);
                self.select(left_wins, left, right)
            }
            O::ABS if self.rules.is_native(O::SMAX, ty) => {
                let negated = self.negate(left);
                self.binary(O::SMAX, left, negated)
            }
            O::ABS => {
                let sign = self.sign_mask(left);
                self.apply_sign(left, sign)
            }
            O::UMULH | O::SMULH => self.high_product(opcode, left, right),
            O::FSHL | O::FSHR => self.funnel_shift(opcode, left, right, sources[2]),
            O::UADD_SAT | O::USUB_SAT | O::SADD_SAT | O::SSUB_SAT => self.saturating_sum(opcode, left, right),
            O::USHL_SAT | O::SSHL_SAT => {
                let shifted = self.shl(left, right);
                let back = self.binary(if opcode == O::SSHL_SAT { O::ASHR } else { O::LSHR }, shifted, right);
                let limit = if opcode == O::SSHL_SAT { self.signed_limit(left) } else { Operand::int(ty, -1) };
                let lost = self.icmp(Ne, back, left);
                self.select(lost, limit, shifted)
            }
            O::CTPOP => self.count_ones(left),
            O::CTLZ | O::CTTZ => self.count_zeros(head, left),
            O::BSWAP => self.swap_bytes(left),
            O::BITREVERSE => {
                let bytes = self.unary(O::BSWAP, left);
                [4, 2, 1].into_iter().fold(bytes, |word, length| self.swap_runs(word, length))
            }
            O::UDOT4 | O::SDOT4 => (0..WORD).step_by(BYTE as usize).fold(sources[2], |sum, offset| {
                let [left, right] = [left, right].map(|word| {
                    let byte = self.lshr(word, offset);
                    self.extend_within(byte, Type::I8, Extension::of_signed(opcode == O::SDOT4))
                });
                let product = self.mul(left, right);
                self.add(sum, product)
            }),
            _ => self.refuse_operation(opcode, ty, result),
        }
    }

    /// An operation with two results.
    fn integer_pair(&mut self, opcode: Opcode, sources: &[Operand]) -> [Operand; 2] {
        use {IntPredicate::*, Opcode as O};
        let (left, right, ty) = (sources[0], sources[1], sources[0].ty());
        match opcode {
            O::UMUL_WIDE => [self.mul(left, right), self.binary(O::UMULH, left, right)],
            O::SMUL_WIDE => [self.mul(left, right), self.binary(O::SMULH, left, right)],
            O::UADD_OVERFLOW if self.rules.is_native(O::ADD_CARRY, ty) => {
                self.op2(O::ADD_CARRY, Type::I1, &[left, right, Operand::FALSE])
            }
            O::USUB_OVERFLOW if self.rules.is_native(O::SUB_BORROW, ty) => {
                self.op2(O::SUB_BORROW, Type::I1, &[left, right, Operand::FALSE])
            }
            O::UADD_OVERFLOW => {
                let sum = self.add(left, right);
                [sum, self.icmp(Ult, sum, left)]
            }
            O::USUB_OVERFLOW => [self.sub(left, right), self.icmp(Ult, left, right)],
            O::ADD_CARRY | O::SUB_BORROW => {
                let step = if opcode == O::ADD_CARRY { O::UADD_OVERFLOW } else { O::USUB_OVERFLOW };
                let carry = self.resize(sources[2], ty, Extension::Zero);
                let [partial, first] = self.op2(step, Type::I1, &[left, right]);
                let [sum, second] = self.op2(step, Type::I1, &[partial, carry]);
                [sum, self.or(first, second)]
            }
            O::SADD_OVERFLOW | O::SSUB_OVERFLOW => {
                let adds = opcode == O::SADD_OVERFLOW;
                let sum = self.binary(if adds { O::ADD } else { O::SUB }, left, right);
                let (fell, should_fall) =
                    (self.icmp(Slt, sum, left), self.icmp(if adds { Slt } else { Sgt }, right, 0));
                [sum, self.xor(fell, should_fall)]
            }
            O::UMUL_OVERFLOW => {
                let [low, high] = self.op2(O::UMUL_WIDE, ty, &[left, right]);
                [low, self.icmp(Ne, high, 0)]
            }
            _ => {
                debug_assert_eq!(opcode, O::SMUL_OVERFLOW);
                let [low, high] = self.op2(O::SMUL_WIDE, ty, &[left, right]);
                let sign = self.sign_mask(low);
                [low, self.icmp(Ne, high, sign)]
            }
        }
    }

    fn high_product(&mut self, opcode: Opcode, left: Operand, right: Operand) -> Operand {
        let ty = left.ty();
        let both_halves = if opcode == Opcode::UMULH { Opcode::UMUL_WIDE } else { Opcode::SMUL_WIDE };
        if self.rules.is_native(both_halves, ty) {
            return self.op2(both_halves, ty, &[left, right])[1];
        }
        if opcode == Opcode::SMULH {
            // A negative factor is its unsigned self less 2^n, which takes the other factor off the high half.
            let unsigned = self.binary(Opcode::UMULH, left, right);
            return [(left, right), (right, left)].into_iter().fold(unsigned, |high, (factor, other)| {
                let sign = self.sign_mask(factor);
                let excess = self.and(sign, other);
                self.sub(high, excess)
            });
        }
        let half = WORD / 2;
        let mut halves = |word| (self.and(word, alternating(half)), self.lshr(word, half));
        let ((left_low, left_high), (right_low, right_high)) = (halves(left), halves(right));
        let lowest = self.mul(left_low, right_low);
        let carried = self.lshr(lowest, half);
        let first = self.multiply_add(left_high, right_low, carried);
        let (first_low, first_high) = (self.and(first, alternating(half)), self.lshr(first, half));
        let second = self.multiply_add(left_low, right_high, first_low);
        let (second_high, high) = (self.lshr(second, half), self.multiply_add(left_high, right_high, first_high));
        self.add(high, second_high)
    }

    fn multiply_add(&mut self, left: Operand, right: Operand, addend: Operand) -> Operand {
        let product = self.mul(left, right);
        self.add(product, addend)
    }

    fn funnel_shift(&mut self, opcode: Opcode, high: Operand, low: Operand, count: Operand) -> Operand {
        let (ty, leftwards) = (high.ty(), opcode == Opcode::FSHL);
        let bits = ty.lane_bits();
        let has_rightwards = self.rules.is_native(Opcode::FSHR, ty);
        if bits == 1 {
            return if leftwards { high } else { low };
        }
        if let Some(count) = count.as_const().filter(|&count| bits <= u64::BITS || count as i64 >= 0) {
            let count = (count % u64::from(bits)) as u32;
            let down = if leftwards { bits - count } else { count };
            if count == 0 {
                return if leftwards { high } else { low };
            } else if has_rightwards {
                return self.ternary(Opcode::FSHR, high, low, down);
            }
            let (upper, lower) = (self.shl(high, bits - down), self.lshr(low, down));
            return self.or(upper, lower);
        }
        if has_rightwards && high == low {
            let down = self.negate(count);
            return self.ternary(Opcode::FSHR, high, low, down);
        } else if has_rightwards {
            let (upper, lower) = (self.lshr(high, 1), self.ternary(Opcode::FSHR, high, low, 1));
            let down = self.not(count);
            return self.ternary(Opcode::FSHR, upper, lower, down);
        }
        // The other side moves by one and then by the rest, so that no count reaches the width.
        let count = self.binary(Opcode::UREM, count, bits);
        let rest = self.sub(Operand::int(ty, i64::from(bits) - 1), count);
        let (high, low) = if leftwards { (high, self.lshr(low, 1)) } else { (self.shl(high, 1), low) };
        let (up, down) = if leftwards { (count, rest) } else { (rest, count) };
        let (upper, lower) = (self.shl(high, up), self.lshr(low, down));
        self.or(upper, lower)
    }

    /// The signed number furthest from zero on the side of `side`.
    fn signed_limit(&mut self, side: Operand) -> Operand {
        let (sign, least) = (self.sign_mask(side), self.sign_bit(side.ty()));
        let greatest = self.not(least);
        self.xor(sign, greatest)
    }

    fn saturating_sum(&mut self, opcode: Opcode, left: Operand, right: Operand) -> Operand {
        let ty = left.ty();
        let (checked, limit) = match opcode {
            Opcode::USUB_SAT if self.rules.is_native(Opcode::UMAX, ty) => {
                let greater = self.binary(Opcode::UMAX, left, right);
                return self.sub(greater, right);
            }
            Opcode::UADD_SAT => (Opcode::UADD_OVERFLOW, Operand::int(ty, -1)),
            Opcode::USUB_SAT => (Opcode::USUB_OVERFLOW, Operand::int(ty, 0)),
            Opcode::SADD_SAT => (Opcode::SADD_OVERFLOW, self.signed_limit(left)),
            _ => (Opcode::SSUB_OVERFLOW, self.signed_limit(left)),
        };
        let [sum, overflowed] = self.op2(checked, Type::I1, &[left, right]);
        self.select(overflowed, limit, sum)
    }

    /// Sums ever longer runs of the bits of a word, and then its bytes by one multiplication.
    fn count_ones(&mut self, word: Operand) -> Operand {
        let shifted = self.lshr(word, 1);
        let odd = self.and(shifted, alternating(1));
        let pairs = self.sub(word, odd);
        let shifted = self.lshr(pairs, 2);
        let (lower, upper) = (self.and(pairs, alternating(2)), self.and(shifted, alternating(2)));
        let nibbles = self.add(lower, upper);
        let shifted = self.lshr(nibbles, 4);
        let sums = self.add(nibbles, shifted);
        let bytes = self.and(sums, alternating(4));
        let total = self.mul(bytes, u32::MAX / u32::from(u8::MAX));
        self.lshr(total, WORD - BYTE)
    }

    fn count_zeros(&mut self, head: Head, word: Operand) -> Operand {
        if head.opcode == Opcode::CTLZ {
            let smeared = (0..WORD.ilog2()).fold(word, |word, step| {
                let shifted = self.lshr(word, 1 << step);
                self.or(word, shifted)
            });
            let zeros = self.not(smeared);
            return self.unary(Opcode::CTPOP, zeros);
        }
        if [Opcode::BITREVERSE, Opcode::CTLZ].iter().all(|&opcode| self.rules.is_native(opcode, word.ty())) {
            let reversed = self.unary(Opcode::BITREVERSE, word);
            return self.unary(Opcode::CTLZ.with_flags(head.flags), reversed);
        }
        let (inverted, below) = (self.not(word), self.add(word, -1));
        let zeros = self.and(inverted, below);
        self.unary(Opcode::CTPOP, zeros)
    }

    fn swap_bytes(&mut self, word: Operand) -> Operand {
        let [even, odd] = [WORD - BYTE, BYTE].map(|count| self.ternary(Opcode::FSHR, word, word, count));
        let (even, odd) = (self.and(even, alternating(BYTE)), self.and(odd, !alternating(BYTE)));
        self.or(even, odd)
    }

    /// Exchanges each run of `length` bits with its neighbour.
    fn swap_runs(&mut self, word: Operand, length: u32) -> Operand {
        let (lower, shifted) = (self.and(word, alternating(length)), self.lshr(word, length));
        let (raised, lowered) = (self.shl(lower, length), self.and(shifted, alternating(length)));
        self.or(raised, lowered)
    }
}
