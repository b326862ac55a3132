//! Rules on integer arithmetic.

use super::{
    AND, Amdgpu, Cx, LSHR, Machine, Made, NOT, OR, SHL, XOR, any_of, ops,
    parts::{Field, field},
};
use crate::code::{ZERO, is_vector, modifiers, new_results, word};
use lanec_amdgpu_isa::{
    Controls,
    Op::{self, *},
};
use lanec_ir::{Opcode, Operand};
use lanec_opt::{
    combine::{Cue, Fired, Rule},
    rule,
};

const ALL_ONES: Operand = word(u32::MAX);
const ADD: [Op; 2] = [VAddNcU32, SAddI32];
const SCALAR_LOADS: [Opcode; 6] = ops![SLoadB32, SLoadB64, SLoadB96, SLoadB128, SLoadB256, SLoadB512];

pub(super) static RULES: &[Rule<Amdgpu>] = &[
    rule!(unused_carry, ops![VAddCoU32, VSubCoU32], "C2: an addition whose carry nothing reads -> the plain one"),
    rule!(
        bit_field,
        ops![VAndB32, VLshrrevB32, VAshrrevI32, VBfeU32, VBfeI32],
        "C42: a field of a field or of a shift -> one bfe"
    )
    .on(Cue::CONSTANT),
    rule!(short_factors, ops![VMulU32U24, VMulI32I24], "C42: a 24-bit multiply of x's low 24 bits -> of x"),
    rule!(masked_count, if is_shift, "a shift by n & 31, or n & 63 in 64 bits -> by n").on(any_of(AND)),
    rule!(scalar_bit_field, ops![SAndB32, SLshrB32, SAshrI32], "(x >> a) & mask, (x << a) >> b -> s_bfe"),
    rule!(bit_select, ops![VXorB32, VOrB32], "((a ^ b) & m) ^ b, (a & m) | (b & ~m) -> bfi").on(any_of(AND)),
    rule!(majority, ops![VOrB32, VXorB32], "(a & b) | ((a | b) & c) -> bfi(a ^ b, c, a)").on(any_of(AND)),
    rule!(and_not, ops![VAndB32, VOrB32], "a & ~b, a | ~b -> bfi").on(Cue::made_by(&ops![VNotB32])),
    rule!(exclusive_nor, ops![VNotB32, VXorB32], "~(a ^ b), ~a ^ b -> xnor").on(any_of(XOR).or(any_of(NOT))),
    rule!(
        add_boolean,
        ops![VAddNcU32, VSubNcU32],
        "C33: x + (c ? 1 : 0) -> an addition with carry; likewise subtraction"
    )
    .on(Cue::made_by(&ops![VCndmaskB32])),
    rule!(mask_by_boolean, ops![VAndB32], "C35: x & (c ? -1 : 0) -> c ? x : 0").on(Cue::made_by(&ops![VCndmaskB32])),
    rule!(count_and_add, ops![VAddNcU32], "C34: bcnt(a, 0) + b -> bcnt(a, b); likewise mbcnt and dot products")
        .on(Cue::made_by(&ops![VBcntU32B32, VMbcntLoU32B32, VMbcntHiU32B32, VDot4U32U8, VDot4I32I8, VDot4I32Iu8])),
    rule!(count_zeros, ops![SBcnt1I32B32], "bcnt1(~x) -> bcnt0(x)"),
    rule!(integer_median, if is_extreme, "C21: min(max(x, low), high) -> med3"),
    rule!(three_sources, if has_fusion, "C22, C36: two operations -> add3, xad, lshl_add, and_or, mad, min3 and their kin"),
    rule!(subtract_shifted, ops![VSubNcU32], "C37: b - (a << k) -> mad_i32_i24(a, -2^k, b), if a fits 16 bits")
        .on(any_of(SHL)),
    rule!(scalar_shift_add, ops![SAddI32], "C32: (a << n) + b -> s_lshlN_add_u32, for n up to 4").on(any_of(SHL)),
    rule!(aligned_offset, SCALAR_LOADS, "C40: a scalar load at x & -4 -> at x").on(any_of(AND)),
];

fn unused_carry(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|_| cx.uses(cx.func.results(cx.inst)[1]) == 0)?;
    cx.recast(
        cx.inst,
        if current.op == VAddCoU32 { VAddNcU32 } else { VSubNcU32 },
        &[cx.result()],
        &current.sources[..2],
    )
}

