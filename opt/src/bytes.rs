//! Reading a value of one type from the bytes of others, as memory would give it.

use lanec_ir::{Builder, Opcode, Operand, Type};
use smallvec::SmallVec;

/// The most bytes of a value that is taken apart or put together here.
pub(crate) const MAX_BYTES: u32 = 256;

/// A value, and the offset of its first byte.
pub(crate) type Placed = (i64, Operand);

/// Whether `ty` is a vector whose lanes each have bytes of their own.
fn has_byte_lanes(ty: Type) -> bool {
    ty.is_vector() && ty.lane_bits().is_multiple_of(u8::BITS)
}

/// What a load of `ty` at `start` gives after stores of `parts`, which are in order and do not overlap.
pub(crate) fn read(builder: &mut Builder, ty: Type, start: i64, parts: &[Placed]) -> Operand {
    let end = start + i64::from(ty.bytes());
    let parts = &parts[parts.partition_point(|(at, part)| at + i64::from(part.ty().bytes()) <= start)..];
    let parts = &parts[..parts.partition_point(|&(at, _)| at < end)];
    match *parts {
        _ if parts.iter().all(|(_, part)| part.is_undef()) => Operand::undef(ty),
        [(at, part)] if at == start && part.ty().bits() == ty.bits() => builder.cast(Opcode::BITCAST, ty, part),
        _ if has_byte_lanes(ty) => {
            let lane = |index| read(builder, ty.lane(), start + i64::from(index * ty.lane().bytes()), parts);
            let lanes: SmallVec<[Operand; 8]> = (0..ty.lanes()).map(lane).collect();
            builder.op(Opcode::BUILD, ty, &lanes)
        }
        _ if parts.iter().any(|(_, part)| has_byte_lanes(part.ty())) => {
            let lanes = lanes_between(builder, start, end, parts);
            read(builder, ty, start, &lanes)
        }
        [(at, low), (_, high)]
            if at == start
                && [low, high].iter().all(|half| half.ty().bits() == u32::BITS)
                && ty.bits() == u64::BITS =>
        {
            builder.op(Opcode::BUILD, ty, &[low, high])
        }
        _ => shift_together(builder, ty, start, parts),
    }
}

/// `parts`, with each vector replaced by those of its lanes that reach between `start` and `end`.
fn lanes_between(builder: &mut Builder, start: i64, end: i64, parts: &[Placed]) -> SmallVec<[Placed; 4]> {
    let mut scalars = SmallVec::new();
    for &(at, part) in parts {
        if !has_byte_lanes(part.ty()) {
            scalars.push((at, part));
            continue;
        }
        let (lane, step) = (part.ty().lane(), i64::from(part.ty().lane().bytes()));
        for index in ((start - at).max(0) / step..part.ty().lanes().into()).take_while(|index| at + index * step < end)
        {
            scalars
                .push((at + index * step, builder.op(Opcode::EXTRACT_LANE, lane, &[part, Operand::i32(index as i32)])));
        }
    }
    scalars
}

fn shift_together(builder: &mut Builder, ty: Type, start: i64, parts: &[Placed]) -> Operand {
    let (whole, mut sum) = (Type::int(ty.bits()), None);
    for &(at, part) in parts.iter().filter(|(_, part)| !part.is_undef()) {
        let mut bits = builder.cast(Opcode::BITCAST, Type::int(part.ty().bits()), part);
        let shift = (at - start) * i64::from(u8::BITS);
        if shift < 0 {
            bits = builder.binary_imm(Opcode::LSHR, bits, -shift);
        }
        bits = builder.cast(if bits.ty().bits() < whole.bits() { Opcode::ZEXT } else { Opcode::TRUNC }, whole, bits);
        if shift > 0 {
            bits = builder.binary_imm(Opcode::SHL, bits, shift);
        }
        sum = Some(sum.map_or(bits, |sum| builder.binary(Opcode::OR, sum, bits)));
    }
    builder.cast(Opcode::BITCAST, ty, sum.unwrap_or(Operand::undef(whole)))
}
