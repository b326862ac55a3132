//! Estimating how often each block runs.

use crate::analysis::Flow;
use lanec_ir::{BRANCH_ODDS, Block, CallFlags, Function, IntPredicate, Opcode, Result, Stage, Table};

/// How often a loop is taken to run each time that it is entered.
const TRIPS: f32 = 8.0;
/// The weights of edges, beside 1 for one of which nothing is known.
const COLD: f32 = 1.0 / 1024.0;
const LEAVES_LOOP: f32 = 1.0 / (TRIPS - 1.0);
const EQUAL: f32 = 0.6;
/// Estimates stay within these bounds.
const LEAST: f32 = 1e-6;
const MOST: f32 = 1e12;

/// Sets [`BlockData::frequency`](lanec_ir::BlockData::frequency) from loops, stated odds and calls that seldom run.
#[derive(Debug, Default)]
pub struct EstimateFrequencies {
    is_cold: Table<Block, bool>,
    /// How often each block is entered by edges that go forwards.
    inflow: Table<Block, f32>,
}

impl EstimateFrequencies {
    /// Estimates all blocks of `func`.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow) -> Result<()> {
        func.expect_stage(Stage::Generic, "frequencies")?;
        if func.block_count() == 1 {
            return Ok(());
        }
        flow.update(func);
        self.is_cold.reset(func.block_count(), false);
        for block in func.blocks().rev() {
            let leads_to_cold =
                !func.succs(block).is_empty() && func.succs(block).iter().all(|edge| self.is_cold[edge.block]);
            self.is_cold[block] = leads_to_cold || is_cold(func, block);
        }
        self.inflow.reset(func.block_count(), 0.0);
        self.inflow[Block::ENTRY] = 1.0;
        for block in func.blocks() {
            let inflow = self.inflow[block].min(self.ceiling(func, flow, block));
            let frequency =
                if flow.loops.headed_by(block).is_some() { inflow * TRIPS } else { inflow }.clamp(LEAST, MOST);
            func[block].frequency = frequency;
            let weights =
                || func.succs(block).iter().map(|edge| (edge.block, self.weight(func, flow, block, edge.block)));
            let total: f32 = weights().map(|(_, weight)| weight).sum();
            for edge in func.succs(block) {
                self.inflow[edge.block] += frequency * self.weight(func, flow, block, edge.block) / total;
            }
        }
        Ok(())
    }

    /// The most often that `block` can be entered: no loop is left more often than it is entered.
    fn ceiling(&self, func: &Function, flow: &Flow, block: Block) -> f32 {
        let Some(above) = flow.dominators.parent(block) else { return MOST };
        let around = std::iter::successors(flow.loops.of(above), |&inner| flow.loops.parent(inner));
        let left = around.take_while(|&inner| !flow.loops.contains(inner, block)).last();
        left.map_or(func[above].frequency, |inner| func[flow.loops.header(inner)].frequency / TRIPS)
    }

    fn weight(&self, func: &Function, flow: &Flow, from: Block, to: Block) -> f32 {
        let branch = Some(func.terminator(from)).filter(|&last| func.opcode(last) == Opcode::BRANCH);
        let is_first = branch.is_some_and(|branch| func.sources(branch)[1].as_block() == Some(to));
        let leaves_loop = flow.loops.of(from).is_some_and(|inner| !flow.loops.contains(inner, to));
        if let Some(odds @ 1..) = branch.map(|branch| BRANCH_ODDS.get(func[branch].aux)) {
            return if is_first { odds } else { BRANCH_ODDS.max() + 1 - odds } as f32;
        }
        let compare = branch.and_then(|branch| func.producer_if(func.sources(branch)[0], Opcode::ICMP));
        let needs_equality = if is_first { IntPredicate::Eq } else { IntPredicate::Ne };
        match compare {
            // A program that ends by calling `exit` is cold throughout, and its loops are still loops.
            _ if self.is_cold[to] && is_cold(func, to) | !leaves_loop => COLD,
            _ if leaves_loop => LEAVES_LOOP,
            Some(compare) if func[compare].int_predicate() == needs_equality => EQUAL,
            _ => 1.0,
        }
    }
}

fn is_cold(func: &Function, block: Block) -> bool {
    let is_cold_call =
        |&inst| func.opcode(inst) == Opcode::CALL && func[func[inst].call()].flags.contains(CallFlags::COLD);
    func.opcode(func.terminator(block)) == Opcode::UNREACHABLE
        || (!func.calls.is_empty() && func[block].insts.iter().any(is_cold_call))
}
