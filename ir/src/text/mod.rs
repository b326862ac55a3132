//! `.lir`, the text form of modules and functions at every stage. `docs/lir.md` describes it.
//!
//! ```
//! let source = "lir 1
//! function @double(i32) -> (i32) {
//! entry:
//!   %x:i32 = params
//!   %y:i32 = shl[nuw] %x, 1:i32
//!   return %y
//! }";
//! let program = lanec_ir::text::parse(source, &[])?;
//! assert!(program.to_string().contains("%1:i32 = shl[nuw] %0, 1:i32"));
//! # Ok::<(), lanec_ir::Error>(())
//! ```

mod body;
mod lex;
mod names;
mod parse;
mod print;
mod print_body;
mod properties;

use crate::{Function, Module};
use std::fmt;

pub use parse::parse;
pub use print::print;
pub use print_body::FunctionText;

/// The version of the format, which the first line of a file states.
pub const VERSION: u32 = 1;

/// A module with the bodies of its functions. It displays as `.lir`.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The declarations.
    pub module: Module,
    /// The bodies, in the order of their symbols.
    pub functions: Vec<Function>,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print(&self.module, &self.functions))
    }
}
