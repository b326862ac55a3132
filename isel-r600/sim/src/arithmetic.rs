//! What each ALU operation computes in one lane.
//!
//! Float operations flush denormal sources and results to zero; moves and selects pass all bits. Transcendentals are
//! rounded to nearest, where hardware is within an ulp or so.

use std::f64::consts::TAU;

use half::f16;
use lanec_r600_isa::AluOp::{self, *};

/// The result of an operation that depends only on its own sources; `None` for any other. A comparison that sets the
/// predicate, or kills, gives 1 where it holds.
pub(crate) fn compute(op: AluOp, sources: [u32; 3]) -> Option<u32> {
    let floats = sources.map(read_float);
    integer(op, sources)
        .or_else(|| float(op, floats).map(|result| flush(result).to_bits()))
        .or_else(|| compare(op, sources))
        .or_else(|| choose(op, sources))
        .or_else(|| convert(op, sources[0]))
}

pub(crate) fn flush(number: f32) -> f32 {
    if number.is_subnormal() { 0f32.copysign(number) } else { number }
}

pub(crate) fn read_float(bits: u32) -> f32 {
    flush(f32::from_bits(bits))
}

fn integer(op: AluOp, [a, b, c]: [u32; 3]) -> Option<u32> {
    let low_24 = |x: u32| u64::from(x & 0xFF_FFFF);
    let signed_24 = |x: u32| (x << 8) as i32 >> 8;
    let or_none = |count: u32| if count == 32 { u32::MAX } else { count };
    Some(match op {
        Mov => a,
        Nop | GroupBarrier => 0,
        Ashr => (a as i32).wrapping_shr(b) as u32,
        Lshr => a.wrapping_shr(b),
        Lshl => a.wrapping_shl(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        AddInt => a.wrapping_add(b),
        SubInt => a.wrapping_sub(b),
        MaxInt => (a as i32).max(b as i32) as u32,
        MinInt => (a as i32).min(b as i32) as u32,
        MaxUint => a.max(b),
        MinUint => a.min(b),
        Bfrev => a.reverse_bits(),
        Addc => a.overflowing_add(b).1.into(),
        Subb => (a < b).into(),
        MulLoInt | MulLoUint => a.wrapping_mul(b),
        MulHiInt => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        MulHiUint => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        MulInt24 => signed_24(a).wrapping_mul(signed_24(b)) as u32,
        MulAddInt24 => (signed_24(a).wrapping_mul(signed_24(b)) as u32).wrapping_add(c),
        MulUint24 => (low_24(a) * low_24(b)) as u32,
        MulHiUint24 => ((low_24(a) * low_24(b)) >> 32) as u32,
        MulAddUint24 => ((low_24(a) * low_24(b)) as u32).wrapping_add(c),
        RecipUint => u32::try_from((1 << 32) / u64::from(a.max(1))).unwrap_or(u32::MAX),
        Bfm => (1u32.wrapping_shl(a) - 1).wrapping_shl(b),
        Bcnt => a.count_ones(),
        FfbhUint => or_none(a.leading_zeros()),
        Ffbl => or_none(a.trailing_zeros()),
        FfbhInt => or_none(a.leading_zeros().max(a.leading_ones())),
        BfeUint | BfeInt => {
            let (offset, width) = (b % 32, (c % 32).min(32 - b % 32));
            match (width, op) {
                (0, _) => 0,
                (_, BfeUint) => a << (32 - offset - width) >> (32 - width),
                _ => ((a << (32 - offset - width)) as i32 >> (32 - width)) as u32,
            }
        }
        Bfi => a & b | !a & c,
        BitAlign => ((u64::from(a) << 32 | u64::from(b)) >> (c % 32)) as u32,
        _ => return None,
    })
}

/// The legacy product, in which zero times anything is zero.
fn legacy_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn float(op: AluOp, [a, b, c]: [f32; 3]) -> Option<f32> {
    let finite = |x: f32| x.clamp(f32::MIN, f32::MAX);
    let wide = f64::from(a);
    Some(match op {
        Add => a + b,
        Mul => legacy_product(a, b),
        MulIeee => a * b,
        MulAdd => flush(legacy_product(a, b)) + c,
        MulAddIeee => flush(a * b) + c,
        Fma => libm::fmaf(a, b, c),
        Max => [b, a][usize::from(a >= b)],
        Min => [b, a][usize::from(a < b)],
        MaxDx10 => libm::fmaximum_numf(a, b),
        MinDx10 => libm::fminimum_numf(a, b),
        Fract => a - a.floor(),
        Trunc => a.trunc(),
        Ceil => a.ceil(),
        RndNe => a.round_ties_even(),
        Floor => a.floor(),
        Exp => libm::exp2(wide) as f32,
        Log => libm::log2(wide) as f32,
        LogClamped => finite(libm::log2(wide) as f32),
        Recip => a.recip(),
        RecipClamped => finite(a.recip()),
        RecipSqrt => wide.sqrt().recip() as f32,
        RecipSqrtClamped => finite(wide.sqrt().recip() as f32),
        Sqrt => a.sqrt(),
        Sin => libm::sin(wide * TAU) as f32,
        Cos => libm::cos(wide * TAU) as f32,
        _ => return None,
    })
}

fn compare(op: AluOp, [a, b, _]: [u32; 3]) -> Option<u32> {
    let (x, y) = (read_float(a), read_float(b));
    let holds = match op {
        SetE | SetEDx10 | PredSetE => x == y,
        SetGt | SetGtDx10 | PredSetGt | KillGt => x > y,
        SetGe | SetGeDx10 | PredSetGe => x >= y,
        SetNe | SetNeDx10 | PredSetNe => x != y,
        SetEInt | PredSetEInt => a == b,
        SetGtInt | PredSetGtInt => a as i32 > b as i32,
        SetGeInt | PredSetGeInt => a as i32 >= b as i32,
        SetNeInt | PredSetNeInt => a != b,
        SetGtUint | PredSetGtUint => a > b,
        SetGeUint | PredSetGeUint => a >= b,
        _ => return None,
    };
    let truth = match op {
        SetE | SetGt | SetGe | SetNe => 1f32.to_bits(),
        _ if op == KillGt || op.is(lanec_r600_isa::AluFlags::PREDICATE) => 1,
        _ => u32::MAX,
    };
    Some(if holds { truth } else { 0 })
}

fn choose(op: AluOp, [condition, a, b]: [u32; 3]) -> Option<u32> {
    let holds = match op {
        CndE => read_float(condition) == 0.0,
        CndGt => read_float(condition) > 0.0,
        CndGe => read_float(condition) >= 0.0,
        CndEInt => condition == 0,
        CndGtInt => condition as i32 > 0,
        CndGeInt => condition as i32 >= 0,
        _ => return None,
    };
    Some(if holds { a } else { b })
}

fn convert(op: AluOp, a: u32) -> Option<u32> {
    let byte = |index: usize| f32::from(a.to_le_bytes()[index]).to_bits();
    // Both LLVM and Mesa truncate first, so rounding here exposes code that does not.
    let rounded = f32::from_bits(a).round_ties_even();
    Some(match op {
        FltToInt => rounded as i32 as u32,
        FltToUint => rounded as u32,
        IntToFlt => (a as i32 as f32).to_bits(),
        UintToFlt => (a as f32).to_bits(),
        Flt32ToFlt16 => f16::from_f32(f32::from_bits(a)).to_bits().into(),
        Flt16ToFlt32 => f16::from_bits(a as u16).to_f32().to_bits(),
        Ubyte0Flt => byte(0),
        Ubyte1Flt => byte(1),
        Ubyte2Flt => byte(2),
        Ubyte3Flt => byte(3),
        _ => return None,
    })
}

/// The four results of an operation that combines the first two sources of slots X to W; `None` for any other.
pub(crate) fn compute_across(op: AluOp, slots: [[f32; 2]; 4]) -> Option<[f32; 4]> {
    Some(match op {
        Dot4 => [slots.iter().map(|&[a, b]| legacy_product(a, b)).sum(); 4],
        Dot4Ieee => [slots.iter().map(|[a, b]| a * b).sum(); 4],
        Max4 => [slots.iter().fold(f32::NEG_INFINITY, |most, [a, _]| most.max(*a)); 4],
        Cube => cube(slots),
        _ => return None,
    })
}

/// `(t, s, twice the major coordinate, face)`, or NaN if the sources are not `zzxy` and `yxzz` of one direction.
fn cube([[z, y], [z1, x], [x2, z2], [y3, z3]]: [[f32; 2]; 4]) -> [f32; 4] {
    if [z1, z2, z3, x2, y3].map(f32::to_bits) != [z, z, z, x, y].map(f32::to_bits) {
        return [f32::NAN; 4];
    }
    let (major, faces) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (z, [(4.0, x, -y), (5.0, -x, -y)])
    } else if y.abs() >= x.abs() {
        (y, [(2.0, x, z), (3.0, x, -z)])
    } else {
        (x, [(0.0, -z, -y), (1.0, z, -y)])
    };
    let (face, s, t) = faces[usize::from(major < 0.0)];
    [t, s, 2.0 * major, face]
}
