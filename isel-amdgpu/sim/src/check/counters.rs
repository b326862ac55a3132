//! The wait counters (H1-H3), and the clock behind `cycles`.
//!
//! The simulator completes every access at once. What hardware would leave in flight is kept here: each access draws
//! a ticket from its queue, and a wait retires all but the last few tickets.

use lanec_amdgpu_isa::{Flags, Format, Generation, Instruction, Op, Operand, Unit, WaitCounts};

use super::Dependency;
use crate::bits::field;
use crate::error::Fault;
use crate::program::Step;
use crate::registers::Register;

/// Accesses that complete in order with each other, or else that only a wait for 0 covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    /// Vector loads, and on gfx9 stores too.
    Loads,
    Stores,
    Lds,
    /// Scalar loads, and the `lgkm` side of gfx9's flat accesses: unordered.
    Scalar,
    /// The `vm` side of gfx9's flat accesses: unordered.
    Flat,
}

/// A ticket number for each [`Queue`].
pub(crate) type Tickets = [u64; Queue::Flat as usize + 1];

impl Queue {
    /// The queue on which a vector memory instruction counts.
    pub fn of_vector_access(instruction: &Instruction, generation: Generation) -> Self {
        match generation {
            Generation::Gfx9 if instruction.op.format() == Format::Flat => Self::Flat,
            Generation::Gfx9 => Self::Loads,
            _ if instruction.results[0] != Operand::None || instruction.op == Op::GlobalInv => Self::Loads,
            _ => Self::Stores,
        }
    }

    /// All queues on which an instruction counts.
    pub fn all_of(instruction: &Instruction, generation: Generation) -> [Option<Self>; 2] {
        let (op, vector) = (instruction.op, Self::of_vector_access(instruction, generation));
        match op.format() {
            Format::Smem => [Some(Self::Scalar), None],
            Format::Ds => [Some(Self::Lds), None],
            Format::Flat if generation == Generation::Gfx9 => [Some(vector), Some(Self::Scalar)],
            Format::Flat => [Some(vector), Some(Self::Lds)],
            Format::Buffer if !op.has(Flags::LOADS | Flags::STORES) => [None; 2],
            Format::Global | Format::Scratch | Format::Buffer => [Some(vector), None],
            _ => [None; 2],
        }
    }
}

/// One more than any counter can count.
const COUNTER_RANGE: usize = 64;

/// The latest write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// The cycle from which the value can be read.
    ready: u64,
    /// The lanes that loads in flight will write; 0 once they are known to be complete.
    lanes: u64,
    tickets: [Option<(Queue, u64)>; 2],
    /// The address of the last load.
    load: u64,
}

pub(crate) struct Counters {
    generation: Generation,
    /// The cycle at which the next instruction can issue.
    pub clock: u64,
    issued: Tickets,
    retired: Tickets,
    /// For the last tickets of each queue, the cycle by which it and all before it are complete.
    completions: [[u64; COUNTER_RANGE]; Queue::Flat as usize + 1],
    writes: Vec<Write>,
    /// For each [`Dependency`], the cycle by which all results of its kind are ready.
    alu_results: [u64; Dependency::ALL.len()],
    last_scratch_store: u64,
}

impl Counters {
    pub fn new(generation: Generation, vgprs: usize) -> Self {
        Self {
            generation,
            clock: 0,
            issued: Tickets::default(),
            retired: Tickets::default(),
            completions: [[0; COUNTER_RANGE]; _],
            writes: vec![Write::default(); Register::SCALARS + vgprs],
            alu_results: [0; _],
            last_scratch_store: 0,
        }
    }

    pub fn issued(&self) -> Tickets {
        self.issued
    }

    pub fn retired(&self) -> Tickets {
        self.retired
    }

    /// Marks the access just issued as a store to private memory.
    pub fn note_scratch_store(&mut self) {
        self.last_scratch_store = self.issued[Queue::Stores as usize];
    }

    pub fn scratch_store_in_flight(&self) -> bool {
        self.last_scratch_store > self.retired[Queue::Stores as usize]
    }

    /// Checks that `step` touches no register that a load has yet to write, and accounts for its time.
    #[inline]
    pub fn issue(&mut self, step: &Step, exec: u64) -> Result<(), Fault> {
        // Before gfx11 a load leaves the inactive lanes of its target free for use.
        let lanes = if self.generation < Generation::Gfx11 && step.keeps_to_exec { exec } else { u64::MAX };
        for &register in &step.reads {
            let write = &self.writes[register.index()];
            self.clock = self.clock.max(write.ready);
            if write.lanes != 0 {
                self.check_complete(register, lanes, None)?;
            }
        }
        let ready = self.clock + u64::from(step.latency);
        let tickets = step.queues.map(|queue| queue.map(|queue| (queue, self.draw_ticket(queue, ready))));
        for &register in &step.writes {
            if self.writes[register.index()].lanes != 0 {
                self.check_complete(register, lanes, Some(step))?;
            }
            let write = &mut self.writes[register.index()];
            write.ready = ready;
            if tickets[0].is_some() {
                write.lanes |= if register.is_vector() { lanes } else { u64::MAX };
                (write.tickets, write.load) = (tickets, step.address);
            } else if let Some(dependency) = Dependency::of_write(step, register) {
                self.alu_results[dependency as usize] = self.alu_results[dependency as usize].max(ready);
            }
        }
        if step.op().unit() == Unit::Hint {
            self.wait(step);
        }
        self.clock += u64::from(step.issue_cycles);
        Ok(())
    }

