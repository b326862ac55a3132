//! Which values are live where blocks meet (P10).

use crate::{Block, Error, Function, Graph, Inst, Opcode, Result, Table, Value};
use cranelift_entity::EntityRef;

const NONE: u32 = u32::MAX;
const WORD_BITS: usize = u64::BITS as usize;
const IN: usize = 0;
const OUT: usize = 1;

/// A use of a value outside the block that defines it, or by a phi.
#[derive(Clone, Copy, Debug)]
struct DistantUse {
    /// For a phi, the predecessor.
    block: Block,
    by_phi: bool,
    /// The value's next such use.
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct ValueState {
    /// The number of the block that defines it.
    home: u32,
    first_distant_use: u32,
    /// Its place among the values that have distant uses.
    rank: u32,
    is_used: bool,
}

/// Which of 64 values of neighbouring ranks are live into and out of a block.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    index: u32,
    bits: [u64; 2],
}

/// The values that are live at one end of a block.
#[derive(Clone, Copy, Debug, Default)]
pub struct LiveSet<'a> {
    /// By rising index. Those that would be empty at both ends are left out.
    words: &'a [Word],
    side: usize,
    ranked: &'a [Value],
}

impl<'a> LiveSet<'a> {
    /// The values: those on the linear graph by rising number, then those on the logical one.
    #[inline]
    pub fn iter(self) -> LiveValues<'a> {
        self.without(Self::default())
    }

    /// The values that are not in `other`. It takes a step for each of them, and one for every 64 others.
    #[inline]
    pub fn without(self, other: Self) -> LiveValues<'a> {
        LiveValues { set: self, other, first: 0, bits: 0 }
    }

    /// How many values there are.
    pub fn len(self) -> usize {
        self.words.iter().map(|word| word.bits[self.side].count_ones() as usize).sum()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.iter().next().is_none()
    }

    #[inline]
    fn has_rank(self, rank: u32) -> bool {
        let found = self.words.binary_search_by_key(&(rank / u64::BITS), |word| word.index);
        found.is_ok_and(|index| self.words[index].bits[self.side] >> (rank % u64::BITS) & 1 != 0)
    }
}

impl<'a> IntoIterator for LiveSet<'a> {
    type Item = &'a Value;
    type IntoIter = LiveValues<'a>;

    #[inline]
    fn into_iter(self) -> LiveValues<'a> {
        self.iter()
    }
}

/// An iterator over a [`LiveSet`].
#[derive(Clone, Debug)]
pub struct LiveValues<'a> {
    set: LiveSet<'a>,
    other: LiveSet<'a>,
    /// The rank of the lowest of `bits`.
    first: usize,
    bits: u64,
}

impl<'a> Iterator for LiveValues<'a> {
    type Item = &'a Value;

    #[inline]
    fn next(&mut self) -> Option<&'a Value> {
        while self.bits == 0 {
            let word = self.set.words.split_off_first()?;
            (self.first, self.bits) = (word.index as usize * WORD_BITS, word.bits[self.set.side % 2]);
            while let Some(other) = self.other.words.first().filter(|other| other.index <= word.index) {
                self.bits &= if other.index == word.index { !other.bits[self.other.side % 2] } else { u64::MAX };
                self.other.words = &self.other.words[1..];
            }
        }
        let bit = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(&self.set.ranked[self.first + bit])
    }
}

/// What is known of one block while 64 values are traced.
#[derive(Clone, Copy, Debug, Default)]
struct Trace {
    bits: [u64; 2],
    defined: u64,
    is_touched: bool,
}

/// The values that are live into and out of each block, each along the graph of its class.
///
/// It walks up from the uses to the definitions, for 64 values at a time, so time and memory are at most in
/// step with the size of the sets. A phi reads its source at the end of the predecessor, and its result is
/// not live-in. A phi that only dead phis use is dead, and keeps nothing alive.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    states: Table<Value, ValueState>,
    uses: Vec<DistantUse>,
    ranked: Vec<Value>,
    /// The words of each block, for one graph and then the other.
    words: Vec<Word>,
    bounds: Vec<u32>,
    /// Words as they are found, each with the index of its list.
    found: Vec<(u32, Word)>,
    traces: Table<Block, Trace>,
    touched: Vec<Block>,
    /// A bit for each block whose live-in values have yet to be passed up.
    waiting: Vec<u64>,
    phis: Vec<(Block, Inst)>,
}

