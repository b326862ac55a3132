//! Target-independent passes of lanec.

pub mod analysis;
mod bytes;
mod cfg;
pub mod combine;
mod cost;
mod dead_code;
pub mod gpu;
mod inline;
pub mod legalise;
mod promote;
mod simplify;
mod ssa;
mod steps;
mod tuning;

pub use cfg::SimplifyCfg;
pub use dead_code::DeadCode;
pub use inline::Inline;
pub use promote::Promote;
pub use simplify::{Generic, Simplify};
pub use steps::{Optimiser, STEPS, Step, TIDY_STEPS};
pub use tuning::Tuning;

use lanec_ir::{Function, Result, Stage};

/// Fails unless `func` is generic or selected, the stages at which values have no registers yet.
fn expect_ssa(func: &Function, pass: &str) -> Result<()> {
    func.expect_stage(if func.stage == Stage::Generic { Stage::Generic } else { Stage::Selected }, pass)
}
