//! Turning the branches of lanes into the masks and branches of a wave (H21, H22).
//!
//! The wave runs the blocks in their order. When lanes part, those for the later block *wait* there while the
//! others go on, and the wave always continues with the earliest block at which any lane may be waiting. So any
//! reducible control flow runs as it is, with no flags and no copied blocks. The edges that were there stay as
//! the logical graph, and those that the wave takes become the linear one.
//!
//! One sweep carries a [`Wave`] along each linear edge: who is waiting where, and what the scalar phis there
//! will be. Where edges meet, what differs between them gets a phi, so the result is SSA at once.

mod branch;
mod plan;
mod wave;

use crate::{code::Code, emit::Abi};
use lanec_amdgpu_isa::{Op, machine::class};
use lanec_ir::{Block, Builder, Function, Graph, Inst, Opcode, Operand, Result, Stage, Table, UseCounts};
use plan::Plan;
use smallvec::SmallVec;
use wave::{Arrival, OpenLoop, Wave};

/// Replaces each `branch` of selected code that is [in shape](crate::Shape) with machine instructions.
#[derive(Debug, Default)]
pub struct LowerMasks {
    plan: Plan,
    uses: UseCounts,
}

impl LowerMasks {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "lower-masks")?;
        let target = Abi::of(func)?.target;
        let branches =
            || func.blocks().map(|block| func.terminator(block)).filter(|&end| func.opcode(end) == Opcode::BRANCH);
        if branches().all(|branch| func.sources(branch)[0].ty() == class::SCC) {
            for block in func.blocks() {
                lower_uniform_branch(&mut Builder::new(func, block));
            }
            return Ok(());
        }
        self.plan.compute(func)?;
        self.uses.compute(func);
        let count = func.block_count();
        let scalar_phis = take_scalar_phis(func);
        func.start_linear_graph();
        let mut sweep = Sweep {
            code: Code::new(Builder::new(func, Block::ENTRY), target),
            plan: &self.plan,
            uses: &self.uses,
            scalar_phis,
            arrivals: Table::filled(count, Vec::new()),
            saved: Table::filled(count, None),
            loops: Vec::new(),
            order: Vec::with_capacity(count * 2),
        };
        for block in sweep.code.func.blocks() {
            let wave = sweep.enter(block);
            sweep.leave(block, wave);
        }
        let order = sweep.order;
        func.reorder_blocks(&order);
        Ok(())
    }
}

/// If the builder's block ends in a `branch` on `scc`, makes that a conditional branch and a jump.
fn lower_uniform_branch(builder: &mut Builder<'_>) {
    let end = builder.func.terminator(builder.block);
    if builder.func.opcode(end) == Opcode::BRANCH {
        let [scc, then, otherwise] = builder.func.args(end);
        builder.func.rewrite(end, Op::SCbranchScc1, &[then, scc]);
        builder.origin = builder.func.origin(end);
        builder.emit(Opcode::JUMP, &[], &[otherwise]);
    }
}

/// Takes out the phis whose values live on the linear graph. Their sources still follow the logical edges.
fn take_scalar_phis(func: &mut Function) -> Table<Block, SmallVec<[Inst; 2]>> {
    let mut taken = Table::filled(func.block_count(), SmallVec::new());
    for block in func.blocks() {
        let mut phis = std::mem::take(&mut func[block].phis);
        taken[block] = phis.extract_if(.., |phi| func.isa.graph(func.result(*phi).ty()) == Graph::Linear).collect();
        func[block].phis = phis;
    }
    taken
}

/// The state of the sweep. Blocks keep their numbers until it ends, so those give their order.
struct Sweep<'a> {
    code: Code<'a>,
    plan: &'a Plan,
    uses: &'a UseCounts,
    scalar_phis: Table<Block, SmallVec<[Inst; 2]>>,
    /// The linear edges so far that lead to each block.
    arrivals: Table<Block, Vec<Arrival>>,
    /// For a block whose lanes a later one gets back: their mask, and the block that they are named after.
    saved: Table<Block, Option<(Operand, Block)>>,
    /// The loops around the current block, the outermost first.
    loops: Vec<OpenLoop>,
    /// The old and the new blocks, in their final order.
    order: Vec<Block>,
}

impl Sweep<'_> {
    /// Makes `block` the one that code goes to, and the next in the order.
    fn continue_in(&mut self, block: Block) {
        self.code.block = block;
        self.order.push(block);
    }

    /// Ends the current block with a jump to `next`, and continues there.
    fn fall_into(&mut self, next: Block) {
        self.code.jump(next);
        self.continue_in(next);
    }

    /// Puts an empty block into the logical edge from `from` to `to`, where the allocator can place copies.
    fn edge_block(&mut self, from: Block, to: Block) -> Block {
        let middle = self.code.func.split_edge(from, to);
        self.code.func[middle].insts.clear();
        middle
    }

    /// The mask of the lanes that are running.
    fn save_lanes(&mut self, wave: &mut Wave) -> Operand {
        let (class, exec) = (self.code.mask_class(), self.code.exec());
        *wave.saved.get_or_insert_with(|| self.code.copy(class, exec))
    }
}
