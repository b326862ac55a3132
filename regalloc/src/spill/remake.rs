//! Values that are made again instead of being spilled.

use crate::{
    Target, edges,
    file::BankInfo,
    survey::{Position, STEP, Survey},
};
use lanec_ir::{
    Constraints, Effects, EntityRef, Function, Inst, Opcode, Operand, OperandKind, Origin, SlotKind, Value,
};
use smallvec::SmallVec;

/// How many times the limit a demand must be, and how long a life, for [`localise`] to act.
const HOPELESS: u32 = 8;
const LONG_LIFE: Position = 500 * STEP;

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

/// Makes long-lived constants of `bank` again at their uses, if the demand is far past the limit, and says
/// whether there were any. They would hardly keep a register, and following each through every block in
/// between takes time in step with the square of the function's size.
pub(super) fn localise(func: &mut Function, target: &dyn Target, survey: &Survey, bank: usize) -> bool {
    let BankInfo { limit, graph, .. } = survey.file.banks[bank];
    if survey.peaks[bank] <= HOPELESS * limit {
        return false;
    }
    let is_far_flung = |value: Value| {
        let length = || survey.spans(value).map(|span| span.end - span.start).sum::<Position>();
        survey.is_defined(value)
            && survey.file.class_of(func, value).bank == bank
            && is_remade(func, value)
            && length() > LONG_LIFE
    };
    let chosen: Vec<bool> = (0..func.value_bound()).map(Value::new).map(is_far_flung).collect();
    let is_chosen =
        |operand: &Operand| operand.as_value().is_some_and(|value| chosen.get(value.index()) == Some(&true));
    let mut additions = Vec::new();
    for block in func.blocks() {
        let (phis, end) = (func[block].phis.len(), func.terminators_start(block));
        for (position, inst) in func[block].phis_and_insts().enumerate().collect::<Vec<_>>() {
            for index in 0..func.sources(inst).len() {
                let source = func.sources(inst)[index];
                let Some(value) = source.as_value().filter(|_| is_chosen(&source)) else { continue };
                let (at, before) =
                    position.checked_sub(phis).map(|position| (block, position.min(end))).unwrap_or_else(|| {
                        let pred = func.preds_in(graph, block)[index].block;
                        (pred, edges::bottom(func, target, graph, pred))
                    });
                let fresh = Value::new(func.value_bound());
                func.new_value(func.value_type(value));
                func.sources_mut(inst)[index] = source.with_value(fresh);
                additions.push((at, before, remake(func, value, fresh, func.origin(inst))));
            }
        }
    }
    additions.sort_unstable();
    edges::insert_all(func, &additions);
    for block in func.blocks() {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| !func.results(inst).iter().any(is_chosen));
        func[block].insts = insts;
    }
    chosen.contains(&true)
}
