//! Passes over loops. Each takes a [`Flow`](crate::analysis::Flow), and returns at once if there is no loop.

mod hoist;
mod linear;
mod rotate;
mod strength;
mod trips;
mod unroll;

pub use hoist::Hoist;
pub use rotate::Rotate;
pub use strength::ReduceStrength;
pub use unroll::Unroll;
