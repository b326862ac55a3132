//! Tests of the allocator through its public items.

mod assignment;
mod checker;
mod phis;
mod random;
mod spilling;
mod toy;
