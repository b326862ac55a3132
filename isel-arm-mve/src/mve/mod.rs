//! Helium: vector code, predicates and low-overhead loops.
//!
//! ```
//! use lanec_isel_arm_mve::mve::{HardwareLoops, LoopKind};
//! use lanec_isel_arm_mve::{Processor, Subtarget, isa};
//!
//! let text = "lir 1
//! isa arm
//! function @clear(p32) {
//! b0:
//!   %start:p32 = params
//!   jump b1
//! b1:
//!   %at:p32 = phi b0: %start, b1: %after
//!   %left:i32 = phi b0: 100:i32, b1: %fewer
//!   store[size=4 align=4] %at, 0:i32
//!   %after:p32 = ptr_add %at, 4:i32
//!   %fewer:i32 = add %left, -1:i32
//!   %more:i1 = icmp[ne] %fewer, 0:i32
//!   branch %more, b1, b2
//! b2:
//!   return
//! }";
//! let mut program = lanec_ir::text::parse(text, &[isa()])?;
//!
//! let mut reports = Vec::new();
//! HardwareLoops::default().run(&mut program.functions[0], &Subtarget::new(Processor::CortexM55), &mut reports)?;
//! assert_eq!(reports[0].kind, LoopKind::Hardware);
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! | pass | stage | what it does |
//! | --- | --- | --- |
//! | [`FoldScalarLoops`] | generic | makes one loop of a vector loop and the scalar loop for its remainder |
//! | [`LowerVectors`] | generic | reads intrinsics, and finds the idioms that the legaliser would take apart |
//! | [`FoldRemainders`] | generic | makes one loop of a vector loop and its remainder |
//! | [`ExpandBulk`] | generic | makes small copies and fills predicated loops |
//! | [`HardwareLoops`] | generic, legal | gives counted loops to the loop counter |
//! | [`Select`](crate::Select) | generic to selected | chooses vector instructions along with the scalar ones |
//! | [`ShareVectors`] | selected | makes each splat and constant vector once, ahead of its loop |
//! | [`PredicateTails`] | selected | lets the loop counter turn off the lanes past the last element |
//! | [`OrderPredicates`] | selected | keeps one predicate live at a time |
//! | [`PlaceSteps`] | selected | write-back for `vld2` and its kin; steps vectors after their last use |
//! | [`ScheduleBeats`] | selected | lets loads, integer and float instructions take turns |
//! | [`FuseLoopStarts`] | selected | makes a test for zero and the start of its loop one instruction |
//! | [`FinishLoops`] | lowered | fits loops to what allocation and layout have made of them |
//! | [`RescheduleBeats`] | lowered | schedules again, with the copies and spills |
//! | [`FormVptBlocks`] | lowered | opens a block for each run of predicated instructions |

mod bulk;
mod lanes;
mod legal;
mod loops;
mod lower;
mod opcodes;
mod predication;
mod schedule;
mod select;
mod share;
mod steps;
mod transfer;

use lanec_ir::{Function, Opcode, Operand};

pub use bulk::ExpandBulk;
pub(crate) use lanes::class_of;
pub(crate) use legal::{add_rules, keeps, legal_types};
pub use loops::{
    FinishLoops, FoldRemainders, FoldScalarLoops, FuseLoopStarts, HardwareLoops, LoopKind, LoopReport, Obstacle,
    PredicateTails,
};
pub(crate) use loops::{VectorMoves, has_hardware_loops, vector_moves};
pub use lower::LowerVectors;
pub(crate) use opcodes::rows as intrinsic_rows;
pub use predication::{FormVptBlocks, OrderPredicates};
pub use schedule::{RescheduleBeats, ScheduleBeats};
pub use share::ShareVectors;
pub use steps::PlaceSteps;
pub(crate) use transfer::transfer_of;

/// The first `N` sources of the producer of `operand`, if that has `opcode`.
fn made_by<const N: usize>(func: &Function, operand: Operand, opcode: Opcode) -> Option<[Operand; N]> {
    let producer = func.producer_if(operand, opcode)?;
    func.sources(producer).first_chunk().copied()
}
