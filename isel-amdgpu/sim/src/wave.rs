//! One wave: its state, and the loop that runs it.

use lanec_amdgpu_isa::{Decoded, Generation, Op, Operand, Subtarget, scalar};
use lanec_launch::Steps;

use crate::alu::Alu;
use crate::check::{Counters, Hazards, Tickets};
use crate::control::{INDEX_FIELD, INDEXED_OPERANDS_FIELD};
use crate::descriptor::Descriptor;
use crate::error::Fault;
use crate::float::Mode;
use crate::group::Shared;
use crate::memory::Scratch;
use crate::program::{Action, Program, Step};
use crate::registers::{GARBAGE, Registers};

/// The steps after which the next wave gets a turn, so that a wave can spin on another's store.
const TURN: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    AtBarrier,
    Ended,
}

/// What all waves of a launch run on.
pub(crate) struct Machine<'a> {
    pub program: Program<'a>,
    /// One for each half of a dual-issue pair.
    pub alus: [Alu; 2],
    pub steps: Steps,
}

pub(crate) struct Wave {
    pub target: Subtarget,
    /// The wave's number in its group.
    pub index: usize,
    pub status: Status,
    /// An offset in the image. After a fault, that of the faulting instruction.
    pub pc: u64,
    pub registers: Registers,
    pub mode: Mode,
    pub scratch: Scratch,
    /// gfx10's `FLAT_SCRATCH` hardware register.
    pub flat_scratch_register: [u32; 2],
    /// Whether gfx9's index mode is on.
    pub indexes_vgprs: bool,
    pub counters: Counters,
    hazards: Hazards,
    /// The tickets that were issued and retired when the wave signalled the barrier that it has yet to pass.
    pub arrival: Option<(Tickets, Tickets)>,
    /// The barriers passed.
    pub barriers: u64,
    /// The barriers that had passed when the wave last invalidated its cache.
    pub acquired: u64,
    pub instructions: u64,
}

impl Wave {
    /// A wave at its entry point, with nothing in its registers yet.
    pub fn new(descriptor: &Descriptor, index: usize, scratch: Scratch, replays: bool) -> Self {
        let target = descriptor.target;
        Self {
            target,
            index,
            status: Status::Running,
            pc: descriptor.entry,
            registers: Registers::new(target.wave.lanes() as usize, descriptor.vgprs),
            mode: descriptor.mode,
            scratch,
            flat_scratch_register: [GARBAGE; 2],
            indexes_vgprs: false,
            counters: Counters::new(target.generation(), descriptor.vgprs),
            hazards: Hazards::new(target, descriptor.vgprs, replays),
            arrival: None,
            barriers: 0,
            acquired: 0,
            instructions: 0,
        }
    }

    /// The address that `scratch_*` and flat instructions take for the wave's private memory.
    pub fn flat_scratch(&self) -> u64 {
        let [low, high] = self.flat_scratch_register.map(u64::from);
        match self.target.generation() {
            Generation::Gfx9 => self.registers.uniform(Operand::Scalar(scalar::FLAT_SCRATCH), true),
            Generation::Gfx10 => high << 32 | low,
            Generation::Gfx11 | Generation::Gfx12 => self.scratch.base,
        }
    }

    /// Runs until the wave ends, comes to a barrier or has had its turn.
    pub fn run(&mut self, machine: &mut Machine, shared: &mut Shared) -> Result<(), Fault> {
        for _ in 0..TURN {
            if self.status != Status::Running {
                break;
            }
            machine.steps.take(1)?;
            let index = machine.program.prepare(self.pc)?;
            let mut step = machine.program.step(index);
            let resolved;
            if step.is_relative || (self.indexes_vgprs && step.op().is_valu()) {
                resolved = machine.program.analyse(self.resolve_indices(step.decoded)?, step.address)?;
                step = &resolved;
            }
            self.execute(step, &mut machine.alus, shared).inspect_err(|_| self.pc = step.address)?;
        }
        Ok(())
    }

    #[inline]
    fn execute(&mut self, step: &Step, [alu, second_alu]: &mut [Alu; 2], shared: &mut Shared) -> Result<(), Fault> {
        self.counters.issue(step, self.registers.exec())?;
        self.hazards.observe(step)?;
        self.instructions += u64::from(step.counts);
        self.pc += 4 * step.decoded.dwords as u64;
        let (instruction, registers) = (step.instruction(), &mut self.registers);
        match &step.action {
            Action::Arithmetic(arithmetic) => {
                alu.compute(arithmetic, instruction, registers, self.mode);
                alu.commit(arithmetic, instruction, registers);
            }
            Action::Dual(x, y) => {
                let second = step.decoded.second.as_ref().unwrap_or(instruction);
                alu.compute(x, instruction, registers, self.mode);
                second_alu.compute(y, second, registers, self.mode);
                alu.commit(x, instruction, registers);
                second_alu.commit(y, second, registers);
            }
            Action::Move(run) => run(instruction, registers, self.target.generation()),
            Action::Product(product) => product.run(instruction, registers, self.target),
            Action::Transfer(transfer) => transfer.run(instruction, self, shared)?,
            Action::Control(run) => run(step, self)?,
        }
        Ok(())
    }

    /// Adds the index in `m0` to the registers that a `movrel` or gfx9's index mode makes relative.
    fn resolve_indices(&self, mut decoded: Decoded) -> Result<Decoded, Fault> {
        let (instruction, m0) = (&mut decoded.first, self.registers.m0());
        // A bit for each of three sources, then one for the result.
        let (index, relative) = match instruction.op {
            Op::VMovrelsB32 | Op::SMovrelsB32 | Op::SMovrelsB64 => (m0, 0b0001),
            Op::VMovreldB32 | Op::SMovreldB32 | Op::SMovreldB64 => (m0, 0b1000),
            Op::VMovrelsdB32 => (m0, 0b1001),
            _ => (m0 & INDEX_FIELD, (m0 & INDEXED_OPERANDS_FIELD) >> INDEXED_OPERANDS_FIELD.trailing_zeros()),
        };
        let (is_valu, sgprs) = (instruction.op.is_valu(), self.target.generation().sgprs());
        let operands = instruction.sources[..3].iter_mut().chain(&mut instruction.results[..1]);
        for (_, operand) in operands.enumerate().filter(|(position, _)| relative >> position & 1 != 0) {
            let (number, count) = match operand {
                Operand::Vector(number) => (number, Subtarget::VGPRS),
                Operand::Scalar(number) if !is_valu => (number, sgprs),
                _ => continue,
            };
            let moved = index.checked_add((*number).into()).filter(|&moved| moved < count);
            *number = moved.ok_or(Fault::Illegal("the index in m0 leads outside the register file"))? as u8;
        }
        Ok(decoded)
    }
}
