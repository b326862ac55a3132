//! Ordering blocks so that the commonest edges fall through.

use cranelift_entity::packed_option::PackedOption;
use lanec_ir::{Block, Function, Table};

/// By how much an edge counts more when falling through saves a whole jump, and not just taking a branch.
const SAVES_A_JUMP: f32 = 1.25;
/// A chain goes to the end of the function if it runs less often than this for each call.
const COLD: f32 = 1.0 / 64.0;

#[derive(Clone, Copy, Debug)]
struct Link {
    next: PackedOption<Block>,
    is_first: bool,
    /// For a block at one end of its chain, the other end.
    other_end: Block,
}

/// Joins blocks into chains along their heaviest edges, as Pettis and Hansen do.
///
/// It reads only edges and frequencies, so it serves any stage. A loop that is tested at its top comes out with
/// the test at the bottom.
#[derive(Debug, Default)]
pub struct Layout {
    edges: Vec<(f32, Block, Block)>,
    links: Table<Block, Link>,
    /// Whether each chain is cold, its earliest block, and its first.
    chains: Vec<(bool, Block, Block)>,
    order: Vec<Block>,
}

impl Layout {
    /// All blocks, the entry first, for [`Function::reorder_blocks`]. Branches are the caller's to adjust.
    pub fn order(&mut self, func: &Function) -> &[Block] {
        self.weigh_edges(func);
        self.links.reset(func.block_count(), Link { next: None.into(), is_first: true, other_end: Block::ENTRY });
        func.blocks().for_each(|block| self.links[block].other_end = block);
        for &(_, from, to) in &self.edges {
            let (ours, theirs) = (self.links[from], self.links[to]);
            if ours.next.is_none() && theirs.is_first && ours.other_end != to {
                (self.links[from].next, self.links[to].is_first) = (to.into(), false);
                self.links[ours.other_end].other_end = theirs.other_end;
                self.links[theirs.other_end].other_end = ours.other_end;
            }
        }
        let chain = |first| std::iter::successors(Some(first), |&block| self.links[block].next.expand());
        self.chains.clear();
        self.chains.extend(func.blocks().filter(|&block| self.links[block].is_first).map(|first| {
            let is_cold = first != Block::ENTRY && chain(first).all(|block| func[block].frequency < COLD);
            (is_cold, chain(first).fold(first, Block::min), first)
        }));
        self.chains.sort_unstable();
        self.order.clear();
        self.order.extend(self.chains.iter().flat_map(|&(.., first)| chain(first)));
        &self.order
    }

    fn weigh_edges(&mut self, func: &Function) {
        self.edges.clear();
        for from in func.blocks() {
            let (frequency, succs) = (func[from].frequency, func.succs(from));
            let is_private = |to: Block| func.preds(to).len() == 1;
            // What does not go to a block with no other way in is shared among the rest.
            let private: f32 =
                succs.iter().filter(|edge| is_private(edge.block)).map(|edge| func[edge.block].frequency).sum();
            let shared: f32 =
                succs.iter().filter(|edge| !is_private(edge.block)).map(|edge| func[edge.block].frequency).sum();
            for to in succs.iter().map(|edge| edge.block).filter(|&to| to != from && to != Block::ENTRY) {
                let weight = match succs {
                    [_] => frequency * SAVES_A_JUMP,
                    // A loop that is tested at its bottom stays so.
                    _ if to < from => 0.0,
                    _ if is_private(to) => func[to].frequency,
                    _ => (frequency - private).max(0.0) * func[to].frequency / shared.max(f32::MIN_POSITIVE),
                };
                self.edges.push((weight, from, to));
            }
        }
        self.edges.sort_by(|ours, theirs| theirs.0.total_cmp(&ours.0));
    }
}
