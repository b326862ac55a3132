//! Choosing which loops to unroll, and how far.

use crate::{Tuning, analysis::SimpleLoop, cost};
use lanec_ir::{
    Base, Block, Effects, Function, Inst, IntPredicate, LoopHints, Opcode, Operand, Table, Value,
    eval::{self, Number},
};
use smallvec::SmallVec;

/// By how much the budget grows for a loop that asks to be unrolled.
const HINTED: u32 = 16;
/// By how much it grows for a loop whose unrolling may let an array live in registers.
const INDEXES_SLOT: u32 = 6;
/// By how much it grows for a loop whose counter decides branches inside it, which then all go.
const DECIDES_BRANCH: u32 = 4;
/// The most passes of a loop that neither asks for it nor indexes an array.
const MAX_PLAIN_TRIPS: u32 = 64;
/// The most loads in the copies of a body that stays a loop, and the share of the budget that those may take.
const MAX_PARTIAL_LOADS: u32 = 16;
const PARTIAL_SHARE: u32 = 3;
/// How many operations deep, and over how many phis, a loop's condition is followed.
const MAX_DEPTH: u32 = 5;
const MAX_PHIS: usize = 3;

/// How a loop is unrolled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// How often the body stands there afterwards.
    pub copies: u32,
    /// Whether the last copy still goes back to the first.
    pub stays_loop: bool,
}

/// What becomes of a value of the loop once each pass has a copy of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Constant,
    /// It differs from one value that all copies share by a constant, which an access can take in.
    Offset,
    Computed,
}

/// The plan for `inner`, if it runs a known number of times and is worth unrolling.
pub(super) fn plan(
    func: &Function,
    inner: &SimpleLoop,
    fates: &mut Table<Value, Fate>,
    tuning: &Tuning,
) -> Option<Plan> {
    let (condition, goes_on) = inner.latch_condition(func)?;
    let mut phis = SmallVec::new();
    find_phis(func, inner, condition, &mut phis, 0)?;
    let insts = || inner.blocks().iter().flat_map(|&block| &func[block].insts).copied();
    let indexes_slot =
        |inst| func.accesses_of(inst).iter().any(|it| matches!(it.base, Base::Slot(_)) && it.offset.is_none());
    phis.iter().filter_map(|[phi, ..]| phi.as_value()).for_each(|value| fates[value] = Fate::Constant);
    let size = insts().map(|inst| unrolled_size(func, inner, inst, fates, tuning)).sum::<u32>();
    let (hints, fitting) = (func[inner.header].hints, |factor: u32| tuning.unroll_budget * factor / size.max(1));
    let is_decided = |&block: &Block| {
        let condition = func.sources(func.terminator(block)).first().filter(|&&it| !inner.is_invariant(it));
        block != inner.latch && condition.and_then(|it| it.as_value()).is_some_and(|it| fates[it] == Fate::Constant)
    };
    let limit = match hints {
        _ if hints.contains(LoopHints::NO_UNROLL) => 1,
        _ if hints.contains(LoopHints::UNROLL) => fitting(HINTED),
        _ if tuning.has_waves && insts().any(indexes_slot) => fitting(INDEXES_SLOT),
        _ if tuning.has_waves && inner.blocks().iter().any(is_decided) => fitting(DECIDES_BRANCH).min(MAX_PLAIN_TRIPS),
        _ => fitting(1).min(MAX_PLAIN_TRIPS),
    };
    let counted = counted_trips(func, inner);
    if let Some(copies) = counted
        .or_else(|| simulated_trips(func, (condition, goes_on), &phis, limit))
        .filter(|&trips| trips <= limit.max(1))
    {
        return Some(Plan { copies, stays_loop: false });
    }
    // Several passes at once wait for their loads together.
    let loads = insts().filter(|&inst| func.opcode(inst) == Opcode::LOAD).count() as u32;
    let waits_for_loads = loads > 0 && !insts().any(|inst| func.effects(inst).intersects(Effects::ORDERED));
    (tuning.has_waves && waits_for_loads && inner.blocks().len() == 1 && !hints.contains(LoopHints::NO_UNROLL))
        .then_some(())?;
    let nearest_share = (fitting(1) + PARTIAL_SHARE / 2) / PARTIAL_SHARE;
    let (trips, most) = (counted?, nearest_share.min(MAX_PARTIAL_LOADS / loads));
    (2..=most).rfind(|&copies| trips.is_multiple_of(copies)).map(|copies| Plan { copies, stays_loop: true })
}

