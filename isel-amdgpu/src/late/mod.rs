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
use lanec_ir::{Flags, Function, Inst, Operand, Result};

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
    /// Where it starts in its block.
    index: usize,
    /// The operation of the instruction, or of the pair's first.
    op: Op,
    inst: Inst,
    results: [&'a [Operand]; 2],
    sources: [&'a [Operand]; 2],
}

impl Issue<'_> {
    /// Calls `visit` with the [`machine::units`] of each source.
    #[inline]
    fn reads(&self, visit: impl FnMut(Range<usize>)) {
        visit_units(self.sources, visit);
    }

    /// Calls `visit` with the [`machine::units`] of each result.
    #[inline]
    fn writes(&self, visit: impl FnMut(Range<usize>)) {
        visit_units(self.results, visit);
    }
}

#[inline]
fn visit_units(halves: [&[Operand]; 2], mut visit: impl FnMut(Range<usize>)) {
    for operands in halves {
        for &operand in operands {
            if operand.reg().is_some() {
                visit(machine::units(operand));
            }
        }
    }
}

/// What `insts` issue, without `params` and other generic instructions.
#[inline]
fn issues<'a>(func: &'a Function, insts: &'a [Inst]) -> impl Iterator<Item = Issue<'a>> {
    let mut insts = insts.iter().copied().enumerate();
    std::iter::from_fn(move || {
        let (index, inst, op) = insts.find_map(|(index, inst)| Some((index, inst, Op::of(func.opcode(inst))?)))?;
        let mut issue =
            Issue { index, op, inst, results: [func.results(inst), &[]], sources: [func.sources(inst), &[]] };
        if func[inst].flags.contains(Flags::JOINS_NEXT)
            && let Some((_, second)) = insts.next()
        {
            (issue.results[1], issue.sources[1]) = (func.results(second), func.sources(second));
        }
        Some(issue)
    })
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
