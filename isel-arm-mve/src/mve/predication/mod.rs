//! The one predicate register, and the blocks of instructions that run under it.

mod blocks;
mod order;

use lanec_ir::{Function, Inst, Mods, Operand};

pub use blocks::FormVptBlocks;
pub use order::OrderPredicates;

use crate::machine::{LANES, PREDICATE};

/// The values of [`LANES`].
const THEN: u32 = 1;
const ELSE: u32 = 2;

fn with_lanes(predicate: Operand, lanes: u32) -> Operand {
    predicate.with_mods(Mods(LANES.set(0, lanes) as u8))
}

/// The last source that makes an instruction act only on the lanes of `predicate`.
pub(super) fn under(predicate: Operand) -> Operand {
    with_lanes(predicate, THEN)
}

/// The predicate that `inst` runs under.
#[inline]
pub(super) fn guard_of(func: &Function, inst: Inst) -> Option<Operand> {
    func.sources(inst)
        .last()
        .filter(|last| last.ty() == PREDICATE && LANES.get(last.mods().0.into()) != 0)
        .map(|last| last.plain())
}

fn touches_predicate(func: &Function, inst: Inst) -> bool {
    func.operands(inst).iter().any(|operand| operand.ty() == PREDICATE)
}
