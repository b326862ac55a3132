//! The whole of lanec as one call: LLVM IR, SPIR-V or `.lir` in, an object out.
//!
//! ```
//! use lanec::{Compiler, Emit, Options};
//!
//! let kernel = b"define amdgpu_kernel void @clear(ptr addrspace(1) %out) {
//!   store i32 0, ptr addrspace(1) %out
//!   ret void
//! }";
//! let options = Options { emit: Emit::Ir, ..Options::for_target("gfx1100") };
//! let mut compiler = Compiler::default();
//! let output = compiler.compile(kernel, &options)?;
//! assert!(output.bytes.starts_with(b"lir "));
//! # Ok::<(), lanec::Error>(())
//! ```
//!
//! A [`Compiler`] keeps its buffers from one call to the next, so a JIT should keep one. [`Options::pipeline`]
//! leaves out passes and adds the caller's own, and [`Options::observer`] sees each function after each pass.
//! Each target, reader and simulator is a Cargo feature.

mod backend;
#[cfg(feature = "check")]
pub mod check;
mod compiler;
mod error;
mod fit;
mod inlining;
mod input;
mod options;
mod output;
mod pipeline;
mod position;
mod session;
#[cfg(any(feature = "amdgpu-sim", feature = "r600-sim"))]
mod simulation;
mod targets;
mod threads;
mod worker;

pub use compiler::Compiler;
pub use error::{Error, Result};
pub use lanec_ir as ir;
#[cfg(any(feature = "amdgpu-sim", feature = "r600-sim"))]
pub use lanec_launch as launch;
pub use options::{Emit, Event, FloatAbi, Observer, Options};
pub use output::{Figure, FunctionStatistics, Output, Remark, RuleInfo};
pub use pipeline::{CustomPass, PassInfo, Pipeline};
pub use position::Position;
#[cfg(any(feature = "amdgpu-sim", feature = "r600-sim"))]
pub use simulation::{Simulation, SimulationError};
pub use targets::{passes, processors, rules};
pub use threads::share_out;
