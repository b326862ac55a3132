//! What the floating-point opcodes and the conversions compute.

use std::num::FpCategory;

use half::{bf16, f16};
use lanec_amdgpu_isa::Op;
use rustc_apfloat::Round;

use super::integers::pack;
use super::kernel::{Context, Kernel, family, kernels};
use crate::Reciprocal;
use crate::bits::{field, sign_extend};
use crate::float::{self, Float, Mode, apply, maximum, minimum, transcendental};

pub(super) fn kernel(op: Op) -> Option<Kernel> {
    let of_family = || match family(op)? {
        (operation, "f16") => arithmetic::<f16>(operation),
        (operation, "f32") => arithmetic::<f32>(operation),
        (operation, "f64") => arithmetic::<f64>(operation),
        _ => None,
    };
    conversion(op).or_else(|| irregular(op)).or_else(of_family)
}

/// The operations that exist in several formats. A source read as `u64` keeps its denormals.
fn arithmetic<F: Float>(operation: &str) -> Option<Kernel> {
    kernels! { cx, operation;
        "cmp" => |a: F, b: F| cx.holds(a.partial_cmp(&b)),
        "cmp_class" | "cmpx_class" => |a: u64, classes: u32| float::is_in_class(F::from_raw(a), classes),
        "add" => |a: F, b: F| cx.mode.add(a, b),
        "sub" => |a: F, b: F| cx.mode.add(a, b.negated()),
        "subrev" => |a: F, b: F| cx.mode.add(b, a.negated()),
        "mul" => |a: F, b: F| cx.mode.multiply(a, b),
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" | "fma_mix" => |a: F, b: F, c: F| cx.mode.fma(a, b, c),
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" | "mad_mix" => |a: F, b: F, c: F| cx.mode.mad(a, b, c),
        "min" => |a: F, b: F| cx.mode.min(a, b),
        "max" => |a: F, b: F| cx.mode.max(a, b),
        "min3" => |a: F, b: F, c: F| cx.mode.min(cx.mode.min(a, b), c),
        "max3" => |a: F, b: F, c: F| cx.mode.max(cx.mode.max(a, b), c),
        "med3" => |a: F, b: F, c: F| cx.mode.median(a, b, c),
        "minmax" => |a: F, b: F, c: F| cx.mode.max(cx.mode.min(a, b), c),
        "maxmin" => |a: F, b: F, c: F| cx.mode.min(cx.mode.max(a, b), c),
        "minimum" => |a: F, b: F| minimum(a, b),
        "maximum" => |a: F, b: F| maximum(a, b),
        "minimum3" => |a: F, b: F, c: F| minimum(minimum(a, b), c),
        "maximum3" => |a: F, b: F, c: F| maximum(maximum(a, b), c),
        "minimummaximum" => |a: F, b: F, c: F| maximum(minimum(a, b), c),
        "maximumminimum" => |a: F, b: F, c: F| minimum(maximum(a, b), c),
        "trunc" => |a: F| apply(a, f64::trunc),
        "ceil" => |a: F| apply(a, f64::ceil),
        "floor" => |a: F| apply(a, f64::floor),
        "rndne" => |a: F| apply(a, f64::round_ties_even),
        "fract" => |a: F| float::fract(a),
        "frexp_mant" => |a: F| float::frexp(a).0,
        "frexp_exp_i32" => |a: F| float::frexp(a).1,
        "ldexp" => |a: F, exponent: i32| cx.mode.ldexp(a, exponent),
        "rcp" | "rcp_iflag" => |a: F| skewed(transcendental(a, f64::recip), cx.reciprocal),
        "sqrt" => |a: F| transcendental(a, f64::sqrt),
        "rsq" => |a: F| transcendental(a, |x| x.sqrt().recip()),
        "exp" => |a: F| transcendental(a, libm::exp2),
        "log" => |a: F| transcendental(a, libm::log2),
        "sin" => |a: F| apply(a, float::sine_of_turns),
        "cos" => |a: F| apply(a, |turns| float::sine_of_turns(0.25 - turns.fract().abs())),
        "div_scale" => |value: F, denominator: F, numerator: F| float::div_scale(value, denominator, numerator),
        "div_fixup" | "div_fixup_legacy" => |quotient: F, by: F, of: F| float::div_fixup(quotient, by, of),
        "cvt_i32" => |a: F| a.widen() as i32,
        "cvt_u32" => |a: F| a.widen() as u32,
    }
}

