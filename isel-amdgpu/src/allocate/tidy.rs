//! Removing the blocks and mask changes that the allocator turned out not to need.

use crate::code::dwords;
use lanec_amdgpu_isa::{
    Flags, Op,
    machine::{EXEC, SGPR},
};
use lanec_ir::{Block, Function, Inst, Opcode, Operand, Result, Stage, Table};

/// The scalar registers up to `exec`, a bit for each.
type Scalars = u128;

/// Threads jumps through empty blocks, lets branches fall through, and drops changes of `exec` that nothing sees.
#[derive(Debug, Default)]
pub struct TidyBranches {
    /// Where a branch to each block can go instead.
    destinations: Table<Block, Block>,
    live_in: Table<Block, Scalars>,
    order: Vec<Block>,
}

impl TidyBranches {
    /// Runs the pass on lowered code in which every block ends in a terminator.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "tidy")?;
        if func.block_count() == 1
            || func.blocks().any(|block| func.terminators_start(block) == func[block].insts.len())
        {
            return Ok(());
        }
        if func.has_logical_graph {
            func.drop_logical_graph();
            func.blocks().for_each(|block| remove_idle_flip(func, block));
            self.remove_dead_masks(func);
            func.blocks().for_each(|block| self.hoist_copies(func, block));
        }
        self.thread(func);
        self.join(func);
        func.blocks().for_each(|block| prefer_fall_through(func, block));
        Ok(())
    }

    fn thread(&mut self, func: &mut Function) {
        self.destinations.reset(func.block_count(), Block::ENTRY);
        func.blocks().for_each(|block| self.destinations[block] = block);
        for block in func.blocks().skip(1).rev() {
            if let [only] = func[block].insts[..]
                && let Some(target) = func.jump_target(only)
            {
                self.destinations[block] = self.destinations[target];
            }
        }
        for block in func.blocks() {
            func.map_targets(block, |target| self.destinations[target]);
            if let [.., branch, jump] = func[block].insts[..]
                && func
                    .jump_target(jump)
                    .is_some_and(|target| func.sources(branch).first() == Some(&Operand::block(target)))
            {
                func[block].insts.retain(|&inst| inst != branch);
            }
            func.update_edges(block);
        }
    }

    /// Deletes the blocks that nothing leads to, and appends a block to the one that alone jumps to it.
    fn join(&mut self, func: &mut Function) {
        self.order.clear();
        for block in func.blocks() {
            let Some(&last) = self.order.last() else {
                self.order.push(block);
                continue;
            };
            match func.preds(block) {
                [] => {
                    func[block].insts.clear();
                    func.update_edges(block);
                }
                [only] if only.block == last && func.succs(last).len() == 1 => {
                    func[last].insts.pop();
                    func.update_edges(last);
                    let insts = std::mem::take(&mut func[block].insts);
                    func[last].insts.extend(insts);
                    func.move_successors(block, last);
                }
                _ => self.order.push(block),
            }
        }
        func.reorder_blocks(&self.order);
    }

    /// Drops the saves and restores of `exec` that nothing reads.
    fn remove_dead_masks(&mut self, func: &mut Function) {
        self.live_in.reset(func.block_count(), 0);
        let mut summaries = Table::<Block, (Scalars, Scalars)>::filled(func.block_count(), (0, 0));
        for block in func.blocks() {
            summaries[block] = func[block].insts.iter().rev().fold((0, 0), |(read, written), &inst| {
                let (reads, writes) = scalars_of(func, inst);
                (read & !writes | reads, written | writes)
            });
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for block in func.blocks().rev() {
                let (read, written) = summaries[block];
                let live = self.live_out(func, block) & !written | read;
                has_changed |= std::mem::replace(&mut self.live_in[block], live) != live;
            }
        }
        let is_move = |func: &Function, inst| matches!(Op::of(func.opcode(inst)), Some(Op::SMovB32 | Op::SMovB64));
        for block in func.blocks().rev() {
            if !func[block].insts.iter().any(|&inst| is_move(func, inst)) {
                let (read, written) = summaries[block];
                self.live_in[block] = self.live_out(func, block) & !written | read;
                continue;
            }
            let (mut live, mut insts) = (self.live_out(func, block), std::mem::take(&mut func[block].insts));
            insts.reverse();
            insts.retain(|&inst| {
                let (reads, writes) = scalars_of(func, inst);
                let stays = writes & live != 0 || !is_move(func, inst);
                live = if stays { live & !writes | reads } else { live };
                stays
            });
            insts.reverse();
            (func[block].insts, self.live_in[block]) = (insts, live);
        }
    }

    /// Moves the scalar copies of a back edge before the branch that takes it, if the way out does not mind.
    fn hoist_copies(&mut self, func: &mut Function, block: Block) {
        const MOST_COPIES: usize = 2;
        let (&[edge], Some((&jump, copies))) = (func.preds(block), func[block].insts.split_last()) else { return };
        let is_copy = |&inst: &Inst| matches!(Op::of(func.opcode(inst)), Some(Op::SMovB32 | Op::SMovB64));
        let goes_back = func.jump_target(jump).is_some_and(|header| header <= edge.block && edge.block < block);
        if !goes_back || !(1..=MOST_COPIES).contains(&copies.len()) || !copies.iter().all(is_copy) {
            return;
        }
        let (latch, end) = (edge.block, func.terminators_start(edge.block));
        let others =
            func.succs(latch).iter().filter(|other| other.block != block).map(|other| self.live_in[other.block]);
        let branches = func[latch].insts[end..].iter().map(|&inst| match scalars_of(func, inst) {
            (reads, 0) => reads,
            _ => Scalars::MAX,
        });
        let needed = others.chain(branches).fold(0b11 << EXEC.unit(), |all, some| all | some);
        if copies.iter().all(|&copy| scalars_of(func, copy).1 & needed == 0) {
            let mut copies = std::mem::replace(&mut func[block].insts, vec![jump]);
            copies.pop();
            func[latch].insts.splice(end..end, copies);
            self.live_in[block] = self.live_out(func, block);
        }
    }

    fn live_out(&self, func: &Function, block: Block) -> Scalars {
        func.succs(block).iter().fold(0, |live, edge| live | self.live_in[edge.block])
    }
}

