//! What can be worked out about a function. Each analysis keeps its memory from one function to the next.

mod dominators;
mod liveness;
mod loops;

pub use dominators::Dominators;
pub use liveness::{LiveSet, LiveValues, Liveness};
pub use loops::{Loop, Loops};
