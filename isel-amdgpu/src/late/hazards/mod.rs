//! Sequences of instructions that the hardware does not interlock (H6-H14).

mod recent;
mod replay;
mod scalar_reuse;

use lanec_amdgpu_isa::machine::FIRST_VGPR;
use lanec_amdgpu_isa::{Controls, Flags, Generation, Op, Subtarget, Unit, WaveSize, scalar};
use lanec_ir::{Block, Function, Result, Stage};

use self::recent::{Event, MAX_MARKS, Recent};
use self::replay::Replay;
use self::scalar_reuse::ScalarReuse;
use super::flow::{Flow, Insertion, State};
use super::{Issue, issues, leaves_function};
use crate::emit::Abi;

/// Puts in the `s_nop`, `s_waitcnt_depctr` and other fillers that each processor needs, along every path.
#[derive(Debug, Default)]
pub struct Hazards {
    flow: Flow<History>,
}

impl Hazards {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "hazards")?;
        let abi = Abi::of(func)?;
        let has_dpp = |func: &Function| func.all_insts().any(|inst| is_dpp(func, inst));
        let has_dpp = abi.generation() == Generation::Gfx9 && has_dpp(func);
        self.flow.run(func, |func, block, entry, history, insertions| {
            history.clone_from(entry);
            if block == Block::ENTRY && !abi.is_kernel {
                history.scalar_reuse.merge(&ScalarReuse::after_call());
            }
            Walk { func, target: abi.target, has_dpp, history, insertions, index: 0 }.block(block);
        });
        Ok(())
    }
}

fn is_dpp(func: &Function, inst: lanec_ir::Inst) -> bool {
    let data = &func[inst];
    data.aux != 0 && Op::of(data.opcode).is_some_and(Op::is_valu) && Controls::from_bits(data.aux).variant.is_dpp()
}

/// The operand of `s_waitcnt_depctr`, in which a field of 0 waits for all results of its kind.
mod depctr {
    pub const NONE: u16 = 0xffff;
    /// VGPRs from the vector ALU.
    pub const VECTOR_RESULTS: u16 = 0x0fff;
    /// SGPRs from the vector ALU, but for `vcc`.
    pub const VECTOR_MASKS: u16 = 0xf1ff;
    pub const VECTOR_VCC: u16 = 0xfffd;
    /// SGPRs from the scalar ALU.
    pub const SCALAR_RESULTS: u16 = 0xfffe;

    /// Whether `wait` includes `field`.
    pub const fn covers(wait: u16, field: u16) -> bool {
        wait & !field == 0
    }
}

const VCC: std::ops::Range<usize> = scalar::VCC as usize..scalar::VCC as usize + 2;
const EXEC: std::ops::Range<usize> = scalar::EXEC as usize..scalar::EXEC as usize + 2;
const M0: std::ops::Range<usize> = scalar::M0 as usize..scalar::M0 as usize + 1;

/// All that may have happened lately.
#[derive(Clone, Debug, Default)]
struct History {
    recent: Recent,
    replay: Replay,
    scalar_reuse: ScalarReuse,
    /// Only half of `vcc` has been written, so `vccz` is out of date (H8).
    vccz_is_stale: bool,
    /// The last vector instruction was a `v_cmpx`.
    follows_cmpx: bool,
}

impl State for History {
    fn clear(&mut self) {
        *self = Self::default();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let flags = (self.vccz_is_stale, self.follows_cmpx);
        self.vccz_is_stale |= other.vccz_is_stale;
        self.follows_cmpx |= other.follows_cmpx;
        (flags != (self.vccz_is_stale, self.follows_cmpx))
            | self.recent.merge(&other.recent)
            | self.replay.merge(&other.replay)
            | self.scalar_reuse.merge(&other.scalar_reuse)
    }
}

struct Walk<'a> {
    func: &'a Function,
    target: Subtarget,
    has_dpp: bool,
    history: &'a mut History,
    insertions: &'a mut Vec<Insertion>,
    /// Where in the block the walk is.
    index: usize,
}

