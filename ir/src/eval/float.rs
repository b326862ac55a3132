//! Operations on floats.
//!
//! Narrow formats are computed in `f64` and rounded again, which for the basic operations gives the correctly
//! rounded result. Fused ones and conversions from integers round once.

use super::{Failure, Number, Results, poison_if};
use crate::{Flags, FloatMode, FloatPredicate, Head, Opcode, Operand, Type};
use rustc_apfloat::{
    Float, FloatConvert,
    ieee::{BFloat, Double, Half, Single},
};
use std::f64::consts::TAU;

/// Evaluates `$body` with `$format` naming the software float of type `$ty`.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        in_format!(@ $ty, $format => $body; F16 Half, BF16 BFloat, F32 Single)
    };
    (@ $ty:expr, $format:ident => $body:expr; $($name:ident $software:ident),*) => {
        match $ty {
            $(Type::$name => {
                type $format = $software;
                $body
            })*
            _ => {
                type $format = Double;
                $body
            }
        }
    };
}

impl Number {
    /// The float of type `ty` that is nearest to `number`.
    pub fn float(ty: Type, number: f64) -> Self {
        let bits = match ty.lane() {
            ty if number.is_nan() => in_format!(ty, F => F::NAN.to_bits()) as u64,
            Type::F32 => (number as f32).to_bits().into(),
            ty => in_format!(ty, F => {
                let rounded: F = Double::from_bits(number.to_bits().into()).convert(&mut false).value;
                rounded.to_bits() as u64
            }),
        };
        Self::new(ty, bits)
    }

    /// The number that a float is; NaN for any other type.
    pub fn to_f64(&self) -> f64 {
        Operand::constant(self.ty(), self.low()).as_float().unwrap_or(f64::NAN)
    }

    /// The place of a float's class in the mask of [`Opcode::FCLASS`].
    fn class(&self) -> u32 {
        const NEGATIVE_ZERO: u32 = 5;
        in_format!(self.ty(), F => {
            let number = F::from_bits(self.low().into());
            let steps_from_zero = match number {
                _ if number.is_nan() => return u32::from(!number.is_signaling()),
                _ if number.is_zero() => 0,
                _ if number.is_denormal() => 1,
                _ if number.is_finite() => 2,
                _ => 3,
            };
            if number.is_negative() { NEGATIVE_ZERO - steps_from_zero } else { NEGATIVE_ZERO + 1 + steps_from_zero }
        })
    }

    fn with_sign(&self, negative: bool) -> Self {
        let sign = 1 << (self.width() - 1);
        Self::new(self.ty(), if negative { self.low() | sign } else { self.low() & !sign })
    }

    fn flushed(&self, mode: FloatMode) -> Self {
        let flag = if self.ty() == Type::F32 { FloatMode::FLUSH_F32 } else { FloatMode::FLUSH_OTHERS };
        let flushes = mode.contains(flag) && self.ty().is_float();
        if flushes && in_format!(self.ty(), F => F::from_bits(self.low().into()).is_denormal()) {
            return Self::new(self.ty(), 0).with_sign(self.is_negative());
        }
        self.clone()
    }
}

fn check_promises(flags: Flags, number: &Number) -> Result<(), Failure> {
    let breaks = |flag, test: fn(f64) -> bool| flags.contains(flag) && number.ty().is_float() && test(number.to_f64());
    poison_if(breaks(Flags::NNAN, f64::is_nan) || breaks(Flags::NINF, f64::is_infinite))
}

pub(super) fn evaluate(head: Head, sources: &[Number], types: &[Type], mode: FloatMode) -> Result<Results, Failure> {
    sources.iter().try_for_each(|source| check_promises(head.flags, source))?;
    let (a, ty) = (&sources[0], types[0].lane());
    let is_approximate = (Opcode::RCP_APPROX..=Opcode::COS_TURNS).contains(&head.opcode);
    let mode = if is_approximate { mode | FloatMode::FLUSH_F32 } else { mode };
    let number = |index: usize| sources[index].flushed(mode).to_f64();
    let rounded = |number| Number::float(ty, number).flushed(mode);
    let result = match head.opcode {
        Opcode::FNEG => a.with_sign(!a.is_negative()),
        Opcode::FABS => a.with_sign(false),
        Opcode::COPYSIGN => a.with_sign(sources[1].is_negative()),
        Opcode::FCLASS => Number::truth(sources[1].bit(a.class())),
        Opcode::FCMP => Number::truth(FloatPredicate::from_aux(head.aux).holds(number(0).partial_cmp(&number(1)))),
        Opcode::FMA | Opcode::FMULADD => rounded(in_format!(ty, F => {
            let [a, b, c] = [0, 1, 2].map(|index| F::from_bits(sources[index].flushed(mode).low().into()));
            Number::new(ty, a.mul_add(b, c).value.to_bits() as u64).to_f64()
        })),
        Opcode::FREXP => {
            let (fraction, exponent) = libm::frexp(number(0));
            return Ok((rounded(fraction), Some(Number::signed(types[1], exponent.into()))));
        }
        Opcode::LDEXP => rounded(libm::ldexp(number(0), clamped_exponent(&sources[1]))),
        Opcode::POWI => rounded(libm::pow(number(0), clamped_exponent(&sources[1]).into())),
        Opcode::FRACT => match rounded(number(0) - libm::floor(number(0))) {
            one if one.to_f64() == 1.0 => Number::new(ty, one.low() - 1),
            fraction => fraction,
        },
        Opcode::UITOFP | Opcode::SITOFP => {
            poison_if(head.flags.contains(Flags::NNEG) && a.is_negative())?;
            from_integer(a, ty, head.opcode == Opcode::SITOFP)
        }
        Opcode::FPTOUI | Opcode::FPTOSI => {
            to_integer(number(0), ty, head.opcode == Opcode::FPTOSI).map_err(|_| Failure::Poison)?
        }
        Opcode::FPTOUI_SAT | Opcode::FPTOSI_SAT => {
            to_integer(number(0), ty, head.opcode == Opcode::FPTOSI_SAT).unwrap_or_else(|nearest| nearest)
        }
        opcode if sources.len() == 1 => rounded(unary(opcode, number(0)).ok_or(Failure::NotLanewise)?),
        opcode => rounded(binary(opcode, number(0), number(1)).ok_or(Failure::NotLanewise)?),
    };
    check_promises(head.flags, &result)?;
    Ok((result, None))
}

