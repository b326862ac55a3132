//! Floating-point arithmetic as the hardware does it, under a wave's rounding and denormal modes.

use std::num::FpCategory;

use half::f16;
use rustc_apfloat::{Float as _, FloatConvert, Round, ieee};

/// A binary floating-point format. Every value of each is exact in `f64`.
pub(crate) trait Float: Copy + PartialOrd {
    const BITS: u32;
    const FRACTION_BITS: u32;
    const SIGN: u64 = 1 << (Self::BITS - 1);
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const INFINITY: u64 = Self::SIGN - (1 << Self::FRACTION_BITS);
    const BIAS: i32 = (Self::INFINITY >> Self::FRACTION_BITS) as i32 / 2;

    /// The same format in software, which can round in any direction.
    type Soft: rustc_apfloat::Float;

    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
    fn widen(self) -> f64;
    /// Rounds to nearest, ties to even.
    fn nearest(value: f64) -> Self;
    fn directed(value: f64, rounding: Round) -> Self;
    /// A fused multiply-add that rounds to nearest.
    fn fused(self, factor: Self, addend: Self) -> Self;

    fn soft(self) -> Self::Soft {
        Self::Soft::from_bits(self.raw().into())
    }

    fn from_soft(value: Self::Soft) -> Self {
        Self::from_raw(value.to_bits() as u64)
    }

    fn magnitude(self) -> u64 {
        self.raw() & !Self::SIGN
    }

    fn negative(self) -> bool {
        self.raw() & Self::SIGN != 0
    }

    fn negated(self) -> Self {
        Self::from_raw(self.raw() ^ Self::SIGN)
    }

    fn biased_exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    fn nan(self) -> bool {
        self.magnitude() > Self::INFINITY
    }

    fn signalling(self) -> bool {
        self.nan() && self.raw() & Self::QUIET == 0
    }

    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | Self::QUIET)
    }

    fn default_nan() -> Self {
        Self::from_raw(Self::INFINITY | Self::QUIET)
    }

    fn category(self) -> FpCategory {
        match self.magnitude() {
            0 => FpCategory::Zero,
            _ if self.biased_exponent() == 0 => FpCategory::Subnormal,
            magnitude if magnitude < Self::INFINITY => FpCategory::Normal,
            magnitude if magnitude == Self::INFINITY => FpCategory::Infinite,
            _ => FpCategory::Nan,
        }
    }

    /// A denormal becomes the zero of its sign.
    fn flushed(self) -> Self {
        if self.raw() & Self::INFINITY == 0 { Self::from_raw(self.raw() & Self::SIGN) } else { self }
    }
}

macro_rules! impl_float {
    ($type:ty, $raw:ty, $soft:ty, $nearest:expr, $fused:expr) => {
        impl Float for $type {
            const BITS: u32 = <$raw>::BITS;
            const FRACTION_BITS: u32 = <$type>::MANTISSA_DIGITS - 1;
            type Soft = $soft;

            fn from_raw(bits: u64) -> Self {
                Self::from_bits(bits as $raw)
            }
            fn raw(self) -> u64 {
                self.to_bits().into()
            }
            fn widen(self) -> f64 {
                self.into()
            }
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
            fn directed(value: f64, rounding: Round) -> Self {
                Self::from_soft(value.soft().convert_r(rounding, &mut false).value)
            }
            fn fused(self, factor: Self, addend: Self) -> Self {
                $fused(self, factor, addend)
            }
        }
    };
}

impl_float!(f64, u64, ieee::Double, |x| x, f64::mul_add);
impl_float!(f32, u32, ieee::Single, |x| x as f32, f32::mul_add);
impl_float!(f16, u16, ieee::Half, nearest_half, |a: f16, b: f16, c: f16| nearest_half(
    a.widen() * b.widen() + c.widen()
));

/// Goes through `f32` rounded to odd, which avoids double rounding.
fn nearest_half(value: f64) -> f16 {
    let single = value as f32;
    if f64::from(single) == value || !single.is_finite() {
        return f16::from_f32(single);
    }
    let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
    f16::from_f32(f32::from_bits(truncated | 1))
}