fn bit_field(cx: &mut Cx) -> Option<Fired> {
    let outer @ Field { start, width, .. } = field(cx.current()?)?;
    let inner = cx.behind(outer.value).filter(|inner| cx.is_in_region(inner.inst))?;
    let Field { value, start, width, signed } = match (field(inner), inner.shift_by_constant(SHL)) {
        (Some(inner), _) if start + width <= inner.width => {
            Field { value: inner.value, start: inner.start + start, ..outer }
        }
        (Some(inner), _) if start < inner.width && !inner.signed => {
            Field { start: inner.start + start, width: inner.width - start, ..inner }
        }
        (_, Some((value, count))) if count <= start && is_vector(value) => {
            Field { value, start: start - count, ..outer }
        }
        _ => return None,
    };
    match (start + width, signed) {
        (32.., true) => cx.turn_into(VAshrrevI32, &[word(start), value]),
        (32.., false) => cx.turn_into(VLshrrevB32, &[word(start), value]),
        (_, false) if start == 0 => cx.turn_into(VAndB32, &[value, word((1 << width) - 1)]),
        _ => cx.turn_into(if signed { VBfeI32 } else { VBfeU32 }, &[value, word(start), word(width)]),
    }
}

fn short_factors(cx: &mut Cx) -> Option<Fired> {
    const FACTOR_BITS: u32 = 24;
    cx.current()?.if_plain()?.sources.into_iter().enumerate().find_map(|(index, factor)| {
        let whole = match cx.behind(factor)? {
            Made { op: SBfeU32 | SBfeI32, sources: [value, bits, _], .. } if bits == word(FACTOR_BITS << 16) => value,
            made => field(made).filter(|field| field.start == 0 && field.width >= FACTOR_BITS)?.value,
        };
        cx.read(index, whole)
    })
}

/// The source of a shift that is its count, and the bits of that which it reads.
fn count_of(op: Op) -> Option<(usize, u32)> {
    match op {
        VLshlrevB32 | VLshrrevB32 | VAshrrevI32 => Some((0, 31)),
        SLshlB32 | SLshrB32 | SAshrI32 => Some((1, 31)),
        VLshlrevB64 | VLshrrevB64 | VAshrrevI64 => Some((0, 63)),
        SLshlB64 | SLshrB64 | SAshrI64 => Some((1, 63)),
        VAlignbitB32 => Some((2, 31)),
        _ => None,
    }
}

fn is_shift(opcode: Opcode) -> bool {
    Op::of(opcode).and_then(count_of).is_some()
}

fn masked_count(cx: &mut Cx) -> Option<Fired> {
    let (index, read) = count_of(Op::of(cx.opcode())?)?;
    let masked = Some(cx.source(index)).filter(|&count| modifiers(count).is_empty())?;
    let (count, mask) = one_of(cx.behind(masked), AND)?.with_constant()?;
    (mask & read == read && count.is_value()).then(|| cx.read(index, count))?
}

fn scalar_bit_field(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current_scalar()?;
    let (constant, inner) = (current.sources[1].as_const()? as u32, cx.absorbable(current.sources[0])?);
    let (value, start, width) = if current.op == SAndB32 {
        let (value, count) = inner.shift_by_constant(LSHR).filter(|_| constant.wrapping_add(1).is_power_of_two())?;
        (value, count, constant.count_ones().min(32 - count))
    } else {
        let (value, count) = inner.shift_by_constant(SHL)?;
        (value, (constant % 32).checked_sub(count)?, 32 - constant % 32)
    };
    (width < 32).then(|| {
        cx.turn_into(if current.op == SAshrI32 { SBfeI32 } else { SBfeU32 }, &[value, word(start | width << 16)])
    })?
}

/// `made`, if it is one of `ops` and reads its sources plainly.
fn one_of(made: Option<Made>, ops: [Op; 2]) -> Option<Made> {
    made.filter(|made| ops.contains(&made.op))?.if_plain()
}

/// What `made` combines with `known`.
fn partner(made: Made, known: Operand) -> Option<Operand> {
    made.both_ways().into_iter().find(|&(_, same)| same == known).map(|(other, _)| other)
}

fn bit_select(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    current.both_ways().into_iter().find_map(|(masked, other)| {
        let inner = cx.absorbable(masked)?;
        // `b & ~m` has become `bfi(m, 0, b)` by now.
        if let Made { op: VBfiB32, sources: [mask, ZERO, clear], .. } = inner {
            return cx.turn_into(VBfiB32, &[mask, partner(one_of(cx.behind(other), AND)?, mask)?, clear]);
        }
        one_of(Some(inner), AND)?.both_ways().into_iter().find_map(|(mask, value)| {
            let difference = one_of(cx.behind(value), XOR).filter(|_| current.op == VXorB32);
            if let Some(set) = difference.and_then(|difference| partner(difference, other)) {
                return cx.turn_into(VBfiB32, &[mask, set, other]);
            }
            let clear = partner(one_of(cx.absorbable(other), AND)?, word(!mask.as_const()? as u32))?;
            cx.turn_into(VBfiB32, &[mask, value, clear])
        })
    })
}

