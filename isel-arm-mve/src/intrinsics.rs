//! The `llvm.arm.*` intrinsics that are one instruction each.

use lanec_arm_isa::Op;
use lanec_ir::{Effects, OpInfo, Opcode};

use crate::machine::FIRST_INTRINSIC;

/// How an intrinsic becomes an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lowering {
    /// This operation, whose sources are the intrinsic's arguments in order, then zeros.
    Direct(Op),
    /// As `Direct`, but the last two arguments are the accumulator, which the operation lists first.
    Accumulate(Op),
    /// `llvm.arm.hint`, whose argument chooses the instruction.
    Hint,
    /// An exclusive access: the operations for a byte, a halfword and a word.
    Exclusive([Op; 3]),
    /// A transfer from or to `fpscr`.
    FloatStatus(Op),
    /// The address of the first variable argument.
    VariableArguments,
}

use Lowering::{Accumulate, Direct, Exclusive, FloatStatus, Hint};

macro_rules! direct {
    ($($name:literal $op:ident),* $(,)?) => {
        [$((concat!("llvm.arm.", $name), Direct(Op::$op))),*]
    };
}

#[rustfmt::skip]
const DIRECT: &[(&str, Lowering)] = &direct![
    "ssat" SSAT, "usat" USAT, "ssat16" SSAT16, "usat16" USAT16, "qadd" QADD, "qsub" QSUB, "sel" SEL,
    "sadd8" SADD8, "sadd16" SADD16, "sasx" SASX, "ssub8" SSUB8, "ssub16" SSUB16, "ssax" SSAX,
    "qadd8" QADD8, "qadd16" QADD16, "qasx" QASX, "qsub8" QSUB8, "qsub16" QSUB16, "qsax" QSAX,
    "shadd8" SHADD8, "shadd16" SHADD16, "shasx" SHASX, "shsub8" SHSUB8, "shsub16" SHSUB16, "shsax" SHSAX,
    "uadd8" UADD8, "uadd16" UADD16, "uasx" UASX, "usub8" USUB8, "usub16" USUB16, "usax" USAX,
    "uqadd8" UQADD8, "uqadd16" UQADD16, "uqasx" UQASX, "uqsub8" UQSUB8, "uqsub16" UQSUB16, "uqsax" UQSAX,
    "uhadd8" UHADD8, "uhadd16" UHADD16, "uhasx" UHASX, "uhsub8" UHSUB8, "uhsub16" UHSUB16, "uhsax" UHSAX,
    "sxtb16" SXTB16, "uxtb16" UXTB16, "sxtab16" SXTAB16, "uxtab16" UXTAB16, "usad8" USAD8, "usada8" USADA8,
    "smulbb" SMULBB, "smulbt" SMULBT, "smultb" SMULTB, "smultt" SMULTT, "smulwb" SMULWB, "smulwt" SMULWT,
    "smlabb" SMLABB, "smlabt" SMLABT, "smlatb" SMLATB, "smlatt" SMLATT, "smlawb" SMLAWB, "smlawt" SMLAWT,
    "smuad" SMUAD, "smuadx" SMUADX, "smusd" SMUSD, "smusdx" SMUSDX,
    "smlad" SMLAD, "smladx" SMLADX, "smlsd" SMLSD, "smlsdx" SMLSDX,
    "dmb" DMB_OPTION, "dsb" DSB_OPTION, "isb" ISB_OPTION, "clrex" CLREX, "undefined" UDF, "dbg" DBG,
    "mcr" MCR, "mrc" MRC, "mcrr" MCRR, "cdp" CDP,
    "cmse.tt" TT, "cmse.ttt" TTT, "cmse.tta" TTA, "cmse.ttat" TTAT,
];

/// The first five are those that the constants below name.
const OTHERS: &[(&str, Lowering)] = &[
    ("llvm.arm.ldrex", Exclusive([Op::LDREXB, Op::LDREXH, Op::LDREX])),
    ("llvm.arm.ldaex", Exclusive([Op::LDAEXB, Op::LDAEXH, Op::LDAEX])),
    ("llvm.arm.strex", Exclusive([Op::STREXB, Op::STREXH, Op::STREX])),
    ("llvm.arm.stlex", Exclusive([Op::STLEXB, Op::STLEXH, Op::STLEX])),
    ("arm.variable_arguments", Lowering::VariableArguments),
    ("llvm.arm.smlald", Accumulate(Op::SMLALD)),
    ("llvm.arm.smlaldx", Accumulate(Op::SMLALDX)),
    ("llvm.arm.smlsld", Accumulate(Op::SMLSLD)),
    ("llvm.arm.smlsldx", Accumulate(Op::SMLSLDX)),
    ("llvm.arm.hint", Hint),
    ("llvm.arm.get.fpscr", FloatStatus(Op::FMRS)),
    ("llvm.arm.set.fpscr", FloatStatus(Op::FMSR)),
];

/// `address`, plain and acquiring: an exclusive load of as many bytes as its access has, zero-extended.
pub(crate) const LOAD_EXCLUSIVE: [Opcode; 2] = [Opcode::target(FIRST_INTRINSIC), Opcode::target(FIRST_INTRINSIC + 1)];
/// `value, address`, plain and releasing: an exclusive store, which gives 0 if it happened.
pub(crate) const STORE_EXCLUSIVE: [Opcode; 2] =
    [Opcode::target(FIRST_INTRINSIC + 2), Opcode::target(FIRST_INTRINSIC + 3)];

/// The address of the first variable argument.
pub(crate) const VARIABLE_ARGUMENTS: Opcode = Opcode::target(FIRST_INTRINSIC + 4);

/// How many intrinsics there are here.
pub(crate) const COUNT: u16 = (OTHERS.len() + DIRECT.len()) as u16;

pub(crate) fn rows() -> impl Iterator<Item = OpInfo> {
    OTHERS.iter().chain(DIRECT).map(|&(name, lowering)| {
        let row = |effects| OpInfo::new(name, effects | Effects::INTRINSIC);
        match lowering {
            Direct(op) | Accumulate(op) if !op.traits().contains(lanec_arm_isa::Traits::EFFECT) => row(Effects::PURE),
            Lowering::VariableArguments => row(Effects::PURE),
            Exclusive(_) => row(Effects::UNKNOWN).with_aux(lanec_ir::AuxKind::Access),
            _ => row(Effects::UNKNOWN),
        }
    })
}

/// How `opcode` is selected, if it is one of these intrinsics.
pub(crate) fn lowering(opcode: Opcode) -> Option<Lowering> {
    let index = opcode.target_index()?.checked_sub(FIRST_INTRINSIC.into())?;
    OTHERS.iter().chain(DIRECT).nth(index).map(|row| row.1)
}