/// The MODE hardware register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const ROUNDING: u32 = 0x0f;
    pub const DENORMALS: u32 = 0xf0;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;

    /// Each two-bit field for `f32` is followed by one for both other formats.
    fn field<F: Float>(self, mask: u32) -> u32 {
        self.0 >> (mask.trailing_zeros() + if F::BITS == 32 { 0 } else { 2 }) & 3
    }

    pub fn keeps_denormal_inputs<F: Float>(self) -> bool {
        self.field::<F>(Self::DENORMALS) & 1 != 0
    }

    pub fn keeps_denormal_results<F: Float>(self) -> bool {
        self.field::<F>(Self::DENORMALS) & 2 != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & Self::IEEE != 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & Self::DX10_CLAMP != 0
    }

    pub fn rounding<F: Float>(self) -> Round {
        const ROUNDINGS: [Round; 4] =
            [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
        ROUNDINGS[self.field::<F>(Self::ROUNDING) as usize]
    }

    fn rounds_to_nearest<F: Float>(self) -> bool {
        self.field::<F>(Self::ROUNDING) == 0
    }

    /// Rounds an exact value to `F`.
    pub fn round<F: Float>(self, exact: f64) -> F {
        if self.rounds_to_nearest::<F>() { F::nearest(exact) } else { F::directed(exact, self.rounding::<F>()) }
    }

    pub fn add<F: Float>(self, a: F, b: F) -> F {
        let sum = if self.rounds_to_nearest::<F>() {
            F::nearest(a.widen() + b.widen())
        } else {
            F::from_soft(a.soft().add_r(b.soft(), self.rounding::<F>()).value)
        };
        propagate(sum, [a, b])
    }

    pub fn multiply<F: Float>(self, a: F, b: F) -> F {
        let product = if self.rounds_to_nearest::<F>() {
            F::nearest(a.widen() * b.widen())
        } else {
            F::from_soft(a.soft().mul_r(b.soft(), self.rounding::<F>()).value)
        };
        propagate(product, [a, b])
    }

    pub fn fma<F: Float>(self, a: F, b: F, c: F) -> F {
        let result = if self.rounds_to_nearest::<F>() {
            a.fused(b, c)
        } else {
            F::from_soft(a.soft().mul_add_r(b.soft(), c.soft(), self.rounding::<F>()).value)
        };
        propagate(result, [a, b, c])
    }

    /// The unfused multiply-add, which never keeps a denormal.
    pub fn mad<F: Float>(self, a: F, b: F, c: F) -> F {
        self.add(self.multiply(a.flushed(), b.flushed()).flushed(), c.flushed()).flushed()
    }

    pub fn ldexp<F: Float>(self, value: F, exponent: i32) -> F {
        const BEYOND_ANY_RANGE: i32 = 4096;
        let exponent = exponent.clamp(-BEYOND_ANY_RANGE, BEYOND_ANY_RANGE);
        propagate(F::from_soft(value.soft().scalbn_r(exponent, self.rounding::<F>())), [value])
    }

    pub fn min<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, precedes(a, b))
    }

    pub fn max<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, precedes(b, a))
    }

    /// A NaN loses to a number, except a signalling one in IEEE mode (H29).
    fn choose<F: Float>(self, a: F, b: F, first_wins: bool) -> F {
        match (a.nan(), b.nan()) {
            (false, false) if first_wins => a,
            (false, false) => b,
            _ if self.is_ieee() && a.signalling() => a.quieted(),
            _ if self.is_ieee() && b.signalling() => b.quieted(),
            (true, true) => a.quieted(),
            (true, false) => b,
            (false, true) => a,
        }
    }

    pub fn median<F: Float>(self, a: F, b: F, c: F) -> F {
        if a.nan() || b.nan() || c.nan() {
            return self.min(self.min(a, b), c);
        }
        self.max(self.min(a, b), self.min(self.max(a, b), c))
    }

    /// The last step of a division: a fused multiply-add whose result is scaled back before it is rounded.
    pub fn div_fmas<F: Float>(self, [a, b, c]: [F; 3], scaled: bool) -> F
    where
        F::Soft: FloatConvert<ieee::Quad>,
        ieee::Quad: FloatConvert<F::Soft>,
    {
        if !scaled {
            return self.fma(a, b, c);
        }
        let [wide_a, wide_b, wide_c]: [ieee::Quad; 3] = [a, b, c].map(|x| x.soft().convert(&mut false).value);
        let truncated = wide_a.mul_add_r(wide_b, wide_c, Round::TowardZero);
        let inexact = truncated.status.contains(rustc_apfloat::Status::INEXACT);
        let odd = ieee::Quad::from_bits(truncated.value.to_bits() | u128::from(inexact));
        let scale = if c.biased_exponent() > F::BIAS { division_scale::<F>() } else { -division_scale::<F>() };
        propagate(F::from_soft(odd.scalbn(scale).convert_r(self.rounding::<F>(), &mut false).value), [a, b, c])
    }
}

/// Makes a NaN independent of the host: it is the first NaN among the inputs, or else the default one.
#[inline]
pub(crate) fn propagate<F: Float, const N: usize>(result: F, inputs: [F; N]) -> F {
    if result.nan() { inputs.into_iter().find(|x| x.nan()).map_or(F::default_nan(), F::quieted) } else { result }
}

/// Orders numbers, with -0 before +0.
fn precedes<F: Float>(a: F, b: F) -> bool {
    a < b || (a == b && a.negative())
}

