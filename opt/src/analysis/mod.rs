//! What can be worked out about generic code, for passes and for instruction selection.

mod known_bits;

pub(crate) use known_bits::low_mask;
pub use known_bits::{Bits, KnownBits, LaunchBounds};
