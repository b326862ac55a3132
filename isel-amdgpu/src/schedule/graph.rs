//! What must stay before what.

use std::ops::Range;

use lanec_amdgpu_isa::machine::{self, SCC_BANK, VGPR};
use lanec_amdgpu_isa::{Flags, Op, Subtarget, Unit, WaveSize};
use lanec_ir::{Access, Effects, Function, Inst, Operand, OperandKind, Space, Table, Value};

use super::pressure::Pressure;

/// The place of an instruction in the function as it was.
pub type NodeId = u32;
pub const NONE: u32 = u32::MAX;

/// How many stores an access is compared with before it is taken to alias the next.
const ALIAS_WINDOW: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub inst: Inst,
    /// Where its edges from earlier nodes end. They start where those of the node before end.
    preds_end: u32,
    /// The first of its edges to later nodes.
    first_succ: u32,
    /// Its successors and predecessors that a sweep has yet to place.
    pub waiting_succs: u32,
    pub waiting_preds: u32,
    /// The position of the first placed node that reads a result of it.
    pub first_use: u32,
    /// The cycles from the start of its region until its sources can be ready.
    pub depth: u32,
    /// The same if loads took no time.
    pub alu_depth: u32,
    pub latency: u16,
    pub issue_cycles: u8,
    pub is_load: bool,
    pub is_scalar_load: bool,
    is_half_load: bool,
    /// Whether it loads the high half of a register whose low half is loaded.
    pub is_second_half: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    next_succ: u32,
    /// Whether a value flows along it, and not just an order.
    pub is_data: bool,
    /// The cycles that `to` must start after `from`.
    pub latency: u16,
}

/// Instructions of one block that may be reordered.
#[derive(Clone, Debug)]
pub struct Region {
    pub nodes: Range<NodeId>,
    pub frequency: f32,
    /// The registers that are live before them.
    pub live_in: Pressure,
}

/// Accesses to one kind of memory, or uses of `scc`. Writers keep their order.
#[derive(Debug, Default)]
struct Chain {
    writers: Vec<NodeId>,
    /// Readers that no later writer has had to follow yet, with the number of writers before each.
    readers: Vec<(NodeId, usize)>,
}

/// The dependencies of a whole function. Nodes move only within their region.
#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    edges: Vec<Edge>,
    pub regions: Vec<Region>,
    /// Whether the function has matrix products.
    pub has_matrices: bool,
    region_start: NodeId,
    pub definitions: Table<Value, NodeId>,
    /// Global, work-group and private memory.
    memory: [Chain; 3],
    /// Since the last instruction that sets `scc` for a reader: its readers, and those that merely destroy it.
    scc_readers: Vec<NodeId>,
    scc_destroyers: Vec<NodeId>,
    scc_writer: Option<NodeId>,
}

/// Whether nothing may cross `inst`: it ends the block, or changes what other instructions mean.
fn is_boundary(func: &Function, inst: Inst, op: Option<Op>) -> bool {
    let names_register = func.results(inst).iter().any(|result| result.kind() == OperandKind::Reg);
    let orders_memory = |op: Op| {
        op.format().is_memory() || matches!(op, Op::SoftWait | Op::SBarrier | Op::SBarrierSignal | Op::SBarrierWait)
    };
    names_register
        || match op {
            Some(op) => op.has(Flags::WRITES_EXEC) || op.has(Flags::SIDE_EFFECT) && !orders_memory(op),
            None => func.effects(inst) != Effects::PURE,
        }
}

fn is_in_bank(operand: Operand, bank: lanec_ir::BankId) -> bool {
    machine::registers(operand.ty())[usize::from(bank.0)] != 0
}

/// The unit that runs `inst`, or none if it is likely to vanish in allocation.
fn unit(func: &Function, inst: Inst, op: Option<Op>) -> Option<Unit> {
    op.map(Op::unit).or_else(|| {
        let is_vector = is_in_bank(*func.results(inst).first()?, VGPR);
        let moves =
            |source: &Operand| !source.is_undef() && (!source.is_value() || is_in_bank(*source, VGPR) != is_vector);
        func.sources(inst).iter().any(moves).then_some(if is_vector { Unit::Vector } else { Unit::Scalar })
    })
}

impl Graph {
    pub fn build(&mut self, func: &Function, target: Subtarget) {
        self.nodes.clear();
        self.edges.clear();
        self.regions.clear();
        (self.region_start, self.has_matrices) = (0, false);
        self.definitions.reset(func.value_bound(), NONE);
        for block in func.blocks() {
            for &inst in &func[block].insts {
                let op = Op::of(func.opcode(inst));
                let is_boundary = is_boundary(func, inst, op);
                if is_boundary {
                    self.close_region(func[block].frequency);
                }
                self.add(func, inst, op, target);
                if is_boundary {
                    self.close_region(func[block].frequency);
                }
            }
            self.close_region(func[block].frequency);
        }
    }

