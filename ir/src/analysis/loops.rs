//! The forest of natural loops.

use super::Dominators;
use crate::{Block, Function, Graph, Table};
use cranelift_entity::{EntityRef, Keys, entity_impl, packed_option::PackedOption};

/// A natural loop. Loops are numbered in preorder: each is followed at once by those inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, Debug)]
struct LoopData {
    parent: PackedOption<Loop>,
    depth: u32,
    /// Its blocks' range in `Loops::order`.
    start: u32,
    end: u32,
}

/// The natural loops of a function: cycles that are entered only through one header.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: Vec<LoopData>,
    innermost: Table<Block, PackedOption<Loop>>,
    order: Vec<Block>,
    /// Each block's place in `order`.
    places: Table<Block, u32>,
    /// The header of the innermost loop around each block; for a header, around its loop.
    enclosing: Table<Block, PackedOption<Block>>,
    /// Leads from each block to the header of the outermost loop found around it so far.
    outermost: Table<Block, Block>,
    /// For a header, how many blocks its loop has; else 0.
    sizes: Table<Block, u32>,
    stack: Vec<Block>,
    has_other_backward_edges: bool,
}

impl Loops {
    /// Finds the loops of `func` in `graph`, whose tree `dominators` is.
    pub fn compute(&mut self, func: &Function, graph: Graph, dominators: &Dominators) {
        let count = func.block_count();
        self.enclosing.reset(count, None.into());
        self.sizes.reset(count, 0);
        self.outermost.reset(count, Block::ENTRY);
        func.blocks().for_each(|block| self.outermost[block] = block);
        self.has_other_backward_edges = false;
        // A header dominates the loops inside its own, so going backwards finds those first.
        for header in func.blocks().rev() {
            for edge in func.preds_in(graph, header).iter().filter(|edge| edge.block >= header) {
                if dominators.dominates(header, edge.block) {
                    self.stack.push(edge.block);
                } else {
                    self.has_other_backward_edges = true;
                }
            }
            if !self.stack.is_empty() {
                self.gather(func, graph, dominators, header);
            }
        }
        self.arrange(func);
    }

    /// Walks back from the latches on the stack to `header`, stepping over inner loops.
    fn gather(&mut self, func: &Function, graph: Graph, dominators: &Dominators, header: Block) {
        self.sizes[header] = 1;
        while let Some(mut block) = self.stack.pop() {
            while self.outermost[block] != block {
                self.outermost[block] = self.outermost[self.outermost[block]];
                block = self.outermost[block];
            }
            if block != header && dominators.is_reachable(block) {
                (self.enclosing[block], self.outermost[block]) = (header.into(), header);
                self.sizes[header] += self.sizes[block].max(1);
                self.stack.extend(func.preds_in(graph, block).iter().map(|edge| edge.block));
            }
        }
    }

    fn arrange(&mut self, func: &Function) {
        let count = func.block_count();
        self.order.clear();
        self.order.resize(count, Block::ENTRY);
        // Until all are placed, a header's entry is the next free place in its loop.
        self.places.reset(count, 0);
        let mut outside = 0;
        for block in func.blocks() {
            let next = self.enclosing[block].expand().map_or(&mut outside, |header| &mut self.places[header]);
            let place = *next;
            *next += self.sizes[block].max(1);
            self.order[place as usize] = block;
            self.places[block] = place + 1;
        }
        self.loops.clear();
        self.innermost.reset(count, None.into());
        for (place, &block) in (0..).zip(&self.order) {
            self.places[block] = place;
            let around = self.enclosing[block].expand().and_then(|header| self.innermost[header].expand());
            self.innermost[block] = around.into();
            if self.sizes[block] > 0 {
                let depth = around.map_or(0, |outer| self.loops[outer.index()].depth) + 1;
                self.innermost[block] = Loop::new(self.loops.len()).into();
                self.loops.push(LoopData {
                    parent: around.into(),
                    depth,
                    start: place,
                    end: place + self.sizes[block],
                });
            }
        }
    }

    /// All loops, each before those inside it.
    pub fn all(&self) -> Keys<Loop> {
        Keys::with_len(self.loops.len())
    }

    /// Whether there is no natural loop.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether every edge that goes backwards closes a natural loop. With the blocks in reverse post-order,
    /// this is false exactly when some cycle has two entries.
    pub fn is_reducible(&self) -> bool {
        !self.has_other_backward_edges
    }

    /// The innermost loop around `block`.
    #[inline]
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.of(block).filter(|_| self.sizes[block] > 0)
    }

    /// How many loops are around `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.of(block).map_or(0, |inner| self.loops[inner.index()].depth)
    }

    /// The block through which `inner` is entered.
    #[inline]
    pub fn header(&self, inner: Loop) -> Block {
        self.blocks(inner)[0]
    }

    /// The loop right around `inner`.
    #[inline]
    pub fn parent(&self, inner: Loop) -> Option<Loop> {
        self.loops[inner.index()].parent.expand()
    }

    /// Whether no loop is inside `outer`.
    pub fn is_innermost(&self, outer: Loop) -> bool {
        self.loops.get(outer.index() + 1).is_none_or(|next| next.parent.expand() != Some(outer))
    }

    /// The blocks of `outer` and of the loops inside it, the header first.
    #[inline]
    pub fn blocks(&self, outer: Loop) -> &[Block] {
        let LoopData { start, end, .. } = self.loops[outer.index()];
        &self.order[start as usize..end as usize]
    }

    /// Whether `block` is in `outer`, at any depth.
    #[inline]
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let LoopData { start, end, .. } = self.loops[outer.index()];
        (start..end).contains(&self.places[block])
    }

    /// All blocks in program order, except that those of each loop are drawn together behind its header.
    /// It suits [`Function::reorder_blocks`].
    pub fn nested_order(&self) -> &[Block] {
        &self.order
    }
}
