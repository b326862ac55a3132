//! A register allocator on SSA that knows no target.