    fn close_region(&mut self, frequency: f32) {
        let nodes = self.region_start..self.nodes.len() as NodeId;
        if !nodes.is_empty() {
            self.region_start = nodes.end;
            self.regions.push(Region { nodes, frequency, live_in: Pressure::default() });
            for chain in &mut self.memory {
                chain.writers.clear();
                chain.readers.clear();
            }
            self.scc_readers.clear();
            self.scc_destroyers.clear();
            self.scc_writer = None;
        }
    }

    #[inline]
    fn add(&mut self, func: &Function, inst: Inst, op: Option<Op>, target: Subtarget) {
        let (id, unit) = (self.nodes.len() as NodeId, unit(func, inst, op));
        self.has_matrices |= unit == Some(Unit::Matrix);
        let passes = 1 + u32::from(target.wave == WaveSize::Wave64 && op.is_some_and(Op::is_valu));
        self.nodes.push(Node {
            inst,
            preds_end: 0,
            first_succ: NONE,
            waiting_succs: 0,
            waiting_preds: 0,
            first_use: NONE,
            depth: 0,
            alu_depth: 0,
            latency: unit.map_or(0, Unit::latency) as u16,
            issue_cycles: (unit.map_or(0, Unit::issue_cycles) * passes) as u8,
            is_half_load: matches!(op, Some(Op::GlobalLoadU16 | Op::DsLoadU16)),
            is_second_half: matches!(op, Some(Op::GlobalLoadD16HiB16 | Op::DsLoadU16D16Hi)),
            is_scalar_load: unit == Some(Unit::ScalarMemory),
            is_load: op.is_some_and(|op| op.format().is_memory())
                && func.results(inst).iter().any(|result| result.is_value()),
        });
        let mut reads_scc = false;
        for &source in func.sources(inst) {
            reads_scc |= source.ty() == machine::class::SCC;
            if let Some(from) = source.as_value().map(|value| self.definitions[value]).filter(|&from| from != NONE) {
                self.connect(from, true);
            }
        }
        let mut scc_result = None;
        for &result in func.results(inst) {
            if let Some(value) = result.as_value() {
                self.definitions[value] = id;
                scc_result = if is_in_bank(result, SCC_BANK) { Some(result) } else { scc_result };
            }
        }
        if reads_scc || scc_result.is_some() {
            self.order_scc(reads_scc, scc_result);
        }
        if let Some(op) = op.filter(|op| op.has(Flags::LOADS | Flags::STORES | Flags::SIDE_EFFECT)) {
            self.order_memory(func, inst, op);
        }
        self.nodes[id as usize].preds_end = self.edges.len() as u32;
    }

    /// Makes the newest node follow `from`.
    #[inline(always)]
    fn connect(&mut self, from: NodeId, is_data: bool) {
        let to = self.nodes.len() as NodeId - 1;
        let next_succ = self.nodes[from as usize].first_succ;
        if from == to || self.edges.get(next_succ as usize).is_some_and(|edge| edge.to == to) {
            return;
        }
        self.nodes[from as usize].first_succ = self.edges.len() as u32;
        self.nodes[from as usize].waiting_succs += 1;
        self.nodes[to as usize].waiting_preds += 1;
        // Loads return in order, so one that fills the other half of a register need not wait.
        let is_prompt = !is_data || self.nodes[to as usize].is_second_half && self.nodes[from as usize].is_half_load;
        let latency = if is_prompt { 0 } else { self.nodes[from as usize].latency };
        if from >= self.region_start {
            let (earlier, later) = (self.nodes[from as usize], &mut self.nodes[to as usize]);
            let latency = u32::from(latency);
            later.depth = later.depth.max(earlier.depth + latency);
            later.alu_depth = later.alu_depth.max(earlier.alu_depth + if earlier.is_load { 0 } else { latency });
        }
        self.edges.push(Edge { from, to, next_succ, is_data, latency });
    }

    /// There is one `scc`, so nothing that writes it may come between another write and its readers.
    fn order_scc(&mut self, reads: bool, result: Option<Operand>) {
        let id = self.nodes.len() as NodeId - 1;
        let is_kept = result.is_some_and(|result| !result.constraints().contains(lanec_ir::Constraints::DYING));
        if let Some(writer) = self.scc_writer {
            self.connect(writer, false);
        }
        if result.is_some() {
            // Each reader follows the one before, so the last stands for all.
            self.scc_readers.last().copied().inspect(|&reader| self.connect(reader, false));
        } else {
            self.scc_readers.pop().inspect(|&reader| self.connect(reader, false));
        }
        if is_kept {
            while let Some(destroyer) = self.scc_destroyers.pop() {
                self.connect(destroyer, false);
            }
            self.scc_readers.clear();
            self.scc_writer = Some(id);
        } else if reads {
            self.scc_readers.push(id);
        } else {
            self.scc_destroyers.push(id);
        }
    }

