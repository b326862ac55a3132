//! A register allocator on SSA that knows no target.
//!
//! ```
//! use lanec_ir::{Bank, BankId, Class, Effects, Graph, Isa, OpInfo, text};
//! use lanec_regalloc::{Allocator, Registers};
//!
//! static ISA: Isa = Isa {
//!     name: "tiny",
//!     opcodes: &[OpInfo::new("minus", Effects::PURE)],
//!     banks: &[Bank { name: "r", units: 4, unit_bytes: 4 }],
//!     classes: &[Class { name: "word", bank: BankId(0), size: 1, first: 0, stride: 1, end: 4, graph: Graph::Linear }],
//!     ..*Isa::GENERIC
//! };
//! let source = "lir 1
//! isa tiny
//! function @difference() {[selected]
//! entry:
//!   %a:word$r0[fixed], %b:word$r1[fixed] = params
//!   %c:word[tied=0] = minus %b, %a
//!   return %c$r0[fixed]
//! }";
//! let mut program = text::parse(source, &[&ISA])?;
//! Allocator::default().run(&mut program.functions[0], &[Registers::new(0..4)])?;
//! assert!(program.to_string().contains("$r1:word = minus $r1:word, $r0:word\n  $r0:word = copy $r1:word"));
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! | pass | from | to | what it does |
//! | --- | --- | --- | --- |
//! | [`Spiller`] | selected | selected | brings the demand within the limit |
//! | [`Assigner`] | selected | allocated | spills if it must, and puts a register on each value operand |
//! | [`Lowerer`] | allocated | lowered | turns phis, `copy`, `parallel_copy`, `build` and `split` into plain copies |
//! | [`Allocator`] | selected | lowered | all of that |
//!
//! A [`Target`] says which registers may be used, and [`check`] judges the result. `docs/allocator.md` explains
//! the method.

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
mod operands;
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
        self.assigner.run(func, target)?;
        self.lowerer.run(func, target)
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

    /// The live values that the peaks were counted from.
    pub fn liveness(&self) -> &lanec_ir::analysis::Liveness {
        &self.0.liveness
    }
}
