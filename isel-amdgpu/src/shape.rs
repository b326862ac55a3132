//! Giving generic control flow the shape that selection and the lowering of lane masks rely on.

use lanec_ir::{
    Block, Builder, Declaration, Function, Graph, Opcode, Operand, Result, Stage,
    analysis::{Dominators, Loop, Loops},
};
use lanec_opt::gpu::{CloseLoops, MakeReducible};

/// Brings a function's control flow into this shape:
///
/// - it is reducible, and every block leads to the one that returns, which is the last;
/// - a loop has one preheader, which only jumps to it, and one latch; its values leave it through phis;
/// - the blocks of a loop come together, and so do the others that a block dominates.
///
/// A wave that runs the blocks in this order meets its lanes again as early as it can.
#[derive(Debug, Default)]
pub struct Shape {
    reducible: MakeReducible,
    close_loops: CloseLoops,
    dominators: Dominators,
    loops: Loops,
}

impl Shape {
    /// Runs the pass on `func`, which `declaration` declares.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration) -> Result<()> {
        func.expect_stage(Stage::Generic, "shape")?;
        if func.block_count() == 1 {
            return Ok(());
        }
        self.reducible.run(func, &mut self.dominators, &mut self.loops)?;
        let count = func.block_count();
        let mut endless = Vec::new();
        for inner in self.loops.all() {
            let is_endless = self.is_endless(func, inner);
            let latch = self.funnel(func, inner);
            endless.extend(is_endless.then_some((latch, self.loops.header(inner))));
        }
        if unify_exits(func, declaration, &endless) || func.block_count() > count {
            func.sort_blocks();
            self.analyse(func);
        }
        if !self.dominators.preorder().is_sorted() {
            func.reorder_blocks(self.dominators.preorder());
            self.analyse(func);
        }
        if !self.loops.nested_order().is_sorted() {
            func.reorder_blocks(self.loops.nested_order());
            self.analyse(func);
        }
        self.close_loops.run(func, &self.dominators, &self.loops)
    }

    fn analyse(&mut self, func: &Function) {
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
    }

    /// Whether `block` is in `inner`. A block that is newer than the analysis goes by its successor.
    fn contains(&self, func: &Function, inner: Loop, mut block: Block) -> bool {
        while block.as_u32() as usize >= self.loops.nested_order().len() {
            block = func.succs(block)[0].block;
        }
        self.loops.contains(inner, block)
    }

    fn is_endless(&self, func: &Function, inner: Loop) -> bool {
        let mut edges = self.loops.blocks(inner).iter().flat_map(|&block| func.succs(block));
        edges.all(|edge| self.contains(func, inner, edge.block))
    }

    /// Gives `inner` its preheader and its one latch, and gives the latch.
    fn funnel(&self, func: &mut Function, inner: Loop) -> Block {
        let header = self.loops.header(inner);
        let preds = func.preds(header).iter().map(|edge| edge.block);
        let (latches, entries): (Vec<Block>, Vec<Block>) = preds.partition(|&pred| self.loops.contains(inner, pred));
        if entries.len() > 1 || func.succs(entries[0]).len() > 1 {
            func.funnel_edges(&entries, header);
        }
        match latches[..] {
            [latch] if self.loops.of(latch) == Some(inner) => latch,
            _ => func.funnel_edges(&latches, header),
        }
    }
}

/// Leads all returns, all `unreachable` blocks and, by an edge that is never taken, each of the `endless` loops
/// to one block that returns. A loop is given as its latch and its header. Says whether anything changed.
fn unify_exits(func: &mut Function, declaration: &Declaration, endless: &[(Block, Block)]) -> bool {
    let ends: Vec<Block> = func.blocks().filter(|&block| func.succs(block).is_empty()).collect();
    if endless.is_empty() && matches!(ends[..], [only] if func.opcode(func.terminator(only)) == Opcode::RETURN) {
        return false;
    }
    let exit = func.new_block();
    let mut builder = Builder::new(func, exit);
    let phis: Vec<_> = declaration.signature.results.iter().map(|result| builder.phi(exit, result.ty)).collect();
    for block in ends {
        let end = builder.func[block].insts.pop().expect("a block ends in a terminator");
        (builder.block, builder.origin) = (block, builder.func.origin(end));
        builder.jump(exit);
        for (&phi, result) in phis.iter().zip(builder.func.sources(end).to_vec()) {
            builder.set_phi_source(exit, phi, block, result);
        }
    }
    for &(latch, header) in endless {
        builder.block = builder.func.split_edge(latch, header);
        builder.func[builder.block].insts.clear();
        builder.branch(Operand::TRUE, header, exit);
    }
    builder.block = exit;
    builder.ret(&phis.iter().map(|&phi| builder.func.result(phi)).collect::<Vec<_>>());
    true
}
