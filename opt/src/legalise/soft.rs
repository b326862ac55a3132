//! Floats taken apart into integers, for what must be rounded correctly without help from the hardware.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, WORD},
};
use lanec_ir::{Flags, IntPredicate::*, Opcode, Operand, Type};

/// The layout of a float type.
#[derive(Clone, Copy)]
pub(super) struct Format {
    bits: u32,
    /// The bits of a significand, its leading one included.
    pub digits: u32,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        let digits = match ty {
            Type::BF16 => 8,
            Type::F16 => 11,
            Type::F32 => f32::MANTISSA_DIGITS,
            _ => f64::MANTISSA_DIGITS,
        };
        Self { bits: ty.bits(), digits }
    }

    pub fn fraction_bits(self) -> u32 {
        self.digits - 1
    }

    pub fn bias(self) -> i32 {
        (1 << (self.bits - self.digits - 1)) - 1
    }

    /// The lowest bit of the exponent's field, and so the bits of the least normal number.
    pub fn unit(self) -> i64 {
        1 << self.fraction_bits()
    }

    pub fn infinity(self) -> i64 {
        i64::from(2 * self.bias() + 1) * self.unit()
    }

    pub fn quiet_nan(self) -> i64 {
        self.infinity() | self.unit() >> 1
    }

    /// The integer of whole words in which its bits are worked on.
    fn work_type(self) -> Type {
        Type::int(self.bits.next_multiple_of(WORD))
    }
}

/// The number `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(super) struct Unpacked {
    pub negative: Operand,
    pub exponent: Operand,
    /// If it is not exact, it has two digits more than the result, and its lowest bit is set.
    pub significand: Operand,
}

