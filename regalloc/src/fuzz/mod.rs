//! Random functions for made-up machines, and a test of the whole allocator on them.
//!
//! ```
//! let mut input = arbitrary::Unstructured::new(&[7; 500]);
//! lanec_regalloc::fuzz::allocate(&mut input)?;
//! # Ok::<(), arbitrary::Error>(())
//! ```

mod execute;
mod generate;
mod machine;

use crate::{Assigner, Lowerer, PhiIsolator};
use arbitrary::{Arbitrary, Unstructured};
use execute::execute;
use lanec_ir::{Error, Function, Module, Opcode, Result, verify};
pub use machine::Machine;

/// How many paths through each function are run.
const PATHS: u64 = 3;

/// A selected function and the machine that it is for.
#[derive(Clone, Debug)]
pub struct Case {
    /// The target.
    pub machine: Machine,
    /// The function.
    pub func: Function,
    isolates_phis: bool,
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let (machine, isolates_phis) = (Machine::generate(input)?, input.int_in_range(0..=7)? == 7);
        Ok(Self { func: generate::generate(input, &machine)?, machine, isolates_phis })
    }
}

impl Case {
    /// Allocates `func`, a clone of the function. The verifier and the [checker](crate::check) must accept
    /// it, and when the lowered code runs, each instruction must read what it did before.
    fn judge(&self, func: &mut Function) -> Result<()> {
        let module = Module::default();
        verify(func, &module)?;
        if self.isolates_phis {
            PhiIsolator::default().run(func, &self.machine)?;
            verify(func, &module)?;
        }
        let selected = func.clone();
        Assigner::default().run(func, &self.machine)?;
        verify(func, &module)?;
        crate::check(&selected, func, &self.machine)?;
        Lowerer::default().run(func, &self.machine)?;
        verify(func, &module)?;
        let is_pseudo = |&inst: &_| matches!(func.opcode(inst), Opcode::PARALLEL_COPY | Opcode::BUILD | Opcode::SPLIT);
        if let Some(inst) = func.all_insts().find(is_pseudo) {
            return Err(Error::invalid(func.origin(inst), format!("{inst} is not lowered")));
        }
        (0..PATHS).try_for_each(|seed| self.compare(func, seed))
    }

    fn compare(&self, lowered: &Function, seed: u64) -> Result<()> {
        let (expected, actual) = (execute(&self.func, seed), execute(lowered, seed));
        for (step, (inst, words)) in expected.iter().enumerate() {
            let agrees = |(other, found): &(_, Vec<_>)| {
                other == inst && words.iter().zip(found).all(|(word, found)| word.is_none() || word == found)
            };
            if !actual.get(step).is_some_and(agrees) {
                let text = self.func.display_as_numbered(&Module::default()).inst(*inst).to_string();
                return Err(Error::invalid(
                    self.func.origin(*inst),
                    format!("step {step} of path {seed} reads other bits: `{text}`"),
                ));
            }
        }
        Ok(())
    }
}

/// Makes a [`Case`] from `input` and tests the allocator on it.
///
/// # Panics
///
/// If the allocator fails or is wrong. The message shows the function before and after.
pub fn allocate(input: &mut Unstructured<'_>) -> arbitrary::Result<()> {
    let case = Case::arbitrary(input)?;
    let mut func = case.func.clone();
    if let Err(error) = case.judge(&mut func) {
        let module = Module::default();
        let [before, after] = [&case.func, &func].map(|func| func.display_as_numbered(&module).to_string());
        panic!("{error}\n{:?}\n{before}\n{after}", case.machine.registers);
    }
    Ok(())
}

/// Scatters the bits of `number`, as SplitMix64 does.
fn mix(number: u64) -> u64 {
    let mut bits = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
