//! Removing branches: round empty blocks, over short ones, and to short exits.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use lanec_arm_isa::{Condition, Op, Traits};
use lanec_ir::{Block, Effects, Function, Inst, Operand, Result, Stage, Table};
use lanec_opt::Layout;
use smallvec::SmallVec;

use super::{copy_instructions, falls_through, is_short_exit};
use crate::machine::{ASSEMBLY, CONSTANT, CORE_BANK, FLAGS, NZCV, immediate, op_of, opcode, unit, when};
use crate::subtarget::{Goal, Subtarget};

/// The longest chain of empty blocks that is followed.
const LONGEST_CHAIN: usize = 8;
/// The most instructions of a last block that is merged with its like.
const LONGEST_ENDING: usize = 6;

/// Sends branches past empty blocks, merges equal endings, drops compares that the flags hold already, and makes short
/// arms conditional.
#[derive(Debug, Default)]
pub struct TidyBranches {
    destinations: Table<Block, Block>,
    /// The short blocks that have no successor, by a hash of their instructions.
    endings: HashTable<Block>,
    hasher: DefaultHashBuilder,
}

/// The end of a block that goes one of two ways.
#[derive(Clone, Copy)]
struct Fork {
    condition: Condition,
    taken: Block,
    otherwise: Block,
}

fn fork(func: &Function, block: Block) -> Option<Fork> {
    let &[.., branch, jump] = &func[block].insts[..] else { return None };
    let [condition, taken] = (func.opcode(branch) == opcode(Op::B_COND)).then(|| func.args(branch))?;
    Some(Fork {
        condition: Condition::from_operand(immediate(condition))?,
        taken: taken.as_block()?,
        otherwise: func.jump_target(jump)?,
    })
}

/// Deletes the blocks that nothing leads to any more, and keeps the order of the rest.
fn drop_orphans(func: &mut Function) {
    let is_entered = |&block: &Block| block == Block::ENTRY || !func.preds(block).is_empty();
    if !func.blocks().all(|block| is_entered(&block)) {
        let mut order = func.reverse_postorder();
        order.sort_unstable();
        func.reorder_blocks(&order);
    }
}

impl TidyBranches {
    /// Runs the pass on `func`, whose frame has been laid out.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Lowered, "tidy-branches")?;
        if func.block_count() == 1 {
            return Ok(());
        }
        self.skip_empty_blocks(func);
        for block in func.blocks() {
            if fork(func, block).is_some_and(|fork| fork.taken == fork.otherwise) {
                let insts = &mut func[block].insts;
                insts.remove(insts.len() - 2);
            }
            drop_repeated_compare(func, block);
        }
        for block in func.blocks().rev() {
            predicate_arms(func, block, subtarget);
        }
        drop_orphans(func);
        Ok(())
    }

    /// The first short block that does the same as `block` and goes to the same place, or else `block`.
    fn first_like(&mut self, func: &Function, block: Block) -> Block {
        let longest = match *func.succs(block) {
            [] => LONGEST_ENDING,
            // The copies for a phi, on an edge that is a taken branch in any case.
            [next]
                if func.preds(next.block).len() > 2
                    && func.preds(block).iter().all(|from| func.succs(from.block).len() > 1) =>
            {
                LONGEST_ENDING / 2
            }
            _ => 0,
        };
        if func[block].insts.len() > longest || block == Block::ENTRY {
            return block;
        }
        let contents = |block: Block| func[block].insts.iter().map(|&inst| (func.opcode(inst), func.operands(inst)));
        let hash = |&block: &Block| contents(block).fold(0, |hash: u64, inst| self.hasher.hash_one((hash, inst)));
        let is_same =
            |&other: &Block| contents(block).eq(contents(other)) && contents(block).all(|inst| inst.0 != ASSEMBLY);
        *self.endings.entry(hash(&block), is_same, hash).or_insert(block).get()
    }

    fn skip_empty_blocks(&mut self, func: &mut Function) {
        let onward = |block: Block| if let [only] = func[block].insts[..] { func.jump_target(only) } else { None };
        self.destinations.reset(func.block_count(), Block::ENTRY);
        self.endings.clear();
        for block in func.blocks() {
            let end = (0..LONGEST_CHAIN).fold(block, |block, _| onward(block).unwrap_or(block));
            self.destinations[block] = self.first_like(func, end);
        }
        for block in func.blocks().filter(|&block| self.destinations[block] != block) {
            if func.succs(block).is_empty() || func[block].insts.len() > 1 {
                func[self.destinations[block]].frequency += func[block].frequency;
            }
        }
        for block in func.blocks() {
            if func.succs(block).iter().all(|edge| self.destinations[edge.block] == edge.block) {
                continue;
            }
            // A low-overhead loop's branches have a short reach, in one direction.
            if func[block].insts[func.terminators_start(block)..]
                .iter()
                .any(|&inst| matches!(op_of(func.opcode(inst)), Some(Op::WLS | Op::WLSTP)))
            {
                continue;
            }
            func.map_targets(block, |target| self.destinations[target]);
            func.update_edges(block);
        }
        drop_orphans(func);
    }
}

