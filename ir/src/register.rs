//! Register files as plain data: banks of units, and classes over them.

use crate::Graph;

/// A bank's place in [`Isa::banks`](crate::Isa::banks).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BankId(pub u8);

/// A class's place in [`Isa::classes`](crate::Isa::classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u8);

/// A row of units. A value takes one unit or several neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Bank {
    /// Letters only. Unit 3 of bank `v` is written `$v3`.
    pub name: &'static str,
    /// How many units there are, those that are never allocated included.
    pub units: u16,
    /// The bytes that one unit takes in memory.
    pub unit_bytes: u8,
}

/// Where a value may live: `size` units from any of `first`, `first + stride`, ... that end at or before `end`.
#[derive(Clone, Copy, Debug)]
pub struct Class {
    /// The name of its type in `.lir`.
    pub name: &'static str,
    /// The bank that holds it.
    pub bank: BankId,
    /// Units per value.
    pub size: u16,
    /// The lowest legal start.
    pub first: u16,
    /// The distance between legal starts.
    pub stride: u16,
    /// One past the last unit that it may cover.
    pub end: u16,
    /// The edges that its values and phis follow.
    pub graph: Graph,
}

impl Class {
    /// Whether a value of this class may start at `reg`.
    pub fn contains(&self, reg: Reg) -> bool {
        let unit = reg.unit();
        reg.bank() == self.bank
            && unit >= self.first
            && (unit - self.first).is_multiple_of(self.stride)
            && unit + self.size <= self.end
    }
}

/// One unit of one bank: where a value starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub(crate) u16);

const UNIT_BITS: u32 = 12;

impl Reg {
    /// Stands for "no register" inside an operand, which has no room for an `Option`.
    pub(crate) const NONE: Self = Self(u16::MAX);

    /// Unit `unit` (below 4096) of `bank` (below 15).
    #[inline]
    pub const fn new(bank: BankId, unit: u16) -> Self {
        debug_assert!(bank.0 < 15 && unit >> UNIT_BITS == 0);
        Self((bank.0 as u16) << UNIT_BITS | unit)
    }

    /// Its bank.
    #[inline]
    pub const fn bank(self) -> BankId {
        BankId((self.0 >> UNIT_BITS) as u8)
    }

    /// Its place in its bank.
    #[inline]
    pub const fn unit(self) -> u16 {
        self.0 & ((1 << UNIT_BITS) - 1)
    }

    /// The register `units` further on.
    #[inline]
    pub const fn plus(self, units: u16) -> Self {
        Self(self.0 + units)
    }
}

/// Neighbouring units of one bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegRange {
    /// The first unit.
    pub start: Reg,
    /// How many units.
    pub units: u16,
}

impl RegRange {
    /// Whether the two share a unit.
    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.start.0 < other.start.0 + other.units && other.start.0 < self.start.0 + self.units
    }
}
