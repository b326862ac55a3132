//! Address arithmetic. Constant offsets move outwards, to where an access can take them in (C38).

use super::{Cx, Generic, immediate, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Flags, Inst, Opcode, Operand, Type};

/// How many operations deep a constant is looked for.
const MAX_DEPTH: u32 = 6;

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(offset_into_object, [Opcode::PTR_ADD], "slot or symbol + k -> an address in it").on(Cue::CONSTANT),
    rule!(merge_offsets, [Opcode::PTR_ADD], "(p + j) + k -> p + (j + k)").on(Cue::made_by(&[Opcode::PTR_ADD])),
    rule!(offset_out_of_base, [Opcode::PTR_ADD], "(p + k) + x -> (p + x) + k")
        .on(Cue::made_by(&[Opcode::PTR_ADD]).or(Cue::CONSTANT)),
    rule!(offset_out_of_index, [Opcode::PTR_ADD], "p + (x + k) * s -> (p + x * s) + k * s, through extensions"),
];

fn offset_into_object(cx: &mut Cx) -> Option<Fired> {
    let [base, bytes] = cx.args();
    require(base.is_in_object())?;
    let offset = i64::from(base.offset()).checked_add(bytes.as_signed()?)?;
    cx.replace(base.with_offset(offset.try_into().ok()?))
}

fn merge_offsets(cx: &mut Cx) -> Option<Fired> {
    let (inner, k) = cx.with_immediate()?;
    let (base, j) = cx.made_with_immediate(inner, Opcode::PTR_ADD)?;
    let flags = cx.flags() & cx.flags_of(inner);
    let flags = if flags.contains(Flags::INBOUNDS) { flags } else { flags - Flags::NSW };
    cx.rewrite_with_immediate(Opcode::PTR_ADD.with_flags(flags), base, j.wrapping_add(k))
}

fn offset_out_of_base(cx: &mut Cx) -> Option<Fired> {
    let [inner, index] = cx.args();
    require(index.is_value() && cx.dialect.tuning.shares_addresses && !inner.ty().is_vector())?;
    let (base, k, flags) = match cx.made_with_immediate(inner, Opcode::PTR_ADD) {
        Some((base, k)) => (base, k, cx.flags() & cx.flags_of(inner) & Flags::NUW),
        None if inner.is_in_object() && inner.offset() > 0 => {
            (inner.with_offset(0), inner.offset() as u64, cx.flags() & Flags::NUW)
        }
        None => return None,
    };
    let moved = cx.binary(Opcode::PTR_ADD.with_flags(flags), base, index);
    cx.rewrite_with_immediate(Opcode::PTR_ADD.with_flags(flags), moved, k)
}

fn offset_out_of_index(cx: &mut Cx) -> Option<Fired> {
    let [base, index] = cx.args();
    require(!base.ty().is_vector())?;
    cx.early()?;
    let (rest, k) = separate(cx, index, Wrap::Allowed, 0)?;
    let k = i32::try_from(Operand::int(index.ty(), k).as_signed()?).ok()?;
    let bytes = Operand::int(index.ty(), k.into());
    let is_in_order = k >= 0 && cx.bits(rest)?.adds_without_carry(cx.bits(bytes)?);
    let head = Opcode::PTR_ADD.with_flags(if is_in_order { cx.flags() & Flags::NUW } else { Flags::empty() });
    let moved = cx.binary(head, base, rest);
    cx.rewrite(head, &[moved, bytes])
}

/// What must not happen to a sum for a constant to be taken out of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrap {
    /// It is as wide as the address, so it may wrap.
    Allowed,
    /// It will be zero-extended.
    NotUnsigned,
    /// It will be sign-extended.
    NotSigned,
}

/// Whether `inst`, a sum, product or shift of `x` and `y`, is known to keep to `wrap`. An `or` must be a sum.
fn keeps_to(cx: &Cx, inst: Inst, [x, y]: [Operand; 2], wrap: Wrap) -> bool {
    let (opcode, flags) = (cx.func.opcode(inst), cx.func[inst].flags);
    (wrap == Wrap::Allowed && opcode != Opcode::OR)
        || cx.dialect.known.never_wraps(opcode.with_flags(flags), [x, y], wrap == Wrap::NotSigned)
        || (opcode == Opcode::ADD && wrap == Wrap::NotUnsigned && y.as_signed() >= Some(0) && cx.is_small_index(x))
}

