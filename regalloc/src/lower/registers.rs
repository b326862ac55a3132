//! Which registers are live, for the few places that need a spare one.

use crate::{
    file::MAX_BANKS,
    operands::{clobbers, range_of, units_of},
    units::{WORD_BITS, words_of},
};
use lanec_ir::{BankId, Block, Edge, EntityRef, Flags, Function, Graph, Inst, Isa, Reg, RegRange};

/// A bit for each unit of each bank.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct RegSet {
    /// The first word of each bank.
    firsts: [u8; MAX_BANKS],
    words: Vec<u64>,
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

    /// Calls `visit` with the index of each word that `range` touches, and its bits there.
    #[inline]
    fn visit(firsts: &[u8; MAX_BANKS], range: RegRange, mut visit: impl FnMut(usize, u64)) {
        let (first, unit) = (usize::from(firsts[usize::from(range.start.bank().0) % MAX_BANKS]), range.start.unit());
        if range.units == 1 && unit < crate::MAX_UNITS {
            return visit(first + usize::from(unit / WORD_BITS), 1 << (unit % WORD_BITS));
        }
        words_of(units_of(range)).for_each(|(word, bits)| visit(first + word, bits));
    }

    #[inline]
    pub fn insert(&mut self, range: RegRange) {
        Self::visit(&self.firsts, range, |word, bits| self.words[word] |= bits);
    }

    #[inline]
    pub fn remove(&mut self, range: RegRange) {
        Self::visit(&self.firsts, range, |word, bits| self.words[word] &= !bits);
    }

    #[inline]
    pub fn overlaps(&self, range: RegRange) -> bool {
        let mut common = 0;
        Self::visit(&self.firsts, range, |word, bits| common |= self.words[word] & bits);
        common != 0
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.overlaps(RegRange { start: reg, units: 1 })
    }

    /// Goes from after `inst` to before it, and tells of each register that it overwrites.
    #[inline]
    pub fn step_back(&mut self, func: &Function, inst: Inst, mut overwritten: impl FnMut(RegRange)) {
        // The rest of a bundle reads what was there before.
        let results = if func[inst].flags.contains(Flags::JOINS_NEXT) { &[] } else { func.results(inst) };
        let ranges = results.iter().filter_map(|&result| range_of(func.isa, result));
        ranges.chain(clobbers(func, inst).iter().copied()).for_each(|range| {
            self.remove(range);
            overwritten(range);
        });
        func.sources(inst).iter().filter_map(|&source| range_of(func.isa, source)).for_each(|range| self.insert(range));
    }
}

#[derive(Debug, Default)]
pub(super) struct LiveRegisters {
    /// The registers that are live into each block, after its phis.
    live_in: Vec<u64>,
    /// The registers that some instruction writes or destroys, and so cost nothing more to use.
    pub touched: RegSet,
    /// For each graph, the registers whose values follow it.
    graphs: [RegSet; 2],
    /// For each block, the registers that it reads before it writes them, and then all that it writes.
    effects: Vec<u64>,
    stack: Vec<Block>,
    is_stacked: Vec<bool>,
}

impl LiveRegisters {
    pub fn compute(&mut self, func: &Function, file: &crate::file::RegisterFile) {
        self.touched = RegSet::empty(func.isa);
        self.graphs = [self.touched.clone(), self.touched.clone()];
        for (index, bank) in file.banks.iter().enumerate() {
            let start = Reg::new(BankId(index as u8), 0);
            self.graphs[bank.graph as usize].insert(RegRange { start, units: func.isa.banks[index].units });
        }
        let width = self.touched.words.len();
        self.summarise(func);
        self.live_in.clear();
        self.live_in.resize(func.block_count() * width, 0);
        self.is_stacked.clear();
        self.is_stacked.resize(func.block_count(), true);
        self.stack.extend(func.blocks());
        let (mut live, mut spare) = (self.touched.clone(), self.touched.clone());
        while let Some(block) = self.stack.pop() {
            self.is_stacked[block.index()] = false;
            self.find_live_out(func, block, &mut live, &mut spare);
            let (read, written) = self.effects[block.index() * 2 * width..][..2 * width].split_at(width);
            live.words
                .iter_mut()
                .zip(read)
                .zip(written)
                .for_each(|((live, read), written)| *live = *live & !written | read);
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

    fn summarise(&mut self, func: &Function) {
        self.effects.clear();
        let (mut read, mut written) = (self.touched.clone(), self.touched.clone());
        for block in func.blocks() {
            read.words.fill(0);
            written.words.fill(0);
            for &inst in func[block].insts.iter().rev() {
                read.step_back(func, inst, |range| written.insert(range));
            }
            self.effects.extend(read.words.iter().chain(&written.words));
            self.touched.words.iter_mut().zip(&written.words).for_each(|(touched, written)| *touched |= written);
        }
    }

    /// What is live where the edge of `graph` to a successor starts.
    pub fn on_edge(&self, func: &Function, graph: Graph, edge: Edge) -> RegSet {
        let mut live = self.touched.clone();
        self.find_on_edge(func, graph, edge, &mut live);
        live
    }

    #[inline]
    fn find_on_edge(&self, func: &Function, graph: Graph, edge: Edge, live: &mut RegSet) {
        let known =
            self.live_in[edge.block.index() * live.words.len()..].iter().zip(&self.graphs[graph as usize].words);
        live.words.iter_mut().zip(known).for_each(|(word, (known, mask))| *word = known & mask);
        let phis = func[edge.block].phis.iter().filter(|&&phi| func.phi_graph(phi) == graph);
        phis.clone().filter_map(|&phi| range_of(func.isa, func.results(phi)[0])).for_each(|range| live.remove(range));
        phis.filter_map(|&phi| range_of(func.isa, func.sources(phi)[edge.index()]))
            .for_each(|range| live.insert(range));
    }

    pub fn live_out(&self, func: &Function, block: Block) -> RegSet {
        let mut live = self.touched.clone();
        self.find_live_out(func, block, &mut live, &mut self.touched.clone());
        live
    }

    fn find_live_out(&self, func: &Function, block: Block, live: &mut RegSet, spare: &mut RegSet) {
        live.words.fill(0);
        for &graph in func.graphs() {
            for &edge in func.succs_in(graph, block) {
                self.find_on_edge(func, graph, edge, spare);
                live.words.iter_mut().zip(&spare.words).for_each(|(word, other)| *word |= other);
            }
        }
    }
}
