//! The AMDGPU instruction set of gfx900, gfx1030, gfx1100 and gfx1201: one opcode table, and the encoder, decoder and
//! assembly text that read it.
//!
//! ```
//! use lanec_amdgpu_isa::{Instruction, Op, Operand, Processor, Subtarget, decode};
//!
//! let target = Subtarget::new(Processor::Gfx1100);
//! let one = Operand::Constant(1f32.to_bits().into());
//! let add = Instruction::new(Op::VAddF32, &[Operand::Vector(0)], &[one, Operand::Vector(1)]);
//! let words = add.encode(target)?;
//! assert_eq!(*words, [0x0600_02f2]);
//! assert_eq!(decode(target, &words)?.first, add);
//! assert_eq!(add.display(target).to_string(), "v_add_f32_e32 v0, 1.0, v1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Op`] is free of any encoding: the operands decide between VOP2, VOP3 and SDWA, and the processor decides the
//! number and the spelling. [`machine`] shows the same table to `lanec-ir`.

mod decode;
mod encode;
mod instruction;
mod layout;
mod legal;
pub mod machine;
mod modifiers;
mod operand;
mod plain;
mod processor;
mod row;
mod slot;
mod table;
mod text;
mod wait;

pub use decode::{DecodeError, decode};
pub use encode::Encoded;
pub use instruction::{Decoded, Instruction, MAX_RESULTS, MAX_SOURCES};
pub use legal::{Illegal, Source};
pub use modifiers::{CachePolicy, Controls, Modifiers, Scale, Select, Shuffle, Unused, Variant};
pub use operand::{Operand, scalar};
pub use plain::Plain;
pub use processor::{Generation, Processor, Subtarget, WaveSize};
pub use row::{Condition, Flags, Format, Unit};
pub use slot::{Place, Slot, Type};
pub use table::Op;
pub use wait::{Accesses, WaitCounts};
