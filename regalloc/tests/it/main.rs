//! Tests of the allocator through its public items.

mod random;