    fn draw_ticket(&mut self, queue: Queue, ready: u64) -> u64 {
        let (ticket, completions) = (&mut self.issued[queue as usize], &mut self.completions[queue as usize]);
        let previous = completions[*ticket as usize % COUNTER_RANGE];
        *ticket += 1;
        completions[*ticket as usize % COUNTER_RANGE] = ready.max(previous);
        *ticket
    }

    /// `writer` is the instruction that writes `register`, or none for a read.
    fn check_complete(&mut self, register: Register, lanes: u64, writer: Option<&Step>) -> Result<(), Fault> {
        let write = &mut self.writes[register.index()];
        let in_flight =
            write.tickets.into_iter().flatten().filter(|&(queue, ticket)| ticket > self.retired[queue as usize]);
        let mut in_flight = in_flight.map(|(queue, _)| queue).peekable();
        if in_flight.peek().is_none() {
            write.lanes = 0;
            return Ok(());
        }
        // Loads that return in order may share a target (H3).
        let in_order = |queue| queue == Queue::Lds || (queue == Queue::Loads && self.generation != Generation::Gfx12);
        let follows = |queue| in_order(queue) && writer.is_some_and(|step| step.queues == [Some(queue), None]);
        if (register.is_vector() && write.lanes & lanes == 0) || in_flight.all(follows) {
            return Ok(());
        }
        Err(Fault::MissingWait { register, written: writer.is_some(), load: write.load })
    }

    fn wait(&mut self, step: &Step) {
        let immediate = step.immediate();
        let (low, high) = (field(immediate, 0, 6), field(immediate, 8, 6));
        match step.op() {
            Op::SWaitcnt => {
                let counts = WaitCounts::from_bits(immediate as u16, self.generation);
                self.wait_for_vm(counts.vm.into());
                if counts.lgkm < WaitCounts::none(self.generation).lgkm {
                    self.wait_for_lgkm(counts.lgkm.into());
                }
            }
            Op::SWaitcntVmcnt | Op::SWaitLoadcnt => self.wait_for_vm(immediate),
            Op::SWaitcntLgkmcnt => self.wait_for_lgkm(immediate),
            Op::SWaitcntVscnt | Op::SWaitStorecnt => self.retire(Queue::Stores, immediate),
            Op::SWaitDscnt => self.retire(Queue::Lds, immediate),
            Op::SWaitKmcnt => self.retire(Queue::Scalar, immediate),
            Op::SWaitLoadcntDscnt | Op::SWaitStorecntDscnt => {
                self.retire(if step.op() == Op::SWaitLoadcntDscnt { Queue::Loads } else { Queue::Stores }, high);
                self.retire(Queue::Lds, low);
            }
            Op::SWaitIdle => {
                self.wait_for_vm(0);
                self.wait_for_lgkm(0);
                self.retire(Queue::Stores, 0);
            }
            Op::SWaitcntDepctr => self.wait_for_alus(step),
            _ => {}
        }
    }

    fn wait_for_vm(&mut self, count: u32) {
        self.retire(Queue::Loads, count);
        self.retire(Queue::Flat, count);
    }

    fn wait_for_lgkm(&mut self, count: u32) {
        self.retire(Queue::Lds, count);
        self.retire(Queue::Scalar, count);
    }

    /// Waits until at most `count` accesses of `queue` are in flight. The highest count waits for nothing.
    fn retire(&mut self, queue: Queue, count: u32) {
        let highest = if matches!(queue, Queue::Scalar | Queue::Flat) { 0 } else { COUNTER_RANGE as u32 - 2 };
        let covered = self.issued[queue as usize].saturating_sub(count.into());
        if count <= highest && covered > self.retired[queue as usize] {
            self.retired[queue as usize] = covered;
            self.clock = self.clock.max(self.completions[queue as usize][covered as usize % COUNTER_RANGE]);
        }
    }

    fn wait_for_alus(&mut self, step: &Step) {
        for dependency in Dependency::ALL.into_iter().filter(|dependency| dependency.is_met_by(step)) {
            self.clock = self.clock.max(self.alu_results[dependency as usize]);
        }
    }
}
