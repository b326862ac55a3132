//! Instruction sequences that the hardware does not interlock (H6-H14), checked along the path that a wave takes.

use std::ops::Range;

use lanec_amdgpu_isa::{
    Flags, Format, Generation, Instruction, MAX_SOURCES, Modifiers, Op, Operand, Place, Subtarget, Unit, WaveSize,
};

use super::Dependency;
use super::scalar_reuse::ScalarReuse;
use crate::bits::field;
use crate::error::{Fault, hazard_if};
use crate::memory::Transfer;
use crate::program::Step;
use crate::registers::{BOTH_HALVES, Register, half};

/// How far a wave has come, in each of the units in which hazards are measured.
#[derive(Clone, Copy, Default)]
struct Progress {
    wait_states: u64,
    vector: u64,
    transcendental: u64,
    scalar_exec_writes: u64,
}

/// A write by the vector ALU.
#[derive(Clone, Copy)]
struct VectorWrite {
    /// The progress just after it.
    after: Progress,
    unit: Unit,
}

/// A set of registers.
#[derive(Clone, Copy, Default)]
struct RegisterSet([u128; 4]);

impl RegisterSet {
    fn extend(&mut self, registers: impl IntoIterator<Item = Register>) {
        registers.into_iter().for_each(|register| self.0[register.index() / 128] |= 1 << (register.index() % 128));
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}

/// Memory instructions of one unit with nothing between them, which a page fault replays together.
#[derive(Default)]
struct Clause {
    unit: Option<Unit>,
    reads: RegisterSet,
    writes: RegisterSet,
    has_load: bool,
    length: usize,
    /// What the last stores read, each with its position.
    stored: Vec<(usize, Register)>,
}

/// What one wave has done lately. An `Option<u64>` is the count of wait states just after an event.
pub(crate) struct Hazards {
    target: Subtarget,
    now: Progress,
    /// For each register whose latest writer is the vector ALU, that write.
    vector_writes: Vec<Option<VectorWrite>>,
    /// For each half of each register whose latest writer is a transcendental, the progress just after it.
    transcendental_writes: Vec<[Option<Progress>; 2]>,
    /// The vector instructions whose results are known to be complete.
    drained: u64,
    /// None if XNACK is off.
    clause: Option<Clause>,
    scalar_reuse: ScalarReuse,
    /// The data registers of the last wide store.
    wide_store: Option<(u64, RegisterSet)>,
    scalar_m0_write: Option<u64>,
    /// The hardware register that the last `s_setreg` wrote.
    setreg: Option<(u64, u32)>,
    float_atomic: Option<u64>,
    vccz_is_stale: bool,
    last_vector_op_was_cmpx: bool,
    previous: Option<Op>,
}

impl Hazards {
    pub fn new(target: Subtarget, vgprs: usize, replays: bool) -> Self {
        Self {
            target,
            now: Progress::default(),
            vector_writes: vec![None; Register::SCALARS + vgprs],
            transcendental_writes: vec![[None; 2]; Register::SCALARS + vgprs],
            drained: 0,
            clause: replays.then(Clause::default),
            scalar_reuse: ScalarReuse::new(),
            wide_store: None,
            scalar_m0_write: None,
            setreg: None,
            float_atomic: None,
            vccz_is_stale: false,
            last_vector_op_was_cmpx: false,
            previous: None,
        }
    }

    /// Checks `step` against what came before it, and records it.
    #[inline]
    pub fn observe(&mut self, step: &Step) -> Result<(), Fault> {
        match self.target.generation() {
            Generation::Gfx9 => self.observe_gfx9(step)?,
            Generation::Gfx10 => self.observe_gfx10(step)?,
            Generation::Gfx11 | Generation::Gfx12 => self.observe_gfx11_on(step)?,
        }
        self.advance(step);
        Ok(())
    }

    #[inline]
    fn advance(&mut self, step: &Step) {
        let op = step.op();
        self.previous = Some(op);
        self.now.wait_states += 1 + if op == Op::SNop { u64::from(field(step.immediate(), 0, 4)) } else { 0 };
        self.now.vector += u64::from(op.is_valu());
        self.now.transcendental += u64::from(op.unit().is_transcendental());
        let write = op.is_valu().then_some(VectorWrite { after: self.now, unit: op.unit() });
        for &register in &step.writes {
            self.vector_writes[register.index()] = write;
            let halves = &mut self.transcendental_writes[register.index()][step.written_halves.clone()];
            halves.fill(op.unit().is_transcendental().then_some(self.now));
            self.now.scalar_exec_writes += u64::from(write.is_none() && Register::EXEC.contains(&register));
        }
    }

    /// Whether fewer than `wait_states` lie between an event and now.
    fn is_within(&self, event: Option<u64>, wait_states: u64) -> bool {
        event.is_some_and(|after| self.now.wait_states - after < wait_states)
    }

