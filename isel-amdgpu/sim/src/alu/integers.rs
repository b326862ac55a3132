//! What the integer and bitwise opcodes compute.

use lanec_amdgpu_isa::Op;

use super::kernel::{Context, Integer, Kernel, LaneId, family, kernels};
use crate::bits::{field, low_bits, sign_extend};

pub(super) fn kernel(op: Op) -> Option<Kernel> {
    let of_family = || {
        let (operation, ty) = family(op)?;
        let of_type = |kernels: [fn(&str) -> Option<Kernel>; 2]| kernels[usize::from(op.is_valu())](operation);
        match ty {
            "i16" => vector::<i16>(operation),
            "u16" | "b16" => vector::<u16>(operation),
            "i32" => of_type([scalar::<i32>, vector::<i32>]),
            "u32" | "b32" => of_type([scalar::<u32>, vector::<u32>]),
            "i64" => of_type([scalar::<i64>, vector::<i64>]),
            "u64" | "b64" => of_type([scalar::<u64>, vector::<u64>]),
            _ => None,
        }
    };
    counts_and_fields(op).or_else(|| scalar_only(op)).or_else(|| vector_only(op)).or_else(of_family)
}

/// The scalar operations that exist at several types. The flag is `scc`; an exec-mask opcode's second source is `exec`.
fn scalar<T: Integer>(operation: &str) -> Option<Kernel> {
    kernels! { cx, operation;
        "mov" | "movk" | "movrels" | "movreld" => |a: T| a,
        "cmov" | "cmovk" | "cselect" => |a: T, b: T, scc: bool| if scc { a } else { b },
        "cmp" => |a: T, b: T| cx.holds(Some(a.cmp(&b))),
        "add" | "addk" | "add_nc" => |a: T, b: T| overflowing::<T>(a.wide() + b.wide()),
        "sub" | "sub_nc" => |a: T, b: T| overflowing::<T>(a.wide() - b.wide()),
        "addc" => |a: T, b: T, carry: u8| overflowing::<T>(a.wide() + b.wide() + carry.wide()),
        "subb" => |a: T, b: T, borrow: u8| overflowing::<T>(a.wide() - b.wide() - borrow.wide()),
        "mul" | "mulk" => |a: T, b: T| T::wrap(a.wide().wrapping_mul(b.wide())),
        "mul_hi" => |a: T, b: T| high_product(a, b),
        "min" => |a: T, b: T| (a.min(b), a < b),
        "max" => |a: T, b: T| (a.max(b), a >= b),
        "abs" => |a: T| nonzero::<T>(a.wide().abs()),
        "absdiff" => |a: T, b: T| nonzero::<T>(T::wrap(a.wide() - b.wide()).wide().abs()),
        "not" => |a: T| nonzero::<T>(!a.wide()),
        "and" | "and_saveexec" => |a: T, b: T| nonzero::<T>(a.wide() & b.wide()),
        "or" | "or_saveexec" => |a: T, b: T| nonzero::<T>(a.wide() | b.wide()),
        "xor" | "xor_saveexec" => |a: T, b: T| nonzero::<T>(a.wide() ^ b.wide()),
        "nand" | "nand_saveexec" => |a: T, b: T| nonzero::<T>(!(a.wide() & b.wide())),
        "nor" | "nor_saveexec" => |a: T, b: T| nonzero::<T>(!(a.wide() | b.wide())),
        "xnor" | "xnor_saveexec" => |a: T, b: T| nonzero::<T>(!(a.wide() ^ b.wide())),
        "and_not0_saveexec" | "and_not0_wrexec" => |a: T, b: T| nonzero::<T>(!a.wide() & b.wide()),
        "and_not1" | "and_not1_saveexec" | "and_not1_wrexec" => |a: T, b: T| nonzero::<T>(a.wide() & !b.wide()),
        "or_not0_saveexec" => |a: T, b: T| nonzero::<T>(!a.wide() | b.wide()),
        "or_not1" | "or_not1_saveexec" => |a: T, b: T| nonzero::<T>(a.wide() | !b.wide()),
        "lshl" => |a: T, by: u32| nonzero::<T>(a.wide() << (by % T::BITS)),
        "lshr" | "ashr" => |a: T, by: u32| nonzero::<T>(a.wide() >> (by % T::BITS)),
        "bfe" => |a: T, place: u32| nonzero::<T>(extract(a, place, field(place, 16, 7)).wide()),
        "bfm" => |width: u32, start: u32| bit_mask::<T>(width, start),
        "brev" => |a: T| reverse(a),
        "wqm" => |a: T| nonzero::<T>(whole_quads(a.bits()).into()),
        "bitset0" => |bit: u32, old: T| T::wrap(old.wide() & !(1 << (bit % T::BITS))),
        "bitset1" => |bit: u32, old: T| T::wrap(old.wide() | 1 << (bit % T::BITS)),
        "bitcmp0" => |a: T, bit: u32| a.wide() >> (bit % T::BITS) & 1 == 0,
        "bitcmp1" => |a: T, bit: u32| a.wide() >> (bit % T::BITS) & 1 != 0,
        "bcnt0_i32" => |a: T| nonzero::<u32>((T::BITS - a.bits().count_ones()).into()),
        "bcnt1_i32" => |a: T| nonzero::<u32>(a.bits().count_ones().into()),
    }
}

