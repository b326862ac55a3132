//! Builds lanec's IR from LLVM's instructions, once their operands are decoded. Nothing here knows of text.
//!
//! A reader lays out the control flow first and then visits the reachable blocks in reverse post-order. So
//! a definition is always read before its uses, phis aside, and the result does not depend on the order
//! in which the input lists its blocks.

mod call;
mod data;
mod expansions;
mod flow;
mod intrinsics;
mod memory;
mod operations;

pub(crate) use call::{Argument, Call};
pub(crate) use data::Data;
pub(crate) use flow::{Flow, Phi};
pub(crate) use intrinsics::Intrinsic;
pub(crate) use memory::{Address, MemoryOptions};
pub(crate) use operations::Cast;

use crate::types::{AggregateId, Ty, TypeTable, Types};
use lanec_ir::{AccessFlags, Builder, Error, Flags, LoopHints, Module, Operand, Result, Space, Table, Type, Value};
use smallvec::SmallVec;

/// A value of LLVM.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Val {
    Plain(Operand),
    /// The scalars and vectors of an aggregate, which lie in [`Buffers::leaves`] from `start` on.
    Aggregate {
        id: AggregateId,
        start: u32,
    },
}

impl Val {
    pub const VOID: Self = Self::Plain(Operand::ABSENT);

    #[inline]
    pub fn ty(self) -> Ty {
        match self {
            Self::Plain(operand) => Ty::Plain(operand.ty()),
            Self::Aggregate { id, .. } => Ty::Aggregate(id),
        }
    }
}

impl From<Operand> for Val {
    #[inline]
    fn from(operand: Operand) -> Self {
        Self::Plain(operand)
    }
}

/// A few operands, such as the leaves of one value.
pub(crate) type Operands = SmallVec<[Operand; 8]>;

/// What an instruction's metadata says.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Notes {
    pub flags: Flags,
    pub access: AccessFlags,
    pub leading_zeros: u8,
    /// The one space that a fence orders.
    pub fence_space: Space,
    /// See [`lanec_ir::BRANCH_ODDS`].
    pub odds: u8,
    pub hints: LoopHints,
}

/// The memory that an [`Emitter`] keeps from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    leaves: Vec<Operand>,
    places: Table<Value, memory::Place>,
    target_intrinsics: intrinsics::TargetIntrinsics,
    /// Whether the current block runs at most once per call, so that an `alloca` in it is a slot.
    runs_once: bool,
}

/// Appends the instructions of one function. Errors are placed at the builder's origin.
#[derive(Debug)]
pub(crate) struct Emitter<'a> {
    pub out: Builder<'a>,
    pub types: Types<'a>,
    pub module: &'a Module,
    buffers: &'a mut Buffers,
}

impl<'a> Emitter<'a> {
    pub fn new(out: Builder<'a>, types: Types<'a>, module: &'a Module, buffers: &'a mut Buffers) -> Self {
        TypeTable::clear(types.own);
        buffers.leaves.clear();
        buffers.places.reset(0, memory::Place::default());
        Self { out, types, module, buffers }
    }

    #[cold]
    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::invalid(self.out.origin, message)
    }

    #[cold]
    pub fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::unsupported(self.out.origin, message)
    }

    #[cold]
    pub fn mismatch(&self, expected: Ty, found: Ty) -> Error {
        let (expected, found) = (self.types.name(expected), self.types.name(found));
        self.invalid(format!("type mismatch: expected `{expected}`, found `{found}`"))
    }

    /// The scalars and vectors of `value`.
    pub fn leaves(&self, value: Val) -> Operands {
        match value {
            Val::Plain(operand) if operand.is_absent() => Operands::new(),
            Val::Plain(operand) => Operands::from_slice(&[operand]),
            Val::Aggregate { id, start } => {
                let count = self.types.aggregate(id).layout.leaves as usize;
                Operands::from_slice(&self.buffers.leaves[start as usize..][..count])
            }
        }
    }

    /// The value of type `ty` that is made of `leaves`.
    pub fn assemble(&mut self, ty: Ty, leaves: &[Operand]) -> Val {
        let Ty::Aggregate(id) = ty else { return leaves.first().map_or(Val::VOID, |&leaf| leaf.into()) };
        let start = self.buffers.leaves.len() as u32;
        self.buffers.leaves.extend_from_slice(leaves);
        Val::Aggregate { id, start }
    }

    /// The type and offset of each scalar and vector of `ty`.
    pub fn leaf_types(&self, ty: Ty) -> Result<SmallVec<[(Type, u32); 8]>> {
        let mut leaves = SmallVec::new();
        self.types.leaves(ty, self.out.origin, &mut |ty, offset| leaves.push((ty, offset as u32)))?;
        Ok(leaves)
    }

    /// The value of type `ty` whose leaves `make` gives, from their types and offsets.
    #[inline]
    pub fn generate(&mut self, ty: Ty, mut make: impl FnMut(&mut Self, Type, u32) -> Operand) -> Result<Val> {
        match ty {
            Ty::VOID => Err(self.invalid("`void` has no values")),
            Ty::Plain(ty) => Ok(make(self, ty, 0).into()),
            _ => {
                let leaves: Operands = self.leaf_types(ty)?.into_iter().map(|(ty, at)| make(self, ty, at)).collect();
                Ok(self.assemble(ty, &leaves))
            }
        }
    }
}