/// Drops the compare that opens `block` if its only predecessor ends in the same one.
fn drop_repeated_compare(func: &mut Function, block: Block) -> Option<()> {
    let (&[from], &first) = (func.preds(block), func[block].insts.first()?) else { return None };
    let &[.., compare, _, _] = &func[from.block].insts[..] else { return None };
    let is_compare = matches!(op_of(func.opcode(first)), Some(Op::CMP | Op::CMP_IMM | Op::CMN_IMM))
        && func.sources(first).last()?.ty() != FLAGS;
    let is_repeat = is_compare
        && from.block != block
        && func.opcode(compare) == func.opcode(first)
        && func.sources(compare) == func.sources(first);
    (is_repeat && fork(func, from.block).is_some()).then(|| _ = func[block].insts.remove(0))
}

/// Whether `inst` can run under a condition, as one instruction that leaves the flags alone.
fn is_predicable(func: &Function, inst: Inst) -> bool {
    let is_plain = match op_of(func.opcode(inst)) {
        Some(op) => !op
            .traits()
            .intersects(Traits::NO_IT | Traits::EFFECT | Traits::BRANCH | Traits::MVE | Traits::MVE_FP | Traits::FP),
        None => func.opcode(inst) == CONSTANT && func.results(inst)[0].reg().is_some_and(|reg| reg.bank() == CORE_BANK),
    };
    is_plain
        && !func.effects(inst).contains(Effects::TERMINATOR)
        && func.operands(inst).iter().all(|operand| operand.ty() != FLAGS)
}

/// The work of `arm` and the block after it, if it can be made conditional and only one block leads to it.
fn short_arm(func: &Function, arm: Block, longest: usize) -> Option<(SmallVec<[Inst; 4]>, Block)> {
    let (&jump, body) = func[arm].insts.split_last()?;
    let is_short =
        func.preds(arm).len() == 1 && body.len() <= longest && body.iter().all(|&inst| is_predicable(func, inst));
    Some((is_short.then(|| body.into())?, func.jump_target(jump)?))
}

/// Replaces the fork that ends `block` by an IT block, if its arms are short and meet again.
fn predicate_arms(func: &mut Function, block: Block, subtarget: &Subtarget) -> Option<()> {
    let Fork { condition, taken, otherwise } = fork(func, block)?;
    let longest = if subtarget.goal == Goal::Speed { 1 } else { 2 };
    let arms = [taken, otherwise].map(|arm| short_arm(func, arm, longest));
    let (then, other, join) = match arms {
        [Some((then, join)), Some((other, same))] if join == same => (then, other, join),
        _ if branches_on_zero(func, block, condition) => return None,
        [Some((then, join)), _] if join == otherwise => (then, SmallVec::new(), join),
        [_, Some((other, join))] if join == taken => (SmallVec::new(), other, join),
        _ => return None,
    };
    let jump = func[block].insts.pop()?;
    func[block].insts.pop();
    for (inst, condition) in
        then.into_iter().map(|inst| (inst, condition)).chain(other.into_iter().map(|inst| (inst, condition.inverse())))
    {
        // Where the condition fails, the results keep what they held.
        let sources: SmallVec<[Operand; 8]> =
            func.sources(inst).iter().chain(func.results(inst)).copied().chain([when(condition, NZCV)]).collect();
        func.set_sources(inst, &sources);
        func[block].insts.push(inst);
    }
    func.set_sources(jump, &[Operand::block(join)]);
    func[block].insts.push(jump);
    func.update_edges(block);
    for arm in [taken, otherwise].into_iter().filter(|&arm| arm != join) {
        func[arm].insts.clear();
        func.update_edges(arm);
    }
    Some(())
}

/// Whether the fork that ends `block` can be a `cbz` or `cbnz`, which needs no compare.
fn branches_on_zero(func: &Function, block: Block, condition: Condition) -> bool {
    let &[.., compare, _, _] = &func[block].insts[..] else { return false };
    matches!(condition, Condition::Eq | Condition::Ne)
        && func.opcode(compare) == opcode(Op::CMP_IMM)
        && matches!(*func.sources(compare), [tested, amount] if immediate(amount) == 0 && unit(tested) < 8)
}

/// Puts the blocks in their final order, and replaces each jump to a short exit that is left by a copy of that exit.
#[derive(Debug, Default)]
pub struct PlaceBlocks {
    layout: Layout,
}

impl PlaceBlocks {
    /// Runs the pass on `func`, whose frame has been laid out.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Lowered, "place-blocks")?;
        if func.block_count() == 1 {
            return Ok(());
        }
        func.reorder_blocks(self.layout.order(func));
        for block in func.blocks() {
            let &[edge] = func.succs(block) else { continue };
            let is_small = func[edge.block].insts.len() == 1
                || subtarget.goal == Goal::Speed && func[block].frequency >= LIKELY_EXIT;
            let jumps = func.terminators_start(block) + 1 == func[block].insts.len()
                && func.jump_target(func.terminator(block)).is_some();
            if jumps && is_small && is_short_exit(func, edge.block) && !falls_through(func, block) {
                func[block].insts.pop();
                copy_instructions(func, edge.block, block);
                func.update_edges(block);
            }
        }
        drop_orphans(func);
        Ok(())
    }
}

/// An exit of several instructions is copied only into blocks that take at least this share of the calls.
const LIKELY_EXIT: f32 = 0.1;