/// The scalar registers that `inst` reads, and those that it is sure to write.
#[inline(always)]
fn scalars_of(func: &Function, inst: Inst) -> (Scalars, Scalars) {
    let set = |operands: &[Operand]| -> Scalars {
        let registers =
            operands.iter().filter_map(|&operand| Some((operand.reg().filter(|reg| reg.bank() == SGPR)?, operand)));
        registers.fold(0, |set, (reg, operand)| {
            set | ((1 << dwords(operand)) - 1 as Scalars).unbounded_shl(reg.unit().into())
        })
    };
    let unnamed = match Op::of(func.opcode(inst)) {
        Some(Op::SSwappcB64 | Op::SSetpcB64) => Scalars::MAX,
        Some(op) if !op.has(Flags::READS_EXEC) => 0,
        None if func.opcode(inst) == Opcode::JUMP => 0,
        // Spills, reloads and whole-wave operations are yet to become vector instructions.
        _ => 0b11 << EXEC.unit(),
    };
    (set(func.sources(inst)) | unnamed, set(func.results(inst)))
}

/// Drops the two instructions that turn on the lanes of an edge and turn them off again, if nothing is between.
fn remove_idle_flip(func: &mut Function, block: Block) {
    let is_exec_write = |&inst: &Inst, ops: [Op; 2]| {
        ops.map(Op::opcode).contains(&func.opcode(inst)) && func.results(inst)[0].reg() == Some(EXEC)
    };
    let insts = &func[block].insts;
    let Some(opens) = insts.iter().position(|inst| is_exec_write(inst, [Op::SXorB32, Op::SXorB64])) else { return };
    if let Some(&closes) = insts.get(opens + 1).filter(|inst| is_exec_write(inst, [Op::SAndNot1B32, Op::SAndNot1B64]))
        && func.sources(closes).iter().rev().eq(func.sources(insts[opens]))
    {
        func[block].insts.drain(opens..opens + 2);
    }
}

/// Makes the conditional branch of `block` the one that leads away, and ends the program in place of a jump to its end.
fn prefer_fall_through(func: &mut Function, block: Block) {
    let jump = func.terminator(block);
    let Some(mut far) = func.jump_target(jump) else { return };
    let next = Block::from_u32(block.as_u32() + 1);
    if let [.., branch, _] = func[block].insts[..]
        && let Some(opposite) = Op::of(func.opcode(branch)).and_then(opposite_branch)
        && let Some(near) =
            func.sources(branch)[0].as_block().filter(|&near| far != next && (near == next || far <= block))
    {
        func[branch].opcode = opposite.opcode();
        (func.sources_mut(branch)[0], func.sources_mut(jump)[0]) = (Operand::block(far), Operand::block(near));
        far = near;
    }
    if far != next && matches!(func[far].insts[..], [only] if func.opcode(only) == Op::SEndpgm.opcode()) {
        func.rewrite(jump, Op::SEndpgm, &[]);
        func.update_edges(block);
    }
}

/// The branch that is taken when `branch` is not.
pub(crate) fn opposite_branch(branch: Op) -> Option<Op> {
    const PAIRS: [[Op; 2]; 3] = [
        [Op::SCbranchScc0, Op::SCbranchScc1],
        [Op::SCbranchExecz, Op::SCbranchExecnz],
        [Op::SCbranchVccz, Op::SCbranchVccnz],
    ];
    PAIRS.into_iter().find(|pair| pair.contains(&branch)).map(|pair| pair[usize::from(pair[0] == branch)])
}
