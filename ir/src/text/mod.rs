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
use std::fmt::{self, Write};

pub use parse::parse;
pub use print::print;
pub use print_body::FunctionText;

/// The version of the format, which the first line of a file states.
pub const VERSION: u32 = 1;

/// `name` in quotes, as an assembler reads a symbol. Unlike in a string, it knows no numeric escapes there.
///
/// ```
/// assert_eq!(lanec_ir::text::quoted_for_assembler("é \"x\"").to_string(), r#""é \"x\"""#);
/// ```
pub fn quoted_for_assembler(name: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        name.chars().try_for_each(|next| match next {
            '"' | '\\' | '\n' => write!(f, "{}", next.escape_default()),
            _ => f.write_char(next),
        })?;
        f.write_char('"')
    })
}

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
