//! The `llvm.amdgcn.*` intrinsics that have no generic opcode. Each is one instruction.

use super::{Selector, values::Dwords};
use crate::code::{ZERO, dwords, is_vector};
use lanec_amdgpu_isa::{Controls, Modifiers, Op, Unit};
use lanec_ir::{Constraints, Effects, Error, Head, Inst, OpInfo, Operand, Result, Type};

/// The source of a matrix product that is added to it.
const SUM: usize = 2;

/// What one argument of an intrinsic is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Argument {
    /// The instruction's next source.
    Source,
    /// A constant that says whether the elements of the next source are signed.
    Signed,
    /// A constant that says whether the result saturates.
    Clamp,
    /// A constant that asks for the high halves of registers, which is not supported. gfx12 lacks it.
    High,
}

use Argument::{Clamp, High, Signed, Source};

struct Intrinsic {
    name: &'static str,
    arguments: &'static [Argument],
    /// The first that the processor has, and whose sources are as wide as the arguments, is taken.
    ops: &'static [Op],
}

const fn row(name: &'static str, arguments: &'static [Argument], ops: &'static [Op]) -> Intrinsic {
    Intrinsic { name, arguments, ops }
}

const ONE: &[Argument] = &[Source];
const TWO: &[Argument] = &[Source; 2];
const THREE: &[Argument] = &[Source; 3];
const DOT: &[Argument] = &[Source, Source, Source, Clamp];
const MIXED_DOT: &[Argument] = &[Signed, Source, Signed, Source, Source, Clamp];
const NARROW_SUM: &[Argument] = &[Source, Source, Source, High];

const INTRINSICS: &[Intrinsic] = &[
    row("llvm.amdgcn.wmma.f32.16x16x16.f16", THREE, &[Op::VWmmaF3216x16x16F16]),
    row("llvm.amdgcn.wmma.f32.16x16x16.bf16", THREE, &[Op::VWmmaF3216x16x16Bf16]),
    row("llvm.amdgcn.wmma.f16.16x16x16.f16", NARROW_SUM, &[Op::VWmmaF1616x16x16F16]),
    row("llvm.amdgcn.wmma.bf16.16x16x16.bf16", NARROW_SUM, &[Op::VWmmaBf1616x16x16Bf16]),
    row("llvm.amdgcn.wmma.i32.16x16x16.iu8", MIXED_DOT, &[Op::VWmmaI3216x16x16Iu8]),
    row("llvm.amdgcn.wmma.i32.16x16x16.iu4", MIXED_DOT, &[Op::VWmmaI3216x16x16Iu4]),
    row("llvm.amdgcn.wmma.f32.16x16x16.fp8.fp8", THREE, &[Op::VWmmaF3216x16x16Fp8Fp8]),
    row("llvm.amdgcn.wmma.f32.16x16x16.fp8.bf8", THREE, &[Op::VWmmaF3216x16x16Fp8Bf8]),
    row("llvm.amdgcn.wmma.f32.16x16x16.bf8.fp8", THREE, &[Op::VWmmaF3216x16x16Bf8Fp8]),
    row("llvm.amdgcn.wmma.f32.16x16x16.bf8.bf8", THREE, &[Op::VWmmaF3216x16x16Bf8Bf8]),
    row("llvm.amdgcn.fdot2", DOT, &[Op::VDot2F32F16]),
    row("llvm.amdgcn.sdot2", DOT, &[Op::VDot2I32I16]),
    row("llvm.amdgcn.udot2", DOT, &[Op::VDot2U32U16]),
    row("llvm.amdgcn.sdot4", DOT, &[Op::VDot4I32I8]),
    row("llvm.amdgcn.udot4", DOT, &[Op::VDot4U32U8]),
    row("llvm.amdgcn.sdot8", DOT, &[Op::VDot8I32I4]),
    row("llvm.amdgcn.udot8", DOT, &[Op::VDot8U32U4]),
    row("llvm.amdgcn.sudot4", MIXED_DOT, &[Op::VDot4I32Iu8]),
    row("llvm.amdgcn.sudot8", MIXED_DOT, &[Op::VDot8I32Iu4]),
    row("llvm.amdgcn.mul.u24", TWO, &[Op::VMulU32U24]),
    row("llvm.amdgcn.mul.i24", TWO, &[Op::VMulI32I24]),
    row("llvm.amdgcn.mulhi.u24", TWO, &[Op::VMulHiU32U24]),
    row("llvm.amdgcn.mulhi.i24", TWO, &[Op::VMulHiI32I24]),
    row("llvm.amdgcn.ubfe", THREE, &[Op::VBfeU32]),
    row("llvm.amdgcn.sbfe", THREE, &[Op::VBfeI32]),
    row("llvm.amdgcn.perm", THREE, &[Op::VPermB32]),
    row("llvm.amdgcn.alignbyte", THREE, &[Op::VAlignbyteB32]),
    row("llvm.amdgcn.lerp", THREE, &[Op::VLerpU8]),
    row("llvm.amdgcn.sad.u8", THREE, &[Op::VSadU8]),
    row("llvm.amdgcn.sad.u16", THREE, &[Op::VSadU16]),
    row("llvm.amdgcn.sffbh", ONE, &[Op::VClsI32]),
    row("llvm.amdgcn.mbcnt.lo", TWO, &[Op::VMbcntLoU32B32]),
    row("llvm.amdgcn.mbcnt.hi", TWO, &[Op::VMbcntHiU32B32]),
    row("llvm.amdgcn.fmed3", THREE, &[Op::VMed3F32, Op::VMed3F16]),
    row("llvm.amdgcn.frexp.mant", ONE, &[Op::VFrexpMantF32, Op::VFrexpMantF64, Op::VFrexpMantF16]),
    row("llvm.amdgcn.frexp.exp", ONE, &[Op::VFrexpExpI32F32, Op::VFrexpExpI32F64, Op::VFrexpExpI16F16]),
    row("llvm.amdgcn.class", TWO, &[Op::VCmpClassF32, Op::VCmpClassF64]),
    row("llvm.amdgcn.trig.preop", TWO, &[Op::VTrigPreopF64]),
    row("llvm.amdgcn.div.fixup", THREE, &[Op::VDivFixupF32, Op::VDivFixupF64, Op::VDivFixupF16]),
    row("llvm.amdgcn.fmul.legacy", TWO, &[Op::VMulDx9ZeroF32]),
    row("llvm.amdgcn.cvt.pkrtz", TWO, &[Op::VCvtPkRtzF16F32]),
    row("llvm.amdgcn.ds.bpermute", TWO, &[Op::DsBpermuteB32]),
    row("llvm.amdgcn.ds.permute", TWO, &[Op::DsPermuteB32]),
];

