//! R600's rules for the combiner. They take the depth out of chains, since a group runs only what is independent.

use lanec_ir::{Function, Mods, Module, Opcode, Operand, Result, Stage};
use lanec_opt::combine::{Combiner, Cue, Fired, Rule};
use lanec_opt::rule;
use lanec_r600_isa::AluFlags;
use lanec_r600_isa::AluOp::{self, *};

use crate::machine::{
    self, ABS, CLAMP, Kind, Modified, NEG, Op, alu, as_constant, comparison, comparison_aux, constant,
};
use crate::schedule::is_scheduled;

type Context<'a> = lanec_opt::combine::Context<'a, ()>;

const ONE: u32 = 1f32.to_bits();

/// The rules, in the order in which they are tried.
pub static RULES: &[Rule<()>] = &[
    rule!(fold_modifiers, if takes_modifiers, "op(mov(-|x|)) -> op(-|x|)").on(Cue::made_by(&[alu(Mov)])),
    rule!(select_inverted, [alu(CndEInt)], "!c ? a : b -> c ? b : a").on(Cue::made_by(&[alu(Not)])),
    rule!(select_on_zero, [alu(CndEInt)], "x > 0 ? a : b -> cndgt(x, a, b), and the like"),
    rule!(select_float_constant, [alu(CndEInt)], "x > y ? 1.0 : 0.0 -> setgt(x, y)"),
    rule!(select_negated, [alu(CndEInt)], "c ? mov(-a) : b -> cnde(c, b, -a)").on(Cue::made_by(&[alu(Mov)])),
    rule!(branch_on_comparison, [Op::Branch.opcode()], "branch(x > y != 0) -> branch(x > y)"),
    rule!(extract_unsigned, [alu(And)], "(x >> n) & mask -> bfe_uint").on(Cue::made_by(&[alu(Lshr), alu(Ashr)])),
    rule!(extract_signed, [alu(Ashr), alu(BfeInt)], "(x << m) >> n -> bfe_int"),
    rule!(carry, [alu(And)], "(a > a + b) & 1 -> addc(a, b); (b > a) & 1 -> subb(a, b)")
        .on(Cue::made_by(&[alu(SetGtUint)])),
    rule!(insert_bits, [alu(Or), alu(Xor)], "(m & a) | (!m & b), b ^ (m & (a ^ b)) -> bfi(m, a, b)")
        .on(Cue::made_by(&[alu(And)])),
    rule!(shift_count, [alu(Lshl), alu(Lshr), alu(Ashr), alu(BitAlign)], "x << (n & 31) -> x << n")
        .on(Cue::made_by(&[alu(And)])),
    rule!(byte_to_float, [alu(UintToFlt), alu(IntToFlt)], "float(byte n of x) -> ubyten_flt(x)"),
    rule!(already_whole, [alu(Trunc)], "trunc(floor(x)) -> floor(x)"),
    rule!(clamp, [alu(MinDx10)], "min(max(x, 0), 1) -> x, clamped"),
];

/// Applies [`RULES`], numbers values and drops what is unused.
#[derive(Debug)]
pub struct Combine {
    /// The engine, for listing and counting its rules.
    pub combiner: Combiner<()>,
}

impl Default for Combine {
    fn default() -> Self {
        Self { combiner: Combiner::new(RULES) }
    }
}

impl Combine {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function, module: &Module) -> Result<()> {
        func.expect_stage(Stage::Selected, "combine")?;
        machine::expect_isa(func)?;
        if is_scheduled(func) {
            return Ok(());
        }
        self.combiner.run(func, module, &mut ())
    }
}

/// The operation that gives exactly `operand`, and its sources.
fn producer(cx: &Context, operand: Operand) -> Option<(AluOp, [Operand; 3])> {
    let inst = cx.producer(operand).filter(|_| operand.mods() == Mods(0))?;
    let Kind::Alu(op) = Kind::of(cx.func.opcode(inst)) else { return None };
    let sources = cx.func.sources(inst);
    (cx.func[inst].aux == 0).then(|| (op, std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default())))
}

fn made_by(cx: &Context, operand: Operand, op: AluOp) -> Option<[Operand; 3]> {
    producer(cx, operand).filter(|found| found.0 == op).map(|found| found.1)
}

fn both_orders([a, b]: [Operand; 2]) -> [[Operand; 2]; 2] {
    [[a, b], [b, a]]
}

fn takes_modifiers(opcode: Opcode) -> bool {
    matches!(Kind::of(opcode), Kind::Alu(op) if op.is(AluFlags::FLOAT) && !op.is(AluFlags::INTERPOLATES))
}

/// What `source` reads, if it is the result of a move that only changes the sign.
fn through_move(cx: &Context, source: Operand, takes_abs: bool) -> Option<Operand> {
    let [inner, ..] = made_by(cx, source.plain(), Mov)?;
    let folded = if source.has(ABS) {
        inner.with(ABS).set(NEG, source.has(NEG))
    } else {
        inner.set(NEG, inner.has(NEG) != source.has(NEG))
    };
    (takes_abs || !folded.has(ABS)).then_some(folded)
}