/// `operand` as the sum of another and a constant, where that sum keeps to `wrap`.
fn separate(cx: &mut Cx, operand: Operand, wrap: Wrap, depth: u32) -> Option<(Operand, i64)> {
    let inst = separable_producer(cx, operand, depth)?;
    let opcode = cx.func.opcode(inst);
    // What is left of a sum that does not wrap unsigned is smaller, and so does not wrap either.
    let kept = if wrap == Wrap::NotUnsigned { Flags::NUW } else { Flags::empty() };
    match (opcode, cx.func.sources(inst)) {
        (Opcode::ZEXT | Opcode::SEXT, &[narrow]) => separate_extended(cx, inst, narrow, wrap, depth + 1),
        (Opcode::ADD | Opcode::OR, &[x, y]) if y.is_const() => {
            require(keeps_to(cx, inst, [x, y], wrap))?;
            let k = if wrap == Wrap::NotUnsigned { y.as_const()? as i64 } else { y.as_signed()? };
            let (rest, j) = separate(cx, x, wrap, depth + 1).unwrap_or((x, 0));
            Some((rest, j.wrapping_add(k)))
        }
        (Opcode::ADD | Opcode::OR, &[x, y]) => {
            require(keeps_to(cx, inst, [x, y], wrap))?;
            let [left, right] = [x, y].map(|side| separate(cx, side, wrap, depth + 1));
            require(left.is_some() || right.is_some())?;
            let ((x, j), (y, k)) = (left.unwrap_or((x, 0)), right.unwrap_or((y, 0)));
            Some((cx.binary(Opcode::ADD.with_flags(kept), x, y), j.wrapping_add(k)))
        }
        (Opcode::SHL | Opcode::MUL, &[x, y]) => {
            let factor = factor_of(opcode, y)?;
            require(keeps_to(cx, inst, [x, y], wrap))?;
            let (rest, k) = separate(cx, x, wrap, depth + 1)?;
            Some((cx.binary(opcode.with_flags(kept), rest, y), k.wrapping_mul(factor)))
        }
        _ => None,
    }
}

fn separate_extended(cx: &mut Cx, inst: Inst, narrow: Operand, wrap: Wrap, depth: u32) -> Option<(Operand, i64)> {
    let (head, ty) = (cx.func[inst].head(), cx.func.result(inst).ty());
    if head.opcode == Opcode::ZEXT
        && let Some((rest, k)) = separate(cx, narrow, Wrap::NotUnsigned, depth)
    {
        return Some((cx.op(head, ty, &[rest]), k));
    }
    require(wrap != Wrap::NotUnsigned && (head.opcode == Opcode::SEXT || head.flags.contains(Flags::NNEG)))?;
    separate_signed(cx, narrow, ty, depth)
}

/// The sign extension of `operand` to `ty`, as the sum of another of that type and a constant. Without its
/// constant a signed sum could overflow, so what is left is computed in the wide type.
fn separate_signed(cx: &mut Cx, operand: Operand, ty: Type, depth: u32) -> Option<(Operand, i64)> {
    let inst = separable_producer(cx, operand, depth)?;
    let (opcode, &[x, y]) = (cx.func.opcode(inst), cx.func.sources(inst)) else { return None };
    require(matches!(opcode, Opcode::ADD | Opcode::OR | Opcode::MUL | Opcode::SHL))?;
    require(keeps_to(cx, inst, [x, y], Wrap::NotSigned))?;
    let or_whole =
        |cx: &mut Cx, parts: Option<_>, whole| parts.unwrap_or_else(|| (cx.op(Opcode::SEXT, ty, &[whole]), 0));
    let left = separate_signed(cx, x, ty, depth + 1);
    if matches!(opcode, Opcode::MUL | Opcode::SHL) {
        let ((rest, k), factor) = (left?, if opcode == Opcode::MUL { y.as_signed()? } else { factor_of(opcode, y)? });
        return Some((cx.binary(Opcode::MUL, rest, Operand::int(ty, factor)), k.wrapping_mul(factor)));
    }
    let right = y.as_signed().map(|k| (Operand::int(ty, 0), k)).or_else(|| separate_signed(cx, y, ty, depth + 1));
    require(left.is_some() || right.is_some())?;
    let ((x, j), (y, k)) = (or_whole(cx, left, x), or_whole(cx, right, y));
    Some((cx.binary(Opcode::ADD, x, y), j.wrapping_add(k)))
}

#[inline]
fn separable_producer(cx: &Cx, operand: Operand, depth: u32) -> Option<Inst> {
    require(depth < MAX_DEPTH && operand.ty().lane_bits() <= u64::BITS)?;
    cx.producer(operand).filter(|_| cx.dialect.tuning.shares_addresses || cx.uses(operand) == 1)
}

/// What a product or left shift by the constant `source` multiplies by.
fn factor_of(opcode: Opcode, source: Operand) -> Option<i64> {
    let constant = immediate(source)?;
    if opcode == Opcode::MUL { Some(constant as i64) } else { 1i64.checked_shl(constant.try_into().ok()?) }
}
