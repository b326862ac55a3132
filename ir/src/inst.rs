//! The fixed-size part of an instruction.

use crate::{AccessId, CallId, FloatPredicate, IntPredicate, Opcode};
use std::ops::Range;

bitflags::bitflags! {
    /// Promises and freedoms of one instruction. Where a promise is broken the result is poison.
    ///
    /// A rewrite drops those that it cannot prove, and merging two instructions intersects them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// No unsigned wrap.
        const NUW = 1;
        /// No signed wrap. For `ptr_add`: the address, taken as unsigned, plus the signed offset does not wrap.
        const NSW = 1 << 1;
        /// No ones are shifted or divided away.
        const EXACT = 1 << 2;
        /// The sources of an `or` have no ones in common.
        const DISJOINT = 1 << 3;
        /// The source of a `zext` or `uitofp` is not negative.
        const NNEG = 1 << 4;
        /// The source of a `ctlz` or `cttz` is not zero.
        const NONZERO = 1 << 5;
        /// A `ptr_add` stays within its object.
        const INBOUNDS = 1 << 6;
        /// No source or result is NaN.
        const NNAN = 1 << 7;
        /// No source or result is infinite.
        const NINF = 1 << 8;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 9;
        /// Division may multiply by a reciprocal.
        const ARCP = 1 << 10;
        /// It may fuse with another that says so too.
        const CONTRACT = 1 << 11;
        /// A function may be approximated.
        const AFN = 1 << 12;
        /// It may be reassociated.
        const REASSOC = 1 << 13;
        /// A quotient or square root may be 2.5 units in the last place off, as OpenCL and Vulkan allow.
        const RELAXED = 1 << 14;
        /// It forms a bundle with the next instruction, and nothing may come between them.
        const JOINS_NEXT = 1 << 15;
    }
}

impl Flags {
    /// All of LLVM's fast-math flags.
    pub const FAST: Self = Self::NNAN
        .union(Self::NINF)
        .union(Self::NSZ)
        .union(Self::ARCP)
        .union(Self::CONTRACT)
        .union(Self::AFN)
        .union(Self::REASSOC);
}

/// An instruction without its operands, which lie in the function's pool.
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    /// What it does.
    pub opcode: Opcode,
    /// Its promises and freedoms.
    pub flags: Flags,
    /// One more word, whose meaning the opcode's [`AuxKind`](crate::AuxKind) gives.
    pub aux: u32,
    results: Run,
    /// They follow the results. Every sweep asks for them, so their place is not worked out each time.
    sources: Run,
}

/// Neighbouring operands in the pool.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: u32,
    count: u32,
}

impl Run {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.count as usize
    }
}

impl InstData {
    /// The most results of one instruction.
    pub const MAX_RESULTS: usize = (1 << 11) - 1;
    /// The most sources of one instruction.
    pub const MAX_SOURCES: usize = (1 << 21) - 1;

    #[inline]
    pub(crate) fn new(head: Head, start: usize, results: usize, sources: usize) -> Self {
        let Head { opcode, flags, aux } = head;
        let mut data = Self { opcode, flags, aux, results: Run::default(), sources: Run::default() };
        data.place(start, results, sources);
        data
    }

    #[inline]
    pub(crate) fn place(&mut self, start: usize, results: usize, sources: usize) {
        assert!(results <= Self::MAX_RESULTS && sources <= Self::MAX_SOURCES, "too many operands");
        self.results = Run { start: start as u32, count: results as u32 };
        self.sources = Run { start: (start + results) as u32, count: sources as u32 };
    }

    #[inline]
    pub(crate) fn results(&self) -> Range<usize> {
        self.results.range()
    }

    #[inline]
    pub(crate) fn sources(&self) -> Range<usize> {
        self.sources.range()
    }

    #[inline]
    pub(crate) fn operands(&self) -> Range<usize> {
        self.results().start..self.results().end + self.sources.count as usize
    }

    /// Its opcode, flags and `aux` word, for making another like it.
    #[inline]
    pub fn head(&self) -> Head {
        Head { opcode: self.opcode, flags: self.flags, aux: self.aux }
    }

    /// The condition of an `icmp`.
    #[inline]
    pub fn int_predicate(&self) -> IntPredicate {
        IntPredicate::from_aux(self.aux)
    }

    /// The condition of an `fcmp`.
    #[inline]
    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::from_aux(self.aux)
    }

    /// The access of a memory instruction.
    #[inline]
    pub fn access(&self) -> AccessId {
        AccessId::from_u32(self.aux)
    }

    /// The call site of a call or of inline assembly.
    #[inline]
    pub fn call(&self) -> CallId {
        CallId::from_u32(self.aux)
    }

    /// The operation with which a reduction or scan combines lanes.
    #[inline]
    pub fn combiner(&self) -> Opcode {
        Opcode::from_index(self.aux as usize)
    }
}

/// All of a new instruction but its operands. A bare [`Opcode`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Head {
    /// What it does.
    pub opcode: Opcode,
    /// Its promises and freedoms.
    pub flags: Flags,
    /// Its `aux` word.
    pub aux: u32,
}

impl From<Opcode> for Head {
    #[inline]
    fn from(opcode: Opcode) -> Self {
        Self { opcode, flags: Flags::empty(), aux: 0 }
    }
}

impl Head {
    /// The same with these flags.
    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same with this `aux` word.
    #[inline]
    pub const fn with_aux(self, aux: u32) -> Self {
        Self { aux, ..self }
    }
}

impl Opcode {
    /// This opcode with flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> Head {
        Head::from(self).with_flags(flags)
    }

    /// This opcode with an `aux` word.
    #[inline]
    pub fn with_aux(self, aux: u32) -> Head {
        Head::from(self).with_aux(aux)
    }
}
