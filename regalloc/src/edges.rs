//! Where code that belongs to an edge, or to one end of a block, may go.

use crate::{LaneChange, Target, file::RegisterFile, operands::clobbers};
use lanec_ir::{Block, Flags, Function, Graph, Inst, Opcode, Operand, Result, Table};
use smallvec::SmallVec;

/// The first index in `block` at which code for values on `graph` may stand.
pub(crate) fn top(func: &Function, target: &dyn Target, graph: Graph, block: Block) -> usize {
    let opens = |&inst: &Inst| target.lane_change(func, inst) == Some(LaneChange::Opens);
    match graph {
        Graph::Linear => 0,
        Graph::Logical => func[block].insts.iter().rposition(opens).map_or(0, |last| last + 1),
    }
}

/// The last such index.
pub(crate) fn bottom(func: &Function, target: &dyn Target, graph: Graph, block: Block) -> usize {
    let end = func.terminators_start(block);
    let closes = |&inst: &Inst| target.lane_change(func, inst) == Some(LaneChange::Closes);
    match graph {
        Graph::Linear => end,
        Graph::Logical => func[block].insts[..end].iter().position(closes).unwrap_or(end),
    }
}

pub(crate) fn insert(func: &mut Function, block: Block, index: usize, code: &[Inst]) {
    func[block].insts.splice(index..index, code.iter().copied());
}

/// How often the edge from `from` to `to` is taken, as far as the blocks' frequencies tell.
pub(crate) fn frequency(func: &Function, graph: Graph, from: Block, to: Block) -> f32 {
    let most = func[from].frequency.min(func[to].frequency);
    let is_certain = |block: Block| func.preds_in(graph, block).len() == 1;
    match func.succs_in(graph, from) {
        [first, second] if !is_certain(to) => {
            let other = if first.block == to { second.block } else { first.block };
            let rest = func[from].frequency - func[other].frequency;
            if is_certain(other) && rest > 0.0 { rest.min(most) } else { most }
        }
        _ => most,
    }
}

/// Whether `count` instructions cost less at the end of `from` than on its edge to `to`, with a jump.
pub(crate) fn is_cheaper_hoisted(func: &Function, graph: Graph, from: Block, to: Block, count: usize) -> bool {
    count as f32 * func[from].frequency <= (count + 1) as f32 * frequency(func, graph, from, to)
}

/// Leaves only phis that join several edges, and whose value sources are whole and of their own bank.
/// Copies take over the rest of the job.
pub(crate) fn simplify_phis(func: &mut Function, target: &dyn Target, file: &RegisterFile) {
    let mut copies: Vec<(Block, bool, Inst)> = Vec::new();
    for block in func.blocks() {
        if func[block].phis.is_empty() {
            continue;
        }
        let (mut phis, mut at_top) = (std::mem::take(&mut func[block].phis), [Vec::new(), Vec::new()]);
        phis.retain(|&phi| {
            let (graph, result) = (func.phi_graph(phi), func.results(phi)[0]);
            for index in 0..func.sources(phi).len() {
                let source = func.sources(phi)[index];
                let shape = |ty| (file.class(ty).bank, file.class(ty).size);
                let is_alike = |value| shape(func.value_type(value)) == shape(result.ty());
                if source.as_value().map_or(source.reg().is_some() && !source.is_undef(), |value| !is_alike(value)) {
                    let whole = func.new_value(result.ty());
                    let copy = func.new_inst(Opcode::COPY, &[whole], &[source], func.origin(phi));
                    copies.push((func.preds_in(graph, block)[index].block, graph == Graph::Logical, copy));
                    func.sources_mut(phi)[index] = whole;
                }
            }
            let &[only] = func.sources(phi) else { return true };
            at_top[graph as usize].push(func.new_inst(Opcode::COPY, &[result], &[only], func.origin(phi)));
            false
        });
        for (graph, mut code) in
            [Graph::Linear, Graph::Logical].into_iter().zip(at_top).filter(|(_, code)| !code.is_empty())
        {
            code.reverse();
            insert(func, block, top(func, target, graph, block), &code);
        }
        func[block].phis = phis;
    }
    copies.sort_by_key(|&(block, is_logical, _)| (block, is_logical));
    for group in copies.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (block, graph) = (group[0].0, if group[0].1 { Graph::Logical } else { Graph::Linear });
        let index = bottom(func, target, graph, block);
        func[block].insts.splice(index..index, group.iter().map(|copy| copy.2));
    }
}

/// Puts code on edges, and splits those that have no end of their own (P4).
///
/// Blocks keep their numbers, and branches their targets, until [`finish`](Self::finish).
#[derive(Debug, Default)]
pub(crate) struct EdgeWriter {
    /// The predecessor, the new block and the successor of each linear edge that was split.
    splits: Vec<[Block; 3]>,
    /// New blocks, each with the old block by which it goes and whether it comes after that.
    placements: Vec<(Block, bool, Block)>,
}

impl EdgeWriter {
    pub fn reset(&mut self) {
        self.splits.clear();
        self.placements.clear();
    }

    /// Makes `code` run on the edge from `from` to `to`. It may stand before the terminators of `from` unless
    /// one of those has an operand that it `disturbs`.
    pub fn place(
        &mut self,
        func: &mut Function,
        target: &dyn Target,
        (graph, from, to): (Graph, Block, Block),
        code: &[Inst],
        disturbs: impl Fn(Operand, bool) -> bool,
    ) -> Result<()> {
        if func.succs_in(graph, from).len() == 1 && try_bottom(func, target, graph, from, code, disturbs) {
            return Ok(());
        }
        let block = match graph {
            _ if func.preds_in(graph, to).len() == 1 => to,
            Graph::Linear => self.split_linear(func, from, to),
            Graph::Logical => self.split_logical(func, target, from, to)?,
        };
        let index = top(func, target, graph, block);
        insert(func, block, index, code);
        Ok(())
    }

