//! Sums, products and quotients.

use super::{Cx, Generic, immediate, is_all_ones, is_zero, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{
    Flags, IntPredicate, Opcode, Operand, Type,
    eval::{self, Number},
};

const ASSOCIATIVE: [Opcode; 9] = {
    use Opcode as O;
    [O::ADD, O::MUL, O::AND, O::OR, O::XOR, O::SMIN, O::SMAX, O::UMIN, O::UMAX]
};
const EXTREMES: [Opcode; 4] = [Opcode::SMIN, Opcode::SMAX, Opcode::UMIN, Opcode::UMAX];
const WRAPS: Flags = Flags::NUW.union(Flags::NSW);

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(neutral_constant, if has_neutral_constant, "x + 0, x * 1, x << 0 and their like -> x").on(Cue::CONSTANT),
    rule!(merge_constants, ASSOCIATIVE, "(x op j) op k -> x op (j op k)").on(Cue::CONSTANT),
    rule!(subtract_constant, [Opcode::SUB], "x - k -> x + -k").on(Cue::CONSTANT),
    rule!(subtract_cancels, [Opcode::SUB], "x - x -> 0; (x + y) - y -> x; x - (x - y) -> y"),
    rule!(subtract_negation, [Opcode::SUB], "x - -y -> x + y; j - (x + k) -> (j - k) - x")
        .on(Cue::made_by(&[Opcode::ADD, Opcode::SUB])),
    rule!(add_difference, [Opcode::ADD], "x + -y -> x - y; (x - y) + y -> x; (j - x) + k -> (j + k) - x")
        .on(Cue::made_by(&[Opcode::SUB])),
    rule!(add_to_disjoint, [Opcode::ADD], "(x | j) + k -> x + (j + k), if x and j share no bit")
        .on(Cue::made_by(&[Opcode::OR])),
    rule!(multiply_shifted, [Opcode::MUL], "(x << j) * k -> x * (k << j)").on(Cue::made_by(&[Opcode::SHL])),
    rule!(multiply_by_power, [Opcode::MUL], "x * 2^k -> x << k; x * -1 -> -x").on(Cue::CONSTANT),
    rule!(multiply_by_truth, [Opcode::MUL], "x * zext(c) -> select(c, x, 0)").on(Cue::made_by(&[Opcode::ZEXT])),
    rule!(unsigned_division, [Opcode::SDIV, Opcode::SREM], "signed division of non-negative numbers -> unsigned"),
    rule!(divide_by_power, [Opcode::UDIV, Opcode::UREM], "x / 2^k -> x >> k; x % 2^k -> x & (2^k - 1)"),
    rule!(divide_lesser, [Opcode::UREM], "x % y -> x, if x is less"),
    rule!(divide_small, [Opcode::UDIV, Opcode::UREM], "x / k -> x * m >> s, if that product fits 32 bits"),
    rule!(decided_extreme, EXTREMES, "min(x, y) -> x, if x is never greater; likewise max"),
    rule!(needless_abs, [Opcode::ABS], "abs(x) -> x, if x is not negative"),
    rule!(unused_overflow, if reports_overflow, "an operation whose second result is unused -> the plain one"),
    rule!(
        carry_from_nothing,
        [Opcode::ADD_CARRY, Opcode::SUB_BORROW],
        "x + y + no carry -> x + y, if its own is unused"
    ),
    rule!(add_zero_with_carry, [Opcode::UADD_OVERFLOW, Opcode::USUB_OVERFLOW], "x + 0 -> x, with no carry"),
];

fn has_neutral_constant(opcode: Opcode) -> bool {
    neutral(opcode).is_some()
}

/// The right-hand constant that leaves the left side as it is.
#[inline]
fn neutral(opcode: Opcode) -> Option<i64> {
    use Opcode as O;
    match opcode {
        O::ADD | O::SUB | O::OR | O::XOR | O::SHL | O::LSHR | O::ASHR | O::PTR_ADD => Some(0),
        O::UADD_SAT | O::SADD_SAT | O::USUB_SAT | O::SSUB_SAT => Some(0),
        O::MUL | O::UDIV | O::SDIV => Some(1),
        O::AND => Some(-1),
        _ => None,
    }
}

fn neutral_constant(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    require(right.is_const() && right == Operand::int(right.ty(), neutral(cx.opcode())?))?;
    cx.replace(left)
}

fn merge_constants(cx: &mut Cx) -> Option<Fired> {
    let ([left, outer], opcode) = (cx.args(), cx.opcode());
    require(outer.is_const())?;
    let [x, inner] = cx.made_by(left, opcode)?;
    let numbers = [Number::of(inner)?, Number::of(outer)?];
    let fold = |flags| eval::evaluate(opcode.with_flags(flags), &numbers, &[x.ty()], cx.func.float_mode);
    // A promise that both make holds for the merged operation if it holds between the constants.
    let flags = (cx.flags() & cx.flags_of(left)).iter().filter(|&flag| fold(flag).is_ok()).collect();
    let merged = fold(Flags::empty()).ok()?.0.to_operand(x.ty())?;
    cx.rewrite(opcode.with_flags(flags), &[x, merged])
}

