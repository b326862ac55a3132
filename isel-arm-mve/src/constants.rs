//! Sharing constants and addresses, and lifting them out of loops.

use hashbrown::HashMap;
use lanec_ir::analysis::{Dominators, Loops};
use lanec_ir::{Block, Function, Graph, Inst, Operand, Renames, Result, Stage, Type};

use crate::machine::{CONSTANT, FLAGS, IN_PLACE};

/// Selection makes a constant before each use. This pass lets a use take one that dominates it, and moves those in
/// loops ahead of them. Where that needs too many registers, the spiller makes them again.
#[derive(Debug, Default)]
pub struct ShareConstants {
    dominators: Dominators,
    loops: Loops,
    /// For a class and a constant, the value that last held it and its block.
    made: HashMap<(Type, Operand), (Operand, Block)>,
    renames: Renames,
    lifted: Vec<(Block, Inst)>,
}

impl ShareConstants {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "share-constants")?;
        self.made.clear();
        self.renames.clear();
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
        for index in 0..self.dominators.preorder().len() {
            let block = self.dominators.preorder()[index];
            let (mut insts, home) = (std::mem::take(&mut func[block].insts), self.home(func, block));
            insts.retain(|&inst| {
                self.renames.apply(func, inst);
                func.opcode(inst) != CONSTANT
                    || IN_PLACE.get(func[inst].aux) != 0
                    || self.stays(func, inst, block, home)
            });
            func[block].insts = insts;
        }
        self.renames.apply_to_phis(func);
        self.lifted.sort_by_key(|&(block, _)| block);
        for lifted in self.lifted.chunk_by(|first, second| first.0 == second.0) {
            let (block, end) = (lifted[0].0, func.terminators_start(lifted[0].0));
            // A compare stays next to its branch.
            let is_compare = |&inst: &Inst| matches!(func.results(inst), [only] if only.ty() == FLAGS);
            let end = end - usize::from(func[block].insts[..end].last().is_some_and(is_compare));
            func[block].insts.splice(end..end, lifted.iter().map(|&(_, inst)| inst));
        }
        self.lifted.clear();
        Ok(())
    }

    /// The coldest of `block` and the blocks from which the loops around it are entered.
    fn home(&self, func: &Function, block: Block) -> Block {
        const DEEPEST: usize = 4;
        let around = std::iter::successors(self.loops.of(block), |&inner| self.loops.parent(inner)).take(DEEPEST);
        let entries = around.filter_map(|around| self.dominators.parent(self.loops.header(around)));
        entries.fold(block, |best, entry| if func[entry].frequency < func[best].frequency { entry } else { best })
    }

    fn stays(&mut self, func: &Function, inst: Inst, block: Block, home: Block) -> bool {
        let result = func.result(inst);
        let made = self.made.entry((result.ty(), func.sources(inst)[0])).or_insert((result, home));
        if made.0 != result && self.dominators.dominates(made.1, block) {
            self.renames.insert(result, made.0);
            return false;
        }
        *made = (result, home);
        if home != block {
            self.lifted.push((home, inst));
        }
        home == block
    }
}
