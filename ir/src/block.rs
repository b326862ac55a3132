//! Blocks and their edges.

use crate::{Block, Inst};
use smallvec::SmallVec;

/// One of a function's two sets of edges.
///
/// They differ only in GPU code in which a wave runs both sides of a branch, each under a mask of lanes.
/// Until [`Function::has_logical_graph`](crate::Function::has_logical_graph) is set, both name the same edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Graph {
    /// The edges that the program counter takes, and that branches name.
    #[default]
    Linear,
    /// The edges that one lane takes.
    Logical,
}

/// One end of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The block at the other end.
    pub block: Block,
    /// Where that block lists this edge.
    pub(crate) twin: u32,
}

impl Edge {
    /// Where the block at the other end lists this edge. For an edge to a successor, that is the index
    /// of the source that each of the successor's phis takes along it.
    #[inline]
    pub fn index(self) -> usize {
        self.twin as usize
    }
}

/// The edges of one block in one graph. Two blocks have at most one edge, however many targets name it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edges {
    pub preds: SmallVec<[Edge; 2]>,
    pub succs: SmallVec<[Edge; 2]>,
}

bitflags::bitflags! {
    /// What is asked or known of the loop that a block heads.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct LoopHints: u8 {
        /// Unroll it if at all possible.
        const UNROLL = 1;
        /// Do not unroll it.
        const NO_UNROLL = 1 << 1;
        /// Lanes that enter it together may leave it in different turns.
        const DIVERGENT_EXIT = 1 << 2;
    }
}

/// A basic block.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// Its phis. Each has a source for each predecessor in its result's graph, in the same order.
    pub phis: Vec<Inst>,
    /// Its other instructions. Terminators come last; generic code has exactly one.
    pub insts: Vec<Inst>,
    /// How often it runs for each run of the entry, as an estimate.
    pub frequency: f32,
    /// What is asked or known of the loop that it heads.
    pub hints: LoopHints,
    pub(crate) edges: [Edges; 2],
}

impl Default for BlockData {
    fn default() -> Self {
        Self {
            phis: Vec::new(),
            insts: Vec::new(),
            frequency: 1.0,
            hints: LoopHints::empty(),
            edges: Default::default(),
        }
    }
}

impl BlockData {
    /// Its phis, then its other instructions.
    #[inline]
    pub fn phis_and_insts(&self) -> impl DoubleEndedIterator<Item = Inst> {
        self.phis.iter().chain(&self.insts).copied()
    }
}
