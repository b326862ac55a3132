//! When the Cortex-M55 can start each instruction of a vector loop.
//!
//! It starts instructions in order, one a cycle. A vector instruction keeps its pipe for two cycles, and the second
//! can overlap with the first of an instruction in another pipe.

use lanec_arm_isa::{BlockMask, Op, Traits};
use lanec_ir::{Function, Inst};

use super::graph::{LONGEST, Node, members};
use crate::machine::op_of;
use crate::mve::lanes::is_float;
use crate::mve::loops::{element_of, is_sum};
use crate::mve::opcodes::is_vector_row;
use crate::mve::predication::guard_of;

/// The cycles by which a gather or scatter needs its offsets early.
const ADDRESS_LEAD: i32 = 4;

/// Where an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pipe {
    Memory,
    Integer,
    /// Floating point, multiplication, comparison and sums.
    Multiplier,
    /// The scalar core, which also makes predicates.
    Core,
}

/// How many there are.
pub(super) const PIPES: usize = Pipe::Core as usize + 1;

/// What an instruction has to do with its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    /// It can open a VPT block, in place of the `vpst`.
    Compare,
    /// It takes its data a cycle late.
    Store,
    /// It takes a vector of offsets or addresses.
    Indexed,
    /// A move or a step by a constant, which has no pipeline stage to wait in.
    Step,
}

/// What one instruction asks of the processor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub pipe: Pipe,
    /// For how many cycles it keeps its pipe: none, if the allocator is likely to drop it.
    pub cycles: u8,
    /// After how many cycles its result can be read.
    pub latency: u8,
    kind: Kind,
    /// Whether it stands in a VPT block.
    is_guarded: bool,
}

fn is_among(op: Op, rows: &[std::ops::RangeInclusive<Op>]) -> bool {
    rows.iter().any(|rows| rows.contains(&op))
}

impl Timing {
    pub fn of(func: &Function, inst: Inst) -> Timing {
        let Some(op) = op_of(func.opcode(inst)) else {
            return Timing { pipe: Pipe::Core, cycles: 0, latency: 0, kind: Kind::Plain, is_guarded: false };
        };
        let is_vector = is_vector_row(op) && !(Op::VCTP..=Op::VSTR_P0).contains(&op);
        let (pipe, latency, kind) = if is_vector { of_vector(func, inst, op) } else { of_scalar(op) };
        Timing { pipe, cycles: 1 + u8::from(is_vector), latency, kind, is_guarded: guard_of(func, inst).is_some() }
    }
}

fn of_vector(func: &Function, inst: Inst, op: Op) -> (Pipe, u8, Kind) {
    use Op as R;
    let multiplies = [R::VMUL..=R::VMUL_SCALAR, R::VQDMULH..=R::VQRDMULH_SCALAR, R::VMULH..=R::VRMULH];
    let accumulates = [R::VMULLB..=R::VQDMULLT_SCALAR, R::VFMA..=R::VQRDMLSDHX, R::VCMUL..=R::VCMLA];
    let converts = [R::VRINTA..=R::VRINTZ, R::VCVT_FROM_INT..=R::VCVTT_TO_HALF, R::VMOV_IMM..=R::VMOV_FLOAT];
    let narrows = [R::VMOVNB..=R::VQRSHRUNB, R::VMOVNT..=R::VQRSHRUNT];
    match op {
        R::VLDRB_GATHER | R::VLDRH_GATHER | R::VLDRW_GATHER | R::VLDRD_GATHER => (Pipe::Memory, 2, Kind::Indexed),
        _ if (R::VLDRW_BASES..=R::VLDRD_BASES_PRE).contains(&op) => (Pipe::Memory, 2, Kind::Indexed),
        _ if (R::VSTRB_SCATTER..=R::VSTRD_BASES_PRE).contains(&op) => (Pipe::Memory, 1, Kind::Indexed),
        _ if (R::VSTRB..=R::VSTRH_NARROW_POST).contains(&op) => (Pipe::Memory, 1, Kind::Store),
        _ if op >= R::VLDRB => (Pipe::Memory, 1, Kind::Plain),
        R::VCMP | R::VCMP_SCALAR => (Pipe::Multiplier, 1, Kind::Compare),
        R::VMOV_FROM_LANE => (Pipe::Multiplier, 1, Kind::Plain),
        R::VRSHR | R::VQSHL_IMM | R::VQSHLU => (Pipe::Integer, 2, Kind::Plain),
        _ if (R::VRSHL..=R::VQRSHL_SCALAR).contains(&op) => (Pipe::Integer, 2, Kind::Plain),
        _ if is_sum(op) || [&multiplies, &accumulates, &converts].into_iter().any(|rows| is_among(op, rows)) => {
            (Pipe::Multiplier, 2, Kind::Plain)
        }
        _ if element_of(op, func.sources(inst)).is_some_and(is_float) => {
            (Pipe::Multiplier, 1 + u8::from(matches!(op, R::VADD_SCALAR | R::VSUB_SCALAR)), Kind::Plain)
        }
        _ if is_among(op, &narrows) || (R::VMAXV..=R::VABAV).contains(&op) => (Pipe::Integer, 3, Kind::Plain),
        _ => (Pipe::Integer, 1, Kind::Plain),
    }
}