    fn split_linear(&mut self, func: &mut Function, from: Block, to: Block) -> Block {
        let middle = func.new_block();
        func[middle].frequency = frequency(func, Graph::Linear, from, to);
        let jump = func.new_inst(Opcode::JUMP, &[], &[Operand::block(to)], func.origin(func.terminator(from)));
        func[middle].insts.push(jump);
        // The last predecessor, which is the new block, takes the index of the edge that goes. So no phi changes.
        let phis = std::mem::take(&mut func[to].phis);
        func.add_edge(Graph::Linear, middle, to);
        func.remove_edge(Graph::Linear, from, to);
        func[to].phis = phis;
        func.add_edge(Graph::Linear, from, middle);
        self.splits.push([from, middle, to]);
        self.placements.push((from, true, middle));
        middle
    }

    fn split_logical(&mut self, func: &mut Function, target: &dyn Target, from: Block, to: Block) -> Result<Block> {
        self.redirect_branches(func);
        let (known, origin) = (func.block_count(), func.origin(func.terminator(from)));
        let middle = target.split_logical_edge(func, from, to).map_err(|error| error.or_at(origin))?;
        let others = func.blocks().skip(known).filter(|&block| block != middle);
        self.placements.extend(others.chain([middle]).map(|block| (to, false, block)));
        Ok(middle)
    }

    /// One sweep over each predecessor's targets, however many of its edges were split.
    fn redirect_branches(&mut self, func: &mut Function) {
        self.splits.sort_unstable_by_key(|&[from, _, to]| (from, to));
        for splits in self.splits.chunk_by(|a, b| a[0] == b[0]) {
            func.map_targets(splits[0][0], |target| {
                splits.binary_search_by_key(&target, |split| split[2]).map_or(target, |index| splits[index][1])
            });
        }
        self.splits.clear();
    }

    /// Sends branches to the new blocks, and puts those in their places.
    pub fn finish(&mut self, func: &mut Function) {
        if self.placements.is_empty() {
            return;
        }
        self.redirect_branches(func);
        let mut ranks = Table::filled(func.block_count(), (Block::ENTRY, 1));
        func.blocks().for_each(|block| ranks[block].0 = block);
        let mut order: Vec<Block> = func.blocks().take(func.block_count() - self.placements.len()).collect();
        for (anchor, is_after, block) in self.placements.drain(..) {
            let is_old = ranks[anchor].1 == 1;
            ranks[block] = if is_old { (anchor, if is_after { 2 } else { 0 }) } else { ranks[anchor] };
            order.push(block);
        }
        order.sort_by_key(|&block| ranks[block]);
        func.reorder_blocks(&order);
    }
}

/// Puts `code` at the bottom of `block`, unless what stands after that has an operand that it `disturbs`.
/// That is told whether the operand is a result.
pub(crate) fn try_bottom(
    func: &mut Function,
    target: &dyn Target,
    graph: Graph,
    block: Block,
    code: &[Inst],
    disturbs: impl Fn(Operand, bool) -> bool,
) -> bool {
    let index = bottom(func, target, graph, block);
    let is_clear = func[block].insts[index..].iter().all(|&inst| {
        let (results, sources) = (func.results(inst).iter(), func.sources(inst).iter());
        let mut operands = results.map(|result| (result, true)).chain(sources.map(|source| (source, false)));
        !operands.any(|(&operand, is_result)| disturbs(operand, is_result)) && clobbers(func, inst).is_empty()
    });
    if is_clear {
        insert(func, block, index, code);
    }
    is_clear
}

/// The phis of `block` that follow `graph`.
pub(crate) fn phis_on(func: &Function, graph: Graph, block: Block) -> SmallVec<[Inst; 8]> {
    func[block].phis.iter().copied().filter(|&phi| func.phi_graph(phi) == graph).collect()
}

/// A new instruction, with its block and the index of the one before which it goes.
pub(crate) type Addition = (Block, usize, Inst);

/// Adds instructions, which come in program order.
pub(crate) fn insert_all(func: &mut Function, additions: &[Addition]) {
    for additions in additions.chunk_by(|a, b| a.0 == b.0) {
        let insts = &mut func[additions[0].0].insts;
        let mut end = insts.len();
        insts.extend(additions.iter().map(|addition| addition.2));
        for (earlier, &(_, index, inst)) in additions.iter().enumerate().rev() {
            insts.copy_within(index..end, index + earlier + 1);
            insts[index + earlier] = inst;
            end = index;
        }
    }
}

/// Whether the instruction at `index` in `block` is in a bundle with the one before it.
pub(crate) fn is_joined_to_previous(func: &Function, block: Block, index: usize) -> bool {
    index > 0 && func[func[block].insts[index - 1]].flags.contains(Flags::JOINS_NEXT)
}

/// The graphs that `block` is on. A block that only the wave runs leaves the values of lanes as they are.
#[inline]
pub(crate) fn graphs_of(func: &Function, block: Block) -> &'static [Graph] {
    let has_lanes = block == Block::ENTRY || !func.preds_in(Graph::Logical, block).is_empty();
    if has_lanes { func.graphs() } else { &[Graph::Linear] }
}
