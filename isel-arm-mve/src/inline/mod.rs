//! Assembly text from the input: its constraints, its operands and its statements.

mod constraints;
mod macros;
mod statements;
mod template;

pub(crate) use constraints::{Constraint, Location, Specification};
pub(crate) use macros::{Definitions, Expansion};
pub(crate) use statements::{Statement, arguments, unquote};
pub(crate) use template::fill_in;
