//! Editing the control-flow graph. Edge lists, branch targets and phis always change together.

use crate::{Block, BlockData, Edge, Effects, Function, Graph, Inst, Opcode, Operand, Origin, Table, block::Edges};
use cranelift_entity::{EntityRef, packed_option::PackedOption};
use smallvec::SmallVec;
use std::mem;

impl Function {
    /// A new, empty block at the end of the order.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// The graphs that have edges of their own.
    pub fn graphs(&self) -> &'static [Graph] {
        if self.has_logical_graph { &[Graph::Linear, Graph::Logical] } else { &[Graph::Linear] }
    }

    #[inline]
    fn side(&self, graph: Graph) -> usize {
        usize::from(self.has_logical_graph && graph == Graph::Logical)
    }

    #[inline]
    fn edges_mut(&mut self, graph: Graph, block: Block) -> &mut Edges {
        let side = self.side(graph);
        &mut self.blocks[block].edges[side]
    }

    /// The edges into `block` in `graph`, in the order of its phis' sources.
    #[inline]
    pub fn preds_in(&self, graph: Graph, block: Block) -> &[Edge] {
        &self.blocks[block].edges[self.side(graph)].preds
    }

    /// The edges out of `block` in `graph`, in no particular order.
    #[inline]
    pub fn succs_in(&self, graph: Graph, block: Block) -> &[Edge] {
        &self.blocks[block].edges[self.side(graph)].succs
    }

    /// The linear edges into `block`.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Edge] {
        self.preds_in(Graph::Linear, block)
    }

    /// The linear edges out of `block`.
    #[inline]
    pub fn succs(&self, block: Block) -> &[Edge] {
        self.succs_in(Graph::Linear, block)
    }

    /// The graph whose predecessors the sources of `phi` stand for.
    #[inline]
    pub fn phi_graph(&self, phi: Inst) -> Graph {
        if self.has_logical_graph { self.isa.graph(self.results(phi)[0].ty()) } else { Graph::Linear }
    }

    /// The place of `from` among the predecessors of `to`.
    pub fn pred_index(&self, graph: Graph, from: Block, to: Block) -> Option<usize> {
        let (succs, preds) = (self.succs_in(graph, from), self.preds_in(graph, to));
        if succs.len() <= preds.len() {
            succs.iter().find(|edge| edge.block == to).map(|edge| edge.index())
        } else {
            preds.iter().position(|edge| edge.block == from)
        }
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// Where `inst` leads, if it is a [`JUMP`](Opcode::JUMP).
    #[inline]
    pub fn jump_target(&self, inst: Inst) -> Option<Block> {
        self.sources(inst).first().filter(|_| self.opcode(inst) == Opcode::JUMP)?.as_block()
    }

    /// The index in `block` of its first terminator, or its length if it has none.
    #[inline]
    pub fn terminators_start(&self, block: Block) -> usize {
        let is_body = |&inst: &Inst| !self.info(inst).effects.contains(Effects::TERMINATOR);
        self[block].insts.iter().rposition(is_body).map_or(0, |last| last + 1)
    }

    /// The blocks that the terminators of `block` name, in order and with repeats.
    pub fn targets(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        let terminators = &self[block].insts[self.terminators_start(block)..];
        terminators.iter().flat_map(|&inst| self.sources(inst)).filter_map(|source| source.as_block())
    }

    /// Adds the edge unless it is there, and gives its index among the predecessors of `to`. Along a new
    /// edge each phi takes undef. Branches do not change.
    pub fn add_edge(&mut self, graph: Graph, from: Block, to: Block) -> usize {
        if let Some(index) = self.pred_index(graph, from, to) {
            return index;
        }
        let (out, into) = (self.succs_in(graph, from).len(), self.preds_in(graph, to).len());
        self.edges_mut(graph, from).succs.push(Edge { block: to, twin: into as u32 });
        self.edges_mut(graph, to).preds.push(Edge { block: from, twin: out as u32 });
        self.for_phis(graph, to, |function, phi| {
            function.resize_sources(phi, into + 1);
            function.sources_mut(phi)[into] = Operand::undef(function.results(phi)[0].ty());
        });
        into
    }

    /// Removes the edge if it is there, with the phi sources for it (P3). The last predecessor of `to` takes
    /// its index. Branches do not change.
    pub fn remove_edge(&mut self, graph: Graph, from: Block, to: Block) {
        let Some(into) = self.pred_index(graph, from, to) else { return };
        let out = self.preds_in(graph, to)[into].index();
        self.edges_mut(graph, from).succs.swap_remove(out);
        if let Some(&moved) = self.succs_in(graph, from).get(out) {
            self.edges_mut(graph, moved.block).preds[moved.index()].twin = out as u32;
        }
        self.edges_mut(graph, to).preds.swap_remove(into);
        if let Some(&moved) = self.preds_in(graph, to).get(into) {
            self.edges_mut(graph, moved.block).succs[moved.index()].twin = into as u32;
        }
        self.for_phis(graph, to, |function, phi| {
            let last = function.sources(phi).len() - 1;
            function.sources_mut(phi).swap(into, last);
            function.resize_sources(phi, last);
        });
    }

    fn for_phis(&mut self, graph: Graph, block: Block, mut visit: impl FnMut(&mut Self, Inst)) {
        for index in 0..self[block].phis.len() {
            let phi = self[block].phis[index];
            if self.side(self.phi_graph(phi)) == self.side(graph) {
                visit(self, phi);
            }
        }
    }

    /// Makes the linear edges out of `block` those that its terminators name, after these have changed.
    pub fn update_edges(&mut self, block: Block) {
        let mut targets: SmallVec<[Block; 4]> = self.targets(block).collect();
        for &target in &targets {
            self.add_edge(Graph::Linear, block, target);
        }
        targets.sort_unstable();
        for index in (0..self.succs(block).len()).rev() {
            let successor = self.succs(block)[index].block;
            if targets.binary_search(&successor).is_err() {
                self.remove_edge(Graph::Linear, block, successor);
            }
        }
    }

    /// Sends the branches of `from` that went to `old` to `new`, and gives the index of `from` among the
    /// predecessors of `new`.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) -> usize {
        self.map_targets(from, |target| if target == old { new } else { target });
        self.remove_edge(Graph::Linear, from, old);
        self.add_edge(Graph::Linear, from, new)
    }

    /// Changes the blocks that the terminators of `block` name. Edges do not change.
    pub fn map_targets(&mut self, block: Block, mut map: impl FnMut(Block) -> Block) {
        for index in self.terminators_start(block)..self[block].insts.len() {
            for source in self.sources_mut(self[block].insts[index]) {
                if let Some(target) = source.as_block() {
                    *source = Operand::block(map(target)).with_mods(source.mods());
                }
            }
        }
    }

    /// Makes `new`, which has no successors, the predecessor in place of `old` on all of its edges (P2).
    /// Phis keep their sources. The terminators are the caller's to move.
    pub fn move_successors(&mut self, old: Block, new: Block) {
        for &graph in self.graphs() {
            let succs = mem::take(&mut self.edges_mut(graph, old).succs);
            for edge in &succs {
                self.edges_mut(graph, edge.block).preds[edge.index()].block = new;
            }
            debug_assert!(self.succs_in(graph, new).is_empty());
            self.edges_mut(graph, new).succs = succs;
        }
    }

    /// Moves the instructions of `block` from index `at` on, and its successors, to a new block. `block` is
    /// left without a terminator.
    pub fn split_block(&mut self, block: Block, at: usize) -> Block {
        let tail = self.new_block();
        self[tail].insts = self[block].insts.split_off(at);
        self[tail].frequency = self[block].frequency;
        self.move_successors(block, tail);
        tail
    }

    /// Puts a new block, which only jumps on, into the linear edge from `from` to `to`, and into the
    /// logical one if there is one (P4). Phis keep their sources.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.interpose(from, to);
        self.map_targets(from, |target| if target == to { middle } else { target });
        middle
    }

    fn interpose(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        for &graph in self.graphs() {
            let Some(into) = self.pred_index(graph, from, to) else { continue };
            let out = self.preds_in(graph, to)[into].twin;
            self.edges_mut(graph, from).succs[out as usize] = Edge { block: middle, twin: 0 };
            self.edges_mut(graph, to).preds[into] = Edge { block: middle, twin: 0 };
            let edges = self.edges_mut(graph, middle);
            edges.preds.push(Edge { block: from, twin: out });
            edges.succs.push(Edge { block: to, twin: into as u32 });
        }
        let origin = self[from].insts.last().map_or(Origin::UNKNOWN, |&last| self.origin(last));
        let jump = self.new_inst(Opcode::JUMP, &[], &[Operand::block(to)], origin);
        self[middle].insts.push(jump);
        self[middle].frequency = self[from].frequency.min(self[to].frequency);
        middle
    }

    /// Sends the edges from `preds` to `to` through one new block, in which phis merge what the phis of `to`
    /// took along them. This makes a loop's preheader, or its one latch. The function has one graph.
    pub fn funnel_edges(&mut self, preds: &[Block], to: Block) -> Block {
        if let [only] = *preds {
            return self.split_edge(only, to);
        }
        let middle = self.new_block();
        self[middle].frequency = preds.iter().map(|&pred| self[pred].frequency).sum::<f32>().min(self[to].frequency);
        let place = |&pred| self.pred_index(Graph::Linear, pred, to).expect("each is a predecessor");
        let places: Vec<usize> = preds.iter().map(place).collect();
        let (mut merged, mut phis) = (Vec::new(), Vec::new());
        for phi in self[to].phis.clone() {
            let sources: Vec<Operand> = places.iter().map(|&place| self.sources(phi)[place]).collect();
            if sources.iter().all(|&source| source == sources[0]) {
                merged.push((phi, sources[0]));
            } else {
                let result = self.new_value(self.result(phi).ty());
                phis.push(self.new_inst(self[phi].head(), &[result], &sources, self.origin(phi)));
                merged.push((phi, result));
            }
        }
        for &pred in preds {
            self.redirect(pred, to, middle);
        }
        self[middle].phis = phis;
        let jump = self.new_inst(Opcode::JUMP, &[], &[Operand::block(to)], self.origin(self.terminator(preds[0])));
        self[middle].insts.push(jump);
        let place = self.add_edge(Graph::Linear, middle, to);
        merged.into_iter().for_each(|(phi, source)| self.sources_mut(phi)[place] = source);
        middle
    }

    /// Gives a function with no blocks the blocks and edges of `source`, without their code.
    pub fn copy_graph_from(&mut self, source: &Self) {
        self.has_logical_graph = source.has_logical_graph;
        for data in source.blocks.values() {
            let insts = Vec::with_capacity(data.insts.len() * 2);
            self.blocks.push(BlockData { phis: Vec::new(), insts, edges: data.edges.clone(), ..*data });
        }
    }

    /// Makes the edges so far the logical ones, and leaves the linear graph without any. The caller takes
    /// out the phis of the linear graph first, and then adds its edges.
    pub fn start_linear_graph(&mut self) {
        debug_assert!(!self.has_logical_graph);
        self.has_logical_graph = true;
        self.blocks.values_mut().for_each(|data| data.edges.swap(0, 1));
    }

    /// Forgets the logical edges, once nothing is left that follows them.
    pub fn drop_logical_graph(&mut self) {
        self.has_logical_graph = false;
        self.blocks.values_mut().for_each(|data| data.edges[1] = Edges::default());
    }

    /// Splits each linear edge from a block with several successors to one with several predecessors.
    /// The new blocks go right after their predecessors, and the others keep their order.
    pub fn split_critical_edges(&mut self) {
        let count = self.block_count();
        let mut order = Vec::with_capacity(count);
        let mut middles = Table::filled(count, Block::ENTRY);
        for from in self.blocks() {
            order.push(from);
            if self.succs(from).len() < 2 {
                continue;
            }
            for index in 0..self.succs(from).len() {
                let to = self.succs(from)[index].block;
                middles[to] = to;
                if self.preds(to).len() > 1 {
                    middles[to] = self.interpose(from, to);
                    order.push(middles[to]);
                }
            }
            self.map_targets(from, |target| middles[target]);
        }
        if order.len() > count {
            self.reorder_blocks(&order);
        }
    }

    /// Renumbers the blocks so that they come in `order`, which starts with the entry. Blocks that it leaves
    /// out are deleted, with their edges; no branch that stays may name one.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        if order.iter().copied().eq(self.blocks()) {
            return;
        }
        let mut numbers = Table::<Block, PackedOption<Block>>::filled(self.block_count(), None.into());
        for (index, &block) in order.iter().enumerate() {
            numbers[block] = Block::new(index).into();
        }
        for block in self.blocks().filter(|&block| numbers[block].is_none()) {
            self.detach(block);
        }
        let renumber = |block| numbers[block].expect("a block that stays leads to one that stays");
        self.blocks = order.iter().map(|&block| mem::take(&mut self.blocks[block])).collect();
        for block in self.blocks() {
            self.map_targets(block, renumber);
            for &graph in self.graphs() {
                let edges = self.edges_mut(graph, block);
                edges.preds.iter_mut().chain(&mut edges.succs).for_each(|edge| edge.block = renumber(edge.block));
            }
        }
    }

    fn detach(&mut self, block: Block) {
        for &graph in self.graphs() {
            while let Some(edge) = self.succs_in(graph, block).last() {
                self.remove_edge(graph, block, edge.block);
            }
            while let Some(edge) = self.preds_in(graph, block).last() {
                self.remove_edge(graph, edge.block, block);
            }
        }
    }

    /// The reachable blocks in reverse post-order, in which a branch's first target comes before its second.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        enum Step {
            Enter(Block),
            Leave(Block),
        }
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen = Table::filled(self.block_count(), false);
        let mut steps = vec![Step::Enter(Block::ENTRY)];
        while let Some(step) = steps.pop() {
            match step {
                Step::Leave(block) => order.push(block),
                Step::Enter(block) if mem::replace(&mut seen[block], true) => {}
                Step::Enter(block) => {
                    steps.push(Step::Leave(block));
                    // A successor that no terminator names is the one that the block falls through to.
                    let successors = self.succs(block).iter().map(|edge| edge.block).chain(self.targets(block));
                    steps.extend(successors.filter(|&next| !seen[next]).map(Step::Enter));
                }
            }
        }
        order.reverse();
        order
    }

    /// Deletes unreachable blocks and renumbers the rest in reverse post-order.
    pub fn sort_blocks(&mut self) {
        if self.block_count() > 1 {
            self.reorder_blocks(&self.reverse_postorder());
        }
    }
}