fn majority(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    current.both_ways().into_iter().find_map(|(both, rest)| {
        let [first, second, _] = one_of(cx.absorbable(both), AND)?.sources;
        let (third, either) =
            one_of(cx.absorbable(rest), AND)?.both_ways().into_iter().find_map(|(third, either)| {
                let either = cx.behind(either).filter(|made| made.both_ways().contains(&(first, second)))?;
                (either.op == VXorB32 || either.op == VOrB32 && current.op == VOrB32).then_some((third, either))
            })?;
        let differ = is_vector(first).then(|| cx.op(VXorB32, cx.ty(), &either.sources[..2]))?;
        cx.turn_into(VBfiB32, &[differ, third, first])
    })
}

fn and_not(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    current.both_ways().into_iter().find_map(|(value, other)| {
        let inverse = one_of(cx.behind(other), [VNotB32; 2])?.sources[0];
        cx.turn_into(VBfiB32, &if current.op == VAndB32 { [inverse, ZERO, value] } else { [inverse, value, ALL_ONES] })
    })
}

fn exclusive_nor(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    if current.op == VNotB32 {
        return cx.turn_into(VXnorB32, &one_of(cx.absorbable(current.sources[0]), XOR)?.sources[..2]);
    }
    current.both_ways().into_iter().find_map(|(inverted, other)| {
        cx.turn_into(VXnorB32, &[one_of(cx.absorbable(inverted), NOT)?.sources[0], other])
    })
}

/// The mask `c` and the constant `k` of an `operand` that is `c ? k : 0`.
fn boolean(cx: &Cx, operand: Operand) -> Option<(Operand, i64)> {
    let Made { op: VCndmaskB32, sources: [ZERO, yes, mask], .. } = cx.absorbable(operand)?.if_plain()? else {
        return None;
    };
    Some((mask, yes.as_signed()?))
}

fn add_boolean(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    let mut orders = current.both_ways().into_iter().take(if current.op == VAddNcU32 { 2 } else { 1 });
    let (value, (mask, step)) =
        orders.find_map(|(value, other)| Some((value, boolean(cx, other).filter(|(_, step)| step.abs() == 1)?)))?;
    let (op, sources) =
        (if (step < 0) == (current.op == VAddNcU32) { VSubrevCoCiU32 } else { VAddCoCiU32 }, [ZERO, value, mask]);
    let carry = cx.fits(op, &sources, Controls::NONE).then(|| new_results(cx.func, cx.dialect.target, op, false)[1])?;
    cx.recast(cx.inst, op, &[cx.result(), carry], &sources)
}

fn mask_by_boolean(cx: &mut Cx) -> Option<Fired> {
    cx.current()?.if_plain()?.both_ways().into_iter().find_map(|(value, other)| {
        let (mask, -1) = boolean(cx, other)? else { return None };
        cx.turn_into(VCndmaskB32, &[ZERO, value, mask])
    })
}

fn count_and_add(cx: &mut Cx) -> Option<Fired> {
    cx.current()?.if_plain()?.both_ways().into_iter().find_map(|(count, addend)| match cx.absorbable(count)? {
        Made { op: op @ (VBcntU32B32 | VMbcntLoU32B32 | VMbcntHiU32B32), sources: [bits, ZERO, _], .. } => {
            cx.turn_into(op, &[bits, addend])
        }
        Made { op: op @ (VDot4U32U8 | VDot4I32I8 | VDot4I32Iu8), sources: [left, right, ZERO], .. } => {
            cx.turn_into(op, &[left, right, addend])
        }
        _ => None,
    })
}

fn count_zeros(cx: &mut Cx) -> Option<Fired> {
    let inverse = cx.absorbable(cx.current()?.sources[0]).filter(|made| made.op == SNotB32)?;
    cx.turn_into(SBcnt0I32B32, &inverse.sources[..1])
}

/// Each minimum and maximum, with their median.
const MEDIANS: [([Op; 2], Op); 4] = [
    ([VMinI32, VMaxI32], VMed3I32),
    ([VMinU32, VMaxU32], VMed3U32),
    ([VMinI16, VMaxI16], VMed3I16),
    ([VMinU16, VMaxU16], VMed3U16),
];

fn is_extreme(opcode: Opcode) -> bool {
    MEDIANS.iter().any(|(pair, _)| pair.map(Op::opcode).contains(&opcode))
}

