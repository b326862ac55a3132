//! Exponentials, logarithms and trigonometry on `f32`, from the approximate operations of GPUs.

use super::{lowering::Lowering, quotient::DENORMAL_SCALE, shape::Extension};
use lanec_ir::{Flags, FloatPredicate::*, Head, IntPredicate, Opcode, Operand, Type};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_10, LOG2_E, LOG10_2, PI, SQRT_2, TAU};

/// Beyond 2 to this power and its inverse, an `f32` overflows or vanishes.
const BEYOND_RANGE: f64 = 160.0;
/// The bits of an `f32` that hold its upper 12 digits; the product of two such numbers is exact.
const UPPER_DIGITS: u32 = !0xfff;
/// Below this, the hyperbolic functions use their series, since the exponentials would cancel.
const SERIES_LIMIT: f64 = 0.5;
/// The Taylor series of three odd functions, as the coefficients of `x^3`, `x^5` and so on.
const SINH_SERIES: [f64; 4] = [1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362_880.0];
const TANH_SERIES: [f64; 7] = [
    -1.0 / 3.0,
    2.0 / 15.0,
    -17.0 / 315.0,
    62.0 / 2835.0,
    -1382.0 / 155_925.0,
    21_844.0 / 6_081_075.0,
    -929_569.0 / 638_512_875.0,
];
const ATAN_SERIES: [f64; 8] =
    [-1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0, 1.0 / 17.0];

/// `number` as a sum whose first part has only the bits `kept` of an `f32`.
fn split_constant(number: f64, kept: u32) -> (f64, f64) {
    let upper = f64::from(f32::from_bits((number as f32).next_down().to_bits() & kept));
    (upper, number - upper)
}

