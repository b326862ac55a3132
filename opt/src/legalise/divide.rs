//! Integer division and remainder.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, WORD},
};
use lanec_ir::{Effects, Flags, Head, IntPredicate, Opcode, Operand, Type};

/// How many of a block's latest divisions are searched for one with the same sources.
const SHARED_DIVISIONS: usize = 16;
/// Up to this many bits in the dividend, one product with the reciprocal gives the quotient.
const SHORT_DIVIDEND_BITS: u32 = 20;
/// Scales a reciprocal down by eight units in the last place. That outweighs the rounding of the divisor and of
/// the product, and a reciprocal that is a whole unit off, so that estimates of quotients are never too high.
pub(super) const UNDERESTIMATE: f64 = 1.0 - 8.0 / (1u32 << f32::MANTISSA_DIGITS) as f64;

/// A division that has been expanded, so that the quotient and the remainder share it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Division {
    sources: (bool, Operand, Operand),
    results: [Operand; 2],
}

impl Lowering<'_> {
    pub fn divide(&mut self, head: Head, dividend: Operand, divisor: Operand) -> Operand {
        let (opcode, ty) = (head.opcode, dividend.ty());
        let signed = matches!(opcode, Opcode::SDIV | Opcode::SREM);
        if let Some(result) = self.divide_in_other_type(head, signed, dividend, divisor) {
            return result;
        }
        let wants_remainder = matches!(opcode, Opcode::UREM | Opcode::SREM);
        if let Some(result) = self.divide_by_constant(head, signed, wants_remainder, dividend, divisor) {
            return result;
        }
        let division = if signed { Opcode::SDIV } else { Opcode::UDIV };
        if self.rules.is_native(division, ty) {
            let quotient = self.keep(division.into(), &[ty], &[dividend, divisor])[0];
            return if wants_remainder { self.remainder(dividend, divisor, quotient) } else { quotient };
        }
        if let Some(results) = self.call_helper(opcode, ty, &[ty], &[dividend, divisor]) {
            return results[0];
        }
        let sources = (signed, dividend, divisor);
        let known = self.buffers.divisions.iter().rev().take(SHARED_DIVISIONS).find(|known| known.sources == sources);
        let results = known.map(|known| known.results).unwrap_or_else(|| {
            let results = self.quotient_and_remainder(division, dividend, divisor);
            self.buffers.divisions.push(Division { sources, results });
            results
        });
        results[usize::from(wants_remainder)]
    }

    /// Divides narrow integers in their promoted type, small ones in one word, and positive ones as unsigned.
    fn divide_in_other_type(
        &mut self,
        head: Head,
        signed: bool,
        dividend: Operand,
        divisor: Operand,
    ) -> Option<Operand> {
        let (ty, extension) = (dividend.ty(), Extension::of_signed(signed));
        if ty.is_vector() {
            return None;
        }
        let unsigned_bits = self.unsigned_bits(dividend).max(self.unsigned_bits(divisor));
        if signed && unsigned_bits < ty.bits() {
            let opcode = if head.opcode == Opcode::SDIV { Opcode::UDIV } else { Opcode::UREM };
            return Some(self.binary(opcode.with_flags(head.flags), dividend, divisor));
        }
        // The least word divided by -1 does not fit in a word.
        let needed =
            if signed { (self.signed_bits(dividend) + 1).max(self.signed_bits(divisor)) } else { unsigned_bits };
        let other = if needed <= WORD { Type::I32 } else { self.promoted_type(ty) };
        if other == ty {
            return None;
        }
        let [dividend, divisor] = [dividend, divisor].map(|source| self.resize(source, other, extension));
        let result = self.binary(head, dividend, divisor);
        let is_promoted = other == self.promoted_type(ty);
        Some(if is_promoted { self.narrowed(ty, result, extension) } else { self.resize(result, ty, extension) })
    }

    fn remainder(&mut self, dividend: Operand, divisor: Operand, quotient: Operand) -> Operand {
        let product = self.mul(quotient, divisor);
        self.sub(dividend, product)
    }

    fn divide_by_constant(
        &mut self,
        head: Head,
        signed: bool,
        wants_remainder: bool,
        dividend: Operand,
        divisor: Operand,
    ) -> Option<Operand> {
        let (bits, number) = (dividend.ty().lane_bits(), divisor.as_signed()?);
        let magnitude = match signed {
            true => number.unsigned_abs(),
            false => divisor.as_const().filter(|_| bits <= u64::BITS || number >= 0)?,
        };
        let quotient = if magnitude == 0 {
            return Some(Operand::undef(dividend.ty()));
        } else if magnitude.is_power_of_two() && !signed && wants_remainder {
            return Some(self.and(dividend, (magnitude - 1) as i64));
        } else if magnitude.is_power_of_two() {
            self.shift_divide(signed, head.flags.contains(Flags::EXACT), dividend, magnitude.ilog2())
        } else if bits > u64::BITS || self.smallest {
            return None;
        } else if head.flags.contains(Flags::EXACT) {
            let zeros = magnitude.trailing_zeros();
            let shifted = self.shift_divide(signed, true, dividend, zeros);
            self.mul(shifted, inverse(magnitude >> zeros) as i64)
        } else if signed {
            self.signed_quotient(dividend, magnitude)
        } else {
            let used = if dividend.ty().is_vector() { bits } else { self.unsigned_bits(dividend) };
            self.unsigned_quotient(dividend, used, magnitude)
        };
        let quotient = if signed && number < 0 { self.negate(quotient) } else { quotient };
        Some(if wants_remainder { self.remainder(dividend, divisor, quotient) } else { quotient })
    }

    fn shift_divide(&mut self, signed: bool, exact: bool, dividend: Operand, count: u32) -> Operand {
        if !signed {
            return self.lshr(dividend, count);
        } else if exact || count == 0 {
            return self.ashr(dividend, count);
        }
        let sign = if count == 1 { dividend } else { self.sign_mask(dividend) };
        let bias = self.lshr(sign, dividend.ty().lane_bits() - count);
        let biased = self.add(dividend, bias);
        self.ashr(biased, count)
    }

    /// The method of Granlund and Montgomery, for a dividend of `used` bits.
    fn unsigned_quotient(&mut self, dividend: Operand, used: u32, divisor: u64) -> Operand {
        let (ty, bits) = (dividend.ty(), dividend.ty().lane_bits());
        if divisor.ilog2() + 1 >= used {
            let fits = self.icmp(IntPredicate::Uge, dividend, divisor as i64);
            return self.resize(fits, ty, Extension::Zero);
        }
        let (multiplier, shift) = reciprocal(divisor, used, 0);
        if multiplier.ilog2() + 1 + used <= bits && shift < bits {
            let product = self.mul(dividend, multiplier as i64);
            return self.lshr(product, shift);
        }
        let (multiplier, shift) = reciprocal(divisor, used, bits);
        if multiplier >> bits != 0 && divisor.is_multiple_of(2) {
            let zeros = divisor.trailing_zeros();
            let shifted = self.lshr(dividend, zeros);
            return self.unsigned_quotient(shifted, used - zeros, divisor >> zeros);
        }
        let high = self.binary(Opcode::UMULH, dividend, multiplier as i64);
        if multiplier >> bits == 0 {
            return self.lshr(high, shift - bits);
        }
        // The multiplier's top bit stands for the dividend itself, which is added by halves so that it fits.
        let difference = self.sub(dividend, high);
        let half = self.lshr(difference, 1);
        let mean = self.add(half, high);
        self.lshr(mean, shift - bits - 1)
    }

    fn signed_quotient(&mut self, dividend: Operand, divisor: u64) -> Operand {
        let bits = dividend.ty().lane_bits();
        let (multiplier, shift) = reciprocal(divisor, bits - 1, bits);
        let mut high = self.binary(Opcode::SMULH, dividend, multiplier as i64);
        if multiplier >> (bits - 1) != 0 {
            high = self.add(high, dividend);
        }
        let (floor, is_negative) = (self.ashr(high, shift - bits), self.lshr(dividend, bits - 1));
        self.add(floor, is_negative)
    }

    fn quotient_and_remainder(&mut self, division: Opcode, dividend: Operand, divisor: Operand) -> [Operand; 2] {
        let ty = dividend.ty();
        if let Some(helper) = self.rules.find_divide_helper(division, ty) {
            let results = self.call(helper, Effects::MAY_TRAP, &[ty, ty], &[dividend, divisor]);
            return [results[0], results[1]];
        }
        let has_reciprocal = self.rules.is_native(Opcode::RCP_APPROX, Type::F32);
        if ty != Type::I64 || !has_reciprocal {
            return self.divide_inline(division, has_reciprocal && ty == Type::I32, dividend, divisor);
        }
        if division == Opcode::UDIV && self.unsigned_bits(dividend) <= WORD {
            return self.divide_word_by_wide(dividend, divisor);
        }
        // Most 64-bit divisions are of small numbers, which take a fifth of the instructions.
        let both = self.or(dividend, divisor);
        let upper = self.words(both)[1];
        let are_small = self.icmp(IntPredicate::Eq, upper, 0);
        let in_words = |this: &mut Self| {
            let [dividend, divisor] = [dividend, divisor].map(|source| this.resize(source, Type::I32, Extension::Any));
            let mut divide = |opcode| {
                let word = this.binary(opcode, dividend, divisor);
                this.resize(word, ty, Extension::Zero)
            };
            Operands::from_slice(&[divide(Opcode::UDIV), divide(Opcode::UREM)])
        };
        let in_full = |this: &mut Self| Operands::from_slice(&this.divide_inline(division, true, dividend, divisor));
        let results = self.either(are_small, in_words, in_full);
        [results[0], results[1]]
    }

    /// A divisor of two words does not go into a dividend that fits one.
    fn divide_word_by_wide(&mut self, dividend: Operand, divisor: Operand) -> [Operand; 2] {
        let (ty, numerator, words) = (dividend.ty(), self.words(dividend)[0], self.words(divisor));
        let (is_small, [quotient, remainder]) =
            (self.icmp(IntPredicate::Eq, words[1], 0), self.divide_inline(Opcode::UDIV, true, numerator, words[0]));
        let results = [self.select(is_small, quotient, Operand::i32(0)), self.select(is_small, remainder, numerator)];
        results.map(|word| self.resize(word, ty, Extension::Zero))
    }

    fn divide_inline(
        &mut self,
        division: Opcode,
        estimates: bool,
        dividend: Operand,
        divisor: Operand,
    ) -> [Operand; 2] {
        let unsigned = |this: &mut Self, dividend, used: u32, divisor| match estimates {
            true if used <= SHORT_DIVIDEND_BITS && Operand::ty(dividend) == Type::I32 => {
                this.divide_short(dividend, divisor)
            }
            true => this.divide_by_reciprocal(dividend, divisor),
            false => this.divide_bit_by_bit(dividend, divisor),
        };
        if division == Opcode::UDIV {
            return unsigned(self, dividend, self.unsigned_bits(dividend), divisor);
        }
        let [dividend_sign, divisor_sign] = [dividend, divisor].map(|source| self.sign_mask(source));
        let [numerator, denominator] = [dividend, divisor].map(|source| self.unary(Opcode::ABS, source));
        let [quotient, remainder] = unsigned(self, numerator, self.signed_bits(dividend), denominator);
        let quotient_sign = self.xor(dividend_sign, divisor_sign);
        [self.apply_sign(quotient, quotient_sign), self.apply_sign(remainder, dividend_sign)]
    }

    /// `(a + 1/2) / b` is further from the next integer than the error of the product can carry it.
    fn divide_short(&mut self, dividend: Operand, divisor: Operand) -> [Operand; 2] {
        let [numerator, denominator] = [dividend, divisor].map(|source| self.cast(Opcode::UITOFP, Type::F32, source));
        let (centred, reciprocal) = (self.fadd(numerator, 0.5), self.unary(Opcode::RCP_APPROX, denominator));
        let product = self.fmul(centred, reciprocal);
        let quotient = self.cast(Opcode::FPTOUI, Type::I32, product);
        [quotient, self.remainder(dividend, divisor, quotient)]
    }

    /// Estimates `2^n / divisor` from below, to 20 bits, and doubles those by a step of Newton's for each word.
    /// The quotient that this gives is at most 2 too low.
    fn divide_by_reciprocal(&mut self, dividend: Operand, divisor: Operand) -> [Operand; 2] {
        let ty = dividend.ty();
        let float = self.cast(Opcode::UITOFP, Type::F32, divisor);
        let reciprocal = self.unary(Opcode::RCP_APPROX, float);
        let scaled = self.fmul(reciprocal, UNDERESTIMATE * 2f64.powi(ty.bits() as i32));
        let (mut inverse, negated) = (self.cast(Opcode::FPTOUI, ty, scaled), self.negate(divisor));
        for _ in 0..ty.bits() / WORD {
            let error = self.mul(negated, inverse);
            let correction = self.binary(Opcode::UMULH, inverse, error);
            inverse = self.add(inverse, correction);
        }
        let quotient = self.binary(Opcode::UMULH, dividend, inverse);
        let remainder = self.remainder(dividend, divisor, quotient);
        let closer = self.correct_quotient([quotient, remainder], divisor);
        self.correct_quotient(closer, divisor)
    }

    /// Moves one divisor from the remainder to the quotient, if there is one.
    pub fn correct_quotient(&mut self, [quotient, remainder]: [Operand; 2], divisor: Operand) -> [Operand; 2] {
        let is_low = self.icmp(IntPredicate::Uge, remainder, divisor);
        let (more, less) = (self.add(quotient, 1), self.sub(remainder, divisor));
        [self.select(is_low, more, quotient), self.select(is_low, less, remainder)]
    }

    /// Long division. The dividend's bits leave one value at the top as the quotient's enter it at the bottom.
    fn divide_bit_by_bit(&mut self, dividend: Operand, divisor: Operand) -> [Operand; 2] {
        let (ty, bits) = (dividend.ty(), dividend.ty().bits());
        let nonzero = self.or(dividend, 1);
        let zeros = self.unary(Opcode::CTLZ.with_flags(Flags::NONZERO), nonzero);
        let zeros = self.resize(zeros, Type::I32, Extension::Any);
        let start = [self.shl(dividend, zeros), Operand::int(ty, 0), zeros];
        let [quotient, remainder, _] = self.repeat(start, |this, [shared, remainder, done]| {
            let doubled = [this.shl(shared, 1), this.ternary(Opcode::FSHL, remainder, shared, 1)];
            let ([shared, remainder], done) = (this.correct_quotient(doubled, divisor), this.add(done, 1));
            ([shared, remainder, done], this.icmp(IntPredicate::Ult, done, bits))
        });
        [quotient, remainder]
    }
}

/// The least shift from `least_shift` on, and its multiplier, with which `n * multiplier >> shift` is `n / divisor`
/// for every `n` up to `2^used`. The divisor is no power of two.
fn reciprocal(divisor: u64, used: u32, least_shift: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let candidates = (least_shift..u128::BITS).map(|shift| ((1u128 << shift).div_ceil(divisor), shift));
    let is_close = |&(multiplier, shift): &(u128, u32)| (multiplier * divisor - (1 << shift)) << used < 1 << shift;
    candidates.into_iter().find(is_close).expect("the error is below the divisor")
}

/// The number whose product with `odd` is 1 modulo 2^64. Each step of Newton's doubles the bits that are right.
fn inverse(odd: u64) -> u64 {
    (0..u64::BITS.ilog2()).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
