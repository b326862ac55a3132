//! Float division and square roots: approximate where the flags allow, else rounded correctly.

use super::{
    divide::UNDERESTIMATE,
    lowering::Lowering,
    shape::{Extension, WORD},
    shorthand::Source,
    soft::{Format, Unpacked},
};
use lanec_ir::{Flags, FloatPredicate::*, Head, IntPredicate, Opcode, Operand, Type};

/// Divisors beyond 2 to this power, or below its inverse, are scaled so that their reciprocals are normal.
const EXTREME_EXPONENT: i32 = 96;
/// The power of two by which extreme `f32` sources are scaled.
const SCALE_EXPONENT: i32 = 64;
/// The quotient bits that one product with an approximate reciprocal is trusted for.
const DIGITS_PER_STEP: u32 = 13;

/// The power of two that makes every denormal `f32` a normal number.
pub(super) const DENORMAL_SCALE: i32 = 32;
/// The power of two that keeps the residues of a small `f64` root normal.
const DOUBLE_SCALE: i32 = 256;
/// How many of the latest roots are searched for a divisor.
const SHARED_ROOTS: usize = 32;

/// A square root that has been expanded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Root {
    root: Operand,
    square: Operand,
    flags: Flags,
}

pub(super) fn two_to(exponent: i32) -> f64 {
    2f64.powi(exponent)
}

