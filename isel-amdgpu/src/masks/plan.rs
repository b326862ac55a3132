//! What the sweep needs to know ahead of time about the order of the blocks.

use lanec_ir::{
    Block, Error, Function, Graph, Opcode, Result, Table,
    analysis::{Dominators, Loops},
};

#[derive(Debug, Default)]
pub(super) struct Plan {
    dominators: Dominators,
    loops: Loops,
    /// For each block that gets exactly the lanes of an earlier one, in one turn of its loop: that block.
    restores: Table<Block, Option<Block>>,
    is_restored: Table<Block, bool>,
    /// Blocks so far, each with the furthest block that it leads to.
    reaches: Vec<(Block, Block)>,
}

impl Plan {
    pub fn compute(&mut self, func: &Function) -> Result<()> {
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
        self.check_shape(func)?;
        self.restores.reset(func.block_count(), None);
        self.is_restored.reset(func.block_count(), false);
        self.reaches.clear();
        for block in func.blocks() {
            while self.reaches.pop_if(|(_, reach)| *reach <= block).is_some() {}
            // All lanes of the dominator come here unless an edge from there, or from in between, leads past.
            let last_to_pass = self.reaches.last().map(|&(from, _)| from);
            if let Some(source) = self.dominator_in_loop(block).filter(|&source| last_to_pass < Some(source)) {
                self.restores[block] = Some(source);
                self.is_restored[source] |=
                    func.preds(block).len() > 1 || self.loops.of(func.preds(block)[0].block) != self.loops.of(block);
            }
            self.reaches.extend(func.succs(block).iter().map(|edge| edge.block).max().map(|reach| (block, reach)));
        }
        Ok(())
    }

    fn check_shape(&self, func: &Function) -> Result<()> {
        let is_canonical = |inner| {
            let (header, blocks) = (self.loops.header(inner), self.loops.blocks(inner));
            let is_expected = |pred: Block| {
                pred.as_u32() + 1 == header.as_u32() && func.succs(pred).len() == 1 || Some(&pred) == blocks.last()
            };
            func.preds(header).len() == 2 && func.preds(header).iter().all(|edge| is_expected(edge.block))
        };
        let ends_once = func.blocks().rev().skip(1).all(|block| !func.succs(block).is_empty());
        let branches_plainly = |block| {
            func.succs(block).is_empty()
                || matches!(
                    func.opcode(func[block].insts[func.terminators_start(block)]),
                    Opcode::JUMP | Opcode::BRANCH
                )
        };
        if self.loops.is_reducible()
            && func.blocks().all(branches_plainly)
            && self.loops.nested_order().is_sorted()
            && self.loops.all().all(is_canonical)
            && ends_once
        {
            return Ok(());
        }
        Err(Error::invalid(func.origin(func.terminator(Block::ENTRY)), "the control flow has not been put in shape"))
    }

    /// The closest dominator of `block` that is in the same loop. A header has none.
    fn dominator_in_loop(&self, block: Block) -> Option<Block> {
        let mut dominator = self.dominators.parent(block).filter(|_| self.loops.headed_by(block).is_none())?;
        while let Some(inner) = self.loops.of(dominator).filter(|&inner| Some(inner) != self.loops.of(block)) {
            dominator = self.dominators.parent(self.loops.header(inner))?;
        }
        Some(dominator)
    }

    /// The earlier block whose lanes are exactly those of `block`.
    pub fn restores(&self, block: Block) -> Option<Block> {
        self.restores[block]
    }

    /// Whether a later block may need the mask of `block` to get its lanes back.
    pub fn is_restored(&self, block: Block) -> bool {
        self.is_restored[block]
    }

    /// The blocks of the loop that `header` heads, its latch last.
    pub fn loop_at(&self, header: Block) -> Option<&[Block]> {
        self.loops.headed_by(header).map(|inner| self.loops.blocks(inner))
    }
}
