//! Finished machine code to words, assembly text and HSA code objects.
//!
//! An [`Emitter`] turns each function into [`Code`], on any thread. [`link`] joins those into a code object of version 5
//! that needs no further linking, and [`assembly`] into text from which LLVM's assembler makes the same instructions.

mod abi;
mod arguments;
mod code;
mod descriptor;
mod disassemble;
mod elf;
mod image;
mod islands;
mod listing;
mod metadata;
mod resources;
#[cfg(test)]
mod tests;

pub use abi::{Abi, Inputs};
pub use arguments::{Argument, Arguments, Hidden};
pub use code::{Code, Emitter};
pub use disassemble::disassemble;
pub use elf::link;
pub use listing::assembly;
pub use resources::{OccupancyLimit, Statistics, statistics};
