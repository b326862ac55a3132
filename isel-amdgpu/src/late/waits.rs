//! Waits for memory (H1-H5), as late and as loose as is safe.

use std::ops::Range;

use lanec_amdgpu_isa::machine::{self, UNITS};
use lanec_amdgpu_isa::{Accesses, Flags, Format, Generation, Op, Place, WaitCounts};
use lanec_ir::{Block, EntityRef, Function, Result, Stage};

use super::flow::{Flow, Insertion, State};
use super::{Issue, issues, leaves_function};
use crate::emit::Abi;

/// Puts a wait before each instruction that touches the target of a load in flight, and turns each [`Op::SoftWait`]
/// into the waits that it really needs.
#[derive(Debug, Default)]
pub struct Waits {
    flow: Flow<InFlight>,
    tracker: Tracker,
}

impl Waits {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "waits")?;
        let (tracker, generation) = (&mut self.tracker, Abi::of(func)?.generation());
        tracker.has_soft_waits = false;
        self.flow.run(func, |func, block, entry, exit, insertions| {
            tracker.enter(entry);
            Walk { tracker, generation, insertions, needed: NO_WAIT }.block(func, block);
            tracker.leave(exit);
        });
        for block in func.blocks().filter(|_| tracker.has_soft_waits) {
            let mut insts = std::mem::take(&mut func[block].insts);
            insts.retain(|&inst| func.opcode(inst) != Op::SoftWait.opcode());
            func[block].insts = insts;
        }
        Ok(())
    }
}

/// Accesses that are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    /// Vector loads, and on gfx9 stores too.
    Loads,
    Stores,
    Lds,
    /// Scalar loads, which end in any order.
    Scalar,
    /// Flat accesses on gfx9, which end in any order and count on both counters.
    Flat,
}

const QUEUES: [Queue; 5] = [Queue::Loads, Queue::Stores, Queue::Lds, Queue::Scalar, Queue::Flat];

/// For each queue, how many of its accesses may stay in flight.
type Counts = [u8; QUEUES.len()];
const NO_WAIT: Counts = [u8::MAX; QUEUES.len()];
/// The highest count that waits for something, but for gfx9's LDS.
const HIGHEST_COUNT: u8 = 62;
/// How many instructions of a loop are searched for uses of what is loaded before it.
const LOOP_WINDOW: usize = 256;

/// The accesses that may be in flight between blocks.
#[derive(Debug, Default)]
struct InFlight {
    /// Whether each queue has any. Counting them would take a loop many turns to settle.
    busy: [bool; QUEUES.len()],
    /// Each register that one will write, in order, with the least number of later accesses in its queue.
    targets: Vec<((u16, Queue), u8)>,
}

impl State for InFlight {
    fn clear(&mut self) {
        self.busy = Default::default();
        self.targets.clear();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let (known, mut changed) = (self.targets.len(), false);
        for (ours, theirs) in self.busy.iter_mut().zip(other.busy) {
            changed |= theirs && !*ours;
            *ours |= theirs;
        }
        for &(target, later) in &other.targets {
            match self.targets[..known].binary_search_by_key(&target, |entry| entry.0) {
                Ok(index) if self.targets[index].1 <= later => continue,
                Ok(index) => self.targets[index].1 = later,
                Err(_) => self.targets.push((target, later)),
            }
            changed = true;
        }
        if known != 0 && self.targets.len() > known {
            self.targets.sort_unstable();
        }
        changed
    }
}

/// The accesses in flight within a block. Each draws the next ticket of its queue, and a wait retires tickets.
#[derive(Debug, Default)]
struct Tracker {
    issued: [u64; QUEUES.len()],
    retired: [u64; QUEUES.len()],
    /// For each register, the ticket of the last access of each queue that writes it.
    tickets: Vec<[u64; QUEUES.len()]>,
    /// For each register, the queues in which that ticket may not be retired yet.
    queues: Vec<u8>,
    /// The registers for which `queues` has been set in this block.
    targets: Vec<u16>,
    /// For each queue, the latest ticket that writes a register, and whether any of those is not retired.
    last_targets: [u64; QUEUES.len()],
    has_targets: bool,
    has_soft_waits: bool,
    /// A low estimate of the cycles since the block began.
    clock: u32,
    /// For each queue, the cycle by which each access that this block has issued is expected to be complete. There is
    /// no guess for a store.
    completions: [Vec<Option<u32>>; QUEUES.len()],
}

