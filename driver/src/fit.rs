//! Whether an input suits its target, in what no reader can know.

use lanec_ir::{Error, Function, Module, Origin, Result, Space, Stage, SymbolData, Type};

/// A zero byte ends a name in an object, so no name can hold one.
pub(crate) fn names(module: &Module) -> Result<()> {
    let has_zero = |data: &&SymbolData| {
        [&data.name].into_iter().chain(&data.section).chain(&data.comdat).any(|name| name.contains('\0'))
    };
    let refusal = |data: &SymbolData| Error::invalid(data.origin, "a name cannot hold a zero byte");
    module.symbols.values().find(has_zero).map(refusal).map_or(Ok(()), Err)
}

/// The bits of an address in `space` on the processors of `triple`, if they have that space.
fn pointer_bits(triple: &str, space: Space) -> Option<u32> {
    match (triple.split('-').next()?, space.0) {
        ("amdgcn", 0 | 1 | 4) => Some(64),
        ("amdgcn", 2 | 3 | 5 | 6) | ("r600", _) | (_, 0) => Some(32),
        _ => None,
    }
}

/// `.lir` and the builder can state any width for a pointer, but passes take only those of the processors of `triple`.
pub(crate) fn pointers(func: &Function, module: &Module, triple: &str) -> Result<()> {
    let check = |ty: Type, origin: Origin| {
        let lane = ty.lane();
        let is_foreign = lane.is_pointer() && pointer_bits(triple, lane.space()) != Some(lane.bits());
        if is_foreign {
            Err(Error::invalid(origin, format!("the target has no pointers of type `{lane:?}`")))
        } else {
            Ok(())
        }
    };
    let data = &module[func.symbol];
    let signature = data.as_function().map(|declaration| &declaration.signature);
    let mut params = signature.into_iter().flat_map(|signature| signature.params.iter().chain(&signature.results));
    params.try_for_each(|param| check(param.ty, data.origin))?;
    let mut insts = func.all_insts().filter(|_| func.stage == Stage::Generic);
    insts.try_for_each(|inst| func.operands(inst).iter().try_for_each(|operand| check(operand.ty(), func.origin(inst))))
}