    fn vector_wrote_within(&self, registers: impl IntoIterator<Item = Register>, wait_states: u64) -> bool {
        let mut writes = registers.into_iter().map(|register| self.vector_writes[register.index()]);
        writes.any(|write| self.is_within(write.map(|write| write.after.wait_states), wait_states))
    }

    fn source(&self, step: &Step, index: usize) -> impl Iterator<Item = Register> + use<> {
        Register::covered_by(step.instruction().sized_sources(self.target).nth(index).unwrap_or((Operand::None, 0)))
    }

    fn observe_gfx9(&mut self, step: &Step) -> Result<(), Fault> {
        let op = step.op();
        if op.is_valu() {
            self.check_gfx9_vector(step)?;
        } else if op.unit() == Unit::VectorMemory {
            hazard_if(
                self.vector_wrote_within(step.reads.iter().copied().filter(|register| !register.is_vector()), 5),
                "vector memory needs 5 wait states after a VALU write of an SGPR that it reads (H6)",
            )?;
            if step.is_wide_store() {
                let mut data = RegisterSet::default();
                data.extend(self.source(step, Transfer::data(step.instruction())));
                self.wide_store = Some((self.now.wait_states + 1, data));
            }
        } else {
            self.observe_gfx9_scalar(step)?;
        }
        match Register::VCC.map(|half| step.writes.contains(&half)) {
            [false, false] => {}
            [low, high] => self.vccz_is_stale = low != high,
        }
        self.clause.as_mut().map_or(Ok(()), |clause| clause.observe(step))
    }

    fn check_gfx9_vector(&self, step: &Step) -> Result<(), Fault> {
        let op = step.op();
        hazard_if(
            matches!(op, Op::VReadlaneB32 | Op::VWritelaneB32) && self.vector_wrote_within(self.source(step, 1), 4),
            "a lane select needs 4 wait states after a VALU write of its SGPR (H6)",
        )?;
        hazard_if(
            matches!(op, Op::VDivFmasF32 | Op::VDivFmasF64) && self.vector_wrote_within(Register::VCC, 4),
            "`v_div_fmas` needs 4 wait states after a VALU write of vcc (H6)",
        )?;
        hazard_if(
            step.instruction().controls.variant.is_dpp()
                && (self.vector_wrote_within(self.source(step, 0), 2) || self.vector_wrote_within(Register::EXEC, 5)),
            "DPP needs 2 wait states after a VALU write of its source, and 5 after one of exec (H7)",
        )?;
        let Some((_, data)) = self.wide_store.filter(|&(after, _)| self.is_within(Some(after), 1)) else {
            return Ok(());
        };
        let mut written = RegisterSet::default();
        written.extend(step.writes.iter().copied());
        hazard_if(written.meets(&data), "the data of a store of over 64 bits must stay for 1 wait state (H8)")
    }

    fn observe_gfx9_scalar(&mut self, step: &Step) -> Result<(), Fault> {
        use Op::*;
        let (op, after) = (step.op(), self.now.wait_states + 1);
        hazard_if(
            matches!(op, SSendmsg | SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64)
                && self.is_within(self.scalar_m0_write, 1),
            "`s_sendmsg` and `s_movrel` need 1 wait state after a scalar write of m0 (H8)",
        )?;
        hazard_if(
            matches!(op, SCbranchVccz | SCbranchVccnz) && self.vccz_is_stale,
            "after a write of half of vcc, a branch on it needs a write of the whole (H8)",
        )?;
        if matches!(op, SGetregB32 | SSetregB32 | SSetregImm32B32) {
            let register = field(step.immediate(), 0, 6);
            hazard_if(
                self.setreg.is_some_and(|(after, written)| written == register && self.is_within(Some(after), 2)),
                "a hardware register needs 2 wait states after `s_setreg` (H8)",
            )?;
            self.setreg = (op != SGetregB32).then_some((after, register)).or(self.setreg);
        }
        if op.unit() == Unit::Scalar && step.writes.contains(&Register::M0) {
            self.scalar_m0_write = Some(after);
        }
        Ok(())
    }

    fn observe_gfx10(&mut self, step: &Step) -> Result<(), Fault> {
        let op = step.op();
        if op.is_atomic() && op.format() != Format::Ds && (op.name().ends_with("f32") || op.name().ends_with("f64")) {
            self.float_atomic = Some(self.now.wait_states + 1);
        } else if self.float_atomic.is_some() && (op.is_valu() || op.name().starts_with("s_wait")) {
            self.float_atomic = None;
        }
        hazard_if(
            op == Op::SDenormMode && self.is_within(self.float_atomic, 3),
            "`s_denorm_mode` needs 3 wait states, a VALU or a wait after a float atomic (H10)",
        )
    }

