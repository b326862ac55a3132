//! Lets loads on either side of a branch overlap.

use lanec_amdgpu_isa::machine::{self, VGPR, class};
use lanec_amdgpu_isa::{Flags, Op, Unit};
use lanec_ir::{Block, Function, Inst, Opcode, Operand, Result, Stage, Table, Value};
use smallvec::SmallVec;

use crate::emit::Abi;

/// The most instructions that are carried past one branch.
const MAX_DEFERRED: usize = 192;

/// Moves arithmetic on loaded values past a following `if` that loads as well, so that the wave does not wait for one load
/// before it starts the next. A row of guarded loads, as padding gives, then costs one latency.
///
/// It runs before lane masks are lowered, while an `if` is still a plain triangle or diamond.
#[derive(Debug, Default)]
pub struct DeferUses {
    values: Table<Value, State>,
    deferred: Vec<Inst>,
}

#[derive(Clone, Copy, Debug, Default)]
struct State {
    /// Whether it comes from a load that nothing has had to wait for yet.
    is_slow: bool,
    /// The last block from which something that stays, and something that moves, was seen to read it.
    needed_in: Option<Block>,
    carried_from: Option<Block>,
}

fn is_slow_load(func: &Function, inst: Inst) -> bool {
    Op::of(func.opcode(inst)).is_some_and(|op| op.unit() == Unit::VectorMemory && op.has(Flags::LOADS))
}

/// The arms of the `if` that `block` opens, and the block in which they meet.
fn arms_and_join(func: &Function, block: Block) -> Option<(SmallVec<[Block; 2]>, Block)> {
    let onward = |arm: Block| match (func.preds(arm), func.succs(arm)) {
        ([_], [edge]) => Some(edge.block),
        _ => None,
    };
    let [first, second] = <[_; 2]>::try_from(func.succs(block)).ok()?.map(|edge| edge.block);
    let join = onward(first).unwrap_or(first);
    let meets = join == onward(second).unwrap_or(second) || join == second;
    let arms = [first, second].into_iter().filter(|&arm| arm != join).collect();
    (meets && join > block && func.preds(join).len() == 2).then_some((arms, join))
}

impl DeferUses {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "defer-uses")?;
        let abi = Abi::of(func)?;
        // Half of what full occupancy allows.
        let room = (abi.target.vgprs_for_waves(abi.target.max_waves()) / 2).min(abi.vgpr_limit() / 4);
        let mut is_reset = false;
        let is_plain_graph = !func.has_logical_graph;
        for block in func.blocks().filter(|_| is_plain_graph) {
            let Some((arms, join)) = arms_and_join(func, block) else { continue };
            let guarded = || arms.iter().flat_map(|&arm| &func[arm].insts).copied();
            if !guarded().any(|inst| is_slow_load(func, inst)) {
                continue;
            }
            if !std::mem::replace(&mut is_reset, true) {
                self.values.reset(func.value_bound(), State::default());
            }
            for inst in func[block].insts.iter().copied().chain(guarded()).chain(func[join].phis.iter().copied()) {
                self.spread_slowness(func, inst);
            }
            guarded().chain(func[join].phis.iter().copied()).for_each(|inst| self.note_needs(func, inst, block));
            self.defer(func, block, join, room);
        }
        Ok(())
    }

    fn is_slow(&self, operand: &Operand) -> bool {
        operand.as_value().is_some_and(|value| self.values[value].is_slow)
    }

    fn spread_slowness(&mut self, func: &Function, inst: Inst) {
        let is_slow = is_slow_load(func, inst) || func.sources(inst).iter().any(|source| self.is_slow(source));
        func.result_values(inst).for_each(|value| self.values[value].is_slow = is_slow);
    }

    fn note_needs(&mut self, func: &Function, inst: Inst, block: Block) {
        func.source_values(inst).for_each(|value| self.values[value].needed_in = Some(block));
    }

    fn can_move(&self, func: &Function, inst: Inst, block: Block) -> bool {
        let is_free =
            |result: &Operand| result.as_value().is_none_or(|value| self.values[value].needed_in != Some(block));
        let is_plain = match Op::of(func.opcode(inst)) {
            // The join runs the same lanes, which is all that a matrix product asks.
            Some(op) => op.unit() == Unit::Matrix || op.is_valu() && func.effects(inst).is_speculatable(),
            None => matches!(func.opcode(inst), Opcode::COPY | Opcode::BUILD | Opcode::SPLIT),
        };
        let results = func.results(inst);
        is_plain
            && results.first().is_some_and(|result| self.is_slow(result) && result.ty() != class::SCC)
            && results.iter().all(is_free)
    }

    /// Moves what it can from `block` to the start of `join`, unless that would keep more than `room` VGPRs busy.
    fn defer(&mut self, func: &mut Function, block: Block, join: Block, room: u32) {
        let size = |value| machine::registers(func.value_type(value))[usize::from(VGPR.0)];
        let (mut carried, mut must_wait) = (0, false);
        self.deferred.clear();
        for &inst in func[block].insts.iter().rev() {
            if !self.can_move(func, inst, block) {
                must_wait |= func.sources(inst).iter().any(|source| self.is_slow(source));
                self.note_needs(func, inst, block);
                continue;
            }
            self.deferred.push(inst);
            let results = func.result_values(inst);
            carried -= results
                .filter(|&value| self.values[value].carried_from == Some(block))
                .map(|value| u32::from(size(value)))
                .sum::<u32>();
            for value in func.source_values(inst) {
                if self.values[value].carried_from.replace(block) != Some(block) {
                    carried += u32::from(size(value));
                }
            }
        }
        if must_wait || carried > room || self.deferred.len() > MAX_DEFERRED {
            // The wave waits here after all, so these values are at hand from now on.
            let operands = func[block].insts.iter().flat_map(|&inst| func.operands(inst));
            return operands
                .filter_map(|operand| operand.as_value())
                .for_each(|value| self.values[value].is_slow = false);
        }
        self.deferred.reverse();
        let mut moved = self.deferred.iter().peekable();
        func[block].insts.retain(|inst| moved.next_if_eq(&inst).is_none());
        func[join].insts.splice(..0, self.deferred.iter().copied());
    }
}
