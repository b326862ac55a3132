//! The passes between register allocation and encoding.
//!
//! [`Finisher`] runs them all. In order: [`Shrinker`], [`DualIssue`], [`Waits`], [`Hazards`], [`Clauses`] and
//! [`Delays`]. Code is right once `Shrinker`, `Waits` and `Hazards` have run; the others make it faster.
//!
//! The first half of a dual-issue pair has [`Flags::JOINS_NEXT`]. Both halves read before either writes.

mod clauses;
mod delays;
mod dual;
mod flow;
mod hazards;
mod shrink;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod waits;

use std::ops::Range;

use lanec_amdgpu_isa::{Op, machine};
use lanec_ir::{Block, Flags, Function, Inst, Operand, Result};

pub use clauses::Clauses;
pub use delays::Delays;
pub use dual::DualIssue;
pub use hazards::Hazards;
pub use shrink::Shrinker;
pub use waits::Waits;

/// Takes lowered code to what [`Emitter`](crate::emit::Emitter) encodes.
#[derive(Debug, Default)]
pub struct Finisher {
    shrinker: Shrinker,
    dual_issue: DualIssue,
    waits: Waits,
    hazards: Hazards,
    clauses: Clauses,
    delays: Delays,
}

impl Finisher {
    /// Runs all late passes on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        self.shrinker.run(func)?;
        self.dual_issue.run(func)?;
        self.waits.run(func)?;
        self.hazards.run(func)?;
        self.clauses.run(func)?;
        self.delays.run(func)
    }
}

/// What a wave issues at once: an instruction, or a dual-issue pair.
#[derive(Clone, Copy)]
struct Issue<'a> {
    func: &'a Function,
    /// Where it starts in its block.
    index: usize,
    /// The operation of the instruction, or of the pair's first.
    op: Op,
    inst: Inst,
    second: Option<Inst>,
}

impl<'a> Issue<'a> {
    /// The sources of the instruction, or of the pair's first.
    #[inline]
    fn sources(&self) -> &'a [Operand] {
        self.func.sources(self.inst)
    }

    /// The [`machine::units`] of one of those.
    fn source(&self, index: usize) -> Range<usize> {
        self.sources().get(index).map_or(0..0, |&source| machine::units(source))
    }

    /// Calls `visit` with the [`machine::units`] of each source.
    #[inline]
    fn reads(&self, visit: impl FnMut(Range<usize>)) {
        self.visit(Function::sources, visit);
    }

    /// Calls `visit` with the [`machine::units`] of each result.
    #[inline]
    fn writes(&self, visit: impl FnMut(Range<usize>)) {
        self.visit(Function::results, visit);
    }

    #[inline]
    fn visit(&self, operands: impl Fn(&Function, Inst) -> &[Operand], mut visit: impl FnMut(Range<usize>)) {
        let (mut inst, mut next) = (self.inst, self.second);
        loop {
            for &operand in operands(self.func, inst) {
                if operand.reg().is_some() {
                    visit(machine::units(operand));
                }
            }
            let Some(second) = next.take() else { return };
            inst = second;
        }
    }
}

/// What the instructions of a block issue, without `params` and other generic instructions.
struct Issues<'a> {
    func: &'a Function,
    insts: &'a [Inst],
    next: usize,
}

fn issues(func: &Function, block: Block) -> Issues<'_> {
    Issues { func, insts: &func[block].insts, next: 0 }
}

impl<'a> Iterator for Issues<'a> {
    type Item = Issue<'a>;

    #[inline]
    fn next(&mut self) -> Option<Issue<'a>> {
        loop {
            let (index, inst) = (self.next, *self.insts.get(self.next)?);
            let data = &self.func[inst];
            let second = if data.flags.contains(Flags::JOINS_NEXT) { self.insts.get(index + 1).copied() } else { None };
            self.next += 1 + usize::from(second.is_some());
            if let Some(op) = Op::of(data.opcode) {
                return Some(Issue { func: self.func, index, op, inst, second });
            }
        }
    }
}

/// Whether `op` leaves for code that knows nothing of what is in flight here.
#[inline]
fn leaves_function(op: Op) -> bool {
    matches!(op, Op::SSwappcB64 | Op::SCallB64 | Op::SSetpcB64)
}

#[inline]
fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}
