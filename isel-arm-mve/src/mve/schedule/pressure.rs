//! How many registers a loop needs in a given order, before it has any.

use std::ops::{Add, Sub};

use lanec_ir::{Block, Constraints, Function, Graph, Operand, Table, UseCounts, Value};
use smallvec::SmallVec;

use super::graph::{Node, Set, index_of};
use crate::machine::{CORE_BANK, FLOAT_BANK, FLOAT_UNITS};

/// A number of core registers, and one of S registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Load {
    core: i16,
    float: i16,
}

impl Add for Load {
    type Output = Load;

    fn add(self, other: Load) -> Load {
        Load { core: self.core + other.core, float: self.float + other.float }
    }
}

impl Sub for Load {
    type Output = Load;

    fn sub(self, other: Load) -> Load {
        Load { core: self.core - other.core, float: self.float - other.float }
    }
}

impl Load {
    /// What a loop can have. One core register is left over, since some operands must be even, odd or low.
    const LIMIT: Load = Load { core: 12, float: FLOAT_UNITS as i16 };
    /// The S registers of a Q register.
    const VECTOR: i16 = 4;

    fn of(func: &Function, value: Operand) -> Load {
        match func.isa.class(value.ty()) {
            Some(class) if class.bank == CORE_BANK => Load { core: 1, float: 0 },
            Some(class) if class.bank == FLOAT_BANK => Load { core: 0, float: class.size as i16 },
            _ => Load::default(),
        }
    }

    pub fn max(self, other: Load) -> Load {
        Load { core: self.core.max(other.core), float: self.float.max(other.float) }
    }

    /// How many registers are lacking.
    pub fn excess(self) -> i32 {
        let over = (self - Load::LIMIT).max(Load::default());
        i32::from(over.core + (over.float + Load::VECTOR - 1) / Load::VECTOR)
    }

    /// Whether there is room for `more`.
    pub fn admits(self, more: Load) -> bool {
        let over = self + more - Load::LIMIT;
        (more.core <= 0 || over.core <= 0) && (more.float <= 0 || over.float <= 0)
    }

    /// Whether it is more than nothing in either bank.
    pub fn is_positive(self) -> bool {
        self.core > 0 || self.float > 0
    }
}

/// What one instruction does to the registers.
#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    takes: Load,
    /// The lives that end within the turn and that it reads, each with whether it still does while it writes.
    reads: SmallVec<[(u16, bool); 4]>,
}

/// One value of a loop.
#[derive(Clone, Debug)]
struct Life {
    value: Value,
    load: Load,
    readers: Set,
    /// How many sources in the loop name it.
    uses: u32,
    /// The instruction that makes it on this turn, or for a phi on the last.
    maker: Option<u8>,
    is_phi: bool,
    /// Whether it is still needed at the end of a turn.
    lasts: bool,
}

/// The values of one loop. With none, every order needs no registers.
#[derive(Debug, Default)]
pub(super) struct Pressure {
    lives: Vec<Life>,
    /// For each value, one more than its index in `lives`, or 0.
    indices: Table<Value, u16>,
    /// What is live at the top.
    pub entry: Load,
}

impl Pressure {
    /// Finds the values of the loop `block`, and adds to its `nodes` the order that they impose.
    pub fn link_values(&mut self, nodes: &mut [Node], func: &Function, block: Block, uses: &UseCounts) {
        self.lives.drain(..).for_each(|life| self.indices[life.value] = 0);
        self.indices.grow(func.value_bound(), 0);
        for &phi in &func[block].phis {
            self.life(func, func.result(phi)).into_iter().for_each(|life| life.is_phi = true);
        }
        (0..nodes.len()).for_each(|index| self.note_operands(func, &mut nodes[index], index));
        self.entry =
            self.lives.iter().filter(|life| life.maker.is_none()).fold(Load::default(), |all, life| all + life.load);
        for life in &mut self.lives {
            life.lasts = life.maker.is_none() && !life.is_phi || uses.of(func.operand(life.value)) > life.uses;
        }
        self.link_phis(nodes, func, block);
        nodes.iter_mut().for_each(|node| self.note_reads(func, node));
    }