/// The vector operations that exist at several types.
fn vector<T: Integer>(operation: &str) -> Option<Kernel> {
    kernels! { cx, operation;
        "mov" | "movrels" | "movreld" | "movrelsd" => |a: T| a,
        "cndmask" => |a: T, b: T, condition: bool| if condition { b } else { a },
        "cmp" => |a: T, b: T| cx.holds(Some(a.cmp(&b))),
        "add" | "add_nc" => |a: T, b: T| T::fit(a.wide() + b.wide(), cx.clamp),
        "sub" | "sub_nc" => |a: T, b: T| T::fit(a.wide() - b.wide(), cx.clamp),
        "subrev" | "subrev_nc" => |a: T, b: T| T::fit(b.wide() - a.wide(), cx.clamp),
        "mul_lo" => |a: T, b: T| T::wrap(a.wide().wrapping_mul(b.wide())),
        "mul_hi" => |a: T, b: T| high_product(a, b),
        "mad" | "mad_legacy" => |a: T, b: T, c: T| T::fit(a.wide() * b.wide() + c.wide(), cx.clamp),
        "min" => |a: T, b: T| a.min(b),
        "max" => |a: T, b: T| a.max(b),
        "min3" => |a: T, b: T, c: T| a.min(b).min(c),
        "max3" => |a: T, b: T, c: T| a.max(b).max(c),
        "med3" => |a: T, b: T, c: T| c.clamp(a.min(b), a.max(b)),
        "minmax" => |a: T, b: T, c: T| a.min(b).max(c),
        "maxmin" => |a: T, b: T, c: T| a.max(b).min(c),
        "not" => |a: T| T::wrap(!a.wide()),
        "and" => |a: T, b: T| T::wrap(a.wide() & b.wide()),
        "or" => |a: T, b: T| T::wrap(a.wide() | b.wide()),
        "xor" => |a: T, b: T| T::wrap(a.wide() ^ b.wide()),
        "lshlrev" => |by: u32, a: T| T::wrap((a.bits() << (by % T::BITS)).into()),
        "lshrrev" => |by: u32, a: T| T::wrap((a.bits() >> (by % T::BITS)).into()),
        "ashrrev" => |by: u32, a: T| T::wrap((a.wide() as i64 >> (by % T::BITS)).into()),
    }
}

