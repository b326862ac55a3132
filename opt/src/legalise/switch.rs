//! Switches as trees of branches, whose leaves may be jump tables.
//!
//! This runs before the sweep, which then legalises the comparisons.

use super::{Rules, shape::WORD};
use lanec_ir::{Block, Builder, Function, Graph, IntPredicate, Opcode, Operand, Table, Type};

/// Up to this many clusters are tested one after another.
const LONGEST_CHAIN: usize = 3;
/// A table has at most this many entries for each range of cases in it.
const SPARSEST_TABLE: i128 = 8;
const LONGEST_TABLE: i128 = 4096;

/// Consecutive numbers that lead to one block.
#[derive(Clone, Copy)]
struct Range {
    first: i128,
    last: i128,
    target: Block,
}

/// The lowering of one switch.
struct Tree<'a> {
    builder: Builder<'a>,
    value: Operand,
    default: Block,
    /// The block that ended in the switch. It keeps its edges until all leaves have copied their phi sources.
    root: Block,
    /// For each target, the root's place among its predecessors.
    places: &'a Table<Block, u32>,
    order: &'a mut Vec<Block>,
}

pub(super) fn lower_all(func: &mut Function, rules: &Rules) {
    let ends_in_switch = |func: &Function, block| func.opcode(func.terminator(block)) == Opcode::SWITCH;
    if !func.blocks().any(|block| ends_in_switch(func, block)) {
        return;
    }
    let (mut order, mut places) = (Vec::new(), Table::filled(func.block_count(), 0));
    for block in func.blocks() {
        order.push(block);
        if ends_in_switch(func, block) {
            lower(func, rules, block, &mut places, &mut order);
        }
    }
    func.reorder_blocks(&order);
    // A default that no value reaches has lost the edge that led to it.
    if func.blocks().skip(1).any(|block| func.preds(block).iter().all(|edge| edge.block >= block)) {
        func.sort_blocks();
    }
}

fn lower(func: &mut Function, rules: &Rules, block: Block, places: &mut Table<Block, u32>, order: &mut Vec<Block>) {
    let switch = func[block].insts.pop().expect("it ends in a switch");
    let [value, default] = func.args(switch);
    let default = default.as_block().expect("a switch has a default");
    let ranges = ranges(func.sources(switch), default);
    let root = func.new_block();
    func.move_successors(block, root);
    func.succs(root).iter().for_each(|edge| places[edge.block] = edge.index() as u32);
    let origin = func.origin(switch);
    let mut builder = Builder { func, block, origin };
    let bits = value.ty().bits();
    let value = if bits < WORD { builder.cast(Opcode::ZEXT, Type::I32, value) } else { value };
    let bounds = match bits {
        ..WORD => (0, (1 << bits) - 1),
        WORD..=u64::BITS => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        _ => (i128::MIN, i128::MAX),
    };
    let least_cases = rules.least_table_cases.filter(|_| bits <= WORD);
    let mut tree = Tree { builder, value, default, root, places, order };
    tree.search(&clusters(&ranges, least_cases), bounds);
    while let Some(edge) = func.succs(root).last() {
        func.remove_edge(Graph::Linear, root, edge.block);
    }
}

/// The cases that do not lead to the default, in rising order. Narrow numbers are unsigned, and others signed.
fn ranges(sources: &[Operand], default: Block) -> Vec<Range> {
    let case = |&[case, target]: &[Operand; 2]| {
        let number = if case.ty().bits() < WORD { i128::from(case.as_const()?) } else { case.as_signed()?.into() };
        Some(Range { first: number, last: number, target: target.as_block().filter(|&target| target != default)? })
    };
    let mut ranges: Vec<Range> = sources[2..].as_chunks().0.iter().filter_map(case).collect();
    ranges.sort_by_key(|range| range.first);
    ranges.dedup_by(|next, range| {
        let continues = next.first == range.last + 1 && next.target == range.target;
        range.last += i128::from(continues);
        next.first <= range.last
    });
    ranges
}

