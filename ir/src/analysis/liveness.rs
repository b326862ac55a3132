//! Which values are live where blocks meet (P10).

use crate::{Block, Error, Function, Graph, Inst, Result, Table, Value};
use cranelift_entity::EntityRef;

const NONE: u32 = u32::MAX;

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
    is_used: bool,
}

/// A list of values for each block, filled in any order and then sorted by block.
#[derive(Clone, Debug, Default)]
struct Lists {
    found: Vec<(Block, Value)>,
    /// The value that was last added for each block.
    latest: Table<Block, u32>,
    bounds: Vec<u32>,
    values: Vec<Value>,
}

impl Lists {
    fn reset(&mut self, blocks: usize) {
        self.found.clear();
        self.latest.reset(blocks, NONE);
        self.bounds.clear();
        self.bounds.resize(blocks + 2, 0);
    }

    /// Adds `value` unless it is there. All entries of one value are added before those of the next.
    #[inline]
    fn add(&mut self, block: Block, value: Value) -> bool {
        let is_new = std::mem::replace(&mut self.latest[block], value.as_u32()) != value.as_u32();
        if is_new {
            self.found.push((block, value));
            self.bounds[block.index() + 2] += 1;
        }
        is_new
    }

    fn sort(&mut self) {
        (1..self.bounds.len()).for_each(|index| self.bounds[index] += self.bounds[index - 1]);
        self.values.clear();
        self.values.resize(self.found.len(), Value::new(0));
        for &(block, value) in &self.found {
            let next = &mut self.bounds[block.index() + 1];
            self.values[*next as usize] = value;
            *next += 1;
        }
    }

    #[inline]
    fn of(&self, block: Block) -> &[Value] {
        &self.values[self.bounds[block.index()] as usize..self.bounds[block.index() + 1] as usize]
    }
}

/// The values that are live into and out of each block, each along the graph of its class.
///
/// It walks up from each use to the definition, so time and memory are in step with the size of the sets.
/// A phi reads its source at the end of the predecessor, and its result is not live-in. A phi that only
/// dead phis use is dead, and keeps nothing alive.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    states: Table<Value, ValueState>,
    uses: Vec<DistantUse>,
    live_in: Lists,
    live_out: Lists,
    phis: Vec<(Block, Inst)>,
    stack: Vec<Block>,
}

impl Liveness {
    /// Computes the sets of `func`, which is in SSA form. It fails if a value is live on entry.
    pub fn compute(&mut self, func: &Function) -> Result<()> {
        self.find_uses(func);
        self.find_phi_uses(func);
        self.live_in.reset(func.block_count());
        self.live_out.reset(func.block_count());
        if !self.uses.is_empty() {
            for value in (0..func.value_bound()).map(Value::new) {
                if self.states[value].first_distant_use != NONE {
                    self.trace(func, value)?;
                }
            }
        }
        self.live_in.sort();
        self.live_out.sort();
        Ok(())
    }

    fn find_uses(&mut self, func: &Function) {
        self.states.reset(func.value_bound(), ValueState { home: NONE, first_distant_use: NONE, is_used: false });
        self.uses.clear();
        for block in func.blocks() {
            for &phi in &func[block].phis {
                self.define(func, phi, block);
            }
            for &inst in &func[block].insts {
                for value in func.sources(inst).iter().filter_map(|source| source.as_value()) {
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
        for value in func.results(inst).iter().filter_map(|result| result.as_value()) {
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
                    let definition = func.definition(value).filter(|&inst| func.opcode(inst) == crate::Opcode::PHI);
                    self.phis.extend(definition.map(|phi| (Block::from_u32(state.home), phi)));
                }
            }
        }
    }

    fn trace(&mut self, func: &Function, value: Value) -> Result<()> {
        let ValueState { home, first_distant_use: mut next, .. } = self.states[value];
        let graph = if func.has_logical_graph { func.isa.graph(func.value_type(value)) } else { Graph::Linear };
        while let Some(&DistantUse { block, by_phi, next: following }) = self.uses.get(next as usize) {
            next = following;
            if by_phi {
                self.live_out.add(block, value);
            }
            if !(by_phi && block.as_u32() == home) && self.live_in.add(block, value) {
                self.stack.push(block);
            }
        }
        while let Some(block) = self.stack.pop() {
            let preds = func.preds_in(graph, block);
            if preds.is_empty() {
                self.stack.clear();
                let origin = func.definition(value).map(|inst| func.origin(inst)).unwrap_or_default();
                return Err(Error::invalid(origin, format!("{value} is live into {block}, where nothing defines it")));
            }
            for edge in preds {
                let is_new = self.live_out.add(edge.block, value);
                if is_new && edge.block.as_u32() != home && self.live_in.add(edge.block, value) {
                    self.stack.push(edge.block);
                }
            }
        }
        Ok(())
    }

    /// The values that are live at the top of `block`, its phis aside, by rising number.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.live_in.of(block)
    }

    /// The values that are live at the end of `block`, those for its successors' phis included, by rising number.
    #[inline]
    pub fn live_out(&self, block: Block) -> &[Value] {
        self.live_out.of(block)
    }

    /// Whether `value` is live at the top of `block`.
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }

    /// Whether `value` is live at the end of `block`.
    pub fn is_live_out(&self, block: Block, value: Value) -> bool {
        self.live_out(block).binary_search(&value).is_ok()
    }

    /// Whether an instruction or a live phi reads `value`.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.states[value].is_used
    }
}