impl Walk<'_> {
    fn block(&mut self, block: Block) {
        let body_end = self.func.terminators_start(block);
        for issue in issues(self.func, block) {
            self.index = issue.index;
            match self.target.generation() {
                // An edge that the first branch takes misses the others.
                Generation::Gfx9 => self.gfx9(&issue, issue.index <= body_end),
                Generation::Gfx10 => self.gfx10(&issue, issue.index <= body_end),
                Generation::Gfx11 | Generation::Gfx12 => self.gfx11_on(&issue),
            }
        }
    }

    fn insert(&mut self, op: Op, operand: u16) {
        self.insertions.push(Insertion { index: self.index, op, operand });
    }

    /// Puts in `count` wait states.
    fn pad(&mut self, count: u8) {
        if count != 0 {
            self.insert(Op::SNop, u16::from(count) - 1);
            self.history.recent.pass(count);
            self.history.replay = Replay::default();
        }
    }

    /// The wait states that `issue` needs before it on gfx9 (H6-H8).
    fn gfx9_wait_states(&self, issue: &Issue) -> u8 {
        use Op::*;
        let recent = &self.history.recent;
        let mut states = 0;
        let mut need = |event, units, distance| states = states.max(recent.shortfall(event, &units, distance));
        match issue.op {
            op if leaves_function(op) => return recent.longest_life(),
            VReadlaneB32 | VWritelaneB32 => need(Event::VectorWrite, issue.source(1), 4),
            VDivFmasF32 | VDivFmasF64 => need(Event::VectorWrite, VCC, 4),
            SSendmsg | SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64 => need(Event::ScalarWrite, M0, 1),
            SGetregB32 | SSetregB32 | SSetregImm32B32 => need(Event::Setreg, Recent::ANY, 2),
            op if op.unit() == Unit::VectorMemory => {
                issue.reads(|units| need(Event::VectorWrite, units.start..units.end.min(FIRST_VGPR), 5));
                need(Event::VectorWrite, EXEC, 5);
            }
            _ if self.has_dpp && is_dpp(self.func, issue.inst) => {
                issue.reads(|units| need(Event::VectorWrite, units.start.max(FIRST_VGPR)..units.end, 2));
                need(Event::VectorWrite, EXEC, 5);
            }
            _ => {}
        }
        if issue.op.is_valu() {
            issue.writes(|units| need(Event::WideStore, units, 1));
        }
        states
    }

    fn gfx9(&mut self, issue: &Issue, is_wait_state: bool) {
        let op = issue.op;
        if matches!(op, Op::SCbranchVccz | Op::SCbranchVccnz) && std::mem::take(&mut self.history.vccz_is_stale) {
            self.insert(Op::SMovB64, 0);
        }
        let states = if self.history.recent.is_empty() { 0 } else { self.gfx9_wait_states(issue) };
        self.pad(states.max(self.history.replay.is_broken_by(issue).into()));
        let History { recent, replay, vccz_is_stale, .. } = &mut *self.history;
        replay.observe(issue);
        recent.pass(is_wait_state.into());
        issue.writes(|units| {
            if super::overlap(&units, &VCC) {
                *vccz_is_stale = units != VCC || op.unit() == Unit::ScalarMemory;
            }
            match units.start {
                ..FIRST_VGPR if op.is_valu() => recent.note(Event::VectorWrite, units, 5),
                _ if op.is_valu() && self.has_dpp => recent.note(Event::VectorWrite, units, 2),
                _ if units == M0 => recent.note(Event::ScalarWrite, units, 1),
                _ => {}
            }
        });
        if op.is_valu() && op.has(Flags::WRITES_EXEC) {
            recent.note(Event::VectorWrite, EXEC, 5);
        } else if op.unit() == Unit::VectorMemory && op.has(Flags::STORES) {
            issue.reads(|units| _ = (units.len() > 2).then(|| recent.note(Event::WideStore, units, 1)));
        } else if matches!(op, Op::SSetregB32 | Op::SSetregImm32B32) {
            recent.note(Event::Setreg, Recent::ANY, 2);
        }
    }

    /// A change of the denormal mode keeps away from a float atomic (H10).
    fn gfx10(&mut self, issue: &Issue, is_wait_state: bool) {
        const DISTANCE: u8 = 3;
        let op = issue.op;
        if op == Op::SDenormMode || leaves_function(op) {
            self.pad(self.history.recent.longest_life());
        }
        self.history.recent.pass(if op.is_valu() { DISTANCE } else { is_wait_state.into() });
        if op.is_atomic() && op.unit() == Unit::VectorMemory {
            self.history.recent.note(Event::Atomic, Recent::ANY, DISTANCE);
        }
    }

    fn gfx11_on(&mut self, issue: &Issue) {
        let (op, is_gfx11) = (issue.op, self.target.generation() == Generation::Gfx11);
        let reuses_scalars = !is_gfx11 || self.target.wave == WaveSize::Wave64;
        let leaves = leaves_function(op);
        let mut wait = if reuses_scalars { self.history.scalar_reuse.wait_before(issue, leaves) } else { depctr::NONE };
        let is_vector = op.is_valu() || leaves;
        if is_gfx11 && is_vector && !self.history.recent.is_empty() {
            // A filler that moves a source to itself is one more write to be forwarded (H12).
            let rewrites_source = self.target.wave == WaveSize::Wave64 && self.permutes_too_soon(issue);
            if leaves || rewrites_source || self.reads_too_soon(issue) {
                wait &= depctr::VECTOR_RESULTS;
            }
        }
        if wait != depctr::NONE {
            self.insert(Op::SWaitcntDepctr, wait);
        }
        // After the wait, since a filler may read a source too.
        if is_vector {
            self.separate_vector_instructions(issue, leaves);
        }
        let History { recent, scalar_reuse, .. } = &mut *self.history;
        if is_gfx11
            && (depctr::covers(wait, depctr::VECTOR_RESULTS) || matches!(op.unit(), Unit::Lds | Unit::VectorMemory))
        {
            recent.forget_all_but(Event::MatrixWrite);
        }
        if reuses_scalars {
            scalar_reuse.observe(issue, wait, is_gfx11);
        }
        self.note_vector_writes(issue, is_gfx11);
    }

    fn permutes_too_soon(&self, issue: &Issue) -> bool {
        self.history.follows_cmpx && issue.op.has(Flags::PERMUTES)
    }

    /// Some vector instructions need another between them and the one before (H14).
    #[inline]
    fn separate_vector_instructions(&mut self, issue: &Issue, leaves: bool) {
        if self.permutes_too_soon(issue) || leaves && self.history.follows_cmpx {
            self.insert(Op::VMovB32, issue.source(0).start.saturating_sub(FIRST_VGPR) as u16);
        }
        self.history.follows_cmpx = false;
        if leaves || issue.op.unit() == Unit::Matrix {
            let factors = if leaves { [Recent::ANY, 0..0] } else { [issue.source(0), issue.source(1)] };
            if factors.iter().any(|units| self.history.recent.shortfall(Event::MatrixWrite, units, 1) != 0) {
                self.insert(Op::VNop, 0);
            }
        }
    }

    /// Whether `issue` reads a transcendental's result (H11), or two results from either side of a write of `exec` (H12).
    fn reads_too_soon(&self, issue: &Issue) -> bool {
        let (mut too_soon, mut exec_writes) = (false, None);
        issue.reads(|units| {
            for entry in self.history.recent.touching(&units) {
                too_soon |= match entry.event {
                    Event::TranscendentalWrite => true,
                    Event::VectorWrite => {
                        // Counts that have stopped may differ.
                        exec_writes.replace(entry.marks).is_some_and(|marks| marks != entry.marks || marks == MAX_MARKS)
                    }
                    _ => false,
                };
            }
        });
        too_soon || self.history.recent.has_overflowed()
    }

    #[inline]
    fn note_vector_writes(&mut self, issue: &Issue, is_gfx11: bool) {
        /// The vector instructions within which a transcendental's result, or any in wave64, is still being forwarded.
        const TRANSCENDENTAL_LIFE: u8 = 6;
        const FORWARDING_LIFE: u8 = 8;
        let (op, recent) = (issue.op, &mut self.history.recent);
        let forwards = is_gfx11 && self.target.wave == WaveSize::Wave64;
        if !op.is_valu() {
            let mut writes_exec = op.has(Flags::WRITES_EXEC);
            if forwards {
                issue.writes(|units| writes_exec |= super::overlap(&units, &EXEC));
                recent.mark(Event::VectorWrite, writes_exec.into(), u8::MAX);
            }
            return;
        }
        recent.pass(1);
        self.history.follows_cmpx = op.has(Flags::WRITES_EXEC);
        if is_gfx11 && op.unit().is_transcendental() {
            recent.mark(Event::TranscendentalWrite, 1, 2);
            issue.writes(|units| recent.note(Event::TranscendentalWrite, units, TRANSCENDENTAL_LIFE));
        } else if op.unit() == Unit::Matrix {
            issue.writes(|units| recent.note(Event::MatrixWrite, units, 1));
        }
        if forwards {
            issue.writes(|units| {
                _ = (units.start >= FIRST_VGPR).then(|| recent.note(Event::VectorWrite, units, FORWARDING_LIFE))
            });
        }
    }
}
