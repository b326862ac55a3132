//! What can be worked out about generic code, for passes and for instruction selection.

mod flow;
mod induction;
mod known_bits;

pub use flow::Flow;
pub use induction::{ExitTest, Induction, SimpleLoop};
pub(crate) use known_bits::low_mask;
pub use known_bits::{Bits, KnownBits, LaunchBounds};
