//! Taking a tuple apart once only its parts are read, so that each part frees its units when it dies.

use crate::{Target, edges, file::RegisterFile};
use lanec_ir::{Block, Function, Inst, Opcode, Operand, Table, Value};
use smallvec::SmallVec;

/// A place between instructions: a block, and the index of the instruction that follows.
type Gap = (Block, u32);
/// The index of the gap in which phis read.
const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct PartRead {
    value: Value,
    /// Just before the instruction, or for a phi the end of the predecessor.
    at: Gap,
    inst: Inst,
    source: u32,
}

#[derive(Clone, Copy, Debug)]
struct Tuple {
    home: Block,
    /// Just after the last instruction that defines or reads all of it.
    last_whole: Gap,
}

#[derive(Debug, Default)]
pub(crate) struct TupleSplitter {
    reads: Vec<PartRead>,
    tuples: Table<Value, Tuple>,
    additions: Vec<edges::Addition>,
}

impl TupleSplitter {
    /// Adds a `parallel_copy` of a tuple's parts after its last whole use. The copy costs nothing in the end.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target, file: &RegisterFile) {
        let is_part = |source: &Operand| source.as_value().is_some_and(|value| func.value_type(value) != source.ty());
        if !func
            .blocks()
            .flat_map(|block| func[block].phis_and_insts())
            .any(|inst| func.sources(inst).iter().any(is_part))
        {
            return;
        }
        self.scan(func, file);
        let mut reads = std::mem::take(&mut self.reads);
        reads.retain(|read| read.at >= self.tuples[read.value].last_whole);
        reads.sort_unstable_by_key(|read| (read.value, read.at));
        for reads in reads.chunk_by(|a, b| a.value == b.value) {
            self.take_apart(func, target, file, reads);
        }
        self.reads = reads;
        self.additions.sort_unstable();
        edges::insert_all(func, &self.additions);
        self.additions.clear();
    }

    fn scan(&mut self, func: &Function, file: &RegisterFile) {
        self.reads.clear();
        self.tuples.reset(func.value_bound(), Tuple { home: Block::ENTRY, last_whole: (Block::ENTRY, 0) });
        for block in func.blocks() {
            func[block].phis.iter().for_each(|&phi| self.define(func.results(phi), (block, 0)));
            for (index, &inst) in (0..).zip(&func[block].insts) {
                for source in (0..).zip(func.sources(inst)) {
                    self.read(func, file, inst, source, (block, index));
                }
                self.define(func.results(inst), (block, index + 1));
            }
        }
        for (block, &phi) in func.blocks().flat_map(|block| func[block].phis.iter().map(move |phi| (block, phi))) {
            for (source, edge) in (0..).zip(func.sources(phi)).zip(func.preds_in(func.phi_graph(phi), block)) {
                self.read(func, file, phi, source, (edge.block, END));
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, func: &Function, file: &RegisterFile, inst: Inst, (source, operand): (u32, &Operand), at: Gap) {
        let Some(value) = operand.as_value() else { return };
        let whole = func.value_type(value);
        if operand.ty() == whole || file.class(operand.ty()).size == file.class(whole).size {
            let last_whole = &mut self.tuples[value].last_whole;
            *last_whole = (at.0, at.1.saturating_add(1)).max(*last_whole);
        } else {
            self.reads.push(PartRead { value, at, inst, source });
        }
    }

    #[inline]
    fn define(&mut self, results: &[Operand], after: Gap) {
        for value in results.iter().filter_map(|result| result.as_value()) {
            self.tuples[value] = Tuple { home: after.0, last_whole: after };
        }
    }

    /// `reads` are those of one tuple that come after its last whole use.
    fn take_apart(&mut self, func: &mut Function, target: &dyn Target, file: &RegisterFile, reads: &[PartRead]) {
        let (value, last) = (reads[0].value, reads[reads.len() - 1]);
        let Tuple { home, last_whole: (block, index) } = self.tuples[value];
        let graph = file.banks[file.class_of(func, value).bank].graph;
        let index = (index as usize).max(if index == 0 { edges::top(func, target, graph, block) } else { 0 });
        let reaches_all = block == home || last.at.0 == block;
        let is_next = last.at == (block, index as u32);
        if !reaches_all
            || is_next
            || last.at >= (block, END) && index > edges::bottom(func, target, graph, block)
            || index > func.terminators_start(block)
        {
            return;
        }
        let operand = |func: &Function, read: &PartRead| func.sources(read.inst)[read.source as usize];
        let end = |part: Operand| part.part_start() + file.class(part.ty()).size;
        let mut parts: SmallVec<[Operand; 8]> = reads.iter().map(|read| operand(func, read).plain()).collect();
        parts.sort_unstable_by_key(|&part| (part.part_start(), std::cmp::Reverse(end(part)), part.ty()));
        parts.dedup_by(|part, outer| end(*part) <= end(*outer));
        if parts.windows(2).any(|pair| pair[1].part_start() < end(pair[0])) {
            return;
        }
        let results: SmallVec<[Operand; 8]> = parts.iter().map(|part| func.new_value(part.ty())).collect();
        for read in reads {
            let old = operand(func, read);
            let outer = parts.partition_point(|part| part.part_start() <= old.part_start()) - 1;
            let mut new = results[outer].part(old.part_start() - parts[outer].part_start(), old.ty());
            new = new.with_constraints(old.constraints()).with_mods(old.mods());
            func.sources_mut(read.inst)[read.source as usize] = old.reg().map_or(new, |reg| new.with_reg(reg));
        }
        let copy = func.new_inst(Opcode::PARALLEL_COPY, &results, &parts, func.origin(reads[0].inst));
        self.additions.push((block, index, copy));
    }
}