impl Liveness {
    /// Computes the sets of `func`, which is in SSA form. It fails if a value is live on entry.
    pub fn compute(&mut self, func: &Function) -> Result<()> {
        self.find_uses(func);
        self.find_phi_uses(func);
        self.ranked.clear();
        self.found.clear();
        self.touched.clear();
        self.traces.reset(func.block_count(), Trace::default());
        self.waiting.clear();
        self.waiting.resize(func.block_count().div_ceil(WORD_BITS), 0);
        for &graph in if self.uses.is_empty() { &[] } else { func.graphs() } {
            let first = self.rank(func, graph);
            (first..self.ranked.len()).step_by(WORD_BITS).try_for_each(|first| self.trace(func, graph, first))?;
        }
        self.sort(func);
        Ok(())
    }

    fn find_uses(&mut self, func: &Function) {
        let unknown = ValueState { home: NONE, first_distant_use: NONE, rank: NONE, is_used: false };
        self.states.reset(func.value_bound(), unknown);
        self.uses.clear();
        for block in func.blocks() {
            for &phi in &func[block].phis {
                self.define(func, phi, block);
            }
            for &inst in &func[block].insts {
                for value in func.source_values(inst) {
                    self.states[value].is_used = true;
                    if self.states[value].home != block.as_u32() {
                        self.add_use(value, block, false);
                    }
                }
                self.define(func, inst, block);
            }
        }
    }

    #[inline]
    fn define(&mut self, func: &Function, inst: Inst, block: Block) {
        for value in func.result_values(inst) {
            self.states[value].home = block.as_u32();
        }
    }

    #[inline]
    fn add_use(&mut self, value: Value, block: Block, by_phi: bool) {
        let next = std::mem::replace(&mut self.states[value].first_distant_use, self.uses.len() as u32);
        self.uses.push(DistantUse { block, by_phi, next });
    }

    fn find_phi_uses(&mut self, func: &Function) {
        for block in func.blocks() {
            let is_live = |phi: &&Inst| func.results(**phi)[0].as_value().is_some_and(|own| self.states[own].is_used);
            self.phis.extend(func[block].phis.iter().filter(is_live).map(|&phi| (block, phi)));
        }
        while let Some((block, phi)) = self.phis.pop() {
            for (edge, source) in func.preds_in(func.phi_graph(phi), block).iter().zip(func.sources(phi)) {
                let Some(value) = source.as_value() else { continue };
                self.add_use(value, edge.block, true);
                let state = &mut self.states[value];
                if !std::mem::replace(&mut state.is_used, true) && state.home != NONE {
                    let definition = func.definition(value).filter(|&inst| func.opcode(inst) == Opcode::PHI);
                    self.phis.extend(definition.map(|phi| (Block::from_u32(state.home), phi)));
                }
            }
        }
    }

    /// Ranks the values on `graph` that have distant uses, from the start of a word, and gives the first rank.
    fn rank(&mut self, func: &Function, graph: Graph) -> usize {
        let first = self.ranked.len().next_multiple_of(WORD_BITS);
        self.ranked.resize(first, Value::new(0));
        for value in (0..func.value_bound()).map(Value::new) {
            let is_on_graph = || !func.has_logical_graph || func.isa.graph(func.value_type(value)) == graph;
            if self.states[value].first_distant_use != NONE && is_on_graph() {
                self.states[value].rank = self.ranked.len() as u32;
                self.ranked.push(value);
            }
        }
        first
    }

    #[inline]
    fn touch(&mut self, block: Block) -> &mut Trace {
        if !std::mem::replace(&mut self.traces[block].is_touched, true) {
            self.touched.push(block);
        }
        &mut self.traces[block]
    }

    /// Makes `bits` live into `block`, and gives one more than the index of its word in `waiting` if any is new.
    #[inline]
    fn enliven(&mut self, block: Block, bits: u64) -> usize {
        let live = &mut self.touch(block).bits[IN];
        if bits & !*live == 0 {
            return 0;
        }
        *live |= bits;
        self.waiting[block.index() / WORD_BITS] |= 1 << (block.index() % WORD_BITS);
        block.index() / WORD_BITS + 1
    }

    #[inline]
    fn enliven_end(&mut self, block: Block, bits: u64) -> usize {
        let trace = self.touch(block);
        trace.bits[OUT] |= bits;
        let passing = bits & !trace.defined;
        self.enliven(block, passing)
    }