/// Groups the ranges. A group of several is dense enough for a table.
fn clusters(mut ranges: &[Range], least_cases: Option<u32>) -> Vec<&[Range]> {
    let mut clusters = Vec::new();
    while let Some(start) = ranges.first() {
        let table = least_cases.and_then(|least| {
            let spans = (1..).zip(ranges).map(|(count, range)| (count, range.last - start.first + 1));
            // Past the first few, the search ends where the cases thin out, so that it stays linear.
            let slack = i128::from(least) * 2;
            let near = spans.take_while(|&(count, span)| span <= LONGEST_TABLE.min((count + slack) * SPARSEST_TABLE));
            near.filter(|&(count, span)| count >= least.into() && span <= count * SPARSEST_TABLE).last()
        });
        let (cluster, rest) = ranges.split_at(table.map_or(1, |(count, _)| count as usize));
        clusters.push(cluster);
        ranges = rest;
    }
    clusters
}

impl Tree<'_> {
    /// Ends the current block with a search among `clusters`, for a value that lies within `bounds`.
    fn search(&mut self, clusters: &[&[Range]], bounds: (i128, i128)) {
        match *clusters {
            [] => self.end(Opcode::JUMP, &[Operand::block(self.default)]),
            [&[range], ref rest @ ..] if clusters.len() <= LONGEST_CHAIN => self.test(range, rest, bounds),
            [table] => self.table(table),
            _ => {
                let (lower, upper) = clusters.split_at(clusters.len() / 2);
                let pivot = upper[0][0].first;
                let is_lower = self.builder.icmp(IntPredicate::Slt, self.value, self.number(pivot));
                let blocks = [self.new_block(), self.new_block()];
                self.builder.branch(is_lower, blocks[0], blocks[1]);
                self.search_in(blocks[0], lower, (bounds.0, pivot - 1));
                self.search_in(blocks[1], upper, (pivot, bounds.1));
            }
        }
    }

    fn search_in(&mut self, block: Block, clusters: &[&[Range]], bounds: (i128, i128)) {
        self.builder.block = block;
        self.order.push(block);
        self.search(clusters, bounds);
    }

    fn test(&mut self, range: Range, rest: &[&[Range]], (least, greatest): (i128, i128)) {
        let (first, last, target) = (self.number(range.first), self.number(range.last), Operand::block(range.target));
        let must_match = rest.is_empty() && self.is_unreachable(self.default);
        let matches = match (range.first == least, range.last == greatest) {
            (true, true) => return self.end(Opcode::JUMP, &[target]),
            _ if must_match => return self.end(Opcode::JUMP, &[target]),
            _ if first == last => self.builder.icmp(IntPredicate::Eq, self.value, first),
            (true, _) => self.builder.icmp(IntPredicate::Sle, self.value, last),
            (_, true) => self.builder.icmp(IntPredicate::Sge, self.value, first),
            _ => {
                let offset = self.builder.binary(Opcode::SUB, self.value, first);
                self.builder.icmp(IntPredicate::Ule, offset, self.number(range.last - range.first))
            }
        };
        let next = if rest.is_empty() { self.default } else { self.new_block() };
        self.end(Opcode::BRANCH, &[matches, target, Operand::block(next)]);
        if !rest.is_empty() {
            self.search_in(next, rest, (if range.first == least { range.last + 1 } else { least }, greatest));
        }
    }

    fn table(&mut self, ranges: &[Range]) {
        let mut sources = vec![self.value, Operand::block(self.default)];
        for range in ranges {
            sources
                .extend((range.first..=range.last).flat_map(|case| [self.number(case), Operand::block(range.target)]));
        }
        self.end(Opcode::SWITCH, &sources);
    }

    fn number(&self, number: i128) -> Operand {
        Operand::int(self.value.ty(), number as i64)
    }

    fn is_unreachable(&self, block: Block) -> bool {
        let func = &self.builder.func;
        func[block].insts.first().is_some_and(|&first| func.opcode(first) == Opcode::UNREACHABLE)
    }

    fn new_block(&mut self) -> Block {
        let func = &mut *self.builder.func;
        let block = func.new_block();
        func[block].frequency = func[self.builder.block].frequency / 2.0;
        block
    }

    /// Ends the current block. Along its edges to the switch's targets, phis take what they took from the root.
    fn end(&mut self, opcode: Opcode, sources: &[Operand]) {
        self.builder.terminate(opcode, sources);
        let func = &mut *self.builder.func;
        for index in 0..func.succs(self.builder.block).len() {
            let edge = func.succs(self.builder.block)[index];
            for phi in 0..func[edge.block].phis.len() {
                let old = self.places[edge.block] as usize;
                debug_assert_eq!(func.preds(edge.block)[old].block, self.root);
                func.sources_mut(func[edge.block].phis[phi]).copy_within(old..=old, edge.index());
            }
        }
    }
}
