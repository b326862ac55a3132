//! Unrolling loops that run a known number of times.

use crate::{
    Tuning,
    analysis::{Flow, SimpleLoop},
    cost,
    duplicate::Duplicator,
};
use lanec_ir::{
    Base, Block, Builder, Function, Graph, LoopHints, Opcode, Operand, Result, Stage, Table, Value,
    eval::{self, Number},
};
use smallvec::SmallVec;

/// By how much the budget grows for a loop that asks to be unrolled.
const HINTED: u32 = 16;
/// By how much it grows for a loop whose unrolling may let an array live in registers.
const INDEXES_SLOT: u32 = 6;
/// The most passes of a loop that has neither reason.
const MAX_PLAIN_TRIPS: u32 = 32;
/// How many operations deep, and over how many phis, a loop's condition is followed.
const MAX_DEPTH: u32 = 5;
const MAX_PHIS: usize = 3;
/// How much a function may grow in one run: a multiple of the budget, and its own size again.
const GROWTH_BUDGETS: usize = 64;

/// Replaces innermost loops by one copy of their body for each pass.
#[derive(Debug, Default)]
pub struct Unroll {
    homes: Table<Value, Block>,
    duplicator: Duplicator,
    /// The latest copy of each block of the current loop.
    blocks: Table<Block, Block>,
}

impl Unroll {
    /// Unrolls what fits [`Tuning::unroll_budget`], and says whether that was anything.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "unroll")?;
        if !flow.prepare_loops(func) || !flow.loops.is_reducible() {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        let mut room = GROWTH_BUDGETS * tuning.unroll_budget as usize + func.size();
        let innermost = flow.loops.all().filter(|&inner| flow.loops.is_innermost(inner));
        let choose = |inner| {
            let inner = SimpleLoop::new(func, flow, &self.homes, inner)?;
            let trips = chosen_trips(func, &inner, tuning)?;
            let size: usize =
                inner.blocks().iter().map(|&block| func[block].phis.len() + func[block].insts.len()).sum();
            room = room.checked_sub(size * (trips as usize - 1))?;
            Some((inner, trips))
        };
        let chosen: Vec<(SimpleLoop, u32)> = innermost.filter_map(choose).collect();
        if chosen.is_empty() {
            return Ok(false);
        }
        self.duplicator.start(func, &self.homes, |block| flow.loops.of(block));
        self.blocks.reset(func.block_count(), Block::ENTRY);
        for (inner, trips) in chosen {
            Copier { duplicator: &mut self.duplicator, blocks: &mut self.blocks, flow, inner }.unroll(func, trips);
        }
        self.duplicator.finish(func);
        Ok(true)
    }
}

/// How often the header of `inner` runs at most, if that is known and worth unrolling.
fn chosen_trips(func: &Function, inner: &SimpleLoop, tuning: &Tuning) -> Option<u32> {
    let (condition, goes_on) = inner.latch_condition(func)?;
    let mut phis = SmallVec::new();
    find_phis(func, inner, condition, &mut phis, 0)?;
    let insts = || inner.blocks().iter().flat_map(|&block| &func[block].insts).copied();
    let indexes_slot =
        |inst| func.accesses_of(inst).iter().any(|it| matches!(it.base, Base::Slot(_)) && it.offset.is_none());
    let (hints, size) = (func[inner.header].hints, insts().map(|inst| cost::size(func, inst, tuning)).sum::<u32>());
    // The step, the test and the branch go.
    let fitting = |factor: u32| tuning.unroll_budget * factor / size.saturating_sub(3).max(1);
    let limit = match hints {
        _ if hints.contains(LoopHints::NO_UNROLL) => 1,
        _ if hints.contains(LoopHints::UNROLL) => fitting(HINTED),
        _ if tuning.has_waves && insts().any(indexes_slot) => fitting(INDEXES_SLOT),
        _ => fitting(1).min(MAX_PLAIN_TRIPS),
    };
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

/// Copies one loop.
struct Copier<'a> {
    duplicator: &'a mut Duplicator,
    blocks: &'a mut Table<Block, Block>,
    flow: &'a Flow,
    inner: SimpleLoop<'a>,
}

impl Copier<'_> {
    fn unroll(&mut self, func: &mut Function, trips: u32) {
        let SimpleLoop { header, latch, .. } = self.inner;
        let branch = func.terminator(latch);
        let exit = func.targets(latch).find(|&target| target != header).expect("the latch leaves the loop");
        func[header].hints = LoopHints::empty();
        // Each latch, and where it goes. The original is the first pass, and its edges change last.
        let mut jumps = vec![(latch, exit)];
        for _ in 1..trips {
            let (previous, target) = jumps.last_mut().expect("there is a first pass");
            self.copy_pass(func, *previous);
            *target = self.blocks[header];
            jumps.push((self.blocks[latch], exit));
        }
        if let [_, .., (last, _)] = jumps[..] {
            self.duplicator.copy_edge(func, latch, last, exit);
            func.remove_edge(Graph::Linear, latch, exit);
        }
        func.remove_edge(Graph::Linear, latch, header);
        for (block, target) in jumps {
            func[block].insts.pop();
            Builder { origin: func.origin(branch), ..Builder::new(func, block) }.emit(
                Opcode::JUMP,
                &[],
                &[Operand::block(target)],
            );
        }
        self.duplicator.end_region();
    }

    /// Copies all blocks, for the pass after the one whose latch is `previous`.
    fn copy_pass(&mut self, func: &mut Function, previous: Block) {
        let SimpleLoop { id, header, latch, .. } = self.inner;
        let next_value = |&phi| self.duplicator.mapped(self.inner.phi_sources(func, phi)[1]);
        let incoming: SmallVec<[Operand; 8]> = func[header].phis.iter().map(next_value).collect();
        self.inner.blocks().iter().for_each(|&block| self.blocks[block] = func.new_block());
        func.add_edge(Graph::Linear, previous, self.blocks[header]);
        for &block in self.inner.blocks() {
            let copy = self.blocks[block];
            for index in (0..func.preds(block).len()).filter(|_| block != header) {
                func.add_edge(Graph::Linear, self.blocks[func.preds(block)[index].block], copy);
            }
            for index in 0..func[block].phis.len() {
                let phi = match incoming.get(index).filter(|_| block == header) {
                    Some(&source) => self.duplicator.copy_with(func, func[block].phis[index], &[source]),
                    None => self.duplicator.copy(func, func[block].phis[index]),
                };
                func[copy].phis.push(phi);
            }
            for index in 0..func[block].insts.len() {
                let inst = self.duplicator.copy(func, func[block].insts[index]);
                func[copy].insts.push(inst);
            }
            let is_inside = |target| self.flow.loops.contains(id, target);
            if block != latch {
                func.map_targets(copy, |target| if is_inside(target) { self.blocks[target] } else { target });
                for index in 0..func.succs(block).len() {
                    let target = func.succs(block)[index].block;
                    if !is_inside(target) {
                        self.duplicator.copy_edge(func, block, copy, target);
                    }
                }
            }
        }
    }
}
