//! Rules on comparisons, lane masks and scalar logic.

use super::{Amdgpu, Cx, Machine, Made, ops, writes_exec};
use crate::code::{MaskOp, exec, modifiers, new_results, one_bit_at, word};
use lanec_amdgpu_isa::{
    Condition, Controls,
    Op::{self, *},
    Type as SlotType, WaveSize,
    machine::{VCC, class},
};
use lanec_ir::{Opcode, Operand, Type};
use lanec_opt::{
    combine::{Cue, Fired, Rule},
    rule,
};

const AND_OR: [Opcode; 4] = ops![SAndB32, SAndB64, SOrB32, SOrB64];
/// How many levels of logic are looked through for the comparisons behind a mask.
const MASK_DEPTH: u32 = 3;

pub(super) static RULES: &[Rule<Amdgpu>] = &[
    rule!(join_comparisons, AND_OR, "C23-C25: two tests of the same floats, or of one for NaN -> one comparison"),
    rule!(inverse_comparison, ops![SNotB32, SNotB64], "C26: not(compare) -> the opposite comparison"),
    rule!(needless_exec, ops![SAndB32, SAndB64], "C27: m & exec -> m, if m was made under this exec"),
    rule!(select_inverse, ops![VCndmaskB32], "C29: not(c) ? a : b -> c ? b : a")
        .on(Cue::made_by(&ops![SNotB32, SNotB64])),
    rule!(boolean_round_trip, ops![VCmpNeU32, VCmpEqU32], "C29: (c ? k : 0) != 0 -> c")
        .on(Cue::made_by(&ops![VCndmaskB32])),
    rule!(
        branch_on_mask,
        ops![SCbranchScc0, SCbranchScc1],
        "a branch on m & exec -> on vcc, if m was made under this exec"
    ),
    rule!(bit_test, ops![SCmpEqU32, SCmpLgU32], "(x & 2^k) != 0 -> s_bitcmp").on(Cue::made_by(&ops![SAndB32])),
    rule!(bit_as_mask, ops![SCselectB32, SCselectB64], "bit k of x ? -1 : 0 -> s_bfe")
        .on(Cue::made_by(&ops![SBitcmp1B32])),
    rule!(mask_by_vector, ops![VCndmaskB32], "a scalar comparison that is only a select's mask -> one v_cmp")
        .on(Cue::made_by(&ops![SCselectB32])),
    rule!(invert_logic, ops![SNotB32, SNotB64], "C30: not(and), not(or), not(xor) -> nand, nor, xnor"),
    rule!(inverted_source, AND_OR, "C31: a & ~b, a | ~b -> and_not1, or_not1")
        .on(Cue::made_by(&ops![SNotB32, SNotB64])),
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
    (other == exec(cx.dialect.target) && is_within_exec(cx, mask, MASK_DEPTH)).then(|| cx.replace(mask))?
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

fn branch_on_mask(cx: &mut Cx) -> Option<Fired> {
    let (target, [label, scc]) = (cx.dialect.target, cx.args());
    let and = cx.func.producer(scc).filter(|&and| cx.has_one_use(and) && cx.is_in_region(and))?;
    let Made { op, sources: [mask, other, _], .. } = Made::of(cx.func, and).filter(|_| !writes_exec(cx.func, and))?;
    let branch = if cx.opcode() == SCbranchScc0.opcode() { SCbranchVccz } else { SCbranchVccnz };
    (op == MaskOp::AND.on(target) && other == exec(target) && is_within_exec(cx, mask, MASK_DEPTH))
        .then(|| cx.rewrite(branch, &[label, mask]))?
}

fn bit_test(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let (masked, 0) = current.with_constant()? else { return None };
    let (value, bit) = cx.absorbable(masked).filter(|made| made.op == SAndB32)?.with_constant()?;
    let op = if current.op == SCmpEqU32 { SBitcmp0B32 } else { SBitcmp1B32 };
    bit.is_power_of_two().then(|| cx.turn_into(op, &[value, word(bit.ilog2())]))?
}

/// The scalar test of which `made` makes a mask of all lanes or none.
fn test_behind(cx: &Cx, made: Made) -> Option<Made> {
    let [yes, no, scc] = made.sources;
    let is_mask =
        matches!(made.op, SCselectB32 | SCselectB64) && (yes.as_signed(), no.as_signed()) == (Some(-1), Some(0));
    is_mask.then(|| cx.absorbable(scc))?
}

fn bit_as_mask(cx: &mut Cx) -> Option<Fired> {
    let Made { op: SBitcmp1B32, sources: [value, bit, _], .. } = test_behind(cx, cx.current()?)? else { return None };
    let field = one_bit_at(bit.as_const()? as u32);
    let (op, value) = match cx.opcode() == SCselectB32.opcode() {
        true => (SBfeI32, value),
        false => (SBfeI64, cx.op(Opcode::BUILD, class::S2, &[value, Operand::undef(class::S1)])),
    };
    let scc = new_results(cx.func, cx.dialect.target, op, false)[1];
    cx.recast(cx.inst, op, &[cx.func.results(cx.inst)[0], scc], &[value, field])
}

/// In wave64 a vector instruction takes as long to issue as the two scalar ones.
fn mask_by_vector(cx: &mut Cx) -> Option<Fired> {
    let (mask, target) = (cx.source(2), cx.dialect.target);
    let select = cx.absorbable(mask).filter(|_| target.wave == WaveSize::Wave32)?;
    let test = test_behind(cx, select).filter(|test| (SCmpLtI32..=SCmpGeU32).contains(&test.op))?;
    let op = if test.op < SCmpLtU32 { VCmpEqI32 } else { VCmpEqU32 }.with_condition(test.op.condition()?)?;
    let result = cx.func.result(select.inst).hinted(VCC);
    cx.fits(op, &test.sources[..2], Controls::NONE)
        .then(|| cx.recast(select.inst, op, &[result], &test.sources[..2]))?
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
