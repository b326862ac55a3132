//! The instruction set of AMD's Evergreen and Cayman GPUs: one opcode table, and the encoder, decoder, assembly text
//! and object format that follow from it.
//!
//! ```
//! use lanec_r600_isa::{Alu, AluOp, Channel, Gpr, Select, Source};
//!
//! let sources = [Source::new(Select::Gpr(Gpr(0)), Channel::X), Source::inline(1).unwrap()];
//! let add = Alu { write: true, last: true, ..Alu::new(AluOp::AddInt, Gpr(1), Channel::Y, &sources) };
//! assert_eq!(add.encode(), 0x2020_1a10_801f_4000);
//! assert_eq!(Alu::decode(add.encode()), Ok(add));
//! assert_eq!(add.display(&[]).to_string(), "ADD_INT T1.Y, T0.X, 1");
//! ```
//!
//! A program is a list of [`Control`] words. Some start a clause: a run of [`Fetch`] instructions, or a run of
//! [`Group`]s of [`Alu`] operations that issue together. A *word* is 64 bits throughout.

mod alu;
mod control;
mod elf;
mod fetch;
mod field;
mod opcode;
mod processor;
mod program;
mod text;

pub use alu::{Alu, Channel, Gpr, Predicate, Select, Source};
pub use control::{AluClause, Control, Export, ExportTarget, Flow, Rat, ScratchWrite, Window};
pub use elf::{Config, Data, Kernel, Object, ObjectError, Relocation, ShaderKind};
pub use fetch::{BufferFetch, Component, Fetch, Format, Sample, ScratchRead};
pub use opcode::{AluFlags, AluOp, ClauseOp, FlowOp, RatOp, SampleOp, Unit};
pub use processor::{Processor, limits, resource};
pub use program::{DecodeError, Group, Program, Statement};
pub use text::disassemble;
