//! What a function writes, in program order.

use super::{Location, is_plain_access, writes_memory};
use lanec_ir::{
    Block, Function, Inst, Table,
    analysis::{Loop, Loops},
};
use std::ops::Range;

/// The most writes that one question looks at. Past that, the answer is that memory may have changed.
const MAX_SCAN: usize = 48;

#[derive(Debug, Default)]
pub(crate) struct Writes {
    locations: Vec<Option<Location>>,
    /// The range of each block in `locations`.
    blocks: Table<Block, Range<usize>>,
}

impl Writes {
    pub fn collect(&mut self, func: &Function) {
        self.locations.clear();
        self.blocks.reset(func.block_count(), 0..0);
        for block in func.blocks() {
            let start = self.locations.len();
            for &inst in func[block].insts.iter().filter(|&&inst| writes_memory(func, inst)) {
                self.locations.push(Location::of(func, inst));
            }
            self.blocks[block] = start..self.locations.len();
        }
    }

    pub(super) fn of_block(&self, block: Block) -> Range<usize> {
        self.blocks[block].clone()
    }

    /// Whether none of the writes in `range` touches `location`.
    pub(super) fn spare(&self, range: Range<usize>, location: &Location) -> bool {
        location.access.is_invariant()
            || (range.len() <= MAX_SCAN && !self.locations[range].iter().any(|write| location.conflicts_with(write)))
    }

    /// Whether nothing in `inner` writes what the plain `load` reads from an invariant address.
    pub fn spare_in_loop(&self, func: &Function, loops: &Loops, inner: Loop, load: Inst) -> bool {
        let Some(location) = Location::of(func, load).filter(|_| is_plain_access(func, load)) else { return false };
        let blocks = loops.blocks(inner);
        location.access.is_invariant()
            || location.access.is_unclobbered()
            || (blocks.len() <= MAX_SCAN && blocks.iter().all(|&block| self.spare(self.of_block(block), &location)))
    }
}
