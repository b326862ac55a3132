//! The backward sweep, which lowers register pressure and measures what is left.

use std::ops::{Add, AddAssign, Range, Sub, SubAssign};

use lanec_amdgpu_isa::{MAX_SOURCES, machine};
use lanec_ir::{Constraints, Function, Opcode, Table, Type, Value, analysis::Liveness};
use smallvec::SmallVec;

use super::graph::{Edge, Graph, NONE, Node, NodeId};
use crate::emit::Abi;

/// How many levels of an expression are looked at to see whether moving all of it down frees registers.
const DEPTH: u32 = 3;
/// How many readers of a tuple are looked at to keep them together.
const MAX_GATHERED: usize = 8;
/// The registers of the widest result that is no matrix.
const WIDEST_NUMBER: i32 = 2;

/// A number of registers of each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub vgprs: i32,
    pub sgprs: i32,
}

impl Pressure {
    #[inline]
    fn of(ty: Type) -> Self {
        let [sgprs, vgprs, _] = machine::registers(ty).map(i32::from);
        Self { vgprs, sgprs }
    }

    fn max(self, other: Self) -> Self {
        Self { vgprs: self.vgprs.max(other.vgprs), sgprs: self.sgprs.max(other.sgprs) }
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { vgprs: self.vgprs + other.vgprs, sgprs: self.sgprs + other.sgprs }
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { vgprs: self.vgprs - other.vgprs, sgprs: self.sgprs - other.sgprs }
    }
}

impl AddAssign for Pressure {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A value whose last use is in the region at hand.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub size: Pressure,
    /// The position of that use.
    pub position: u32,
    /// The instructions of the region that read it and are not placed yet.
    pub readers: u32,
}

/// An instruction in its new place.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub node: NodeId,
    /// The registers of its results that something reads.
    pub defined: Pressure,
    /// Where [`Plan::reads`] lists the endings that it reads.
    pub reads: Range<u32>,
}

/// An order of all instructions that needs few registers.
#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The position of each node.
    pub positions: Vec<u32>,
    /// The VGPRs, then the SGPRs, that are live after each step.
    pub live: [Vec<i16>; 2],
    pub endings: Vec<Ending>,
    pub reads: Vec<u32>,
    pub peak: Pressure,
    /// Whether loads were moved down only so that less is spilled.
    pub has_late_loads: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct ValueState {
    /// One more than the number of the block in whose sweep it is live now.
    live_in: u32,
    /// Its latest entry in [`Plan::endings`].
    ending: u32,
}

#[derive(Debug, Default)]
pub struct Sinker {
    plan: Plan,
    values: Table<Value, ValueState>,
    /// Nodes whose successors are all placed.
    freed: Vec<NodeId>,
    /// Nodes whose tuple has just become live.
    opened: Vec<NodeId>,
    live: Pressure,
    /// What marks the values that are live in the current block.
    mark: u32,
    first_ending: u32,
    /// The position after the next one to fill.
    end: u32,
    /// Above this many SGPRs they are worth as much as VGPRs.
    scarce_sgprs: i32,
    vgpr_limit: i32,
}

impl Sinker {
    pub fn run(&mut self, func: &Function, graph: &mut Graph, liveness: &Liveness, abi: &Abi) -> &mut Plan {
        let (plan, count) = (&mut self.plan, graph.nodes.len());
        plan.steps.resize(count, Step::default());
        plan.live.iter_mut().for_each(|live| live.resize(count, 0));
        plan.positions.clear();
        plan.positions.resize(count, NONE);
        plan.endings.clear();
        plan.reads.clear();
        (plan.peak, plan.has_late_loads) = (Pressure::default(), false);
        self.values.reset(func.value_bound(), ValueState::default());
        (self.end, self.scarce_sgprs) = (count as u32, abi.sgpr_limit() as i32 / 2);
        self.vgpr_limit = abi.vgpr_limit() as i32;

        let mut regions = graph.regions.len();
        for block in func.blocks().rev() {
            (self.mark, self.live) = (block.as_u32() + 1, Pressure::default());
            for &value in liveness.live_out(block) {
                self.values[value] = ValueState { live_in: self.mark, ending: NONE };
                self.live += Pressure::of(func.value_type(value));
            }
            let start = self.end - func[block].insts.len() as u32;
            while self.end > start {
                regions -= 1;
                self.region(func, graph, graph.regions[regions].nodes.clone());
                graph.regions[regions].live_in = self.live;
            }
            self.plan.peak = self.plan.peak.max(self.live);
        }
        &mut self.plan
    }

