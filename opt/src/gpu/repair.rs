//! Restoring SSA after edges have been rerouted.

use super::regions::Lists;
use lanec_ir::{Block, Builder, Function, Inst, Operand, Table, Value, analysis::Dominators};

/// Adds phis for the values that no longer dominate their uses.
///
/// Each use must still be *run* only after its value's definition, within one turn of every loop around both.
/// Paths that miss the definition then bring undef, and back edges need no phis.
#[derive(Debug, Default)]
pub(super) struct RepairDominance {
    value_blocks: Table<Value, Block>,
    /// The phis made for each value, with their blocks.
    phis: Lists<Value, (Block, Operand)>,
    /// Phis whose sources are yet to be looked at.
    pending: Vec<(Block, Inst)>,
}

impl RepairDominance {
    /// The blocks of `func` are in reverse post-order, and each loop has one way in.
    pub fn run(&mut self, func: &mut Function, dominators: &Dominators) {
        func.find_value_blocks(&mut self.value_blocks);
        self.phis.reset(func.value_bound());
        self.pending.extend(func.blocks().flat_map(|block| func[block].phis.iter().map(move |&phi| (block, phi))));
        for block in func.blocks() {
            for position in 0..func[block].insts.len() {
                let inst = func[block].insts[position];
                if !func.source_values(inst).all(|value| dominators.dominates(self.value_blocks[value], block)) {
                    (0..func.sources(inst).len()).for_each(|index| self.repair(func, dominators, inst, index, block));
                }
            }
        }
        while let Some((block, phi)) = self.pending.pop() {
            for index in 0..func.sources(phi).len() {
                self.repair(func, dominators, phi, index, func.preds(block)[index].block);
            }
        }
    }

    /// Repairs source `index` of `inst`, which is read in `place`.
    #[inline]
    fn repair(&mut self, func: &mut Function, dominators: &Dominators, inst: Inst, index: usize, place: Block) {
        let source = func.sources(inst)[index];
        let Some(value) = source.as_value() else { return };
        let home = self.value_blocks[value];
        if dominators.dominates(home, place) {
            return;
        }
        // Paths through the definition can only join the way to `place` right below the dominator of both.
        let mut block = place;
        while let Some(parent) = dominators.parent(block).filter(|&parent| !dominators.dominates(parent, home)) {
            block = parent;
        }
        let known = self.phis.of(value).find(|&(known, _)| known == block);
        func.sources_mut(inst)[index] = match known {
            Some((_, phi)) => phi,
            None if block < home || func.preds(block).iter().filter(|edge| edge.block < block).count() < 2 => {
                Operand::undef(source.ty())
            }
            None => {
                let origin = func.origin(inst);
                let phi = Builder { func, block, origin }.phi(block, source.ty());
                func.sources_mut(phi).fill(source);
                self.phis.push(value, (block, func.result(phi)));
                self.pending.push((block, phi));
                func.result(phi)
            }
        };
    }
}