fn conversion(op: Op) -> Option<Kernel> {
    use Op::*;
    kernels! { cx, op;
        VCvtF16I16 => |a: i16| cx.mode.round::<f16>(a.into()),
        VCvtF16U16 => |a: u16| cx.mode.round::<f16>(a.into()),
        VCvtF32I32 | SCvtF32I32 => |a: i32| cx.mode.round::<f32>(a.into()),
        VCvtF32U32 | SCvtF32U32 => |a: u32| cx.mode.round::<f32>(a.into()),
        VCvtF64I32 => |a: i32| f64::from(a),
        VCvtF64U32 => |a: u32| f64::from(a),
        VCvtF32Ubyte0 => |a: u32| field(a, 0, 8) as f32,
        VCvtF32Ubyte1 => |a: u32| field(a, 8, 8) as f32,
        VCvtF32Ubyte2 => |a: u32| field(a, 16, 8) as f32,
        VCvtF32Ubyte3 => |a: u32| field(a, 24, 8) as f32,
        VCvtOffF32I4 => |a: u64| sign_extend(a, 4) as f32 / 16.0,
        VCvtI16F16 => |a: f16| a.widen() as i16,
        VCvtU16F16 => |a: f16| a.widen() as u16,
        VCvtFloorI32F32 => |a: f32| a.floor() as i32,
        VCvtNearestI32F32 => |a: f32| (a.widen() + 0.5).floor() as i32,
        VCvtF16F32 | SCvtF16F32 => |a: f32| convert::<_, f16>(a, cx.mode),
        VCvtF32F16 | SCvtF32F16 => |a: f16| convert::<_, f32>(a, cx.mode),
        SCvtHiF32F16 => |a: u64| convert::<_, f32>(f16::from_raw(a >> 16), cx.mode),
        VCvtF32F64 => |a: f64| convert::<_, f32>(a, cx.mode),
        VCvtF64F32 => |a: f32| convert::<_, f64>(a, cx.mode),
        VCvtPkRtzF16F32 | SCvtPkRtzF16F32 => |a: f32, b: f32| pack(truncate_to_half(a), truncate_to_half(b)),
        VCvtPkNormI16F32 => |a: f32, b: f32| pack(normalise(a, i16::MAX) as i16, normalise(b, i16::MAX) as i16),
        VCvtPkNormU16F32 => |a: f32, b: f32| pack(normalise(a, u16::MAX) as u16, normalise(b, u16::MAX) as u16),
        VCvtPkI16F32 => |a: f32, b: f32| pack(a as i16, b as i16),
        VCvtPkU16F32 => |a: f32, b: f32| pack(a as u16, b as u16),
        VCvtPkU8F32 => |a: f32, index: u32, old: u32| insert_byte(a.round_ties_even() as u8, index, old),
        VPackB32F16 => |a: f16, b: f16| pack(a.to_bits(), b.to_bits()),
    }
}

