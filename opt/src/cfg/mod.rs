//! Simplifying the control-flow graph.

mod flatten;
mod short_circuit;

pub use short_circuit::ShortCircuit;

use crate::Tuning;
use lanec_ir::{Block, Builder, Function, Graph, Inst, IntPredicate, Opcode, Operand, Renames, Result, Stage, Table};
use std::mem;

/// A branch with more operands than this is not edited once for each of its targets.
const MAX_EDITED_OPERANDS: usize = 32;

/// Folds decided branches, joins and skips blocks, and turns short branches into selects.
#[derive(Debug, Default)]
pub struct SimplifyCfg {
    renames: Renames,
    is_header: Table<Block, bool>,
    is_reshaped: bool,
}

impl SimplifyCfg {
    /// Simplifies the graph of `func`, and says whether old instructions have got other sources. The
    /// selects that it makes are new ones.
    pub fn run(&mut self, func: &mut Function, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "simplify-cfg")?;
        if func.block_count() == 1 || func.has_logical_graph {
            return Ok(false);
        }
        self.renames.clear();
        self.is_reshaped = false;
        let folded = func.blocks().fold(false, |any, block| self.fold_branch(func, block) | any);
        if folded {
            func.sort_blocks();
        }
        self.is_header.reset(func.block_count(), false);
        for block in func.blocks() {
            self.is_header[block] = func.preds(block).iter().any(|edge| edge.block >= block);
        }
        func.blocks().for_each(|block| self.absorb_successors(func, block, usize::MAX));
        // Inner branches come later, and are flattened first.
        func.blocks().rev().for_each(|block| self.flatten(func, block, tuning));
        func.blocks().for_each(|block| self.skip_if_empty(func, block));
        if self.is_reshaped {
            func.blocks().for_each(|block| self.absorb_successors(func, block, usize::MAX));
            func.sort_blocks();
        }
        self.renames.apply_to_all(func);
        Ok(folded || !self.renames.is_empty())
    }

    /// Turns a branch that can go only one way into a jump, and a switch of one case into a branch.
    fn fold_branch(&mut self, func: &mut Function, block: Block) -> bool {
        let terminator = func.terminator(block);
        let is_never_run = |target: Operand| {
            target.as_block().is_some_and(|target| func.opcode(func[target].insts[0]) == Opcode::UNREACHABLE)
        };
        let target = match (func.opcode(terminator), func.sources(terminator)) {
            (Opcode::BRANCH, &[condition, then, otherwise]) => match condition.as_const() {
                Some(0) => otherwise,
                None if is_never_run(then) => otherwise,
                None if condition.is_value() && then != otherwise && !is_never_run(otherwise) => return false,
                _ => then,
            },
            (Opcode::SWITCH, &[value, default, ref cases @ ..])
                if !value.is_value() || func.succs(block).len() == 1 =>
            {
                cases.as_chunks().0.iter().find(|&&[case, _]| case == value).map_or(default, |&[_, target]| target)
            }
            (Opcode::SWITCH, &[value, default, case, target]) => {
                func[block].insts.pop();
                let mut builder = Builder { origin: func.origin(terminator), ..Builder::new(func, block) };
                let matches = builder.icmp(IntPredicate::Eq, value, case);
                builder.emit(Opcode::BRANCH, &[], &[matches, target, default]);
                return true;
            }
            _ => return false,
        };
        func.rewrite(terminator, Opcode::JUMP, &[target]);
        func.update_edges(block);
        true
    }

    /// Appends to `block` each successor of up to `limit` instructions that only it leads to.
    fn absorb_successors(&mut self, func: &mut Function, block: Block, limit: usize) {
        if let [_] = func.preds(block) {
            self.dissolve_phis(func, block);
        }
        while let &[edge] = func.succs(block)
            && let next = edge.block
            && func.preds(next).len() == 1
            && func[next].insts.len() <= limit
            && next != block
        {
            self.dissolve_phis(func, next);
            func.remove_edge(Graph::Linear, block, next);
            func.move_successors(next, block);
            let insts = mem::take(&mut func[next].insts);
            func[block].insts.pop();
            func[block].insts.extend(insts);
            self.is_reshaped = true;
        }
    }

    /// Replaces the phis of a block with one predecessor by their sources.
    fn dissolve_phis(&mut self, func: &mut Function, block: Block) {
        for phi in mem::take(&mut func[block].phis) {
            self.renames.insert(func.result(phi), func.sources(phi)[0]);
        }
    }

    /// Sends the predecessors of a block that only jumps straight on, where the phis there allow it.
    fn skip_if_empty(&mut self, func: &mut Function, block: Block) {
        let (&[_], [], &[edge]) = (&func[block].insts[..], &func[block].phis[..], func.succs(block)) else { return };
        let target = edge.block;
        // A loop keeps its one way in, and its one latch.
        let is_sole_latch = target < block && func.preds(block).len() == 1;
        if self.is_header[block] || block == Block::ENTRY || (self.is_header[target] && !is_sole_latch) {
            return;
        }
        for index in (0..func.preds(block).len()).rev() {
            let (pred, ours) = (func.preds(block)[index].block, func.succs(block)[0].index());
            if func.sources(func.terminator(pred)).len() > MAX_EDITED_OPERANDS {
                continue;
            }
            let agree = |theirs| self.differing_phis(func, target, [ours, theirs]).next().is_none();
            if func.pred_index(Graph::Linear, pred, target).is_none_or(agree) {
                let theirs = func.redirect(pred, block, target);
                for index in 0..func[target].phis.len() {
                    let sources = func.sources_mut(func[target].phis[index]);
                    sources[theirs] = sources[ours];
                }
                if let [_] = func.succs(pred) {
                    func.rewrite(func.terminator(pred), Opcode::JUMP, &[Operand::block(target)]);
                }
                self.is_reshaped = true;
            }
        }
        if func.preds(block).is_empty() {
            func.remove_edge(Graph::Linear, block, target);
        }
    }

    /// The phis of `join` that take different values along two of its edges.
    fn differing_phis(&self, func: &Function, join: Block, edges: [usize; 2]) -> impl Iterator<Item = Inst> {
        func[join].phis.iter().copied().filter(move |&phi| {
            let [ours, theirs] = edges.map(|edge| self.renames.resolve(func.sources(phi)[edge]));
            ours != theirs
        })
    }
}
