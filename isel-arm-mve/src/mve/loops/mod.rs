//! Low-overhead loops, and tail predication.
//!
//! The counter is `lr` itself and never a value. The allocator leaves `lr` alone in a function with such a loop, so no
//! copy or spill can come between a loop and its counter, and nothing that is decided on SSA has to be undone.

mod blocks;
mod count;
mod counters;
mod facts;
mod finish;
mod fold;
mod form;
mod idle;
mod likeness;
mod linear;
mod reach;
mod recount;
mod report;
mod scalar;
mod starts;
mod tail;

use lanec_arm_isa::reg;
use lanec_ir::{Flags, Function, Operand};

pub use finish::FinishLoops;
pub(crate) use finish::{VectorMoves, vector_moves};
pub use fold::FoldRemainders;
pub use form::HardwareLoops;
pub(super) use reach::{element_of, is_sum};
pub use report::{LoopKind, LoopReport, Obstacle};
pub use scalar::FoldScalarLoops;
pub use starts::FuseLoopStarts;
pub use tail::PredicateTails;

/// The counter of every hardware loop.
pub(super) const COUNTER: Operand = crate::machine::core_operand(reg::LR);

/// The fact that says how many hardware loops a function has.
const HARDWARE_LOOPS: &str = "hardware_loops";

/// The mark of the `vctp` that is known to count the elements of its loop.
const COUNTS_ELEMENTS: Flags = Flags::EXACT;

/// Whether `lr` is taken by the counter.
pub(crate) fn has_hardware_loops(func: &Function) -> bool {
    func.facts.get(HARDWARE_LOOPS).is_some()
}
