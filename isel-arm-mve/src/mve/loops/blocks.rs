//! Questions about the blocks around a loop, which both kinds of folding ask.

use lanec_ir::{Block, Function, Graph, Inst, Operand};

/// The most instructions of a body or a remainder.
pub(super) const LONGEST: usize = 128;

/// The instructions of `block` but its terminators.
pub(super) fn work(func: &Function, block: Block) -> &[Inst] {
    &func[block].insts[..func.terminators_start(block)]
}

/// Whether `block` may run when it was not meant to.
pub(super) fn is_harmless(func: &Function, block: Block) -> bool {
    work(func, block).iter().all(|&inst| func.effects(inst).is_speculatable())
}

pub(super) fn other_successor(func: &Function, block: Block, known: Block) -> Option<Block> {
    let &[first, second] = func.succs(block) else { return None };
    (first.block == known).then_some(second.block).or((second.block == known).then_some(first.block))
}

/// What `phi`, which is in `block`, takes from `from`.
pub(super) fn along(func: &Function, phi: Inst, from: Block, block: Block) -> Option<Operand> {
    Some(func.sources(phi)[func.pred_index(Graph::Linear, from, block)?])
}
