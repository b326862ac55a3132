//! The back end for Armv8.1-M: the Cortex-M55 and the Cortex-M85.
//!
//! ```
//! use lanec_isel_arm_mve::{Emit, LowerFrame, Processor, Select, Subtarget, isa};
//!
//! let text = "lir 1
//! isa arm
//! function @scale(i32, i32) -> (i32) {
//! b0:
//!   %base:i32, %index:i32 = params
//!   %bytes:i32 = shl %index, 2:i32
//!   %sum:i32 = add %base, %bytes
//!   return %sum
//! }";
//! let mut program = lanec_ir::text::parse(text, &[isa()])?;
//! let (func, module) = (&mut program.functions[0], &program.module);
//!
//! let subtarget = Subtarget::new(Processor::CortexM55);
//! Select::default().run(func, module, &subtarget)?;
//! lanec_regalloc::Allocator::default().run(func, &subtarget)?;
//! LowerFrame::default().run(func, &subtarget)?;
//! let code = Emit::default().run(func, module, &subtarget, true)?;
//! assert_eq!(code.body.assembly.unwrap(), "\tadd.w r0, r0, r1, lsl #2\n\tbx lr\n");
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! | pass | stage | what it does |
//! | --- | --- | --- |
//! | [`ExpandStack`], [`InlineRoots`], [`ExpandAtomics`], [`ExposeTailCalls`] | generic | what must come before selection |
//! | the shared legaliser | generic | by [`legal_rules`] |
//! | [`Select`] | generic to selected | chooses instructions, and follows the procedure call standard |
//! | [`WriteBack`], [`ShareConstants`] | selected | pre- and post-indexing; constants out of loops |
//! | the shared allocator | selected to lowered | a [`Subtarget`] is its target |
//! | [`LowerFrame`] | lowered | prologues, epilogues and stack addresses |
//! | [`PairAccesses`], [`TidyBranches`], [`PlaceBlocks`] | lowered | `ldrd` and `ldm`; IT blocks; fewer jumps |
//! | [`Emit`] | lowered | bytes, literal pools and branch ranges |
//!
//! [`Object`] then writes a module's [`Code`] and data as ELF or as assembly text.

mod abi;
mod constants;
mod emit;
mod frame;
mod inline;
mod intrinsics;
mod late;
mod legal;
pub mod machine;
pub mod mve;
mod object;
mod prepare;
mod registers;
mod roots;
mod select;
mod subtarget;
mod transfer;
mod write_back;

pub use constants::ShareConstants;
pub use emit::{Bytes, Code, Emit, Referent, Relocation, RelocationKind, Statistics};
pub use frame::LowerFrame;
pub use late::{PairAccesses, PlaceBlocks, TidyBranches};
pub use legal::legal_rules;
pub use machine::isa;
pub use object::{Object, Sections};
pub use prepare::{ExpandAtomics, ExpandStack, ExposeTailCalls};
pub use roots::InlineRoots;
pub use select::Select;
pub use subtarget::{Features, FramePointer, Goal, Processor, Subtarget};
pub use write_back::WriteBack;