impl Lowering<'_> {
    fn work_bits(&mut self, source: Operand) -> Operand {
        let magnitude = self.magnitude_bits(source);
        self.resize(magnitude, Format::of(source.ty()).work_type(), Extension::Zero)
    }

    /// The biased exponent, as an `i32`.
    pub fn exponent_field(&mut self, source: Operand) -> Operand {
        let bits = self.work_bits(source);
        let field = self.lshr(bits, Format::of(source.ty()).fraction_bits());
        self.resize(field, Type::I32, Extension::Any)
    }

    /// The bits of the least magnitude that does not count as zero.
    fn least_nonzero(&self, ty: Type) -> i64 {
        if self.flushes(ty) { Format::of(ty).unit() } else { 1 }
    }

    pub fn is_zero(&mut self, source: Operand) -> Operand {
        let bits = self.work_bits(source);
        self.icmp(Ult, bits, self.least_nonzero(source.ty()))
    }

    pub fn is_finite(&mut self, source: Operand) -> Operand {
        let bits = self.work_bits(source);
        self.icmp(Ult, bits, Format::of(source.ty()).infinity())
    }

    pub fn is_nan(&mut self, source: Operand) -> Operand {
        let bits = self.work_bits(source);
        self.icmp(Ugt, bits, Format::of(source.ty()).infinity())
    }

    /// Whether a float is finite and not zero.
    pub fn is_ordinary(&mut self, source: Operand) -> Operand {
        let (bits, least) = (self.work_bits(source), self.least_nonzero(source.ty()));
        let above = self.sub(bits, least);
        self.icmp(Ult, above, Format::of(source.ty()).infinity() - least)
    }

    /// A float that is taken to be normal.
    pub fn unpack_normal(&mut self, source: Operand) -> Unpacked {
        let format = Format::of(source.ty());
        let (bits, field) = (self.work_bits(source), self.exponent_field(source));
        let fraction = self.and(bits, format.unit() - 1);
        Unpacked {
            negative: self.is_negative(source),
            exponent: self.sub(field, format.bias() + format.fraction_bits() as i32),
            significand: self.or(fraction, format.unit()),
        }
    }

    /// An [ordinary](Self::is_ordinary) float, with all of its format's digits in the significand.
    pub fn unpack(&mut self, source: Operand) -> Unpacked {
        let (format, normal) = (Format::of(source.ty()), self.unpack_normal(source));
        if self.flushes(source.ty()) {
            return normal;
        }
        let bits = self.work_bits(source);
        let is_denormal = self.icmp(Ult, bits, format.unit());
        let zeros = self.leading_zeros(bits);
        let shift = self.sub(zeros, bits.ty().bits() - format.digits);
        let shift = self.binary(Opcode::SMAX, shift, 0);
        let raised = self.shl(bits, shift);
        let lowered = self.sub(Operand::i32(1 - format.bias() - format.fraction_bits() as i32), shift);
        Unpacked {
            exponent: self.select(is_denormal, lowered, normal.exponent),
            significand: self.select(is_denormal, raised, normal.significand),
            ..normal
        }
    }

    /// The leading zeros of `number` as an `i32`, counted as if its lowest bit were set.
    fn leading_zeros(&mut self, number: Operand) -> Operand {
        let nonzero = self.or(number, 1);
        let zeros = self.unary(Opcode::CTLZ.with_flags(Flags::NONZERO), nonzero);
        self.resize(zeros, Type::I32, Extension::Any)
    }

    /// `kept`, with its lowest bit set unless `lost` is zero.
    pub fn jam(&mut self, kept: Operand, lost: Operand) -> Operand {
        if lost.ty() == kept.ty() && self.rules.is_native(Opcode::UMIN, lost.ty()) {
            let bit = self.binary(Opcode::UMIN, lost, 1);
            return self.or(kept, bit);
        }
        let inexact = self.icmp(Ne, lost, 0);
        let bit = self.resize(inexact, kept.ty(), Extension::Zero);
        self.or(kept, bit)
    }

    /// The top `ty` of `number`, [jammed](Self::jam) with the rest.
    pub fn top_bits(&mut self, number: Operand, ty: Type) -> Operand {
        let (have, want) = (number.ty().bits(), ty.bits());
        if have <= want {
            let widened = self.resize(number, ty, Extension::Any);
            return self.shl(widened, want - have);
        }
        let parts = self.regroup(&[number], &[Type::int(have - want), ty]);
        self.jam(parts[1], parts[0])
    }

    /// The float of type `ty` that is nearest to `number`.
    pub fn round_to(&mut self, ty: Type, number: Unpacked) -> Operand {
        let format = Format::of(ty);
        let (work, width) = (format.work_type(), format.work_type().bits() as i32);
        let zeros = self.leading_zeros(number.significand);
        let normalised = self.shl(number.significand, zeros);
        let digits = self.top_bits(normalised, work);
        // One less than the exponent's field, since the leading one adds itself to that.
        let top = self.add(number.exponent, normalised.ty().bits() as i32 - 2 + format.bias());
        let field = self.sub(top, zeros);
        let normal_field = self.binary(Opcode::SMAX, field, 0);
        let too_small = if self.flushes(ty) { Operand::i32(0) } else { self.sub(normal_field, field) };
        let dropped = self.add(too_small, width - format.digits as i32);
        let vanishes = if self.flushes(ty) { self.icmp(Slt, field, 0) } else { self.icmp(Sgt, dropped, width) };
        let dropped = self.binary(Opcode::SMIN, dropped, width);
        let (halved, further) = (self.lshr(digits, 1), self.sub(dropped, 1));
        let (kept, stayed) = (self.lshr(halved, further), self.sub(Operand::i32(width), dropped));
        // On a tie, the lowest kept bit tips the balance.
        let (rest, odd, half) = (self.shl(digits, stayed), self.and(kept, 1), self.sign_bit(work));
        let rest = self.or(rest, odd);
        let rounds_up = self.icmp(Ugt, rest, half);
        let (step, high) =
            (self.resize(rounds_up, work, Extension::Zero), self.resize(normal_field, work, Extension::Zero));
        let (rounded, high) = (self.add(kept, step), self.shl(high, format.fraction_bits()));
        let (bits, overflows) = (self.add(high, rounded), self.icmp(Sge, field, 2 * format.bias()));
        let (bits, is_zero) = (self.select(overflows, format.infinity(), bits), self.icmp(Eq, number.significand, 0));
        let is_zero = self.or(is_zero, vanishes);
        let bits = self.select(is_zero, 0, bits);
        self.signed_float(ty, number.negative, bits)
    }

    /// The float with this sign, and these bits below it.
    pub fn signed_float(&mut self, ty: Type, negative: Operand, magnitude: Operand) -> Operand {
        let int = ty.as_int();
        let (magnitude, sign_bit) = (self.resize(magnitude, int, Extension::Any), self.sign_bit(int));
        let sign = self.select(negative, sign_bit, Operand::int(int, 0));
        let bits = self.or(magnitude, sign);
        self.bitcast(bits, ty)
    }

    /// A NaN, or else an infinity or a zero with the given sign.
    pub fn special_float(&mut self, ty: Type, negative: Operand, is_nan: Operand, is_zero: Operand) -> Operand {
        let format = Format::of(ty);
        let bits = self.select(is_zero, 0, Operand::int(format.work_type(), format.infinity()));
        let bits = self.select(is_nan, format.quiet_nan(), bits);
        self.signed_float(ty, negative, bits)
    }

    /// `fpext` and `fptrunc`.
    pub fn soft_convert(&mut self, ty: Type, source: Operand) -> Operand {
        let number = self.unpack(source);
        let (is_nan, is_zero) = (self.is_nan(source), self.is_zero(source));
        let (rounded, special) = (self.round_to(ty, number), self.special_float(ty, number.negative, is_nan, is_zero));
        let is_ordinary = self.is_ordinary(source);
        self.select(is_ordinary, rounded, special)
    }

    pub fn soft_fma(&mut self, left: Operand, right: Operand, addend: Operand) -> Operand {
        let (ty, digits) = (left.ty(), Format::of(left.ty()).digits);
        // Both terms are moved up until only a bit for the carry and one for the sign are left.
        let work = Type::int((2 * digits + 5).next_multiple_of(WORD));
        let top = work.bits() - 2;
        let [first, second, third] = [left, right, addend].map(|source| self.unpack(source));
        let [factor, other, term] = [first, second, third].map(|it| self.resize(it.significand, work, Extension::Zero));
        let (product, exponent) = (self.mul(factor, other), self.add(first.exponent, second.exponent));
        let product_exponent = self.sub(exponent, top - 2 * digits);
        let (term_exponent, no_term) = (self.sub(third.exponent, top - digits), self.is_zero(addend));
        let term_exponent = self.select(no_term, product_exponent, term_exponent);
        let exponent = self.binary(Opcode::SMAX, product_exponent, term_exponent);
        let (product, term) = (self.shl(product, top - 2 * digits), self.shl(term, top - digits));
        let term = self.select(no_term, 0, term);
        let [product, term] = [(product, product_exponent), (term, term_exponent)].map(|(significand, own)| {
            let distance = self.sub(exponent, own);
            self.shift_jamming(significand, distance)
        });
        let product_negative = self.xor(first.negative, second.negative);
        let subtracts = self.xor(product_negative, third.negative);
        let (total, difference) = (self.add(product, term), self.sub(product, term));
        let sum = self.select(subtracts, difference, total);
        let (flips, remains) = (self.icmp(Slt, sum, 0), self.icmp(Ne, sum, 0));
        let negative = self.xor(product_negative, flips);
        let (negative, significand) = (self.and(negative, remains), self.unary(Opcode::ABS, sum));
        let rounded = self.round_to(ty, Unpacked { negative, exponent, significand });
        self.with_special_sums(rounded, left, right, addend)
    }

    fn shift_jamming(&mut self, number: Operand, count: Operand) -> Operand {
        let count = self.binary(Opcode::UMIN, count, number.ty().bits() - 1);
        let kept = self.lshr(number, count);
        let back = self.shl(kept, count);
        let lost = self.xor(back, number);
        self.jam(kept, lost)
    }

    /// A product with a zero, an infinity or a NaN is exact, so it needs no fusing.
    fn with_special_sums(&mut self, rounded: Operand, left: Operand, right: Operand, addend: Operand) -> Operand {
        let (addend_is_finite, product) = (self.is_finite(addend), self.fmul(left, right));
        let (fused, unfused) = (self.select(addend_is_finite, rounded, addend), self.fadd(product, addend));
        let are_ordinary = self.are_ordinary(left, right);
        self.select(are_ordinary, fused, unfused)
    }

    pub fn are_ordinary(&mut self, left: Operand, right: Operand) -> Operand {
        let [left, right] = [left, right].map(|source| self.is_ordinary(source));
        self.and(left, right)
    }

    /// `frem`, which is exact: long division of the significands, keeping only the remainder.
    pub fn float_remainder(&mut self, flags: Flags, dividend: Operand, divisor: Operand) -> Operand {
        let ty = dividend.ty();
        if flags.contains(Flags::AFN) {
            let quotient = self.binary(Opcode::FDIV.with_flags(flags), dividend, divisor);
            let whole = self.unary(Opcode::FTRUNC, quotient);
            let negated = self.unary(Opcode::FNEG, whole);
            return self.ternary(Opcode::FMULADD, negated, divisor, dividend);
        }
        let [left, right] = [dividend, divisor].map(|source| self.unpack(source));
        let (steps, are_ordinary) = (self.sub(left.exponent, right.exponent), self.are_ordinary(dividend, divisor));
        let is_larger = self.icmp(Sge, steps, 0);
        let divides = self.and(are_ordinary, is_larger);
        let divide = |this: &mut Self| {
            let [doubled, _] = this.repeat([left.significand, steps], |this, [remainder, steps]| {
                let reduced = this.correct_quotient([remainder; 2], right.significand)[1];
                ([this.shl(reduced, 1), this.sub(steps, 1)], this.icmp(Sgt, steps, 0))
            });
            let exponent = this.sub(right.exponent, 1);
            Operands::from_slice(&[this.round_to(ty, Unpacked { exponent, significand: doubled, ..left })])
        };
        let pass = |this: &mut Self| {
            let (is_finite, by_zero, by_nan) = (this.is_finite(dividend), this.is_zero(divisor), this.is_nan(divisor));
            let (passed, is_undefined) =
                (this.select(is_finite, dividend, Operand::float(ty, f64::NAN)), this.or(by_zero, by_nan));
            Operands::from_slice(&[this.select(is_undefined, f64::NAN, passed)])
        };
        self.either(divides, divide, pass)[0]
    }
}