fn counts_and_fields(op: Op) -> Option<Kernel> {
    use Op::*;
    kernels! { cx, op;
        SCtzI32B32 | VCtzI32B32 => |a: u32| count_or_none(a == 0, a.trailing_zeros()),
        SCtzI32B64 => |a: u64| count_or_none(a == 0, a.trailing_zeros()),
        SClzI32U32 | VClzI32U32 => |a: u32| count_or_none(a == 0, a.leading_zeros()),
        SClzI32U64 => |a: u64| count_or_none(a == 0, a.leading_zeros()),
        SClsI32 | VClsI32 => |a: i32| count_or_none(a == a >> 31, (a ^ a >> 31).leading_zeros()),
        SClsI32I64 => |a: i64| count_or_none(a == a >> 63, (a ^ a >> 63).leading_zeros()),
        VBcntU32B32 => |a: u32, b: u32| b.wrapping_add(a.count_ones()),
        VMbcntLoU32B32 => |a: u32, b: u32, lane: LaneId| b.wrapping_add(count_below(a.into(), lane)),
        VMbcntHiU32B32 => |a: u32, b: u32, lane: LaneId| b.wrapping_add(count_below(u64::from(a) << 32, lane)),
        VBfrevB32 => |a: u32| a.reverse_bits(),
        VBfmB32 => |width: u32, start: u32| bit_mask::<u32>(width, start),
        VBfeU32 => |a: u32, start: u32, width: u32| extract(a, start, width % 32),
        VBfeI32 => |a: i32, start: u32, width: u32| extract(a, start, width % 32),
        VBfiB32 => |mask: u32, a: u32, b: u32| mask & a | !mask & b,
        VAlignbitB32 => |high: u32, low: u32, by: u32| (join(high, low) >> (by % 32)) as u32,
        VAlignbyteB32 => |high: u32, low: u32, by: u32| (join(high, low) >> (by % 4 * 8)) as u32,
        VPermB32 => |high: u32, low: u32, selectors: u32| permute_bytes(join(high, low), selectors),
        SSextI32I8 => |a: u8| i32::from(a as i8),
        SSextI32I16 | VCvtI32I16 => |a: i16| i32::from(a),
        VCvtU32U16 => |a: u16| u32::from(a),
    }
}

fn scalar_only(op: Op) -> Option<Kernel> {
    use Op::*;
    kernels! { cx, op;
        SLshl1AddU32 => |a: u32, b: u32| overflowing::<u32>((a.wide() << 1) + b.wide()),
        SLshl2AddU32 => |a: u32, b: u32| overflowing::<u32>((a.wide() << 2) + b.wide()),
        SLshl3AddU32 => |a: u32, b: u32| overflowing::<u32>((a.wide() << 3) + b.wide()),
        SLshl4AddU32 => |a: u32, b: u32| overflowing::<u32>((a.wide() << 4) + b.wide()),
        SPackLlB32B16 => |a: u32, b: u32| pack(a as u16, b as u16),
        SPackLhB32B16 => |a: u32, b: u32| pack(a as u16, (b >> 16) as u16),
        SPackHlB32B16 => |a: u32, b: u32| pack((a >> 16) as u16, b as u16),
        SPackHhB32B16 => |a: u32, b: u32| pack((a >> 16) as u16, (b >> 16) as u16),
        SBitreplicateB64B32 => |a: u32| (0..32).map(|bit| (u64::from(field(a, bit, 1)) * 3) << (2 * bit)).sum::<u64>(),
    }
}

