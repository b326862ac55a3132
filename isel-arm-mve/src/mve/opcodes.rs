//! The opcodes that stand for MVE work in generic code.
//!
//! Each MVE row of the instruction table has an *early* opcode, such as `mve.vabd`, with the row's operands on generic
//! types. One that acts under a predicate takes it as a further source. The `llvm.arm.mve.*` intrinsics follow.

use std::sync::LazyLock;

use lanec_arm_isa::{Op, Traits};
use lanec_ir::{AuxKind, Effects, Function, Inst, OpInfo, Opcode};

use super::lower::intrinsics;
use crate::machine::FIRST_INTRINSIC;

const FIRST_KEPT: u16 = FIRST_INTRINSIC + crate::intrinsics::COUNT;
const FIRST_EARLY: u16 = FIRST_KEPT + KEPT.len() as u16;
const FIRST_LOWERED: u16 = FIRST_EARLY + (Op::COUNT - FIRST_ROW) as u16;
/// The first MVE row. All later ones are too.
const FIRST_ROW: usize = Op::LSLL_IMM.index();

macro_rules! kept {
    ($($constant:ident $name:literal [$($effect:ident)*] $doc:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }
        $(#[doc = $doc] pub(super) const $constant: Opcode = Opcode::target(FIRST_KEPT + Position::$constant as u16);)*
        /// The intrinsics that selection itself reads.
        const KEPT: &[OpInfo] = &[$(OpInfo::new($name, Effects::INTRINSIC$(.union(Effects::$effect))*)),*];
    };
}

kept! {
    TO_PREDICATE "llvm.arm.mve.pred.i2v" [] "The predicate with these 16 bits.";
    FROM_PREDICATE "llvm.arm.mve.pred.v2i" [] "The 16 bits of a predicate.";
    LOAD_TWO "llvm.arm.mve.vld2q" [READS MAY_TRAP] "`address`: two vectors whose lanes alternate in memory.";
    LOAD_FOUR "llvm.arm.mve.vld4q" [READS MAY_TRAP] "`address`: four vectors whose lanes take turns in memory.";
    STORE_TWO "llvm.arm.mve.vst2q" [WRITES] "`address, vectors, stage`: half of the opposite store.";
    STORE_FOUR "llvm.arm.mve.vst4q" [WRITES] "`address, vectors, stage`: a quarter of the opposite store.";
    ADD_WITH_CARRY "llvm.arm.mve.vadc" [] "`a, b, fpscr`: the 128-bit sum, and `fpscr` with its carry.";
    SUBTRACT_WITH_CARRY "llvm.arm.mve.vsbc" [] "`a, b, fpscr`: the 128-bit difference, and `fpscr` with its carry.";
    MASKED_ADD_WITH_CARRY "llvm.arm.mve.vadc.predicated" [] "`inactive, a, b, fpscr, predicate`";
    MASKED_SUBTRACT_WITH_CARRY "llvm.arm.mve.vsbc.predicated" [] "`inactive, a, b, fpscr, predicate`";
    LOOP_START "mve.loop_start" [ORDERED] "`turns`, or `turns, elements`: sets the counter of a loop.";
    LOOP_CONTINUES "mve.loop_continues" [ORDERED] "Counts a turn, and tells the branch after it whether more are left.";
}

/// The early opcode of `op`, which is an MVE row.
pub(super) const fn early(op: Op) -> Opcode {
    Opcode::target(FIRST_EARLY + (op.index() - FIRST_ROW) as u16)
}

/// The row whose early opcode this is.
#[inline]
pub(super) fn row_of(opcode: Opcode) -> Option<Op> {
    Op::from_index(opcode.target_index()?.checked_sub(FIRST_EARLY.into())? + FIRST_ROW)
}

/// Whether `op` works on vectors or predicates.
#[inline]
pub(super) fn is_vector_row(op: Op) -> bool {
    op >= Op::VORR
}

/// The operation of `inst`, if it [is a vector one](is_vector_row).
#[inline]
pub(super) fn vector_row(func: &Function, inst: Inst) -> Option<Op> {
    crate::machine::op_of(func.opcode(inst)).filter(|&op| is_vector_row(op))
}

/// Whether `opcode` is one of those of this file.
#[inline]
pub(super) fn is_ours(opcode: Opcode) -> bool {
    opcode >= Opcode::target(FIRST_KEPT)
}

/// The place of `opcode` among the [intrinsics that are lowered](intrinsics::names).
pub(super) fn lowered_index(opcode: Opcode) -> Option<usize> {
    opcode.target_index()?.checked_sub(FIRST_LOWERED.into())
}

/// The rows of all these opcodes, in order.
pub(crate) fn rows() -> impl Iterator<Item = OpInfo> {
    const PREFIX: &str = "mve.";
    static NAMES: LazyLock<String> = LazyLock::new(|| {
        Op::all().skip(FIRST_ROW).flat_map(|op| [PREFIX, op.name()]).collect::<String>().to_ascii_lowercase()
    });
    let mut names = NAMES.as_str();
    let early = Op::all().skip(FIRST_ROW).map(move |op| {
        let name;
        (name, names) = names.split_at(PREFIX.len() + op.name().len());
        let accesses = op.traits().intersects(Traits::LOAD | Traits::STORE);
        OpInfo::new(name, effects_of(op)).with_aux(if accesses { AuxKind::Access } else { AuxKind::None })
    });
    let accessing = |row: &OpInfo| {
        if row.effects.intersects(Effects::READS | Effects::WRITES) { row.with_aux(AuxKind::Access) } else { *row }
    };
    KEPT.iter().map(accessing).chain(early).chain(intrinsics::names().map(|(name, effects)| OpInfo::new(name, effects)))
}

/// The effects of an intrinsic that becomes `op`.
pub(super) fn effects_of(op: Op) -> Effects {
    Effects::INTRINSIC
        | match op.traits() {
            traits if traits.contains(Traits::LOAD) => Effects::READS | Effects::MAY_TRAP,
            traits if traits.contains(Traits::STORE) => Effects::WRITES,
            _ => Effects::PURE,
        }
}
