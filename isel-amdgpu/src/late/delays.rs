//! `s_delay_alu`, which lets another wave issue while this one would stall on an ALU result.

use lanec_amdgpu_isa::machine::UNITS;
use lanec_amdgpu_isa::{Generation, Op, Unit, WaveSize};
use lanec_ir::{Function, Result, Stage};

use super::flow::{Insertion, insert};
use super::{Issue, issues};
use crate::emit::Abi;

/// From gfx11, puts `s_delay_alu` before ALU instructions whose sources are still being computed. One hint serves two
/// dependencies where they are near enough. The hints affect speed alone, so only the fall-through edge is followed.
#[derive(Debug, Default)]
pub struct Delays {
    writes: Vec<Write>,
    insertions: Vec<Insertion>,
    clock: u64,
    /// How many instructions of each [`Producer`] have issued. A transcendental counts as a vector one too.
    counts: [u32; 2],
    /// If the last hint has room for a second dependency, how many instructions have followed it.
    since_open_hint: Option<u16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Producer {
    #[default]
    Vector,
    Transcendental,
    Scalar,
}

/// The last ALU write of a register.
#[derive(Clone, Copy, Debug, Default)]
struct Write {
    ready: u64,
    /// The count of its kind before it.
    number: u32,
    producer: Producer,
}

/// For each [`Producer`], the code just below that of distance 1, and the greatest distance.
const CODES: [(u16, u32); 3] = [(0, 4), (4, 3), (8, 3)];
const SKIP_SHIFT: u16 = 4;
const SECOND_SHIFT: u16 = 7;
const MAX_SKIP: u16 = 5;
/// Cycles in which any ALU result is ready.
const DRAIN_CYCLES: u64 = 32;

impl Delays {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "delays")?;
        let target = Abi::of(func)?.target;
        if target.generation() < Generation::Gfx11 {
            return Ok(());
        }
        self.writes.resize(UNITS, Write::default());
        self.clock += DRAIN_CYCLES;
        for block in func.blocks() {
            self.insertions.clear();
            self.since_open_hint = None;
            for issue in issues(func, block) {
                self.step(&issue, target.wave);
            }
            insert(func, block, &self.insertions);
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, issue: &Issue, wave: WaveSize) {
        let unit = issue.op.unit();
        let producer = match unit {
            Unit::Scalar => Producer::Scalar,
            _ if unit.is_transcendental() => Producer::Transcendental,
            _ if issue.op.is_valu() => Producer::Vector,
            // Vector memory waits for the ALU by itself, and a wait or a jump takes longer than it.
            _ => {
                let drains = !matches!(unit, Unit::ScalarMemory | Unit::Branch) || issue.op == Op::SBranch;
                self.clock += if drains { DRAIN_CYCLES } else { 1 };
                self.since_open_hint = None;
                return;
            }
        };
        self.await_sources(issue);
        self.since_open_hint = self.since_open_hint.map(|count| count + 1).filter(|&count| count <= MAX_SKIP);
        let number = self.counts.get(producer as usize).copied().unwrap_or(0);
        let write = Write { ready: self.clock + u64::from(unit.latency()), number, producer };
        issue.writes(|units| self.writes[units].fill(write));
        if producer != Producer::Scalar {
            self.counts[0] = self.counts[0].wrapping_add(1);
            self.counts[1] = self.counts[1].wrapping_add((producer == Producer::Transcendental).into());
        }
        self.clock +=
            u64::from(unit.issue_cycles()) << u32::from(wave == WaveSize::Wave64 && producer != Producer::Scalar);
    }

    #[inline]
    fn await_sources(&mut self, issue: &Issue) {
        // The nearest instruction of each kind, or for the scalar ALU the most cycles.
        let (mut distances, mut ready) = ([u32::MAX, u32::MAX, 0], self.clock);
        issue.reads(|units| {
            for write in self.writes[units].iter().filter(|write| write.ready > self.clock) {
                let (kind, distance) = (write.producer as usize, &mut distances[write.producer as usize]);
                *distance = match write.producer {
                    Producer::Scalar => (*distance).max((write.ready - self.clock) as u32),
                    _ => (*distance).min(self.counts[kind].wrapping_sub(write.number)),
                };
                ready = ready.max(write.ready);
            }
        });
        if std::mem::replace(&mut self.clock, ready) == ready {
            return;
        }
        let awaited = CODES.into_iter().zip(distances).filter(|&((_, most), distance)| (1..=most).contains(&distance));
        let mut codes = awaited.map(|((base, _), distance)| base + distance as u16);
        let Some(first) = codes.next() else { return };
        let second = codes.next();
        match (self.since_open_hint.take(), self.insertions.last_mut(), second) {
            (Some(skip), Some(hint), None) => hint.operand |= skip << SKIP_SHIFT | first << SECOND_SHIFT,
            _ => {
                let operand = first | second.unwrap_or(0) << SECOND_SHIFT;
                self.insertions.push(Insertion { index: issue.index, op: Op::SDelayAlu, operand });
                self.since_open_hint = second.is_none().then_some(0);
            }
        }
    }
}
