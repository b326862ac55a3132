//! The types of values.

use crate::ClassId;
use std::fmt;

/// An address space, numbered as LLVM numbers those of AMD GPUs. Arm has only [`Space::FLAT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Space(pub u8);

impl Space {
    /// Reaches every other space.
    pub const FLAT: Self = Self(0);
    /// Device memory.
    pub const GLOBAL: Self = Self(1);
    /// Memory that one work-group shares (LDS).
    pub const LOCAL: Self = Self(3);
    /// Device memory that does not change while a kernel runs.
    pub const CONSTANT: Self = Self(4);
    /// Memory of one work-item (scratch).
    pub const PRIVATE: Self = Self(5);
    /// How many spaces a [`Type`] can tell apart.
    pub const COUNT: usize = 32;

    /// Whether a byte may have an address in both spaces.
    pub fn may_overlap(self, other: Self) -> bool {
        let apart = |space| space == Self::LOCAL || space == Self::PRIVATE;
        self == other || self == Self::FLAT || other == Self::FLAT || !(apart(self) || apart(other))
    }
}

/// What the lanes of a [`Type`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Nothing: the type of block operands and of absent ones.
    Void,
    /// An integer of any width, neither signed nor unsigned.
    Int,
    /// An IEEE 754 binary number of 16, 32 or 64 bits.
    Float,
    /// The upper half of a 32-bit float.
    BFloat,
    /// An address.
    Pointer,
    /// The contents of a register of some class; all values of machine code are of this kind.
    Class,
}

/// A scalar, a vector of scalars or a register class, packed into one word.
///
/// There are no aggregate types: readers take structures and arrays apart into several values.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

const KIND_MASK: u32 = 7;
const WIDTH_SHIFT: u32 = 3;
const WIDTH_MASK: u32 = (1 << 13) - 1;
const SPACE_SHIFT: u32 = 16;
const LANES_SHIFT: u32 = 21;

impl Type {
    /// The widest integer, in bits.
    pub const MAX_INT_BITS: u32 = 4096;
    /// The longest vector.
    pub const MAX_LANES: u32 = 1024;

    /// No value.
    pub const VOID: Self = Self(0);
    /// A truth value.
    pub const I1: Self = Self::int(1);
    /// An 8-bit integer.
    pub const I8: Self = Self::int(8);
    /// A 16-bit integer.
    pub const I16: Self = Self::int(16);
    /// A 32-bit integer.
    pub const I32: Self = Self::int(32);
    /// A 64-bit integer.
    pub const I64: Self = Self::int(64);
    /// IEEE 754 binary16.
    pub const F16: Self = Self::scalar(TypeKind::Float, 16);
    /// IEEE 754 binary32.
    pub const F32: Self = Self::scalar(TypeKind::Float, 32);
    /// IEEE 754 binary64.
    pub const F64: Self = Self::scalar(TypeKind::Float, 64);
    /// The upper half of a binary32.
    pub const BF16: Self = Self::scalar(TypeKind::BFloat, 16);

    #[inline]
    pub(crate) const fn from_word(word: u32) -> Self {
        Self(word)
    }

    #[inline]
    pub(crate) const fn word(self) -> u32 {
        self.0
    }

    const fn scalar(kind: TypeKind, width: u32) -> Self {
        Self(kind as u32 | width << WIDTH_SHIFT)
    }

