//! The target-independent passes of lanec.
//!
//! ```
//! use lanec_opt::{Optimiser, Tuning};
//!
//! let mut program = lanec_ir::text::parse("lir 1
//! function @eighth(i32) -> (i32) {
//!   slot slot0[size=4 align=4]
//! entry:
//!   %x:i32 = params
//!   store[size=4] slot0:p32, %x
//!   %y:i32 = load[size=4] slot0:p32
//!   %z:i32 = udiv %y, 8:i32
//!   return %z
//! }", &[])?;
//! Optimiser::default().run(&mut program.functions[0], &program.module, &Tuning::CPU)?;
//! assert!(program.to_string().contains("%1:i32 = lshr %0, 3:i32"));
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! An [`Optimiser`] runs the optimisations as [`STEPS`], and each is also a struct of its own. [`combine`] is the
//! engine that applies rules to generic and machine code. [`legalise`] fits code to a target's types and operations,
//! and [`gpu`] holds what only processors with waves need.

pub mod analysis;
mod bytes;
mod cfg;
pub mod combine;
mod cost;
mod dead_code;
mod duplicate;
mod edit;
mod frequency;
pub mod gpu;
mod hash;
mod inline;
mod layout;
pub mod legalise;
mod loops;
mod memory;
mod promote;
mod simplify;
mod sink;
mod ssa;
mod steps;
mod tuning;

pub use cfg::{ShortCircuit, SimplifyCfg};
pub use dead_code::DeadCode;
pub use frequency::EstimateFrequencies;
pub use inline::Inline;
pub use layout::Layout;
pub use loops::{Hoist, ReduceStrength, Rotate, Unroll};
pub use memory::{Annotate, ForwardStores, GuardIndices, MergeAccesses};
pub use promote::Promote;
pub use simplify::{Generic, Simplify};
pub use sink::Sink;
pub use steps::{Optimiser, STEPS, Step, TIDY_STEPS};
pub use tuning::Tuning;

use lanec_ir::{Function, Opcode, Result, Stage};

/// Whether `opcode` only computes its results. Most instructions do, so sweeps ask this before they look up effects.
#[inline]
fn is_arithmetic(opcode: Opcode) -> bool {
    (Opcode::SELECT..=Opcode::REDUCE_IN_ORDER).contains(&opcode)
}

/// Fails unless `func` is generic or selected, the stages at which values have no registers yet.
fn expect_ssa(func: &Function, pass: &str) -> Result<()> {
    func.expect_stage(if func.stage == Stage::Generic { Stage::Generic } else { Stage::Selected }, pass)
}
