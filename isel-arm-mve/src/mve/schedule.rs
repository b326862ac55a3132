//! Ordering the vector instructions of a loop so that their beats overlap.

use lanec_arm_isa::{Op, Traits};
use lanec_ir::{Block, Effects, Function, Inst, Result, Stage};

use super::loops::{element_of, has_hardware_loops, is_reduction};
use super::opcodes::is_vector_row;
use super::predication::guard_of;
use crate::late::RegisterSet;
use crate::machine::{PREDICATE, op_of};

/// How far ahead an instruction is sought.
const WINDOW: usize = 12;

/// The parts of the vector unit. An instruction keeps its own for two cycles, of which the second can overlap with the
/// first of an instruction in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pipe {
    Memory,
    Integer,
    /// Floating point, multiplication and reductions.
    Multiplier,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    inst: Inst,
    pipe: Option<Pipe>,
    reads: RegisterSet,
    writes: RegisterSet,
    /// Whether it has to do with a VPT block, which is best left in one piece.
    is_fixed: bool,
}

/// Reorders each hardware loop of one block so that neighbouring instructions use different parts of the vector unit,
/// and results are not needed at once. It runs after allocation, and so cannot cause a spill.
#[derive(Debug, Default)]
pub struct ScheduleBeats {
    waiting: Vec<Node>,
}

fn pipe_of(func: &Function, inst: Inst) -> Option<Pipe> {
    use Op as R;
    let op = op_of(func.opcode(inst)).filter(|&op| is_vector_row(op))?;
    let multiplies = matches!(op, R::VMUL | R::VMUL_SCALAR | R::VMULH | R::VRMULH)
        || [R::VQDMULH..=R::VQRDMULH_SCALAR, R::VMULLB..=R::VQDMULLT_SCALAR, R::VFMA..=R::VQRDMLSDHX]
            .iter()
            .any(|rows| rows.contains(&op));
    let has_floats =
        op.traits().contains(Traits::MVE_FP) || element_of(op, func.sources(inst)).is_some_and(super::lanes::is_float);
    Some(match op.traits() {
        traits if traits.intersects(Traits::LOAD | Traits::STORE) => Pipe::Memory,
        _ if multiplies || has_floats || is_reduction(op) => Pipe::Multiplier,
        _ => Pipe::Integer,
    })
}

impl Node {
    fn of(func: &Function, inst: Inst) -> Node {
        let touches_predicate =
            guard_of(func, inst).is_some() || func.results(inst).iter().any(|result| result.ty() == PREDICATE);
        Node {
            inst,
            pipe: pipe_of(func, inst),
            reads: RegisterSet::read_by(func, inst),
            writes: RegisterSet::written_by(func, inst),
            is_fixed: touches_predicate
                || func.effects(inst).contains(Effects::ORDERED)
                || func.sources(inst).last().is_some_and(|last| last.mods().0 != 0),
        }
    }

    /// Whether it may run before `earlier`.
    fn may_pass(&self, func: &Function, earlier: &Node) -> bool {
        let [ours, theirs] = [self, earlier].map(|node| func.effects(node.inst));
        let touches_memory = |effects: Effects| effects.intersects(Effects::READS | Effects::WRITES);
        let is_apart = || matches!((func.accesses_of(self.inst), func.accesses_of(earlier.inst)), ([ours], [theirs]) if !ours.may_alias(theirs));
        let conflicts =
            touches_memory(ours) && touches_memory(theirs) && (ours | theirs).contains(Effects::WRITES) && !is_apart();
        !(conflicts
            || self.is_fixed
            || earlier.is_fixed
            || self.writes.overlaps(earlier.reads | earlier.writes)
            || self.reads.overlaps(earlier.writes))
    }

    /// The cycles that it would wait right after `last`.
    fn stall(&self, last: &Node) -> u32 {
        let waits = last.pipe == Some(Pipe::Multiplier) && self.reads.overlaps(last.writes);
        u32::from(self.pipe.is_some() && self.pipe == last.pipe || waits)
    }
}

impl ScheduleBeats {
    /// Runs the pass on code that has its registers, before its VPT blocks are formed.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "schedule-beats")?;
        if has_hardware_loops(func) {
            for block in func.blocks() {
                let loops = func.succs(block).iter().any(|edge| edge.block <= block);
                if loops && func[block].insts.iter().any(|&inst| op_of(func.opcode(inst)).is_some_and(is_vector_row)) {
                    self.schedule(func, block);
                }
            }
        }
        Ok(())
    }

    fn schedule(&mut self, func: &mut Function, block: Block) {
        let end = func.terminators_start(block);
        self.waiting.extend(func[block].insts[..end].iter().map(|&inst| Node::of(func, inst)));
        let mut last = None;
        for place in 0..end {
            let node = self.waiting.remove(last.map_or(0, |last| self.choose(func, &last)));
            (func[block].insts[place], last) = (node.inst, Some(node));
        }
    }

    /// The first instruction that can run without a stall. A scalar one is kept for a gap that no other can fill.
    fn choose(&self, func: &Function, last: &Node) -> usize {
        let is_ready =
            |&index: &usize| self.waiting[..index].iter().all(|earlier| self.waiting[index].may_pass(func, earlier));
        let cost = |&index: &usize| 2 * self.waiting[index].stall(last) + u32::from(self.waiting[index].pipe.is_none());
        if last.is_fixed {
            0
        } else {
            (0..self.waiting.len().min(WINDOW)).filter(is_ready).min_by_key(cost).unwrap_or(0)
        }
    }
}