impl Tracker {
    fn enter(&mut self, entry: &InFlight) {
        self.tickets.resize(UNITS, Default::default());
        self.queues.resize(UNITS, 0);
        (self.retired, self.clock, self.has_targets) = (self.issued, 0, false);
        self.completions.iter_mut().for_each(Vec::clear);
        for (issued, busy) in self.issued.iter_mut().zip(entry.busy) {
            *issued += if busy { u64::from(HIGHEST_COUNT) + 1 } else { 0 };
        }
        for &((unit, queue), later) in &entry.targets {
            self.mark(unit.into(), queue, self.issued[queue as usize] - u64::from(later));
        }
    }

    fn leave(&mut self, exit: &mut InFlight) {
        exit.targets.clear();
        exit.busy = QUEUES.map(|queue| self.count(queue) != 0);
        for index in 0..self.targets.len() {
            let unit = self.targets[index];
            if self.has_targets {
                exit.targets.extend(self.pending(unit.into()).map(|(queue, later)| ((unit, queue), later)));
            }
            self.queues[usize::from(unit)] = 0;
        }
        self.targets.clear();
        exit.targets.sort_unstable();
    }

    fn count(&self, queue: Queue) -> u64 {
        self.issued[queue as usize] - self.retired[queue as usize]
    }

    #[inline]
    fn mark(&mut self, unit: usize, queue: Queue, ticket: u64) {
        self.tickets[unit][queue as usize] = ticket;
        self.queues[unit] |= 1 << queue as u8;
        self.targets.push(unit as u16);
        self.last_targets[queue as usize] = ticket.max(self.last_targets[queue as usize]);
        self.has_targets = true;
    }

    /// The cycle by which all but `count` accesses of `queue` are expected to be complete, if this block issued them.
    fn completion(&self, queue: Queue, count: u8) -> Option<u32> {
        self.completions[queue as usize].iter().rev().nth(count.into()).copied().flatten()
    }

    /// How many accesses of `queue` are expected to be still in flight, if it is fewer than there may be.
    fn expected_count(&self, queue: Queue) -> Option<u8> {
        let latest =
            self.completions[queue as usize].iter().rev().take(self.count(queue).min(HIGHEST_COUNT.into()) as usize);
        latest.zip(0..).find(|&(&cycle, _)| cycle.is_some_and(|cycle| cycle <= self.clock + 1)).map(|(_, count)| count)
    }

    /// Each queue with an access that will write `unit`, and the count to wait for.
    #[inline]
    fn pending(&self, unit: usize) -> impl Iterator<Item = (Queue, u8)> {
        let mut queues = self.queues[unit];
        let marked = std::iter::from_fn(move || {
            let queue = *QUEUES.get(queues.trailing_zeros() as usize)?;
            queues &= queues - 1;
            Some((queue, self.tickets[unit][queue as usize]))
        });
        marked.filter(|&(queue, ticket)| ticket > self.retired[queue as usize]).map(|(queue, ticket)| match queue {
            Queue::Scalar | Queue::Flat => (queue, 0),
            _ => (queue, (self.issued[queue as usize] - ticket).min(HIGHEST_COUNT.into()) as u8),
        })
    }
}

struct Walk<'a> {
    tracker: &'a mut Tracker,
    generation: Generation,
    insertions: &'a mut Vec<Insertion>,
    /// The wait that is due before the next instruction.
    needed: Counts,
}

