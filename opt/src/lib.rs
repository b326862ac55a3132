//! Target-independent passes of lanec.

pub mod analysis;
pub mod combine;
mod dead_code;
pub mod gpu;
pub mod legalise;

pub use dead_code::DeadCode;

use lanec_ir::{Function, Result, Stage};

/// Fails unless `func` is generic or selected, the stages at which values have no registers yet.
fn expect_ssa(func: &Function, pass: &str) -> Result<()> {
    func.expect_stage(if func.stage == Stage::Generic { Stage::Generic } else { Stage::Selected }, pass)
}
