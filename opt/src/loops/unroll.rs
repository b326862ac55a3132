//! Unrolling loops that run a known number of times.

use super::trips::{self, Fate, Plan};
use crate::{
    Tuning,
    analysis::{Flow, SimpleLoop},
    duplicate::Duplicator,
    edit::reopen,
};
use lanec_ir::{Block, Function, Graph, LoopHints, Opcode, Operand, Result, Stage, Table, Value};
use smallvec::SmallVec;

/// How much a function may grow in one run: a multiple of the budget, and its own size again.
const GROWTH_BUDGETS: usize = 64;

/// Replaces innermost loops by one copy of their body for each pass. On a GPU, a loop that is too long for that
/// and has loads gets several copies and stays a loop.
#[derive(Debug, Default)]
pub struct Unroll {
    homes: Table<Value, Block>,
    fates: Table<Value, Fate>,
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
        let ends_on_constant = |id| {
            let condition =
                flow.latch(func, id).and_then(|latch| func.producer(*func.sources(func.terminator(latch)).first()?));
            condition.is_some_and(|test| {
                func.opcode(test) == Opcode::PHI || func.sources(test).iter().any(|source| source.is_const())
            })
        };
        if !flow.loops.all().any(|id| flow.loops.is_innermost(id) && ends_on_constant(id)) {
            return Ok(false);
        }
        func.find_value_blocks(&mut self.homes);
        self.fates.reset(func.value_bound(), Fate::Computed);
        let mut room = GROWTH_BUDGETS * tuning.unroll_budget as usize + func.size();
        let innermost = flow.loops.all().filter(|&inner| flow.loops.is_innermost(inner));
        let choose = |inner| {
            let inner = SimpleLoop::new(func, flow, &self.homes, inner)?;
            let plan = trips::plan(func, &inner, &mut self.fates, tuning)?;
            let size: usize =
                inner.blocks().iter().map(|&block| func[block].phis.len() + func[block].insts.len()).sum();
            room = room.checked_sub(size * (plan.copies as usize - 1))?;
            Some((inner, plan))
        };
        let chosen: Vec<(SimpleLoop, Plan)> = innermost.filter_map(choose).collect();
        if chosen.is_empty() {
            return Ok(false);
        }
        self.duplicator.start(func, &self.homes, |block| flow.loops.of(block));
        self.blocks.reset(func.block_count(), Block::ENTRY);
        for (inner, plan) in chosen {
            Copier { duplicator: &mut self.duplicator, blocks: &mut self.blocks, flow, inner }.unroll(func, plan);
        }
        self.duplicator.finish(func);
        Ok(true)
    }
}

/// Copies one loop.
struct Copier<'a> {
    duplicator: &'a mut Duplicator,
    blocks: &'a mut Table<Block, Block>,
    flow: &'a Flow,
    inner: SimpleLoop<'a>,
}

impl Copier<'_> {
    fn unroll(&mut self, func: &mut Function, Plan { copies, stays_loop }: Plan) {
        let SimpleLoop { header, latch, .. } = self.inner;
        let exit = func.targets(latch).find(|&target| target != header).expect("the latch leaves the loop");
        func[header].hints = if stays_loop { LoopHints::NO_UNROLL } else { LoopHints::empty() };
        // Each latch but the last, and where it goes. The original is the first pass, and its edges change last.
        let (mut jumps, mut last) = (Vec::new(), latch);
        for _ in 1..copies {
            self.copy_pass(func, last);
            jumps.push((last, self.blocks[header]));
            last = self.blocks[latch];
        }
        if last != latch {
            self.duplicator.copy_edge(func, latch, last, exit);
            func.remove_edge(Graph::Linear, latch, exit);
        }
        if stays_loop {
            self.duplicator.copy_edge(func, latch, last, header);
        } else {
            jumps.push((last, exit));
        }
        func.remove_edge(Graph::Linear, latch, header);
        for (block, target) in jumps {
            reopen(func, block).emit(Opcode::JUMP, &[], &[Operand::block(target)]);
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
