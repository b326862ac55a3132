//! Giving counted loops to the loop counter (M3), and their lane masks to `vctp` (M4).

use lanec_arm_isa::Op;
use lanec_ir::analysis::Loop;
use lanec_ir::{
    Block, Builder, Function, Inst, IntPredicate, Opcode as O, Operand, Origin, Renames, Result, Stage, Table, Type,
    UseCounts, Value,
};
use lanec_opt::DeadCode;
use lanec_opt::analysis::{Flow, SimpleLoop};
use smallvec::SmallVec;

use super::count::{Counting, Elements, Turns};
use super::counters::Counters;
use super::facts::{Facts, comparison, entry_condition};
use super::idle::idle_without;
use super::linear::{Atom, Linear};
use super::recount::falling_counter;
use super::{COUNTS_ELEMENTS, HARDWARE_LOOPS, LoopKind, LoopReport, Obstacle};
use crate::mve::lanes::{Sign, container, element, is_full, is_mask};
use crate::mve::opcodes::{LOOP_CONTINUES, LOOP_START, early};
use crate::subtarget::{Features, Goal, Subtarget};

/// The most instructions of a loop that is likely to lie within the 4 KiB that `le` reaches.
const LONGEST: usize = 900;
/// A loop of no more turns than this gains less than its set-up costs.
const FEW_TURNS: u32 = 2;

/// Makes each innermost loop whose turns can be counted a hardware loop. It runs on legal generic code, in which every
/// call shows.
///
/// The count goes to `mve.loop_start` in the preheader, and `mve.loop_continues` replaces the latch's test. If a lane
/// mask is shown to run out on the last turn, the start also gets the count of elements, for
/// [`PredicateTails`](super::PredicateTails).
#[derive(Debug, Default)]
pub struct HardwareLoops {
    flow: Flow,
    homes: Table<Value, Block>,
    uses: UseCounts,
    renames: Renames,
    counters: Counters,
    dead_code: DeadCode,
}

/// The lane masks of a loop that count its elements.
struct Tail {
    masks: SmallVec<[Inst; 2]>,
    /// Their first operand.
    elements: Linear,
    start: Elements,
}

/// What a loop is to become.
struct Plan {
    turns: Turns,
    /// Values from before the loop that may be part of the count.
    existing: SmallVec<[Operand; 4]>,
    /// `None` for a loop without vectors.
    tail: Option<Result<Tail, Refusal>>,
}

type Refusal = (Obstacle, Origin);

impl HardwareLoops {
    /// Runs the pass, and reports on each loop whose fate it settles.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget, reports: &mut Vec<LoopReport>) -> Result<()> {
        func.expect_stage(Stage::Generic, "hardware-loops")?;
        if !self.flow.prepare_loops(func) {
            return Ok(());
        }
        func.find_value_blocks(&mut self.homes);
        self.renames.clear();
        let (mut reads_link, mut has_masks) = (false, false);
        for opcode in func.all_insts().map(|inst| func.opcode(inst)) {
            reads_link |= opcode == O::RETURN_ADDRESS;
            has_masks |= opcode == O::ACTIVE_LANE_MASK;
        }
        if has_masks {
            self.uses.compute(func);
        }
        let mut formed = 0;
        for id in self.flow.loops.all() {
            let latch = self.flow.latch(func, id).unwrap_or(self.flow.loops.header(id));
            let origin = func.origin(func.terminator(latch));
            let plan = if !subtarget.has(Features::LOOPS) || subtarget.naked {
                Err((Obstacle::NoFeature, origin))
            } else if reads_link {
                Err((Obstacle::ReturnAddress, origin))
            } else {
                plan(func, &self.flow, &self.homes, has_masks.then_some(&self.uses), id, origin)
            };
            let pays = |plan: &Plan| subtarget.goal != Goal::MinimumSize || matches!(plan.tail, Some(Ok(_)));
            let plan =
                plan.and_then(|planned| if pays(&planned.1) { Ok(planned) } else { Err((Obstacle::Size, origin)) });
            let (inner, plan) = match plan {
                Ok(planned) => planned,
                Err(refusal) => {
                    reports.push(LoopReport { origin, kind: LoopKind::Ordinary, obstacle: Some(refusal) });
                    continue;
                }
            };
            if !matches!(plan.tail, Some(Ok(_))) {
                let obstacle = plan.tail.as_ref().and_then(|tail| tail.as_ref().err().copied());
                reports.push(LoopReport { origin, kind: LoopKind::Hardware, obstacle });
            }
            self.counters.note(func, &inner);
            convert(func, &inner, plan, &mut self.renames);
            formed += 1;
        }
        if formed > 0 {
            func.facts.set(HARDWARE_LOOPS, formed);
            self.renames.apply_to_all(func);
            self.counters.rebase_later_uses(func, &self.flow.loops);
            self.dead_code.run(func)?;
        }
        Ok(())
    }
}