fn fold_modifiers(cx: &mut Context) -> Option<Fired> {
    let takes_abs = !matches!(Kind::of(cx.opcode()), Kind::Alu(op) if op.is_three_source());
    let (index, folded) = cx
        .sources()
        .iter()
        .enumerate()
        .find_map(|(index, &source)| Some((index, through_move(cx, source, takes_abs)?)))?;
    cx.set_source(index, folded)
}

/// Whether `operand` is 0 or all ones.
fn is_mask(cx: &Context, operand: Operand, depth: u32) -> bool {
    match producer(cx, operand) {
        Some((Not, [a, ..])) => depth > 0 && is_mask(cx, a, depth - 1),
        Some((And | Or | Xor, [a, b, _])) => depth > 0 && is_mask(cx, a, depth - 1) && is_mask(cx, b, depth - 1),
        Some((op, _)) => predicate_of(op).is_some(),
        None => false,
    }
}

/// The mask that `operand` is the opposite of.
fn opposite_mask(cx: &Context, operand: Operand) -> Option<Operand> {
    made_by(cx, operand, Not).map(|[mask, ..]| mask).filter(|&mask| is_mask(cx, mask, 3))
}

/// The comparison that sets the predicate where `op` gives a mask.
fn predicate_of(op: AluOp) -> Option<AluOp> {
    Some(match op {
        SetEInt => PredSetEInt,
        SetNeInt => PredSetNeInt,
        SetGtInt => PredSetGtInt,
        SetGeInt => PredSetGeInt,
        SetGtUint => PredSetGtUint,
        SetGeUint => PredSetGeUint,
        SetEDx10 => PredSetE,
        SetNeDx10 => PredSetNe,
        SetGtDx10 => PredSetGt,
        SetGeDx10 => PredSetGe,
        _ => return None,
    })
}

fn select_inverted(cx: &mut Context) -> Option<Fired> {
    let [condition, if_zero, otherwise] = cx.args();
    cx.rewrite(alu(CndEInt), &[opposite_mask(cx, condition)?, otherwise, if_zero])
}

fn select_on_zero(cx: &mut Context) -> Option<Fired> {
    let [condition, otherwise, then] = cx.args();
    let (op, [a, b, _]) = producer(cx, condition)?;
    let opposite = |x: Operand| x.set(NEG, !x.has(NEG));
    let (op, tested, holds) = match (op, as_constant(a), as_constant(b)) {
        (SetEInt, _, Some(0)) => (CndEInt, a, true),
        (SetNeInt, _, Some(0)) => (CndEInt, a, false),
        (SetGtInt, _, Some(0)) | (SetGeInt, _, Some(1)) => (CndGtInt, a, true),
        (SetGeInt, _, Some(0)) | (SetGtInt, _, Some(u32::MAX)) => (CndGeInt, a, true),
        (SetGtInt, Some(0), _) => (CndGeInt, b, false),
        (SetGeInt, Some(0), _) | (SetGtInt, Some(1), _) => (CndGtInt, b, false),
        (SetEDx10, _, Some(0)) => (CndE, a.set(ABS, false), true),
        (SetNeDx10, _, Some(0)) => (CndE, a.set(ABS, false), false),
        (SetGtDx10, _, Some(0)) => (CndGt, a, true),
        (SetGeDx10, _, Some(0)) => (CndGe, a, true),
        (SetGtDx10, Some(0), _) => (CndGt, opposite(b), true),
        (SetGeDx10, Some(0), _) => (CndGe, opposite(b), true),
        _ => return None,
    };
    let sources = if holds { [tested, then, otherwise] } else { [tested, otherwise, then] };
    (!tested.has(ABS)).then(|| cx.rewrite(alu(op), &sources))?
}

fn select_float_constant(cx: &mut Context) -> Option<Fired> {
    let [condition, otherwise, then] = cx.args();
    let (op, [a, b, _]) = producer(cx, condition).filter(|_| [otherwise, then] == [constant(0), constant(ONE)])?;
    let (_, op) = [(SetEDx10, SetE), (SetNeDx10, SetNe), (SetGtDx10, SetGt), (SetGeDx10, SetGe)]
        .into_iter()
        .find(|row| row.0 == op)?;
    cx.rewrite(alu(op), &[a, b])
}

/// As a float, a mask is 0 or a NaN, which is not 0.
fn select_negated(cx: &mut Context) -> Option<Fired> {
    let sources @ [condition, a, b] = cx.args();
    let gains = [a, b].into_iter().any(|source| through_move(cx, source, false).is_some());
    (gains && is_mask(cx, condition, 3)).then(|| cx.rewrite(alu(CndE), &sources))?
}

