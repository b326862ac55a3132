//! Runs HSA code objects for gfx900, gfx1030, gfx1100 and gfx1201, and faults where hardware would go wrong.
//!
//! ```
//! use lanec_amdgpu_sim::{CodeObject, Error, Options};
//! use lanec_launch::{Argument, Data, Launch};
//!
//! /// Runs the kernel `double` of an object, whichever compiler made it, on 64 words.
//! fn double(file: &[u8]) -> Result<Vec<u32>, Error> {
//!     let launch = Launch::linear("double", 1, 64, vec![Argument::Buffer(Data::from_words(0..64))]);
//!     let outcome = CodeObject::load(file)?.run(&launch, &Options::default())?;
//!     Ok(outcome.args.iter().flatten().flat_map(Data::words).collect())
//! }
//!
//! let error = double(b"not an object").unwrap_err();
//! assert_eq!(error.to_string(), "cannot load the object: it is not a 64-bit ELF file");
//! ```
//!
//! Each instruction is decoded once, and completes at once for a whole wave. What hardware would still have in flight
//! is tracked beside it, so a missing wait or a hazard is a [`Fault`] on every run, not a matter of luck.
//! `docs/simulators.md` lists the rules that names such as H11 stand for.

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
