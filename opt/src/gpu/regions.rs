//! The dominator tree as lanes see it, and lists that grow at their heads.

use cranelift_entity::EntityRef;
use lanec_ir::{
    Block, Table,
    analysis::{Dominators, Loop, Loops},
};

/// The outermost loop that contains `inside` but not `outside`.
#[inline]
pub(super) fn outermost_left(loops: &Loops, inside: Block, outside: Block) -> Option<Loop> {
    loops_left(loops, inside, outside).last()
}

/// The loops that contain `inside` but not `outside`, the innermost first.
#[inline]
pub(super) fn loops_left(loops: &Loops, inside: Block, outside: Block) -> impl Iterator<Item = Loop> {
    std::iter::successors(loops.of(inside), |&inner| loops.parent(inner))
        .take_while(move |&around| !loops.contains(around, outside))
}

/// The block from which all lanes of `block` come: its immediate dominator or, if that lies in loops which
/// `block` is outside of, the header of the outermost. From outside, a loop thus counts as one block.
pub(super) fn source_of_lanes(dominators: &Dominators, loops: &Loops, block: Block) -> Block {
    let parent = dominators.parent(block).unwrap_or(Block::ENTRY);
    outermost_left(loops, parent, block).map_or(parent, |left| loops.header(left))
}

const END: u32 = u32::MAX;

/// A list for each entity, all in one pool.
#[derive(Debug)]
pub(super) struct Lists<K, V> {
    heads: Table<K, u32>,
    links: Vec<(V, u32)>,
}

impl<K, V> Default for Lists<K, V> {
    fn default() -> Self {
        Self { heads: Table::default(), links: Vec::new() }
    }
}

impl<K: EntityRef, V: Copy> Lists<K, V> {
    /// Empties the lists of the first `len` entities.
    pub fn reset(&mut self, len: usize) {
        self.heads.reset(len, END);
        self.links.clear();
    }

    #[inline]
    pub fn push(&mut self, key: K, item: V) {
        self.links.push((item, self.heads[key]));
        self.heads[key] = self.links.len() as u32 - 1;
    }

    /// The items of `key`, the newest first.
    #[inline]
    pub fn of(&self, key: K) -> impl Iterator<Item = V> {
        let link = |index: u32| self.links.get(index as usize);
        std::iter::successors(link(self.heads[key]), move |&&(_, next)| link(next)).map(|&(item, _)| item)
    }
}
