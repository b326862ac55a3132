//! A register allocator on SSA that knows no target.
//!
//! | pass | from | to | what it does |
//! | --- | --- | --- | --- |
//! | [`Spiller`] | selected | selected | brings the demand within the limit, with `spill`, `reload` and re-made constants |
//! | [`Assigner`] | selected | allocated | puts a register on each value operand |
//! | [`Lowerer`] | allocated | lowered | turns phis, `copy`, `parallel_copy`, `build` and `split` into plain copies |
//!
//! [`Allocator`] runs all three, and shares their analyses.

mod assign;
mod bundles;
mod check;
mod edges;
mod file;
#[cfg(feature = "arbitrary")]
pub mod fuzz;
mod isolate;
mod lower;
mod need;
mod pieces;
mod slots;
mod spill;
mod survey;
mod target;
mod tuples;
mod units;
mod webs;

pub use assign::Assigner;
pub use check::check;
pub use isolate::PhiIsolator;
pub use lower::Lowerer;
pub use slots::spilled_bytes;
pub use spill::Spiller;
pub use target::{LaneChange, Registers, Swap, Target};
pub use units::MAX_UNITS;

use lanec_ir::{BankId, Function, Result, Stage};

/// [`Assigner`], then [`Lowerer`].
#[derive(Debug, Default)]
pub struct Allocator {
    assigner: Assigner,
    lowerer: Lowerer,
}

impl Allocator {
    /// Takes `func` from selected to lowered.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        self.allocate(func, target)?;
        self.lowerer.run(func, target)
    }

    /// Takes `func` from selected to allocated, where it can be [checked](check).
    pub fn allocate(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        self.assigner.run(func, target)
    }
}

/// The most units of each bank that a function needs at once.
#[derive(Debug, Default)]
pub struct Demand(survey::Survey);

impl Demand {
    /// Measures `func`, which is selected. On the way it simplifies phis, takes tuples apart and marks dying operands.
    pub fn compute(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        func.expect_stage(Stage::Selected, "demand")?;
        self.0.prepare(func, target);
        self.0.run(func, target)
    }

    /// The peak in the whole function. What a call destroys counts as needed.
    pub fn peak(&self, bank: BankId) -> u32 {
        self.0.peaks[usize::from(bank.0)]
    }

    /// The peak in `block`.
    pub fn peak_in(&self, block: lanec_ir::Block, bank: BankId) -> u32 {
        self.0.block_peak(block, bank.0.into())
    }

    /// The live values that the peaks were counted from.
    pub fn liveness(&self) -> &lanec_ir::analysis::Liveness {
        &self.0.liveness
    }
}
