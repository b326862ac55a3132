//! Target-independent passes of lanec.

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
pub use memory::{Annotate, ForwardStores, MergeAccesses};
pub use promote::Promote;
pub use simplify::{Generic, Simplify};
pub use sink::Sink;
pub use steps::{Optimiser, STEPS, Step, TIDY_STEPS};
pub use tuning::Tuning;

use lanec_ir::{Function, Result, Stage};

/// Fails unless `func` is generic or selected, the stages at which values have no registers yet.
fn expect_ssa(func: &Function, pass: &str) -> Result<()> {
    func.expect_stage(if func.stage == Stage::Generic { Stage::Generic } else { Stage::Selected }, pass)
}
