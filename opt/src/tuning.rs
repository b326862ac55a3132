//! What the generic passes know of a target's costs.

/// The choices that differ between targets. None changes what a program means.
///
/// Start from a preset, as in `Tuning { select_budget: 2, ..Tuning::CPU }`.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Whether lanes run in step, so that a branch may run both ways and a register is dearer than an instruction.
    pub has_waves: bool,
    /// Whether constant offsets are worth separating even from sums that have other uses.
    pub shares_addresses: bool,
    /// How many instructions, selects included, may run in place of a branch.
    pub select_budget: u32,
    /// The longest block copy or fill, in bytes, that leaves its stack slot fit for registers.
    pub promoted_copy_bytes: u32,
    /// The most elements of an array that is kept in registers though an index into it varies.
    pub indexed_elements: u32,
    /// The most instructions that a loop with a constant trip count may unroll into.
    pub unroll_budget: u32,
    /// The longest header that is copied to move a loop's test to its bottom.
    pub rotated_size: u32,
    /// How many registers values may hold from before a loop so that they are not computed in it.
    /// With 0, arithmetic is neither hoisted, sunk nor reduced in strength.
    pub hoist_budget: u32,
    /// The most bytes that neighbouring loads or stores merge into; 0 merges none.
    pub merged_bytes: u32,
    /// Whether device memory can be read in words at any address, so that narrow loads merge whatever their alignment.
    pub loads_unaligned: bool,
}

impl Tuning {
    /// For a processor that runs waves of lanes.
    pub const GPU: Self = Self {
        has_waves: true,
        shares_addresses: true,
        select_budget: 12,
        promoted_copy_bytes: 1024,
        indexed_elements: 16,
        unroll_budget: 320,
        rotated_size: 12,
        hoist_budget: 24,
        merged_bytes: 16,
        loads_unaligned: true,
    };

    /// For a small in-order processor.
    pub const CPU: Self = Self {
        has_waves: false,
        shares_addresses: false,
        select_budget: 3,
        promoted_copy_bytes: 32,
        indexed_elements: 0,
        unroll_budget: 8,
        rotated_size: 8,
        hoist_budget: 6,
        merged_bytes: 0,
        loads_unaligned: false,
    };
}

impl Default for Tuning {
    fn default() -> Self {
        Self::CPU
    }
}
