//! A simulator for Evergreen and Cayman. It runs an object's bytes, and faults on any broken group, port, clause or
//! stack rule. It shares only the opcode table and the decoder with the compiler.
//!
//! ```
//! use lanec_launch::{Argument, Data, Launch};
//! use lanec_r600_isa::{Config, Control, Flow, FlowOp, Kernel, Object, Processor};
//! use lanec_r600_sim::Simulator;
//!
//! let mut object = Object::new(Processor::Cayman);
//! object.text.extend(Control::Flow(Flow::new(FlowOp::End)).encode(false).to_le_bytes());
//! object.kernels.push(Kernel { name: "idle".into(), offset: 0, size: 8, config: Config::default() });
//!
//! let launch = Launch::linear("idle", 3, 64, vec![Argument::Buffer(Data::from_words([7]))]);
//! let outcome = Simulator::default().run(&object, &launch)?;
//! assert_eq!(outcome.instructions, 3);
//! # Ok::<(), lanec_r600_sim::Error>(())
//! ```

mod alu;
mod arithmetic;
mod dispatch;
mod error;
mod memory;
mod rules;
mod shader;
mod stack;
mod wave;

pub use error::{Error, Fault, Rule};
pub use shader::{Invocation, Output, Parameter, Texture};

use lanec_launch::Steps;

/// How objects are run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulator {
    /// How many instructions a run may take.
    pub steps: Steps,
    /// Mesa and LLVM disagree on Cayman's stack size, on the extent of the push bugs, on `FLT_TO_INT` in slot T and on
    /// what may share a barrier's clause. By default only what both forbid is a fault; with this, what either forbids.
    pub strict: bool,
}
