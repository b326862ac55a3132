//! What an instruction and its operands ask of registers.

use crate::units::UnitSet;
use lanec_ir::{AuxKind, Constraints, Function, Inst, Isa, Operand, OperandKind, Reg, RegRange};
use std::ops::Range;

#[inline]
pub(crate) fn is_dying(operand: Operand) -> bool {
    operand.constraints().contains(Constraints::DYING)
}

/// Whether `source` is still read after the results are written.
#[inline]
pub(crate) fn is_late(source: Operand) -> bool {
    source.constraints().contains(Constraints::LATE)
}

/// Whether `result` is written before all sources are read.
#[inline]
pub(crate) fn is_early(result: Operand) -> bool {
    result.constraints().contains(Constraints::EARLY)
}

/// The registers that `operand` reads or writes.
#[inline]
pub(crate) fn range_of(isa: &Isa, operand: Operand) -> Option<RegRange> {
    let start = operand.reg().filter(|_| operand.kind() != OperandKind::Undef)?;
    Some(RegRange { start, units: isa.class(operand.ty()).map_or(1, |class| class.size) })
}

/// The register in which `operand` must be.
#[inline]
pub(crate) fn fixed_reg(operand: Operand) -> Option<Reg> {
    operand.reg().filter(|_| operand.constraints().contains(Constraints::FIXED))
}

/// The registers that `inst` destroys.
#[inline]
pub(crate) fn clobbers(func: &Function, inst: Inst) -> &[RegRange] {
    match func.info(inst).aux {
        AuxKind::Call => &func[func[inst].call()].clobbers,
        _ => &[],
    }
}

#[inline]
pub(crate) fn units_of(range: RegRange) -> Range<u16> {
    range.start.unit()..range.start.unit() + range.units
}

/// The units of `bank` that `inst` destroys.
pub(crate) fn clobbered_units(func: &Function, inst: Inst, bank: usize) -> UnitSet {
    let mut units = UnitSet::EMPTY;
    for &range in clobbers(func, inst).iter().filter(|range| usize::from(range.start.bank().0) == bank) {
        units.insert(units_of(range));
    }
    units
}
