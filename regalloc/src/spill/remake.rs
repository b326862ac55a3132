//! Values that are made again instead of being spilled.

use lanec_ir::{Constraints, Effects, Function, Inst, Opcode, Operand, OperandKind, Origin, SlotKind, Value};
use smallvec::SmallVec;

/// Whether running the definition of `value` again is right anywhere, and cheaper than a spill: it copies a
/// constant, is [cheap](Effects::CHEAP), or reloads an argument that the caller put on the stack.
#[inline]
pub(super) fn is_remade(func: &Function, value: Value) -> bool {
    let Some(inst) = func.definition(value) else { return false };
    let is_cheap = match func.opcode(inst) {
        Opcode::COPY => true,
        Opcode::RELOAD => func.sources(inst)[0].as_slot().is_some_and(|slot| func[slot].kind == SlotKind::Incoming),
        _ => func.info(inst).effects.contains(Effects::CHEAP),
    };
    let is_constant = |source: &Operand| !matches!(source.kind(), OperandKind::Value | OperandKind::Reg);
    is_cheap
        && func.sources(inst).iter().all(is_constant)
        && matches!(func.results(inst), [result] if !result.constraints().contains(Constraints::FIXED))
}

/// The constant or address that `value` is a plain copy of.
pub(super) fn constant_of(func: &Function, value: Value) -> Option<Operand> {
    let inst = func.definition(value).filter(|&inst| func.opcode(inst) == Opcode::COPY && is_remade(func, value))?;
    Some(func.sources(inst)[0])
}

/// A copy of the definition of `value` that defines `fresh`.
pub(super) fn remake(func: &mut Function, value: Value, fresh: Value, origin: Origin) -> Inst {
    let inst = func.definition(value).expect("a value that is made again has a definition");
    let (result, sources) =
        (func.results(inst)[0].with_value(fresh), SmallVec::<[Operand; 4]>::from_slice(func.sources(inst)));
    func.new_inst(func[inst].head(), &[result], &sources, origin)
}
