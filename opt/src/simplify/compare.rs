//! Comparisons, and logic on their results.

use super::{Cx, Generic, icmp, immediate, is_all_ones, is_zero, require};
use crate::{
    analysis::Bits,
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{BRANCH_ODDS, Flags, FloatPredicate, Head, Inst, IntPredicate, Opcode, Operand, Type};
use std::cmp::Ordering;

const COMPARISONS: [Opcode; 2] = [Opcode::ICMP, Opcode::FCMP];

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(compare_constant_to_the_right, COMPARISONS, "k < x -> x > k").on(Cue::CONSTANT),
    rule!(decided_comparison, [Opcode::ICMP], "a comparison that known bits decide, or of x with x -> its outcome"),
    rule!(compare_with_edge, [Opcode::ICMP], "x < 1, x > 0 -> x == 0, x != 0, unsigned").on(Cue::CONSTANT),
    rule!(compare_choice, [Opcode::ICMP], "select(c, i, j) < k, ext(c) != 0 -> c or its inverse").on(Cue::CONSTANT),
    rule!(equal_difference, [Opcode::ICMP], "x - y == 0, x ^ y == 0 -> x == y; x + j == k -> x == k - j")
        .on(Cue::made_by(&[Opcode::ADD, Opcode::SUB, Opcode::XOR])),
    rule!(decided_float_comparison, [Opcode::FCMP], "a float comparison that always or never holds -> its outcome"),
    rule!(invert_comparison, [Opcode::XOR], "not(x < y) -> x >= y").on(Cue::made_by(&COMPARISONS)),
    rule!(merge_comparisons, [Opcode::AND, Opcode::OR], "x < y or x == y -> x <= y; NaN tests merge too (C23-C25)")
        .on(Cue::made_by(&COMPARISONS)),
    rule!(branch_on_inverse, [Opcode::BRANCH], "a branch on not(c) -> one on c, with its targets swapped")
        .on(Cue::made_by(&[Opcode::XOR])),
];

fn fcmp(predicate: FloatPredicate, flags: Flags) -> Head {
    Opcode::FCMP.with_aux(predicate as u32).with_flags(flags)
}

fn compare_constant_to_the_right(cx: &mut Cx) -> Option<Fired> {
    let ([left, right], data) = (cx.args(), cx.func[cx.inst]);
    require(left.is_const() && !right.is_const())?;
    let swapped = match data.opcode {
        Opcode::ICMP => data.int_predicate().swapped() as u32,
        _ => data.float_predicate().swapped() as u32,
    };
    cx.rewrite(cx.head().with_aux(swapped), &[right, left])
}

fn decided_comparison(cx: &mut Cx) -> Option<Fired> {
    let ([x, y], predicate) = (cx.args(), cx.func[cx.inst].int_predicate());
    let outcome =
        if x == y { predicate.holds(Ordering::Equal) } else { cx.bits(x)?.compare(predicate, cx.bits(y)?)? };
    cx.replace_with_constant(outcome.into())
}

fn compare_with_edge(cx: &mut Cx) -> Option<Fired> {
    let (x, k) = cx.with_immediate()?;
    let predicate = match (cx.func[cx.inst].int_predicate(), k) {
        (IntPredicate::Ult, 1) | (IntPredicate::Ule, 0) => IntPredicate::Eq,
        (IntPredicate::Uge, 1) | (IntPredicate::Ugt, 0) => IntPredicate::Ne,
        _ => return None,
    };
    cx.rewrite(icmp(predicate), &[x, Operand::int(x.ty(), 0)])
}

/// The condition by which `operand` is one of two constants, and those for true and for false.
fn as_choice(cx: &Cx, operand: Operand) -> Option<(Operand, [u64; 2])> {
    if operand.ty().lane() == Type::I1 {
        return Some((operand, [1, 0]));
    }
    let producer = cx.producer(operand)?;
    let (condition, arms) = match (cx.func.opcode(producer), cx.func.sources(producer)) {
        (Opcode::ZEXT, &[condition]) => (condition, [1, 0]),
        (Opcode::SEXT, &[condition]) => (condition, [u64::MAX, 0]),
        (Opcode::SELECT, &[condition, then, otherwise]) => (condition, [immediate(then)?, immediate(otherwise)?]),
        _ => return None,
    };
    (condition.ty() == cx.ty()).then_some((condition, arms))
}

fn compare_choice(cx: &mut Cx) -> Option<Fired> {
    let ((x, k), predicate) = (cx.with_immediate()?, cx.func[cx.inst].int_predicate());
    let (condition, arms) = as_choice(cx, x)?;
    let constant = |bits| Bits::constant(x.ty().lane_bits(), bits);
    let [then, otherwise] = arms.map(|arm| constant(arm).compare(predicate, constant(k)));
    match (then?, otherwise?) {
        (true, false) => cx.replace(condition),
        (false, true) => cx.rewrite_with_immediate(Opcode::XOR, condition, 1),
        (outcome, _) => cx.replace_with_constant(outcome.into()),
    }
}

fn equal_difference(cx: &mut Cx) -> Option<Fired> {
    let (left, k) = cx.with_immediate()?;
    require(cx.func[cx.inst].int_predicate().is_equality())?;
    let producer = cx.sole_producer(left)?;
    let &[x, y] = cx.func.sources(producer) else { return None };
    let other = match (cx.func.opcode(producer), immediate(y)) {
        (Opcode::SUB | Opcode::XOR, _) if k == 0 => y,
        (Opcode::ADD, Some(j)) => Operand::constant(x.ty(), k.wrapping_sub(j)),
        (Opcode::XOR, Some(j)) => Operand::constant(x.ty(), k ^ j),
        _ => return None,
    };
    cx.rewrite(cx.head(), &[x, other])
}