fn vector_only(op: Op) -> Option<Kernel> {
    use Op::*;
    kernels! { cx, op;
        VUpdateDpp => |a: u32| a,
        VAddCoU32 => |a: u32, b: u32| carrying(cx, a.wide() + b.wide()),
        VSubCoU32 => |a: u32, b: u32| carrying(cx, a.wide() - b.wide()),
        VSubrevCoU32 => |a: u32, b: u32| carrying(cx, b.wide() - a.wide()),
        VAddCoCiU32 => |a: u32, b: u32, carry: u8| carrying(cx, a.wide() + b.wide() + carry.wide()),
        VSubCoCiU32 => |a: u32, b: u32, borrow: u8| carrying(cx, a.wide() - b.wide() - borrow.wide()),
        VSubrevCoCiU32 => |a: u32, b: u32, borrow: u8| carrying(cx, b.wide() - a.wide() - borrow.wide()),
        VMulU32U24 => |a: u32, b: u32| u32::fit(u24(a) * u24(b), cx.clamp),
        VMulI32I24 => |a: u32, b: u32| i32::fit(i24(a) * i24(b), cx.clamp),
        VMulHiU32U24 => |a: u32, b: u32| u32::wrap((u24(a) * u24(b)) >> 32),
        VMulHiI32I24 => |a: u32, b: u32| i32::wrap((i24(a) * i24(b)) >> 32),
        VMadU32U24 => |a: u32, b: u32, c: u32| u32::fit(u24(a) * u24(b) + c.wide(), cx.clamp),
        VMadI32I24 => |a: u32, b: u32, c: i32| i32::fit(i24(a) * i24(b) + c.wide(), cx.clamp),
        VMadU32U16 => |a: u16, b: u16, c: u32| u32::fit(a.wide() * b.wide() + c.wide(), cx.clamp),
        VMadI32I16 => |a: i16, b: i16, c: i32| i32::fit(a.wide() * b.wide() + c.wide(), cx.clamp),
        VMadU64U32 => |a: u32, b: u32, c: u64| with_bit_64::<u64>(cx, a.wide() * b.wide() + c.wide()),
        VMadI64I32 => |a: i32, b: i32, c: i64| with_bit_64::<i64>(cx, a.wide() * b.wide() + c.wide()),
        VXnorB32 => |a: u32, b: u32| !(a ^ b),
        VOr3B32 => |a: u32, b: u32, c: u32| a | b | c,
        VXor3B32 => |a: u32, b: u32, c: u32| a ^ b ^ c,
        VAndOrB32 => |a: u32, b: u32, c: u32| a & b | c,
        VAdd3U32 => |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c),
        VXadU32 => |a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c),
        VAddLshlU32 => |a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by),
        VLshlAddU32 => |a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c),
        VLshlOrB32 => |a: u32, by: u32, c: u32| a.wrapping_shl(by) | c,
        VCvtPkU16U32 => |a: u32, b: u32| pack(u16::fit(a.wide(), true), u16::fit(b.wide(), true)),
        VCvtPkI16I32 => |a: i32, b: i32| pack(i16::fit(a.wide(), true), i16::fit(b.wide(), true)),
        VSatPkU8I16 => |a: u32| elements(a, 16, true).rfold(0u16, |high, x| high << 8 | x.clamp(0, 255) as u16),
        VLerpU8 => |a: u32, b: u32, rounding: u32| average_bytes(a, b, rounding),
        VSadU8 => |a: u32, b: u32, c: u32| u32::fit(distance(a, b, 8) + c.wide(), cx.clamp),
        VSadHiU8 => |a: u32, b: u32, c: u32| u32::fit((distance(a, b, 8) << 16) + c.wide(), cx.clamp),
        VSadU16 => |a: u32, b: u32, c: u32| u32::fit(distance(a, b, 16) + c.wide(), cx.clamp),
        VSadU32 => |a: u32, b: u32, c: u32| u32::fit(distance(a, b, 32) + c.wide(), cx.clamp),
        VMsadU8 => |a: u32, b: u32, c: u32| u32::fit(distance(a & nonzero_bytes(b), b, 8) + c.wide(), cx.clamp),
        VDot2I32I16 => |a: u32, b: u32, c: i32| dot(cx, a, b, c, 16, [true; 2]),
        VDot2U32U16 => |a: u32, b: u32, c: u32| dot(cx, a, b, c, 16, [false; 2]),
        VDot4I32I8 | VDot4cI32I8 => |a: u32, b: u32, c: i32| dot(cx, a, b, c, 8, [true; 2]),
        VDot4U32U8 => |a: u32, b: u32, c: u32| dot(cx, a, b, c, 8, [false; 2]),
        VDot4I32Iu8 => |a: u32, b: u32, c: i32| dot(cx, a, b, c, 8, cx.signed),
        VDot8I32I4 => |a: u32, b: u32, c: i32| dot(cx, a, b, c, 4, [true; 2]),
        VDot8U32U4 => |a: u32, b: u32, c: u32| dot(cx, a, b, c, 4, [false; 2]),
        VDot8I32Iu4 => |a: u32, b: u32, c: i32| dot(cx, a, b, c, 4, cx.signed),
    }
}