fn clamped_exponent(exponent: &Number) -> i32 {
    let magnitude = i32::try_from(exponent.magnitude().saturated()).unwrap_or(i32::MAX - i32::from(!exponent.bit(0)));
    if exponent.is_negative() { -magnitude } else { magnitude }
}

fn from_integer(integer: &Number, ty: Type, signed: bool) -> Number {
    let negative = signed && integer.is_negative();
    let magnitude = integer.negated_if(negative);
    // The top 64 bits decide the rounding, with one more for whether anything lies below them.
    let dropped = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(u64::BITS);
    let top = magnitude.shifted_right(dropped, false).low() | u64::from(magnitude.trailing_zeros() < dropped);
    let bits = in_format!(ty, F => F::from_u128(top.into()).value.scalbn(dropped as i32).to_bits());
    Number::new(ty, bits as u64).with_sign(negative)
}

/// `number` rounded towards zero; as an error, the nearest integer if it does not fit, and 0 for NaN.
fn to_integer(number: f64, ty: Type, signed: bool) -> Result<Number, Number> {
    let (whole, limit) = (libm::trunc(number), libm::ldexp(1.0, (ty.lane_bits() - u32::from(signed)) as i32));
    let least = if signed { Number::signed_min(ty) } else { Number::new(ty, 0) };
    if whole.is_nan() {
        return Err(Number::new(ty, 0));
    } else if whole >= limit {
        return Err(least.inverted());
    } else if whole.is_infinite() || whole < if signed { -limit } else { 0.0 } {
        return Err(least);
    }
    let shift = (libm::frexp(whole).1 - f64::MANTISSA_DIGITS as i32).max(0);
    Ok(Number::new(ty, libm::ldexp(whole.abs(), -shift) as u64).shifted_left(shift as u32).negated_if(whole < 0.0))
}

fn unary(opcode: Opcode, a: f64) -> Option<f64> {
    let radians = || libm::fmod(a, 1.0) * TAU;
    Some(match opcode {
        Opcode::CANONICALIZE | Opcode::FPTRUNC | Opcode::FPEXT => a,
        Opcode::SQRT | Opcode::SQRT_APPROX => libm::sqrt(a),
        Opcode::FLOOR => libm::floor(a),
        Opcode::CEIL => libm::ceil(a),
        Opcode::FTRUNC => libm::trunc(a),
        Opcode::RINT => libm::rint(a),
        Opcode::ROUND => libm::round(a),
        Opcode::EXP => libm::exp(a),
        Opcode::EXP2 | Opcode::EXP2_APPROX => libm::exp2(a),
        Opcode::EXP10 => libm::exp10(a),
        Opcode::LOG => libm::log(a),
        Opcode::LOG2 | Opcode::LOG2_APPROX => libm::log2(a),
        Opcode::LOG10 => libm::log10(a),
        Opcode::SIN => libm::sin(a),
        Opcode::COS => libm::cos(a),
        Opcode::TAN => libm::tan(a),
        Opcode::ASIN => libm::asin(a),
        Opcode::ACOS => libm::acos(a),
        Opcode::ATAN => libm::atan(a),
        Opcode::SINH => libm::sinh(a),
        Opcode::COSH => libm::cosh(a),
        Opcode::TANH => libm::tanh(a),
        Opcode::RCP_APPROX => 1.0 / a,
        Opcode::RSQ_APPROX => 1.0 / libm::sqrt(a),
        Opcode::SIN_TURNS => libm::sin(radians()),
        Opcode::COS_TURNS => libm::cos(radians()),
        _ => return None,
    })
}

fn binary(opcode: Opcode, a: f64, b: f64) -> Option<f64> {
    Some(match opcode {
        Opcode::FADD => a + b,
        Opcode::FSUB => a - b,
        Opcode::FMUL => a * b,
        Opcode::FDIV => a / b,
        Opcode::FREM => libm::fmod(a, b),
        Opcode::POW => libm::pow(a, b),
        Opcode::ATAN2 => libm::atan2(a, b),
        Opcode::MINIMUM | Opcode::MAXIMUM if a.is_nan() || b.is_nan() => f64::NAN,
        _ if a.is_nan() => b,
        _ if b.is_nan() => a,
        Opcode::MINNUM | Opcode::MINIMUM | Opcode::MINIMUMNUM => std::cmp::min_by(a, b, f64::total_cmp),
        Opcode::MAXNUM | Opcode::MAXIMUM | Opcode::MAXIMUMNUM => std::cmp::max_by(a, b, f64::total_cmp),
        _ => return None,
    })
}
