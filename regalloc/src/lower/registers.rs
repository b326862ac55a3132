//! Which registers are live, for the few places that need a spare one.

use crate::{
    edges,
    file::{MAX_BANKS, clobbers},
    units::{WORD_BITS, words_of},
};
use lanec_ir::{Block, EntityRef, Flags, Function, Graph, Inst, Isa, Operand, OperandKind, Reg, RegRange};
use smallvec::SmallVec;

/// The registers that `operand` reads or writes.
#[inline]
pub(crate) fn range_of(isa: &Isa, operand: Operand) -> Option<RegRange> {
    let start = operand.reg().filter(|_| operand.kind() != OperandKind::Undef)?;
    Some(RegRange { start, units: isa.class(operand.ty()).map_or(1, |class| class.size) })
}

/// A bit for each unit of each bank.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct RegSet {
    /// The first word of each bank.
    firsts: [u8; MAX_BANKS],
    words: SmallVec<[u64; 12]>,
}

impl RegSet {
    pub fn empty(isa: &Isa) -> Self {
        let mut set = Self::default();
        for (index, bank) in isa.banks.iter().enumerate() {
            set.firsts[index] = set.words.len() as u8;
            set.words.extend((0..bank.units.min(crate::MAX_UNITS).div_ceil(WORD_BITS)).map(|_| 0));
        }
        set
    }

    #[inline]
    fn places(&self, range: RegRange) -> impl Iterator<Item = (usize, u64)> + use<> {
        let first = usize::from(self.firsts[usize::from(range.start.bank().0)]);
        words_of(crate::file::units_of(range)).map(move |(word, bits)| (first + word, bits))
    }

    #[inline]
    pub fn insert(&mut self, range: RegRange) {
        self.places(range).for_each(|(word, bits)| self.words[word] |= bits);
    }

    #[inline]
    pub fn remove(&mut self, range: RegRange) {
        self.places(range).for_each(|(word, bits)| self.words[word] &= !bits);
    }

    #[inline]
    pub fn overlaps(&self, range: RegRange) -> bool {
        self.places(range).any(|(word, bits)| self.words[word] & bits != 0)
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.overlaps(RegRange { start: reg, units: 1 })
    }

    /// Goes from after `inst` to before it.
    #[inline]
    pub fn step_back(&mut self, func: &Function, inst: Inst) {
        // The rest of a bundle reads what was there before.
        if !func[inst].flags.contains(Flags::JOINS_NEXT) {
            func.results(inst)
                .iter()
                .filter_map(|&result| range_of(func.isa, result))
                .for_each(|range| self.remove(range));
        }
        clobbers(func, inst).iter().for_each(|&range| self.remove(range));
        func.sources(inst).iter().filter_map(|&source| range_of(func.isa, source)).for_each(|range| self.insert(range));
    }
}

#[derive(Debug, Default)]
pub(super) struct LiveRegisters {
    /// The registers that are live into each block, after its phis.
    live_in: Vec<u64>,
    /// The registers that some instruction names or destroys, and so cost nothing more to use.
    pub touched: RegSet,
    /// For each graph, the registers whose values follow it.
    graphs: [RegSet; 2],
    stack: Vec<Block>,
    is_stacked: Vec<bool>,
}

impl LiveRegisters {
    pub fn compute(&mut self, func: &Function, file: &crate::file::RegisterFile) {
        self.touched = RegSet::empty(func.isa);
        self.graphs = [self.touched.clone(), self.touched.clone()];
        for (index, bank) in file.banks.iter().enumerate() {
            let start = Reg::new(lanec_ir::BankId(index as u8), 0);
            self.graphs[bank.graph as usize].insert(RegRange { start, units: func.isa.banks[index].units });
        }
        for inst in func.all_insts() {
            let named = func.operands(inst).iter().filter_map(|&operand| range_of(func.isa, operand));
            named.chain(clobbers(func, inst).iter().copied()).for_each(|range| self.touched.insert(range));
        }
        let width = self.touched.words.len();
        self.live_in.clear();
        self.live_in.resize(func.block_count() * width, 0);
        self.is_stacked.clear();
        self.is_stacked.resize(func.block_count(), true);
        self.stack.extend(func.blocks());
        while let Some(block) = self.stack.pop() {
            self.is_stacked[block.index()] = false;
            let mut live = self.live_out(func, block);
            func[block].insts.iter().rev().for_each(|&inst| live.step_back(func, inst));
            let known = &mut self.live_in[block.index() * width..][..width];
            if *known != *live.words {
                known.copy_from_slice(&live.words);
                for edge in func.graphs().iter().flat_map(|&graph| func.preds_in(graph, block)) {
                    if !std::mem::replace(&mut self.is_stacked[edge.block.index()], true) {
                        self.stack.push(edge.block);
                    }
                }
            }
        }
    }

    /// What is live where an edge of `graph` starts: `into` is its index among the predecessors of `to`.
    pub fn on_edge(&self, func: &Function, graph: Graph, to: Block, into: usize) -> RegSet {
        let mut live = self.graphs[graph as usize].clone();
        let width = live.words.len();
        live.words.iter_mut().zip(&self.live_in[to.index() * width..]).for_each(|(word, known)| *word &= known);
        let phis = edges::phis_on(func, graph, to);
        phis.iter().filter_map(|&phi| range_of(func.isa, func.results(phi)[0])).for_each(|range| live.remove(range));
        phis.iter().filter_map(|&phi| range_of(func.isa, func.sources(phi)[into])).for_each(|range| live.insert(range));
        live
    }

    pub fn live_out(&self, func: &Function, block: Block) -> RegSet {
        let mut live = self.touched.clone();
        live.words.fill(0);
        for &graph in func.graphs() {
            for edge in func.succs_in(graph, block) {
                let other = self.on_edge(func, graph, edge.block, edge.index());
                live.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
            }
        }
        live
    }
}