impl Lowering<'_> {
    /// Whether an `fdiv` or `sqrt` is to use the approximate operations.
    #[inline]
    pub fn may_approximate(&self, head: Head, sources: &[Operand]) -> bool {
        let basis = match head.opcode {
            Opcode::FDIV => Opcode::RCP_APPROX,
            Opcode::SQRT => Opcode::SQRT_APPROX,
            _ => return false,
        };
        let ty = sources[0].ty();
        self.rules.is_native(basis, ty)
            && match ty {
                Type::F32 => head.flags.intersects(Flags::AFN | Flags::RELAXED),
                Type::F16 => head.flags.contains(Flags::AFN),
                _ => ty == Type::F64 && head.flags.contains(Flags::AFN) && head.opcode == Opcode::FDIV,
            }
    }

    pub fn approximate(&mut self, head: Head, sources: &[Operand]) -> Option<Operand> {
        if !self.may_approximate(head, sources) {
            return None;
        }
        let source = sources[0];
        Some(match head.opcode {
            Opcode::FDIV if source.ty() == Type::F64 => self.refined_quotient(source, sources[1]),
            Opcode::FDIV => self.approximate_quotient(head.flags, source, sources[1]),
            _ => {
                let root = self.approximate_root(Opcode::SQRT_APPROX, head.flags, source);
                self.note_root(root, source, head.flags)
            }
        })
    }

    /// The root or its inverse, as `opcode` says.
    fn approximate_root(&mut self, opcode: Opcode, flags: Flags, square: Operand) -> Operand {
        if flags.contains(Flags::AFN) || self.flushes(square.ty()) {
            return self.unary(opcode, square);
        }
        let is_denormal = self.fcmp(Olt, square, f64::from(f32::MIN_POSITIVE));
        let scaled = self.scale_if(is_denormal, square, DENORMAL_SCALE);
        let root = self.unary(opcode, scaled);
        self.scale_if(is_denormal, root, DENORMAL_SCALE / if opcode == Opcode::RSQ_APPROX { 2 } else { -2 })
    }

    fn note_root(&mut self, root: Operand, square: Operand, flags: Flags) -> Operand {
        self.buffers.roots.push(Root { root, square, flags });
        root
    }

    /// One step gives the inverse of a root more closely than a relaxed division by that root would.
    fn inverse_of_root(&mut self, divisor: Operand) -> Option<Operand> {
        let Root { square, flags, .. } =
            *self.buffers.roots.iter().rev().take(SHARED_ROOTS).find(|known| known.root == divisor)?;
        self.rules
            .is_native(Opcode::RSQ_APPROX, divisor.ty())
            .then(|| self.approximate_root(Opcode::RSQ_APPROX, flags, square))
    }

    /// `source`, times `2^exponent` if `condition` holds.
    pub fn scale_if(&mut self, condition: Operand, source: Operand, exponent: i32) -> Operand {
        // Small integers make cheaper constants than floats do.
        if self.rules.is_native(Opcode::LDEXP, source.ty()) {
            let exponent = self.select(condition, exponent, Operand::i32(0));
            return self.binary(Opcode::LDEXP, source, exponent);
        }
        let factor = self.select(condition, two_to(exponent), Operand::float(source.ty(), 1.0));
        self.fmul(source, factor)
    }

    fn approximate_quotient(&mut self, flags: Flags, dividend: Operand, divisor: Operand) -> Operand {
        let ty = dividend.ty();
        if let Some(inverse) =
            divisor.as_float().map(f64::recip).filter(|&it| ty == Type::F32 && (it as f32).is_normal())
        {
            return self.fmul(dividend, inverse);
        }
        if let Some(inverse) = self.inverse_of_root(divisor) {
            return self.times(dividend, inverse);
        }
        let is_inverse = dividend.as_float().map(f64::abs) == Some(1.0);
        if flags.contains(Flags::AFN) || self.flushes(ty) && (is_inverse || flags.contains(Flags::ARCP)) {
            let inverse = self.unary(Opcode::RCP_APPROX, divisor);
            return self.times(dividend, inverse);
        }
        let magnitude = self.unary(Opcode::FABS, divisor);
        let is_huge = self.fcmp(Ogt, magnitude, two_to(EXTREME_EXPONENT));
        let mut scale = self.select(is_huge, two_to(-SCALE_EXPONENT), Operand::float(ty, 1.0));
        if !self.flushes(ty) {
            let is_tiny = self.fcmp(Olt, magnitude, two_to(-EXTREME_EXPONENT));
            scale = self.select(is_tiny, two_to(SCALE_EXPONENT), scale);
        }
        let (numerator, denominator) = (self.times(dividend, scale), self.fmul(divisor, scale));
        let inverse = self.unary(Opcode::RCP_APPROX, denominator);
        self.fmul(numerator, inverse)
    }

    /// A product, which needs no instruction if `factor` is 1.
    pub fn times(&mut self, factor: Operand, other: Operand) -> Operand {
        match factor.as_float() {
            Some(1.0) => other,
            Some(-1.0) => self.unary(Opcode::FNEG, other),
            _ => self.fmul(factor, other),
        }
    }

    /// `target - left * right`, rounded once.
    fn residue(&mut self, target: impl Source, left: Operand, right: Operand) -> Operand {
        let negated = self.unary(Opcode::FNEG, left);
        self.ternary(Opcode::FMA, negated, right, target)
    }

    /// Hardware gives the reciprocal of an `f64` only to the precision of an `f32`.
    fn refined_quotient(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let estimate = self.unary(Opcode::RCP_APPROX, divisor);
        let inverse = (0..2).fold(estimate, |inverse, _| {
            let error = self.residue(1.0, divisor, inverse);
            self.ternary(Opcode::FMA, error, inverse, inverse)
        });
        let quotient = self.fmul(dividend, inverse);
        let error = self.residue(dividend, divisor, quotient);
        self.ternary(Opcode::FMA, error, inverse, quotient)
    }

    pub fn rounded_quotient(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let ty = dividend.ty();
        if !self.rules.is_legal(ty) {
            return self.refuse_operation(Opcode::FDIV, ty, ty);
        }
        let [left, right] = [dividend, divisor].map(|source| self.unpack(source));
        let extra = Format::of(ty).digits + 2;
        let [quotient, remainder] = self.divide_significands(ty, left.significand, right.significand, extra);
        let (negative, exponent) = (self.xor(left.negative, right.negative), self.sub(left.exponent, right.exponent));
        let (exponent, doubled) = (self.sub(exponent, extra + 1), self.shl(quotient, 1));
        let significand = self.jam(doubled, remainder);
        let rounded = self.round_to(ty, Unpacked { negative, exponent, significand });

        // A quotient that would both vanish and explode is undefined.
        let (is_finite, by_finite) = (self.is_finite(dividend), self.is_finite(divisor));
        let (is_zero, by_zero) = (self.is_zero(dividend), self.is_zero(divisor));
        let (by_infinity, is_infinite) = (self.not(by_finite), self.not(is_finite));
        let (vanishes, explodes) = (self.or(is_zero, by_infinity), self.or(is_infinite, by_zero));
        let (is_undefined, has_nan) = (self.and(vanishes, explodes), self.fcmp(Uno, dividend, divisor));
        let (is_nan, is_special) = (self.or(is_undefined, has_nan), self.or(vanishes, explodes));
        let special = self.special_float(ty, negative, is_nan, vanishes);
        self.select(is_special, special, rounded)
    }

    /// The quotient and remainder of `dividend << extra` and `divisor`.
    fn divide_significands(&mut self, ty: Type, dividend: Operand, divisor: Operand, extra: u32) -> [Operand; 2] {
        if ty != Type::F32 || !self.rules.is_native(Opcode::RCP_APPROX, ty) {
            let wide = Type::int((2 * extra).next_multiple_of(WORD));
            let [numerator, denominator] = [dividend, divisor].map(|source| self.resize(source, wide, Extension::Zero));
            let numerator = self.shl(numerator, extra);
            return [Opcode::UDIV, Opcode::UREM].map(|opcode| {
                let result = self.binary(opcode, numerator, denominator);
                self.resize(result, dividend.ty(), Extension::Any)
            });
        }
        // Each estimate is at most 1 too low, so the remainder stays below twice the divisor and fits in a word.
        let float = self.cast(Opcode::UITOFP, ty, divisor);
        let inverse = self.unary(Opcode::RCP_APPROX, float);
        let inverse = self.fmul(inverse, UNDERESTIMATE * two_to(DIGITS_PER_STEP as i32));
        let estimate = (0..extra / DIGITS_PER_STEP).fold([Operand::i32(0), dividend], |[quotient, remainder], _| {
            let float = self.cast(Opcode::UITOFP, ty, remainder);
            let product = self.fmul(float, inverse);
            let digits = self.cast(Opcode::FPTOUI, Type::I32, product);
            let [quotient, remainder] = [quotient, remainder].map(|number| self.shl(number, DIGITS_PER_STEP));
            let taken = self.mul(digits, divisor);
            [self.add(quotient, digits), self.sub(remainder, taken)]
        });
        self.correct_quotient(estimate, divisor)
    }

    pub fn rounded_root(&mut self, source: Operand) -> Operand {
        let ty = source.ty();
        let has = |opcode| self.rules.is_native(opcode, ty);
        if ty == Type::F32 && has(Opcode::SQRT_APPROX) {
            let root = self.scaled_root(source, two_to(-SCALE_EXPONENT), SCALE_EXPONENT, Self::nearest_root);
            self.note_root(root, source, Flags::empty())
        } else if ty == Type::F64 && has(Opcode::RSQ_APPROX) && has(Opcode::FMA) {
            self.scaled_root(source, two_to(f64::MIN_EXP + DOUBLE_SCALE), DOUBLE_SCALE, Self::refined_root)
        } else {
            self.refuse_operation(Opcode::SQRT, ty, ty)
        }
    }

    /// Takes the root of numbers below `least` at a larger scale.
    fn scaled_root(
        &mut self,
        source: Operand,
        least: f64,
        scale: i32,
        root: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let is_small = self.fcmp(Olt, source, least);
        let scaled = self.scale_if(is_small, source, scale);
        let root = root(self, scaled);
        self.scale_if(is_small, root, -scale / 2)
    }

    /// Chooses among the approximate root and its two neighbours. The true root is nearer to the upper of two
    /// neighbours exactly when the square exceeds their product.
    fn nearest_root(&mut self, square: Operand) -> Operand {
        let estimate = self.unary(Opcode::SQRT_APPROX, square);
        let bits = self.float_bits(estimate);
        let [below, above] = [-1, 1].map(|step| {
            let neighbour = self.add(bits, step);
            self.bitcast(neighbour, Type::F32)
        });
        if self.rules.is_native(Opcode::FMA, Type::F32) {
            // For zeros, infinities and NaNs, neither comparison holds.
            let (lower, upper) = (self.residue(square, below, estimate), self.residue(square, above, estimate));
            let (falls_short, exceeds) = (self.fcmp(Ole, lower, 0.0), self.fcmp(Ogt, upper, 0.0));
            let nearest = self.select(falls_short, below, estimate);
            return self.select(exceeds, above, nearest);
        }
        let [reaches, exceeds] = [below, estimate].map(|root| self.exceeds_product_with_next(square, root));
        let nearest = self.select(reaches, estimate, below);
        let (nearest, is_ordinary) = (self.select(exceeds, above, nearest), self.is_ordinary(estimate));
        self.select(is_ordinary, nearest, estimate)
    }

    /// The two sides are so close that their low words tell.
    fn exceeds_product_with_next(&mut self, square: Operand, root: Operand) -> Operand {
        let [square, root] = [square, root].map(|source| self.unpack_normal(source));
        let (next, doubled) = (self.add(root.significand, 1), self.shl(root.exponent, 1));
        let (product, distance) = (self.mul(root.significand, next), self.sub(square.exponent, doubled));
        let distance = self.and(distance, WORD - 1);
        let aligned = self.shl(square.significand, distance);
        let excess = self.sub(aligned, product);
        self.icmp(IntPredicate::Sgt, excess, 0)
    }

    /// One step of Goldschmidt's on the root and half its inverse, then two corrections by the exact residue.
    fn refined_root(&mut self, square: Operand) -> Operand {
        let inverse = self.unary(Opcode::RSQ_APPROX, square);
        let (root, half_inverse) = (self.fmul(square, inverse), self.fmul(inverse, 0.5));
        let error = self.residue(0.5, half_inverse, root);
        let [root, half_inverse] = [root, half_inverse].map(|it| self.ternary(Opcode::FMA, it, error, it));
        let root = (0..2).fold(root, |root, _| {
            let excess = self.residue(square, root, root);
            self.ternary(Opcode::FMA, excess, half_inverse, root)
        });
        let is_own_root = self.op(Opcode::FCLASS, Type::I1, &[square, Operand::i32(ZEROS_AND_POSITIVE_INFINITY)]);
        self.select(is_own_root, square, root)
    }
}

/// A mask of `fclass`.
const ZEROS_AND_POSITIVE_INFINITY: i32 = 1 << 5 | 1 << 6 | 1 << 9;