fn irregular(op: Op) -> Option<Kernel> {
    use Op::*;
    kernels! { cx, op;
        VLdexpF16 => |a: f16, exponent: i16| cx.mode.ldexp(a, exponent.into()),
        VFrexpExpI16F16 => |a: f16| float::frexp(a).1 as i16,
        VMulDx9ZeroF32 => |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { cx.mode.multiply(a, b) },
        VFmaDx9ZeroF32 => |a: f32, b: f32, c: f32| if a == 0.0 || b == 0.0 { c } else { cx.mode.fma(a, b, c) },
        VMadLegacyF32 => |a: f32, b: f32, c: f32| if a == 0.0 || b == 0.0 { c } else { cx.mode.mad(a, b, c) },
        VFmaMixloF16 | VFmaMixhiF16 => |a: f32, b: f32, c: f32| convert::<_, f16>(cx.mode.fma(a, b, c), cx.mode),
        VMadMixloF16 | VMadMixhiF16 => |a: f32, b: f32, c: f32| convert::<_, f16>(cx.mode.mad(a, b, c), cx.mode),
        VDivFmasF32 => |a: u64, b: u64, c: u64, scaled: bool| cx.mode.div_fmas([a, b, c].map(f32::from_raw), scaled),
        VDivFmasF64 => |a: u64, b: u64, c: u64, scaled: bool| cx.mode.div_fmas([a, b, c].map(f64::from_raw), scaled),
        VDot2F32F16 | VDot2accF32F16 => |a: u32, b: u32, c: f32| dot(cx, a, b, c, |x| f16::from_bits(x).into()),
        VDot2F32Bf16 => |a: u32, b: u32, c: f32| dot(cx, a, b, c, |x| bf16::from_bits(x).into()),
        VTrigPreopF64 => |a: f64, segment: u32| two_over_pi_segment(a, segment),
    }
}

/// Moves a normal result by one unit in the last place.
fn skewed<F: Float>(value: F, reciprocal: Reciprocal) -> F {
    let moved = F::from_raw(match reciprocal {
        Reciprocal::Nearest => return value,
        Reciprocal::Larger => value.raw().wrapping_add(1),
        Reciprocal::Smaller => value.raw().wrapping_sub(1),
    });
    if [value, moved].iter().all(|x| x.category() == FpCategory::Normal) { moved } else { value }
}

/// A NaN keeps its sign and the top of its payload, on every host.
fn convert<From: Float, To: Float>(value: From, mode: Mode) -> To {
    if !value.nan() {
        return mode.round(value.widen());
    }
    let payload = value.raw() << (u64::BITS - From::FRACTION_BITS) >> (u64::BITS - To::FRACTION_BITS);
    To::from_raw(To::default_nan().raw() | payload | if value.negative() { To::SIGN } else { 0 })
}

fn truncate_to_half(value: f32) -> u16 {
    f16::directed(value.widen(), Round::TowardZero).to_bits()
}

fn normalise(value: f32, one: impl Into<f64>) -> f64 {
    (value.widen().clamp(-1.0, 1.0) * one.into()).round_ties_even()
}

fn insert_byte(byte: u8, index: u32, word: u32) -> u32 {
    let mut bytes = word.to_le_bytes();
    bytes[index as usize % 4] = byte;
    u32::from_le_bytes(bytes)
}

fn dot(context: Context, a: u32, b: u32, addend: f32, widen: fn(u16) -> f64) -> f32 {
    let product = |shift: u32| widen((a >> shift) as u16) * widen((b >> shift) as u16);
    float::propagate(context.mode.round(product(0) + product(16) + addend.widen()), [addend])
}

/// The first 1,201 bits of the fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// The `segment`th 53 bits of 2/π that matter in reducing `angle`, at their place value.
fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    /// From this biased exponent on, leading bits only add whole turns.
    const SKIPS_FROM: i32 = 1077;
    /// From this one on, the result is scaled by 2^128 to stay normal.
    const SCALES_FROM: i32 = 1968;
    let (digits, exponent) = (f64::MANTISSA_DIGITS as i32, angle.biased_exponent());
    let skipped = field(segment, 0, 5) as i32 * digits + (exponent - SKIPS_FROM).max(0);
    let bit = |index: i32| TWO_OVER_PI.get(index as usize / 64).map_or(0, |word| word >> (63 - index % 64) & 1);
    let bits = (skipped..skipped + digits).fold(0, |bits, index| bits << 1 | bit(index));
    libm::ldexp(bits as f64, if exponent >= SCALES_FROM { 128 } else { 0 } - digits - skipped)
}
