//! Making a loop count the elements that are left.

use lanec_arm_isa::Op;
use lanec_ir::{Builder, Flags, Function, Inst, IntPredicate, Opcode as O, Operand, Type};
use lanec_opt::analysis::SimpleLoop;

use crate::mve::lanes::{Sign, container, element};
use crate::mve::opcodes::early;

/// Takes from `insts` the flags that make poison of a result that is out of range.
pub(super) fn drop_promises(func: &mut Function, insts: impl IntoIterator<Item = Inst>) {
    insts.into_iter().for_each(|inst| func[inst].flags -= Flags::NUW | Flags::NSW | Flags::INBOUNDS | Flags::EXACT);
}

/// Makes `inner`, a loop of one block, turn until it has done `elements`. Gives their mask, which is of type `ty`.
pub(super) fn count_down(func: &mut Function, inner: &SimpleLoop, elements: Operand, ty: Type) -> Operand {
    let (body, lanes) = (inner.header, ty.lanes() as i32);
    let goes_on = inner.latch_condition(func).is_some_and(|(_, goes_on)| goes_on);
    let (left, condition) = Builder::before_end(func, body, |builder| {
        let left = falling_counter(builder, inner, elements, lanes);
        (left, builder.icmp(if goes_on { IntPredicate::Ugt } else { IntPredicate::Ule }, left, Operand::i32(lanes)))
    });
    func.sources_mut(func.terminator(body))[0] = condition;
    let (mask, origin) = (func.new_value(ty), func.origin(func.terminator(body)));
    let vctp = func.new_inst(early(Op::VCTP), &[mask], &[left, element(container(ty), Sign::Bits)], origin);
    func[body].insts.insert(0, vctp);
    mask
}

/// A new counter of `inner`, which falls from `first` by `step`. `builder` appends to the latch.
pub(super) fn falling_counter(builder: &mut Builder, inner: &SimpleLoop, first: Operand, step: i32) -> Operand {
    let phi = builder.phi(inner.header, Type::I32);
    let left = builder.func.result(phi);
    let fewer = builder.binary_imm(O::ADD, left, -i64::from(step));
    builder.set_phi_source(inner.header, phi, inner.preheader, first);
    builder.set_phi_source(inner.header, phi, inner.latch, fewer);
    left
}
