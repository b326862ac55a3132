//! Instruction sets as plain data, which any crate can build.

use crate::{Bank, Class, Function, Graph, Inst, Opcode, Type};

bitflags::bitflags! {
    /// What an instruction does beside making its results, and what may be done to it.
    ///
    /// The upper 16 bits are each target's own; see [`Effects::target`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u32 {
        /// It reads memory.
        const READS = 1;
        /// It writes memory.
        const WRITES = 1 << 1;
        /// It matters in some other way: it stays, in order with all else that touches memory or is ordered.
        const ORDERED = 1 << 2;
        /// Its outcome depends on which lanes run it, so its control dependence never changes.
        const CONVERGENT = 1 << 3;
        /// It stands at the end of a block. Only such instructions have block operands.
        const TERMINATOR = 1 << 4;
        /// It is undefined for some sources, so it never runs where it did not before.
        const MAY_TRAP = 1 << 5;
        /// Its first two sources may be swapped.
        const COMMUTATIVE = 1 << 6;
        /// Its results differ between lanes even when its sources do not.
        const DIVERGENT = 1 << 7;
        /// Its results are the same in all lanes whatever its sources.
        const UNIFORM = 1 << 8;
        /// With no value among its sources, running it again is cheaper than a spill.
        const CHEAP = 1 << 9;
        /// A target's operation on generic types. Readers find it by name, and selection replaces it.
        const INTRINSIC = 1 << 10;

        const _ = !0;
    }
}

impl Effects {
    /// No effect: the results depend on the sources alone.
    pub const PURE: Self = Self::empty();
    /// All that a call of an unknown function may do.
    pub const UNKNOWN: Self = Self::READS.union(Self::WRITES).union(Self::ORDERED);

    /// The target's own flag number `index`, below 16.
    pub const fn target(index: u32) -> Self {
        Self::from_bits_retain(1 << (16 + index))
    }

    /// Whether the instruction stays even when nothing uses its results.
    #[inline]
    pub const fn must_stay(self) -> bool {
        self.intersects(Self::WRITES.union(Self::ORDERED).union(Self::TERMINATOR))
    }

    /// Whether the instruction may run anywhere that its sources are known.
    #[inline]
    pub const fn is_speculatable(self) -> bool {
        !self.must_stay() && !self.intersects(Self::READS.union(Self::CONVERGENT).union(Self::MAY_TRAP))
    }
}

/// A named run of bits in an operand's modifiers or an instruction's `aux` word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name in `.lir`.
    pub name: &'static str,
    /// Its lowest bit.
    pub shift: u8,
    /// Its length in bits, below 32.
    pub width: u8,
}

impl Field {
    /// The `width` bits from bit `shift` up.
    pub const fn new(name: &'static str, shift: u8, width: u8) -> Self {
        Self { name, shift, width }
    }

    /// The largest number that it holds.
    #[inline]
    pub const fn max(self) -> u32 {
        (1 << self.width) - 1
    }

    /// Its contents in `word`.
    #[inline]
    pub const fn get(self, word: u32) -> u32 {
        word >> self.shift & self.max()
    }

    /// `word` with this field set to `contents`.
    #[inline]
    pub const fn set(self, word: u32, contents: u32) -> u32 {
        word & !(self.max() << self.shift) | contents << self.shift
    }
}

/// What [`InstData::aux`](crate::InstData::aux) holds for an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuxKind {
    /// Nothing.
    None,
    /// An [`IntPredicate`](crate::IntPredicate).
    IntPredicate,
    /// A [`FloatPredicate`](crate::FloatPredicate).
    FloatPredicate,
    /// An [`AccessId`](crate::AccessId).
    Access,
    /// The [`AccessId`](crate::AccessId) of what is written; the next one describes what is read.
    AccessPair,
    /// A [`CallId`](crate::CallId).
    Call,
    /// The generic [`Opcode`] that combines two lanes.
    Opcode,
    /// Named fields.
    Fields(&'static [Field]),
}

/// What every pass may know of an opcode.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    /// Its name in `.lir`; letters, digits, `_` and `.`. An intrinsic has its LLVM name without type suffixes.
    pub name: &'static str,
    /// What it does.
    pub effects: Effects,
    /// What its `aux` word holds.
    pub aux: AuxKind,
}

impl OpInfo {
    /// An opcode with no `aux` word.
    pub const fn new(name: &'static str, effects: Effects) -> Self {
        Self { name, effects, aux: AuxKind::None }
    }

    /// The same with an `aux` word.
    pub const fn with_aux(self, aux: AuxKind) -> Self {
        Self { aux, ..self }
    }
}

/// An instruction set: the opcodes beyond the generic ones, and the registers.
#[derive(Debug)]
pub struct Isa {
    /// Its name in `.lir`.
    pub name: &'static str,
    /// Row `n` describes [`Opcode::target(n)`](Opcode::target).
    pub opcodes: &'static [OpInfo],
    /// Its register banks.
    pub banks: &'static [Bank],
    /// Its register classes.
    pub classes: &'static [Class],
    /// The fields of an operand's [`Mods`](crate::Mods).
    pub modifiers: &'static [Field],
    /// Whether an instruction with one of its opcodes has operands of a number and of kinds that the opcode takes.
    /// The verifier asks, so that passes need not.
    pub takes_operands: fn(&Function, Inst) -> bool,
}

impl Isa {
    /// The generic opcodes and nothing else.
    pub const GENERIC: &'static Self =
        &Self { name: "generic", opcodes: &[], banks: &[], classes: &[], modifiers: &[], takes_operands: |_, _| true };

    /// The row of `opcode`, generic or not.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &'static OpInfo {
        match opcode.target_index() {
            Some(index) => &self.opcodes[index],
            None => opcode.generic_info(),
        }
    }

    /// The target's own opcodes, with their rows.
    pub fn target_opcodes(&self) -> impl Iterator<Item = (Opcode, &'static OpInfo)> + use<> {
        (0..).map(Opcode::target).zip(self.opcodes)
    }

    /// The class of a machine value's type.
    #[inline]
    pub fn class(&self, ty: Type) -> Option<&'static Class> {
        ty.class().map(|class| &self.classes[usize::from(class.0)])
    }

    /// The edges that values of type `ty` follow.
    #[inline]
    pub fn graph(&self, ty: Type) -> Graph {
        self.class(ty).map_or(Graph::Linear, |class| class.graph)
    }
}