/// The result, and whether it lost anything: a carry or borrow if `T` is unsigned, else an overflow.
fn overflowing<T: Integer>(exact: i128) -> (T, bool) {
    (T::wrap(exact), T::wrap(exact).wide() != exact)
}

fn carrying(context: Context, exact: i128) -> (u32, bool) {
    (u32::fit(exact, context.clamp), overflowing::<u32>(exact).1)
}

fn with_bit_64<T: Integer>(context: Context, exact: i128) -> (T, bool) {
    (T::fit(exact, context.clamp), exact >> 64 & 1 != 0)
}

fn nonzero<T: Integer>(exact: i128) -> (T, bool) {
    (T::wrap(exact), T::wrap(exact).wide() != 0)
}

fn high_product<T: Integer>(a: T, b: T) -> T {
    T::wrap(a.wide().wrapping_mul(b.wide()) >> T::BITS)
}

fn u24(bits: u32) -> i128 {
    field(bits, 0, 24).into()
}

fn i24(bits: u32) -> i128 {
    sign_extend(bits.into(), 24).into()
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub(super) fn pack<T: Integer>(low: T, high: T) -> u32 {
    (high.bits() << 16 | low.bits()) as u32
}

/// A bit field, extended as `T` is.
fn extract<T: Integer>(value: T, start: u32, width: u32) -> T {
    let bits = (value.wide() >> (start % T::BITS)) as u64;
    let signed = T::wrap(-1).wide() < 0;
    T::wrap(if signed { sign_extend(bits, width).into() } else { (bits & low_bits(width)).into() })
}

fn bit_mask<T: Integer>(width: u32, start: u32) -> T {
    T::wrap((low_bits(width % T::BITS) << (start % T::BITS)).into())
}

fn reverse<T: Integer>(value: T) -> T {
    T::wrap((value.bits().reverse_bits() >> (u64::BITS - T::BITS)).into())
}

fn whole_quads(mask: u64) -> u64 {
    const FIRST_OF_EACH_QUAD: u64 = u64::MAX / 15;
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & FIRST_OF_EACH_QUAD) * 15
}

fn count_or_none(none: bool, count: u32) -> u32 {
    if none { u32::MAX } else { count }
}

fn count_below(mask: u64, LaneId(lane): LaneId) -> u32 {
    (mask & low_bits(lane)).count_ones()
}

fn permute_bytes(bytes: u64, selectors: u32) -> u32 {
    let bytes = bytes.to_le_bytes();
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match usize::from(selector) {
        index @ 0..8 => bytes[index],
        sign @ 8..12 => (bytes[(sign - 8) * 2 + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => u8::MAX,
    }))
}

/// The `width`-bit parts of a word, lowest first.
fn elements(word: u32, width: u32, signed: bool) -> impl DoubleEndedIterator<Item = i64> {
    let parts = (0..u32::BITS / width).map(move |index| field(word, index * width, width));
    parts.map(move |part| if signed { sign_extend(part.into(), width) } else { part.into() })
}

fn distance(a: u32, b: u32, width: u32) -> i128 {
    elements(a, width, false).zip(elements(b, width, false)).map(|(a, b)| (a - b).abs()).sum::<i64>().into()
}

fn nonzero_bytes(word: u32) -> u32 {
    u32::from_le_bytes(word.to_le_bytes().map(|byte| if byte == 0 { 0 } else { u8::MAX }))
}

fn average_bytes(a: u32, b: u32, rounding: u32) -> u32 {
    u32::from_le_bytes(
        [0, 8, 16, 24].map(|at| ((field(a, at, 8) + field(b, at, 8) + field(rounding, at, 1)) / 2) as u8),
    )
}

fn dot<T: Integer>(context: Context, a: u32, b: u32, addend: T, width: u32, signed: [bool; 2]) -> T {
    let sum: i64 = elements(a, width, signed[0]).zip(elements(b, width, signed[1])).map(|(a, b)| a * b).sum();
    T::fit(addend.wide() + i128::from(sum), context.clamp)
}
