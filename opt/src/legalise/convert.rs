//! Conversions between floats, and between floats and integers.

use super::{
    lowering::{Lowering, Operands},
    quotient::two_to,
    shape::{Extension, WORD},
    soft::{Format, Unpacked},
};
use lanec_ir::{FloatPredicate, Head, IntPredicate, Opcode, Operand, Type};

/// How far up the bits of a `bf16` lie in an `f32`.
const BFLOAT_SHIFT: u32 = 16;

impl Lowering<'_> {
    /// A conversion that is not native.
    pub fn convert(&mut self, head: Head, ty: Type, source: Operand) -> Operand {
        use Opcode as O;
        let opcode = head.opcode;
        if let Some(results) = self.call_helper(opcode, ty, &[ty], &[source]) {
            return results[0];
        }
        match opcode {
            O::TRUNC | O::ZEXT | O::SEXT => self.resize_parts(head, ty, source),
            O::FPEXT | O::FPTRUNC => self.change_format(ty, source),
            O::UITOFP | O::SITOFP => self.integer_to_float(opcode, ty, source),
            O::FPTOUI | O::FPTOSI if source.ty() == Type::F16 && ty.bits() > WORD => {
                let word = self.op(head, Type::I32, &[source]);
                self.resize(word, ty, Extension::of_signed(opcode == O::FPTOSI))
            }
            _ if source.ty().lane_bits() == 16 => {
                let wide = self.cast(O::FPEXT, source.ty().with_lane(Type::F32), source);
                self.op(head, ty, &[wide])
            }
            O::FPTOUI | O::FPTOSI => self.float_to_integer(opcode, ty, source),
            _ => self.saturate(opcode == O::FPTOSI_SAT, ty, source),
        }
    }

    fn change_format(&mut self, ty: Type, source: Operand) -> Operand {
        if let Some(number) = source.as_float().filter(|number| !number.is_nan() && ty.bits() >= WORD) {
            return Operand::float(ty, number);
        }
        match (source.ty(), ty) {
            (Type::BF16, Type::F32) => {
                let bits = self.float_bits(source);
                let word = self.resize(bits, Type::I32, Extension::Any);
                let raised = self.shl(word, BFLOAT_SHIFT);
                self.bitcast(raised, ty)
            }
            (Type::F16 | Type::BF16, Type::F64) => {
                let single = self.cast(Opcode::FPEXT, Type::F32, source);
                self.cast(Opcode::FPEXT, ty, single)
            }
            (Type::F32, Type::BF16) => self.round_to_bfloat(source),
            (Type::F64, Type::F16) if self.rules.is_native_conversion(Opcode::FPTRUNC, Type::F64, Type::F32) => {
                let single = self.round_to_odd(source);
                self.cast(Opcode::FPTRUNC, ty, single)
            }
            _ => self.soft_convert(ty, source),
        }
    }

    /// The `f32` towards zero from an `f64`, made odd unless it is exact. Rounding that again does no harm.
    fn round_to_odd(&mut self, source: Operand) -> Operand {
        let nearest = self.cast(Opcode::FPTRUNC, Type::F32, source);
        let (back, bits) = (self.cast(Opcode::FPEXT, Type::F64, nearest), self.float_bits(nearest));
        let [rounded, exact] = [back, source].map(|number| self.unary(Opcode::FABS, number));
        let (grew, differs) =
            (self.fcmp(FloatPredicate::Ogt, rounded, exact), self.fcmp(FloatPredicate::One, back, source));
        let [excess, odd] = [grew, differs].map(|truth| self.resize(truth, Type::I32, Extension::Zero));
        let truncated = self.sub(bits, excess);
        let jammed = self.or(truncated, odd);
        self.bitcast(jammed, Type::F32)
    }

    /// Adds just under half a unit, and the lowest kept bit to break ties.
    fn round_to_bfloat(&mut self, source: Operand) -> Operand {
        let bits = self.float_bits(source);
        let upper = self.lshr(bits, BFLOAT_SHIFT);
        let (odd, biased) = (self.and(upper, 1), self.add(bits, (1 << (BFLOAT_SHIFT - 1)) - 1));
        let (rounded, quiet) = (self.add(biased, odd), self.or(bits, Format::of(Type::F32).quiet_nan()));
        let has_compare = self.rules.is_native(Opcode::FCMP, Type::F32);
        let is_nan = if has_compare { self.fcmp(FloatPredicate::Uno, source, source) } else { self.is_nan(source) };
        let chosen = self.select(is_nan, quiet, rounded);
        let upper = self.lshr(chosen, BFLOAT_SHIFT);
        let narrow = self.resize(upper, Type::I16, Extension::Any);
        self.bitcast(narrow, Type::BF16)
    }

    fn integer_to_float(&mut self, opcode: Opcode, ty: Type, source: Operand) -> Operand {
        let (from, signed) = (source.ty(), opcode == Opcode::SITOFP);
        if from == Type::I1 {
            return self.select(source, if signed { -1.0 } else { 1.0 }, Operand::float(ty, 0.0));
        }
        let used = if signed { self.signed_bits(source) } else { self.unsigned_bits(source) };
        let whole_words = if used <= WORD && !from.is_vector() { Type::I32 } else { self.promoted_type(from) };
        if whole_words != from {
            let resized = self.resize(source, whole_words, Extension::of_signed(signed));
            return self.cast(opcode, ty, resized);
        }
        // What an `f32` has to round is too large for an `f16` anyway.
        if ty == Type::F16 || ty == Type::BF16 && used <= f32::MANTISSA_DIGITS {
            let single = self.cast(opcode, Type::F32, source);
            return self.cast(Opcode::FPTRUNC, ty, single);
        }
        let in_halves = from == Type::I64 && self.rules.is_native_conversion(Opcode::UITOFP, Type::I32, ty);
        if in_halves && ty == Type::F64 {
            let words = self.words(source);
            let (low, high) = (self.cast(Opcode::UITOFP, ty, words[0]), self.cast(opcode, ty, words[1]));
            return self.ternary(Opcode::FMULADD, high, two_to(WORD as i32), low);
        }
        let negative = if signed { self.icmp(IntPredicate::Slt, source, 0) } else { Operand::FALSE };
        let significand = if signed { self.unary(Opcode::ABS, source) } else { source };
        if !in_halves {
            return self.round_to(ty, Unpacked { negative, exponent: Operand::i32(0), significand });
        }
        let magnitude = self.double_word_to_single(significand);
        let negated = self.unary(Opcode::FNEG, magnitude);
        self.select(negative, negated, magnitude)
    }

    /// Shifts the number until it fills the upper word, converts that, and scales it back.
    fn double_word_to_single(&mut self, number: Operand) -> Operand {
        let upper = self.words(number)[1];
        let zeros = self.unary(Opcode::CTLZ, upper);
        let raised = self.shl(number, zeros);
        let (top, exponent) = (self.top_bits(raised, Type::I32), self.sub(Operand::i32(WORD as i32), zeros));
        let float = self.cast(Opcode::UITOFP, Type::F32, top);
        if self.rules.is_native(Opcode::LDEXP, Type::F32) {
            return self.binary(Opcode::LDEXP, float, exponent);
        }
        let factor = self.power_of_two(Type::F32, exponent);
        self.fmul(float, factor)
    }

    fn float_to_integer(&mut self, opcode: Opcode, ty: Type, source: Operand) -> Operand {
        let (from, signed, wide) = (source.ty(), opcode == Opcode::FPTOSI, self.promoted_type(ty));
        if wide != ty {
            let held = self.cast(opcode, wide, source);
            return self.narrowed(ty, held, Extension::of_signed(signed));
        }
        let in_halves = ty == Type::I64 && self.rules.is_native_conversion(Opcode::FPTOUI, from, Type::I32);
        let magnitude = if in_halves { self.float_to_double_word(source) } else { self.whole_part(ty, source) };
        if !signed {
            return magnitude;
        }
        let bits = self.float_bits(source);
        let top = self.words(bits).pop().expect("it has a word");
        let sign = Operands::from_elem(self.sign_mask(top), (ty.bits() / WORD) as usize);
        let sign = self.join_words(&sign);
        self.apply_sign(magnitude, sign)
    }

    fn float_to_double_word(&mut self, source: Operand) -> Operand {
        let magnitude = self.unary(Opcode::FABS, source);
        let scaled = self.fmul(magnitude, two_to(-(WORD as i32)));
        let high = self.unary(Opcode::FTRUNC, scaled);
        let low = self.ternary(Opcode::FMULADD, high, -two_to(WORD as i32), magnitude);
        let words = [low, high].map(|half| self.cast(Opcode::FPTOUI, Type::I32, half));
        self.join_words(&words)
    }

    /// The magnitude of a float without its fraction.
    fn whole_part(&mut self, ty: Type, source: Operand) -> Operand {
        let number = self.unpack_normal(source);
        let (down, up) = (self.negate(number.exponent), self.binary(Opcode::SMAX, number.exponent, 0));
        let down = self.clamp(down, 0, Format::of(source.ty()).digits.into());
        let whole = self.lshr(number.significand, down);
        let whole = self.resize(whole, ty, Extension::Zero);
        self.shl(whole, up)
    }

    fn saturate(&mut self, signed: bool, ty: Type, source: Operand) -> Operand {
        let (opcode, saturating) =
            if signed { (Opcode::FPTOSI, Opcode::FPTOSI_SAT) } else { (Opcode::FPTOUI, Opcode::FPTOUI_SAT) };
        if ty.bits() < WORD && self.rules.is_native_conversion(saturating, source.ty(), Type::I32) {
            let (word, greatest) =
                (self.cast(saturating, Type::I32, source), (ty.lane_mask() >> u32::from(signed)) as i64);
            let held =
                if signed { self.clamp(word, !greatest, greatest) } else { self.binary(Opcode::UMIN, word, greatest) };
            return self.narrowed(ty, held, Extension::of_signed(signed));
        }
        let limit = two_to(ty.bits() as i32 - i32::from(signed));
        let least = if signed { self.sign_bit(ty) } else { Operand::int(ty, 0) };
        let (inside, greatest) = (self.cast(opcode, ty, source), self.not(least));
        let too_low = self.fcmp(FloatPredicate::Ule, source, if signed { -limit } else { 0.0 });
        let (result, too_high) = (self.select(too_low, least, inside), self.fcmp(FloatPredicate::Oge, source, limit));
        let result = self.select(too_high, greatest, result);
        let is_nan = if signed { self.fcmp(FloatPredicate::Uno, source, source) } else { Operand::FALSE };
        self.select(is_nan, 0, result)
    }
}
