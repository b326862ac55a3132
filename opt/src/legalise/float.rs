//! Float operations that need no rounding of their own, and 16-bit floats by promotion.

use super::{
    lowering::{Lowering, Operands},
    shape::Extension,
    soft::Format,
};
use lanec_ir::{Effects, Flags, FloatPredicate, Head, IntPredicate, Opcode, Operand, Type};
use smallvec::smallvec;

/// The bits of the mask of `fclass`. Those of the four kinds of number run outwards from the zeros.
const SIGNALLING_NAN: u64 = 1;
const QUIET_NAN: u64 = 1 << 1;
const NEGATIVE_ZERO: u64 = 1 << 5;
const POSITIVE_ZERO: u64 = 1 << 6;

impl Lowering<'_> {
    /// An operation on floats that is not native.
    pub fn float(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        use Opcode as O;
        let (opcode, source, ty) = (head.opcode, sources[0], sources[0].ty());
        if let Some(result) = self.approximate(head, sources) {
            return smallvec![result];
        }
        if let Some(results) = self.call_helper(opcode, ty, types, sources) {
            return results;
        }
        smallvec![match opcode {
            O::FNEG | O::FABS | O::COPYSIGN => self.change_sign(opcode, sources),
            O::FCLASS => self.classify(source, sources[1].as_const().unwrap_or_default()),
            O::FMULADD if self.rules.is_native(O::FMA, ty) => self.op(O::FMA.with_flags(head.flags), ty, sources),
            O::FMULADD => {
                let product = self.binary(O::FMUL.with_flags(head.flags), source, sources[1]);
                self.binary(O::FADD.with_flags(head.flags), product, sources[2])
            }
            O::FMA => self.soft_fma(source, sources[1], sources[2]),
            O::FSUB if self.rules.is_native(O::FADD, ty) => {
                let negated = self.unary(O::FNEG, sources[1]);
                self.binary(O::FADD.with_flags(head.flags), source, negated)
            }
            O::MINIMUM | O::MAXIMUM | O::MINIMUMNUM | O::MAXIMUMNUM => self.extreme(head, source, sources[1]),
            O::LDEXP => self.scale(source, sources[1]),
            O::FREXP => return self.fraction_and_exponent(source, types[1]),
            _ if ty.bits() == 16 => self.promote_float(head, types[0], sources),
            O::FCMP => self.compare_by_helpers(FloatPredicate::from_aux(head.aux), source, sources[1]),
            O::MINNUM | O::MAXNUM => self.extreme(head, source, sources[1]),
            O::FLOOR | O::CEIL | O::FTRUNC | O::RINT | O::ROUND | O::FRACT => self.round(opcode, source),
            O::CANONICALIZE => self.fmul(source, 1.0),
            O::FDIV => self.rounded_quotient(source, sources[1]),
            O::SQRT => self.rounded_root(source),
            O::FREM => self.float_remainder(head.flags, source, sources[1]),
            _ => self.elementary(head, sources),
        }]
    }

    /// Works on 16-bit floats as `f32`. That has over twice their digits, so rounding twice does no harm.
    fn promote_float(&mut self, head: Head, result: Type, sources: &[Operand]) -> Operand {
        let (ty, mut flags) = (sources[0].ty(), head.flags);
        let is_exact = matches!(head.opcode, Opcode::FDIV | Opcode::SQRT | Opcode::FREM);
        if let Some(approximate) = self.native_approximation(head.opcode, ty) {
            return self.op(approximate, ty, sources);
        } else if ty == Type::F16 && head.opcode != Opcode::POW && (!is_exact || flags.contains(Flags::RELAXED)) {
            // Every `f16` is a normal `f32`, and the digits to spare hide the error.
            flags |= Flags::AFN;
        }
        let widen =
            |&source: &Operand| if source.ty() == ty { self.cast(Opcode::FPEXT, Type::F32, source) } else { source };
        let wide: Operands = sources.iter().map(widen).collect();
        if result != ty {
            return self.op(head, result, &wide);
        }
        let exact = self.op(head.with_flags(flags), Type::F32, &wide);
        self.cast(Opcode::FPTRUNC, ty, exact)
    }

    fn native_approximation(&self, opcode: Opcode, ty: Type) -> Option<Opcode> {
        let approximate = match opcode {
            Opcode::EXP2 => Opcode::EXP2_APPROX,
            Opcode::LOG2 => Opcode::LOG2_APPROX,
            _ => return None,
        };
        self.rules.is_native(approximate, ty).then_some(approximate)
    }

    /// The bits of a float.
    pub fn float_bits(&mut self, source: Operand) -> Operand {
        self.bitcast(source, source.ty().as_int())
    }

    /// The bits of a float without its sign.
    pub fn magnitude_bits(&mut self, source: Operand) -> Operand {
        let bits = self.float_bits(source);
        self.and(bits, (source.ty().lane_mask() >> 1) as i64)
    }

    /// Whether the sign bit of a float is set.
    pub fn is_negative(&mut self, source: Operand) -> Operand {
        let bits = self.float_bits(source);
        self.icmp(IntPredicate::Slt, bits, 0)
    }

    fn change_sign(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let ty = sources[0].ty();
        let (last, sign_bit) = (self.float_bits(sources[sources.len() - 1]), self.sign_bit(ty.as_int()));
        let bits = match opcode {
            Opcode::FNEG => self.xor(last, sign_bit),
            Opcode::FABS => self.magnitude_bits(sources[0]),
            _ => {
                let (magnitude, sign) = (self.magnitude_bits(sources[0]), self.and(last, sign_bit));
                self.or(magnitude, sign)
            }
        };
        self.bitcast(bits, ty)
    }

    /// Each class is a range of bit patterns, so each run of classes in the mask is one comparison.
    fn classify(&mut self, source: Operand, mask: u64) -> Operand {
        let format = Format::of(source.ty());
        let (infinity, sign) = (format.infinity(), 1i64 << (source.ty().bits() - 1));
        let starts = [0, 1, format.unit(), infinity, infinity + 1, format.quiet_nan(), sign];
        let classes = |number: &dyn Fn(u32) -> u64| {
            [number(0), number(1), number(2), number(3), SIGNALLING_NAN, QUIET_NAN].map(|class| mask & class != 0)
        };
        let (positive, negative) = (classes(&|kind| POSITIVE_ZERO << kind), classes(&|kind| NEGATIVE_ZERO >> kind));
        let (bits, magnitude) = (self.float_bits(source), self.magnitude_bits(source));
        let mut found = Operand::FALSE;
        for (wanted, tested, base) in
            [([true, true], magnitude, 0), ([true, false], bits, 0), ([false, true], bits, sign)]
        {
            let is_in = |class: usize| class < positive.len() && [positive[class], negative[class]] == wanted;
            for first in (0..positive.len()).filter(|&class| is_in(class) && (class == 0 || !is_in(class - 1))) {
                let end = (first..).find(|&class| !is_in(class)).unwrap_or(first);
                let offset = self.sub(tested, base | starts[first]);
                let within = self.icmp(IntPredicate::Ult, offset, starts[end].wrapping_sub(starts[first]));
                found = self.or(found, within);
            }
        }
        found
    }

    fn compare_by_helpers(&mut self, predicate: FloatPredicate, left: Operand, right: Operand) -> Operand {
        use FloatPredicate::*;
        let Some(helpers) = self.rules.find_compare_helpers(left.ty()) else {
            return self.refuse_operation(Opcode::FCMP, left.ty(), Type::I1);
        };
        let (helper, arguments) = match predicate {
            False => return Operand::FALSE,
            Oeq => (helpers.equal, [left, right]),
            Olt => (helpers.less, [left, right]),
            Ole => (helpers.less_or_equal, [left, right]),
            Ogt => (helpers.less, [right, left]),
            Oge => (helpers.less_or_equal, [right, left]),
            Uno => (helpers.unordered, [left, right]),
            One => {
                let [less, greater] = [Olt, Ogt].map(|side| self.compare_by_helpers(side, left, right));
                return self.or(less, greater);
            }
            _ => {
                let opposite = self.compare_by_helpers(predicate.inverse(), left, right);
                return self.not(opposite);
            }
        };
        let answer = self.call(helper, Effects::PURE, &[Type::I32], &arguments)[0];
        self.icmp(IntPredicate::Ne, answer, 0)
    }

    /// The minimum or maximum, in any of its three flavours.
    fn extreme(&mut self, head: Head, left: Operand, right: Operand) -> Operand {
        use Opcode as O;
        let (opcode, ty, may_be_nan) = (head.opcode, left.ty(), !head.flags.contains(Flags::NNAN));
        let least = matches!(opcode, O::MINNUM | O::MINIMUM | O::MINIMUMNUM);
        let plain = if least { O::MINNUM } else { O::MAXNUM };
        let nan_wins = matches!(opcode, O::MINIMUM | O::MAXIMUM);
        let mut result = if self.rules.is_native(plain, ty) {
            let quiets = may_be_nan && !nan_wins;
            let [left, right] = [left, right].map(|it| if quiets { self.unary(O::CANONICALIZE, it) } else { it });
            self.binary(plain.with_flags(head.flags), left, right)
        } else {
            let mut left_wins = self.fcmp(if least { FloatPredicate::Olt } else { FloatPredicate::Ogt }, left, right);
            if may_be_nan && !nan_wins {
                let right_is_nan = self.fcmp(FloatPredicate::Uno, right, right);
                left_wins = self.or(left_wins, right_is_nan);
            }
            self.select(left_wins, left, right)
        };
        if opcode != plain && !head.flags.contains(Flags::NSZ) {
            // Equal numbers differ at most in the sign of a zero.
            let (left_bits, right_bits) = (self.float_bits(left), self.float_bits(right));
            let merged = self.binary(if least { O::OR } else { O::AND }, left_bits, right_bits);
            let (merged, same) = (self.bitcast(merged, ty), self.fcmp(FloatPredicate::Oeq, left, right));
            result = self.select(same, merged, result);
        }
        if nan_wins && may_be_nan {
            let unordered = self.fcmp(FloatPredicate::Uno, left, right);
            result = self.select(unordered, f64::NAN, result);
        }
        result
    }

    fn round(&mut self, opcode: Opcode, source: Operand) -> Operand {
        let (ty, format) = (source.ty(), Format::of(source.ty()));
        let all_integers = format.unit() as f64;
        match opcode {
            Opcode::FTRUNC => self.truncate(source),
            Opcode::RINT => {
                // The sum has no digits left for a fraction.
                let magnitude = self.unary(Opcode::FABS, source);
                let raised = self.fadd(magnitude, all_integers);
                let rounded = self.fsub(raised, all_integers);
                let signed = self.binary(Opcode::COPYSIGN, rounded, source);
                let is_small = self.fcmp(FloatPredicate::Olt, magnitude, all_integers);
                self.select(is_small, signed, source)
            }
            Opcode::FRACT => {
                let floor = self.unary(Opcode::FLOOR, source);
                let (fraction, below_one) = (self.fsub(source, floor), 1.0 - 0.5 / all_integers);
                let is_one = self.fcmp(FloatPredicate::Oge, fraction, 1.0);
                self.select(is_one, below_one, fraction)
            }
            Opcode::ROUND => {
                let whole = self.unary(Opcode::FTRUNC, source);
                let fraction = self.fsub(source, whole);
                let distance = self.unary(Opcode::FABS, fraction);
                let moves = self.fcmp(FloatPredicate::Oge, distance, 0.5);
                let step = self.select(moves, 1.0, Operand::float(ty, 0.0));
                let step = self.binary(Opcode::COPYSIGN, step, source);
                self.fadd(whole, step)
            }
            _ => {
                let (beyond, step) =
                    if opcode == Opcode::FLOOR { (FloatPredicate::Olt, -1.0) } else { (FloatPredicate::Ogt, 1.0) };
                let whole = self.unary(Opcode::FTRUNC, source);
                let (moves, moved) = (self.fcmp(beyond, source, whole), self.fadd(whole, step));
                self.select(moves, moved, whole)
            }
        }
    }

    /// Clears the bits that lie behind the point.
    fn truncate(&mut self, source: Operand) -> Operand {
        let (format, int) = (Format::of(source.ty()), source.ty().as_int());
        let field = self.exponent_field(source);
        let exponent = self.sub(field, format.bias());
        let kept = self.clamp(exponent, 0, format.fraction_bits().into());
        let mask = self.ashr(Operand::int(int, -format.unit()), kept);
        let (below_one, sign_bit) = (self.icmp(IntPredicate::Slt, exponent, 0), self.sign_bit(int));
        let (mask, bits) = (self.select(below_one, sign_bit, mask), self.float_bits(source));
        let whole = self.and(bits, mask);
        self.bitcast(whole, source.ty())
    }

    /// `2^exponent`, which must be a normal number.
    pub fn power_of_two(&mut self, ty: Type, exponent: Operand) -> Operand {
        let format = Format::of(ty);
        let field = self.add(exponent, format.bias());
        let field = self.resize(field, ty.as_int(), Extension::Zero);
        let bits = self.shl(field, format.fraction_bits());
        self.bitcast(bits, ty)
    }

    fn scale(&mut self, source: Operand, exponent: Operand) -> Operand {
        let (ty, bias) = (source.ty(), i64::from(Format::of(source.ty()).bias()));
        if exponent.as_signed().is_some_and(|exponent| (1 - bias..=bias).contains(&exponent)) {
            let factor = self.power_of_two(ty, exponent);
            return self.fmul(source, factor);
        }
        // Further than this, every number overflows or vanishes.
        let exponent = self.clamp(exponent, -4 * bias, 4 * bias);
        let mut number = self.unpack(source);
        number.exponent = self.add(number.exponent, exponent);
        let (scaled, is_ordinary) = (self.round_to(ty, number), self.is_ordinary(source));
        self.select(is_ordinary, scaled, source)
    }

    fn fraction_and_exponent(&mut self, source: Operand, exponent_type: Type) -> Operands {
        let (ty, format) = (source.ty(), Format::of(source.ty()));
        if exponent_type != Type::I32 && self.rules.is_native(Opcode::FREXP, ty) {
            let [fraction, exponent] = self.op2(Opcode::FREXP, Type::I32, &[source]);
            return smallvec![fraction, self.resize(exponent, exponent_type, Extension::Sign)];
        }
        let (number, is_ordinary) = (self.unpack(source), self.is_ordinary(source));
        let digits = self.resize(number.significand, ty.as_int(), Extension::Any);
        // The leading one adds itself to the exponent's field.
        let bits = self.add(digits, i64::from(format.bias() - 2) * format.unit());
        let magnitude = self.bitcast(bits, ty);
        let fraction = self.binary(Opcode::COPYSIGN, magnitude, source);
        let exponent = self.add(number.exponent, format.digits);
        let exponent = self.select(is_ordinary, exponent, Operand::i32(0));
        smallvec![self.select(is_ordinary, fraction, source), self.resize(exponent, exponent_type, Extension::Sign)]
    }
}