fn decided_float_comparison(cx: &mut Cx) -> Option<Fired> {
    let predicate = cx.func[cx.inst].float_predicate();
    let outcome = match predicate {
        FloatPredicate::True | FloatPredicate::False => predicate == FloatPredicate::True,
        FloatPredicate::Ord | FloatPredicate::Uno if cx.flags().contains(Flags::NNAN) => {
            predicate == FloatPredicate::Ord
        }
        _ => cx.source(1).as_float().filter(|k| k.is_nan()).map(|_| predicate.holds(None))?,
    };
    cx.replace_with_constant(outcome.into())
}

fn invert_comparison(cx: &mut Cx) -> Option<Fired> {
    let [truth, mask] = cx.args();
    require(is_all_ones(mask))?;
    // An emitted inversion stands for a use that is about to go.
    let compare = cx.producer(truth).filter(|_| cx.uses(truth) <= 1 + u32::from(cx.is_emitted()))?;
    let data = cx.func[compare];
    let inverse = match data.opcode {
        Opcode::ICMP => data.int_predicate().inverse() as u32,
        Opcode::FCMP => data.float_predicate().inverse() as u32,
        _ => return None,
    };
    cx.rewrite(data.head().with_aux(inverse), &cx.func.args::<2>(compare))
}

fn merge_comparisons(cx: &mut Cx) -> Option<Fired> {
    let [left, right] = cx.args();
    require(left.ty().lane() == Type::I1)?;
    let (first, second) = (cx.producer(left)?, cx.producer(right)?);
    let (head, sources) = match (cx.func.opcode(first), cx.func.opcode(second)) {
        (Opcode::ICMP, Opcode::ICMP) => merge_int_comparisons(cx, first, second)?,
        (Opcode::FCMP, Opcode::FCMP) => {
            merge_float_comparisons(cx, first, second).or_else(|| merge_float_comparisons(cx, second, first))?
        }
        _ => return None,
    };
    cx.rewrite(head, &sources)
}

fn merge_int_comparisons(cx: &Cx, first: Inst, second: Inst) -> Option<(Head, [Operand; 2])> {
    let (sources, [x, y]) = (cx.func.args(first), cx.func.args(second));
    let (ours, theirs) = (cx.func[first].int_predicate(), cx.func[second].int_predicate());
    let theirs = if sources == [x, y] { theirs } else { (sources == [y, x]).then(|| theirs.swapped())? };
    require(ours.is_equality() || theirs.is_equality() || ours.is_signed() == theirs.is_signed())?;
    let holds = |order| match cx.opcode() {
        Opcode::AND => ours.holds(order) && theirs.holds(order),
        _ => ours.holds(order) || theirs.holds(order),
    };
    let merged = IntPredicate::ALL.iter().find(|merged| {
        (merged.is_equality() || merged.is_signed() == (ours.is_signed() || theirs.is_signed()))
            && [Ordering::Less, Ordering::Equal, Ordering::Greater]
                .iter()
                .all(|&order| merged.holds(order) == holds(order))
    })?;
    Some((icmp(*merged), sources))
}

/// The value that `compare` tests for NaN, with `Uno` if it holds for NaN and `Ord` if for all else.
fn as_nan_test(cx: &Cx, compare: Inst) -> Option<(Operand, FloatPredicate)> {
    let [x, y] = cx.func.args(compare);
    match cx.func[compare].float_predicate() {
        FloatPredicate::Une if x == y => Some((x, FloatPredicate::Uno)),
        FloatPredicate::Oeq if x == y => Some((x, FloatPredicate::Ord)),
        test @ (FloatPredicate::Uno | FloatPredicate::Ord) if x == y || is_number(y) => Some((x, test)),
        _ => None,
    }
}

fn is_number(operand: Operand) -> bool {
    is_zero(operand) || operand.as_float().is_some_and(|number| !number.is_nan())
}

fn merge_float_comparisons(cx: &mut Cx, first: Inst, second: Inst) -> Option<(Head, [Operand; 2])> {
    let (sources @ [x, y], other) = (cx.func.args(first), cx.func.args::<2>(second));
    let (ours, theirs) = (cx.func[first].float_predicate(), cx.func[second].float_predicate());
    let (is_and, flags) = (cx.opcode() == Opcode::AND, cx.func[first].flags & cx.func[second].flags);
    let theirs = match (as_nan_test(cx, first), as_nan_test(cx, second)) {
        _ if other == sources => theirs,
        _ if other == [y, x] => theirs.swapped(),
        (Some((x, ours)), Some((y, theirs))) if x.ty() == y.ty() => {
            require(ours == theirs && is_and == (ours == FloatPredicate::Ord))?;
            // Either test could decide the outcome while the other's source was poison.
            return Some((
                fcmp(ours, Flags::empty()),
                [x, y].map(|tested| cx.op(Opcode::FREEZE, tested.ty(), &[tested])),
            ));
        }
        (_, Some((tested, test))) if tested == x && is_number(y) => test,
        _ => return None,
    };
    let flags = flags - Flags::NINF;
    Some((fcmp(if is_and { ours.and(theirs) } else { ours.or(theirs) }, flags), sources))
}

fn branch_on_inverse(cx: &mut Cx) -> Option<Fired> {
    let [condition, then, otherwise] = cx.args();
    let inverse = cx.inverse_of(condition)?;
    let odds = BRANCH_ODDS.get(cx.head().aux).wrapping_neg() & BRANCH_ODDS.max();
    cx.rewrite(cx.head().with_aux(BRANCH_ODDS.set(cx.head().aux, odds)), &[inverse, otherwise, then])
}