    fn region(&mut self, func: &Function, graph: &mut Graph, region: Range<NodeId>) {
        self.opened.clear();
        self.first_ending = self.plan.endings.len() as u32;
        for node in region.clone().rev() {
            if self.plan.positions[node as usize] != NONE {
                continue;
            }
            self.place(func, graph, node, region.start);
            if matches!(self.freed[..], [only] if only + 1 == node) {
                // It comes next anyway.
                self.freed.clear();
            }
            self.gather_readers(func, graph, region.start);
            while let Some(earlier) = self.freed.pop() {
                if self.plan.positions[earlier as usize] != NONE {
                    continue;
                }
                let gain = self.gain(func, graph, earlier, region.start, DEPTH, false);
                // Of loads that share an address, the first to move gains nothing, but lets the others follow.
                let leads = gain == 0 && self.live.vgprs > self.vgpr_limit && graph.nodes[earlier as usize].is_load;
                if gain > 0 || leads {
                    self.plan.has_late_loads |= leads;
                    self.place(func, graph, earlier, region.start);
                }
            }
        }
    }

    /// Places the other readers of the tuples that have just become live, where that costs nothing. Otherwise a sum over each
    /// lane of many tuples, one lane after the other, would keep all of them live.
    fn gather_readers(&mut self, func: &Function, graph: &mut Graph, first: NodeId) {
        while let Some(producer) = self.opened.pop() {
            let mut readers = SmallVec::<[NodeId; MAX_GATHERED]>::new();
            let is_free = |node: &NodeId| {
                graph.nodes[*node as usize].waiting_succs == 0 && self.plan.positions[*node as usize] == NONE
            };
            readers.extend(graph.succs(producer).take(MAX_GATHERED).map(|edge| edge.to).filter(is_free));
            for reader in readers {
                let sources =
                    func.sources(graph.nodes[reader as usize].inst).iter().filter_map(|source| source.as_value());
                let siblings = sources.filter(|&value| !self.is_live(value) && graph.definitions[value] == producer);
                let shared: i32 = siblings.map(|value| self.weight(func.value_type(value))).sum();
                if self.gain(func, graph, reader, first, 0, false) + shared >= 0 {
                    self.place(func, graph, reader, first);
                }
            }
        }
    }

    #[inline]
    fn is_live(&self, value: Value) -> bool {
        self.values[value].live_in == self.mark
    }

    #[inline]
    fn weight(&self, ty: Type) -> i32 {
        const VGPR_WEIGHT: i32 = 4;
        let size = Pressure::of(ty);
        size.vgprs * VGPR_WEIGHT + size.sgprs * if self.live.sgprs > self.scarce_sgprs { VGPR_WEIGHT } else { 1 }
    }