    fn observe_gfx11_on(&mut self, step: &Step) -> Result<(), Fault> {
        let op = step.op();
        let (is_gfx11, is_wave64) =
            (self.target.generation() == Generation::Gfx11, self.target.wave == WaveSize::Wave64);
        if !is_gfx11 || is_wave64 {
            self.scalar_reuse.observe(step, self.target)?;
        }
        if !op.is_valu() {
            if matches!(op.unit(), Unit::Lds | Unit::VectorMemory) || Dependency::VectorResults.is_met_by(step) {
                self.drained = self.now.vector;
            }
            let cause = "the message that frees the VGPRs needs an `s_nop` before it (H14)";
            return hazard_if(step.frees_vgprs() && self.previous != Some(Op::SNop), cause);
        }
        hazard_if(
            op.has(Flags::PERMUTES) && self.last_vector_op_was_cmpx,
            "`v_permlane` needs a VALU instruction other than `v_nop` after `v_cmpx` (H14)",
        )?;
        if op != Op::VNop {
            self.last_vector_op_was_cmpx = op.has(Flags::WRITES_EXEC);
        }
        if op.unit() == Unit::Matrix {
            let mut writes =
                self.source(step, 0).chain(self.source(step, 1)).filter_map(|r| self.vector_writes[r.index()]);
            hazard_if(
                writes.any(|write| write.unit == Unit::Matrix && write.after.vector == self.now.vector),
                "a WMMA needs a VALU instruction after the WMMA that wrote one of its factors",
            )?;
        }
        hazard_if(
            is_gfx11 && self.reads_fresh_transcendental(step),
            "a transcendental's result is read too soon; it needs `depctr 0x0fff` (H11)",
        )?;
        hazard_if(
            is_gfx11 && is_wave64 && self.reads_across_exec_write(step),
            "two sources were just written on either side of a scalar write of exec; they need `depctr 0x0fff` (H12)",
        )
    }

    fn reads_fresh_transcendental(&self, step: &Step) -> bool {
        let is_fresh = |after: &Progress| {
            after.vector > self.drained
                && self.now.vector - after.vector <= 5
                && self.now.transcendental - after.transcendental <= 1
        };
        let has_fresh = |register: Register, halves: Range<usize>| {
            self.transcendental_writes[register.index()][halves].iter().flatten().any(is_fresh)
        };
        let reads_fresh_half = |instruction: &Instruction| {
            instruction.sized_sources(self.target).enumerate().any(|(index, source)| {
                Register::covered_by(source).any(|register| has_fresh(register, halves_read(instruction, index)))
            })
        };
        step.reads.iter().any(|&register| has_fresh(register, BOTH_HALVES)) && step.instructions().any(reads_fresh_half)
    }

    /// Whether two sources were just written on either side of a scalar write of `exec`. Like llc, this does not take
    /// the halves of a 64-bit source for two.
    fn reads_across_exec_write(&self, step: &Step) -> bool {
        let in_flight = |index| {
            let writes = self.source(step, index).filter(|register| register.is_vector());
            let writes = writes.filter_map(|register| self.vector_writes[register.index()]);
            writes.map(|write| write.after).filter(|after| after.vector > self.drained).max_by_key(|after| after.vector)
        };
        let writes: [Option<Progress>; MAX_SOURCES] = std::array::from_fn(in_flight);
        let straddle = |first: &Progress, second: &Progress| {
            first.scalar_exec_writes < second.scalar_exec_writes
                && second.vector - first.vector <= 3
                && self.now.vector - second.vector < 5
        };
        writes.iter().flatten().any(|first| writes.iter().flatten().any(|second| straddle(first, second)))
    }
}

fn halves_read(instruction: &Instruction, index: usize) -> Range<usize> {
    match instruction.op.sources()[index].place {
        _ if !instruction.source_type(index).is_half() => BOTH_HALVES,
        Place::Tied => half(instruction.controls.high_result),
        _ => half(instruction.modifiers[index].contains(Modifiers::HIGH)),
    }
}

impl Clause {
    /// For how many instructions a store's sources are protected. llc looks back no further.
    const STORE_WINDOW: usize = 5;

    fn observe(&mut self, step: &Step) -> Result<(), Fault> {
        let op = step.op();
        let is_memory = matches!(op.unit(), Unit::ScalarMemory | Unit::VectorMemory);
        let unit = is_memory.then_some(op.unit());
        if unit != self.unit {
            *self = Self { unit, ..Self::default() };
        }
        if !is_memory {
            return Ok(());
        }
        self.length += 1;
        self.stored.retain(|&(position, _)| self.length - position <= Self::STORE_WINDOW);
        if op.has(Flags::STORES) {
            self.stored.extend(step.reads.iter().map(|&register| (self.length, register)));
        } else {
            self.reads.extend(step.reads.iter().copied());
        }
        self.writes.extend(step.writes.iter().copied());
        let overwrites_stored = self.stored.iter().any(|(_, register)| step.writes.contains(register));
        hazard_if(
            self.has_load && (op.has(Flags::STORES) || overwrites_stored || self.reads.meets(&self.writes)),
            "a run of memory instructions may be replayed, so none may write what any reads, and no store may follow \
             a load; break it with `s_nop` (H9)",
        )?;
        self.has_load |= !step.writes.is_empty();
        Ok(())
    }
}
