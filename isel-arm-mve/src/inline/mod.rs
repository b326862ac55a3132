//! Assembly text from the input: its constraints, its operands and its statements.

mod constraints;
mod statements;
mod template;

pub(crate) use constraints::{Constraint, Location, Specification};
pub(crate) use statements::{Statement, statements, unquote};
pub(crate) use template::fill_in;