impl Walk<'_> {
    fn block(&mut self, func: &Function, block: Block) {
        let body_end = func.terminators_start(block);
        for issue in issues(func, block) {
            let op = issue.op;
            if op == Op::SoftWait {
                let bits = issue.sources().first().and_then(|source| source.as_const());
                self.await_accesses(bits.map_or(Accesses::all(), |bits| Accesses::from_bits_truncate(bits as u8)));
                self.tracker.has_soft_waits = true;
                continue;
            }
            if leaves_function(op) || op == Op::SBarrier && self.generation == Generation::Gfx9 {
                self.await_accesses(Accesses::all());
            }
            let queues = if op.format().is_memory() { self.queues_of(&issue) } else { [None; 2] };
            if self.tracker.has_targets {
                self.await_operands(&issue, queues);
            }
            if self.needed != NO_WAIT {
                self.flush(issue.index);
            }
            for queue in queues.into_iter().map_while(|queue| queue) {
                self.tracker.issued[queue as usize] += 1;
                let completion = (!op.has(Flags::STORES)).then(|| self.tracker.clock + op.unit().latency());
                self.tracker.completions[queue as usize].push(completion);
                let ticket = self.tracker.issued[queue as usize];
                issue.writes(|units| units.for_each(|unit| self.tracker.mark(unit, queue, ticket)));
            }
            self.tracker.clock += op.unit().issue_cycles();
        }
        if !func[block].insts.is_empty() {
            self.await_loop_inputs(func, block);
            self.flush(body_end);
        }
    }

    #[inline]
    fn queues_of(&self, issue: &Issue) -> [Option<Queue>; 2] {
        let (op, is_gfx9) = (issue.op, self.generation == Generation::Gfx9);
        let vector = || {
            let returns = issue.func.results(issue.inst).first().is_some_and(|result| !result.is_absent());
            if returns || is_gfx9 { Queue::Loads } else { Queue::Stores }
        };
        match op.format() {
            Format::Smem => [Some(Queue::Scalar), None],
            Format::Ds => [Some(Queue::Lds), None],
            Format::Flat if is_gfx9 => [Some(Queue::Flat), None],
            Format::Flat => [Some(vector()), Some(Queue::Lds)],
            Format::Global | Format::Scratch | Format::Buffer => {
                let counts = op.has(Flags::LOADS | Flags::STORES) || matches!(op, Op::GlobalWb | Op::GlobalWbinv);
                [counts.then(vector), None]
            }
            _ => [None; 2],
        }
    }

    #[inline]
    fn await_operands(&mut self, issue: &Issue, queues: [Option<Queue>; 2]) {
        // Loads that return in order may share a target (H3).
        let follows = match queues {
            [Some(Queue::Lds), None] => queues[0],
            [Some(Queue::Loads), None] if self.generation != Generation::Gfx12 => queues[0],
            _ => None,
        };
        if follows.is_some() && issue.op.sources().last().is_some_and(|slot| slot.place == Place::Tied) {
            // The tied source of a load is its target.
            let address = issue.sources().iter().take(issue.op.sources().len() - 1);
            address.for_each(|&source| self.await_units(machine::units(source), None));
        } else {
            issue.reads(|units| self.await_units(units, None));
        }
        issue.writes(|units| self.await_units(units, follows));
    }

    #[inline]
    fn await_units(&mut self, units: Range<usize>, except: Option<Queue>) {
        for unit in units {
            if self.tracker.queues[unit] == 0 {
                continue;
            }
            let mut is_pending = false;
            for (queue, later) in self.tracker.pending(unit) {
                is_pending = true;
                if Some(queue) != except {
                    self.needed[queue as usize] = self.needed[queue as usize].min(later);
                }
            }
            if !is_pending {
                self.tracker.queues[unit] = 0;
            }
        }
    }

    fn await_accesses(&mut self, accesses: Accesses) {
        let vector = Accesses::LOADS | Accesses::STORES;
        let loads = if self.generation == Generation::Gfx9 { vector } else { Accesses::LOADS };
        let kinds = [loads, Accesses::STORES, Accesses::LDS, Accesses::SCALAR_LOADS, vector | Accesses::LDS];
        for (queue, kinds) in QUEUES.into_iter().zip(kinds) {
            if accesses.intersects(kinds) && self.tracker.count(queue) != 0 {
                self.needed[queue as usize] = 0;
            }
        }
    }

    /// Before a loop, waits for the loads that it reads, or else each turn would.
    fn await_loop_inputs(&mut self, func: &Function, block: Block) {
        let [edge] = func.succs(block) else { return };
        let latch = func.preds(edge.block).iter().map(|edge| edge.block).max().filter(|&latch| latch >= edge.block);
        let Some(latch) = latch.filter(|_| edge.block > block && self.tracker.has_targets) else { return };
        let body = (edge.block.index()..=latch.index()).take(LOOP_WINDOW);
        let mut loads_before_own = None;
        for issue in body.flat_map(|inner| issues(func, Block::new(inner))).take(LOOP_WINDOW) {
            issue.reads(|units| self.await_units(units, None));
            if issue.op.has(Flags::LOADS) {
                loads_before_own.get_or_insert(self.needed[Queue::Loads as usize]);
            }
        }
        // Slow loads that are read only after the loop has started its own may as well overlap with those.
        self.needed[Queue::Loads as usize] = loads_before_own.unwrap_or(self.needed[Queue::Loads as usize]);
    }

    /// Lets the wait that is due also cover the loads that are expected to be complete by its end, which saves their waits.
    fn widen(&mut self) {
        let tracker = &mut *self.tracker;
        let ends = QUEUES.into_iter().zip(self.needed).filter(|&(_, count)| count != u8::MAX);
        tracker.clock =
            ends.filter_map(|(queue, count)| tracker.completion(queue, count)).fold(tracker.clock, u32::max) + 1;
        let is_due = |queue: Queue| self.needed[queue as usize] != u8::MAX;
        // Before gfx12 one instruction waits on both counters.
        let shares = self.generation < Generation::Gfx12 && is_due(Queue::Loads);
        let widens = [(Queue::Loads, is_due(Queue::Loads)), (Queue::Lds, is_due(Queue::Lds) || shares)];
        for (queue, _) in widens
            .into_iter()
            .filter(|&(queue, widens)| widens && (queue == Queue::Loads || tracker.count(Queue::Scalar) == 0))
        {
            self.needed[queue as usize] =
                self.needed[queue as usize].min(tracker.expected_count(queue).unwrap_or(u8::MAX));
        }
    }

    /// Puts the wait that is due before the instruction at `index`.
    fn flush(&mut self, index: usize) {
        if self.needed == NO_WAIT {
            return;
        }
        self.widen();
        let [mut loads, stores, mut lds, mut scalar, mut flat] = std::mem::replace(&mut self.needed, NO_WAIT);
        let mut emit = |op, operand| self.insertions.push(Insertion { index, op, operand });
        let is_due = |count: u8| count != u8::MAX;
        if self.generation == Generation::Gfx12 {
            let both = |first: u8| u16::from(first) << 8 | u16::from(lds);
            let mut singles = [
                (Op::SWaitLoadcnt, loads),
                (Op::SWaitStorecnt, stores),
                (Op::SWaitDscnt, lds),
                (Op::SWaitKmcnt, scalar),
            ];
            if let Some(first) = singles[..2].iter().position(|&(_, count)| is_due(count) && is_due(lds)) {
                emit([Op::SWaitLoadcntDscnt, Op::SWaitStorecntDscnt][first], both(singles[first].1));
                (singles[first].1, singles[2].1) = (u8::MAX, u8::MAX);
            }
            singles.into_iter().filter(|&(_, count)| is_due(count)).for_each(|(op, count)| emit(op, count.into()));
        } else {
            let none = WaitCounts::none(self.generation);
            (loads, lds) = (loads.min(flat), lds.min(scalar).min(flat));
            if is_due(lds) {
                lds = lds.min(none.lgkm - 1);
            }
            if is_due(loads.min(lds)) {
                emit(Op::SWaitcnt, WaitCounts { vm: loads, lgkm: lds, ..none }.to_bits(self.generation));
            }
            if is_due(stores) {
                emit(Op::SWaitcntVscnt, stores.into());
            }
            (scalar, flat) = (if lds == 0 { 0 } else { u8::MAX }, if loads.max(lds) == 0 { 0 } else { u8::MAX });
        }
        for (queue, count) in
            [loads, stores, lds, scalar, flat].into_iter().enumerate().filter(|&(_, count)| is_due(count))
        {
            let retired = &mut self.tracker.retired[queue];
            *retired = self.tracker.issued[queue].saturating_sub(count.into()).max(*retired);
        }
        self.tracker.has_targets =
            self.tracker.last_targets.iter().zip(self.tracker.retired).any(|(&last, retired)| last > retired);
    }
}
