//! Small edits that several passes make.

use lanec_ir::{
    Block, Builder, Function, Opcode, Operand, Type,
    eval::{self, Number},
};
use smallvec::SmallVec;

/// A builder that appends to `block` in place of its terminator.
pub(crate) fn reopen(func: &mut Function, block: Block) -> Builder<'_> {
    let origin = func.origin(func.terminator(block));
    func[block].insts.pop();
    Builder { origin, ..Builder::new(func, block) }
}

/// The result of an extension, sum, product or shift, which is emitted only if constants do not decide it.
pub(crate) fn folded(builder: &mut Builder, opcode: Opcode, ty: Type, sources: &[Operand]) -> Operand {
    let neutral = Operand::int(ty.as_int(), (opcode == Opcode::MUL).into());
    match *sources {
        [same] if same.ty() == ty => return same,
        [zero, _] if zero.as_const() == Some(0) && matches!(opcode, Opcode::MUL | Opcode::SHL) => return zero,
        [same, other] if other == neutral => return same,
        [other, same] if other == neutral && opcode != Opcode::SHL => return same,
        _ => {}
    }
    let numbers: Option<SmallVec<[Number; 2]>> = sources.iter().map(|&source| Number::of(source)).collect();
    let number =
        numbers.and_then(|numbers| eval::evaluate(opcode.into(), &numbers, &[ty], builder.func.float_mode).ok());
    number.and_then(|(number, _)| number.to_operand(ty)).unwrap_or_else(|| builder.op(opcode, ty, sources))
}
