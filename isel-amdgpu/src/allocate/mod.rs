//! Register allocation: what the allocator is told, and what is left to do once it has run.

mod frame;
mod machine;
mod tidy;

pub use frame::BuildFrame;
pub(crate) use frame::ask_for_scratch;
pub use machine::Machine;
pub(crate) use machine::has_stack;
pub use tidy::TidyBranches;
pub(crate) use tidy::opposite_branch;
