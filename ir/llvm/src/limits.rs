//! The sizes past which an input is refused. Those of integers and vectors are [`lanec_ir::Type`]'s.

/// How deeply types and constants may nest.
pub const NESTING: u32 = 128;
/// The most scalars and vectors in an aggregate that is used as a value, and among a function's parameters.
pub const MEMBERS: u64 = 2000;
/// The largest type, in bytes.
pub const TYPE_BYTES: u64 = 1 << 48;
/// The largest variable or stack slot, in bytes.
pub const OBJECT_BYTES: u64 = (1 << 31) - 1;
/// The most bytes in all of a module's initialisers, the zeros at the end of each aside.
pub const DATA_BYTES: u64 = 1 << 28;
/// The most cases of one `switch`.
pub const CASES: usize = 1_000_000;
/// How many parts the constants in bitcode may expand into, beyond [`CONSTANTS_PER_BYTE`] for each byte that uses them.
pub const CONSTANTS: u64 = 1 << 22;
/// See [`CONSTANTS`].
pub const CONSTANTS_PER_BYTE: u64 = 16;