fn plan<'a>(
    func: &Function,
    flow: &'a Flow,
    homes: &'a Table<Value, Block>,
    uses: Option<&UseCounts>,
    id: Loop,
    origin: Origin,
) -> Result<(SimpleLoop<'a>, Plan), Refusal> {
    if !flow.loops.is_innermost(id) {
        return Err((Obstacle::InnerLoop, origin));
    }
    let body = || flow.loops.blocks(id).iter().flat_map(|&block| &func[block].insts).copied();
    if let Some(call) = body().find(|&inst| may_overwrite_counter(func, inst)) {
        return Err((Obstacle::Call, func.origin(call)));
    }
    if body().count() > LONGEST {
        return Err((Obstacle::TooLong, origin));
    }
    let inner = SimpleLoop::new(func, flow, homes, id).ok_or((Obstacle::NoCounter, origin))?;
    let vectors = || body().filter(|&inst| func.operands(inst).iter().any(|operand| is_full(operand.ty())));
    let first_vector = vectors().find(|&inst| !func.accesses_of(inst).is_empty()).or_else(|| vectors().next());
    let unmasked = first_vector.map(|inst| (Obstacle::NoLaneMask, func.origin(inst)));
    let Some(test) = inner.exit_test(func) else {
        let turns = Turns::of_narrow_counter(func, &inner).ok_or((Obstacle::NoCounter, origin))?;
        return Ok((inner, Plan { turns, existing: SmallVec::new(), tail: unmasked.map(Err) }));
    };
    let (facts, idle_without) =
        (Facts::at(func, &flow.dominators, inner.preheader), uses.and_then(|uses| idle_without(func, &inner, uses)));
    let counting = Counting { func, inner: &inner, test, facts, idle_without };
    let turns = counting.turns().ok_or((Obstacle::UnknownCount, func.origin(test.compare)))?;
    let tail = unmasked.map(|unmasked| find_tail(&counting, &turns, body(), unmasked));
    if turns.as_constant().is_some_and(|turns| turns <= FEW_TURNS) && !matches!(tail, Some(Ok(_))) {
        return Err((Obstacle::FewTurns, origin));
    }
    let guard =
        entry_condition(func, inner.preheader).and_then(|(condition, truth)| comparison(func, condition, truth));
    let existing = guard.map(|guard| guard.1).into_iter().chain([test.counter.start, test.limit]).collect();
    Ok((inner, Plan { turns, existing, tail }))
}

fn may_overwrite_counter(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), O::CALL | O::ASM | O::MEMCPY | O::MEMMOVE | O::MEMSET)
}

/// How many elements are left when the lane mask `inst` runs, if it is one.
fn elements_left(counting: &Counting, inst: Inst) -> Option<Linear> {
    let (func, sum) = (counting.func, |operand| Linear::of(counting.func, operand, Some(counting.inner)));
    match *func.sources(inst) {
        [left, _] if func.opcode(inst) == early(Op::VCTP) => Some(sum(left)),
        [base, end] if func.opcode(inst) == O::ACTIVE_LANE_MASK && base.ty() == Type::I32 => {
            let (base, end) = (sum(base), sum(end));
            let first = base.at_turn(0);
            let starts_within = first.as_constant() == Some(0) || counting.facts.is_less(&first, &end, false);
            (starts_within && end.scale_of(Atom::Turn) == 0).then(|| end - base)
        }
        _ => None,
    }
}

fn find_tail(
    counting: &Counting,
    turns: &Turns,
    body: impl Iterator<Item = Inst>,
    unmasked: Refusal,
) -> Result<Tail, Refusal> {
    let (func, mut found) = (counting.func, Err(unmasked));
    for inst in body {
        let Some(left) = elements_left(counting, inst).filter(|_| is_mask(func.result(inst).ty())) else { continue };
        let (lanes, elements) = (func.result(inst).ty().lanes(), left.at_turn(0));
        if left.scale_of(Atom::Turn) != -(lanes as i32)
            || !elements.all_values(|value| counting.inner.is_invariant(value))
        {
            continue;
        }
        match (&mut found, counting.elements(turns, &elements, lanes)) {
            (Ok(Tail { masks, elements: known, .. }), _) => {
                masks.extend(Some(inst).filter(|_| *known == elements && func.result(masks[0]).ty().lanes() == lanes));
            }
            (_, Some(Elements::UnlessNegative)) if func.opcode(inst) == O::ACTIVE_LANE_MASK => {}
            (_, Some(start)) => found = Ok(Tail { masks: SmallVec::from_slice(&[inst]), elements, start }),
            (_, None) => found = Err((Obstacle::CountsDiffer, func.origin(inst))),
        }
    }
    found
}

