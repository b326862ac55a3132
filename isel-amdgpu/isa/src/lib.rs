//! The AMDGPU instruction set.

mod instruction;
mod modifiers;
mod operand;
mod processor;
mod row;
mod slot;
mod table;
mod wait;

pub use instruction::{Decoded, Instruction, MAX_RESULTS, MAX_SOURCES};
pub use modifiers::{CachePolicy, Controls, Modifiers, Scale, Select, Shuffle, Unused, Variant};
pub use operand::{Operand, scalar};
pub use processor::{Generation, Processor, Subtarget, WaveSize};
pub use row::{Condition, Flags, Format, Unit};
pub use slot::{Place, Slot, Type};
pub use table::Op;
pub use wait::{Accesses, WaitCounts};
