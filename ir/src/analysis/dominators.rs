//! The dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck.

use crate::{Block, Function, Graph, Table};

const UNREACHED: u32 = u32::MAX;

/// A block in depth-first order. The numbers are places in that order.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    block: Block,
    /// Its parent in the search, shortened as paths are compressed.
    ancestor: u32,
    /// The least semidominator on the path to `ancestor`.
    least: u32,
    semidominator: u32,
    /// Its parent in the search, and in the end its immediate dominator.
    dominator: u32,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    depth: u32,
    /// Its place in a preorder walk of the tree.
    first: u32,
    /// How many blocks it dominates, itself included; 0 if it is unreachable.
    size: u32,
}

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Table<Block, Node>,
    preorder: Vec<Block>,
    numbers: Table<Block, u32>,
    vertices: Vec<Vertex>,
    stack: Vec<(u32, u32)>,
}

impl Dominators {
    /// Computes the tree of `func` in `graph`. Its blocks may be in any order.
    pub fn compute(&mut self, func: &Function, graph: Graph) {
        self.search(func, graph);
        for vertex in (1..self.vertices.len()).rev() {
            let mut semidominator = self.vertices[vertex].dominator;
            for edge in func.preds_in(graph, self.vertices[vertex].block) {
                if self.numbers[edge.block] != UNREACHED {
                    semidominator = semidominator.min(self.least_above(self.numbers[edge.block], vertex as u32));
                }
            }
            (self.vertices[vertex].semidominator, self.vertices[vertex].least) = (semidominator, semidominator);
        }
        for vertex in 1..self.vertices.len() {
            let Vertex { mut dominator, semidominator, .. } = self.vertices[vertex];
            while dominator > semidominator {
                dominator = self.vertices[dominator as usize].dominator;
            }
            self.vertices[vertex].dominator = dominator;
        }
        self.number_tree(func);
    }

    fn search(&mut self, func: &Function, graph: Graph) {
        self.numbers.reset(func.block_count(), UNREACHED);
        self.vertices.clear();
        self.stack.push((Block::ENTRY.as_u32(), 0));
        while let Some((block, parent)) = self.stack.pop() {
            let (block, number) = (Block::from_u32(block), self.vertices.len() as u32);
            if self.numbers[block] == UNREACHED {
                self.numbers[block] = number;
                self.vertices.push(Vertex {
                    block,
                    ancestor: parent,
                    least: number,
                    semidominator: 0,
                    dominator: parent,
                });
                self.stack.extend(func.succs_in(graph, block).iter().rev().map(|edge| (edge.block.as_u32(), number)));
            }
        }
    }

    /// The least semidominator on the search path from `start` up to the first vertex not after `current`.
    fn least_above(&mut self, start: u32, current: u32) -> u32 {
        if start <= current {
            return start;
        }
        let mut top = start;
        while self.vertices[top as usize].ancestor > current {
            self.stack.push((top, self.vertices[top as usize].ancestor));
            top = self.vertices[top as usize].ancestor;
        }
        while let Some((vertex, above)) = self.stack.pop() {
            let Vertex { ancestor, least, .. } = self.vertices[above as usize];
            let vertex = &mut self.vertices[vertex as usize];
            (vertex.ancestor, vertex.least) = (ancestor, vertex.least.min(least));
        }
        self.vertices[start as usize].least
    }

    fn number_tree(&mut self, func: &Function) {
        self.nodes.reset(func.block_count(), Node { parent: Block::ENTRY, depth: 0, first: UNREACHED, size: 0 });
        for vertex in self.vertices[1..].iter().rev() {
            let parent = self.vertices[vertex.dominator as usize].block;
            self.nodes[vertex.block].parent = parent;
            self.nodes[vertex.block].size += 1;
            self.nodes[parent].size += self.nodes[vertex.block].size;
        }
        self.nodes[Block::ENTRY].size += 1;
        // Children take their places in program order: first relative to their parent, then outright.
        self.numbers.reset(func.block_count(), 1);
        for block in func.blocks().skip(1) {
            let Node { parent, size, .. } = self.nodes[block];
            if size > 0 {
                self.nodes[block].first = self.numbers[parent];
                self.numbers[parent] += size;
            }
        }
        self.nodes[Block::ENTRY].first = 0;
        self.preorder.clear();
        self.preorder.resize(self.vertices.len(), Block::ENTRY);
        for vertex in &self.vertices[1..] {
            let parent = self.nodes[self.nodes[vertex.block].parent];
            let node = &mut self.nodes[vertex.block];
            (node.first, node.depth) = (node.first + parent.first, parent.depth + 1);
            self.preorder[node.first as usize] = vertex.block;
        }
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    /// The immediate dominator of `block`; none for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        (self.nodes[block].depth > 0).then_some(self.nodes[block].parent)
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// Whether every path to `lower` goes through `upper`. A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.nodes[lower].first.wrapping_sub(self.nodes[upper].first) < self.nodes[upper].size
    }

    /// The deepest block that dominates both. It takes time in step with the climb from `first`.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while first != Block::ENTRY && !self.dominates(first, second) {
            first = self.nodes[first].parent;
        }
        first
    }

    /// The reachable blocks, each followed at once by all that it dominates. Siblings are in program order.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The blocks that a reachable `block` dominates, itself first.
    pub fn subtree(&self, block: Block) -> &[Block] {
        &self.preorder[self.nodes[block].first as usize..][..self.nodes[block].size as usize]
    }

    /// The blocks whose immediate dominator is `block`, in program order.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.nodes[child].size as usize..];
            Some(child)
        })
    }
}