    fn life(&mut self, func: &Function, operand: Operand) -> Option<&mut Life> {
        let value = operand.as_value()?;
        if self.indices[value] == 0 {
            let load = Load::of(func, func.operand(value));
            self.lives.push(Life { value, load, readers: 0, uses: 0, maker: None, is_phi: false, lasts: false });
            self.indices[value] = self.lives.len() as u16;
        }
        self.lives.get_mut(usize::from(self.indices[value]) - 1)
    }

    fn note_operands(&mut self, func: &Function, node: &mut Node, index: usize) {
        let (results, sources) = (func.results(node.inst), func.sources(node.inst));
        for (place, &source) in sources.iter().enumerate() {
            let Some(life) = self.life(func, source) else { continue };
            // Overwriting a value ahead of its other readers would cost a copy.
            if results.iter().any(|result| result.tie() == Some(place)) {
                node.after |= life.readers & !(1 << index);
            }
            node.after |= life.maker.map_or(0, |maker| 1 << maker);
            life.readers |= 1 << index;
            life.uses += 1;
        }
        for &result in results {
            if let Some(life) = self.life(func, result) {
                life.maker = Some(index as u8);
                node.demand.takes = node.demand.takes + life.load;
            }
        }
    }

    /// Keeps the readers of each phi ahead of its next value, where they are, so that one register does for both.
    fn link_phis(&mut self, nodes: &mut [Node], func: &Function, block: Block) -> Option<()> {
        let back = func.pred_index(Graph::Linear, block, block)?;
        for &phi in &func[block].phis {
            let maker =
                self.life(func, func.sources(phi)[back]).filter(|next| !next.is_phi).and_then(|next| next.maker);
            if let (Some(maker), Some(life)) = (maker, self.life(func, func.result(phi))) {
                nodes[usize::from(maker)].after |= life.readers & ((1 << maker) - 1);
                life.maker = Some(maker);
            }
        }
        Some(())
    }

    fn note_reads(&self, func: &Function, node: &mut Node) {
        let offsets = index_of(func, node.inst);
        for &source in func.sources(node.inst) {
            let Some(index) = source.as_value().map(|value| self.indices[value] - 1) else { continue };
            let life = &self.lives[usize::from(index)];
            node.producers |= life.maker.map_or(0, |maker| 1 << maker);
            if offsets == Some(source) {
                node.index_maker = life.maker;
            }
            if !life.lasts && node.demand.reads.iter().all(|read| read.0 != index) {
                node.demand.reads.push((index, source.constraints().contains(Constraints::LATE)));
            }
        }
    }

    /// What the instruction `index` adds while it runs and once it is over, if those in `waiting` are yet to come.
    pub fn change(&self, nodes: &[Node], index: usize, waiting: Set) -> (Load, Load) {
        let demand = &nodes[index].demand;
        demand.reads.iter().fold((demand.takes, demand.takes), |(during, after), &(life, is_late)| {
            let life = &self.lives[usize::from(life)];
            if life.readers & waiting & !(1 << index) != 0 {
                return (during, after);
            }
            (if is_late { during } else { during - life.load }, after - life.load)
        })
    }

    /// Each instruction of `order`, with what is live while it runs.
    pub fn levels<'a>(&'a self, nodes: &'a [Node], order: &'a [u8]) -> impl Iterator<Item = (u8, Load)> + 'a {
        order.iter().scan((self.entry, Set::MAX), move |(live, waiting), &index| {
            let (during, after) = self.change(nodes, index.into(), *waiting);
            let level = live.max(*live + during);
            (*live, *waiting) = (*live + after, *waiting & !(1 << index));
            Some((index, level))
        })
    }
}