fn integer_median(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let ([min, max], median) = MEDIANS.into_iter().find(|(pair, _)| pair.contains(&current.op))?;
    let (source, outer) = current.with_constant()?;
    let (value, inner) =
        cx.absorbable(source).filter(|inner| inner.op == if current.op == min { max } else { min })?.with_constant()?;
    let [low, high] = if current.op == min { [inner, outer] } else { [outer, inner] };
    let is_ordered = match median {
        VMed3I32 => low as i32 <= high as i32,
        VMed3I16 => low as i16 <= high as i16,
        _ => low <= high,
    };
    is_ordered.then(|| cx.turn_into(median, &[value, word(low), word(high)]))?
}

/// An outer instruction, an inner one in its vector and scalar forms, and the one that does both. That takes
/// the inner sources, a shift's count second, and then the other source of the outer one.
const FUSIONS: &[(Op, [Op; 2], Op)] = &[
    (VAddNcU32, [VMulU32U24; 2], VMadU32U24),
    (VAddNcU32, [VMulI32I24; 2], VMadI32I24),
    (VAddNcU32, SHL, VLshlAddU32),
    (VAddNcU32, XOR, VXadU32),
    (VAddNcU32, ADD, VAdd3U32),
    (VLshlrevB32, ADD, VAddLshlU32),
    (VOrB32, SHL, VLshlOrB32),
    (VOrB32, AND, VAndOrB32),
    (VOrB32, OR, VOr3B32),
    (VXorB32, XOR, VXor3B32),
    (VMinI32, [VMinI32, SMinI32], VMin3I32),
    (VMinU32, [VMinU32, SMinU32], VMin3U32),
    (VMaxI32, [VMaxI32, SMaxI32], VMax3I32),
    (VMaxU32, [VMaxU32, SMaxU32], VMax3U32),
    (VMinI32, [VMaxI32, SMaxI32], VMaxminI32),
    (VMinU32, [VMaxU32, SMaxU32], VMaxminU32),
    (VMaxI32, [VMinI32, SMinI32], VMinmaxI32),
    (VMaxU32, [VMinU32, SMinU32], VMinmaxU32),
    (VMinI16, [VMinI16; 2], VMin3I16),
    (VMinU16, [VMinU16; 2], VMin3U16),
    (VMaxI16, [VMaxI16; 2], VMax3I16),
    (VMaxU16, [VMaxU16; 2], VMax3U16),
    (VPkAddU16, [VPkMulLoU16; 2], VPkMadU16),
];

fn has_fusion(opcode: Opcode) -> bool {
    FUSIONS.iter().any(|(outer, ..)| outer.opcode() == opcode)
}

fn three_sources(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    let [forwards, backwards] = current.both_ways();
    // The later of two is taken in first, since that shortens the chain that ends here.
    let orders = match current.op {
        VLshlrevB32 => &[backwards][..],
        _ if forwards.1.as_value() > forwards.0.as_value() => &[backwards, forwards],
        _ => &[forwards, backwards],
    };
    orders.iter().find_map(|&(source, other)| {
        let inner = cx.absorbable(source)?.if_plain()?;
        let &(_, ops, fused) =
            FUSIONS.iter().find(|(outer, inners, _)| *outer == current.op && inners.contains(&inner.op))?;
        let (first, second) = if ops == SHL { inner.shift(SHL)? } else { inner.both_ways()[0] };
        cx.turn_into(fused, &[first, second, other])
    })
}

fn subtract_shifted(cx: &mut Cx) -> Option<Fired> {
    const MOST: u32 = 23;
    let [minuend, shifted, _] = cx.current()?.sources;
    let (value, count) = cx.absorbable(shifted)?.shift_by_constant(SHL).filter(|&(_, count)| count <= MOST)?;
    field(cx.behind(value)?).filter(|field| field.width <= 16 && modifiers(minuend).is_empty())?;
    cx.turn_into(VMadI32I24, &[value, word(u32::MAX << count), minuend])
}

fn scalar_shift_add(cx: &mut Cx) -> Option<Fired> {
    cx.current_scalar()?.both_ways().into_iter().find_map(|(shifted, addend)| {
        let (value, count) = cx.absorbable(shifted)?.shift_by_constant(SHL)?;
        let op = *[SLshl1AddU32, SLshl2AddU32, SLshl3AddU32, SLshl4AddU32].get(count.checked_sub(1)? as usize)?;
        cx.turn_into(op, &[value, addend])
    })
}

fn aligned_offset(cx: &mut Cx) -> Option<Fired> {
    let (offset, mask) = cx.behind(cx.source(1)).filter(|made| made.op == SAndB32)?.with_constant()?;
    (mask == !3 && offset.is_value()).then(|| cx.set_source(1, offset))?
}