fn subtract_constant(cx: &mut Cx) -> Option<Fired> {
    let (x, k) = cx.with_immediate()?;
    cx.may_compute(x.ty())?;
    let is_least = k == 1 << (x.ty().lane_bits() - 1);
    let flags = if is_least { Flags::empty() } else { cx.flags() & Flags::NSW };
    cx.rewrite_with_immediate(Opcode::ADD.with_flags(flags), x, k.wrapping_neg())
}

fn subtract_cancels(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    if left == right {
        return cx.replace_with_constant(0);
    }
    match (cx.made_by(left, Opcode::ADD), cx.made_by(right, Opcode::SUB)) {
        (Some([x, y]), _) if y == right => cx.replace(x),
        (Some([y, x]), _) if y == right => cx.replace(x),
        (_, Some([x, y])) if x == left => cx.replace(y),
        _ => None,
    }
}

fn subtract_negation(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    cx.may_compute(left.ty())?;
    if let Some(y) = cx.negation_of(right) {
        return cx.rewrite(Opcode::ADD, &[left, y]);
    }
    let (j, (x, k)) = (immediate(left)?, cx.made_with_immediate(right, Opcode::ADD)?);
    cx.sole_producer(right)?;
    cx.rewrite(Opcode::SUB, &[Operand::constant(x.ty(), j.wrapping_sub(k)), x])
}

fn add_difference(cx: &mut Cx) -> Option<Fired> {
    let ([x, y], other) = cx.both_orders().find_map(|(one, other)| Some((cx.made_by(one, Opcode::SUB)?, other)))?;
    match (immediate(x), immediate(other)) {
        _ if y == other => cx.replace(x),
        (Some(0), _) => cx.rewrite(Opcode::SUB, &[other, y]),
        (Some(j), Some(k)) => cx.rewrite(Opcode::SUB, &[Operand::constant(x.ty(), j.wrapping_add(k)), y]),
        _ => None,
    }
}

fn add_to_disjoint(cx: &mut Cx) -> Option<Fired> {
    let (left, k) = cx.with_immediate()?;
    let (x, j) = cx.made_with_immediate(left, Opcode::OR)?;
    require(cx.flags_of(left).contains(Flags::DISJOINT) || cx.bits(x)?.possible() & j == 0)?;
    let are_small = (j | k) <= x.ty().lane_mask() >> 2;
    let flags = if are_small { cx.flags() } else { Flags::empty() };
    cx.rewrite_with_immediate(Opcode::ADD.with_flags(flags), x, j.wrapping_add(k))
}

fn multiply_shifted(cx: &mut Cx) -> Option<Fired> {
    let (left, k) = cx.with_immediate()?;
    let (x, j) = cx.made_with_immediate(left, Opcode::SHL)?;
    let factor = u128::from(k).checked_shl(j.try_into().ok().filter(|&j| j < x.ty().lane_bits())?)?;
    let fits = factor <= u128::from(x.ty().lane_mask() >> 1);
    let flags = if fits { cx.flags() & cx.flags_of(left) } else { Flags::empty() };
    cx.rewrite_with_immediate(Opcode::MUL.with_flags(flags), x, factor as u64)
}

fn multiply_by_power(cx: &mut Cx) -> Option<Fired> {
    let (x, k) = cx.with_immediate()?;
    cx.may_compute(x.ty())?;
    if is_all_ones(cx.source(1)) {
        return cx.rewrite(Opcode::SUB.with_flags(cx.flags() & Flags::NSW), &[Operand::int(x.ty(), 0), x]);
    }
    require(k.is_power_of_two())?;
    let kept = if k.ilog2() + 1 < x.ty().lane_bits() { WRAPS } else { Flags::NUW };
    cx.rewrite_with_immediate(Opcode::SHL.with_flags(cx.flags() & kept), x, k.ilog2().into())
}

fn multiply_by_truth(cx: &mut Cx) -> Option<Fired> {
    let truth = |operand| cx.made_by(operand, Opcode::ZEXT).filter(|[truth]| truth.ty() == Type::I1);
    let ([condition], x) = cx.both_orders().find_map(|(one, other)| Some((truth(one)?, other)))?;
    cx.may_compute(x.ty())?;
    cx.rewrite(Opcode::SELECT, &[condition, x, Operand::int(x.ty(), 0)])
}

