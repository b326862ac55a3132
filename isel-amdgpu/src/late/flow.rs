//! What the passes that put instructions in have in common: following a state along all edges, and the insertion.

use std::ops::Range;

use lanec_amdgpu_isa::Op;
use lanec_amdgpu_isa::machine::{VCC, class, vgpr};
use lanec_ir::{Block, EntityRef, Function, Inst, Operand};

/// An instruction to put in before the one at `index` of a block.
#[derive(Clone, Copy, Debug)]
pub struct Insertion {
    pub index: usize,
    pub op: Op,
    /// Its immediate, or the VGPR that a `v_mov_b32` moves to itself. An `s_mov_b64` does so with `vcc`.
    pub operand: u16,
}

impl Insertion {
    fn create(self, func: &mut Function, before: Inst) -> Inst {
        let (origin, immediate) = (func.origin(before), Operand::i32(self.operand.into()));
        let mut rewrite = |register| func.new_inst(self.op, &[register], &[register], origin);
        match self.op {
            Op::VMovB32 => rewrite(Operand::register(class::V1, vgpr(self.operand as u8))),
            Op::SMovB64 => rewrite(Operand::register(class::S2, VCC)),
            op => func.new_inst(op, &[], &[Operand::ABSENT, immediate][2 - op.sources().len()..], origin),
        }
    }
}

/// Puts `insertions`, which are in order, into `block`. None goes after a branch, since some edges would miss it.
pub fn insert(func: &mut Function, block: Block, insertions: &[Insertion]) {
    if insertions.is_empty() {
        return;
    }
    let limit = func.terminators_start(block);
    let mut insts = std::mem::take(&mut func[block].insts);
    let Some(&last) = insts.last() else { return };
    let mut end = insts.len();
    insts.resize(end + insertions.len(), last);
    for (earlier, insertion) in insertions.iter().enumerate().rev() {
        let index = insertion.index.min(limit);
        insts.copy_within(index..end, index + earlier + 1);
        let before = insts.get(index + earlier + 1).copied().unwrap_or(last);
        insts[index + earlier] = insertion.create(func, before);
        end = index;
    }
    func[block].insts = insts;
}

/// What may be true at the start of a block.
pub trait State: Default {
    /// Makes it what holds when nothing has happened.
    fn clear(&mut self);

    /// Lets it cover `other` too, and says whether that changed it.
    fn merge(&mut self, other: &Self) -> bool;
}

/// Solves a forward problem whose walk over a block also decides what to put into it.
#[derive(Debug, Default)]
pub struct Flow<S> {
    blocks: Vec<Visit<S>>,
    exit: S,
    insertions: Vec<Insertion>,
}

#[derive(Debug, Default)]
struct Visit<S> {
    entry: S,
    is_due: bool,
    /// What the last walk of the block decided.
    insertions: Range<usize>,
}

impl<S: State> Flow<S> {
    /// Calls `walk` with each block, the state on entry, the state to set for its exit and a list to add to, until no
    /// entry changes. Then makes the insertions.
    ///
    /// Entry states only ever grow, so this ends even though an insertion may shrink an exit state.
    pub fn run(
        &mut self,
        func: &mut Function,
        mut walk: impl FnMut(&Function, Block, &S, &mut S, &mut Vec<Insertion>),
    ) {
        self.insertions.clear();
        self.blocks.resize_with(self.blocks.len().max(func.block_count()), Visit::default);
        for visit in &mut self.blocks[..func.block_count()] {
            visit.entry.clear();
            visit.is_due = true;
        }
        let mut restart = Some(0);
        while let Some(first) = restart.take() {
            for block in (first..func.block_count()).map(Block::new) {
                let visit = &mut self.blocks[block.index()];
                if !std::mem::take(&mut visit.is_due) {
                    continue;
                }
                let start = self.insertions.len();
                walk(func, block, &visit.entry, &mut self.exit, &mut self.insertions);
                visit.insertions = start..self.insertions.len();
                for next in func.succs(block).iter().map(|edge| edge.block.index()) {
                    if self.blocks[next].entry.merge(&self.exit) {
                        self.blocks[next].is_due = true;
                        if next <= block.index() {
                            restart = Some(restart.map_or(next, |other: usize| other.min(next)));
                        }
                    }
                }
            }
        }
        for (block, visit) in func.blocks().zip(&self.blocks) {
            insert(func, block, &self.insertions[visit.insertions.clone()]);
        }
    }
}