fn convert(func: &mut Function, inner: &SimpleLoop, Plan { turns, existing, tail }: Plan, renames: &mut Renames) {
    let tail = tail.and_then(Result::ok);
    let tested = if tail.is_none() { test_the_count(func, inner.preheader, &turns) } else { None };
    let mut counts = SmallVec::<[Operand; 2]>::new();
    counts.push(
        tested.unwrap_or_else(|| Builder::before_end(func, inner.preheader, |builder| turns.emit(builder, &existing))),
    );
    counts.extend(tail.map(|tail| count_elements(func, inner, &tail, &existing, renames)));
    Builder::before_end(func, inner.preheader, |builder| builder.emit(LOOP_START, &[], &counts));
    let (branch, header) = (func.terminator(inner.latch), Operand::block(inner.header));
    let [_, then, otherwise] = func.args(branch);
    let continues = Builder::before_end(func, inner.latch, |builder| builder.op(LOOP_CONTINUES, Type::I1, &[]));
    func.rewrite(branch, O::BRANCH, &[continues, header, if then == header { otherwise } else { then }]);
}

/// Turns a guard `n >= 2^k` before a loop of `n >> k` turns into a test of that count, which the start can then make.
fn test_the_count(func: &mut Function, preheader: Block, turns: &Turns) -> Option<Operand> {
    let (condition, truth) = entry_condition(func, preheader)?;
    let (predicate, tested, bound) = comparison(func, condition, truth)?;
    let least = bound.as_const()? + u64::from(predicate == IntPredicate::Ugt);
    let (dividend, shift) = match turns {
        Turns::Sum(turns) if turns.constant == 0 => {
            turns.as_quotient().map(|(dividend, shift)| (Linear::of(func, dividend, None), shift))?
        }
        Turns::Floor(total, shift) => (total.clone(), *shift),
        _ => return None,
    };
    if !matches!(predicate, IntPredicate::Ugt | IntPredicate::Uge)
        || least != 1 << shift
        || Linear::of(func, tested, None) != dividend
    {
        return None;
    }
    let guard = func.preds(preheader)[0].block;
    let (count, condition) = Builder::before_end(func, guard, |builder| {
        let count = builder.binary_imm(O::LSHR, tested, shift.into());
        (count, builder.icmp(if truth { IntPredicate::Ne } else { IntPredicate::Eq }, count, Operand::i32(0)))
    });
    func.sources_mut(func.terminator(guard))[0] = condition;
    Some(count)
}

/// Replaces the masks of `tail` by one `vctp` of a new counter, and gives what the loop counter would start from.
fn count_elements(
    func: &mut Function,
    inner: &SimpleLoop,
    tail: &Tail,
    existing: &[Operand],
    renames: &mut Renames,
) -> Operand {
    let ty = func.result(tail.masks[0]).ty();
    let lanes = Operand::i32(ty.lanes() as i32);
    let (first, start) = Builder::before_end(func, inner.preheader, |builder| {
        let first = tail.elements.emit(builder, existing);
        let is_negative = matches!(tail.start, Elements::UnlessNegative)
            .then(|| builder.icmp(IntPredicate::Slt, first, Operand::i32(0)));
        (first, is_negative.map_or(first, |is_negative| builder.select(is_negative, lanes, first)))
    });
    let left =
        Builder::before_end(func, inner.latch, |builder| falling_counter(builder, inner, first, ty.lanes() as i32));
    let (mask, head) = (func.new_value(ty), early(Op::VCTP).with_flags(COUNTS_ELEMENTS));
    let vctp = func.new_inst(head, &[mask], &[left, element(container(ty), Sign::Bits)], func.origin(tail.masks[0]));
    func[inner.header].insts.insert(0, vctp);
    tail.masks.iter().for_each(|&old| renames.insert(func.result(old), mask));
    pull_in_selects(func, inner, &tail.masks);
    start
}

/// A select after the loop, between an accumulator's last two values by the last mask, can be made on every turn.
fn pull_in_selects(func: &mut Function, inner: &SimpleLoop, masks: &[Inst]) -> Option<()> {
    let exit = func.succs(inner.latch).iter().map(|edge| edge.block).find(|&block| block != inner.header)?;
    let back =
        func.pred_index(lanec_ir::Graph::Linear, inner.latch, inner.header).filter(|_| func.preds(exit).len() == 1)?;
    let mut insts = std::mem::take(&mut func[exit].insts);
    insts.retain(|&inst| {
        let (O::SELECT, &[mask, next, last]) = (func.opcode(inst), func.sources(inst)) else { return true };
        let phi = inner.header_phi(func, last).filter(|&phi| func.sources(phi)[back] == next);
        let Some(phi) = phi.filter(|_| func.producer(mask).is_some_and(|mask| masks.contains(&mask))) else {
            return true;
        };
        func.sources_mut(phi)[back] = func.result(inst);
        Builder::before_end(func, inner.latch, |builder| builder.keep(inst));
        false
    });
    func[exit].insts = insts;
    Some(())
}
