//! Rules on comparisons, lane masks and scalar logic.

use super::{Amdgpu, Cx, Machine, Made, ops, writes_exec};
use crate::code::{MaskOp, exec, modifiers};
use lanec_amdgpu_isa::{
    Condition, Controls,
    Op::{self, *},
    Type as SlotType,
    machine::{VCC, class},
};
use lanec_ir::{Opcode, Operand, Type};
use lanec_opt::{
    combine::{Fired, Rule},
    rule,
};

const AND_OR: [Opcode; 4] = ops![SAndB32, SAndB64, SOrB32, SOrB64];

pub(super) static RULES: &[Rule<Amdgpu>] = &[
    rule!(join_comparisons, AND_OR, "C23-C25: two tests of the same floats, or of one for NaN -> one comparison"),
    rule!(inverse_comparison, ops![SNotB32, SNotB64], "C26: not(compare) -> the opposite comparison"),
    rule!(needless_exec, ops![SAndB32, SAndB64], "C27: m & exec -> m, if m was made under this exec"),
    rule!(select_inverse, ops![VCndmaskB32], "C29: not(c) ? a : b -> c ? b : a"),
    rule!(boolean_round_trip, ops![VCmpNeU32, VCmpEqU32], "C29: (c ? k : 0) != 0 -> c"),
    rule!(invert_logic, ops![SNotB32, SNotB64], "C30: not(and), not(or), not(xor) -> nand, nor, xnor"),
    rule!(inverted_source, AND_OR, "C31: a & ~b, a | ~b -> and_not1, or_not1"),
];

/// The vector comparison of floats in this region that makes `mask`, and its condition.
fn float_comparison(cx: &Cx, mask: Operand) -> Option<(Made, Condition)> {
    let made = cx.behind(mask).filter(|made| made.op.is_valu() && cx.is_in_region(made.inst))?;
    Some((made, made.op.condition().filter(|_| made.op.sources()[0].ty.is_float())?))
}

/// Turns the current instruction, which makes a mask, into a comparison.
fn compare(cx: &mut Cx, op: Op, sources: &[Operand]) -> Option<Fired> {
    let is_mask = cx.ty() == class::mask(cx.dialect.target.wave);
    (is_mask && cx.fits(op, sources, Controls::NONE))
        .then(|| cx.recast(cx.inst, op, &[cx.result().hinted(VCC)], sources))?
}

/// The float that a comparison only tests for NaN, and whether it holds for one.
fn nan_test((made, condition): (Made, Condition)) -> Option<(Operand, bool)> {
    let [first, second, _] = made.sources;
    let asks_order = (condition == Condition::O || condition == Condition::U) && is_number(made, second);
    let if_number = (first == second || asks_order).then_some(condition.contains(Condition::EQ))?;
    (if_number != condition.contains(Condition::U)).then_some((first, !if_number))
}

fn is_number(comparison: Made, source: Operand) -> bool {
    let ty = match comparison.op.sources()[0].ty {
        SlotType::F16 => Type::F16,
        SlotType::F32 => Type::F32,
        _ => Type::F64,
    };
    source.with_ty(ty).as_float().is_some_and(|number| !number.is_nan())
}

fn join_comparisons(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current_scalar()?;
    let is_or = matches!(current.op, SOrB32 | SOrB64);
    current.both_ways().into_iter().find_map(|(left, right)| {
        let (test @ (first, own), other @ (second, condition)) =
            (float_comparison(cx, left)?, float_comparison(cx, right)?);
        if first.op.sources()[0].ty != second.op.sources()[0].ty {
            return None;
        }
        let joined = |own: Condition| second.op.with_condition(if is_or { own | condition } else { own & condition });
        if first.sources == second.sources {
            return compare(cx, joined(own)?, &second.sources[..2]);
        }
        let (tested, _) = nan_test(test).filter(|&(_, if_nan)| if_nan == is_or)?;
        let own = if is_or { Condition::U } else { Condition::O };
        if let Some((also, _)) = nan_test(other).filter(|&(_, if_nan)| if_nan == is_or) {
            return compare(cx, second.op.with_condition(own)?, &[tested, also]);
        }
        let is_covered =
            second.both_ways().into_iter().any(|(value, bound)| value == tested && is_number(second, bound));
        is_covered.then(|| compare(cx, joined(own)?, &second.sources[..2]))?
    })
}

fn inverse_comparison(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.absorbable(cx.current_scalar()?.sources[0]).filter(|inner| inner.op.is_valu())?;
    compare(cx, inner.op.inverted()?, &inner.sources[..2])
}

/// Whether `mask` is 0 in the lanes that are off now.
fn is_within_exec(cx: &Cx, mask: Operand, depth: u32) -> bool {
    let Some(made) = cx.behind(mask).filter(|made| cx.is_in_region(made.inst)) else { return false };
    let within = |at: usize| depth > 0 && is_within_exec(cx, made.sources[at], depth - 1);
    match made.op {
        SAndB32 | SAndB64 => within(0) || within(1),
        SOrB32 | SOrB64 | SXorB32 | SXorB64 => within(0) && within(1),
        SAndNot1B32 | SAndNot1B64 => within(0),
        op => op.is_valu() && op.results()[0].ty == SlotType::Mask,
    }
}

fn needless_exec(cx: &mut Cx) -> Option<Fired> {
    let [mask, other, _] = cx.current_scalar()?.sources;
    (other == exec(cx.dialect.target) && is_within_exec(cx, mask, 3)).then(|| cx.replace(mask))?
}

fn select_inverse(cx: &mut Cx) -> Option<Fired> {
    let [no, yes, mask] = cx.current()?.sources;
    let inverse = cx.behind(mask).filter(|made| made.op == MaskOp::NOT.on(cx.dialect.target))?;
    cx.turn_into(VCndmaskB32, &[yes, no, inverse.sources[0]])
}

/// The mask may hold inactive lanes where the comparison did not, so this comes before anything relies on that.
fn boolean_round_trip(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?.if_plain()?;
    let (value, constant) = current.with_constant()?;
    let Made { op: VCndmaskB32, sources: [no, yes, mask], .. } = cx.behind(value)? else { return None };
    let holds = |arm: Operand| {
        Some(
            (arm.as_const().filter(|_| modifiers(arm).is_empty())? == u64::from(constant)) == (current.op == VCmpEqU32),
        )
    };
    (holds(yes)? && !holds(no)? && mask.is_value()).then(|| cx.replace(mask))?
}

fn invert_logic(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.absorbable(cx.current_scalar()?.sources[0])?;
    let op = match inner.op {
        SAndB32 => SNandB32,
        SAndB64 => SNandB64,
        SOrB32 => SNorB32,
        SOrB64 => SNorB64,
        SXorB32 => SXnorB32,
        SXorB64 => SXnorB64,
        _ => return None,
    };
    cx.turn_into(op, &inner.sources[..2])
}

fn inverted_source(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|_| !writes_exec(cx.func, cx.inst))?;
    let (not, op) = match current.op {
        SAndB32 => (SNotB32, SAndNot1B32),
        SAndB64 => (SNotB64, SAndNot1B64),
        SOrB32 => (SNotB32, SOrNot1B32),
        _ => (SNotB64, SOrNot1B64),
    };
    current.both_ways().into_iter().find_map(|(value, inverted)| {
        let inner = cx.behind(inverted).filter(|inner| inner.op == not && inner.sources[0].is_value())?;
        cx.turn_into(op, &[value, inner.sources[0]])
    })
}