fn unsigned_division(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    cx.early()?;
    require(cx.bits(x)?.is_non_negative() && cx.bits(y)?.is_non_negative())?;
    let opcode = if cx.opcode() == Opcode::SDIV { Opcode::UDIV } else { Opcode::UREM };
    cx.rewrite(opcode.with_flags(cx.flags()), &[x, y])
}

fn divide_by_power(cx: &mut Cx) -> Option<Fired> {
    let [x, divisor] = cx.args();
    cx.may_compute(x.ty())?;
    let count = match cx.made_by(divisor, Opcode::SHL) {
        Some([one, count]) if one.as_const() == Some(1) => count,
        _ => Operand::constant(x.ty(), immediate(divisor).filter(|k| k.is_power_of_two())?.ilog2().into()),
    };
    if cx.opcode() == Opcode::UDIV {
        return cx.rewrite(Opcode::LSHR.with_flags(cx.flags()), &[x, count]);
    }
    let mask = cx.binary(Opcode::ADD, divisor, Operand::int(x.ty(), -1));
    cx.rewrite(Opcode::AND, &[x, mask])
}

fn divide_lesser(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    require(cx.bits(x)?.max() < cx.bits(y)?.min())?;
    cx.replace(x)
}

fn divide_small(cx: &mut Cx) -> Option<Fired> {
    let (x, divisor) = cx.with_immediate()?;
    let max = cx.bits(x)?.max();
    require(x.ty() == Type::I32 && (2..=max).contains(&divisor))?;
    cx.early()?;
    // Rounding the reciprocal up errs by `excess / 2^shift` of a step per unit of x, which must stay below one.
    let excess = |shift: u64| (1u64 << shift).next_multiple_of(divisor) - (1 << shift);
    let shift = (1..u32::BITS.into()).find(|&shift| excess(shift) * max < 1 << shift)?;
    let factor = (1u64 << shift).div_ceil(divisor);
    require(factor * max <= u32::MAX.into())?;
    let constant = |number| Operand::constant(Type::I32, number);
    let product = cx.binary(Opcode::MUL.with_flags(Flags::NUW), x, constant(factor));
    let quotient = cx.binary(Opcode::LSHR, product, constant(shift));
    if cx.opcode() == Opcode::UDIV {
        return cx.replace(quotient);
    }
    let multiple = cx.binary(Opcode::MUL, quotient, constant(divisor));
    cx.rewrite(Opcode::SUB.with_flags(WRAPS), &[x, multiple])
}

fn decided_extreme(cx: &mut Cx) -> Option<Fired> {
    let wins = match cx.opcode() {
        Opcode::SMIN => IntPredicate::Sle,
        Opcode::SMAX => IntPredicate::Sge,
        Opcode::UMIN => IntPredicate::Ule,
        _ => IntPredicate::Uge,
    };
    let always_wins = |x, y| Some(x == y || cx.bits(x)?.compare(wins, cx.bits(y)?)?);
    let (winner, _) = cx.both_orders().find(|&(x, y)| always_wins(x, y) == Some(true))?;
    cx.replace(winner)
}

fn needless_abs(cx: &mut Cx) -> Option<Fired> {
    require(cx.bits(cx.source(0))?.is_non_negative())?;
    cx.replace(cx.source(0))
}

fn reports_overflow(opcode: Opcode) -> bool {
    without_overflow(opcode).is_some()
}

fn without_overflow(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Opcode::UADD_OVERFLOW | Opcode::SADD_OVERFLOW => Some(Opcode::ADD),
        Opcode::USUB_OVERFLOW | Opcode::SSUB_OVERFLOW => Some(Opcode::SUB),
        Opcode::UMUL_OVERFLOW | Opcode::SMUL_OVERFLOW | Opcode::UMUL_WIDE | Opcode::SMUL_WIDE => Some(Opcode::MUL),
        _ => None,
    }
}

/// Replaces an instruction of two sources and two results with `opcode`, if only its first result is used.
fn first_result_alone(cx: &mut Cx, opcode: Opcode) -> Option<Fired> {
    let [x, y] = cx.args();
    require(!cx.is_emitted() && cx.uses(cx.func.results(cx.inst)[1]) == 0)?;
    cx.may_compute(x.ty())?;
    let plain = cx.binary(opcode, x, y);
    cx.replace(plain)
}

fn unused_overflow(cx: &mut Cx) -> Option<Fired> {
    first_result_alone(cx, without_overflow(cx.opcode())?)
}

fn carry_from_nothing(cx: &mut Cx) -> Option<Fired> {
    require(is_zero(cx.source(2)))?;
    first_result_alone(cx, if cx.opcode() == Opcode::ADD_CARRY { Opcode::ADD } else { Opcode::SUB })
}

fn add_zero_with_carry(cx: &mut Cx) -> Option<Fired> {
    let [x, y] = cx.args();
    require(is_zero(y))?;
    cx.replace_all(&[x, Operand::int(x.ty().with_lane(Type::I1), 0)])
}
