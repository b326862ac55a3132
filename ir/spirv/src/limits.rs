//! The sizes past which a module is refused.

/// The greatest bound on ids, as the specification sets it.
pub const ID_BOUND: u32 = 0x3f_ffff;
/// How deeply types, and calls, may nest.
pub const NESTING: u32 = 64;
/// The most scalars in one value.
pub const SCALARS: u32 = 1 << 16;
/// The largest type, in bytes.
pub const TYPE_BYTES: u32 = 1 << 30;
/// The most work-items in a group.
pub const GROUP_SIZE: u64 = 1024;
/// How many instructions and scalars the kernel may grow to as calls are inlined and values taken apart, beyond
/// [`GROWTH_PER_WORD`] for each word of the module.
pub const GROWTH: usize = 4_000_000;
/// See [`GROWTH`].
pub const GROWTH_PER_WORD: usize = 16;