/// IEEE 754's `minimum`, in which a NaN wins.
pub(crate) fn minimum<F: Float>(a: F, b: F) -> F {
    propagate(if a.nan() || precedes(a, b) { a } else { b }, [a, b])
}

/// IEEE 754's `maximum`, in which a NaN wins.
pub(crate) fn maximum<F: Float>(a: F, b: F) -> F {
    propagate(if a.nan() || precedes(b, a) { a } else { b }, [a, b])
}

/// Evaluates `function` in `f64`, and rounds to nearest.
pub(crate) fn apply<F: Float>(x: F, function: impl Fn(f64) -> f64) -> F {
    propagate(F::nearest(function(x.widen())), [x])
}

/// Like [`apply`], for the transcendental unit, which has no `f32` denormals in any mode.
pub(crate) fn transcendental<F: Float>(x: F, function: impl Fn(f64) -> f64) -> F {
    if F::BITS == 32 { apply(x.flushed(), function).flushed() } else { apply(x, function) }
}

/// The sine of an angle given in turns, exact at each quarter.
pub(crate) fn sine_of_turns(turns: f64) -> f64 {
    let near = turns - turns.round_ties_even();
    let folded = if near.abs() > 0.25 { 0.5f64.copysign(near) - near } else { near };
    if turns == 0.0 { turns } else { libm::sin(folded * std::f64::consts::TAU) }
}

/// `x - floor(x)`, held below 1.
pub(crate) fn fract<F: Float>(x: F) -> F {
    let fraction = apply(x, |x| x - x.floor());
    if fraction.widen() == 1.0 { F::from_raw(fraction.raw() - 1) } else { fraction }
}

/// A fraction in [0.5, 1) and its exponent. An infinity or a NaN stays, with exponent 0.
pub(crate) fn frexp<F: Float>(x: F) -> (F, i32) {
    let (fraction, exponent) = libm::frexp(x.widen());
    (propagate(F::nearest(fraction), [x]), if x.widen().is_finite() { exponent } else { 0 })
}

/// Whether `x` is in one of the classes of `mask`: both NaNs, then from -∞ up to +∞.
pub(crate) fn is_in_class<F: Float>(x: F, mask: u32) -> bool {
    const POSITIVE_ZERO: u32 = 6;
    let rank = match x.category() {
        FpCategory::Nan => return mask >> u32::from(!x.signalling()) & 1 != 0,
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    mask >> if x.negative() { POSITIVE_ZERO - 1 - rank } else { POSITIVE_ZERO + rank } & 1 != 0
}

fn division_scale<F: Float>() -> i32 {
    if F::BITS == 32 { 64 } else { 128 }
}

/// The first step of a division: scales `value`, which is one of the other two, so that the refinement meets no
/// denormal. Also returns whether the quotient is thereby scaled.
pub(crate) fn div_scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
        return (F::default_nan(), false);
    }
    let smallest_normal = F::from_raw(1 << F::FRACTION_BITS).widen();
    let underflows = |dividend: f64| (dividend / denominator.widen()).abs() < smallest_normal;
    let scaled = |exponent| apply(value, |x| libm::ldexp(x, exponent));
    let scaled_if = |which: F, exponent| if value.raw() == which.raw() { scaled(exponent) } else { value };
    let up = division_scale::<F>();
    let near_overflow = (F::BIAS + 1) / 4 * 3;
    let tiny_numerator = if F::BITS == 32 { 23 } else { 53 };

    if numerator.biased_exponent() - denominator.biased_exponent() >= near_overflow {
        return (scaled_if(denominator, up), true);
    }
    if denominator.category() == FpCategory::Subnormal {
        return (scaled(up), false);
    }
    match (underflows(1.0), underflows(numerator.widen())) {
        (true, true) => (scaled_if(denominator, -up), true),
        (true, false) => (scaled(-up), false),
        (false, true) => (scaled_if(numerator, up), true),
        (false, false) if numerator.biased_exponent() <= tiny_numerator => (scaled(up), false),
        (false, false) => (value, false),
    }
}

/// Gives a quotient its sign, and settles the cases that the refinement cannot.
pub(crate) fn div_fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    use FpCategory::{Infinite, Nan, Zero};
    let underflow = -(F::BIAS + F::FRACTION_BITS as i32);
    let magnitude = match (numerator.category(), denominator.category()) {
        (Nan, _) => return numerator.quieted(),
        (_, Nan) => return denominator.quieted(),
        (Zero, Zero) | (Infinite, Infinite) => return F::default_nan().negated(),
        (Infinite, _) | (_, Zero) => F::INFINITY,
        (Zero, _) | (_, Infinite) => 0,
        _ if numerator.biased_exponent() - denominator.biased_exponent() < underflow => 0,
        // A refinement that overflowed leaves a NaN.
        _ => quotient.magnitude().min(F::INFINITY),
    };
    F::from_raw(magnitude | (numerator.raw() ^ denominator.raw()) & F::SIGN)
}
