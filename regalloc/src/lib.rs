//! A register allocator on SSA that knows no target.
//!
//! | pass | from | to | what it does |
//! | --- | --- | --- | --- |
//! | [`Spiller`] | selected | selected | brings the demand within the limit, with `spill`, `reload` and re-made constants |
//! | [`Assigner`] | selected | allocated | puts a register on each value operand |
//! | [`Lowerer`] | allocated | lowered | turns phis, `copy`, `parallel_copy`, `build` and `split` into plain copies |
//!
//! [`Allocator`] runs all three, and shares their analyses.

mod target;
mod units;

pub use target::{LaneChange, Registers, Swap, Target};
pub use units::MAX_UNITS;

use lanec_ir::{BankId, Error, Function, Origin, Result};

macro_rules! passes {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Default)]
        pub struct $name {}

        impl $name {
            /// Runs the pass.
            pub fn run(&mut self, _func: &mut Function, _target: &dyn Target) -> Result<()> {
                Err(Error::unsupported(Origin::UNKNOWN, "register allocation is not built yet"))
            }
        }
    )*};
}

passes! {
    /// Brings the demand for each bank within its limit.
    Spiller;
    /// Gives each value operand a register.
    Assigner;
    /// Leaves SSA.
    Lowerer;
    /// Spills, assigns and lowers.
    Allocator;
}

/// The size of all spill slots that hold values of `bank`. No slot serves two banks.
pub fn spilled_bytes(func: &Function, bank: BankId) -> u32 {
    func.facts.get(&format!("spilled.{}", func.isa.banks[usize::from(bank.0)].name)).unwrap_or(0) as u32
}

/// Checks that `after`, which is allocated, computes what the selected function `before` does.
pub fn check(_before: &Function, _after: &Function, _target: &dyn Target) -> Result<()> {
    Err(Error::unsupported(Origin::UNKNOWN, "the checker is not built yet"))
}