fn of_scalar(op: Op) -> (Pipe, u8, Kind) {
    use Op as R;
    let (loads, stores) = (op.traits().contains(Traits::LOAD), op.traits().contains(Traits::STORE));
    let is_slow = [R::MUL..=R::UDIV, R::SBFX..=R::UBFX, R::SSAT..=R::USAT_ASR, R::LSLL_IMM..=R::SQRSHR];
    match op {
        R::MOV | R::MOV_IMM | R::ADD_IMM | R::SUB_IMM => (Pipe::Core, 1, Kind::Step),
        R::FMOV | R::FMOV_TO_CORE | R::FMOV_TO_PAIR | R::FMRS | R::FMSR => (Pipe::Multiplier, 1, Kind::Plain),
        _ if (R::FMLA..=R::FINS).contains(&op) => (Pipe::Multiplier, 2, Kind::Plain),
        _ if (R::FLDR_HALF..=R::FSTR_DOUBLE).contains(&op) => (Pipe::Memory, 1 + u8::from(loads), Kind::Plain),
        _ if stores => (Pipe::Core, 1, Kind::Plain),
        _ => (
            Pipe::Core,
            1 + u8::from(loads || is_among(op, &is_slow) || op.traits().contains(Traits::DSP)),
            Kind::Plain,
        ),
    }
}

/// The processor partway through a loop. All times are in cycles.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// When the next instruction can start at the earliest.
    pub now: i32,
    free: [i32; PIPES],
    /// When the last result is written. Results are written in order.
    written: i32,
    /// How many more instructions fit into the open VPT block.
    slots: u8,
    /// When each instruction last started.
    started: [i16; LONGEST],
}

impl Clock {
    /// A processor that has nothing in flight.
    pub const IDLE: Clock = Clock { now: 0, free: [0; PIPES], written: 0, slots: 0, started: [i16::MIN; LONGEST] };

    /// When the instruction `index` would start if it came next.
    pub fn start_of(&self, nodes: &[Node], index: usize) -> i32 {
        let (node, timing) = (&nodes[index], nodes[index].timing);
        if timing.cycles == 0 {
            return self.now;
        }
        let opened = self.now + i32::from(timing.is_guarded && self.slots == 0);
        let in_order = self.written - if timing.kind == Kind::Step { 0 } else { i32::from(timing.latency) };
        let ready = members(node.producers).map(|producer| {
            let made = nodes[producer].timing;
            let lead = match timing.kind {
                Kind::Store if made.cycles == 2 && made.latency == 2 => -1,
                Kind::Indexed if made.cycles == 2 && made.kind != Kind::Indexed && node.indexed_by(producer) => {
                    ADDRESS_LEAD
                }
                _ => 0,
            };
            i32::from(self.started[producer]) + i32::from(made.latency) + lead
        });
        ready.fold(opened.max(in_order).max(self.free[timing.pipe as usize]), i32::max)
    }

    /// Starts the instruction `index`.
    pub fn issue(&mut self, nodes: &[Node], index: usize) {
        let (start, timing) = (self.start_of(nodes, index), nodes[index].timing);
        self.started[index] = start as i16;
        if timing.cycles > 0 {
            self.now = start + 1;
            self.free[timing.pipe as usize] = start + i32::from(timing.cycles);
            self.written = start + i32::from(timing.latency);
            self.slots = match (timing.is_guarded, timing.kind) {
                (true, _) => self.slots.checked_sub(1).unwrap_or(BlockMask::CAPACITY as u8 - 1),
                (false, Kind::Compare) => BlockMask::CAPACITY as u8,
                (false, _) => 0,
            };
        }
    }

    /// Runs one turn in `order`, and gives its cycles.
    pub fn turn(&mut self, nodes: &[Node], order: &[u8]) -> i32 {
        let before = self.now;
        order.iter().for_each(|&index| self.issue(nodes, index.into()));
        self.now - before
    }
}
