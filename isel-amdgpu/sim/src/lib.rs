//! Runs HSA code objects for gfx900, gfx1030, gfx1100 and gfx1201, and faults where hardware would go wrong.

mod alu;
mod arguments;
mod bits;
mod check;
mod code_object;
mod control;
mod cross_lane;
mod descriptor;
mod dispatch;
mod error;
mod float;
mod group;
mod matrix;
mod memory;
mod metadata;
mod program;
mod registers;
mod wave;

pub use code_object::CodeObject;
pub use error::{Error, Fault, Place};
use lanec_launch::Steps;
pub use registers::Register;

/// How a kernel is run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most instructions that all waves together may issue. Starting a wave counts as a few.
    pub step_limit: u64,
    /// What `v_rcp` gives.
    pub reciprocal: Reciprocal,
}

impl Default for Options {
    fn default() -> Self {
        Self { step_limit: Steps::DEFAULT_LIMIT, reciprocal: Reciprocal::Nearest }
    }
}

/// The result of `v_rcp`. Hardware is only accurate to one unit in the last place, so a division expansion should be
/// tried with all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reciprocal {
    /// The nearest value.
    Nearest,
    /// One unit further from zero.
    Larger,
    /// One unit closer to zero.
    Smaller,
}