fn branch_on_comparison(cx: &mut Context) -> Option<Fired> {
    let [condition, zero, then, otherwise] = cx.args();
    if comparison(cx.head().aux) != PredSetNeInt || zero != constant(0) {
        return None;
    }
    if let Some(mask) = opposite_mask(cx, condition) {
        return cx.rewrite(cx.head(), &[mask, zero, otherwise, then]);
    }
    let (op, [a, b, _]) = producer(cx, condition)?;
    cx.rewrite(cx.head().with_aux(comparison_aux(predicate_of(op)?)), &[a, b, then, otherwise])
}

fn extract_unsigned(cx: &mut Context) -> Option<Fired> {
    let [shifted, mask] = cx.args();
    let width = as_constant(mask).and_then(|mask| mask.checked_add(1)).filter(|power| power.is_power_of_two())?.ilog2();
    let (op, [x, count, _]) = producer(cx, shifted)?;
    let stays_inside = as_constant(count).is_some_and(|count| count.saturating_add(width) <= 32);
    (op == Lshr || (op == Ashr && stays_inside)).then(|| cx.rewrite(alu(BfeUint), &[x, count, constant(width)]))?
}

fn extract_signed(cx: &mut Context) -> Option<Fired> {
    let (op, [x, first, second]) = producer(cx, cx.source(0))?;
    let (first, count) = (as_constant(first)?, as_constant(cx.source(1))?);
    let (offset, width) = match op {
        Lshl if cx.opcode() == alu(Ashr) && (1..32).contains(&count) => (count.checked_sub(first)?, 32 - count),
        BfeUint if cx.opcode() == alu(BfeInt) && count == 0 && second == cx.source(2) => {
            (first, as_constant(second).filter(|&width| first.saturating_add(width) <= 32)?)
        }
        _ => return None,
    };
    cx.rewrite(alu(BfeInt), &[x, constant(offset), constant(width)])
}

fn carry(cx: &mut Context) -> Option<Fired> {
    let [greater, lesser, _] = made_by(cx, cx.source(0), SetGtUint).filter(|_| cx.source(1) == constant(1))?;
    match made_by(cx, lesser, AddInt) {
        Some([a, b, _]) if a == greater || b == greater => cx.rewrite(alu(Addc), &[a, b]),
        _ => cx.rewrite(alu(Subb), &[lesser, greater]),
    }
}

fn insert_bits(cx: &mut Context) -> Option<Fired> {
    let pair =
        |operand: Operand, op: AluOp| made_by(cx, operand, op).into_iter().flat_map(|[a, b, _]| both_orders([a, b]));
    let are_opposite = |mask: Operand, other: Operand| {
        made_by(cx, other, Not).is_some_and(|sources| sources[0] == mask)
            || as_constant(mask).is_some_and(|bits| other == constant(!bits))
    };
    let sources = both_orders(cx.args()).into_iter().find_map(|[left, right]| {
        pair(left, And).find_map(|[mask, a]| {
            let by_masks = pair(right, And).find(|&[other, _]| are_opposite(mask, other)).map(|[_, b]| [mask, a, b]);
            let by_difference =
                || pair(a, Xor).find(|&[_, b]| b == right && cx.opcode() == alu(Xor)).map(|[a, b]| [mask, a, b]);
            by_masks.or_else(by_difference)
        })
    })?;
    cx.rewrite(alu(Bfi), &sources)
}

fn shift_count(cx: &mut Context) -> Option<Fired> {
    let index = cx.sources().len() - 1;
    let [count, mask, _] = made_by(cx, cx.source(index), And)?;
    (as_constant(mask)? % 32 == 31).then(|| cx.set_source(index, count))?
}

fn byte_to_float(cx: &mut Context) -> Option<Fired> {
    let (op, [x, a, b]) = producer(cx, cx.source(0))?;
    let offset = match (op, as_constant(a)?, as_constant(b)) {
        (And, 0xFF, _) => 0,
        (Lshr, 24, _) => 24,
        (BfeUint, offset, Some(8)) if offset % 8 == 0 => offset,
        _ => return None,
    };
    cx.rewrite(alu(*[Ubyte0Flt, Ubyte1Flt, Ubyte2Flt, Ubyte3Flt].get(offset as usize / 8)?), &[x])
}

fn already_whole(cx: &mut Context) -> Option<Fired> {
    let (op, _) = producer(cx, cx.source(0)).filter(|_| cx.head().aux == 0)?;
    matches!(op, Floor | Ceil | Trunc | RndNe).then(|| cx.replace(cx.source(0)))?
}

fn clamp(cx: &mut Context) -> Option<Fired> {
    let [x, low, _] = made_by(cx, cx.source(0), MaxDx10).filter(|_| cx.source(1) == constant(ONE))?;
    let (op, sources) = match producer(cx, x) {
        _ if low != constant(0) => return None,
        Some(found @ (Add | MulIeee | MulAddIeee | Fma, _)) if cx.uses(x) == 1 => found,
        _ => (Mov, [x; 3]),
    };
    cx.rewrite(alu(op).with_aux(CLAMP.set(0, 1)), &sources[..op.sources()])
}
