//! Choices.

use super::{Cx, Generic, immediate, is_all_ones, is_zero, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Flags, FloatPredicate, IntPredicate, Opcode, Operand, Type};
use std::cmp::Ordering;

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(decided_select, [Opcode::SELECT], "a select on a constant, of equal arms or of undef -> one arm"),
    rule!(select_on_inverse, [Opcode::SELECT], "select(not c, x, y) -> select(c, y, x)")
        .on(Cue::made_by(&[Opcode::XOR])),
    rule!(nested_select, [Opcode::SELECT], "select(c, select(c, x, y), z) -> select(c, x, z)")
        .on(Cue::made_by(&[Opcode::SELECT])),
    rule!(select_as_logic, [Opcode::SELECT], "select(c, d, false) -> c and d; select(c, true, d) -> c or d"),
    rule!(select_as_extension, [Opcode::SELECT], "select(c, 1, 0) -> zext c; select(c, -1, 0) -> sext c")
        .on(Cue::CONSTANT),
    rule!(select_as_extreme, [Opcode::SELECT], "select(x < y, x, y) -> min(x, y); select(x == y, x, y) -> y")
        .on(Cue::made_by(&[Opcode::ICMP])),
    rule!(select_as_abs, [Opcode::SELECT], "select(x < 0, -x, x) -> abs(x)").on(Cue::made_by(&[Opcode::SUB])),
    rule!(select_as_float_extreme, [Opcode::SELECT], "select(x < y, x, y) -> minnum(x, y), without NaN or -0")
        .on(Cue::made_by(&[Opcode::FCMP])),
];

fn decided_select(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    match condition.as_const() {
        Some(0) => cx.replace(otherwise),
        Some(_) => cx.replace(then),
        None if then.is_undef() => cx.replace(otherwise),
        None if then == otherwise || otherwise.is_undef() || condition.is_undef() => cx.replace(then),
        None => None,
    }
}

fn select_on_inverse(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    cx.rewrite(cx.head(), &[cx.inverse_of(condition)?, otherwise, then])
}

fn nested_select(cx: &mut Cx) -> Option<Fired> {
    let (index, arm) = [1, 2].into_iter().find_map(|index| {
        let inner: [Operand; 3] = cx.made_by(cx.source(index), Opcode::SELECT)?;
        (inner[0] == cx.source(0)).then_some((index, inner[index]))
    })?;
    cx.set_source(index, arm)
}

fn select_as_logic(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    require(condition.ty() == cx.ty() && (cx.ty() == Type::I1 || cx.early().is_some()))?;
    let (opcode, is_inverted, other) = match (then.as_const(), otherwise.as_const()) {
        _ if then == condition => (Opcode::OR, false, otherwise),
        _ if otherwise == condition => (Opcode::AND, false, then),
        (_, Some(0)) => (Opcode::AND, false, then),
        (Some(1), _) => (Opcode::OR, false, otherwise),
        (Some(_), _) => (Opcode::AND, true, otherwise),
        (_, Some(_)) => (Opcode::OR, true, then),
        (None, None) => return None,
    };
    let condition = if is_inverted { cx.not(condition) } else { condition };
    cx.rewrite(opcode, &[condition, other])
}

fn select_as_extension(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    require(is_zero(otherwise) && cx.ty().is_int() && !cx.ty().is_vector() && cx.ty() != Type::I1)?;
    require(is_all_ones(then) || immediate(then) == Some(1))?;
    cx.may_compute(cx.ty())?;
    cx.rewrite(if is_all_ones(then) { Opcode::SEXT } else { Opcode::ZEXT }, &[condition])
}

fn select_as_extreme(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    let compared = cx.made_by(condition, Opcode::ICMP).filter(|_| cx.ty().is_int())?;
    let predicate = cx.func[cx.producer(condition)?].int_predicate();
    let predicate = if compared == [then, otherwise] {
        predicate
    } else {
        (compared == [otherwise, then]).then(|| predicate.swapped())?
    };
    let opcode = match (predicate, predicate.is_signed(), predicate.holds(Ordering::Less)) {
        (IntPredicate::Eq, ..) => return cx.replace(otherwise),
        (IntPredicate::Ne, ..) => return cx.replace(then),
        (_, true, true) => Opcode::SMIN,
        (_, true, false) => Opcode::SMAX,
        (_, false, true) => Opcode::UMIN,
        (_, false, false) => Opcode::UMAX,
    };
    cx.early()?;
    cx.rewrite(opcode, &[then, otherwise])
}

fn select_as_abs(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    let [x, limit] = cx.made_by(condition, Opcode::ICMP)?;
    let (if_negative, if_positive) = match (cx.func[cx.producer(condition)?].int_predicate(), limit.as_signed()?) {
        (IntPredicate::Slt, 0 | 1) | (IntPredicate::Sle, -1 | 0) => (then, otherwise),
        (IntPredicate::Sge, 0 | 1) | (IntPredicate::Sgt, -1 | 0) => (otherwise, then),
        _ => return None,
    };
    require(if_positive == x && cx.negation_of(if_negative) == Some(x))?;
    cx.early()?;
    cx.rewrite(Opcode::ABS, &[x])
}

fn select_as_float_extreme(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    let compared = cx.made_by(condition, Opcode::FCMP)?;
    require(cx.flags().contains(Flags::NSZ) && cx.flags_of(condition).contains(Flags::NNAN))?;
    let predicate = cx.func[cx.producer(condition)?].float_predicate().and(FloatPredicate::One);
    let predicate = if compared == [then, otherwise] {
        predicate
    } else {
        (compared == [otherwise, then]).then(|| predicate.swapped())?
    };
    let opcode = match predicate {
        FloatPredicate::Olt => Opcode::MINNUM,
        FloatPredicate::Ogt => Opcode::MAXNUM,
        _ => return None,
    };
    cx.early()?;
    cx.rewrite(opcode.with_flags(Flags::NNAN | Flags::NSZ | cx.flags_of(condition) & Flags::AFN), &[then, otherwise])
}