    /// The integer of 1 to [`Self::MAX_INT_BITS`] bits.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        debug_assert!(bits >= 1 && bits <= WIDTH_MASK);
        Self::scalar(TypeKind::Int, bits)
    }

    /// An address of `bits` bits in `space`.
    #[inline]
    pub const fn pointer(space: Space, bits: u32) -> Self {
        debug_assert!((space.0 as usize) < Space::COUNT);
        Self(Self::scalar(TypeKind::Pointer, bits).0 | (space.0 as u32) << SPACE_SHIFT)
    }

    /// The type of machine values that live in registers of `class`.
    #[inline]
    pub const fn of_class(class: ClassId) -> Self {
        Self::scalar(TypeKind::Class, class.0 as u32)
    }

    /// The vector of 1 to [`Self::MAX_LANES`] of this type's lanes.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        debug_assert!(lanes >= 1 && lanes <= Self::MAX_LANES);
        Self(self.lane().0 | lanes << LANES_SHIFT)
    }

    /// The type of one lane; a scalar is its own lane.
    #[inline]
    pub const fn lane(self) -> Self {
        Self(self.0 & ((1 << LANES_SHIFT) - 1))
    }

    /// The type of this shape whose lanes are `lane`.
    #[inline]
    pub const fn with_lane(self, lane: Self) -> Self {
        Self(self.0 ^ self.lane().0 | lane.lane().0)
    }

    /// The type of this shape whose lanes are integers of the same width.
    #[inline]
    pub const fn as_int(self) -> Self {
        self.with_lane(Self::int(self.lane_bits()))
    }

    /// The number of lanes; 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// What each lane holds.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        match self.0 & KIND_MASK {
            1 => TypeKind::Int,
            2 => TypeKind::Float,
            3 => TypeKind::BFloat,
            4 => TypeKind::Pointer,
            5 => TypeKind::Class,
            _ => TypeKind::Void,
        }
    }

    #[inline]
    const fn is(self, kind: TypeKind) -> bool {
        self.0 & KIND_MASK == kind as u32
    }

    /// Whether this is a vector, even of one lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0
    }

    /// Whether the lanes are integers.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.is(TypeKind::Int)
    }

    /// Whether the lanes are floats of any format.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.is(TypeKind::Float) || self.is(TypeKind::BFloat)
    }

    /// Whether the lanes are addresses.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.is(TypeKind::Pointer)
    }

    /// The register class, for the type of a machine value.
    #[inline]
    pub const fn class(self) -> Option<ClassId> {
        if self.is(TypeKind::Class) { Some(ClassId(self.lane_bits() as u8)) } else { None }
    }

    /// The space that a pointer points into.
    #[inline]
    pub const fn space(self) -> Space {
        Space((self.lane().0 >> SPACE_SHIFT) as u8)
    }

    /// The width of one lane. It means nothing for a register class.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        self.0 >> WIDTH_SHIFT & WIDTH_MASK
    }

    /// The width of the whole value.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The bytes that a store of this type writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Its size in 32-bit words, rounded up.
    #[inline]
    pub const fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The bits of a `u64` that a constant of this type uses.
    #[inline]
    pub const fn lane_mask(self) -> u64 {
        let is_cut = self.lane_bits().wrapping_sub(1) < u64::BITS && !self.is(TypeKind::Class);
        if is_cut { u64::MAX >> (u64::BITS - self.lane_bits()) } else { u64::MAX }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.lane_bits();
        match self.kind() {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int => write!(f, "i{width}"),
            TypeKind::Float => write!(f, "f{width}"),
            TypeKind::BFloat => f.write_str("bf16"),
            TypeKind::Pointer if self.space() == Space::FLAT => write!(f, "p{width}"),
            TypeKind::Pointer => write!(f, "p{width}.{}", self.space().0),
            TypeKind::Class => write!(f, "class{width}"),
        }?;
        if self.is_vector() { write!(f, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const BYTE: Self = Self(0);

    /// The largest alignment, up to 2^31, that `offset` is a multiple of.
    #[inline]
    pub const fn of(offset: u64) -> Self {
        Self((offset | 1 << 31).trailing_zeros() as u8)
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << self.0
    }

    /// What is left of this alignment `offset` bytes further on.
    #[inline]
    pub fn at(self, offset: i64) -> Self {
        self.min(Self::of(offset as u64))
    }

    /// The first aligned offset that is not below `offset`.
    #[inline]
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.next_multiple_of(self.bytes() as u64)
    }
}
