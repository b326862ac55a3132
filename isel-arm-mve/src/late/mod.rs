//! Passes on code that has its registers and its frame, and what they share.

mod branches;
mod pairs;
mod registers;

use cranelift_entity::EntityRef;
use lanec_ir::{Block, Function, Operand};
use smallvec::SmallVec;

use crate::machine::{ASSEMBLY, CALL, TABLE_BRANCH};
pub use branches::{PlaceBlocks, TidyBranches};
pub use pairs::PairAccesses;
pub(crate) use registers::{FlagLiveness, RegisterSet};

/// The most instructions of a block that is copied to save a jump to it.
const SHORT_EXIT: usize = 3;

/// Whether control can pass from `block` to the next without a branch.
pub(crate) fn falls_through(func: &Function, block: Block) -> bool {
    func[block].insts.last().is_none_or(|&last| func.opcode(last) != TABLE_BRANCH)
        && func.succs(block).iter().any(|edge| edge.block.index() == block.index() + 1)
}

/// Whether `block` leaves the function, and is cheap to copy.
pub(crate) fn is_short_exit(func: &Function, block: Block) -> bool {
    let insts = &func[block].insts;
    func.succs(block).is_empty()
        && insts.len() <= SHORT_EXIT
        && insts.iter().all(|&inst| !matches!(func.opcode(inst), ASSEMBLY | CALL))
}

/// Appends copies of the instructions of `from` to `to`.
pub(crate) fn copy_instructions(func: &mut Function, from: Block, to: Block) {
    for index in 0..func[from].insts.len() {
        let inst = func[from].insts[index];
        let operands: SmallVec<[Operand; 8]> = func.operands(inst).into();
        let (results, sources) = operands.split_at(func.results(inst).len());
        let copy = func.new_inst(func[inst].head(), results, sources, func.origin(inst));
        func[to].insts.push(copy);
    }
}
