//! One instruction, apart from its encoding.

use crate::{CachePolicy, Controls, Modifiers, Op, Operand, Place, Subtarget, Type, scalar};

/// The most results of any opcode.
pub const MAX_RESULTS: usize = 2;
/// The most sources of any opcode.
pub const MAX_SOURCES: usize = 4;

/// An instruction on physical registers. Its operands stand as [`Op::results`] and [`Op::sources`] list them, those
/// that the text does not name included; the rest of each array is [`Operand::None`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The operation.
    pub op: Op,
    /// What it writes.
    pub results: [Operand; MAX_RESULTS],
    /// What it reads.
    pub sources: [Operand; MAX_SOURCES],
    /// How a vector ALU instruction reads each source.
    pub modifiers: [Modifiers; MAX_SOURCES],
    /// The rest of a vector ALU instruction.
    pub controls: Controls,
    /// What a memory instruction adds to its address, or the pattern of `ds_swizzle_b32`.
    pub offset: i32,
    /// The second offset of a two-address LDS instruction.
    pub second_offset: u8,
    /// How a memory instruction uses the caches.
    pub cache: CachePolicy,
}

impl Instruction {
    /// An instruction with no operands yet.
    #[inline]
    pub const fn bare(op: Op) -> Self {
        Self {
            op,
            results: [Operand::None; MAX_RESULTS],
            sources: [Operand::None; MAX_SOURCES],
            modifiers: [Modifiers::empty(); MAX_SOURCES],
            controls: Controls::NONE,
            offset: 0,
            second_offset: 0,
            cache: CachePolicy::empty(),
        }
    }

    /// An instruction without modifiers. Operands that the text does not name may be left out.
    ///
    /// # Panics
    ///
    /// If there are more operands than any opcode has.
    pub fn new(op: Op, results: &[Operand], sources: &[Operand]) -> Self {
        let mut instruction = Self::bare(op);
        instruction.results[..results.len()].copy_from_slice(results);
        instruction.sources[..sources.len()].copy_from_slice(sources);
        instruction.fill_implicit();
        instruction
    }

    /// Sets the operands that follow from the opcode.
    pub(crate) fn fill_implicit(&mut self) {
        let tied = self.results[0];
        let results = self.results.iter_mut().zip(self.op.results());
        for (operand, slot) in results.chain(self.sources.iter_mut().zip(self.op.sources())) {
            match slot.place {
                Place::Tied => *operand = tied,
                Place::Scc => *operand = Operand::Scalar(scalar::SCC),
                Place::Vcc => *operand = Operand::Scalar(scalar::VCC),
                Place::M0 => *operand = Operand::Scalar(scalar::M0),
                _ => {}
            }
        }
    }

    /// The type at which a source is read, with `Mixed` and `Address` settled.
    #[inline]
    pub fn source_type(&self, index: usize) -> Type {
        let slots = self.op.sources();
        match slots[index].ty {
            Type::Mixed if self.modifiers[index].contains(Modifiers::HALF) => Type::F16,
            Type::Mixed => Type::F32,
            Type::Address => {
                let mut sources = slots.iter().zip(self.sources);
                let based = sources.any(|(slot, source)| slot.place == Place::Sgpr && source != Operand::None);
                if based { Type::B32 } else { Type::B64 }
            }
            ty => ty,
        }
    }

    /// Each result, with the number of registers that it covers.
    pub fn sized_results(&self, target: Subtarget) -> impl Iterator<Item = (Operand, u8)> {
        self.op.results().iter().zip(self.results).map(move |(slot, result)| (result, slot.ty.dwords(target)))
    }

    /// Each source, with the number of registers that it covers.
    pub fn sized_sources(&self, target: Subtarget) -> impl Iterator<Item = (Operand, u8)> {
        (0..self.op.sources().len()).map(move |index| (self.sources[index], self.source_type(index).dwords(target)))
    }
}

/// What a wave issues at once: an instruction, or the two halves of a VOPD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// The instruction, or the X half.
    pub first: Instruction,
    /// The Y half. Both halves read their sources before either writes.
    pub second: Option<Instruction>,
    /// The size of the encoding.
    pub dwords: usize,
}