/// The size of each copy of `inst`.
fn unrolled_size(
    func: &Function,
    inner: &SimpleLoop,
    inst: Inst,
    fates: &mut Table<Value, Fate>,
    tuning: &Tuning,
) -> u32 {
    use Opcode as O;
    let fate_of = |source: &Operand| match source.as_value() {
        Some(value) if !inner.is_invariant(*source) => fates[value],
        Some(_) => Fate::Offset,
        None => Fate::Constant,
    };
    let is_linear =
        matches!(func.opcode(inst), O::ADD | O::SUB | O::MUL | O::SHL | O::OR | O::ZEXT | O::SEXT | O::PTR_ADD);
    let fate = match func.sources(inst).iter().map(fate_of).max() {
        Some(Fate::Constant) if eval::is_lanewise(func.opcode(inst)) || func.opcode(inst) == O::BRANCH => {
            Fate::Constant
        }
        Some(Fate::Offset) if is_linear && tuning.shares_addresses => Fate::Offset,
        _ => Fate::Computed,
    };
    func.result_values(inst).for_each(|value| fates[value] = fate);
    if fate == Fate::Computed { cost::size(func, inst, tuning) } else { 0 }
}

/// How often a loop runs whose counter rises to a constant limit.
fn counted_trips(func: &Function, inner: &SimpleLoop) -> Option<u32> {
    let test = inner.exit_test(func)?;
    // Within this range, signed and unsigned numbers agree and nothing wraps.
    let small = |end: Operand| u32::try_from(end.as_const().filter(|&bits| bits <= end.ty().lane_mask() >> 2)?).ok();
    let (start, step, limit) =
        (small(test.counter.start)?, small(test.counter.step).filter(|&step| step > 0)?, small(test.limit)?);
    let distance = limit.checked_sub(start.checked_add(if test.is_after_step { step } else { 0 })?)?;
    let passes = match test.predicate.unsigned() {
        IntPredicate::Ne if distance.is_multiple_of(step) => distance / step,
        IntPredicate::Ult => distance.div_ceil(step),
        IntPredicate::Ule => (distance / step).checked_add(1)?,
        _ => return None,
    };
    passes.checked_add(1)
}

/// How often a loop runs, found by running the `phis` that its condition depends on for up to `limit` passes.
fn simulated_trips(
    func: &Function,
    (condition, goes_on): (Operand, bool),
    phis: &[[Operand; 3]],
    limit: u32,
) -> Option<u32> {
    let mut state: State =
        phis.iter().map(|&[phi, start, _]| Some((phi, Number::of(start)?))).collect::<Option<_>>()?;
    for trips in 1..=limit.max(1) {
        if evaluate(func, condition, &state)?.is_zero() == goes_on {
            return Some(trips);
        }
        state = phis.iter().map(|&[phi, _, next]| Some((phi, evaluate(func, next, &state)?))).collect::<Option<_>>()?;
    }
    None
}

type State = SmallVec<[(Operand, Number); MAX_PHIS]>;

/// Lists the phis that `operand` depends on, with their first and next values, if it depends on nothing else.
fn find_phis(
    func: &Function,
    inner: &SimpleLoop,
    operand: Operand,
    phis: &mut SmallVec<[[Operand; 3]; MAX_PHIS]>,
    depth: u32,
) -> Option<()> {
    if operand.is_const() || phis.iter().any(|&[phi, ..]| phi == operand) {
        return Some(());
    }
    if let Some(phi) = inner.header_phi(func, operand) {
        let [start, next] = inner.phi_sources(func, phi);
        (start.is_const() && phis.len() < MAX_PHIS).then(|| phis.push([operand, start, next]))?;
        return find_phis(func, inner, next, phis, 0);
    }
    let inst =
        func.producer(operand).filter(|&inst| eval::is_lanewise(func.opcode(inst)) && func.result(inst) == operand)?;
    (depth < MAX_DEPTH && !operand.ty().is_vector()).then_some(())?;
    func.sources(inst).iter().try_for_each(|&source| find_phis(func, inner, source, phis, depth + 1))
}

fn evaluate(func: &Function, operand: Operand, state: &State) -> Option<Number> {
    let Some(inst) = func.producer(operand) else { return Number::of(operand) };
    if let Some((_, number)) = state.iter().find(|&&(phi, _)| phi == operand) {
        return Some(number.clone());
    }
    let sources: SmallVec<[Number; 3]> =
        func.sources(inst).iter().map(|&it| evaluate(func, it, state)).collect::<Option<_>>()?;
    let types: SmallVec<[_; 2]> = func.results(inst).iter().map(|result| result.ty()).collect();
    eval::evaluate(func[inst].head(), &sources, &types, func.float_mode).ok().map(|(result, _)| result)
}