    fn order_memory(&mut self, func: &Function, inst: Inst, op: Op) {
        let id = self.nodes.len() as NodeId - 1;
        let access = plain_access(func, inst);
        let writes = op.has(Flags::STORES) || access.is_none();
        let kinds = match access {
            Some(access) if access.is_invariant() && !writes => return,
            Some(Access { space: Space::GLOBAL, .. }) => 0..1,
            Some(Access { space: Space::LOCAL, .. }) => 1..2,
            Some(Access { space: Space::PRIVATE, .. }) => 2..3,
            _ => 0..3,
        };
        for kind in kinds {
            let mut chain = std::mem::take(&mut self.memory[kind]);
            let conflicts = |graph: &Self, other: NodeId| may_alias(func, inst, graph.nodes[other as usize].inst);
            if writes {
                chain.writers.last().inspect(|&&writer| self.connect(writer, false));
                chain.readers.retain(|&(reader, before)| {
                    let must_follow = chain.writers.len() - before >= ALIAS_WINDOW || conflicts(self, reader);
                    must_follow.then(|| self.connect(reader, false)).is_none()
                });
                chain.writers.push(id);
            } else {
                let is_unclobbered = access.is_some_and(Access::is_unclobbered);
                let feeds = |writer: NodeId| match is_unclobbered {
                    true => plain_access(func, self.nodes[writer as usize].inst).is_none(),
                    false => conflicts(self, writer),
                };
                let mut writers = chain.writers.iter().rev().enumerate();
                let writer = writers.find(|&(distance, &writer)| distance >= ALIAS_WINDOW || feeds(writer));
                writer.inspect(|&(_, &writer)| self.connect(writer, false));
                chain.readers.push((id, chain.writers.len()));
            }
            self.memory[kind] = chain;
        }
    }

    /// Where the edges into `node` are.
    #[inline]
    pub fn pred_range(&self, node: NodeId) -> Range<usize> {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before as usize].preds_end);
        start as usize..self.nodes[node as usize].preds_end as usize
    }

    #[inline]
    pub fn edge(&self, index: usize) -> Edge {
        self.edges[index]
    }

    /// The edges out of `node`, the latest first.
    pub fn succs(&self, node: NodeId) -> impl Iterator<Item = &Edge> {
        let edge = |index: u32| self.edges.get(index as usize);
        std::iter::successors(edge(self.nodes[node as usize].first_succ), move |last| edge(last.next_succ))
    }

    /// Calls `visit` with each edge out of `node`, and the node that it leads to.
    #[inline]
    pub fn visit_succs(&mut self, node: NodeId, mut visit: impl FnMut(Edge, &mut Node)) {
        let mut next = self.nodes[node as usize].first_succ;
        while let Some(&edge) = self.edges.get(next as usize) {
            visit(edge, &mut self.nodes[edge.to as usize]);
            next = edge.next_succ;
        }
    }
}

/// The access of `inst`, unless it must keep its place among all others.
fn plain_access(func: &Function, inst: Inst) -> Option<&Access> {
    func.accesses_of(inst).first().filter(|access| access.is_plain())
}

fn may_alias(func: &Function, first: Inst, second: Inst) -> bool {
    let (Some(ours), Some(theirs)) = (plain_access(func, first), plain_access(func, second)) else { return true };
    ours.may_alias(theirs)
        && match (address(func, first), address(func, second)) {
            (Some((our_base, our_start)), Some((their_base, their_start))) if our_base == their_base => {
                let ends_before = |start: i64, size: u32, limit: i64| size != 0 && start + i64::from(size) <= limit;
                !ends_before(our_start, ours.size, their_start) && !ends_before(their_start, theirs.size, our_start)
            }
            _ => true,
        }
}

/// The address operands and the offset of an access to one place. Lanes that run it together do not race, so what each
/// lane's own addresses say is enough.
fn address(func: &Function, inst: Inst) -> Option<([Operand; 2], i64)> {
    use lanec_amdgpu_isa::Format::{Ds, Global, Scratch};
    let op = Op::of(func.opcode(inst))
        .filter(|op| matches!(op.format(), Ds | Global | Scratch) && !op.has(Flags::TWO_OFFSETS))?;
    let sources = func.sources(inst);
    let scalar =
        if op.format() == Ds { Operand::ABSENT } else { *sources.get(1 + usize::from(op.has(Flags::STORES)))? };
    Some(([sources.first()?.plain(), scalar.plain()], i64::from(sources.get(op.sources().len())?.as_const()? as i32)))
}
