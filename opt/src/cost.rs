//! Rough sizes of generic instructions, in machine instructions.

use crate::Tuning;
use lanec_ir::{Effects, Flags, Function, Inst, Opcode, Type};

/// What an operation counts as when it is a long sequence or a call.
const EXPENSIVE: u32 = 16;
/// What a load counts as when it runs where it did not before.
const EARLY_LOAD: u32 = 3;

/// How many operations on registers it takes to do one on a value of `ty`.
#[inline]
pub(crate) fn registers(ty: Type, tuning: &Tuning) -> u32 {
    const VECTOR_BITS: u32 = 128;
    ty.bits().div_ceil(if ty.is_vector() && !tuning.has_waves { VECTOR_BITS } else { u32::BITS })
}

/// The size of `inst`.
#[inline]
pub(crate) fn size(func: &Function, inst: Inst, tuning: &Tuning) -> u32 {
    use Opcode as O;
    let each = match func.opcode(inst) {
        O::COPY | O::FREEZE | O::BITCAST | O::TRUNC | O::BUILD | O::SPLIT | O::JUMP | O::PHI => return 0,
        O::LIFETIME_START | O::LIFETIME_END | O::LOCAL_ID | O::GROUP_ID => return 0,
        O::FNEG | O::FABS | O::EXTRACT_LANE | O::INSERT_LANE | O::SHUFFLE | O::SPLAT if tuning.has_waves => return 0,
        O::PTR_ADD if func.sources(inst)[1].is_const() => return 0,
        O::LOAD | O::STORE | O::ZEXT | O::SEXT => return 1,
        O::UDIV | O::SDIV | O::UREM | O::SREM if func.sources(inst)[1].is_const() => EXPENSIVE / 4,
        O::FDIV | O::SQRT | O::EXP2 | O::LOG2 if func[inst].flags.intersects(APPROXIMATE) => EXPENSIVE / 4,
        O::UDIV | O::SDIV | O::UREM | O::SREM | O::FDIV | O::FREM | O::SQRT | O::CALL | O::ASM => EXPENSIVE,
        opcode if (O::EXP..=O::TANH).contains(&opcode) => EXPENSIVE,
        _ => 1,
    };
    each * func.results(inst).first().map_or(1, |result| registers(result.ty(), tuning))
}

const APPROXIMATE: Flags = Flags::AFN.union(Flags::RELAXED);

/// Whether `inst` may run wherever its sources are known, though memory may then hold something else.
#[inline]
pub(crate) fn is_harmless(func: &Function, inst: Inst) -> bool {
    let effects = func.effects(inst);
    match func.opcode(inst) {
        Opcode::CALL | Opcode::ASM => false,
        Opcode::LOAD => (effects - Effects::READS).is_speculatable(),
        Opcode::UDIV | Opcode::SDIV | Opcode::UREM | Opcode::SREM => {
            func.sources(inst)[1].as_signed().is_some_and(|divisor| divisor > 0)
        }
        _ => effects.is_speculatable(),
    }
}

/// What it costs to run `inst` where it did not before, if that is allowed.
#[inline]
pub(crate) fn to_speculate(func: &Function, inst: Inst, tuning: &Tuning) -> Option<u32> {
    is_harmless(func, inst)
        .then(|| if func.opcode(inst) == Opcode::LOAD { EARLY_LOAD } else { size(func, inst, tuning) })
}

/// Whether `inst` is arithmetic on scalars that every target holds in registers, so that a legal function stays
/// legal when it moves.
#[inline]
pub(crate) fn is_on_whole_registers(func: &Function, inst: Inst) -> bool {
    let is_whole =
        |ty: Type| ty == Type::I32 || ty == Type::I1 || ty == Type::F32 || (ty.is_pointer() && !ty.is_vector());
    func.accesses_of(inst).is_empty() && func.operands(inst).iter().all(|operand| is_whole(operand.ty()))
}