    /// Finds where the values of the word that starts at rank `first` are live. The last block goes first.
    fn trace(&mut self, func: &Function, graph: Graph, first: usize) -> Result<()> {
        let mut end = 0;
        for rank in first..self.ranked.len().min(first + WORD_BITS) {
            let (ValueState { home, first_distant_use: mut next, .. }, bit) =
                (self.states[self.ranked[rank]], 1 << (rank - first));
            if home != NONE {
                self.touch(Block::from_u32(home)).defined |= bit;
            }
            while let Some(&DistantUse { block, by_phi, next: following }) = self.uses.get(next as usize) {
                end = end.max(if by_phi { self.enliven_end(block, bit) } else { self.enliven(block, bit) });
                next = following;
            }
        }
        while let Some(index) = self.waiting[..end].iter().rposition(|&word| word != 0) {
            let bit = self.waiting[index].ilog2() as usize;
            self.waiting[index] ^= 1 << bit;
            let block = Block::new(index * WORD_BITS + bit);
            let (bits, preds) = (self.traces[block].bits[IN], func.preds_in(graph, block));
            if preds.is_empty() {
                let value = self.ranked[first + bits.trailing_zeros() as usize];
                let origin = func.definition(value).map(|inst| func.origin(inst)).unwrap_or_default();
                return Err(Error::invalid(origin, format!("{value} is live into {block}, where nothing defines it")));
            }
            end = preds.iter().fold(index + 1, |end, edge| end.max(self.enliven_end(edge.block, bits)));
        }
        for block in self.touched.drain(..) {
            let word = Word { index: (first / WORD_BITS) as u32, bits: std::mem::take(&mut self.traces[block]).bits };
            self.found.push((list(block, graph) as u32, word));
        }
        Ok(())
    }

    fn sort(&mut self, func: &Function) {
        self.bounds.clear();
        self.bounds.resize(2 * func.block_count() + 2, 0);
        self.found.iter().for_each(|&(list, _)| self.bounds[list as usize + 2] += 1);
        (1..self.bounds.len()).for_each(|index| self.bounds[index] += self.bounds[index - 1]);
        self.words.resize(self.found.len(), Word::default());
        for &(list, word) in &self.found {
            let next = &mut self.bounds[list as usize + 1];
            self.words[*next as usize] = word;
            *next += 1;
        }
    }

    #[inline]
    fn set(&self, lists: std::ops::Range<usize>, side: usize) -> LiveSet<'_> {
        let words = &self.words[self.bounds[lists.start] as usize..self.bounds[lists.end] as usize];
        LiveSet { words, side, ranked: &self.ranked }
    }

    /// The values that are live at the top of `block`, its phis aside.
    #[inline]
    pub fn live_in(&self, block: Block) -> LiveSet<'_> {
        self.set(list(block, Graph::Linear)..list(block, Graph::Logical) + 1, IN)
    }

    /// The values that are live at the end of `block`, those for its successors' phis included.
    #[inline]
    pub fn live_out(&self, block: Block) -> LiveSet<'_> {
        self.set(list(block, Graph::Linear)..list(block, Graph::Logical) + 1, OUT)
    }

    /// Those of [`live_in`](Self::live_in) that follow `graph`, which is one of [`Function::graphs`].
    #[inline]
    pub fn live_in_on(&self, graph: Graph, block: Block) -> LiveSet<'_> {
        self.set(list(block, graph)..list(block, graph) + 1, IN)
    }

    /// Those of [`live_out`](Self::live_out) that follow `graph`, which is one of [`Function::graphs`].
    #[inline]
    pub fn live_out_on(&self, graph: Graph, block: Block) -> LiveSet<'_> {
        self.set(list(block, graph)..list(block, graph) + 1, OUT)
    }

    /// Whether `value` is live at the top of `block`.
    #[inline]
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.live_in(block).has_rank(self.states[value].rank)
    }

    /// Whether `value` is live at the end of `block`.
    #[inline]
    pub fn is_live_out(&self, block: Block, value: Value) -> bool {
        self.live_out(block).has_rank(self.states[value].rank)
    }

    /// Whether an instruction or a live phi reads `value`.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.states[value].is_used
    }
}

/// The index of the list of words of `block` in `graph`.
#[inline]
fn list(block: Block, graph: Graph) -> usize {
    2 * block.index() + graph as usize
}
