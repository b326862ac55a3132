//! Dominators and loops that several passes share.

use lanec_ir::{
    Block, Function, Graph,
    analysis::{Dominators, Loop, Loops},
};

/// The dominators and loops of a function's linear graph, worked out again only when that has changed.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// The dominator tree.
    pub dominators: Dominators,
    /// The natural loops.
    pub loops: Loops,
    /// The graph that they describe: the successors of each block, and after them the entry.
    shape: Vec<Block>,
}

impl Flow {
    /// Makes it describe `func`.
    pub fn update(&mut self, func: &Function) {
        let shape =
            || func.blocks().flat_map(|block| func.succs(block).iter().map(|edge| edge.block).chain([Block::ENTRY]));
        if !shape().eq(self.shape.iter().copied()) {
            self.shape.clear();
            self.shape.extend(shape());
            self.dominators.compute(func, Graph::Linear);
            self.loops.compute(func, Graph::Linear, &self.dominators);
        }
    }

    /// Whether any edge goes backwards.
    pub fn has_cycles(func: &Function) -> bool {
        func.blocks().any(|block| func.succs(block).iter().any(|edge| edge.block <= block))
    }

    /// As [`update`](Self::update), after giving each loop a preheader. It says whether there is any loop.
    pub fn prepare_loops(&mut self, func: &mut Function) -> bool {
        if !Self::has_cycles(func) {
            return false;
        }
        self.update(func);
        let block_count = func.block_count();
        for header in self.loops.all().map(|inner| self.loops.header(inner)) {
            // Blocks that are new here lie on the way into some other header.
            let entries = func.preds(header).iter().map(|edge| edge.block).filter(|&pred| pred < header);
            if !entries.clone().enumerate().all(|(index, pred)| index == 0 && func.succs(pred).len() == 1) {
                func.funnel_edges(&entries.collect::<Vec<_>>(), header);
            }
        }
        if func.block_count() > block_count {
            func.sort_blocks();
            self.update(func);
        }
        !self.loops.is_empty()
    }

    /// The one block from which `inner` is entered, if it leads nowhere else.
    pub fn preheader(&self, func: &Function, inner: Loop) -> Option<Block> {
        self.only_pred(func, inner, false).filter(|&pred| func.succs(pred).len() == 1)
    }

    /// The one block that goes back to the header of `inner`.
    pub fn latch(&self, func: &Function, inner: Loop) -> Option<Block> {
        self.only_pred(func, inner, true)
    }

    fn only_pred(&self, func: &Function, inner: Loop, is_inside: bool) -> Option<Block> {
        let preds = func.preds(self.loops.header(inner)).iter().map(|edge| edge.block);
        let mut chosen = preds.filter(|&pred| self.loops.contains(inner, pred) == is_inside);
        chosen.next().filter(|_| chosen.next().is_none())
    }

    /// Whether `block`, which is in `inner`, has a successor that is not.
    pub fn exits(&self, func: &Function, inner: Loop, block: Block) -> bool {
        func.succs(block).iter().any(|edge| !self.loops.contains(inner, edge.block))
    }
}
