//! What can go wrong in a run.

use lanec_launch::{AccessError, LaunchError, StepLimitReached};
use lanec_r600_isa::ObjectError;

/// Why a run gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The object cannot be read.
    #[error(transparent)]
    Object(#[from] ObjectError),
    /// The launch is past a limit of all launches.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The object lacks the function.
    #[error("the object has no function named {0:?} of the right stage")]
    NoSuchKernel(String),
    /// The launch asks for more than the processor has.
    #[error("the launch needs more {0} than the processor has")]
    TooLarge(&'static str),
    /// The code broke a rule.
    #[error("in {kernel} at word {word}: {fault}")]
    Fault {
        /// The function.
        kernel: String,
        /// The address of the control-flow word or the group.
        word: usize,
        /// What it did.
        fault: Fault,
    },
}

/// Something that code must not do.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// It broke a rule of the hardware.
    #[error("{1} ({0:?} rule)")]
    Broken(Rule, &'static str),
    /// It reached outside a buffer.
    #[error(transparent)]
    Access(#[from] AccessError),
    /// It reached outside another memory.
    #[error("address {1:#x} is misaligned or outside {0}")]
    OutOfBounds(&'static str, u64),
    /// It did not end.
    #[error(transparent)]
    Endless(#[from] StepLimitReached),
    /// It used something that is not simulated.
    #[error("{0} is not simulated")]
    Unsupported(&'static str),
}

/// The kinds of hardware rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Which operations share a group, and in which slots.
    Group,
    /// How many registers and constants a group can read.
    Port,
    /// What `PV` and `PS` hold.
    Forwarding,
    /// What a clause may hold, and what survives it.
    Clause,
    /// Which registers exist.
    Register,
    /// How control flow nests, and how deep.
    Stack,
    /// When written memory may be read.
    Wait,
}

impl Rule {
    /// Faults, saying `broken`, unless `holds`.
    pub(crate) fn require(self, holds: bool, broken: &'static str) -> Result<(), Fault> {
        if holds { Ok(()) } else { Err(Fault::Broken(self, broken)) }
    }
}

/// A fault with the word at which it happened.
pub(crate) type Located = (usize, Fault);
