//! Reads a SPIR-V compute shader, version 1.0 to 1.6, into one kernel of lanec's IR.
//!
//! ```
//! // `void main() {}`, for groups of 64 work-items.
//! let words: [u32; 35] = [
//!     0x0723_0203, 0x0001_0000, 0, 5, 0, 0x0002_0011, 1, 0x0003_000e, 0, 1, 0x0005_000f, 5, 1, 0x6e69_616d, 0,
//!     0x0006_0010, 1, 17, 64, 1, 1, 0x0002_0013, 2, 0x0003_0021, 3, 2, 0x0005_0036, 2, 1, 0, 3, 0x0002_00f8, 4,
//!     0x0001_00fd, 0x0001_0038,
//! ];
//! let program = lanec_spirv::read(words.map(u32::to_le_bytes).as_flattened(), &Default::default())?;
//! assert_eq!(program.module[program.functions[0].symbol].name, "main");
//! # Ok::<(), lanec_ir::Error>(())
//! ```
//!
//! The kernel takes a pointer for each (set, binding) in that order, then the push constants by value, then a
//! `u32` length in bytes for each buffer that `OpArrayLength` reads.
//!
//! Calls are inlined, vectors and matrices taken apart into scalars, and constants folded as the words are read.
//! So a branch that a specialisation constant turns off costs nothing.

mod body;
mod code;
mod constants;
mod decorations;
mod ids;
mod interface;
pub mod limits;
mod module;
mod survey;
mod types;
mod words;

use lanec_ir::{Result, text::Program};

/// The choices that Vulkan leaves to the making of a pipeline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The entry point, where a module has several.
    pub entry: Option<&'a str>,
    /// Values for specialisation constants by their ids, such as `64`, `-1`, `0xff`, `0.5` or `true`. As in
    /// Vulkan, an id that the module does not have is ignored.
    pub specialisations: &'a [(u32, String)],
}

/// Reads the shader in `bytes`. The origins of instructions and errors are byte offsets.
pub fn read(bytes: &[u8], options: &Options) -> Result<Program> {
    let words = words::decode(bytes)?;
    let program = module::Reader::new(&words, options).read()?;
    // Building checks only what it must to go on. The rest of the typing rules, and dominance, are the IR's own.
    lanec_ir::verify(&program.functions[0], &program.module)?;
    Ok(program)
}
