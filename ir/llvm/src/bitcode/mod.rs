//! The reader of LLVM's bitcode. It decodes operands in the order in which the text has them, and hands them to
//! the same [`Emitter`], so both forms of a module give the same functions.

mod attributes;
mod body;
mod call;
mod codes;
mod constant;
pub(crate) mod debug;
mod instruction;
mod metadata;
mod module;
mod stream;
mod types;
mod values;

pub(crate) use body::Scratch;
pub(crate) use module::{Source, read_module};
pub(crate) use stream::recognises;

use crate::emit::{Emitter, Flow};
use values::Values;

/// Reads the instructions of one function, or the constants of a module.
struct Decoder<'a> {
    source: &'a Source<'a>,
    emit: Emitter<'a>,
    /// The function's own values, which are numbered after the module's.
    own: &'a mut Values,
    /// The function's own metadata.
    metadata: &'a metadata::Table,
    flow: &'a Flow,
    /// How many constants are open.
    depth: u32,
    /// How many more constants may be expanded. They can share parts, so a few bytes can stand for very many.
    allowance: u64,
}