    /// The registers saved by placing `node` here, with the earlier nodes from `first` that only it reads. Dead results
    /// count only if it is `inner` to the expression. Below 1, this is only a bound.
    fn gain(&self, func: &Function, graph: &Graph, node: NodeId, first: NodeId, depth: u32, inner: bool) -> i32 {
        let (inst, mut gain) = (graph.nodes[node as usize].inst, 0);
        for result in func.results(inst) {
            if result.as_value().is_some_and(|value| inner || self.is_live(value)) {
                gain += self.weight(result.ty());
            }
        }
        // Sources that must stay where they are come first, since they often settle it.
        let (mut movable, mut count, mut previous) = ([(NONE, 0); MAX_SOURCES], 0, None);
        for source in func.sources(inst) {
            let Some(value) = source.as_value().filter(|&value| !self.is_live(value) && previous != Some(value)) else {
                continue;
            };
            let (producer, weight) = (graph.definitions[value], self.weight(func.value_type(value)));
            previous = Some(value);
            if depth > 0
                && count < MAX_SOURCES
                && (first..node).contains(&producer)
                && graph.nodes[producer as usize].waiting_succs == 1
            {
                movable[count] = (producer, weight);
                count += 1;
            } else {
                gain -= weight;
            }
        }
        for &(producer, weight) in &movable[..count] {
            if gain <= 0 {
                break;
            }
            gain -= weight - self.gain(func, graph, producer, first, depth - 1, true).clamp(0, weight);
        }
        gain
    }

    /// Puts `node` before all that is placed, and notes which nodes from `first` on could come next.
    #[inline]
    fn place(&mut self, func: &Function, graph: &mut Graph, node: NodeId, first: NodeId) {
        self.end -= 1;
        let (plan, inst, position) = (&mut self.plan, graph.nodes[node as usize].inst, self.end);
        let narrow = |count: i32| count.min(i32::from(i16::MAX / 2)) as i16;
        plan.live[0][position as usize] = narrow(self.live.vgprs);
        plan.live[1][position as usize] = narrow(self.live.sgprs);
        plan.peak = plan.peak.max(self.live);

        let mut defined = Pressure::default();
        for &result in func.results(inst) {
            if let Some(value) = result.as_value().filter(|&value| self.values[value].live_in == self.mark) {
                self.values[value].live_in = 0;
                defined += Pressure::of(result.ty());
            }
        }
        self.live -= defined;
        let first_read = plan.reads.len();
        for value in func.source_values(inst) {
            let state = &mut self.values[value];
            if state.live_in != self.mark {
                let size = Pressure::of(func.value_type(value));
                *state = ValueState { live_in: self.mark, ending: plan.endings.len() as u32 };
                plan.endings.push(Ending { size, position, readers: 0 });
                self.live += size;
                let producer = graph.definitions[value];
                let is_tuple = |node: &Node| {
                    size.vgprs > 1 && node.is_load || size.vgprs > 0 && func.opcode(node.inst) == Opcode::SPLIT
                };
                if producer >= first && graph.nodes.get(producer as usize).is_some_and(is_tuple) {
                    self.opened.push(producer);
                }
            }
            if (self.first_ending..NONE).contains(&state.ending) && !plan.reads[first_read..].contains(&state.ending) {
                plan.endings[state.ending as usize].readers += 1;
                plan.reads.push(state.ending);
            }
        }
        // A matrix product that starts a sum needs room for it beside all its factors.
        if defined.vgprs > WIDEST_NUMBER && func.results(inst)[0].constraints().contains(Constraints::EARLY) {
            plan.live[0][position as usize] = narrow(self.live.vgprs + defined.vgprs);
            plan.peak.vgprs = plan.peak.vgprs.max(self.live.vgprs + defined.vgprs);
        }
        plan.steps[position as usize] = Step { node, defined, reads: first_read as u32..plan.reads.len() as u32 };
        plan.positions[node as usize] = position;

        let known = self.freed.len();
        for index in graph.pred_range(node) {
            let Edge { from, is_data, .. } = graph.edge(index);
            let earlier = &mut graph.nodes[from as usize];
            earlier.waiting_succs -= 1;
            earlier.first_use = if is_data { position } else { earlier.first_use };
            // A scalar load stays early while SGPRs are plenty.
            let stays = earlier.is_scalar_load && self.live.sgprs <= self.scarce_sgprs;
            if earlier.waiting_succs == 0 && from >= first && !stays {
                self.freed.push(from);
            }
        }
        if self.freed.len() > known + 1 {
            self.freed[known..].sort_unstable();
        }
    }
}
