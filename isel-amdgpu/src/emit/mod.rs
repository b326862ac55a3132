//! Lowered machine code to words, assembly text and code objects.

mod abi;
mod arguments;

pub use abi::{Abi, Inputs};
pub use arguments::{Argument, Arguments, Hidden};
