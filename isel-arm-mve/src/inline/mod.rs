//! Inline assembly.

mod constraints;

pub(crate) use constraints::{Constraint, Location, Specification};