/// How many rows [`rows`] gives.
pub(crate) const COUNT: usize = INTRINSICS.len();

/// Their rows in the instruction set, where they follow the machine's opcodes.
pub(crate) const fn rows() -> [OpInfo; COUNT] {
    let mut rows = [OpInfo::new("", Effects::INTRINSIC); COUNT];
    let mut index = 0;
    while index < COUNT {
        let op = INTRINSICS[index].ops[0];
        rows[index].name = INTRINSICS[index].name;
        if op.has(lanec_amdgpu_isa::Flags::CROSS_LANE) {
            rows[index].effects = Effects::INTRINSIC.union(Effects::CONVERGENT).union(Effects::DIVERGENT);
        } else if matches!(op, Op::VMbcntLoU32B32 | Op::VMbcntHiU32B32) {
            rows[index].effects = Effects::INTRINSIC.union(Effects::DIVERGENT);
        }
        index += 1;
    }
    rows
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst) -> Result<()> {
        let row =
            self.input.opcode(inst).target_index().and_then(|index| INTRINSICS.get(index.checked_sub(Op::ALL.len())?));
        let (row, arguments) = (row.ok_or_else(|| self.unsupported(inst))?, self.input.sources(inst));
        let wrong = || Error::invalid(self.input.origin(inst), format!("`{}` does not take these arguments", row.name));
        if arguments.len() != row.arguments.len()
            && (arguments.len() + 1, row.arguments.last()) != (row.arguments.len(), Some(&High))
        {
            return Err(wrong());
        }
        let values =
            || arguments.iter().zip(row.arguments).filter(|(_, kind)| **kind == Source).map(|(value, _)| value.ty());
        let op = row.ops.iter().copied().find(|&op| self.takes(op, values(), self.input.results(inst)));
        let op = op.ok_or_else(|| self.unsupported(inst))?;

        let (mut sources, mut controls, mut modifiers) = (Dwords::new(), Controls::NONE, Modifiers::empty());
        for (&argument, &kind) in arguments.iter().zip(row.arguments) {
            match (kind, argument.as_const().map(|flag| flag != 0)) {
                (Source, _) => {
                    let source = self.matrix_or_source(op, sources.len(), argument);
                    sources.push(source.with_mods((std::mem::take(&mut modifiers) | source.mods().into()).into()));
                }
                (Signed, Some(is_signed)) => modifiers.set(Modifiers::NEG, is_signed),
                (Clamp, Some(clamp)) => controls.clamp = clamp,
                (High, Some(false)) => {}
                (High, Some(true)) => return Err(self.unsupported(inst)),
                (_, None) => return Err(wrong()),
            }
        }
        let result = self.code.run(Head::from(op).with_aux(controls.to_bits()), &sources);
        if op.unit() == Unit::Matrix {
            self.accumulate_in_place(result);
        }
        self.define(inst, result);
        Ok(())
    }

    /// Whether the processor has `op`, with operands as wide as these.
    fn takes(&self, op: Op, sources: impl Iterator<Item = Type>, results: &[Operand]) -> bool {
        let types = results.iter().map(|result| result.ty()).chain(sources);
        let fits = |(ty, slot): (Type, &lanec_amdgpu_isa::Slot)| match slot.ty {
            lanec_amdgpu_isa::Type::Mask => ty == Type::I1,
            half if half.is_half() => ty.bits() == 16,
            other => ty.bits() == u32::from(other.dwords(self.code.target)) * 32,
        };
        self.code.has(op) && results.len() == 1 && types.zip(op.results().iter().chain(op.sources())).all(fits)
    }

    fn matrix_or_source(&mut self, op: Op, index: usize, argument: Operand) -> Operand {
        if op.unit() != Unit::Matrix {
            return self.source(argument);
        }
        let dwords = self.all_dwords(argument);
        if index == SUM && dwords.iter().all(|&dword| dword == ZERO) { ZERO } else { self.tuple(&dwords, true) }
    }

    /// A matrix product may write over its sum, as long as it overlaps nothing else.
    fn accumulate_in_place(&mut self, result: Operand) {
        let func = &mut *self.code.func;
        let Some(product) = func.producer(result) else { return };
        if is_vector(func.sources(product)[SUM]) && dwords(func.sources(product)[SUM]) == dwords(result) {
            func.results_mut(product)[0] = result.tied(SUM as u8);
            func.sources_mut(product)[..SUM]
                .iter_mut()
                .for_each(|factor| *factor = factor.constrained(Constraints::LATE));
        }
    }
}
