//! Running both sides of a short branch, and choosing between their results.

use super::SimplifyCfg;
use crate::{Tuning, cost, edit::reopen};
use lanec_ir::{Block, Builder, Function, Graph, Inst, Opcode, Operand};
use smallvec::SmallVec;
use std::mem;

/// The longest block that may still be short enough, given that some instructions are free.
const MAX_INSTS: usize = 64;

/// The condition and targets of the branch that ends `block`.
fn branch_of(func: &Function, block: Block) -> Option<(Operand, [Block; 2])> {
    let branch = *func[block].insts.last().filter(|&&last| func.opcode(last) == Opcode::BRANCH)?;
    let [condition, then, otherwise] = func.args(branch);
    Some((condition, [then.as_block()?, otherwise.as_block()?])).filter(|_| then != otherwise)
}

/// What it costs to run the body of `block` in its one predecessor, if that is allowed.
fn cost_of_body(func: &Function, block: Block, tuning: &Tuning) -> Option<u32> {
    let (_, body) = func[block].insts.split_last()?;
    (func.preds(block).len() == 1 && func[block].phis.is_empty() && body.len() < MAX_INSTS).then_some(())?;
    body.iter().map(|&inst| cost::to_speculate(func, inst, tuning)).sum()
}

/// Moves the body of `block` to the end of `builder`'s, and gives its terminator.
fn take_body(builder: &mut Builder, block: Block) -> Option<Inst> {
    let mut insts = mem::take(&mut builder.func[block].insts);
    let terminator = insts.pop();
    builder.func[builder.block].insts.append(&mut insts);
    terminator
}

impl SimplifyCfg {
    /// Removes the branch that ends `head`, or the one after it, for as long as that is cheap.
    pub(super) fn flatten(&mut self, func: &mut Function, head: Block, tuning: &Tuning) {
        while self
            .select_between_arms(func, head, tuning)
            .or_else(|| self.merge_conditions(func, head, tuning))
            .is_some()
        {
            self.absorb_successors(func, head, MAX_INSTS);
            self.is_reshaped = true;
        }
    }

    /// What it costs to choose between the sources that the phis of `join` take from two blocks.
    fn cost_of_selects(&self, func: &Function, join: Block, from: [Block; 2], tuning: &Tuning) -> Option<u32> {
        let [first, second] = from.map(|pred| func.pred_index(Graph::Linear, pred, join));
        let phis = self.differing_phis(func, join, [first?, second?]);
        Some(phis.map(|phi| cost::registers(func.result(phi).ty(), tuning)).sum())
    }

    /// Makes the phis of `join` take from `builder`'s block what they took from one of `from`, by `condition`.
    fn emit_selects(&self, builder: &mut Builder, join: Block, condition: Operand, from: [Block; 2]) {
        let ours = builder.func.add_edge(Graph::Linear, builder.block, join);
        let edges = from.map(|pred| builder.func.pred_index(Graph::Linear, pred, join).expect("it leads to the join"));
        for phi in SmallVec::<[Inst; 8]>::from_slice(&builder.func[join].phis) {
            let [then, otherwise] = edges.map(|edge| self.renames.resolve(builder.func.sources(phi)[edge]));
            let head = Opcode::SELECT.with_flags(builder.func[phi].flags);
            let chosen =
                if then == otherwise { then } else { builder.op(head, then.ty(), &[condition, then, otherwise]) };
            builder.func.sources_mut(phi)[ours] = chosen;
        }
    }

    /// Flattens a diamond or a triangle.
    fn select_between_arms(&mut self, func: &mut Function, head: Block, tuning: &Tuning) -> Option<()> {
        let (condition, [then, otherwise]) = branch_of(func, head)?;
        let next = |arm| match (func.preds(arm), func.succs(arm)) {
            ([_], [edge]) => Some(edge.block),
            _ => None,
        };
        let (join, from) = match (next(then), next(otherwise)) {
            (Some(join), Some(other)) if join == other => (join, [then, otherwise]),
            (Some(join), _) if join == otherwise => (join, [then, head]),
            (_, Some(join)) if join == then => (join, [head, otherwise]),
            _ => return None,
        };
        let arms = || from.into_iter().filter(|&arm| arm != head);
        let bodies: u32 = arms().map(|arm| cost_of_body(func, arm, tuning)).sum::<Option<_>>()?;
        (bodies + self.cost_of_selects(func, join, from, tuning)? <= tuning.select_budget).then_some(())?;
        let mut builder = reopen(func, head);
        for arm in arms() {
            take_body(&mut builder, arm);
        }
        self.emit_selects(&mut builder, join, condition, from);
        builder.jump(join);
        for arm in arms() {
            func.remove_edge(Graph::Linear, head, arm);
            func.remove_edge(Graph::Linear, arm, join);
        }
        Some(())
    }

    /// Makes one branch of two in a row that share a target, as `if a && b` gives.
    fn merge_conditions(&mut self, func: &mut Function, head: Block, tuning: &Tuning) -> Option<()> {
        let (first, outer) = branch_of(func, head).filter(|_| tuning.has_waves)?;
        let (side, second, inner) = (0..2).find_map(|side| {
            let (second, inner) = branch_of(func, outer[side]).filter(|_| func.preds(outer[side]).len() == 1)?;
            inner.contains(&outer[1 - side]).then_some((side, second, inner))
        })?;
        let (middle, shared) = (outer[side], outer[1 - side]);
        let from = if side == 0 { [middle, head] } else { [head, middle] };
        let cost = cost_of_body(func, middle, tuning)? + self.cost_of_selects(func, shared, from, tuning)?;
        // The test of a loop stays one that its trip count can be read from.
        (cost < tuning.select_budget && !self.is_header[head] && inner.iter().all(|&target| target > middle))
            .then_some(())?;
        let mut builder = reopen(func, head);
        take_body(&mut builder, middle);
        self.emit_selects(&mut builder, shared, first, from);
        let (other, is_alike) = if inner[1 - side] == shared { (inner[side], true) } else { (inner[1 - side], false) };
        let second = if is_alike { second } else { builder.binary(Opcode::XOR, second, Operand::TRUE) };
        let both = builder.binary(if side == 0 { Opcode::AND } else { Opcode::OR }, first, second);
        let targets = if side == 0 { [other, shared] } else { [shared, other] };
        builder.branch(both, targets[0], targets[1]);
        let [ours, theirs] = [head, middle].map(|pred| func.pred_index(Graph::Linear, pred, other));
        for index in 0..func[other].phis.len() {
            let sources = func.sources_mut(func[other].phis[index]);
            sources[ours?] = sources[theirs?];
        }
        for (from, to) in [(head, middle), (middle, shared), (middle, other)] {
            func.remove_edge(Graph::Linear, from, to);
        }
        Some(())
    }
}