impl Lowering<'_> {
    pub fn elementary(&mut self, head: Head, sources: &[Operand]) -> Operand {
        use Opcode as O;
        let (opcode, flags, source, ty) = (head.opcode, head.flags, sources[0], sources[0].ty());
        if opcode == O::POWI {
            return self.integer_power(flags, source, sources[1]);
        } else if opcode == O::RSQ_APPROX {
            let root = self.unary(O::SQRT_APPROX, source);
            return self.unary(O::RCP_APPROX, root);
        } else if ty != Type::F32 || !self.rules.is_native(O::EXP2_APPROX, ty) {
            return self.refuse_operation(opcode, ty, ty);
        }
        match opcode {
            O::EXP2 => self.exp2(flags, source),
            O::EXP => self.exponential(flags, source, LOG2_E),
            O::EXP10 => self.exponential(flags, source, LOG2_10),
            O::LOG2 => self.log2(flags, source),
            O::LOG => self.logarithm(flags, source, LN_2),
            O::LOG10 => self.logarithm(flags, source, LOG10_2),
            O::POW => self.power(flags, source, sources[1]),
            O::SIN | O::COS => {
                let turns = self.fmul(source, 1.0 / TAU);
                self.unary(if opcode == O::SIN { O::SIN_TURNS } else { O::COS_TURNS }, turns)
            }
            O::TAN => {
                let [sine, cosine] = [O::SIN, O::COS].map(|opcode| self.unary(opcode, source));
                self.relaxed_quotient(sine, cosine)
            }
            O::ATAN => self.angle(source, Operand::float(ty, 1.0)),
            O::ATAN2 => self.angle(source, sources[1]),
            O::ASIN | O::ACOS => {
                let (above, below) = (self.fadd(source, 1.0), self.fsub(Operand::float(ty, 1.0), source));
                let square = self.fmul(above, below);
                let other = self.unary(O::SQRT.with_flags(Flags::AFN), square);
                if opcode == O::ASIN { self.angle(source, other) } else { self.angle(other, source) }
            }
            O::SINH | O::COSH | O::TANH => self.hyperbolic(opcode, flags, source),
            _ => self.refuse_operation(opcode, ty, ty),
        }
    }

    fn relaxed_quotient(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        self.binary(Opcode::FDIV.with_flags(Flags::RELAXED), dividend, divisor)
    }

    fn ignores_denormals(&self, flags: Flags) -> bool {
        flags.contains(Flags::AFN) || self.flushes(Type::F32)
    }

    fn exp2(&mut self, flags: Flags, exponent: Operand) -> Operand {
        if self.ignores_denormals(flags) {
            return self.unary(Opcode::EXP2_APPROX, exponent);
        }
        let is_denormal = self.fcmp(Olt, exponent, f64::from(f32::MIN_EXP - 1));
        let offset = self.select(is_denormal, f64::from(DENORMAL_SCALE), Operand::float(Type::F32, 0.0));
        let raised = self.fadd(exponent, offset);
        let power = self.unary(Opcode::EXP2_APPROX, raised);
        self.scale_if(is_denormal, power, -DENORMAL_SCALE)
    }

    fn log2(&mut self, flags: Flags, source: Operand) -> Operand {
        if self.ignores_denormals(flags) {
            return self.unary(Opcode::LOG2_APPROX, source);
        }
        let is_denormal = self.fcmp(Olt, source, f64::from(f32::MIN_POSITIVE));
        let scaled = self.scale_if(is_denormal, source, DENORMAL_SCALE);
        let offset = self.select(is_denormal, f64::from(DENORMAL_SCALE), Operand::float(Type::F32, 0.0));
        let logarithm = self.unary(Opcode::LOG2_APPROX, scaled);
        self.fsub(logarithm, offset)
    }

    fn logarithm(&mut self, flags: Flags, source: Operand, log_of_two: f64) -> Operand {
        let binary = self.log2(flags, source);
        if flags.contains(Flags::AFN) {
            return self.fmul(binary, log_of_two);
        }
        let (upper, lower) = split_constant(log_of_two, u32::MAX);
        let correction = self.fmul(binary, lower);
        self.ternary(Opcode::FMULADD, binary, upper, correction)
    }

    /// `2^(source * factor)`. The product's rounding error would grow with it, so that is carried along.
    fn exponential(&mut self, flags: Flags, source: Operand, factor: f64) -> Operand {
        if flags.contains(Flags::AFN) {
            let exponent = self.fmul(source, factor);
            return self.exp2(flags, exponent);
        }
        let (product, error) = self.exact_product(source, factor);
        let whole = self.unary(Opcode::RINT, product);
        let fraction = self.fsub(product, whole);
        let fraction = self.fadd(fraction, error);
        let (power, exponent) =
            (self.unary(Opcode::EXP2_APPROX, fraction), self.cast(Opcode::FPTOSI, Type::I32, whole));
        let scaled = if self.rules.is_native(Opcode::LDEXP, Type::F32) {
            self.binary(Opcode::LDEXP, power, exponent)
        } else {
            let half = self.ashr(exponent, 1);
            [half, self.sub(exponent, half)].into_iter().fold(power, |power, exponent| {
                let factor = self.power_of_two(Type::F32, exponent);
                self.fmul(power, factor)
            })
        };
        let limit = BEYOND_RANGE / factor;
        let (vanishes, overflows) = (self.fcmp(Olt, source, -limit), self.fcmp(Ogt, source, limit));
        let result = self.select(vanishes, 0.0, scaled);
        let result = self.select(overflows, f64::INFINITY, result);
        self.keep_nan(flags, source, result)
    }

    /// `source` if that is NaN, else `result`, which a NaN makes poison.
    fn keep_nan(&mut self, flags: Flags, source: Operand, result: Operand) -> Operand {
        if flags.contains(Flags::NNAN) {
            return result;
        }
        let is_nan = self.fcmp(Uno, source, source);
        self.select(is_nan, source, result)
    }

    /// `source * factor` as a sum of two.
    fn exact_product(&mut self, source: Operand, factor: f64) -> (Operand, Operand) {
        if self.rules.is_native(Opcode::FMA, Type::F32) {
            let (upper, lower) = split_constant(factor, u32::MAX);
            let product = self.fmul(source, upper);
            let negated = self.unary(Opcode::FNEG, product);
            let error = self.ternary(Opcode::FMA, source, upper, negated);
            return (product, self.ternary(Opcode::FMA, source, lower, error));
        }
        let ((upper, lower), bits) = (split_constant(factor, UPPER_DIGITS), self.float_bits(source));
        let leading = self.and(bits, UPPER_DIGITS);
        let leading = self.bitcast(leading, Type::F32);
        let (trailing, error) = (self.fsub(source, leading), self.fmul(source, lower));
        (self.fmul(leading, upper), self.ternary(Opcode::FMULADD, trailing, upper, error))
    }

    fn power(&mut self, flags: Flags, base: Operand, exponent: Operand) -> Operand {
        let magnitude = self.unary(Opcode::FABS, base);
        let logarithm = self.log2(flags, magnitude);
        let product = self.fmul(logarithm, exponent);
        let (of_one, to_zero) = (self.fcmp(Oeq, magnitude, 1.0), self.fcmp(Oeq, exponent, 0.0));
        let is_one = self.or(of_one, to_zero);
        let product = self.select(is_one, 0.0, product);
        let power = self.exp2(flags, product);
        let half = self.fmul(exponent, 0.5);
        let [is_whole, is_even] = [exponent, half].map(|number| {
            let whole = self.unary(Opcode::FTRUNC, number);
            self.fcmp(Oeq, whole, number)
        });
        let is_odd = self.select(is_even, Operand::FALSE, is_whole);
        let sign = self.select(is_odd, base, magnitude);
        let signed = self.binary(Opcode::COPYSIGN, power, sign);
        let (is_negative, is_finite) = (self.fcmp(Olt, base, 0.0), self.fcmp(Ogt, base, f64::NEG_INFINITY));
        let needs_whole = self.and(is_negative, is_finite);
        let is_undefined = self.select(is_whole, Operand::FALSE, needs_whole);
        self.select(is_undefined, f64::NAN, signed)
    }

    /// Squares and multiplies, for any float type.
    fn integer_power(&mut self, flags: Flags, base: Operand, exponent: Operand) -> Operand {
        let one = Operand::float(base.ty(), 1.0);
        let power = if let Some(magnitude) = exponent.as_signed().map(i64::unsigned_abs) {
            (0..u64::BITS - magnitude.leading_zeros()).rev().fold(one, |power, bit| {
                let squared = if power == one { one } else { self.fmul(power, power) };
                if magnitude >> bit & 1 == 0 { squared } else { self.times(squared, base) }
            })
        } else {
            let magnitude = self.unary(Opcode::ABS, exponent);
            self.repeat([one, base, magnitude], |this, [power, square, bits]| {
                let (product, is_set) = (this.fmul(power, square), this.resize(bits, Type::I1, Extension::Any));
                let next = [this.select(is_set, product, power), this.fmul(square, square), this.lshr(bits, 1)];
                (next, this.icmp(IntPredicate::Ne, next[2], 0))
            })[0]
        };
        let inverts = self.icmp(IntPredicate::Slt, exponent, 0);
        if inverts == Operand::FALSE {
            return power;
        }
        let inverse = self.binary(Opcode::FDIV.with_flags(flags), one, power);
        self.select(inverts, inverse, power)
    }

    /// `x + x^3 * (c0 + x^2 * (c1 + ...))`
    fn odd_series(&mut self, source: Operand, coefficients: &[f64]) -> Operand {
        let square = self.fmul(source, source);
        let mut terms = coefficients.iter().rev().map(|&coefficient| Operand::float(Type::F32, coefficient));
        let highest = terms.next().expect("a series has terms");
        let sum = terms.fold(highest, |sum, term| self.ternary(Opcode::FMULADD, square, sum, term));
        let cube = self.fmul(square, source);
        self.ternary(Opcode::FMULADD, cube, sum, source)
    }

    /// `atan2`: the angle is found within the first eighth of a turn, and then mirrored.
    fn angle(&mut self, y: Operand, x: Operand) -> Operand {
        let [height, width] = [y, x].map(|source| self.unary(Opcode::FABS, source));
        let is_steep = self.fcmp(Ogt, height, width);
        let (lesser, greater) = (self.select(is_steep, width, height), self.select(is_steep, height, width));
        let (slope, is_diagonal) = (self.relaxed_quotient(lesser, greater), self.fcmp(Oeq, height, width));
        let (slope, is_origin) = (self.select(is_diagonal, 1.0, slope), self.fcmp(Oeq, greater, 0.0));
        let is_flat = self.and(is_origin, is_diagonal);
        let slope = self.select(is_flat, 0.0, slope);
        // Above a sixteenth of a turn, it is measured from the diagonal.
        let (is_far, below, above) =
            (self.fcmp(Ogt, slope, SQRT_2 - 1.0), self.fsub(slope, 1.0), self.fadd(slope, 1.0));
        let turned = self.binary(Opcode::FDIV.with_flags(Flags::AFN), below, above);
        let reduced = self.select(is_far, turned, slope);
        let (angle, start) =
            (self.odd_series(reduced, &ATAN_SERIES), self.select(is_far, FRAC_PI_4, Operand::float(Type::F32, 0.0)));
        let angle = self.fadd(angle, start);
        let angle =
            [(is_steep, FRAC_PI_2), (self.is_negative(x), PI)].into_iter().fold(angle, |angle, (mirrors, end)| {
                let mirrored = self.fsub(Operand::float(Type::F32, end), angle);
                self.select(mirrors, mirrored, angle)
            });
        self.binary(Opcode::COPYSIGN, angle, y)
    }

    fn hyperbolic(&mut self, opcode: Opcode, flags: Flags, source: Operand) -> Operand {
        let magnitude = self.unary(Opcode::FABS, source);
        let (large, series) = if opcode == Opcode::TANH {
            let power = self.exponential(flags, magnitude, 2.0 * LOG2_E);
            let above = self.fadd(power, 1.0);
            let inverse = self.unary(Opcode::RCP_APPROX, above);
            (self.ternary(Opcode::FMULADD, inverse, -2.0, 1.0), &TANH_SERIES[..])
        } else {
            // Half the exponential is made from its root, so that it overflows no earlier than the result.
            let root = self.exponential(flags, magnitude, 0.5 * LOG2_E);
            let half_root = self.fmul(root, 0.5);
            let half = self.fmul(half_root, root);
            let inverse = self.unary(Opcode::RCP_APPROX, half);
            let sum = self.ternary(Opcode::FMULADD, inverse, if opcode == Opcode::COSH { 0.25 } else { -0.25 }, half);
            if opcode == Opcode::COSH {
                return sum;
            }
            (sum, &SINH_SERIES[..])
        };
        let (small, is_small) = (self.odd_series(magnitude, series), self.fcmp(Olt, magnitude, SERIES_LIMIT));
        let result = self.select(is_small, small, large);
        self.binary(Opcode::COPYSIGN, result, source)
    }
}
