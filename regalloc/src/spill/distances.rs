//! How far it is to the next use of each value of one bank, across blocks.

use crate::{edges, survey::Survey};
use lanec_ir::{Block, EntityRef, Function, Graph, Table, Value, analysis::Loops};

/// A number of instructions, with penalties for unlikely edges.
pub(super) type Distance = u32;

pub(super) const NEVER: Distance = Distance::MAX;
/// What leaving a loop adds, so that any use inside the loop is nearer.
pub(super) const LOOP_EXIT: Distance = 1 << 20;
/// What an edge adds for each time that it is not taken.
const UNLIKELY: f32 = 8.0;
const MOST_UNLIKELY: f32 = 4096.0;

/// A live-in value or phi of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub value: Value,
    pub distance: Distance,
    /// For a phi, its index in the block.
    pub phi: Option<u32>,
    is_used_here: bool,
}

#[derive(Debug, Default)]
pub(super) struct Distances {
    entries: Vec<Entry>,
    firsts: Vec<usize>,
    /// The distance of each value from the place that was last looked at.
    pub current: Table<Value, Distance>,
}

/// What the distances depend on.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub func: &'a Function,
    pub survey: &'a Survey,
    pub loops: &'a Loops,
    pub bank: usize,
    pub graph: Graph,
}

impl Distances {
    pub fn compute(&mut self, scope: Scope<'_>) {
        self.current.reset(scope.func.value_bound(), NEVER);
        self.entries.clear();
        self.firsts.clear();
        for block in scope.func.blocks() {
            self.firsts.push(self.entries.len());
            self.list_entries(scope, block);
        }
        self.firsts.push(self.entries.len());
        // A second pass takes distances round the innermost back edge. What lies past an outer one is far anyway.
        scope.func.blocks().rev().for_each(|block| self.update(scope, block));
        let is_on_cycle = |&block: &Block| scope.loops.of(block).is_some() || !scope.loops.is_reducible();
        scope.func.blocks().rev().filter(is_on_cycle).for_each(|block| self.update(scope, block));
    }

    fn list_entries(&mut self, Scope { func, survey, bank, graph, .. }: Scope<'_>, block: Block) {
        let first = self.entries.len();
        let entry = |value, phi| Entry { value, distance: NEVER, phi, is_used_here: false };
        let live_in = survey
            .liveness
            .live_in_on(graph, block)
            .iter()
            .filter(|&&value| survey.file.class_of(func, value).bank == bank);
        self.entries.extend(live_in.map(|&value| entry(value, None)));
        for (index, &phi) in (0..).zip(&func[block].phis) {
            self.entries
                .extend(survey.file.value_in(bank, func.results(phi)[0]).map(|value| entry(value, Some(index))));
        }
        if self.entries.len() == first {
            return;
        }
        self.entries[first..].iter().for_each(|entry| self.current[entry.value] = NEVER);
        for (index, &inst) in func[block].insts.iter().enumerate().rev() {
            func.source_values(inst).for_each(|value| self.current[value] = index as u32);
        }
        for entry in &mut self.entries[first..] {
            entry.distance = self.current[entry.value];
            entry.is_used_here = entry.distance != NEVER;
        }
    }

    fn update(&mut self, scope: Scope<'_>, block: Block) {
        let range = self.firsts[block.index()]..self.firsts[block.index() + 1];
        if self.entries[range.clone()].iter().any(|entry| !entry.is_used_here) {
            self.entries[range.clone()].iter().for_each(|entry| self.current[entry.value] = NEVER - 1);
            self.pull(scope, block);
            let passing = self.entries[range].iter_mut().filter(|entry| !entry.is_used_here);
            passing.for_each(|entry| entry.distance = self.current[entry.value]);
        }
    }

    /// Sets the current distance of each value that is live out of `block`, counted from the block's top.
    pub fn look_from_end(&mut self, scope: Scope<'_>, block: Block) {
        scope.survey.liveness.live_out_on(scope.graph, block).iter().for_each(|&value| self.current[value] = NEVER - 1);
        self.pull(scope, block);
    }

    /// Lowers the current distances to those that the successors of `block` offer.
    fn pull(&mut self, Scope { func, loops, graph, .. }: Scope<'_>, block: Block) {
        for edge in func.succs_in(graph, block) {
            let misses = func[block].frequency / edges::frequency(func, graph, block, edge.block) - 1.0;
            let leaves_loop = loops.of(block).is_some_and(|inner| !loops.contains(inner, edge.block));
            let penalty = if leaves_loop { LOOP_EXIT } else { (misses * UNLIKELY).clamp(0.0, MOST_UNLIKELY) as u32 };
            let length = func[block].insts.len() as u32 + penalty;
            for entry in &self.entries[self.firsts[edge.block.index()]..self.firsts[edge.block.index() + 1]] {
                let source = |phi: u32| func.sources(func[edge.block].phis[phi as usize])[edge.index()].as_value();
                if let Some(value) = entry.phi.map_or(Some(entry.value), source) {
                    self.current[value] = self.current[value].min(entry.distance.saturating_add(length));
                }
            }
        }
    }

    pub fn phis(&self, block: Block) -> &[Entry] {
        let entries = self.entries(block);
        &entries[entries.partition_point(|entry| entry.phi.is_none())..]
    }

    /// The live-in values of `block`, then its phis.
    pub fn entries(&self, block: Block) -> &[Entry] {
        &self.entries[self.firsts[block.index()]..self.firsts[block.index() + 1]]
    }
}
